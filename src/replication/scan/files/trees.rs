//! Which trees are listed at each site, and whose they are.

use crate::catalog::objects::{Stored, Table};
use crate::digest::number;
use crate::formats::directory::partition_of;
use crate::formats::transactional::{Compacting, Reading, View};
use crate::replication::dump::Action;
use crate::replication::dump::deferrals::Deferrals;
use crate::replication::scan::examine::Examined;
use crate::replication::scan::listing::TreeToList;
use crate::site::locations::{Place, contains, enclosing};
use crate::storage::Uri;
use std::collections::{BTreeMap, BTreeSet};

pub struct Trees {
    /// The objects that reach each tree now.
    live: BTreeMap<String, Vec<usize>>,
    /// One object for each tree, old or new.
    owners: BTreeMap<String, usize>,
    /// The outermost live trees.
    pub places: BTreeMap<String, (Place, usize)>,
    /// The outermost of all trees, at the standby.
    outer: BTreeMap<String, (Uri, usize)>,
    /// The objects that replace a plain table with no partitions, whose readers take all directories together.
    undivided: BTreeSet<usize>,
}

impl Trees {
    pub fn new(objects: &[Examined]) -> Self {
        let (mut live, mut places, mut all) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new(), BTreeMap::new());
        let mut owners = BTreeMap::new();
        for (index, object) in objects.iter().enumerate().filter(|(_, object)| !object.matched.is_deferred()) {
            let own: BTreeMap<_, _> =
                object.footprint.places.iter().map(|place| (place.tree.key.clone(), place)).collect();
            for (key, _) in outermost(own) {
                live.entry(key.clone()).or_default().push(index);
                owners.entry(key).or_insert(index);
            }
            for place in object.footprint.to_list() {
                all.entry(place.tree.key.clone()).or_insert((place.standby.clone(), index));
                places.entry(place.tree.key.clone()).or_insert((place.clone(), index));
            }
        }
        for (index, object) in objects.iter().enumerate() {
            for (key, uri) in &object.footprint.old_trees {
                all.entry(key.clone()).or_insert((uri.clone(), index));
                owners.entry(key.clone()).or_insert(index);
            }
        }
        let is_undivided = |object: &Examined| {
            let is_plain = |table: &Table| !table.is_partitioned() && !table.kind().is_transactional();
            object.change.action == Action::Replace
                && !object.is_transactional()
                && object.matched.standby_table().is_some_and(is_plain)
        };
        Self {
            undivided: (0..objects.len()).filter(|index| is_undivided(&objects[*index])).collect(),
            live,
            owners,
            places: outermost(places).into_iter().collect(),
            outer: outermost(all).into_iter().collect(),
        }
    }

    /// The object whose tree is nearest above `key`, and the path below that tree.
    pub fn owner<'k>(&self, key: &'k str) -> Option<(usize, &'k str)> {
        enclosing(&self.owners, key).map(|(index, below)| (*index, below))
    }

    /// The partition's directory, or the table's: what is published as a whole.
    fn unit_key<'k>(&self, key: &'k str) -> &'k str {
        let Some((owner, below)) = self.owner(key) else { return key };
        let partition = if self.undivided.contains(&owner) { "" } else { partition_of(below) };
        &key[..key.len() - below.len() + partition.len()]
    }

    pub fn unit(&self, key: &str) -> u64 {
        number(self.unit_key(key))
    }

    /// The unit's directory, if an object reaches it now.
    pub fn unit_place(&self, key: &str) -> Option<Place> {
        enclosing(&self.places, key)?.0.0.within(self.unit_key(key))
    }

    /// All that is listed at the standby.
    pub fn keys(&self) -> BTreeSet<String> {
        self.outer.keys().cloned().collect()
    }

    pub fn is_reached(&self, key: &str) -> bool {
        self.readers(key).next().is_some()
    }

    /// Every object that reaches `key` now.
    pub fn readers<'a>(&'a self, key: &'a str) -> impl Iterator<Item = usize> + 'a {
        let ends = key.match_indices('/').map(|(at, _)| at + 1).chain((!key.ends_with('/')).then_some(key.len()));
        ends.filter_map(|end| self.live.get(&key[..end])).flatten().copied()
    }

    /// The trees to list at the primary, and those at the standby.
    pub fn to_list(
        &self,
        objects: &[Examined],
        deferrals: &Deferrals,
        for_hive_3: bool,
        compacting: &Compacting,
    ) -> [Vec<TreeToList>; 2] {
        let tree = |key: &String, uri: &Uri, object: &Examined, view: Option<&View>, replicated| {
            let (group, culprit) = (object.group(), object.change.label());
            let is_partitioned = object.matched.primary_table().is_some_and(Table::is_partitioned);
            let reading =
                |view| Reading { view, replicated, for_hive_3, is_partitioned, compacting: compacting.clone() };
            let reading = view.cloned().map(reading);
            (!deferrals.has(group)).then(|| TreeToList {
                group,
                culprit,
                reading,
                ..TreeToList::bare(key.clone(), uri.clone())
            })
        };
        let primary = self.places.iter().filter_map(|(key, (place, index))| {
            let object = &objects[*index];
            tree(
                key,
                &place.primary,
                object,
                object.views.primary.as_ref(),
                Some(object.matched.own_entry().map_or(0, |entry| entry.write_id)),
            )
        });
        let views = StandbyViews::new(objects);
        let standby = self.outer.iter().filter_map(|(key, (uri, index))| {
            tree(key, uri, &objects[*index], views.of(key, uri, &objects[*index]), None)
        });
        [primary.collect(), standby.collect()]
    }
}

/// The write ids of the standby's transactional tables, by their directories there.
///
/// A rename moves a directory, so the table that is to lie in one need not be the table that lies there now. By
/// another table's write ids, committed rows would look like leftovers, which go to the trash unasked.
/// So a directory that two tables share has none.
struct StandbyViews<'a>(BTreeMap<String, Option<&'a View>>);

fn spelling(uri: &Uri) -> String {
    format!("{}/{}/", uri.place(), uri.path())
}

impl<'a> StandbyViews<'a> {
    fn new(objects: &'a [Examined]) -> Self {
        let located = |object: &'a Examined| {
            let view = object.views.standby.as_ref()?;
            Some((spelling(&Uri::parse(object.matched.standby_table()?.location()?).ok()?), view))
        };
        let mut views = BTreeMap::new();
        for (directory, view) in objects.iter().filter_map(located) {
            views.entry(directory).and_modify(|shared| *shared = None).or_insert(Some(view));
        }
        Self(views)
    }

    /// A partition that lies outside its table's directory stays where it is, so it goes by its `owner`.
    fn of(&self, key: &str, uri: &Uri, owner: &'a Examined) -> Option<&'a View> {
        let (now, before) = (owner.footprint.places.first(), owner.footprint.old_trees.first());
        let is_tables = now.is_some_and(|place| place.tree.key == key) || before.is_some_and(|(old, _)| old == key);
        let located = enclosing(&self.0, &spelling(uri)).map(|(view, _)| *view);
        located.unwrap_or(owner.views.standby.as_ref().filter(|_| !is_tables))
    }
}

/// Of keys in order, those that lie below no other.
fn outermost<T>(sorted: impl IntoIterator<Item = (String, T)>) -> Vec<(String, T)> {
    let mut kept: Vec<(String, T)> = Vec::new();
    for (key, value) in sorted {
        if kept.last().is_none_or(|(outer, _)| !contains(outer, &key)) {
            kept.push((key, value));
        }
    }
    kept
}
