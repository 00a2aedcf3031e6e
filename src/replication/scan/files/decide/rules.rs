//! Decides what becomes of one file or empty directory. Pure.

use crate::replication::inventory::{Row, Stamp};
use crate::storage::likeness::Likeness;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The standby is right. The inventory may still need a note.
    Keep,
    /// Equal sizes prove nothing, so the contents decide between `Keep` and `Copy`.
    Compare,
    Copy,
    /// The bytes are right, and the metadata or the access is not.
    Amend(Likeness),
    Remove,
}

#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub source: Option<&'a Stamp>,
    pub present: Option<&'a Stamp>,
    pub row: Option<&'a Row>,
}

impl Sides<'_> {
    /// Whether Requeen wrote, or has checked, what the standby has.
    pub fn is_ours(&self) -> bool {
        self.row.is_some_and(|row| Some(&row.standby) == self.present)
    }

    pub fn file(&self, checksum: bool) -> Step {
        let (source, present) = match (self.source, self.present) {
            (Some(source), Some(present)) => (source, present),
            (Some(_), None) => return Step::Copy,
            (None, Some(_)) => return Step::Remove,
            (None, None) if self.may_be_marker() => return Step::Remove,
            (None, None) => return Step::Keep,
        };
        match self.row.filter(|_| self.is_ours()).and_then(|row| row.primary.as_ref()) {
            _ if source.meta.size != present.meta.size => Step::Copy,
            // Neither can be read, and the standby is as good as the primary.
            _ if checksum && !(source.meta.is_archived && present.meta.is_archived) => Step::Compare,
            Some(replicated) if replicated.meta == source.meta => Step::Keep,
            Some(_) => Step::Copy,
            None => Step::Compare,
        }
    }

    /// No listing shows the copy of a directory's marker, which a row with no revision may stand for.
    fn may_be_marker(&self) -> bool {
        let is_old = |row: &Row| row.primary.iter().chain([&row.standby]).all(|stamp| stamp.meta.revision.is_none());
        self.row.is_some_and(|row| row.standby.meta.size == 0 && is_old(row))
    }

    /// Whether the inventory knows the primary's file with the properties that it has now.
    pub fn has_revision(&self) -> bool {
        let recorded = self.row.and_then(|row| row.primary.as_ref());
        recorded.map(|stamp| &stamp.meta.revision) == self.source.map(|stamp| &stamp.meta.revision)
    }

    /// Whether the sites have to be asked for the properties of a file whose bytes are right.
    pub fn has_unchecked_properties(&self) -> bool {
        !(self.is_ours() && self.row.is_some_and(|row| row.primary.as_ref() == self.source) && self.has_revision())
    }

    /// A metastore makes directories by itself, so one that only the standby has stays, unless it `matters`.
    pub fn directory(&self, matters: bool) -> Step {
        match (self.source, self.present) {
            (Some(_), None) => Step::Copy,
            (None, Some(_)) if matters || self.row.is_some() => Step::Remove,
            _ => Step::Keep,
        }
    }

    /// The inventory's row once the two sides are known to be equal.
    pub fn settled(&self, key: &str) -> Option<Row> {
        Some(Row::new(key, Some(self.source?.clone()), self.present?.clone()))
    }
}

/// How many directories above `key` may go with it: none of those that are `kept`, nor any above its tree.
pub fn prunable(key: &str, tree: &str, kept: &str) -> usize {
    let parents = key.trim_end_matches('/').rmatch_indices('/').map(|(at, _)| &key[..=at]);
    let is_root = |parent: &str| parent.matches('/').count() == 1;
    parents.take_while(|parent| parent.starts_with(tree) && !kept.starts_with(parent) && !is_root(parent)).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::FileMeta;

    fn stamp(size: u64, version: &str) -> Stamp {
        FileMeta::new(size, version.into()).into()
    }

    #[test]
    fn a_file_stays_only_if_both_versions_are_those_of_the_inventory() {
        let row = Row::new("k", Some(stamp(1, "p")), stamp(1, "s"));
        let step = |source, present, row, checksum| {
            Sides { source: Some(&source), present: Some(&present), row }.file(checksum)
        };
        assert_eq!(step(stamp(1, "p"), stamp(1, "s"), Some(&row), false), Step::Keep);
        assert_eq!(step(stamp(1, "p"), stamp(1, "s"), Some(&row), true), Step::Compare);
        assert_eq!(step(stamp(1, "new"), stamp(1, "s"), Some(&row), false), Step::Copy);
        assert_eq!(step(stamp(1, "p"), stamp(1, "theirs"), Some(&row), false), Step::Compare);
        assert_eq!(step(stamp(1, "p"), stamp(1, "s"), None, false), Step::Compare);
        assert_eq!(step(stamp(2, "p"), stamp(1, "s"), None, false), Step::Copy);
    }

    #[test]
    fn properties_are_asked_for_once_for_each_revision() {
        let revised = |version, revision: Option<&str>| -> Stamp {
            FileMeta { revision: revision.map(str::to_owned), ..stamp(1, version).meta }.into()
        };
        let asks = |recorded: [Option<&str>; 2], listed| {
            let row = Row::new("k", Some(revised("p", recorded[0])), revised("s", recorded[1]));
            let (source, present) = (revised("p", Some(listed)), revised("s", Some("any")));
            Sides { source: Some(&source), present: Some(&present), row: Some(&row) }.has_unchecked_properties()
        };
        assert!(asks([None, None], "monday"), "a copy from before properties travelled");
        assert!(!asks([Some("monday"), None], "monday"));
        assert!(asks([Some("monday"), None], "tuesday"));
        assert!(asks([None, Some("monday")], "tuesday"), "after a failover");
    }

    #[test]
    fn pruning_stops_at_the_tree_a_wanted_directory_and_the_root() {
        assert_eq!(prunable("external/db/t/p=1/f", "external/db/t/", ""), 2);
        assert_eq!(prunable("external/db/t/p=1/", "external/db/t/", ""), 1);
        assert_eq!(prunable("external/db/t/p=1/x/f", "external/db/t/", "external/db/t/p=1/"), 1);
        assert_eq!(prunable("external/t/f", "external/", ""), 1);
        assert_eq!(prunable("external/db/a.jar", "external/db/a.jar", ""), 0);
    }
}
