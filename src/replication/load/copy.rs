//! Copies a dump's files: in place where no reader is misled by that, and otherwise to the staging directory.

use super::Load;
use crate::fault::{Fault, Kind, Outcomes, Result};
use crate::replication::dump::deferrals::Group;
use crate::replication::dump::journal::{FileReceipt, SHARED, STARTED, Written};
use crate::replication::dump::{FileAction, FileAmendment, FileChange, FileCopy};
use crate::replication::pair::Pair;
use crate::storage::copier::Source;
use crate::storage::likeness::Likeness;
use crate::storage::{Existing, Family, FileMeta, Uri};
use crate::tasks::each;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::Semaphore;

/// The second keeps the connections busy while the first ends.
const BATCHES_IN_FLIGHT: usize = 2;

impl Load<'_> {
    pub(super) async fn copy_files(&self) -> Result<()> {
        let (manifest, progress) = (&self.manifest, &self.target.progress);
        let changes = manifest.changes;
        progress.begin("Copying", 0, changes.files_copied + changes.files_moved, changes.bytes_copied);
        if manifest.file_batches == 0 {
            return Ok(());
        }
        let (resumed, shared) =
            futures::try_join!(self.directory.is_marked(STARTED), self.directory.is_marked(SHARED))?;
        if shared {
            return self.copy_scattered((0..manifest.file_batches).collect(), resumed).await;
        }
        self.directory.mark(STARTED).await?;
        let mut left = Vec::new();
        for batch in 0..manifest.file_batches {
            // Batches start in order, so none was begun after the ones that were in flight.
            let may_be_done = resumed && left.len() < BATCHES_IN_FLIGHT;
            if !(may_be_done && self.take_receipt(batch).await?) {
                left.push((batch, may_be_done));
            }
        }
        let permits = &Semaphore::new(self.target.policy.parallelism);
        let batches = stream::iter(left).map(|(batch, begun)| self.copy_batch(batch, begun, permits));
        batches.buffered(BATCHES_IN_FLIGHT).try_collect().await
    }

    /// `was_started`: a single worker has been at them too, and left no markers.
    pub(super) async fn copy_scattered(&self, batches: Vec<u32>, was_started: bool) -> Result<()> {
        let left = each(self.target.policy.parallelism, batches, async |batch| {
            Ok((!self.take_receipt(batch).await?).then_some(batch))
        });
        let permits = &Semaphore::new(self.target.policy.parallelism);
        let copied = each(BATCHES_IN_FLIGHT, left.await?.into_iter().flatten(), async |batch| {
            let marker = FileReceipt::marker(batch);
            let begun = was_started || self.directory.is_marked(&marker).await?;
            self.directory.mark(&marker).await?;
            self.copy_batch(batch, begun, permits).await
        });
        copied.await.map(drop)
    }

    /// False if the batch has none.
    async fn take_receipt(&self, batch: u32) -> Result<bool> {
        let Some(FileReceipt { written, deferrals }) = self.directory.find(&FileReceipt::of_copy(batch)).await? else {
            return Ok(false);
        };
        deferrals.into_iter().for_each(|deferral| self.deferrals.add(deferral));
        self.target.progress.update(|status| {
            status.files_done += written.len() as u64;
            status.bytes_done += written.values().map(|file| file.meta.size).sum::<u64>();
        });
        Ok(true)
    }

    pub(super) async fn is_copied(&self) -> Result<bool> {
        for batch in (0..self.manifest.file_batches).rev() {
            if !self.directory.is_marked(&FileReceipt::of_copy(batch)).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn copy_batch(&self, batch: u32, begun: bool, permits: &Semaphore) -> Result<()> {
        let changes = self.file_changes(batch).await?;
        self.prepare_directories(&changes).await?;
        let written = each(self.target.policy.parallelism, changes.iter().enumerate(), |(index, change)| async move {
            let _permit = permits.acquire().await;
            let written = self.copy_one(change, self.staging(change, batch, index), begun).await;
            let written = self.blame_the_file(self.make_way(change, written).await).await;
            Ok(self.deferrals.absorb(change.group, None, written)?.flatten().map(|written| (index, written)))
        });
        let written = written.await?.into_iter().flatten().collect();
        self.finish_directories(changes.iter().filter(|change| !self.is_staged(change))).await?;
        let deferrals = self.deferrals.of(changes.iter().map(|change| change.group));
        self.lease.check()?;
        self.directory.save(&FileReceipt::of_copy(batch), &FileReceipt { written, deferrals }).await
    }

    async fn copy_one(&self, change: &FileChange, staging: Option<Uri>, begun: bool) -> Result<Option<Written>> {
        self.lease.check()?;
        // One busy file must not keep a first copy from advancing, and no reader sees a table that is not there yet.
        let goes_on = self.unseen.contains(&change.group)
            && self.deferrals.of([change.group]).iter().all(|deferral| deferral.passing);
        let (storage, held) = (&self.target.standby.home.storage, self.deferrals.has(change.group) && !goes_on);
        let copy = match &change.action {
            FileAction::Copy(copy) => copy,
            FileAction::MakeDirectory { at, .. } if staging.is_none() && !held => {
                storage.at(at)?.make_directory(at).await?;
                return Ok(Some(Written { meta: FileMeta::default(), current: true }));
            }
            FileAction::Amend(amendment) if !held => {
                let Some(pair) = self.source else { return Ok(None) };
                let FileAmendment { from, primary, file, likeness } = &**amendment;
                let original = Source { storage: &pair.primary.home.storage, uri: from, meta: &primary.meta };
                let meta = likeness.amend(original, Source { storage, uri: &file.uri, meta: &file.stamp.meta }).await?;
                return Ok(Some(Written { meta, current: true }));
            }
            _ => return Ok(None),
        };
        let target = staging.as_ref().unwrap_or(&copy.to);
        let size = copy.rewritten.as_ref().map_or(&copy.primary.meta, |(_, meta)| meta).size;
        if begun && (size > crate::storage::copier::PART_BYTES || target.scheme.family() == Family::Hdfs) {
            storage.at(target)?.abandon_uploads(target).await?;
        }
        if begun && let Some(meta) = storage.stat(target).await? {
            return self.adopt(change.group, copy, target, meta).await.map(Some);
        }
        let Some(pair) = self.source.filter(|_| !held) else { return Ok(None) };
        let meta = match self.copy_twin(copy, target, staging.is_some()).await? {
            // The twin may be from before the primary's file got its properties.
            Some(meta) => {
                Likeness::Whole.amend(original(pair, copy), Source { storage, uri: target, meta: &meta }).await?
            }
            None => {
                let advanced = |bytes| self.target.progress.update(|status| status.bytes_done += bytes);
                let given = match copy.rewritten {
                    Some(_) => Some(Likeness::Access.properties(original(pair, copy), target).await?),
                    None => None,
                };
                let copied = pair
                    .copier
                    .copy_as(origin(pair, copy), given, (storage, target), Existing::Refuse, &advanced)
                    .await;
                // A policy that shares the directory may have copied the file since the scan.
                if copied.as_ref().is_err_and(|fault| fault.kind == Kind::Changed)
                    && let Some(meta) = storage.stat(target).await?
                {
                    return self.adopt(change.group, copy, target, meta).await.map(Some);
                }
                copied?
            }
        };
        self.target.progress.update(|status| status.files_done += 1);
        Ok(Some(Written { meta, current: true }))
    }

    /// An empty file in the place of a directory fails every copy below it, or hides them. It has nothing to keep.
    async fn make_way<T>(&self, change: &FileChange, result: Result<T>) -> Result<T> {
        let (FileAction::Copy(copy), Err(Fault { kind: Kind::Changed | Kind::Refused, .. })) =
            (&change.action, &result)
        else {
            return result;
        };
        let (storage, depth) = (&self.target.standby.home.storage, change.key.matches('/').count().saturating_sub(1));
        for above in std::iter::successors(copy.to.parent(), Uri::parent).take(depth) {
            if let Ok(Some(FileMeta { size: 0, .. })) = storage.stat(&above).await {
                self.lease.check()?;
                storage.at(&above)?.delete(&above).await?;
                return Err(Kind::Changed.because(format!("the empty file {above} was in the place of a directory")));
            }
        }
        result
    }

    /// While both sites answer, a file that cannot be copied is its table's trouble. Otherwise it would stop every cycle.
    async fn blame_the_file<T>(&self, result: Result<T>) -> Result<T> {
        match (result, self.source) {
            (Err(fault), Some(pair)) if fault.kind == Kind::Unavailable => {
                let answer =
                    futures::try_join!(pair.primary.home.read_record(), self.target.standby.home.read_record());
                Err(if answer.is_ok() { Kind::Refused.because(fault.message) } else { fault })
            }
            (other, _) => other,
        }
    }

    /// `None` if there is no twin, or it has changed.
    async fn copy_twin(&self, copy: &FileCopy, target: &Uri, staged: bool) -> Result<Option<FileMeta>> {
        let Some((twin, meta)) = &copy.twin else { return Ok(None) };
        // A copy within a store cannot be told to leave an existing file alone.
        if !staged && self.target.standby.home.storage.stat(target).await?.is_some() {
            return Ok(None);
        }
        Ok(self.mover.copy(twin, meta, target).await.isolate()?.ok())
    }

    /// A file that a killed attempt, or another policy, may have written.
    async fn adopt(&self, group: Group, copy: &FileCopy, uri: &Uri, meta: FileMeta) -> Result<Written> {
        let Some(pair) = self.source else { return Ok(Written { meta, current: false }) };
        let (source, present) =
            (origin(pair, copy), Source { storage: &self.target.standby.home.storage, uri, meta: &meta });
        let same = match source.has_digest_of(present) {
            true => Ok(true),
            false => pair.copier.same_content(source, present).await,
        };
        // If the primary's version is gone, the file is still ours by the dump's word.
        let same = self.deferrals.absorb(group, None, same)?;
        if same == Some(false) {
            return Err(Kind::Changed.because(format!("someone wrote {uri} after the scan")));
        }
        self.target.progress.update(|status| {
            status.files_done += 1;
            status.bytes_done += meta.size;
        });
        Ok(Written { meta, current: same.is_some() })
    }
}

fn origin<'a>(pair: &'a Pair, copy: &'a FileCopy) -> Source<'a> {
    match &copy.rewritten {
        Some((uri, meta)) => Source { storage: &pair.standby.home.storage, uri, meta },
        None => original(pair, copy),
    }
}

pub(super) fn original<'a>(pair: &'a Pair, copy: &'a FileCopy) -> Source<'a> {
    Source { storage: &pair.primary.home.storage, uri: &copy.from, meta: &copy.primary.meta }
}
