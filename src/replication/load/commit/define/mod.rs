//! Creates objects, gives them their partitions, write ids, constraints and statistics, and reads back what was stored.

mod constraints;
mod create;
mod partitions;
mod read_back;
mod unfinished;

use super::objects::{Shortfall, depths, for_each};
use crate::catalog::CONNECTIONS;
use crate::fault::Result;
use crate::replication::dump::ObjectChange;
use crate::replication::dump::journal::Journal;
use crate::replication::load::context::{Attempt, Load};
use std::collections::BTreeSet;

/// Afterwards the journal has the inventory entry of each object that is at the standby.
pub async fn define(load: &Load<'_>, journal: &mut Journal, attempt: Attempt) -> Result<()> {
    for depth in depths(load) {
        let defined = for_each(load, journal, CONNECTIONS, async |change, _, shortfall| {
            if change.depth == depth {
                create::define(load, change, attempt, shortfall).await?;
                load.target().progress.update(|status| status.tables_done += 1);
            }
            Ok(())
        });
        defined.await?;
    }
    let created = read_back::created_tables(load, attempt).await?;
    let concluded = for_each(load, journal, CONNECTIONS, async |change, state, shortfall| {
        if let Some(entry) = read_back::entry(load, change, created.get(&change.number), shortfall).await? {
            state.outcome = Some(entry);
        }
        Ok(())
    });
    concluded.await?;
    record_deferred(load, journal).await
}

/// Gives an entry to each object that was deferred half way, so that the next cycle knows it for ours.
async fn record_deferred(load: &Load<'_>, journal: &mut Journal) -> Result<()> {
    let old_name =
        |change: &ObjectChange| Some((change.next.class, journal.objects.get(&change.number)?.name.clone()?));
    let taken: BTreeSet<_> = load.manifest.objects.iter().filter_map(old_name).collect();
    for change in load.manifest.objects.iter().filter(|change| load.deferrals.has(change.group)) {
        if let Some(state) = journal.objects.get_mut(&change.number).filter(|state| state.outcome.is_none()) {
            let is_taken = taken.contains(&(change.next.class, change.next.name.clone()));
            let mut shortfall = Shortfall::default();
            state.outcome = unfinished::entry(load, change, state, is_taken, &mut shortfall).await?;
            shortfall.record(journal, change);
        }
    }
    Ok(())
}
