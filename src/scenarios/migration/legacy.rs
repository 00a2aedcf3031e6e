//! A Hive 3 primary with managed tables that lie outside its warehouse, in a store that has no owners.

use crate::scenarios::support::*;

pub fn legacy_sites(standby: Hive) -> Sites {
    let mut sites = Sites::new(Hive::V3, standby);
    sites.set("migration", json!({}));
    sites
}

pub fn legacy_directory(east: &Site, name: &str) -> String {
    let directory = format!("s3a://east/legacy/{name}");
    east.write(&directory, &[("f", name)]);
    directory
}

pub fn legacy_table(east: &Site, name: &str, keys: &[&str]) -> String {
    let directory = legacy_directory(east, name);
    if !keys.is_empty() {
        east.bucket.delete_below(&directory);
    }
    east.create_as(name, TableKind::Managed, &[], |it| {
        it.set_location(&directory);
        partition_by(it, keys);
    })
}

fn kind(site: &Site, table: &str) -> TableKind {
    site.table(table).definition.kind()
}

/// It is external at the standby, at its own path below the external warehouse, and still managed at the primary.
#[track_caller]
pub fn assert_converted(Sites { east, west, .. }: &Sites, name: &str) {
    assert_eq!((kind(east, name), kind(west, name)), (TableKind::Managed, TableKind::External));
    assert_eq!(west.table(name).definition.parameter("EXTERNAL"), Some("TRUE"));
    assert_eq!(west.location(name), east.location(name).replace("s3a://east", "s3a://west/external"));
    assert_eq!(west.partition_rows(name), east.partition_rows(name));
    assert_eq!(west.texts(&west.location(name)), east.texts(&east.location(name)));
}
