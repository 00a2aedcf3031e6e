//! Keeps a file in the table that it left at the primary, while the table that it went to is deferred.

use crate::digest::number;
use crate::fault::{Kind, Result};
use crate::formats::directory::with_rows;
use crate::replication::dump::{FileAction, FileChange};
use crate::replication::load::context::Load;
use crate::storage::FileMeta;
use std::collections::HashSet;

/// Gives what a file keeps when it moves: its size, with its name or, on an object store, its version.
fn traits<'a>(change: &'a FileChange, meta: &'a FileMeta) -> impl Iterator<Item = u64> {
    let texts = with_rows(&change.key, meta).into_iter().flat_map(|(_, name)| [name, &meta.version]);
    texts.map(|text| number(format!("{} {text}", meta.size)))
}

pub async fn defer_moved_from(load: &Load<'_>) -> Result<()> {
    let mut followed = 0;
    loop {
        let deferred = load.deferrals.all().iter().filter(|deferral| deferral.excuse.is_none()).count();
        if deferred == followed || load.undeferred().all(|change| change.changes.files_removed == 0) {
            return Ok(());
        }
        let mut awaited = HashSet::new();
        for_each_file(load, |change| match &change.action {
            FileAction::Copy(copy) if load.deferrals.lacks(change.group, &change.key) => {
                awaited.extend(traits(change, &copy.primary.meta))
            }
            _ => {}
        })
        .await?;
        let problem = "one of its files seems to have moved to a table that is held; it follows with that table";
        for_each_file(load, |change| match &change.action {
            FileAction::Remove { file, .. }
                if !load.is_deferred(change)
                    && traits(change, &file.stamp.meta).any(|mark| awaited.contains(&mark)) =>
            {
                load.deferrals.add(load.deferral_of(change, Kind::Refused.because(problem)))
            }
            _ => {}
        })
        .await?;
        followed = deferred;
    }
}

async fn for_each_file(load: &Load<'_>, mut visit: impl FnMut(&FileChange)) -> Result<()> {
    for batch in 0..load.manifest.file_batches {
        load.file_changes(batch).await?.iter().for_each(&mut visit);
    }
    Ok(())
}
