//! Takes a stored lock, keeps it with heartbeats, and stops the work when it cannot.

use super::machine::{Lock, Slot};
use super::owner::Owner;
use crate::api::replication_state::LockState;
use crate::fault::{Fault, Kind, Outcomes, Result};
use crate::storage::Uri;
use crate::storage::cell::Cell;
use crate::storage::format::Format;
use jiff::Timestamp;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

const RELEASE_TIMEOUT: Duration = Duration::from_secs(15);

/// A stored document with a lock in it.
pub trait Holds: Format + Clone + Send + Sync + 'static {
    fn slot(&mut self) -> &mut Slot;
}

pub struct Request<'a> {
    /// What the lock guards, for messages.
    pub key: String,
    pub owner: Owner,
    pub timeout: Duration,
    pub known_dead: &'a [String],
    /// A probe can read the store's clock here.
    pub scratch: Uri,
}

/// How long the holder may go on writing: half a timeout from the start of its last confirmed heartbeat.
#[derive(Clone)]
pub struct Lease {
    key: Arc<str>,
    /// `None`, for good, once the lock is lost or given up.
    until: watch::Sender<Option<Instant>>,
}

impl Lease {
    pub fn check(&self) -> Result<()> {
        self.deadline().map(drop)
    }

    fn deadline(&self) -> Result<Instant> {
        self.until.borrow().filter(|until| Instant::now() < *until).ok_or_else(|| lost(&self.key))
    }

    fn extend(&self, deadline: Instant) {
        self.until.send_modify(|until| *until = until.map(|_| deadline));
    }

    fn end(&self) {
        self.until.send_replace(None);
    }

    async fn ended(&self) -> Fault {
        let mut changes = self.until.subscribe();
        loop {
            match self.deadline() {
                Ok(until) => drop(tokio::time::timeout_at(until, changes.changed()).await),
                Err(fault) => return fault,
            }
        }
    }
}

fn lost(key: &str) -> Fault {
    Kind::LockLost.because(format!("lost the lock on {key}, and stopped; run it again"))
}

fn held(key: &str, lock: &Lock) -> Fault {
    let remedy = match lock.state {
        LockState::CommitReady => {
            "it is publishing, and this state does not expire; if the holder is dead, run `requeen lock release`"
        }
        _ => "try again when it has finished or expired",
    };
    Kind::LockHeld.because(format!("{key} is locked by {} ({}); {remedy}", lock.owner.name, lock.state.name()))
}

/// The age of a write, by the store's clock alone.
pub async fn heartbeat_age<T: Holds>(cell: &Cell<T>, written: Timestamp, scratch: &Uri) -> Result<Duration> {
    Ok(cell.storage().now(scratch).await.essential()?.duration_since(written).try_into().unwrap_or_default())
}

struct Holding<T> {
    cell: Arc<Cell<T>>,
    owner: Owner,
    lease: Lease,
}

impl<T: Holds> Holding<T> {
    /// Writes only if `allowed` accepts the slot, which it may change.
    async fn write(&self, allowed: impl Fn(&mut Slot, &Owner) -> bool, mut change: impl FnMut(&mut T)) -> Result<T> {
        let update = self.cell.update(|document| {
            let mut document = document.ok_or_else(|| lost(&self.lease.key))?;
            if !allowed(document.slot(), &self.owner) {
                return Err(lost(&self.lease.key));
            }
            change(&mut document);
            Ok(document)
        });
        let result = update.await;
        if result.as_ref().is_err_and(|fault| fault.kind == Kind::LockLost) {
            self.lease.end();
        }
        result
    }

    /// The store's own timeout can outlast the lease.
    async fn heartbeat(&self, limit: Duration) -> Result<T> {
        tokio::time::timeout(limit, self.write(still_held, |_| ()))
            .await
            .map_err(|_| Kind::Unavailable.because(format!("no answer within {limit:?}")))?
    }

    /// Gives a time after which a heartbeat is known to have been written. A group's members take one another's for
    /// their own, since a store may take only one write a second. `last` is the count at the last look, and its start.
    async fn confirm(&self, limit: Duration, last: &mut Option<(u64, Instant)>) -> Result<Instant> {
        let count = |mut document: T| {
            let lock = document.slot().0.take();
            lock.filter(|lock| lock.owner.id == self.owner.id && lock.state == LockState::Acquired)
                .map(|lock| lock.heartbeats)
        };
        let started = Instant::now();
        if let Some((before, since)) = last.take()
            && let Ok(Ok(Some((document, _)))) = tokio::time::timeout(limit / 4, self.cell.read()).await
            && let Some(now) = count(document).filter(|now| *now > before)
        {
            *last = Some((now, started));
            return Ok(since);
        }
        let document = self.heartbeat(limit.saturating_sub(started.elapsed())).await?;
        *last = count(document).filter(|_| self.owner.is_group()).map(|count| (count, started));
        Ok(started)
    }

