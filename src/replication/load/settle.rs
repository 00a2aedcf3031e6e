//! Removes the files that nothing reaches any more, and writes the new inventory.

use super::sharing::Sparing;
use super::{Bins, Load};
use crate::fault::Result;
use crate::formats::transactional::Directory;
use crate::replication::dump::journal::{FileReceipt, Journal, Standing, Written};
use crate::replication::dump::{Batch, DumpDirectory, FileAction, FileChange, ObjectChange};
use crate::replication::inventory::{Inventory, Rewrite, Row, Stamp};
use crate::tasks::ahead;
use futures::TryStreamExt;
use std::collections::{BTreeMap, BTreeSet};

const BATCHES_AHEAD: usize = 8;

impl Load<'_> {
    pub(super) async fn settle(&self, journal: &Journal, bins: &Bins) -> Result<Inventory> {
        let touched =
            || self.manifest.objects.iter().filter_map(|change| Some((change, journal.objects.get(&change.number)?)));
        // The groups whose readers may see the new files, even if the load then held them.
        let is_shown = |(change, standing): &(&ObjectChange, &Standing)| {
            standing.outcome.as_ref().is_some_and(|known| known.write_id >= change.next.write_id)
        };
        let shown: BTreeSet<_> = touched().filter(is_shown).map(|(change, _)| change.group).collect();
        let marks: BTreeMap<_, _> = touched()
            .filter_map(|(change, standing)| Some((change.group, standing.outcome.as_ref()?.write_id)))
            .collect();
        let old: BTreeSet<_> =
            touched().filter_map(|(change, _)| Some((change.next.class, change.known.as_ref()?))).collect();
        let mut objects: Vec<_> =
            self.inventory.objects.iter().filter(|known| !old.contains(&(known.class, &known.name))).cloned().collect();
        objects.extend(touched().filter_map(|(_, standing)| standing.outcome.clone()));
        objects.sort_by(|first, second| (first.class, &first.name).cmp(&(second.class, &second.name)));
        let mut sparing = Sparing::new(self, &objects);
        let mut files = Rewrite::new(&self.shards, self.number, &self.inventory.files);
        let reads = (0..self.manifest.file_batches).map(|batch| copied_batch(self.directory.clone(), batch));
        let mut batches = ahead(BATCHES_AHEAD, reads);
        while let Some((batch, changes, copied)) = batches.try_next().await? {
            self.remove_files(sparing.sift(&changes).await?.into_iter().filter(|change| !self.is_staged(change)), bins)
                .await?;
            let published = match changes.iter().any(|change| self.is_staged(change)) {
                true => self.directory.open(&FileReceipt::of_publishing(batch)).await?,
                false => FileReceipt::default(),
            };
            for (index, change) in changes.iter().enumerate() {
                let written = if self.is_staged(change) { &published } else { &copied }.written.get(&index);
                let (held, shown) = (self.deferrals.has(change.group), shown.contains(&change.group));
                let is_beyond = |(directory, mark): (Directory, &i64)| !directory.disturbs(*mark);
                let replaces = self.is_staged(change)
                    && !Directory::above(&change.key).zip(marks.get(&change.group)).is_some_and(is_beyond);
                if let Some(row) = new_row(change, written, held, shown, replaces) {
                    files.set(&change.key, row).await?;
                }
            }
        }
        self.spared.set(sparing.spared);
        Ok(Inventory { objects, files: files.finish().await? })
    }
}

async fn copied_batch(directory: DumpDirectory, batch: u32) -> Result<(u32, Vec<FileChange>, FileReceipt)> {
    let (files, receipt) = (DumpDirectory::files(batch), FileReceipt::of_copy(batch));
    let (Batch { changes }, copied) = futures::try_join!(directory.open(&files), directory.open(&receipt))?;
    Ok((batch, changes, copied))
}

/// `None` leaves the key's row as it is, and `Some(None)` removes it. `replaces`: readers may have nothing else now.
fn new_row(
    change: &FileChange,
    written: Option<&Written>,
    held: bool,
    shown: bool,
    replaces: bool,
) -> Option<Option<Row>> {
    let (primary, alias) = match &change.action {
        // A file that an earlier load left unpublished must not be removed once readers may need it.
        FileAction::Note(row) => return (!held || (shown && row.is_some())).then(|| row.clone()),
        FileAction::Amend(amendment) => {
            let standby = Stamp { meta: written?.meta.clone(), ..amendment.file.stamp.clone() };
            return (!held || shown).then(|| Some(Row::new(&change.key, Some(amendment.primary.clone()), standby)));
        }
        FileAction::Mirror(_) => return None,
        FileAction::Remove { .. } => return (!held).then_some(None),
        FileAction::MakeDirectory { primary, .. } => (primary, None),
        FileAction::Copy(copy) => (&copy.primary, copy.replaces.as_ref().and_then(|old| old.stamp.alias.clone())),
    };
    let Written { meta, current } = written?;
    // What readers may not see must not count as replicated, or a failback would remove the primary's without asking.
    let is_hidden = held && !shown;
    let primary = (*current && !(is_hidden && replaces)).then(|| primary.clone());
    let row = Row::new(&change.key, primary, Stamp { meta: meta.clone(), alias });
    Some(Some(Row { unpublished: is_hidden && !replaces, ..row }))
}
