//! The recovery points that a standby keeps. Each names an inventory, and the later loads have noted how to undo themselves.

mod carry;
mod pins;
mod points;
mod stored;

pub use carry::carry;
pub use points::{History, Hold, Point};
pub use stored::{change, open};

use super::inventory::{Inventory, size};
use super::pair::Target;
use crate::api::history::Volume;
use crate::clock;
use crate::fault::Result;
use crate::lock::Guard;
use crate::site::record::{Record, Turnover};
use stored::{cell, change_in};

/// Keeps the recovery point that the `record` has just been given, and lets older ones go.
pub async fn note(
    target: Target<'_>,
    guard: &Guard<Record>,
    record: &Record,
    (turnover, now): (Turnover, &Inventory),
) -> Result<()> {
    let (standby, position, limits) = (&target.standby.home, &record.position, &target.policy.limits);
    let Some((complete_as_of, inventory)) = position.complete_as_of.zip(position.inventory) else { return Ok(()) };
    let guarded = size(now.objects.iter().filter(|entry| !limits.allows(&entry.name)));
    let point = Point {
        site: standby.name().to_owned(),
        epoch: record.epoch,
        complete_as_of,
        read_until: clock::now().max(complete_as_of),
        event_id: position.last_event_id,
        inventory,
        size: position.size.unwrap_or_default(),
        guarded: Volume { files: guarded.files, bytes: guarded.bytes },
        turnover,
        unprotected: position.unprotected.clone(),
        pinned: false,
    };
    let cell = cell(standby);
    let mut earlier = cell.read().await?.map(|(history, _)| history).unwrap_or_default();
    earlier.add(point.clone());
    let alarm = pins::alarm(target, &earlier, now).await?;
    let written = change_in(&cell, |history| {
        history.add(point.clone());
        alarm.iter().for_each(|before| history.raise_alarm(*before, point.read_until));
        // A failover that goes back in time first finishes a load, which must not make its point expire.
        let until = point.read_until + jiff::SignedDuration::from_secs(1);
        let promoted = record.claim.as_ref().and_then(|claim| claim.details.as_of);
        history.holds.extend(promoted.map(|point| ("failover".into(), Hold { point, until })));
        history.thin(point.read_until, target.policy.trash_retention);
        Ok(())
    });
    let pinned = written.await?.oldest_pin();
    if pinned != position.pinned {
        guard.update(|record| record.position.pinned = pinned).await?;
    }
    Ok(())
}
