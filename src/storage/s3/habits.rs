//! What a client learns and remembers about the objects that it writes again and again.

use crate::storage::uri::Uri;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;
use tokio::time::Instant;

/// GCS takes one write a second to an object. The rest allows for a request that is slower than the next.
const GCS_SPACING: Duration = Duration::from_millis(1100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    Quoted,
    Bare,
}

#[derive(Default)]
pub struct Cells {
    /// How the store wants the tag in the `If-Match` of a write, once one has succeeded.
    pub quoting: OnceLock<Quoting>,
    /// The store has refused to delete a version, as under Object Lock.
    pub keeps_versions: AtomicBool,
    /// The store has given an old version when it was asked for one.
    pub heeds_versions: AtomicBool,
    versions: Mutex<BTreeMap<Uri, String>>,
    next_writes: Mutex<BTreeMap<Uri, Instant>>,
}

impl Cells {
    pub fn last_version(&self, cell: &Uri) -> Option<String> {
        self.versions.lock().unwrap_or_else(PoisonError::into_inner).get(cell).cloned()
    }

    pub fn note_version(&self, cell: &Uri, version: &str) {
        self.versions.lock().unwrap_or_else(PoisonError::into_inner).insert(cell.clone(), version.into());
    }

    pub fn wrote(&self, object: &Uri, now: Instant) {
        let mut all = self.next_writes.lock().unwrap_or_else(PoisonError::into_inner);
        let next = all.entry(object.clone()).or_insert(now);
        *next = (*next).max(now + GCS_SPACING);
    }

    /// Books the next moment at which GCS takes a write of this object.
    pub fn book(&self, object: &Uri, now: Instant) -> Instant {
        let mut all = self.next_writes.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|_, next| *next > now);
        let moment = all.get(object).copied().unwrap_or(now);
        all.insert(object.clone(), moment + GCS_SPACING);
        moment
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::uri;

    #[test]
    fn writes_of_one_object_are_spaced_and_others_are_not() {
        let (cells, now) = (Cells::default(), Instant::now());
        let waits = ["a", "b", "a", "a"].map(|name| cells.book(&uri("gs://b").join(name), now) - now);
        assert_eq!(waits, [Duration::ZERO, Duration::ZERO, GCS_SPACING, GCS_SPACING * 2]);
    }
}
