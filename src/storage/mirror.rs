//! Gives directories the access of those that they are copies of.

use super::access::Access;
use super::owners::Owners;
use super::stores::Storage;
use super::uri::Uri;
use crate::fault::{Outcomes, Result};
use crate::tasks::each;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const IN_FLIGHT: usize = 16;

/// A directory and its copy.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mirrored {
    /// How far below its root it lies. It comes first, so that directories sort from the top down.
    pub depth: usize,
    pub from: Uri,
    pub to: Uri,
}

impl Mirrored {
    /// `key` is a root's name and the path of a directory or a file below it. A file stands for its directory.
    pub fn of(key: &str, from: &Uri, to: &Uri) -> Option<Self> {
        let depth = key.matches('/').count().checked_sub(1)?;
        match key.ends_with('/') {
            true => Some(Self { depth, from: from.clone(), to: to.clone() }),
            false => Some(Self { depth, from: from.parent()?, to: to.parent()? }),
        }
    }

    /// It and those above it, short of the root.
    pub fn upwards(self) -> impl Iterator<Item = Self> {
        self.up_to_root().filter(|directory| directory.depth > 0)
    }

    pub fn up_to_root(self) -> impl Iterator<Item = Self> {
        let parent = |own: &Self| {
            Some(Self { depth: own.depth.checked_sub(1)?, from: own.from.parent()?, to: own.to.parent()? })
        };
        std::iter::successors(Some(self), parent)
    }

