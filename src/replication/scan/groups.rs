//! Finds the trees to list, and the objects that must be loaded or held together. Pure.

use super::item::Item;
use crate::fault::Kind;
use crate::replication::dump::Action;
use crate::replication::dump::deferrals::Group;
use crate::site::locations::{Place, contains};
use std::collections::BTreeMap;

/// Refuses an object whose files cannot lie beside another's. The one that is replicated already keeps its place.
pub fn refuse_conflicts(items: &mut [Item]) {
    let mut places: Vec<(&Place, usize)> = Vec::new();
    for (index, item) in items.iter().enumerate().filter(|(_, item)| item.fault.is_none()) {
        places.extend(item.places.iter().map(|place| (place, index)));
    }
    places.sort_by_key(|(place, _)| &place.tree.key);
    let mut refusals = BTreeMap::new();
    let mut above: Vec<(&Place, usize)> = Vec::new();
    for (place, index) in places {
        above.retain(|(outer, _)| contains(&outer.tree.key, &place.tree.key));
        for &(outer, other) in &above {
            let transactional = other != index && (items[other].is_transactional() || items[index].is_transactional());
            if (outer.covers(place) && !transactional) || refusals.contains_key(&other) || refusals.contains_key(&index)
            {
                continue;
            }
            let rank = |&(place, at): &(&Place, usize)| {
                let settled = items[at].known.as_ref().is_some_and(|known| known.trees.contains(&place.tree));
                (settled, items[at].is_transactional(), place.tree.detour.is_none())
            };
            let mut pair = [(place, index), (outer, other)];
            pair.sort_by_key(rank);
            let [(lost, loser), (won, winner)] = pair;
            let name = items[winner].change.label();
            let reason = match outer.covers(place) {
                true => {
                    format!("its location {} overlaps that of {name}, and one of them is transactional", lost.primary)
                }
                false => format!(
                    "its location {} and {} of {name} would meet at {}",
                    lost.primary, won.primary, place.standby
                ),
            };
            refusals.insert(loser, reason + "; move one of them, map it in sites[].locations, or exclude it");
        }
        // Many tables may share one schema file, and one of them can stand for the rest.
        let is_twin = |(outer, other): &(&Place, usize)| *outer == place && !refusals.contains_key(other);
        if !refusals.contains_key(&index) && !above.last().is_some_and(is_twin) {
            above.push((place, index));
        }
    }
    for (index, reason) in refusals {
        items[index].fault = Some(Kind::Refused.because(reason));
    }
}

/// Numbers each group after its first member.
pub fn assign(items: &mut [Item]) {
    let mut sets = Sets((0..items.len()).collect());
    let mut trees: Vec<(&str, usize)> = Vec::new();
    for (index, item) in items.iter().enumerate() {
        // A held object reaches only what it has at the standby.
        let live = item.places.iter().filter(|_| item.fault.is_none()).map(|place| place.tree.key.as_str());
        trees.extend(live.chain(item.old_trees.iter().map(|(key, _)| key.as_str())).map(|key| (key, index)));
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
    for (index, item) in items.iter().enumerate() {
        let wanted =
            Some(&item.change.next.name).filter(|_| item.fault.is_none() && item.change.action != Action::Drop);
        for name in [wanted, item.change.present.as_ref(), item.change.known.as_ref()].into_iter().flatten() {
            sets.join(index, *holders.entry((item.class(), name)).or_insert(index));
        }
    }
    for (index, item) in items.iter_mut().enumerate() {
        item.change.group = Group(sets.root(index));
    }
}

/// Of keys in order, those that lie below no other.
pub fn outermost<T>(sorted: impl IntoIterator<Item = (String, T)>) -> Vec<(String, T)> {
    let mut kept: Vec<(String, T)> = Vec::new();
    for (key, value) in sorted {
        if kept.last().is_none_or(|(outer, _)| !contains(outer, &key)) {
            kept.push((key, value));
        }
    }
    kept
}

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
    use crate::replication::inventory::{Class, InventoryEntry};
    use crate::site::locations::Tree;
    use crate::storage::Uri;

    fn table(name: &str, bucket: &str, path: &str) -> Item {
        let uri = |bucket: &str| Uri::parse(&format!("s3a://{bucket}/{path}")).unwrap();
        let tree = Tree { key: format!("external/{path}/"), detour: None };
        Item {
            places: vec![Place { tree, primary: uri(bucket), standby: uri("west") }],
            ..Item::new(Class::Table, name)
        }
    }

    fn groups(items: &mut [Item]) -> Vec<usize> {
        assign(items);
        items.iter().map(|item| item.change.group.0).collect()
    }

    #[test]
    fn nested_directories_group_tables_and_a_common_prefix_does_not() {
        let mut items = [table("a", "e", "t"), table("b", "e", "t2"), table("c", "e", "t/x"), table("d", "e", "t/y")];
        assert_eq!(groups(&mut items), [0, 1, 0, 0]);
    }

    #[test]
    fn a_name_that_is_handed_over_groups_both_tables() {
        let mut items = [table("a", "e", "a"), table("b", "e", "b"), table("c", "e", "c")];
        items[2].change.present = Some("a".into());
        assert_eq!(groups(&mut items), [0, 1, 0]);
    }

    #[test]
    fn of_two_sources_for_one_place_the_newcomer_is_refused_alone() {
        let mut items = [table("new", "one", "t"), table("old", "two", "t")];
        items[1].known =
            Some(InventoryEntry { trees: vec![items[1].places[0].tree.clone()], ..InventoryEntry::default() });
        refuse_conflicts(&mut items);
        assert_eq!(items.each_ref().map(|item| item.fault.is_some()), [true, false]);
        assert_eq!(groups(&mut items), [0, 1]);
    }
}
