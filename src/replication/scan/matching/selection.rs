//! Which of the matched objects a scan goes on with, and when it has to read more. Pure.

use super::matched::Matched;
use crate::replication::scan::glance::{Glance, rows_may_have_moved};
use crate::replication::scan::request::ScanRequest;
use std::collections::{BTreeMap, BTreeSet};

/// Whether a new table that the scout found is nowhere now, so that its rows may be under any name.
pub fn has_lost_track(request: &ScanRequest, objects: &[Matched]) -> bool {
    let Some(focus) = request.focus.as_ref().filter(|_| request.completes()) else { return false };
    let names: BTreeSet<_> = objects.iter().filter(|object| object.is_table()).flat_map(Matched::names).collect();
    focus.tables.keys().any(|name| !names.contains(name) && !focus.guesses.contains(name))
}

/// Whether a table has lost something since the scout saw it, so that its rows may be in one that was found equal.
pub fn is_overtaken<'a>(request: &ScanRequest, mut objects: impl Iterator<Item = &'a Matched>) -> bool {
    let Some(scouted) = request.scouted() else { return false };
    objects.any(|object| object.has_lost_since_glance() && !object.names().any(|name| scouted.deferred.contains(name)))
}

/// Leaves the objects to compare.
///
/// Drops wait for a scan of everything, which counts them together, and sees a rename whose event is yet to come.
pub fn select(request: &ScanRequest, objects: &mut Vec<Matched>) {
    let Some(focus) = &request.focus else { return };
    let moved = objects.iter().filter(|object| object.is_table() && object.has_moved());
    let taken: BTreeSet<String> = moved.flat_map(Matched::names).cloned().collect();
    let may_drop = |name: &String| request.completes() || request.in_the_way.contains(name);
    objects.retain(|object| {
        let is_wanted = |name: &String| focus.tables.contains_key(name) && (!object.is_gone() || may_drop(name));
        !object.is_table() || object.names().any(|name| taken.contains(name) || is_wanted(name))
    });
}

/// Whether a rename may have its other end outside the focus, so that only all tables' definitions can tell.
pub fn needs_all_tables(request: &ScanRequest, objects: &[Matched]) -> bool {
    let any = |is: fn(&Matched) -> bool| objects.iter().any(|object| object.is_table() && is(object));
    let has_loose_end = any(|table| table.is_gone() || table.has_predecessor())
        || (any(Matched::has_moved) && any(|table| table.entry().is_none()));
    request.focus.is_some() && !request.reads_all_tables && has_loose_end
}

/// Defers each table that the glance saw and that has gone. It is added, so that it is named even if it was never replicated.
pub fn check_glance(glance: &Glance, request: &ScanRequest, objects: &mut Vec<Matched>) {
    let mut by_name = BTreeMap::<String, Vec<usize>>::new();
    for (index, object) in objects.iter().enumerate().filter(|(_, object)| object.is_table()) {
        object.names().for_each(|name| by_name.entry(name.clone()).or_default().push(index));
    }
    let is_in_focus = |name: &String| request.focus.as_ref().is_none_or(|focus| focus.tables.contains_key(name));
    for (name, seen) in glance.tables.iter().filter(|(name, _)| is_in_focus(name)) {
        let mut named = by_name.remove(name).unwrap_or_default();
        let is_there = |object: &Matched| {
            object.name() == name && object.primary().map_or(object.is_deferred(), |now| seen.is(now))
        };
        if named.iter().any(|index| is_there(&objects[*index])) {
            continue;
        }
        if named.is_empty() {
            named.push(objects.len());
            objects.push(Matched::vanished(name));
        }
        for index in named {
            objects[index].defer_for_loss(rows_may_have_moved(&format!("{name} was renamed or dropped")));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replication::scan::focus::{Focus, Part};

    fn request(names: &[&str]) -> ScanRequest {
        let mut focus = Focus::default();
        names.iter().for_each(|name| focus.add(name, Part::whole()));
        ScanRequest::new(Some(&focus))
    }

    #[test]
    fn a_drop_waits_unless_its_name_is_taken() {
        let mut objects = vec![Matched::sample("a", false, Some("a")), Matched::sample("b", true, Some("b"))];
        select(&request(&["a", "b"]), &mut objects);
        assert_eq!(objects.iter().map(Matched::name).collect::<Vec<_>>(), ["b"]);
        assert!(!needs_all_tables(&request(&["a", "b"]), &objects));

        let swapped_in = [("t", true, "new"), ("t", false, "t"), ("u", false, "u")];
        let mut objects: Vec<_> =
            swapped_in.map(|(name, exists, recorded)| Matched::sample(name, exists, Some(recorded))).into();
        let request = request(&["t", "new"]);
        select(&request, &mut objects);
        assert_eq!(objects.iter().map(Matched::name).collect::<Vec<_>>(), ["t", "t"]);
        assert!(needs_all_tables(&request, &objects));
        assert!(!needs_all_tables(&ScanRequest { reads_all_tables: true, ..request }, &objects));
    }
}