    fn join(&self, path: &str) -> Self {
        Self { depth: self.depth + path.matches('/').count(), from: self.from.join(path), to: self.to.join(path) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// It changes nothing.
    Compare,
    /// Passes over a copy that is not there.
    Mend,
    Make,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Finding {
    Absent,
    Right,
    Wrong,
}

/// Between stores of which one has no owners, it does nothing.
#[derive(Clone, Copy)]
pub struct Mirror<'a> {
    pub source: &'a Storage,
    pub target: &'a Storage,
}

impl Mirror<'_> {
    fn owners(&self, directory: &Mirrored) -> Result<Option<[Arc<dyn Owners>; 2]>> {
        let (source, target) = (self.source.at(&directory.from)?.owners(), self.target.at(&directory.to)?.owners());
        Ok(source.zip(target).map(Into::into))
    }

    /// Tells whether the copy is there. A file may still be in its place.
    pub async fn one(&self, directory: &Mirrored, task: Task) -> Result<bool> {
        Ok(self.visit(directory, task).await? != Finding::Absent)
    }

    /// Takes a directory, those above it and, if `deep`, all below it. A comparison gives the first copy that is wrong.
    pub async fn tree(&self, top: &Mirrored, deep: bool, task: Task) -> Result<Option<Uri>> {
        let above: Vec<_> = top.clone().upwards().skip(deep.into()).collect();
        for directory in above.into_iter().rev() {
            match self.visit(&directory, task).await? {
                Finding::Absent => return Ok(None),
                Finding::Wrong => return Ok(Some(directory.to)),
                Finding::Right => {}
            }
        }
        if deep { self.below(top, vec![String::new()], task).await } else { Ok(None) }
    }

    /// Makes the directories of a tree that is restored, whose copy will not lie behind those that were above it.
    pub async fn restore(&self, top: &Mirrored) -> Result<()> {
        let Mirrored { depth, from, to } = top;
        let Some([source, target]) = self.owners(top)? else { return self.target.make_private(to).await };
        let Some(access) = source.access(from).await.found()? else { return Ok(()) };
        let is_guarded = !gates(&*target, to, usize::MAX).await?.is_empty();
        let closed = gates(&*source, from, depth.saturating_sub(is_guarded.into())).await?;
        target.make_like(to, &closed.iter().fold(access, Access::behind)).await?;
        self.below(top, self.children(from, "").await?, Task::Make).await.map(drop)
    }

    /// `paths` are below `top`, and each is empty or ends in `/`.
    async fn below(&self, top: &Mirrored, mut paths: Vec<String>, task: Task) -> Result<Option<Uri>> {
        while !paths.is_empty() {
            let some = paths.split_off(paths.len().saturating_sub(IN_FLIGHT));
            let visited = each(IN_FLIGHT, some, |path| async move {
                let directory = top.join(&path);
                Ok(match self.visit(&directory, task).await? {
                    Finding::Absent => Ok(Vec::new()),
                    Finding::Right => Ok(self.children(&directory.from, &path).await?),
                    Finding::Wrong => Err(directory.to),
                })
            });
            for outcome in visited.await? {
                match outcome {
                    Ok(children) => paths.extend(children),
                    Err(wrong) => return Ok(Some(wrong)),
                }
            }
        }
        Ok(None)
    }

    async fn children(&self, directory: &Uri, path: &str) -> Result<Vec<String>> {
        let names = self.source.at(directory)?.subdirectories(directory).await?;
        Ok(names.iter().map(|name| format!("{path}{name}/")).collect())
    }

    async fn visit(&self, directory: &Mirrored, task: Task) -> Result<Finding> {
        let (Some([source, target]), Mirrored { depth, from, to }) = (self.owners(directory)?, directory) else {
            return Ok(Finding::Absent);
        };
        let Some(mut access) = source.access(from).await.found()?.filter(|access| access.is_directory) else {
            return Ok(Finding::Absent);
        };
        // Roots are their administrators'. Where only the source's is closed, the topmost copy has to do that job.
        if *depth <= 1 {
            let closed = gates(&*source, from, usize::MAX).await?;
            if !closed.is_empty() && gates(&*target, to, usize::MAX).await?.is_empty() {
                access = closed.iter().fold(access, Access::behind);
            }
        }
        let present = match (target.access(to).await.found()?, task) {
            (Some(present), _) if present.is_directory => present,
            // Files bring the directories below a root, but not a root that is itself a table's directory.
            (None, Task::Compare) if *depth == 0 => return Ok(Finding::Wrong),
            (None, _) if task == Task::Make || *depth == 0 => {
                return target.make_like(to, &access).await.map(|()| Finding::Right);
            }
            _ => return Ok(Finding::Absent),
        };
        match target.due(to, &access, &present).await? {
            Some(_) if task == Task::Compare => Ok(Finding::Wrong),
            Some(wanted) => target.set_access(to, &present, &wanted).await.map(|()| Finding::Right),
            None => Ok(Finding::Right),
        }
    }
}

/// Finds those of the nearest `levels` directories above `uri` that keep anyone out.
async fn gates(owners: &dyn Owners, uri: &Uri, levels: usize) -> Result<Vec<Access>> {
    let above = std::iter::successors(uri.parent(), Uri::parent).take(levels);
    let all = each(IN_FLIGHT, above, |directory| async move { owners.access(&directory).await.found() }).await?;
    Ok(all.into_iter().flatten().filter(Access::is_gate).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::scratch_storage;
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;

    fn make(root: &Path, path: &str, mode: u32) {
        fs::create_dir_all(root.join(path)).unwrap();
        fs::set_permissions(root.join(path), Permissions::from_mode(mode)).unwrap();
    }

    fn mode(root: &Path, path: &str) -> u32 {
        fs::metadata(root.join(path)).unwrap().permissions().mode() & 0o777
    }

    #[tokio::test]
    async fn a_directory_that_is_closed_later_is_found_and_closed_at_any_depth() {
        let (scratch, storage, root) = scratch_storage();
        let (at, mirror) = (scratch.path(), Mirror { source: &storage, target: &storage });
        let top = Mirrored::of("root/db/t/", &root.join("east/db/t"), &root.join("west/db/t")).unwrap();
        for path in ["east/db/t/p=1/q=1", "east/db/t/new", "west/db/t/p=1/q=1"] {
            fs::create_dir_all(at.join(path)).unwrap();
        }
        for path in ["db/t/p=1/q=1", "db/t", "db"] {
            assert_eq!(mirror.tree(&top, true, Task::Compare).await, Ok(None));
            make(at, &format!("east/{path}"), 0o710);
            assert_eq!(mirror.tree(&top, true, Task::Compare).await, Ok(Some(root.join("west").join(path))));
            mirror.tree(&top, true, Task::Mend).await.unwrap();
            assert_eq!(mode(at, &format!("west/{path}")), 0o710);
        }
        assert!(!at.join("west/db/t/new").exists());
    }

    #[tokio::test]
    async fn a_restored_table_stays_as_closed_as_its_database_was() {
        let (scratch, storage, root) = scratch_storage();
        let (at, mirror) = (scratch.path(), Mirror { source: &storage, target: &storage });
        for (path, mode) in
            [("root/db/t/p=1", 0o711), ("root/db/t", 0o755), ("root/db", 0o750), ("root", 0o755), ("", 0o700)]
        {
            make(&at.join("bin"), path, mode);
        }
        mirror
            .restore(&Mirrored { depth: 2, from: root.join("bin/root/db/t"), to: root.join("rescue/t") })
            .await
            .unwrap();
        assert_eq!([mode(at, "rescue/t"), mode(at, "rescue/t/p=1")], [0o750, 0o711]);
    }
}
