//! Swaps staged files in, and moves those that they replace to the trash or to quarantine.

use crate::fault::{Kind, Outcomes, Result};
use crate::replication::dump::journal::{FileReceipt, Written};
use crate::replication::dump::{FileAction, FileChange, FileCopy, IN_ORDER};
use crate::replication::load::context::{Attempt, Load};
use crate::replication::load::copy::transfer::Transfer;
use crate::replication::load::directories::DirectoryAccess;
use crate::replication::load::removal::{drop_if_archived, log_removal, remove_files};
use crate::replication::load::trash::Trash;
use crate::storage::copier::{Copier, CopyOptions, Source};
use crate::storage::{Existing, FileMeta, Properties, Uri};
use crate::tasks::each;
use std::collections::BTreeMap;

pub async fn publish(load: &Load<'_>, trash: &Trash, attempt: Attempt) -> Result<()> {
    for batch in (0..load.manifest.file_batches).filter(|_| !load.manifest.staged.is_empty()) {
        let changes = load.file_changes(batch).await?;
        let (name, staged) = (FileReceipt::of_publishing(batch), || changes.iter().filter(|c| load.is_staged(c)));
        if staged().next().is_none() {
            continue;
        }
        if let Some(FileReceipt { deferrals, .. }) = load.directory.find(&name).await? {
            load.deferrals.extend(deferrals);
            continue;
        }
        let copied = load.directory.open(&FileReceipt::of_copy(batch)).await?;
        remove_files(load, staged(), trash).await?;
        let mut written = publish_batch(load, batch, &changes, &copied, trash).await?;
        if attempt == Attempt::Resumed {
            written.extend(published_earlier(load, &changes, &copied, &written).await?);
        }
        // The standby must be able to finish alone.
        if let Some(access) = DirectoryAccess::new(load)
            && let Err(fault) = access.finish(staged()).await
        {
            tracing::warn!("some directories get their access only in the next cycle: {fault}");
        }
        let deferrals = load.deferrals.of(changes.iter().map(|change| change.group));
        load.directory.save(&name, &FileReceipt { written, deferrals }).await?;
    }
    Ok(())
}

/// Finds the files that an earlier attempt swapped in, in the groups that this one has deferred.
async fn published_earlier(
    load: &Load<'_>,
    changes: &[FileChange],
    copied: &FileReceipt,
    written: &BTreeMap<usize, Written>,
) -> Result<Vec<(usize, Written)>> {
    let left = copied.written.iter().filter(|(index, _)| !written.contains_key(index));
    let found = each(load.parallelism(), left, async |(index, staged)| {
        let change = changes.get(*index).filter(|change| load.is_staged(change) && load.deferrals.has(change.group));
        let Some(FileAction::Copy(copy)) = change.map(|change| &change.action) else { return Ok(None) };
        let is_new = |meta: &FileMeta| {
            meta.size == staged.meta.size && copy.replaces.as_ref().is_none_or(|old| old.stamp.meta != *meta)
        };
        let present = load.look_for_own(&copy.to).await.isolate()?.ok().flatten();
        Ok(present.filter(is_new).map(|meta| (*index, Written { meta, current: false })))
    });
    Ok(found.await?.into_iter().flatten().collect())
}

async fn publish_batch(
    load: &Load<'_>,
    batch: u32,
    changes: &[FileChange],
    copied: &FileReceipt,
    trash: &Trash,
) -> Result<BTreeMap<usize, Written>> {
    let mut numbered: Vec<_> = changes.iter().enumerate().filter(|(_, change)| load.is_staged(change)).collect();
    numbered.sort_by_key(|(_, change)| (change.group, change.unit));
    let runs = numbered.chunk_by(|(_, a), (_, b)| a.group == b.group && [a.unit, b.unit] == [IN_ORDER; 2]);
    let written = each(load.parallelism(), runs, |run| async move {
        let mut written = Vec::new();
        for &(index, change) in run {
            let staging = load.staging(change, batch, index).filter(|_| !load.is_deferred(change));
            let Some(staging) = staging else { break };
            let file = publish_one(load, change, &staging, copied.written.get(&index), trash).await;
            written.extend(load.deferrals.absorb(change.group, None, file)?.flatten().map(|file| (index, file)));
        }
        Ok(written)
    });
    Ok(written.await?.into_iter().flatten().collect())
}

async fn publish_one(
    load: &Load<'_>,
    change: &FileChange,
    staging: &Uri,
    copied: Option<&Written>,
    trash: &Trash,
) -> Result<Option<Written>> {
    load.lease.check()?;
    match (&change.action, copied) {
        (FileAction::MakeDirectory { at, .. }, _) => {
            load.storage().at(at)?.make_directory(at).await?;
            Ok(Some(Written::current(FileMeta::default())))
        }
        (FileAction::Copy(copy), Some(copied)) => {
            let meta = swap_in(load, &change.key, copy, staging, &copied.meta, trash).await?;
            tracing::debug!(file = %copy.to, "published");
            if staging.scheme.family() == copy.to.scheme.family() {
                return Ok(Some(Written::current(meta)));
            }
            // A file that cannot be amended now is not current, so the next cycle sees to it.
            let amended = match Transfer::new(load) {
                Some(transfer) => transfer.amend_published(copy, &meta).await.ok(),
                None => None,
            };
            Ok(Some(Written { current: amended.is_some(), meta: amended.unwrap_or(meta) }))
        }
        (FileAction::Copy(copy), None) => Err(Kind::Changed.because(format!("{} was not staged", copy.to))),
        _ => Ok(None),
    }
}

async fn swap_in(
    load: &Load<'_>,
    key: &str,
    copy: &FileCopy,
    staging: &Uri,
    staged: &FileMeta,
    trash: &Trash,
) -> Result<FileMeta> {
    let storage = load.storage();
    let (waiting, present) = futures::try_join!(storage.stat(staging), storage.stat(&copy.to))?;
    let expected = copy.replaces.as_ref().filter(|old| Some(&old.stamp.meta) == present.as_ref());
    match (waiting, present) {
        // An earlier attempt moved it.
        (None, Some(present)) if present.size == staged.size && (expected.is_none() || present == *staged) => {
            return Ok(present);
        }
        (None, _) => return Err(Kind::Changed.because(format!("the staged copy of {} is gone", copy.to))),
        (Some(_), Some(present)) if expected.is_some() || present != *staged => {
            let foreign = expected.is_none_or(|old| old.foreign);
            let kept = load.mover.copy(&copy.to, &present, &trash.get(foreign).file(key)).await;
            drop_if_archived(load, &copy.to, foreign, kept).await?;
            log_removal(&copy.to, foreign, "a new version replaces it");
        }
        (Some(_), _) => {}
    }
    let has_owners = |uri: &Uri| !uri.scheme.is_object_store();
    if has_owners(&copy.from) && has_owners(&copy.to) && !has_owners(staging) {
        let source = Source { storage, uri: staging, meta: staged };
        let closed = CopyOptions { properties: Some(Properties::closed()), ..CopyOptions::default() };
        let meta = Copier::default().copy_as(source, closed, (storage, &copy.to), Existing::Replace, &|_| ()).await?;
        return storage.at(staging)?.delete(staging).await.isolate().map(|_| meta);
    }
    match load.mover.rename(staging, staged, &copy.to).await.isolate()? {
        // An object store may make the copy and refuse the delete. A later cycle clears the staging directory.
        Err(fault) => storage.stat(&copy.to).await?.filter(|now| now == staged).ok_or(fault),
        moved => moved,
    }
}
