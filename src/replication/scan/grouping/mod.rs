//! Finds the objects that must be compared, and loaded or deferred, together. Pure.

mod conflicts;
mod sharers;
mod units;

pub use conflicts::refuse_conflicts;
pub use sharers::with_sharers;

use super::examine::Examined;
use crate::replication::dump::Action;
use crate::replication::dump::deferrals::Fresh;
use crate::replication::dump::deferrals::{Deferrals, Group};
use crate::site::locations::contains;
use std::collections::BTreeMap;
use std::collections::BTreeSet;

/// From here on, what defers one object defers its whole group.
pub struct Grouped {
    pub objects: Vec<Examined>,
    pub deferrals: Deferrals,
}

/// `fresh` is what was copied between the glance and the scan.
pub fn group(mut objects: Vec<Examined>, fresh: Option<&BTreeMap<String, Fresh>>) -> Grouped {
    assign(&mut objects);
    let shared: BTreeSet<_> =
        objects.iter().filter(|object| object.group().0 != object.change.number).map(Examined::group).collect();
    objects.iter_mut().for_each(|object| object.is_alone = !shared.contains(&object.group()));
    objects.iter_mut().for_each(units::divide);
    let deferrals = Deferrals::default();
    let stays = |object: &&Examined| {
        object.is_alone
            && object.matched.is_table()
            && !object.matched.has_moved()
            && object.matched.standby().is_some()
    };
    deferrals.excuse(objects.iter().filter(stays).filter_map(|it| Some((it.group(), fresh?.get(it.name())?.clone()))));
    for object in &objects {
        if let Some(fault) = object.matched.fault() {
            deferrals.add(object.deferral(fault.clone()));
        }
    }
    Grouped { objects, deferrals }
}

/// Numbers each group after its first member.
fn assign(objects: &mut [Examined]) {
    let mut sets = Sets((0..objects.len()).collect());
    let mut trees: Vec<(&str, usize)> = Vec::new();
    for (index, object) in objects.iter().enumerate() {
        // A deferred object reaches only what it has at the standby.
        let live = object
            .footprint
            .places
            .iter()
            .filter(|_| !object.matched.is_deferred())
            .map(|place| place.tree.key.as_str());
        trees
            .extend(live.chain(object.footprint.old_trees.iter().map(|(key, _)| key.as_str())).map(|key| (key, index)));
    }
    trees.sort();
    let mut outer: Option<(&str, usize)> = None;
    for (key, index) in trees {
        match outer.filter(|(outer, _)| contains(outer, key)) {
            Some((_, other)) => sets.join(index, other),
            None => outer = Some((key, index)),
        }
    }

    let mut holders = BTreeMap::new();
    for (index, object) in objects.iter().enumerate() {
        let wanted = Some(&object.change.next.name)
            .filter(|_| !object.matched.is_deferred() && object.change.action != Action::Drop);
        for name in [wanted, object.change.present.as_ref(), object.change.known.as_ref()].into_iter().flatten() {
            sets.join(index, *holders.entry((object.matched.class(), name)).or_insert(index));
        }
    }
    for (index, object) in objects.iter_mut().enumerate() {
        object.change.group = Group(sets.root(index));
    }
}

/// Disjoint sets of indices.
struct Sets(Vec<usize>);

impl Sets {
    fn root(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    fn join(&mut self, first: usize, second: usize) {
        let (first, second) = (self.root(first), self.root(second));
        self.0[first.max(second)] = first.min(second);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replication::inventory::InventoryEntry;
    use crate::replication::scan::matching::Matched;
    use crate::site::locations::{Place, Tree};
    use crate::testing::uri;

    fn table(name: &str, bucket: &str, path: &str) -> Examined {
        let at = |bucket: &str| uri(&format!("s3a://{bucket}/{path}"));
        let tree = Tree { key: format!("external/{path}/"), detour: None };
        Examined::sample(Matched::vanished(name), vec![Place { tree, primary: at(bucket), standby: at("west") }])
    }

    fn groups(objects: &mut [Examined]) -> Vec<usize> {
        assign(objects);
        objects.iter().map(|object| object.group().0).collect()
    }

    #[test]
    fn nested_directories_group_tables_and_a_common_prefix_does_not() {
        let mut objects = [table("a", "e", "t"), table("b", "e", "t2"), table("c", "e", "t/x"), table("d", "e", "t/y")];
        assert_eq!(groups(&mut objects), [0, 1, 0, 0]);
    }

    #[test]
    fn a_name_that_is_handed_over_groups_both_tables() {
        let mut objects = [table("a", "e", "a"), table("b", "e", "b"), table("c", "e", "c")];
        objects[2].change.present = Some("a".into());
        assert_eq!(groups(&mut objects), [0, 1, 0]);
    }

    #[test]
    fn of_two_sources_for_one_place_the_newcomer_is_refused_alone() {
        let mut objects = [table("new", "one", "t"), table("old", "two", "t")];
        let trees = vec![objects[1].footprint.places[0].tree.clone()];
        objects[1].matched = Matched::vanished("old").with_entry(InventoryEntry { trees, ..InventoryEntry::default() });
        refuse_conflicts(&mut objects);
        assert_eq!(objects.each_ref().map(|object| object.matched.is_deferred()), [true, false]);
        assert_eq!(groups(&mut objects), [0, 1]);
    }
}
