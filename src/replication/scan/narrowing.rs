//! What may be left out of a scan that has a focus, and what has to come in after all. Pure.

use super::focus::{Focus, Part};
use super::glance::Glance;
use super::item::Item;
use crate::formats::{self, PublishedLast};
use crate::replication::dump::Action;
use crate::replication::inventory::{Class, InventoryEntry};
use crate::site::locations::{Place, contains, enclosing};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// What a scan is asked for. One that finds it too little says what it needs, and is run again.
#[derive(Clone, Default)]
pub struct Brief {
    pub focus: Option<Focus>,
    /// All tables' definitions are read, so that a table is followed wherever it was renamed to.
    pub reads_all: bool,
    /// Tables that are in the way of others, so that their drop cannot wait.
    pub in_the_way: BTreeSet<String>,
    /// The tables whose earlier surveys do not count.
    pub afresh: BTreeSet<String>,
    /// A scout's, or an earlier attempt's.
    pub glance: Option<Arc<Glance>>,
}

impl Item {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [Some(&self.change.next.name), self.change.present.as_ref(), self.change.known.as_ref()].into_iter().flatten()
    }

    fn is_gone(&self) -> bool {
        self.source.is_none() && self.fault.is_none()
    }

    /// It takes another table's name or place.
    fn has_moved(&self) -> bool {
        (self.successor && self.known.is_some()) || self.names().any(|name| name != self.name())
    }

    /// Whether nothing about the table as a whole has changed that its other partitions and files depend on.
    pub fn allows(&self, part: &Part, own: Option<&Place>) -> bool {
        let (Some(known), Some(table), next) = (self.history(), self.source_table(), &self.change.next) else {
            return false;
        };
        // Only the partition that lies there shows that such a directory is still the table's.
        let is_deep_elsewhere =
            |key: &String| known.trees.iter().skip(1).any(|tree| tree.key != *key && contains(&tree.key, key));
        matches!(self.change.action, Action::Keep | Action::Alter)
            && !part.directories.keys().any(is_deep_elsewhere)
            && !self.has_moved()
            && known.primary.stamp.same_shape(&next.primary.stamp)
            && known.trees.first() == own.map(|own| &own.tree)
            && table.is_partitioned()
            && formats::of(table).published_last() == PublishedLast::Files
    }
}

impl Brief {
    pub fn reads(&self, class: Class, name: &str) -> bool {
        self.focus.as_ref().is_none_or(|focus| match class {
            Class::Database => true,
            Class::Table => self.reads_all || focus.tables.contains_key(name),
            Class::Function => focus.functions,
        })
    }

    pub fn part(&self, item: &Item) -> Option<&Part> {
        self.focus.as_ref()?.tables.get(item.name()).filter(|part| !part.is_whole)
    }

    /// Whether the cycle is to give a recovery point, from what a scout found.
    pub fn completes(&self) -> bool {
        self.focus.as_ref().is_some_and(|focus| focus.completes.is_some())
    }

    /// Whether only what some events named is compared.
    pub fn is_partial(&self) -> bool {
        self.focus.is_some() && !self.completes()
    }

    /// A table has lost something since the scout saw it, so its rows may be in any of those that the scout found equal.
    pub fn is_overtaken(&self, items: &[Item]) -> bool {
        let Some(scouted) = self.focus.as_ref().and_then(|focus| focus.completes.as_ref()) else { return false };
        items.iter().any(|item| item.is_restless && !item.names().any(|name| scouted.held.contains(name)))
    }

    /// A new table that the scout found is nowhere now, so its rows may be under any name.
    pub fn has_lost_track(&self, items: &[Item]) -> bool {
        let Some(focus) = self.focus.as_ref().filter(|_| self.completes()) else { return false };
        let names: BTreeSet<_> =
            items.iter().filter(|item| item.class() == Class::Table).flat_map(Item::names).collect();
        focus.tables.keys().any(|name| !names.contains(name) && !focus.guesses.contains(name))
    }

    /// Leaves the items to compare. False if that takes all tables' definitions.
    ///
    /// Drops wait for a scan of everything, which counts them together, and sees a rename whose event is yet to come.
    pub fn select(&self, items: &mut Vec<Item>) -> bool {
        let Some(focus) = &self.focus else { return true };
        let moved = items.iter().filter(|item| item.class() == Class::Table && item.has_moved());
        let taken: BTreeSet<String> = moved.flat_map(Item::names).cloned().collect();
        let may_drop = |name: &String| self.completes() || self.in_the_way.contains(name);
        items.retain(|item| {
            let is_wanted = |name: &String| focus.tables.contains_key(name) && (!item.is_gone() || may_drop(name));
            item.class() != Class::Table || item.names().any(|name| taken.contains(name) || is_wanted(name))
        });
        self.reads_all || !items.iter().any(|item| item.class() == Class::Table && (item.is_gone() || item.has_moved()))
    }

