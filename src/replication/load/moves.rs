//! Keeps a file in the table that it left at the primary, while the table that it went to is held.

use super::Load;
use crate::digest::number;
use crate::fault::{Kind, Result};
use crate::formats::directory::with_rows;
use crate::replication::dump::deferrals::{Deferral, Group};
use crate::replication::dump::{FileAction, FileChange};
use crate::storage::FileMeta;
use std::collections::{BTreeSet, HashSet};

/// What a file keeps when it moves: its size, with its name or, on an object store, its version.
fn traits<'a>(change: &'a FileChange, meta: &'a FileMeta) -> impl Iterator<Item = u64> {
    let texts = with_rows(&change.key, meta).into_iter().flat_map(|(_, name)| [name, &meta.version]);
    texts.map(|text| number(format!("{} {text}", meta.size)))
}

impl Load<'_> {
    pub(super) async fn defer_moved_from(&self) -> Result<()> {
        let mut followed = BTreeSet::new();
        loop {
            let held: BTreeSet<Group> = self.deferrals.all().iter().map(|deferral| deferral.group).collect();
            if held == followed || self.undeferred().all(|change| change.changes.files_removed == 0) {
                return Ok(());
            }
            let (mut awaited, mut going) = (HashSet::new(), Vec::new());
            for batch in 0..self.manifest.file_batches {
                for change in self.file_changes(batch).await? {
                    match (&change.action, held.contains(&change.group)) {
                        (FileAction::Copy(copy), true) => awaited.extend(traits(&change, &copy.primary.meta)),
                        (FileAction::Remove { file, .. }, false) => {
                            going.extend(traits(&change, &file.stamp.meta).map(|mark| (mark, change.group)));
                        }
                        _ => {}
                    }
                }
            }
            for (_, group) in going.into_iter().filter(|(mark, _)| awaited.contains(mark)) {
                let problem =
                    "one of its files seems to have moved to a table that is held; it follows with that table";
                self.deferrals.add(Deferral::new(group, None, Kind::Refused.because(problem)));
            }
            followed = held;
        }
    }
}
