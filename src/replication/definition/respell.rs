//! Keeps a site's own locations when definitions come back to it after a failover. Pure.

use super::{Subject, relocate, relocate_resources, relocate_table};
use crate::catalog::objects::Database;
use crate::catalog::objects::field::database;
use crate::formats;
use crate::site::locations::{Locations, Shape};
use crate::storage::Uri;

fn edit(subject: &mut Subject, mut change: impl FnMut(&str) -> String) {
    let map = &mut |location: &str, _| Ok(change(location));
    let edited = match subject {
        Subject::Table(table) => relocate_table(table, map),
        Subject::Partition(partition) => relocate(partition, map),
        Subject::Function(function) => relocate_resources(function, map),
        Subject::Database(Database(tree)) => {
            for id in [database::LOCATION, database::MANAGED_LOCATION] {
                if let Some(changed) = tree.text(id).map(&mut change) {
                    tree.set(id, changed);
                }
            }
            Ok(())
        }
    };
    debug_assert!(edited.is_ok(), "only a mapping can fail");
}

/// All of its locations that a translation maps.
pub fn locations(subject: &Subject) -> Vec<String> {
    let mut found = Vec::new();
    edit(&mut subject.clone(), |location| {
        found.push(location.to_owned());
        location.to_owned()
    });
    found
}

/// Where `present` names the same place, such as by `s3://` for `s3a://`, its spelling stays.
pub fn keep_spellings(wanted: &mut Subject, present: &Subject) {
    // Files that hold paths are rewritten in the roots' spelling, and the definition has to agree with them.
    if matches!(wanted, Subject::Table(table) if formats::of(table).has_absolute_paths()) {
        return;
    }
    // Locations that are spelt in two ways come in the same order, as long as the object keeps them all.
    let mut own: Vec<_> =
        locations(present).into_iter().filter_map(|text| Some((Uri::parse(&text).ok()?, text))).collect();
    edit(wanted, |location| {
        let same = Uri::parse(location).ok().and_then(|uri| own.iter().position(|(own, _)| own.same_place(&uri)));
        same.map_or_else(|| location.to_owned(), |at| own.remove(at).1)
    });
}

/// The inventory does not say where a database's directories came from, so it asks what the standby's own map to.
/// `outward` maps from the standby to the primary.
pub fn keep_directories(wanted: &mut Database, source: &Database, present: &Database, outward: &Locations) {
    for id in [database::LOCATION, database::MANAGED_LOCATION] {
        let Some(own) = present.0.text(id) else { continue };
        let now = source.0.text(id).and_then(|location| Uri::parse(location).ok());
        // One that could not be mapped was left to the other site's metastore, and was never the same directory.
        let has_moved = outward
            .place(own, Shape::Directory)
            .is_ok_and(|place| now.is_some_and(|now| !now.same_place(&place.standby)));
        if !has_moved {
            wanted.0.set(id, own);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replication::policy::Policy;
    use crate::testing::{spec, table};
    use crate::thrift::Struct;

    #[test]
    fn a_database_keeps_its_directory_unless_it_was_moved_at_the_other_site() {
        let [east, west] = Policy::new(&spec()).unwrap().sites;
        let outward = Locations::new(&east, &west, true, [].iter());
        let at = |location: &str| Database(Struct::new().with(database::LOCATION, location));
        for (own, now, expected) in [
            ("s3a://east/other/d.db", "s3a://west/external/other/d.db", "s3a://east/other/d.db"),
            ("s3://east/managed/d.db", "s3a://west/managed/d.db", "s3://east/managed/d.db"),
            ("file:/unmapped/d.db", "s3a://west/external/d.db", "file:/unmapped/d.db"),
            ("s3a://east/other/d.db", "s3a://west/external/moved", "mapped"),
        ] {
            let mut wanted = at("mapped");
            keep_directories(&mut wanted, &at(now), &at(own), &outward);
            assert_eq!(wanted, at(expected));
        }
    }

    #[test]
    fn only_the_same_place_keeps_its_spelling() {
        let at = |location: &str| Subject::Table(table(location, &[]));
        for (own, expected) in [("s3://east/t/", "s3://east/t/"), ("s3://east/old", "s3a://east/t")] {
            let mut wanted = at("s3a://east/t");
            keep_spellings(&mut wanted, &at(own));
            assert_eq!(wanted, at(expected));
        }
    }
}
