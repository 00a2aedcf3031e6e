//! The lock's states and transitions.

use super::owner::Owner;
use crate::api::replication_state::{LockState, LockStatus};
use serde::{Deserialize, Serialize};
use std::time::Duration;

const REVOKED: &str = "revoked";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lock {
    pub state: LockState,
    pub owner: Owner,
    /// The holder's own timeout, since it stops working by that one.
    pub timeout_millis: u64,
    /// Tells a lock that was refreshed from the one whose age was measured.
    pub heartbeats: u64,
}

impl Lock {
    /// S3 tells modification times in whole seconds, so an age that it gives may be one too high.
    pub fn least_age(measured: Duration) -> Duration {
        measured.saturating_sub(Duration::from_secs(1))
    }

    pub fn is_revoked(&self) -> bool {
        self.owner.id == REVOKED
    }

    /// Shows it as expired if the next attempt would find it so.
    pub fn status(&self, key: &str, site: &str, age: Duration) -> LockStatus {
        let expires = Slot(Some(self.clone())).expire(self, Self::least_age(age));
        let state = if expires { LockState::Expired } else { self.state };
        LockStatus {
            key: key.to_owned(),
            site: site.to_owned(),
            state,
            owner: self.owner.name.clone(),
            age_seconds: age.as_secs(),
        }
    }
}

/// A place for one lock. Each operation tells whether it was allowed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot(pub Option<Lock>);

impl Slot {
    /// It is refused while anyone holds it, even the same owner.
    pub fn lock(&mut self, owner: &Owner, timeout: Duration) -> bool {
        let free = self.0.is_none();
        let timeout_millis = timeout.as_millis() as u64;
        self.0.get_or_insert_with(|| Lock {
            state: LockState::Acquired,
            owner: owner.clone(),
            timeout_millis,
            heartbeats: 0,
        });
        free
    }

    pub fn refresh(&mut self, owner: &Owner) -> bool {
        self.owned(owner, LockState::Acquired).map(|lock| lock.heartbeats += 1).is_some()
    }

    pub fn ready_to_commit(&mut self, owner: &Owner) -> bool {
        self.owned(owner, LockState::Acquired).map(|lock| lock.state = LockState::CommitReady).is_some()
    }

    pub fn is_committing(&mut self, owner: &Owner) -> bool {
        self.owned(owner, LockState::CommitReady).is_some()
    }

    pub fn unlock(&mut self, owner: &Owner) -> bool {
        self.0.take_if(|lock| lock.owner.id == owner.id).is_some()
    }

    /// Expires the lock if it is still as `seen`, when its last heartbeat was `age` old.
    pub fn expire(&mut self, seen: &Lock, age: Duration) -> bool {
        let due = seen.state == LockState::Acquired && age > Duration::from_millis(seen.timeout_millis);
        self.0.as_mut().filter(|lock| due && *lock == seen).map(|lock| lock.state = LockState::Expired).is_some()
    }

    /// Gives the lock to no one, so that it expires after one timeout, by when its holder has stopped.
    pub fn revoke(&mut self) -> bool {
        let Some(lock) = self.0.as_mut().filter(|lock| !lock.is_revoked()) else { return false };
        lock.owner = Owner { id: REVOKED.into(), name: format!("{}, revoked", lock.owner.name), process: None };
        (lock.state, lock.heartbeats) = (LockState::Acquired, lock.heartbeats + 1);
        true
    }

    pub fn clean_up(&mut self) -> bool {
        self.0.take_if(|lock| lock.state == LockState::Expired).is_some()
    }