    /// It is paced so that the heartbeat after a stalled one still falls within the lease.
    async fn keep(self: Arc<Self>, timeout: Duration, mut started: Instant) {
        let (mut last, mut confirmed) = (None, started);
        loop {
            tokio::time::sleep_until(started + timeout / 8).await;
            started = Instant::now();
            match self.confirm(heartbeat_limit(timeout, started - confirmed), &mut last).await {
                Ok(since) => {
                    confirmed = since;
                    self.lease.extend(since + timeout / 2);
                }
                Err(fault) if fault.kind == Kind::LockLost => return,
                Err(fault) => tracing::warn!("a heartbeat failed: {fault}"),
            }
        }
    }
}

fn still_held(slot: &mut Slot, owner: &Owner) -> bool {
    slot.refresh(owner) || slot.is_committing(owner)
}

pub struct Guard<T> {
    holding: Arc<Holding<T>>,
    heartbeats: AbortOnDropHandle<()>,
    followed_expiry: bool,
}

impl<T> Drop for Guard<T> {
    fn drop(&mut self) {
        self.holding.lease.end();
    }
}

impl<T: Holds> Guard<T> {
    /// Takes the lock if it is free, has expired or has a dead holder. `admit` gives the document to lock, or refuses.
    pub async fn acquire(
        cell: Arc<Cell<T>>,
        request: Request<'_>,
        admit: impl Fn(Option<T>) -> Result<T>,
    ) -> Result<(Self, T)> {
        let mut stale = None;
        if let Some((mut document, written)) = cell.read().await?
            && let Some(lock) = document.slot().0.take()
        {
            let dead = lock.owner.is_dead(request.known_dead);
            let age = if dead { Duration::ZERO } else { heartbeat_age(&cell, written, &request.scratch).await? };
            stale = Some((lock, dead, Lock::least_age(age)));
        }
        let (started, mut followed_expiry) = (Instant::now(), false);
        let locked = cell.update(|document| {
            let mut document = admit(document)?;
            let slot = document.slot();
            match &stale {
                Some((lock, true, _)) => drop(slot.unlock(&lock.owner)),
                Some((lock, false, age)) => drop(slot.expire(lock, *age)),
                None => {}
            }
            followed_expiry = slot.clean_up();
            // Only the members of a group share an id.
            match (slot.refresh(&request.owner) || slot.lock(&request.owner, request.timeout), &slot.0) {
                (false, Some(lock)) => Err(held(&request.key, lock)),
                _ => Ok(document),
            }
        });
        let document = locked.await?;
        let lease = Lease { key: request.key.into(), until: watch::Sender::new(Some(started + request.timeout / 2)) };
        let holding = Arc::new(Holding { cell, owner: request.owner, lease });
        let heartbeats = AbortOnDropHandle::new(tokio::spawn(holding.clone().keep(request.timeout, started)));
        Ok((Self { holding, heartbeats, followed_expiry }, document))
    }

    /// Whether taking it removed a lock that had expired.
    pub fn followed_expiry(&self) -> bool {
        self.followed_expiry
    }

    pub fn lease(&self) -> Lease {
        self.holding.lease.clone()
    }

    /// Drops `work` as soon as the lease ends.
    pub async fn protect<R>(&self, work: impl Future<Output = Result<R>>) -> Result<R> {
        tokio::select! {
            biased;
            fault = self.holding.lease.ended() => Err(fault),
            result = work => result,
        }
    }

    /// Changes the document in one write with the check that the lock is still ours.
    pub async fn update(&self, change: impl FnMut(&mut T)) -> Result<T> {
        self.holding.write(still_held, change).await
    }

    /// It is safe to repeat.
    pub async fn ready_to_commit(&self) -> Result<()> {
        self.holding
            .write(|slot, owner| slot.ready_to_commit(owner) || slot.is_committing(owner), |_| ())
            .await
            .map(drop)
    }

    /// Unlocks, whatever became of the work.
    pub async fn release(self) -> Result<T> {
        self.holding.lease.end();
        self.heartbeats.abort();
        let unlock = self.holding.write(Slot::unlock, |_| ());
        tokio::time::timeout(RELEASE_TIMEOUT, unlock).await.unwrap_or_else(|_| {
            Err(Kind::Unavailable
                .because(format!("cannot unlock {}: no answer within {RELEASE_TIMEOUT:?}", self.holding.lease.key)))
        })
    }
}

