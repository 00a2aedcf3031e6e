//! A managed table outside the warehouse, whose directory is not Hive's, becomes external at the standby.

use super::legacy::*;
use crate::scenarios::support::*;

#[test]
fn a_transactional_table_is_never_converted() {
    simulate(async {
        let (sites, directory) = (legacy_sites(Hive::V3), "s3a://east/legacy/t");
        sites.east.create_as("t", TableKind::FullAcid, &[], |it| it.set_location(directory));
        sites.east.insert("t", "a").commit();

        sites.sync().await;

        assert_eq!(sites.west.rows("t"), ["a"]);
        sites.assert_equal();
    })
}

#[test]
fn where_the_store_has_no_owners_the_owner_counts_as_different() {
    simulate(async {
        let mut sites = sites();
        sites.east.create_as("outside", TableKind::Managed, ROW, |it| it.set_location("s3a://east/legacy"));
        sites.east.create_managed("inside", ROW);
        sites.set("migration", json!({}));

        sites.sync().await;

        assert_converted(&sites, "outside");
        sites.assert_equal_but(&["outside"]);
    })
}
