//! Runs a stage's work on each object that the journal has.

use crate::fault::Result;
use crate::replication::dump::ObjectChange;
use crate::replication::dump::journal::{Journal, ObjectState};
use crate::replication::load::context::Load;
use crate::tasks::each;
use std::collections::BTreeSet;
use tracing::{Instrument, debug_span};

/// The first way in which an object was loaded, but not exactly.
#[derive(Default)]
pub struct Shortfall(Option<String>);

impl Shortfall {
    pub fn note(&mut self, reason: String) {
        tracing::debug!(reason, "not loaded exactly");
        self.0.get_or_insert(reason);
    }

    pub fn record(self, journal: &mut Journal, change: &ObjectChange) {
        if let Some(reason) = self.0 {
            journal.shortfalls.entry(change.label()).or_insert(reason);
        }
    }
}

/// Works on each object whose group is not deferred, `width` at a time, and defers the group if that fails.
pub async fn for_each(
    load: &Load<'_>,
    journal: &mut Journal,
    width: usize,
    work: impl AsyncFn(&ObjectChange, &mut ObjectState, &mut Shortfall) -> Result<()>,
) -> Result<()> {
    let (work, changes) = (&work, &load.manifest.objects);
    let objects = journal.objects.iter_mut().filter_map(|(number, state)| {
        Some((&changes[changes.binary_search_by_key(number, |change| change.number).ok()?], state))
    });
    let shortfalls = each(width, objects, |(change, state)| async move {
        load.lease.check()?;
        let mut shortfall = Shortfall::default();
        if !load.deferrals.has(change.group) {
            let label = change.label();
            let done = work(change, state, &mut shortfall).instrument(debug_span!("object", name = label)).await;
            load.deferrals.absorb(change.group, Some(&label), done)?;
        }
        Ok((change, shortfall))
    });
    shortfalls.await?.into_iter().for_each(|(change, shortfall)| shortfall.record(journal, change));
    Ok(())
}

/// A materialized view is deeper than what it reads.
pub fn depths(load: &Load) -> BTreeSet<usize> {
    load.manifest.objects.iter().map(|change| change.depth).collect()
}
