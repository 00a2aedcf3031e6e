//! Brings the history that the primary made as the standby to the new standby, a little in each cycle.

use super::stored::{change, open};
use crate::clock;
use crate::fault::{Outcomes, Result};
use crate::replication::inventory::Inventory;
use crate::replication::load::trash;
use crate::replication::load::undo::{FILES, Removed};
use crate::replication::pair::Pair;
use crate::site::DumpNumber;
use crate::storage::copier::Source;
use crate::storage::{Entry, Existing};
use crate::tasks::each;
use futures::TryStreamExt;
use std::collections::BTreeSet;
use std::time::Duration;
use tokio::time::Instant;

/// The next recovery point waits for this, so no file is begun later.
const TIME_IN_A_CYCLE: Duration = Duration::from_secs(60);

/// `epoch` is the standby's. Any part of this can be repeated, and a point is offered once all of it is here.
pub async fn carry(pair: &Pair, epoch: u64) -> Result<()> {
    let (from, to) = (&pair.primary.home, &pair.standby.home);
    if epoch == 1 || open(to).await?.carried_epoch >= epoch {
        return Ok(());
    }
    let theirs = open(from).await.sound()?.inspect_err(|fault| tracing::warn!("{fault}")).unwrap_or_default();
    let merged = change(to, |own| {
        theirs.points.iter().filter(|point| point.site == from.name()).for_each(|point| own.add(point.clone()));
        for point in &mut own.points {
            point.pinned |= theirs.exactly(point.complete_as_of).is_some_and(|it| it.pinned);
        }
        Ok(())
    });
    let merged = merged.await?;
    let (inventories, spent) = (merged.inventories(from.name()), merged.spent(from.name()));
    let (top, mirror) = (from.layout.top(), to.layout.carried());
    let listed = to.storage.list(mirror.top()).map_ok(|entry| entry.path).try_collect().await?;
    let mut carrier = Carrier { pair, present: listed, deadline: Instant::now() + TIME_IN_A_CYCLE, is_whole: true };
    for number in &inventories {
        let Some(inventory) = Inventory::find(from, *number).await.sound()?.ok().flatten() else { continue };
        let parts =
            inventory.parts().map(|name| from.layout.inventory().join(name)).chain([Inventory::uri(from, *number)]);
        carrier.copy(parts.filter_map(|uri| uri.below(top).map(str::to_owned))).await?;
    }
    let undo = from.layout.undo();
    let notes: Vec<Entry> = from.storage.list(&undo).try_collect().await?;
    let is_needed = |note: &&Entry| !note.is_directory() && spent.is_some() && DumpNumber::leading(&note.path) > spent;
    for note in notes.iter().filter(is_needed) {
        let uri = undo.join(&note.path);
        let Some(path) = uri.below(top).filter(|path| !carrier.present.contains(*path) && carrier.is_whole) else {
            continue;
        };
        if note.path.split('/').nth(1) == Some(FILES) {
            let Removed { entries } = from.storage.open(&uri).await.sound()?.unwrap_or_default();
            let files = entries
                .iter()
                .flat_map(|(entry, rows)| rows.iter().map(move |row| format!("{entry}/{}/{}", trash::FILES, row.key)));
            carrier.copy(files).await?;
        }
        // A note comes after its files, so that the next cycle need not open it.
        carrier.copy(carrier.is_whole.then(|| path.to_owned()).into_iter()).await?;
    }
    if carrier.is_whole {
        change(to, |own| {
            own.carried_epoch = epoch;
            // The points that waited for the other site's pins may have outlived what that site kept for them.
            own.thin(clock::now(), pair.policy.trash_retention);
            Ok(())
        })
        .await?;
    }
    Ok(())
}

struct Carrier<'a> {
    pair: &'a Pair,
    present: BTreeSet<String>,
    deadline: Instant,
    /// Nothing has been left for the next cycle.
    is_whole: bool,
}

impl Carrier<'_> {
    /// The paths are below the primary's bookkeeping. What it has lost is passed over.
    async fn copy(&mut self, paths: impl Iterator<Item = String>) -> Result<()> {
        let (Pair { primary, standby, copier, policy, .. }, deadline) = (self.pair, self.deadline);
        let copied = each(policy.parallelism, paths.filter(|path| !self.present.contains(path)), async |path| {
            if Instant::now() > deadline {
                return Ok(None);
            }
            let (uri, to) = (&primary.home.layout.top().join(&path), standby.home.layout.carried().top().join(&path));
            if let Some(meta) = &primary.storage().stat(uri).await? {
                let source = Source { storage: primary.storage(), uri, meta };
                copier.copy(source, (standby.storage(), &to), Existing::Replace, &|_| ()).await?;
            }
            Ok(Some(path))
        });
        let copied = copied.await?;
        self.is_whole &= copied.iter().all(Option::is_some);
        self.present.extend(copied.into_iter().flatten());
        Ok(())
    }
}
