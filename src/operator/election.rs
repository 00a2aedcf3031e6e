//! Chooses the replica that acts, by conditional writes of a Lease. No two machines' clocks are ever compared.

use super::Error;
use super::tenure::Tenure;
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta};
use kube::api::PostParams;
use kube::{Api, Client};
use std::convert::Infallible;
use std::time::{Duration, Instant};
use tokio::time::{sleep, timeout};

/// Another replica takes a lease that it has seen unchanged for this long.
const LEASE: Duration = Duration::from_secs(15);
/// The leader acts for this long after it sent a renewal that succeeded. The rest is for requests in flight.
const TERM: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_secs(2);
const ATTEMPT: Duration = Duration::from_secs(5);

pub struct Election {
    api: Api<Lease>,
    name: String,
    identity: String,
    tenure: Tenure,
    /// The lease as it was last read, and since when it has been so.
    seen: Option<(LeaseSpec, Instant)>,
}

impl Election {
    pub fn new(client: &Client, name: String, identity: String) -> Self {
        Self { api: Api::default_namespaced(client.clone()), name, identity, tenure: Tenure::default(), seen: None }
    }

    pub fn tenure(&self) -> Tenure {
        self.tenure.clone()
    }

    pub async fn campaign(&mut self) -> Infallible {
        let mut was_leader = false;
        loop {
            if let Err(error) = timeout(ATTEMPT, self.attempt()).await.map_err(Error::from).flatten() {
                tracing::warn!(lease = self.name, "cannot take or renew the lease: {error}");
            }
            match (std::mem::replace(&mut was_leader, self.tenure.holds()), was_leader) {
                (false, true) => tracing::info!("leading"),
                (true, false) => tracing::warn!("no longer leading"),
                _ => {}
            }
            sleep(PAUSE).await;
        }
    }

    async fn attempt(&mut self) -> Result<(), Error> {
        let found = self.api.get_opt(&self.name).await?;
        let now = Instant::now();
        // A lease that someone deleted is held until it would have run out, because its leader does not know yet.
        if let Some(spec) = found.as_ref().map(|lease| lease.spec.clone().unwrap_or_default())
            && self.seen.as_ref().is_none_or(|(seen, _)| *seen != spec)
        {
            self.seen = Some((spec, now));
        }
        let (old, since) = self.seen.clone().unwrap_or((LeaseSpec::default(), now));
        let Some(spec) = claim(&old, now - since, &self.identity, Timestamp::now()) else {
            self.tenure.set(None);
            return Ok(());
        };
        match self.write(found, spec).await {
            Ok(_) => self.tenure.set(Some(now + TERM)),
            Err(kube::Error::Api(status)) if status.is_conflict() || status.is_already_exists() => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    async fn write(&self, found: Option<Lease>, spec: LeaseSpec) -> kube::Result<Lease> {
        let (spec, how) = (Some(spec), PostParams::default());
        match found {
            Some(lease) => self.api.replace(&self.name, &how, &Lease { spec, ..lease }).await,
            None => {
                let metadata = ObjectMeta { name: Some(self.name.clone()), ..Default::default() };
                self.api.create(&how, &Lease { metadata, spec }).await
            }
        }
    }

    /// Stops acting, and spares the next leader its wait.
    pub async fn resign(self) {
        self.tenure.set(None);
        let release = async {
            let found = self.api.get_opt(&self.name).await?;
            let spec = found.as_ref().and_then(|lease| lease.spec.clone()).unwrap_or_default();
            if spec.holder_identity.as_ref() == Some(&self.identity) {
                self.write(found, LeaseSpec { holder_identity: None, ..spec }).await?;
                tracing::info!("gave up the lease");
            }
            Ok(())
        };
        if let Err(error) = timeout(ATTEMPT, release).await.map_err(Error::from).flatten() {
            tracing::warn!(lease = self.name, "cannot give up the lease: {error}");
        }
    }
}

/// What to write in order to lead, or `None` while the lease is another's.
fn claim(old: &LeaseSpec, unchanged_for: Duration, identity: &str, now: Timestamp) -> Option<LeaseSpec> {
    let renewed = LeaseSpec {
        holder_identity: Some(identity.into()),
        lease_duration_seconds: LEASE.as_secs().try_into().ok(),
        renew_time: Some(MicroTime(now)),
        ..old.clone()
    };
    // The holder may be another release, with a longer term.
    let theirs = old.lease_duration_seconds.and_then(|seconds| seconds.try_into().ok()).map(Duration::from_secs);
    match old.holder_identity.as_deref().filter(|holder| !holder.is_empty()) {
        Some(holder) if holder == identity => Some(renewed),
        Some(_) if unchanged_for < theirs.unwrap_or(LEASE).max(LEASE) => None,
        _ => {
            let lease_transitions = Some(old.lease_transitions.map_or(0, |count| count.saturating_add(1)));
            Some(LeaseSpec { acquire_time: Some(MicroTime(now)), lease_transitions, ..renewed })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(old: &LeaseSpec, unchanged_for: Duration, identity: &str) -> Option<LeaseSpec> {
        claim(old, unchanged_for, identity, Timestamp::UNIX_EPOCH)
    }

    #[test]
    fn a_lease_passes_only_when_it_is_free_or_has_stood_still_for_longer_than_a_term() {
        let first = next(&LeaseSpec::default(), Duration::ZERO, "a").unwrap();
        assert_eq!(next(&first, Duration::ZERO, "a").unwrap().lease_transitions, Some(0));
        assert_eq!(next(&first, TERM + Duration::from_secs(4), "b"), None, "its old renewal time proves nothing");
        let taken = next(&first, LEASE, "b").unwrap();
        assert_eq!((taken.holder_identity.as_deref(), taken.lease_transitions), (Some("b"), Some(1)));
        assert_eq!(next(&LeaseSpec { lease_duration_seconds: Some(60), ..first.clone() }, LEASE, "b"), None);
        assert!(next(&LeaseSpec { holder_identity: None, ..first }, Duration::ZERO, "b").is_some());
    }
}
