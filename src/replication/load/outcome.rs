//! How a load has ended.

use super::context::Load;
use super::settle::Settled;
use crate::api::replication_state::{Changes, Finding};
use crate::fault::Fault;
use crate::replication::dump::ObjectChange;
use crate::replication::dump::deferrals::{RetryTarget, Skips};
use crate::replication::dump::journal::Journal;
use crate::site::DumpNumber;
use jiff::Timestamp;

pub enum Outcome {
    /// The standby refused the database. Nothing was written, and the dump is of no more use.
    Refused(Fault),
    /// The primary was lost before all files were copied. The load's inventory only records what it wrote.
    GivenUp(Remainder),
    Loaded(Loaded),
}

pub struct Loaded {
    /// A dump of only what some events named gives none.
    pub recovery_point: Option<RecoveryPoint>,
    /// An empty dump leaves the inventory as it is.
    pub new_inventory: Option<DumpNumber>,
    pub changes: Changes,
    /// Without a recovery point, this has only what the load left half done.
    pub unprotected: Vec<Finding>,
    pub remainder: Remainder,
}

/// When the dump's comparison began, and the primary's last event then.
#[derive(Clone, Copy)]
pub struct RecoveryPoint {
    pub time: Timestamp,
    pub event_id: Option<i64>,
}

/// What a load left undone.
pub struct Remainder {
    /// Something changed under it, so another cycle may get further at once.
    pub unsettled: bool,
    pub skips: Skips,
}

impl Outcome {
    pub(super) fn of_empty_dump(load: &Load) -> Self {
        Self::Loaded(loaded(load, None))
    }

    pub(super) fn of(load: &Load, Settled { journal, spared_files, .. }: Settled) -> Self {
        let mut loaded = loaded(load, Some(&journal));
        loaded.changes.files_removed = loaded.changes.files_removed.saturating_sub(spared_files);
        match journal.given_up {
            true => Self::GivenUp(Remainder { unsettled: true, ..loaded.remainder }),
            false => Self::Loaded(loaded),
        }
    }
}

fn loaded(load: &Load, journal: Option<&Journal>) -> Loaded {
    let Load { manifest, deferrals, .. } = load;
    let was_begun = |change: &ObjectChange| journal.is_some_and(|journal| journal.objects.contains_key(&change.number));
    let counted = manifest.objects.iter().filter(|change| !manifest.is_partial || was_begun(change));
    let deferred = counted.clone().filter_map(|change| deferrals.finding(change.group, &change.label()));
    let deferred = deferrals.with_standby_names(deferred.collect(), counted);
    let mut reasons = journal.map(|journal| journal.shortfalls.clone()).unwrap_or_default();
    reasons.extend(manifest.unprotected.iter().cloned().chain(deferred).map(|finding| (finding.name, finding.reason)));
    let mut changes = Changes::default();
    load.undeferred().for_each(|change| changes += change.changes);
    let skip = |change: &ObjectChange| Some((RetryTarget::of(&change.next), deferrals.skip_reason(change.group)?));
    Loaded {
        recovery_point: (!manifest.is_partial)
            .then_some(RecoveryPoint { time: manifest.started, event_id: manifest.event_id }),
        new_inventory: journal.map(|_| load.number()),
        changes,
        unprotected: reasons.into_iter().map(|(name, reason)| Finding { name, reason }).collect(),
        remainder: Remainder {
            unsettled: deferrals.any_passing(),
            skips: manifest.objects.iter().filter_map(skip).collect(),
        },
    }
}
