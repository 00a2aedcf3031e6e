//! Copies each batch of files that has no receipt, and writes one for it.

use super::file::copy_file;
use crate::api::progress::ProgressStage;
use crate::fault::Result;
use crate::replication::dump::journal::{FileReceipt, SHARED, STARTED};
use crate::replication::load::context::Load;
use crate::replication::load::directories::DirectoryAccess;
use crate::tasks::each;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::Semaphore;

/// The second keeps the connections busy while the first ends.
const BATCHES_IN_FLIGHT: usize = 2;

pub async fn copy_all(load: &Load<'_>) -> Result<()> {
    let Load { manifest, directory, .. } = load;
    let changes = manifest.changes;
    load.target().progress.begin(
        ProgressStage::Copying,
        0,
        changes.files_copied + changes.files_moved,
        changes.bytes_copied,
    );
    if manifest.file_batches == 0 {
        return Ok(());
    }
    let (was_started, is_shared) = futures::try_join!(directory.is_marked(STARTED), directory.is_marked(SHARED))?;
    if is_shared {
        return copy_scattered(load, (0..manifest.file_batches).collect(), was_started).await;
    }
    directory.mark(STARTED).await?;
    let mut left = Vec::new();
    for batch in 0..manifest.file_batches {
        // Batches start in order, so none was begun after the ones that were in flight.
        let may_be_done = was_started && left.len() < BATCHES_IN_FLIGHT;
        if !(may_be_done && take_receipt(load, batch).await?) {
            left.push((batch, may_be_done));
        }
    }
    let permits = &Semaphore::new(load.parallelism());
    let batches = stream::iter(left).map(|(batch, begun)| copy_batch(load, batch, begun, permits));
    batches.buffered(BATCHES_IN_FLIGHT).try_collect().await
}

/// Copies batches that several workers may have begun, in any order.
/// `was_started` says that a single worker has been at them too, which leaves no markers.
pub async fn copy_scattered(load: &Load<'_>, batches: Vec<u32>, was_started: bool) -> Result<()> {
    let left =
        each(load.parallelism(), batches, async |batch| Ok((!take_receipt(load, batch).await?).then_some(batch)));
    let permits = &Semaphore::new(load.parallelism());
    let copied = each(BATCHES_IN_FLIGHT, left.await?.into_iter().flatten(), async |batch| {
        let marker = FileReceipt::marker(batch);
        let begun = was_started || load.directory.is_marked(&marker).await?;
        load.directory.mark(&marker).await?;
        copy_batch(load, batch, begun, permits).await
    });
    copied.await.map(drop)
}

/// Gives `false` if the batch has none.
async fn take_receipt(load: &Load<'_>, batch: u32) -> Result<bool> {
    let Some(FileReceipt { written, deferrals }) = load.directory.find(&FileReceipt::of_copy(batch)).await? else {
        return Ok(false);
    };
    tracing::debug!(batch, "passed over: an earlier attempt has copied it");
    load.deferrals.extend(deferrals);
    load.target().progress.update(|status| {
        status.files_done += written.len() as u64;
        status.bytes_done += written.values().map(|file| file.meta.size).sum::<u64>();
    });
    Ok(true)
}

async fn copy_batch(load: &Load<'_>, batch: u32, begun: bool, permits: &Semaphore) -> Result<()> {
    let (changes, access) = (load.file_changes(batch).await?, DirectoryAccess::new(load));
    if let Some(access) = &access {
        access.prepare(&changes).await?;
    }
    let written = each(load.parallelism(), changes.iter().enumerate(), |(index, change)| async move {
        let _permit = permits.acquire().await;
        let written = copy_file(load, change, load.staging(change, batch, index), begun).await;
        Ok(load.absorb_at(change, written)?.flatten().map(|written| (index, written)))
    });
    let written = written.await?.into_iter().flatten().collect();
    if let Some(access) = &access {
        access.finish(changes.iter().filter(|change| !load.is_staged(change))).await?;
    }
    let deferrals = load.deferrals.of(changes.iter().map(|change| change.group));
    load.lease.check()?;
    load.directory.save(&FileReceipt::of_copy(batch), &FileReceipt { written, deferrals }).await
}