    /// A file is removed only when no object reaches it, so objects that share a directory are compared together.
    pub fn widened(&self, items: &[Item], others: &[&InventoryEntry]) -> Option<Self> {
        let mut focus = self.focus.clone()?;
        let mut trees = BTreeMap::<String, Vec<&Item>>::new();
        for item in items {
            let old = item.known.iter().flat_map(|known| &known.trees);
            let keys: BTreeSet<_> =
                item.places.iter().map(|place| &place.tree).chain(old).map(|tree| &tree.key).collect();
            keys.into_iter().for_each(|key| trees.entry(key.clone()).or_default().push(item));
        }
        // Many tables may name one schema file, which stays while any of them does.
        let stays =
            |key: &str, item: &Item| !key.ends_with('/') && item.places.iter().any(|place| place.tree.key == key);
        let sharers = |key: &str| -> Vec<&Item> {
            let ends = key.match_indices('/').map(|(at, _)| at + 1).filter(|end| *end < key.len());
            let above = ends.filter_map(|end| trees.get(&key[..end])).flatten();
            let is_within = |inner: &String| inner == key || (key.ends_with('/') && inner.starts_with(key));
            let below = trees.range(key.to_owned()..).take_while(|(inner, _)| is_within(inner));
            above.chain(below.flat_map(|(_, items)| items).filter(|item| !stays(key, item))).copied().collect()
        };
        let mut joining: Vec<(Class, &str)> = Vec::new();
        for known in others.iter().filter(|known| known.trees.iter().any(|tree| !sharers(&tree.key).is_empty())) {
            joining.push((known.class, &known.name));
        }
        for item in items.iter().filter(|item| item.listed.is_some()) {
            let is_shared = |place: &Place| sharers(&place.tree.key).iter().any(|other| !std::ptr::eq(*other, item));
            joining.extend(item.places.iter().any(is_shared).then_some((Class::Table, item.name())));
        }
        let mut in_the_way = self.in_the_way.clone();
        for (class, name) in &joining {
            match class {
                Class::Function => focus.functions = true,
                _ => {
                    focus.add(name, Part::whole());
                    in_the_way.insert(name.to_string());
                }
            }
        }
        (!joining.is_empty()).then(|| Self { focus: Some(focus), in_the_way, ..self.clone() })
    }
}

/// The focus in which a cycle would do all that this scan found. `None` if that takes a scan of everything.
pub fn findings(items: &[Item], is_held: impl Fn(&Item) -> bool) -> Option<Focus> {
    let mut focus = Focus::default();
    for item in items {
        let is_troubled = is_held(item) || item.shortfall.is_some();
        let trees: BTreeMap<_, _> = item.change.next.trees.iter().map(|tree| (tree.key.clone(), ())).collect();
        let loses_tree = item.old_trees.iter().any(|(key, _)| enclosing(&trees, key).is_none());
        match (item.class(), &item.found) {
            // Files that no object reaches count for the database.
            (Class::Database, found) => found.is_none().then_some(())?,
            (_, None) if !is_troubled && !item.has_work() => {}
            (Class::Function, _) => focus.functions = true,
            (_, None) if !is_troubled && has_only_peaked(item) => focus.add(item.name(), Part::default()),
            (_, Some(part)) if !is_troubled && !loses_tree && !item.has_moved() => focus.add(item.name(), part.clone()),
            _ => item.names().for_each(|name| focus.add(name, Part::whole())),
        }
    }
    Some(focus)
}

fn has_only_peaked(item: &Item) -> bool {
    item.known
        .as_ref()
        .is_some_and(|known| known.peak.is_some() && InventoryEntry { peak: None, ..known.clone() } == item.change.next)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replication::definition::read::Found;
    use crate::replication::definition::{Definition, Subject};
    use crate::site::locations::Tree;
    use crate::testing::{table, uri};

    fn item(name: &str, before: Option<&str>, exists: bool) -> Item {
        let mut item = Item::new(Class::Table, name);
        let definition = Definition::new(Subject::Table(table("s3a://b/t", &[])));
        item.source = exists.then(|| Found { identity: Default::default(), definition, has_snapshot: false });
        item.change.known = before.map(Into::into);
        item
    }

    fn brief(names: &[&str]) -> Brief {
        let mut focus = Focus::default();
        names.iter().for_each(|name| focus.add(name, Part::whole()));
        Brief { focus: Some(focus), ..Brief::default() }
    }

    #[test]
    fn a_drop_waits_unless_its_name_is_taken() {
        let mut items = vec![item("a", Some("a"), false), item("b", Some("b"), true)];
        assert!(brief(&["a", "b"]).select(&mut items));
        assert_eq!(items.iter().map(Item::name).collect::<Vec<_>>(), ["b"]);

        let swapped_in =
            || vec![item("t", Some("new"), true), item("t", Some("t"), false), item("u", Some("u"), false)];
        assert!(!brief(&["t", "new"]).select(&mut swapped_in()));
        let mut items = swapped_in();
        assert!(Brief { reads_all: true, ..brief(&["t", "new"]) }.select(&mut items));
        assert_eq!(items.iter().map(Item::name).collect::<Vec<_>>(), ["t", "t"]);
    }

    #[test]
    fn a_table_that_shares_a_directory_comes_in_and_one_that_shares_a_schema_does_not() {
        let tree = |key: &str| Tree { key: key.into(), detour: None };
        let place = |key| Place { tree: tree(key), primary: uri("s3a://a/x"), standby: uri("s3a://b/x") };
        let items = [Item { places: vec![place("e/t/"), place("e/s.avsc")], ..item("t", Some("t"), true) }];
        let keys =
            [("above", "e/"), ("below", "e/t/p/"), ("beside", "e/t2/"), ("schema", "e/s.avsc"), ("same", "e/t/")];
        let others = keys.map(|(name, key)| InventoryEntry {
            name: name.into(),
            trees: vec![tree(key)],
            ..InventoryEntry::default()
        });
        let wider = brief(&["t"]).widened(&items, &others.each_ref()).unwrap();
        assert_eq!(wider.focus.unwrap().tables.keys().collect::<Vec<_>>(), ["above", "below", "same", "t"]);
        assert!(brief(&["t"]).widened(&items, &[&others[2], &others[3]]).is_none());
    }
}