    fn owned(&mut self, owner: &Owner, state: LockState) -> Option<&mut Lock> {
        self.0.as_mut().filter(|lock| lock.owner.id == owner.id && lock.state == state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(60);
    const LATE: Duration = Duration::from_secs(61);

    fn owner(id: &str) -> Owner {
        Owner { id: id.into(), name: id.into(), process: None }
    }

    fn slot(state: Option<LockState>) -> Slot {
        Slot(state.map(|state| Lock { state, owner: owner("a"), timeout_millis: 60_000, heartbeats: 0 }))
    }

    #[test]
    fn each_operation_is_allowed_in_exactly_its_states() {
        use LockState::*;
        type Operation = fn(&mut Slot) -> bool;
        type Held = Option<LockState>;
        let states = [None, Some(Acquired), Some(CommitReady), Some(Expired)];
        let cases: [(&str, Operation, &[Held], Held); 10] = [
            ("lock", |s| s.lock(&owner("a"), TIMEOUT), &states[..1], Some(Acquired)),
            ("refresh", |s| s.refresh(&owner("a")), &states[1..2], Some(Acquired)),
            ("ready", |s| s.ready_to_commit(&owner("a")), &states[1..2], Some(CommitReady)),
            ("unlock", |s| s.unlock(&owner("a")), &states[1..], None),
            ("expire", |s| s.0.clone().is_some_and(|seen| s.expire(&seen, LATE)), &states[1..2], Some(Expired)),
            ("expire early", |s| s.0.clone().is_some_and(|seen| s.expire(&seen, TIMEOUT)), &[], None),
            ("clean up", Slot::clean_up, &states[3..], None),
            ("another's refresh", |s| s.refresh(&owner("b")), &[], None),
            ("another's ready", |s| s.ready_to_commit(&owner("b")), &[], None),
            ("another's unlock", |s| s.unlock(&owner("b")), &[], None),
        ];
        for (name, operation, allowed, after) in cases {
            for before in states {
                let mut slot = slot(before);
                let expected = if allowed.contains(&before) { (true, after) } else { (false, before) };
                assert_eq!((operation(&mut slot), slot.0.map(|lock| lock.state)), expected, "{name} from {before:?}");
            }
        }
    }

    #[test]
    fn a_heartbeat_after_the_age_was_measured_prevents_expiry() {
        let mut slot = slot(Some(LockState::Acquired));
        let seen = slot.0.clone().unwrap();
        assert!(slot.refresh(&owner("a")) && !slot.expire(&seen, LATE));
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        /// The model is the handler's documentation, with time as a counter.
        #[test]
        fn any_sequence_follows_the_rules_of_hives_handler(steps in proptest::collection::vec((0..6u8, 0..3usize, 0..50u64), 0..80)) {
            let (mut slot, mut now) = (Slot::default(), 0);
            let mut model: Option<(usize, LockState, u64)> = None;
            for (operation, who, pause) in steps {
                now += pause;
                let (caller, is) = (owner(&who.to_string()), |wanted| model.is_some_and(|(id, state, _)| (id, state) == (who, wanted)));
                let late = model.filter(|(_, state, beat)| *state == LockState::Acquired && now - beat > TIMEOUT.as_secs());
                let age = Duration::from_secs(now - model.map_or(now, |(.., beat)| beat));
                let (allowed, expected, next) = match operation {
                    0 => (slot.lock(&caller, TIMEOUT), model.is_none(), Some((who, LockState::Acquired, now))),
                    1 => (slot.refresh(&caller), is(LockState::Acquired), Some((who, LockState::Acquired, now))),
                    2 => (slot.ready_to_commit(&caller), is(LockState::Acquired), Some((who, LockState::CommitReady, now))),
                    3 => (slot.unlock(&caller), model.is_some_and(|(id, ..)| id == who), None),
                    4 => (slot.0.clone().is_some_and(|seen| slot.expire(&seen, age)), late.is_some(), late.map(|(id, _, beat)| (id, LockState::Expired, beat))),
                    _ => (slot.clean_up(), model.is_some_and(|(_, state, _)| state == LockState::Expired), None),
                };
                proptest::prop_assert_eq!(allowed, expected, "operation {} by {} on {:?}", operation, who, model);
                model = if expected { next } else { model };
                let held = slot.0.as_ref().map(|lock| (lock.owner.id.clone(), lock.state));
                proptest::prop_assert_eq!(held, model.map(|(id, state, _)| (id.to_string(), state)));
            }
        }
    }

    #[test]
    fn a_revoked_lock_is_no_ones_and_expires_even_from_commit_ready() {
        let mut slot = slot(Some(LockState::CommitReady));
        assert!(slot.revoke() && !slot.revoke());
        assert!(!slot.is_committing(&owner("a")) && !slot.unlock(&owner("a")) && !slot.lock(&owner("b"), TIMEOUT));
        assert!(slot.0.clone().is_some_and(|seen| slot.expire(&seen, LATE)));
    }
}
