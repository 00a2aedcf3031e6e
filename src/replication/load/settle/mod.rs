//! Removes the files that nothing reaches any more, and makes the new inventory.

mod rows;
mod sparing;

use super::commit::Committed;
use super::context::{Attempt, Load};
use super::removal::remove_files;
use super::torn;
use crate::fault::Result;
use crate::replication::dump::journal::{FileReceipt, Journal};
use crate::replication::dump::{Batch, DumpDirectory, FileChange};
use crate::replication::inventory::{Inventory, InventoryEntry, Rewrite};
use crate::tasks::ahead;
use futures::TryStreamExt;
use rows::RowRules;
use sparing::Sparing;
use std::collections::BTreeSet;

const BATCHES_AHEAD: usize = 8;

/// The standby is as the load leaves it, and the new inventory's shards are written.
pub struct Settled {
    pub inventory: Inventory,
    pub journal: Journal,
    /// How many of the dump's removals were left out, for another database's sake.
    pub spared_files: u64,
}

pub async fn settle(load: &Load<'_>, Committed { journal, trash, attempt }: Committed) -> Result<Settled> {
    let deferred_before = load.deferrals.groups();
    let (objects, rules) = (new_objects(load, &journal), RowRules::new(load, &journal));
    let mut sparing = Sparing::new(load, &objects);
    let mut files = Rewrite::new(&load.shards, load.number(), &load.inventory.files);
    let reads = (0..load.manifest.file_batches).map(|batch| copied_batch(load.directory.clone(), batch));
    let mut batches = ahead(BATCHES_AHEAD, reads);
    while let Some((batch, changes, copied)) = batches.try_next().await? {
        let unspared = sparing.sift(&changes).await?;
        remove_files(load, unspared.into_iter().filter(|change| !load.is_staged(change)), &trash).await?;
        let published = match changes.iter().any(|change| load.is_staged(change)) {
            true => load.directory.open(&FileReceipt::of_publishing(batch)).await?,
            false => FileReceipt::default(),
        };
        for (index, change) in changes.iter().enumerate() {
            let written = if load.is_staged(change) { &published } else { &copied }.written.get(&index);
            if let Some(row) = rules.new_row(change, written) {
                files.set(&change.key, row).await?;
            }
        }
    }
    let inventory = Inventory { objects, files: files.finish().await? };
    torn::note_removals(load, &deferred_before).await?;
    if attempt == Attempt::Resumed {
        trash.own.renew().await?;
    }
    Ok(Settled { inventory, journal, spared_files: sparing.spared_files })
}

/// Gives the old inventory's objects, with the journal's in place of those that the load has touched.
fn new_objects(load: &Load, journal: &Journal) -> Vec<InventoryEntry> {
    let touched = || journal.touched(&load.manifest);
    let old: BTreeSet<_> =
        touched().filter_map(|(change, _)| Some((change.next.class, change.known.as_ref()?))).collect();
    let untouched = load.inventory.objects.iter().filter(|entry| !old.contains(&(entry.class, &entry.name)));
    let mut objects: Vec<_> =
        untouched.chain(touched().filter_map(|(_, state)| state.outcome.as_ref())).cloned().collect();
    objects.sort_by(|first, second| (first.class, &first.name).cmp(&(second.class, &second.name)));
    objects
}

async fn copied_batch(directory: DumpDirectory, batch: u32) -> Result<(u32, Vec<FileChange>, FileReceipt)> {
    let (files, receipt) = (DumpDirectory::files(batch), FileReceipt::of_copy(batch));
    let (Batch { changes }, copied) = futures::try_join!(directory.open(&files), directory.open(&receipt))?;
    Ok((batch, changes, copied))
}
