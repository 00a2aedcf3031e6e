//! Which holders of a lock are dead. A `COMMIT_READY` lock never expires, so the next worker must be told.
//!
//! A holder's name says which pod it is. The operator therefore needs no memory: it can look the pod up after its own
//! restart, and after the pod, the Job or the resource was deleted.

use super::build::Holder;
use super::view::container_state;
use super::{Jobs, RETIRED};
use crate::api::pod::CONTAINER;
use crate::api::policy::{DEFAULT_LOCK_TIMEOUT, ReplicationPolicySpec};
use crate::api::replication_state::LockStatus;
use crate::api::text::is_resource_name;
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::ResourceExt;
use std::collections::BTreeSet;
use std::time::Duration;

impl<'a> Holder<'a> {
    /// Gives `None` for a terminal's process or another cluster's pod, about which nothing can be known here, and for a
    /// pod of another namespace: the name comes from a site, and must not make the operator look there.
    fn within(cluster: &str, here: &str, owner: &'a str) -> Option<Self> {
        match owner.split('/').collect::<Vec<_>>()[..] {
            ["pod", theirs, namespace, pod, uid] if theirs == cluster && namespace == here && is_resource_name(pod) => {
                Some(Self { cluster: theirs, namespace, pod, uid })
            }
            _ => None,
        }
    }

    /// A forced deletion removes a pod before its process, so a pod that is gone must also have missed its heartbeats.
    fn is_dead(&self, pod: Option<&Pod>, silent: bool) -> bool {
        pod.filter(|pod| pod.metadata.uid.as_deref() == Some(self.uid)).map_or(silent, has_terminated)
    }
}

impl Jobs {
    /// Of the resource's own pods, and of the owners of the `locks` that were last reported, those that are dead.
    pub async fn dead_holders(
        &self,
        cluster: &str,
        locks: &[LockStatus],
        policy: &ReplicationPolicySpec,
    ) -> kube::Result<Vec<String>> {
        let lock_timeout =
            policy.lock_timeout.as_ref().and_then(|text| text.parse().ok()).unwrap_or(DEFAULT_LOCK_TIMEOUT);
        let retired = self.jobs.iter().filter_map(|job| job.annotations().get(RETIRED).cloned());
        let name = |ended: String| {
            let (pod, uid) = ended.split_once('/')?;
            Some(Holder { cluster, namespace: &self.namespace, pod, uid }.to_string())
        };
        let mut dead: BTreeSet<_> = self.pods.iter().filter_map(ended_pod).chain(retired).filter_map(name).collect();
        for lock in locks {
            let Some(holder) = Holder::within(cluster, &self.namespace, &lock.owner) else { continue };
            let pod = Api::<Pod>::namespaced(self.client.clone(), holder.namespace).get_opt(holder.pod).await?;
            if holder.is_dead(pod.as_ref(), Duration::from_secs(lock.age_seconds) > lock_timeout) {
                dead.insert(lock.owner.clone());
            }
        }
        Ok(dead.into_iter().collect())
    }
}

/// Gives `NAME/UID`.
pub(super) fn ended_pod(pod: &Pod) -> Option<String> {
    has_terminated(pod).then_some(format!("{}/{}", pod.metadata.name.as_ref()?, pod.metadata.uid.as_ref()?))
}

fn has_terminated(pod: &Pod) -> bool {
    container_state(pod, CONTAINER).is_some_and(|state| state.terminated.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    const HOLDER: Holder = Holder { cluster: "c1", namespace: "data", pod: "sales-load-1", uid: "u1" };

    #[test]
    fn only_this_namespaces_pods_are_judged() {
        assert_eq!(Holder::within("c1", "data", &HOLDER.to_string()), Some(HOLDER));
        for owner in
            ["pod/c2/data/sales-load-1/u1", "laptop:4242", "pod/c1/other/p/u1", "pod/c1/data/../u1", "pod/c1/data//u1"]
        {
            assert_eq!(Holder::within("c1", "data", owner), None, "{owner}");
        }
    }

    #[test]
    fn a_holder_is_dead_once_it_terminated_or_is_both_gone_and_silent() {
        let pod = |uid: &str, state: &str| -> Pod {
            let status = json!({"containerStatuses": [{"name": "worker", "state": {state: {}}}]});
            serde_json::from_value(json!({"metadata": {"uid": uid}, "status": status})).unwrap()
        };
        assert!(HOLDER.is_dead(Some(&pod("u1", "terminated")), false));
        assert!(HOLDER.is_dead(None, true));
        assert!(!HOLDER.is_dead(None, false));
        assert!(!HOLDER.is_dead(Some(&pod("u1", "running")), true), "a frozen or cut-off pod may go on");
        assert!(!HOLDER.is_dead(Some(&pod("u2", "terminated")), false), "another pod of the same name");
    }
}
