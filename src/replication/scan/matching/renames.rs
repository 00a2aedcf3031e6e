//! Tells which table of today is which table of the inventory.
//!
//! A wrong answer costs a copy or a rename, never data: definitions and files are compared whatever it says.

use crate::catalog::events::NameEvent;
use crate::replication::inventory::Identity;
use std::collections::BTreeMap;

pub type Named<'a> = (&'a str, Identity);

/// For each live table, its index in `recorded`. `events` are all renames and drops since the inventory, if they are to be had.
pub fn match_tables(recorded: &[Named], live: &[Named], events: Option<&[NameEvent]>) -> Vec<Option<usize>> {
    let mut matching = Matching { recorded, live, found: vec![None; live.len()], taken: vec![false; recorded.len()] };
    matching.by(|(_, old)| Some((old.id?, old.create_time)), |(_, new)| Some((new.id?, new.create_time)));
    let followed = events.map(|events| follow(recorded, events));
    let name_now = |name| followed.as_ref().map_or(Some(name), |names| names.get(name).copied());
    matching.by(|(name, old)| Some((name_now(name)?, old.create_time)), |(name, new)| Some((name, new.create_time)));
    // The log cannot explain a table that was deferred while its events passed.
    matching.by(|(name, old)| name_now(name).map(|_| old.create_time), |(_, new)| Some(new.create_time));
    matching.found
}

/// Each surviving table's name after the events, by its name before.
fn follow<'a>(recorded: &[Named<'a>], events: &'a [NameEvent]) -> BTreeMap<&'a str, &'a str> {
    let mut origins: BTreeMap<&str, Named> = recorded.iter().map(|table| (table.0, *table)).collect();
    for NameEvent { from, to, create_time } in events {
        // Continuous mode may have applied the event already, and then another table has that name.
        let is_meant = |(_, identity): &Named| create_time.is_none_or(|time| time == identity.create_time);
        if let Some(origin) = origins.get(from.as_str()).copied().filter(is_meant) {
            origins.remove(from.as_str());
            origins.extend(to.as_deref().map(|to| (to, origin)));
        }
    }
    origins.into_iter().map(|(now, (before, _))| (before, now)).collect()
}

struct Matching<'a, 'n> {
    recorded: &'a [Named<'n>],
    live: &'a [Named<'n>],
    found: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl<'n> Matching<'_, 'n> {
    /// Pairs the tables that are left, where a key belongs to just one on each side.
    fn by<K: Ord>(&mut self, old_key: impl Fn(Named<'n>) -> Option<K>, new_key: impl Fn(Named<'n>) -> Option<K>) {
        let mut candidates = BTreeMap::<K, [Vec<usize>; 2]>::new();
        let old = (0..self.recorded.len()).filter(|at| !self.taken[*at]).map(|at| (0, at, old_key(self.recorded[at])));
        let new = (0..self.live.len()).filter(|at| self.found[*at].is_none()).map(|at| (1, at, new_key(self.live[at])));
        for (side, index, key) in old.chain(new) {
            if let Some(key) = key {
                candidates.entry(key).or_default()[side].push(index);
            }
        }
        for [old, new] in candidates.into_values() {
            if let (&[old], &[new]) = (&old[..], &new[..])
                && self.recorded[old].1.id.zip(self.live[new].1.id).is_none_or(|(before, now)| before == now)
            {
                (self.found[new], self.taken[old]) = (Some(old), true);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(create_time: i64) -> Identity {
        Identity { id: None, create_time }
    }

    fn id(id: i64) -> Identity {
        Identity { id: Some(id), create_time: 1 }
    }

    fn renamed(from: &str, to: &str) -> NameEvent {
        NameEvent { from: from.into(), to: Some(to.into()), create_time: Some(1) }
    }

    fn gone(name: &str) -> NameEvent {
        NameEvent { to: None, ..renamed(name, "") }
    }

    #[test]
    fn ids_decide_whatever_the_names_and_times() {
        let recorded = [("a", id(1)), ("b", id(2)), ("c", id(3))];
        let live = [("a", id(2)), ("b", id(1)), ("c", id(4))];
        assert_eq!(match_tables(&recorded, &live, None), [Some(1), Some(0), None]);
    }

    #[test]
    fn events_tell_tables_of_one_second_apart() {
        let tables = [("a", at(1)), ("b", at(1))];
        let swap = [renamed("a", "x"), renamed("b", "a"), renamed("x", "b")];
        assert_eq!(match_tables(&tables, &tables, Some(&swap)), [Some(1), Some(0)]);
        assert_eq!(match_tables(&tables, &tables, Some(&[gone("a")])), [None, Some(1)]);
    }

    #[test]
    fn the_drop_of_an_earlier_table_of_that_name_changes_nothing() {
        assert_eq!(match_tables(&[("a", at(2))], &[("a", at(2))], Some(&[gone("a")])), [Some(0)]);
    }

    #[test]
    fn without_events_only_a_unique_creation_time_shows_a_rename() {
        let recorded = [("a", at(1)), ("b", at(2)), ("c", at(2)), ("d", at(2))];
        let live = [("x", at(1)), ("y", at(2)), ("z", at(2)), ("d", at(2))];
        assert_eq!(match_tables(&recorded, &live, None), [Some(0), None, None, Some(3)]);
    }
}
