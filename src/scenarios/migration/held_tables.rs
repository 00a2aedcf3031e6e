//! A change that would break the rule holds its table at the last good version, says why, and stops no other table.

use super::legacy::*;
use crate::scenarios::support::*;

fn with_bystander() -> Sites {
    let sites = legacy_sites(Hive::V4);
    sites.east.create_table("bystander", &[]);
    sites
}

/// A cycle leaves the table `t` alone though it has a new file, and names it with these words.
async fn assert_held(sites: &Sites, words: &[&str]) {
    let (Sites { east, west, .. }, later) = (sites, &[("later", "later\n")]);
    for place in ["bystander", if east.table("t").partitions.is_empty() { "t" } else { "t/p=1" }] {
        east.write(&east.location(place), later);
    }
    let others = || {
        let (mut tables, mut files) = (west.tables(), west.versions(&west.root()));
        tables.remove("bystander");
        files.retain(|path, _| !path.starts_with("requeen/") && !path.contains("/bystander/"));
        (tables, files)
    };
    let before = others();

    // The second cycle sees no new change, and must still hold the table.
    for _ in 0..2 {
        let told = sites.run(Action::Sync, 3).await;
        assert_eq!(told.unprotected().len(), 1, "{}", told.json);
        words.iter().for_each(|word| assert_says(told.unprotected()["t"], word));
    }

    west.assert_holds("bystander", later);
    assert_eq!(others(), before);
}

#[test]
fn a_relocated_managed_table_is_held_until_it_is_moved_back() {
    simulate(async {
        let sites = with_bystander();
        let east = &sites.east;
        let directory = legacy_table(east, "t", &[]);
        sites.sync().await;

        east.alter_table("t", |it| it.set_location(&legacy_directory(east, "elsewhere")));
        assert_held(&sites, &["relocated", "back"]).await;

        east.alter_table("t", |it| it.set_location(&directory));
        sites.sync().await;
        assert_converted(&sites, "t");
    })
}

#[test]
fn a_relocated_managed_partition_holds_its_table_until_it_is_moved_back() {
    simulate(async {
        let sites = with_bystander();
        let east = &sites.east;
        legacy_table(east, "t", &["p"]);
        let directory = east.add_partition("t", "p=1", ROW);
        sites.sync().await;

        east.alter_partition("t", "p=1", |it| it.set_location(&legacy_directory(east, "elsewhere")));
        assert_held(&sites, &["p=1", "relocated", "back"]).await;

        east.alter_partition("t", "p=1", |it| it.set_location(&directory));
        sites.sync().await;
        assert_converted(&sites, "t");
    })
}

#[test]
fn a_relocated_external_table_and_a_renamed_managed_one_are_followed() {
    simulate(async {
        let sites = with_bystander();
        let east = &sites.east;
        east.create_at("t", &legacy_directory(east, "t"), &[]);
        east.create_managed("old", ROW);
        sites.sync().await;

        east.alter_table("t", |it| it.set_location(&legacy_directory(east, "elsewhere")));
        east.rename_table("old", "new");
        sites.sync().await;

        sites.assert_equal();
    })
}

#[test]
fn a_conversion_between_managed_and_external_is_held_until_it_is_allowed() {
    simulate(async {
        for first in [TableKind::Managed, TableKind::External] {
            let mut sites = with_bystander();
            sites.east.create_as("t", first, ROW, |it| it.set_location("s3a://east/managed/sales.db/t"));
            sites.sync().await;

            sites.east.alter_table("t", |it| it.set_external(first == TableKind::Managed));
            assert_held(&sites, &["allowConversion"]).await;

            sites.set("migration/allowConversion", json!(true));
            sites.sync().await;
            sites.assert_equal();
        }
    })
}
