//! Refuses objects whose files would meet at the standby. Pure.

use crate::fault::Kind;
use crate::replication::scan::examine::Examined;
use crate::site::locations::{Place, contains};
use std::collections::BTreeMap;

/// Refuses an object whose files cannot lie beside another's. The one that is replicated already keeps its place.
pub fn refuse_conflicts(objects: &mut [Examined]) {
    let mut places: Vec<(&Place, usize)> = Vec::new();
    for (index, object) in objects.iter().enumerate().filter(|(_, object)| !object.matched.is_deferred()) {
        places.extend(object.footprint.places.iter().map(|place| (place, index)));
    }
    places.sort_by_key(|(place, _)| &place.tree.key);
    let mut refusals = BTreeMap::new();
    let mut above: Vec<(&Place, usize)> = Vec::new();
    for (place, index) in places {
        above.retain(|(outer, _)| contains(&outer.tree.key, &place.tree.key));
        for &(outer, other) in &above {
            let transactional =
                other != index && (objects[other].is_transactional() || objects[index].is_transactional());
            if (outer.covers(place) && !transactional) || refusals.contains_key(&other) || refusals.contains_key(&index)
            {
                continue;
            }
            let rank = |&(place, at): &(&Place, usize)| {
                let settled = objects[at].matched.entry().is_some_and(|entry| entry.trees.contains(&place.tree));
                (settled, objects[at].is_transactional(), place.tree.detour.is_none())
            };
            let mut pair = [(place, index), (outer, other)];
            pair.sort_by_key(rank);
            let [(lost, loser), (won, winner)] = pair;
            let name = objects[winner].change.label();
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
        objects[index].matched.defer(Kind::Refused.because(reason));
    }
}
