//! Tells whether the primary has stood still, as a planned failover's cut needs it to. Pure.

use super::Scan;
use super::outcome::Outcome;
use crate::digest::{Canonical, digest};
use crate::replication::dump::Action;
use std::collections::{BTreeMap, BTreeSet};

impl Scan {
    /// What the primary holds, for each object, unless that is being written or changed under the scan.
    fn versions(&self) -> BTreeMap<String, Option<String>> {
        let version = |object: &Outcome| {
            let (next, deferrals) = (&object.change.next, self.deferrals.of([object.change.group]));
            match deferrals.is_empty() {
                _ if object.has_open_writer || deferrals.iter().any(|deferral| deferral.passing) => None,
                true => Some(format!("{} {} {}", next.primary.canonical(), next.write_id, object.evidence.content)),
                false => Some("held".to_owned()),
            }
        };
        let live = self.objects.iter().filter(|object| object.change.action != Action::Drop);
        let mut versions = BTreeMap::new();
        for object in live {
            // A table and a function may have one label, and a change of either counts.
            let other = versions.remove(&object.change.label()).unwrap_or(Some(String::new()));
            versions.insert(object.change.label(), other.zip(version(object)).map(|(other, own)| other + &own));
        }
        versions
    }

    pub fn digest(&self) -> String {
        digest(self.versions().canonical())
    }

    /// The objects that are not at rest since an earlier scan.
    pub fn changed_since(&self, earlier: &Scan) -> Vec<String> {
        let (now, before) = (self.versions(), earlier.versions());
        let names: BTreeSet<&String> = now.keys().chain(before.keys()).collect();
        names
            .into_iter()
            .filter(|name| now.get(*name) != before.get(*name) || now.get(*name) == Some(&None))
            .cloned()
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::Kind;
    use crate::replication::dump::deferrals::{Deferral, Deferrals, Group};
    use crate::replication::inventory::Identity;
    use crate::storage::FileMeta;

    #[test]
    fn the_digest_of_a_cut_keeps_its_value() {
        let mut objects = ["orders", "busy", "refused"].map(|name| {
            let mut object = Outcome::default();
            object.change.next.name = name.into();
            object
        });
        let next = &mut objects[0].change.next;
        next.primary.identity = Identity { id: Some(4), create_time: 9 };
        (next.primary.stamp, next.write_id) = (FileMeta::new(0, "a.b".into()).into(), 3);
        objects[0].evidence.content = 77;
        let deferrals = Deferrals::default();
        for (index, kind) in [(1, Kind::Changed), (2, Kind::Refused)] {
            objects[index].change.group = Group(index);
            deferrals.add(Deferral::new(Group(index), None, kind.because("")));
        }
        let scan = Scan { objects: objects.into(), deferrals, ..Scan::default() };
        assert_eq!(scan.digest(), "1a655d06a53e7321efb18e65");
    }
}
