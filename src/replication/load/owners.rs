//! Gives directories the access of those that they are copies of, before files arrive. The copier does so for files.

use super::{Bins, Load};
use crate::fault::{Outcomes, Result};
use crate::formats::transactional::Directory;
use crate::replication::dump::deferrals::Group;
use crate::replication::dump::{FileAction, FileChange};
use crate::storage::mirror::{Mirror, Mirrored, Task};
use crate::tasks::each;
use std::collections::BTreeSet;

impl Load<'_> {
    /// `None` without the primary.
    fn mirror(&self) -> Option<Mirror<'_>> {
        Some(Mirror { source: &self.source?.primary.home.storage, target: &self.target.standby.home.storage })
    }

    /// Mends the directories that the scan found to differ, and makes those that the batch's files will lie in.
    pub(super) async fn prepare_directories(&self, changes: &[FileChange]) -> Result<()> {
        let Some(mirror) = self.mirror() else { return Ok(()) };
        let undeferred = || changes.iter().filter(|change| !self.deferrals.has(change.group));
        for change in undeferred() {
            if let FileAction::Mirror(top) = &change.action {
                self.lease.check()?;
                self.deferrals.absorb(
                    change.group,
                    None,
                    mirror.tree(top, change.key.ends_with('/'), Task::Mend).await,
                )?;
            }
        }
        // An empty base would hide a table's rows, so it comes with its first file.
        let transactional = self.transactional_groups();
        let early = |(directory, group): &(Mirrored, Group)| {
            !transactional.contains(group) || Directory::above(&format!("{}/", directory.to)).is_none()
        };
        self.mirror_all(mirror, undeferred().flat_map(directories).filter(early).collect(), Task::Make).await
    }

    /// For the directories that could not be made early, and have come with these changes.
    pub(super) async fn finish_directories(&self, changes: impl Iterator<Item = &FileChange>) -> Result<()> {
        let Some(mirror) = self.mirror() else { return Ok(()) };
        let late = changes.filter(|change| self.is_staged(change) || Directory::above(&change.key).is_some());
        self.mirror_all(mirror, late.flat_map(directories).collect(), Task::Mend).await
    }

    fn transactional_groups(&self) -> BTreeSet<Group> {
        self.undeferred().filter(|change| change.next.write_id > 0).map(|change| change.group).collect()
    }

    async fn mirror_all(&self, mirror: Mirror<'_>, all: BTreeSet<(Mirrored, Group)>, task: Task) -> Result<()> {
        let mut absent = BTreeSet::new();
        for level in Vec::from_iter(all).chunk_by(|(a, _), (b, _)| a.depth == b.depth) {
            let (shared, above) = (level.chunk_by(|(a, _), (b, _)| a == b), &absent);
            let mirrored = each(self.target.policy.parallelism, shared, |users| async move {
                self.lease.check()?;
                let directory = &users[0].0;
                let outcome = match directory.to.parent().is_some_and(|parent| above.contains(&parent)) {
                    true => Ok(false),
                    false => mirror.one(directory, task).await,
                };
                for (_, group) in users {
                    self.deferrals.absorb(*group, None, outcome.clone())?;
                }
                Ok((outcome != Ok(true)).then(|| directory.to.clone()))
            });
            absent = mirrored.await?.into_iter().flatten().collect();
        }
        Ok(())
    }

    /// Makes the directories in the bins as the standby has them, so that a restore can.
    pub(super) async fn keep_directories(&self, changes: &[&FileChange], bins: &Bins) -> Result<()> {
        let lost = |change: &&FileChange| {
            let file = match &change.action {
                FileAction::Remove { file, .. } if !change.key.ends_with('/') => file,
                FileAction::Copy(copy) if self.is_staged(change) => copy.replaces.as_ref()?,
                _ => return None,
            };
            let kept = bins.get(file.foreign).file(&change.key);
            Mirrored::of(&change.key, &file.uri, &kept).filter(|_| !file.uri.scheme.is_object_store())
        };
        let all: BTreeSet<_> = changes.iter().filter_map(lost).flat_map(Mirrored::up_to_root).collect();
        let (storage, width) = (&self.target.standby.home.storage, self.target.policy.parallelism);
        for level in Vec::from_iter(all).chunk_by(|a, b| a.depth == b.depth) {
            // One that cannot be given away stays Requeen's alone, which is safe.
            let mirror = Mirror { source: storage, target: storage };
            each(width, level, |directory| async move { mirror.one(directory, Task::Make).await.isolate() }).await?;
        }
        Ok(())
    }
}

/// Each directory between the root and what the change writes.
pub(super) fn directories(change: &FileChange) -> impl Iterator<Item = (Mirrored, Group)> {
    let innermost = match &change.action {
        FileAction::Copy(copy) => Mirrored::of(&change.key, &copy.from, &copy.to),
        FileAction::MakeDirectory { at, from: Some(from), .. } => Mirrored::of(&change.key, from, at),
        _ => None,
    };
    let has_owners =
        |directory: &Mirrored| !(directory.from.scheme.is_object_store() || directory.to.scheme.is_object_store());
    innermost.filter(has_owners).into_iter().flat_map(Mirrored::upwards).map(|directory| (directory, change.group))
}