/// Leaves room for another try within the lease, which ends half the `timeout` after the last known heartbeat.
fn heartbeat_limit(timeout: Duration, since_last: Duration) -> Duration {
    (timeout * 3 / 8).saturating_sub(since_last).clamp(timeout / 8, timeout / 4)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::Storage;
    use crate::storage::scripted::{Mishap, ScriptedS3};
    use crate::testing::{scratch_storage, uri};
    use serde::{Deserialize, Serialize};

    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Document {
        lock: Slot,
    }

    impl Format for Document {
        const NAME: &'static str = "document";
        const VERSION: u32 = 1;
    }

    impl Holds for Document {
        fn slot(&mut self) -> &mut Slot {
            &mut self.lock
        }
    }

    const HOUR: Duration = Duration::from_secs(3600);

    fn cell(storage: &Storage, root: &Uri) -> Arc<Cell<Document>> {
        Arc::new(Cell::new(storage.clone(), root.join("lock")))
    }

    async fn acquire(storage: &Storage, root: &Uri, timeout: Duration, dead: &[String]) -> Result<Guard<Document>> {
        let owner = Owner::this_process(Some("pod")).unwrap();
        let request = Request { key: "sales".into(), owner, timeout, known_dead: dead, scratch: root.join("probe") };
        Ok(Guard::acquire(cell(storage, root), request, |old| Ok(old.unwrap_or_default())).await?.0)
    }

    #[tokio::test]
    async fn a_lease_ends_with_its_guard() {
        let (_directory, storage, root) = scratch_storage();
        let guard = acquire(&storage, &root, HOUR, &[]).await.unwrap();
        let lease = guard.lease();
        assert_eq!(acquire(&storage, &root, HOUR, &[]).await.err().unwrap().kind, Kind::LockHeld);
        assert_eq!(lease.check(), Ok(()));
        guard.release().await.unwrap();
        assert_eq!(lease.check(), Err(lost("sales")));

        let lease = acquire(&storage, &root, HOUR, &[]).await.unwrap().lease();
        assert_eq!(lease.check(), Err(lost("sales")));
    }

    #[tokio::test]
    async fn work_stops_once_any_write_finds_the_lock_taken() {
        let (_directory, storage, root) = scratch_storage();
        let first = acquire(&storage, &root, HOUR, &[]).await.unwrap();
        let second = acquire(&storage, &root, HOUR, &["pod".into()]).await.unwrap();
        assert_eq!(first.ready_to_commit().await, Err(lost("sales")));
        assert_eq!(first.protect(async { Ok(()) }).await, Err(lost("sales")));
        assert!(first.release().await.is_err());
        for _ in 0..2 {
            assert_eq!(second.ready_to_commit().await, Ok(()));
        }
    }

    #[tokio::test]
    async fn a_group_writes_as_few_heartbeats_as_one_holder_and_notices_a_revocation() {
        let (_directory, storage, root) = scratch_storage();
        let mut members = Vec::new();
        for _ in 0..32 {
            let request = Request {
                key: "sales".into(),
                owner: Owner::group("job"),
                timeout: HOUR,
                known_dead: &[],
                scratch: root.join("probe"),
            };
            let (guard, _) =
                Guard::acquire(cell(&storage, &root), request, |old| Ok(old.unwrap_or_default())).await.unwrap();
            members.push((guard, None));
        }
        let (stored, mut counts) = (cell(&storage, &root), Vec::new());
        for _ in 0..8 {
            for (guard, last) in &mut members {
                guard.holding.confirm(HOUR, last).await.unwrap();
            }
            counts.push(stored.read().await.unwrap().unwrap().0.lock.0.unwrap().heartbeats);
        }
        assert_eq!(counts[7] - counts[0], 7);

        let revoke = |old: Option<Document>| Ok(old.map(|mut it| (it.lock.revoke(), it).1).unwrap());
        stored.update(revoke).await.unwrap();
        for (guard, last) in &mut members {
            assert_eq!(guard.holding.confirm(HOUR, last).await, Err(lost("sales")));
        }
    }

    #[test]
    fn a_member_that_took_anothers_heartbeat_gives_up_on_its_own_sooner() {
        let limit = |since_last| heartbeat_limit(Duration::from_secs(80), Duration::from_secs(since_last)).as_secs();
        assert_eq!([limit(10), limit(20), limit(100)], [20, 10, 10]);
    }

    #[tokio::test]
    async fn a_stalled_heartbeat_is_given_up_and_the_lease_goes_on() {
        let s3 = ScriptedS3::start().await;
        let guard = acquire(&s3.storage, &uri("s3a://b"), HOUR, &[]).await.unwrap();
        s3.next_write(Mishap::Stall);
        let fault = guard.holding.heartbeat(Duration::from_millis(1)).await.err().unwrap();
        assert_eq!(fault.message, "no answer within 1ms");
        assert_eq!(guard.lease().check(), Ok(()));
    }
}
