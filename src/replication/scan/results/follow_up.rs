//! Where a cycle has to look, to do all that a scout found. Pure.

use crate::replication::inventory::{Class, InventoryEntry};
use crate::replication::scan::examine::Examined;
use crate::replication::scan::files::Compared;
use crate::replication::scan::focus::{Focus, Part, Scouted};
use crate::replication::scan::glance::Glance;
use crate::site::locations::enclosing;
use std::collections::BTreeMap;
use std::sync::Arc;

/// There is no focus if it takes a scan of everything.
pub fn focus(Compared { objects, deferrals, .. }: &Compared, glance: Arc<Glance>) -> Option<Focus> {
    let is_deferred = |object: &&Examined| deferrals.has(object.group());
    let deferred = objects.iter().filter(is_deferred).flat_map(|object| object.matched.names()).cloned().collect();
    let mut focus = Focus { completes: Some(Scouted { glance, deferred }), ..Focus::default() };
    for object in objects {
        let is_troubled = is_deferred(&object) || object.evidence.shortfall.is_some();
        let trees: BTreeMap<_, _> = object.change.next.trees.iter().map(|tree| (tree.key.clone(), ())).collect();
        let loses_tree = object.footprint.old_trees.iter().any(|(key, _)| enclosing(&trees, key).is_none());
        match (object.matched.class(), &object.evidence.differing) {
            // Files that no object reaches count for the database.
            (Class::Database, found) => found.is_none().then_some(())?,
            (_, None) if !is_troubled && !object.has_work() => {}
            (Class::Function, _) => focus.functions = true,
            (_, None) if !is_troubled && has_only_peaked(object) => focus.add(object.name(), Part::default()),
            (_, Some(part)) if !is_troubled && !loses_tree && !object.matched.has_moved() => {
                focus.add(object.name(), part.clone())
            }
            _ => object.matched.names().for_each(|name| focus.add(name, Part::whole())),
        }
    }
    Some(focus)
}

fn has_only_peaked(object: &Examined) -> bool {
    object.matched.entry().is_some_and(|entry| {
        entry.peak.is_some() && InventoryEntry { peak: None, ..entry.clone() } == object.change.next
    })
}
