//! Decides whether a table's units can wait one by one. Pure.

use crate::replication::dump::Action;
use crate::replication::scan::examine::Examined;
use crate::replication::scan::glance::rows_may_have_moved;
use crate::site::locations::contains;

pub fn divide(object: &mut Examined) {
    object.change.unit_depth = depth(object);
    if object.change.unit_depth.is_none() && !object.footprint.gone.is_empty() {
        object.matched.defer_for_loss(rows_may_have_moved("a partition was renamed or dropped"));
    }
}

/// It has one only if nothing about the table as a whole depends on all its files.
fn depth(object: &Examined) -> Option<usize> {
    let Examined { matched, change, footprint, .. } = object;
    let depth = matched.primary_table()?.partition_keys().len();
    let mut keys: Vec<_> = change.next.trees.iter().map(|tree| &tree.key).collect();
    keys.sort();
    let keeps_place = matched.entry().is_none_or(|entry| entry.trees.first() == change.next.trees.first());
    let is_steady = match change.action {
        Action::Keep => depth > 0 || keys.len() == 1,
        Action::Alter | Action::Create => depth > 0,
        Action::Replace | Action::Drop => false,
    };
    let is_tangled = change.next.has_wide_partition
        || footprint.has_relocated
        || keys.windows(2).any(|pair| contains(pair[0], pair[1]));
    let is_simple = object.is_alone && object.is_plain() && !matched.is_deferred() && !matched.has_moved();
    (is_simple && is_steady && keeps_place && !is_tangled && !footprint.places.is_empty()).then_some(depth)
}
