//! Swaps staged files in, and moves those that go to the trash or to quarantine.

use super::copy::original;
use super::owners::directories;
use super::{Bins, Load};
use crate::fault::{Kind, Outcomes, Result};
use crate::replication::dump::journal::{FileReceipt, Written};
use crate::replication::dump::{FileAction, FileChange, FileCopy, IN_ORDER, Present};
use crate::storage::copier::{Copier, Source};
use crate::storage::likeness::Likeness;
use crate::storage::{Existing, Family, FileMeta, Properties, Uri};
use crate::tasks::each;
use std::collections::BTreeSet;

impl Load<'_> {
    pub(super) async fn publish(&self, bins: &Bins) -> Result<()> {
        for batch in (0..self.manifest.file_batches).filter(|_| !self.manifest.staged.is_empty()) {
            let changes = self.file_changes(batch).await?;
            let name = FileReceipt::of_publishing(batch);
            if !changes.iter().any(|change| self.is_staged(change)) {
                continue;
            }
            if let Some(FileReceipt { deferrals, .. }) = self.directory.find(&name).await? {
                deferrals.into_iter().for_each(|deferral| self.deferrals.add(deferral));
                continue;
            }
            let copied: &FileReceipt = &self.directory.open(&FileReceipt::of_copy(batch)).await?;
            self.remove_files(changes.iter().filter(|change| self.is_staged(change)), bins).await?;
            let mut numbered: Vec<_> =
                changes.iter().enumerate().filter(|(_, change)| self.is_staged(change)).collect();
            numbered.sort_by_key(|(_, change)| (change.group, change.unit));
            let runs = numbered.chunk_by(|(_, a), (_, b)| a.group == b.group && [a.unit, b.unit] == [IN_ORDER; 2]);
            let written = each(self.target.policy.parallelism, runs, |run| async move {
                let mut written = Vec::new();
                for &(index, change) in run {
                    let staging = self.staging(change, batch, index).filter(|_| !self.deferrals.has(change.group));
                    let Some(staging) = staging else { break };
                    let file = self.publish_one(change, &staging, copied.written.get(&index), bins).await;
                    written
                        .extend(self.deferrals.absorb(change.group, None, file)?.flatten().map(|file| (index, file)));
                }
                Ok(written)
            });
            let written = written.await?.into_iter().flatten().collect();
            // The standby must be able to finish alone.
            if let Err(fault) = self.finish_directories(changes.iter().filter(|change| self.is_staged(change))).await {
                tracing::warn!("some directories get their access only in the next cycle: {fault}");
            }
            self.directory
                .save(
                    &name,
                    &FileReceipt { written, deferrals: self.deferrals.of(changes.iter().map(|change| change.group)) },
                )
                .await?;
        }
        Ok(())
    }

    async fn publish_one(
        &self,
        change: &FileChange,
        staging: &Uri,
        copied: Option<&Written>,
        bins: &Bins,
    ) -> Result<Option<Written>> {
        self.lease.check()?;
        match (&change.action, copied) {
            (FileAction::MakeDirectory { at, .. }, _) => {
                self.target.standby.home.storage.at(at)?.make_directory(at).await?;
                Ok(Some(Written { meta: FileMeta::default(), current: true }))
            }
            (FileAction::Copy(copy), Some(copied)) => {
                let meta = self.swap_in(&change.key, copy, staging, &copied.meta, bins).await?;
                let is_whole = staging.scheme.family() == copy.to.scheme.family();
                let amended = if is_whole { Some(meta.clone()) } else { self.amend(copy, &meta).await };
                Ok(Some(Written { current: amended.is_some(), meta: amended.unwrap_or(meta) }))
            }
            (FileAction::Copy(copy), None) => Err(Kind::Changed.because(format!("{} was not staged", copy.to))),
            _ => Ok(None),
        }
    }

    /// Gives a file what staging on another kind of store has lost. `None` leaves that to the next cycle.
    async fn amend(&self, copy: &FileCopy, meta: &FileMeta) -> Option<FileMeta> {
        let likeness = if copy.rewritten.is_some() { Likeness::Access } else { Likeness::Whole };
        let file = Source { storage: &self.target.standby.home.storage, uri: &copy.to, meta };
        likeness.amend(original(self.source?, copy), file).await.ok()
    }

    async fn swap_in(
        &self,
        key: &str,
        copy: &FileCopy,
        staging: &Uri,
        staged: &FileMeta,
        bins: &Bins,
    ) -> Result<FileMeta> {
        let storage = &self.target.standby.home.storage;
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
                let kept = self.mover.copy(&copy.to, &present, &bins.get(foreign).file(key)).await;
                self.drop_if_archived(&copy.to, foreign, kept).await?;
            }
            (Some(_), _) => {}
        }
        let has_owners = |uri: &Uri| !uri.scheme.is_object_store();
        if has_owners(&copy.from) && has_owners(&copy.to) && !has_owners(staging) {
            let (source, closed) = (Source { storage, uri: staging, meta: staged }, Some(Properties::closed()));
            let meta =
                Copier::new(None).copy_as(source, closed, (storage, &copy.to), Existing::Replace, &|_| ()).await?;
            return storage.at(staging)?.delete(staging).await.map(|()| meta);
        }
        self.mover.rename(staging, staged, &copy.to).await
    }

    /// An archived file cannot be copied to a bin. Requeen's own goes without that; someone else's waits for them.
    async fn drop_if_archived(&self, file: &Uri, foreign: bool, kept: Result<FileMeta>) -> Result<()> {
        match kept {
            Err(fault) if fault.kind == Kind::Archived && !foreign => {
                tracing::warn!("{file} is archived, so it is deleted and not kept in the trash");
                self.target.standby.home.storage.at(file)?.delete(file).await
            }
            kept => kept.map(drop),
        }
    }

    /// Carries out the removals among `changes`, and then removes the directories that they leave empty.
    pub(super) async fn remove_files(&self, changes: impl Iterator<Item = &FileChange>, bins: &Bins) -> Result<()> {
        let changes: Vec<_> = changes.filter(|change| !self.deferrals.has(change.group)).collect();
        self.keep_directories(&changes, bins).await?;
        let removals = changes.iter().filter_map(|change| match &change.action {
            FileAction::Remove { file, prune } if !self.deferrals.has(change.group) => Some((change, file, *prune)),
            _ => None,
        });
        let emptied = each(self.target.policy.parallelism, removals, |(change, file, prune)| async move {
            let is_directory = change.key.ends_with('/');
            if !is_directory
                && self.deferrals.absorb(change.group, None, self.discard(&change.key, file, bins).await)?.is_none()
            {
                return Ok(Vec::new());
            }
            let directories = std::iter::successors(Some(file.uri.clone()), Uri::parent).take(prune + 1);
            Ok(directories.skip(usize::from(!is_directory)).map(|uri| (uri, change.group)).collect())
        });
        // One that is about to be filled again would come back without its access.
        let needed: BTreeSet<_> =
            changes.iter().flat_map(|change| directories(change)).map(|(own, _)| own.to).collect();
        let emptied: BTreeSet<_> =
            emptied.await?.into_iter().flatten().filter(|(uri, _)| !needed.contains(uri)).collect();
        // On a file system a directory can go only after those below it.
        let width = if emptied.iter().all(|(uri, _)| uri.scheme.family() == Family::S3) {
            self.target.policy.parallelism
        } else {
            1
        };
        let pruned = each(width, emptied.iter().rev(), |(uri, group)| async move {
            self.deferrals.absorb(*group, None, self.target.standby.home.storage.at(uri)?.remove_directory(uri).await)
        });
        pruned.await.map(drop)
    }

    async fn discard(&self, key: &str, file: &Present, bins: &Bins) -> Result<()> {
        self.lease.check()?;
        let moved =
            self.mover.rename(&file.uri, &file.stamp.meta, &bins.get(file.foreign).file(key)).await.isolate()?;
        let Err(fault) = moved else { return Ok(()) };
        match self.target.standby.home.storage.stat(&file.uri).await? {
            None => Ok(()),
            Some(meta) if meta == file.stamp.meta => self.drop_if_archived(&file.uri, file.foreign, Err(fault)).await,
            Some(meta) => self.mover.rename(&file.uri, &meta, &bins.get(true).file(key)).await.map(drop),
        }
    }
}
