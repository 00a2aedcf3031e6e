//! Runs a load, and writes its outcome to the standby's record.

use super::damage;
use crate::api::Time;
use crate::api::replication_state::LoadSummary;
use crate::clock;
use crate::fault::{Outcomes, Result};
use crate::lock::Guard;
use crate::replication::dump::deferrals::Skips;
use crate::replication::dump::{DumpDirectory, FINISHED_LOAD, UNPROTECTED, Unprotected};
use crate::replication::load;
use crate::replication::pair::{Pair, Target};
use crate::site::DumpNumber;
use crate::site::findings::{findings, joined};
use crate::site::record::{Position, Record};

/// What a load left undone.
pub struct Remainder {
    /// Something changed under it, so another cycle may get further at once.
    pub unsettled: bool,
    pub skips: Skips,
}

/// Without a `source`, a dump whose files are not all there is given up.
pub async fn load(
    target: Target<'_>,
    source: Option<&Pair>,
    guard: &Guard<Record>,
    number: DumpNumber,
    inventory: Option<DumpNumber>,
) -> Result<Remainder> {
    let (start_time, directory) = (Time(clock::now()), DumpDirectory::new(&target.standby.home, number));
    let loaded = match load::load(target, source, guard, number, inventory).await.sound()? {
        Ok(Ok(loaded)) => loaded,
        Ok(Err(fault)) => return guard.update(|record| record.position.pending = None).await.and(Err(fault)),
        Err(damage) => {
            damage::abandon_dump(&target.standby.home, guard, number, &damage).await?;
            return Ok(Remainder { unsettled: true, skips: Skips::new() });
        }
    };
    let inventory = if loaded.new_inventory { Some(number) } else { inventory };
    let Some((as_of, last_event_id)) = loaded.as_of else {
        return guard
            .update(|Record { position, .. }| (position.pending, position.inventory) = (None, inventory))
            .await
            .map(|_| Remainder { unsettled: true, skips: loaded.skips });
    };
    if !loaded.unprotected.is_empty() {
        directory.save(UNPROTECTED, &Unprotected { objects: loaded.unprotected.clone() }).await?;
    }
    directory.mark(FINISHED_LOAD).await?;
    let summary =
        LoadSummary { number: number.0, start_time, completion_time: Time(clock::now()), changes: loaded.changes };
    let unprotected = findings(loaded.unprotected);
    let finished = guard.update(|Record { position, .. }| {
        *position = Position { pending: None, inventory, last_load: Some(summary.clone()), ..position.clone() };
        if !loaded.is_partial {
            (position.complete_as_of, position.last_event_id, position.unprotected) =
                (Some(as_of), last_event_id, None);
            position.refilling = false;
        }
        position.unprotected = joined(position.unprotected.take(), unprotected.clone());
    });
    finished.await.map(|_| Remainder { unsettled: loaded.again, skips: loaded.skips })
}
