//! Pairs the objects of one class at the primary with those at the standby and in the inventory. Pure.

use super::matched::{AtPrimary, AtStandby, InInventory, Matched};
use crate::fault::Result;
use crate::replication::definition::read::Found;
use crate::replication::inventory::{Class, InventoryEntry};
use std::collections::{BTreeMap, BTreeSet};

/// Each object of a site by its name, or why it cannot be read.
pub type Objects = BTreeMap<String, Result<Found>>;

pub struct Candidates<'a> {
    pub class: Class,
    pub primary: Objects,
    pub standby: Objects,
    pub entries: &'a [&'a InventoryEntry],
    /// The inventory's name of each table that it has, by the table's name now.
    pub origins: BTreeMap<String, String>,
}

impl Candidates<'_> {
    /// Also gives the names of the standby's tables that are left alone, because the policy `adopts` the database.
    pub fn pair(self, adopts: bool) -> (Vec<Matched>, Vec<String>) {
        let Self { class, primary, mut standby, entries, origins } = self;
        let mut entries: BTreeMap<&str, &InventoryEntry> =
            entries.iter().map(|entry| (entry.name.as_str(), *entry)).collect();
        let spoken_for: BTreeSet<&String> = origins.values().collect();
        let wanted: BTreeSet<String> = primary.keys().cloned().collect();
        let (mut objects, mut bystanders) = (Vec::new(), Vec::new());
        for (name, found) in primary {
            let before = origins.get(&name).or(Some(&name).filter(|name| !spoken_for.contains(name)));
            let at_standby = before.map_or(AtStandby::Absent, |before| AtStandby::new(before, standby.remove(before)));
            let entry = match before.and_then(|before| entries.remove(before.as_str())).cloned() {
                Some(entry) if class == Class::Table && !origins.contains_key(&name) => InInventory::Predecessor(entry),
                Some(entry) => InInventory::Own(entry),
                None => InInventory::Absent,
            };
            objects.push(Matched::new(class, &name, found.into(), at_standby, entry));
        }
        for (name, entry) in entries {
            let at_standby = AtStandby::new(name, standby.remove(name));
            objects.push(Matched::new(class, name, AtPrimary::Absent, at_standby, InInventory::Own(entry.clone())));
        }
        for (name, found) in standby {
            if adopts && !wanted.contains(&name) {
                bystanders.extend((class == Class::Table).then_some(name));
            } else {
                let at_standby = AtStandby::new(&name, Some(found));
                objects.push(Matched::new(class, &name, AtPrimary::Absent, at_standby, InInventory::Absent));
            }
        }
        (objects, bystanders)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::Kind;
    use crate::testing::table;

    fn objects(names: &[&str]) -> Objects {
        names.iter().map(|name| (name.to_string(), Ok(Found::bare(table("s3a://b/t", &[]))))).collect()
    }

    #[test]
    fn a_table_follows_its_rename_and_one_that_cannot_be_read_is_never_gone() {
        let entries = ["old", "recreated", "dropped", "unreadable"]
            .map(|name| InventoryEntry { name: name.into(), ..InventoryEntry::default() });
        let mut primary = objects(&["new", "old", "recreated"]);
        primary.insert("unreadable".into(), Err(Kind::Refused.because("no")));
        let standby = objects(&["old", "recreated", "dropped", "unreadable", "theirs"]);
        let origins = [("new".into(), "old".into())].into();

        let (matched, bystanders) =
            Candidates { class: Class::Table, primary, standby, entries: &entries.each_ref(), origins }.pair(true);

        let seen: Vec<_> = matched
            .iter()
            .map(|it| (it.name(), it.standby_name().map(String::as_str), it.has_predecessor(), it.is_gone()))
            .collect();
        let expected = [
            ("new", Some("old"), false, false),
            ("old", None, false, false),
            ("recreated", Some("recreated"), true, false),
            ("unreadable", Some("unreadable"), true, false),
            ("dropped", Some("dropped"), false, true),
        ];
        assert_eq!((seen, bystanders), (expected.into(), vec!["theirs".to_owned()]));
    }
}
