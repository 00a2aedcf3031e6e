//! Decides what the new inventory says about each file that a load has dealt with.

use crate::formats::transactional::Directory;
use crate::replication::dump::deferrals::Group;
use crate::replication::dump::journal::{Journal, Written};
use crate::replication::dump::{FileAction, FileChange};
use crate::replication::inventory::{Row, Stamp};
use crate::replication::load::context::Load;
use std::collections::{BTreeMap, BTreeSet};

pub struct RowRules<'a> {
    load: &'a Load<'a>,
    /// The groups whose readers may see the new files, even if the load then deferred them.
    shown: BTreeSet<Group>,
    /// The groups with a table whose files no reader finds until its definition changes.
    pointing: BTreeSet<Group>,
    /// The write id up to which each group is committed at the standby.
    marks: BTreeMap<Group, i64>,
}

impl<'a> RowRules<'a> {
    pub fn new(load: &'a Load<'a>, journal: &Journal) -> Self {
        let (mut shown, mut marks) = (BTreeSet::new(), BTreeMap::new());
        for (change, state) in journal.touched(&load.manifest) {
            let Some(entry) = &state.outcome else { continue };
            shown.extend((entry.write_id >= change.next.write_id).then_some(change.group));
            marks.insert(change.group, entry.write_id);
        }
        let pointing = load.manifest.objects.iter().filter(|change| change.has_pointer()).map(|change| change.group);
        Self { load, shown, pointing: pointing.collect(), marks }
    }

    /// Whether readers may now have nothing else in place of this file.
    fn replaces(&self, change: &FileChange) -> bool {
        let is_beyond = |(directory, mark): (Directory, &i64)| !directory.disturbs(*mark);
        self.load.is_staged(change)
            && !Directory::above(&change.key).zip(self.marks.get(&change.group)).is_some_and(is_beyond)
    }

    /// `None` leaves the key's row as it is, and `Some(None)` removes it.
    pub fn new_row(&self, change: &FileChange, written: Option<&Written>) -> Option<Option<Row>> {
        // Readers may or may not reach such a file, so it is neither removed at a promotion nor counted as replicated.
        let is_in_doubt = self.load.is_deferred(change) && self.pointing.contains(&change.group);
        let doubt = |row: Row| Row { primary: row.primary.filter(|_| !is_in_doubt || row.unpublished), ..row };
        self.row_by_action(change, written).map(|row| row.map(doubt))
    }

    fn row_by_action(&self, change: &FileChange, written: Option<&Written>) -> Option<Option<Row>> {
        let is_deferred = self.load.is_deferred(change);
        let is_shown = self.shown.contains(&change.group) && !self.load.deferrals.has_unit(change.group, &change.key);
        let (primary, alias) = match &change.action {
            // A file that an earlier load left unpublished must not be removed once readers may need it.
            FileAction::Note(row) => return (!is_deferred || (is_shown && row.is_some())).then(|| row.clone()),
            FileAction::Amend(amendment) => {
                let standby = Stamp { meta: written?.meta.clone(), ..amendment.file.stamp.clone() };
                return (!is_deferred || is_shown)
                    .then(|| Some(Row::new(&change.key, Some(amendment.primary.clone()), standby)));
            }
            FileAction::Mirror(_) => return None,
            FileAction::Remove { .. } => return (!is_deferred).then_some(None),
            FileAction::MakeDirectory { primary, .. } => (primary, None),
            FileAction::Copy(copy) => (&copy.primary, copy.replaces.as_ref().and_then(|old| old.stamp.alias.clone())),
        };
        let Written { meta, current } = written?;
        // What readers may not see must not count as replicated, or a failback would remove the primary's without asking.
        let (is_hidden, replaces) = (is_deferred && !is_shown, self.replaces(change));
        let primary = (*current && !(is_hidden && replaces)).then(|| primary.clone());
        let row = Row::new(&change.key, primary, Stamp { meta: meta.clone(), alias });
        Some(Some(Row { unpublished: is_hidden && !replaces, ..row }))
    }
}
