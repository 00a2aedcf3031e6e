//! Keeps a file in the table that it left at the primary, while the table that it went to is deferred.

use crate::digest::number;
use crate::fault::{Kind, Result};
use crate::formats::directory::with_rows;
use crate::replication::dump::deferrals::Deferral;
use crate::replication::dump::{FileAction, FileChange};
use crate::replication::load::context::Load;
use crate::storage::FileMeta;
use std::collections::{BTreeSet, HashSet};

/// Gives what a file keeps when it moves: its size, with its name or, on an object store, its version.
fn traits<'a>(change: &'a FileChange, meta: &'a FileMeta) -> impl Iterator<Item = u64> {
    let texts = with_rows(&change.key, meta).into_iter().flat_map(|(_, name)| [name, &meta.version]);
    texts.map(|text| number(format!("{} {text}", meta.size)))
}

pub async fn defer_moved_from(load: &Load<'_>) -> Result<()> {
    let mut followed = BTreeSet::new();
    loop {
        let deferred = load.deferrals.groups();
        if deferred == followed || load.undeferred().all(|change| change.changes.files_removed == 0) {
            return Ok(());
        }
        let (mut awaited, mut going) = (HashSet::new(), Vec::new());
        for batch in 0..load.manifest.file_batches {
            for change in load.file_changes(batch).await? {
                match (&change.action, deferred.contains(&change.group)) {
                    (FileAction::Copy(copy), true) => awaited.extend(traits(&change, &copy.primary.meta)),
                    (FileAction::Remove { file, .. }, false) => {
                        going.extend(traits(&change, &file.stamp.meta).map(|mark| (mark, change.group)));
                    }
                    _ => {}
                }
            }
        }
        for (_, group) in going.into_iter().filter(|(mark, _)| awaited.contains(mark)) {
            let problem = "one of its files seems to have moved to a table that is held; it follows with that table";
            load.deferrals.add(Deferral::new(group, None, Kind::Refused.because(problem)));
        }
        followed = deferred;
    }
}
