//! The old primary returns as the standby, perhaps with writes that were never replicated.

use super::steps::*;
use crate::scenarios::support::*;
use crate::steps::step::Restore;

/// Gives a database with what the site's quarantine holds.
async fn restore(sites: &Sites, site: &Site) -> Site {
    let (trash, rescue) = (|restore| Action::Trash { site: Some(site.name.into()), restore }, site.beside("rescue"));
    let listed = sites.run(trash(None), 0).await.json;
    let entries: Vec<_> = listed["trash"].as_array().unwrap().iter().filter(|it| it["quarantine"] == true).collect();
    assert_eq!(entries.len(), 1);
    let entry = entries[0]["id"].as_str().unwrap().to_owned();
    sites.run(trash(Some(Restore { entry, tables: Vec::new(), into: rescue.database.clone() })), 0).await;
    rescue
}

#[test]
fn unreplicated_work_waits_for_approval_and_can_be_restored_from_quarantine() {
    const PRIVATE: Files = &[("f", "0,private\n")];
    const LATE: Files = &[("b", "2,east\n"), ("c", "3,east\n")];
    const UNSEEN: Files = &[("f", "4,east\n")];
    simulate(async {
        let mut sites = caught_up().await;
        sites.set("tables/exclude", json!("private"));
        let sites @ Sites { east, west, .. } = &sites;
        east.create_table("private", PRIVATE);
        east.write(&east.directory("t"), LATE);
        east.create_table("unseen", UNSEEN);
        force(west).run(sites, 0).await;
        west.write(&west.directory("t"), &[("b", "2,west\n")]);

        let before = (east.snapshot(), west.snapshot());
        let waiting = sites.run(Action::Sync, 5).await;
        assert_says(sites.attempt(promote(east).action()).await.message(), "has not finished a cycle");
        assert_eq!((east.snapshot(), west.snapshot()), before);
        let plan = sites.run(Action::Plan, 5).await.json;
        assert_eq!(std::collections::BTreeSet::from_iter(names(&plan["plan"]["tables"])), ["t", "unseen"].into());

        sites.approve(&waiting).await;
        sites.assert_equal_but(&["private"]);
        east.assert_holds("private", PRIVATE);
        let rescue = restore(sites, east).await;
        rescue.assert_holds("t", LATE);
        rescue.assert_holds("unseen", UNSEEN);

        promote(east).run(sites, 0).await;
        assert_roles(east, west, 3);
        east.assert_holds("t", &[A, ("b", "2,west\n")]);
    })
}

#[test]
fn write_ids_that_both_sites_used_show_the_new_primarys_rows() {
    const TABLES: [&str; 4] = ["aborted", "committed", "ahead", "open"];
    for (primary, standby) in EVERY_PAIRING {
        simulate(async {
            let sites @ Sites { east, west, .. } = &sites_from((primary, true), standby);
            for table in TABLES {
                let kind = if table == "ahead" { TableKind::InsertOnly } else { TableKind::FullAcid };
                east.create_transactional(table, kind, &["both"]);
            }
            sites.sync().await;
            east.insert("aborted", "undone").abort();
            east.insert("committed", "east").commit();
            ["b", "c", "d"].iter().for_each(|row| east.insert("ahead", row).commit());
            force(west).run(sites, 0).await;
            TABLES.iter().for_each(|table| west.insert(table, "west").commit());

            let open = east.insert("open", "undone");
            sites.run(Action::Sync, 5).await;
            open.abort();
            sites.approve(&sites.sync_needing_approval().await).await;
            TABLES.iter().for_each(|table| assert_eq!(east.rows(table), ["both", "west"], "{table}"));
            east.assert_kept("quarantine", &["2 east\n", "2 b\n", "3 c\n", "4 d\n"]);
            sites.assert_settled().await;
        })
    }
}

#[test]
fn an_aborted_write_id_that_left_no_file_hides_no_row() {
    for (primary, standby) in EVERY_PAIRING {
        simulate(async {
            let sites @ Sites { east, west, .. } = &sites_from((primary, true), standby);
            let directory = east.create_transactional("journal", TableKind::InsertOnly, &[]);
            sites.sync().await;
            east.insert("journal", "east").abort();
            east.bucket.delete_below(&directory);
            force(west).run(sites, 0).await;
            west.insert("journal", "west").commit();
            let first = sites.attempt(Action::Sync).await;
            if first.code != 0 {
                sites.approve(&first).await;
            }
            assert_eq!(east.rows("journal"), ["west"]);
        })
    }
}

#[test]
fn a_table_that_the_migration_rule_made_external_stays_managed_at_home() {
    for standby in [Hive::V3, Hive::V4] {
        simulate(async {
            let mut sites = sites_from((Hive::V3, true), standby);
            sites.set("migration/owner", json!("hive"));
            let sites @ Sites { east, west, .. } = &sites;
            east.create_as("t", TableKind::Managed, &[A], |it| it.set_location("s3a://east/external/sales.db/t"));
            sites.sync().await;
            assert_eq!(west.table("t").definition.kind(), TableKind::External);
            promote(west).run(sites, 0).await;
            west.write(&west.directory("t"), &[B]);
            west.alter_table("t", |it| it.set_parameter("comment", "from the west"));
            sites.sync().await;
            promote(east).run(sites, 0).await;
            sites.sync().await;

            let table = east.table("t").definition;
            assert_eq!((table.kind(), table.parameter("comment")), (TableKind::Managed, Some("from the west")));
            assert_eq!(
                ["EXTERNAL", "external.table.purge", "requeen.converted"].map(|it| table.parameter(it)),
                [None; 3]
            );
            east.assert_holds("t", &[A, B]);
            assert_eq!(west.table("t").definition.kind(), TableKind::External);
        })
    }
}

#[test]
fn an_old_primary_that_was_rebuilt_empty_is_filled_again() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        force(west).run(sites, 0).await;
        east.bucket.delete_below(&east.root());
        east.metastore.lock().databases.clear();
        sites.approve(&sites.sync_needing_approval().await).await;
        assert_roles(west, east, 2);
        [east, west].iter().for_each(|site| site.assert_holds("t", &[A]));
    })
}

#[test]
fn a_database_with_another_name_and_data_outside_its_directory_comes_home_whole() {
    const PLACES: [&str; 3] = ["inside", "outside", "parts/p=1"];
    simulate(async {
        let mut sites = Sites::new(Hive::V3, Hive::V3);
        sites.name_standby("sales_copy");
        let sites @ Sites { east, west, .. } = &sites;
        east.create_table("inside", &[A]);
        east.create_as("outside", TableKind::External, &[A], |it| it.set_location("s3a://east/lake/sales/outside"));
        east.create_partitioned("parts", TableKind::External, &[]);
        east.write("s3a://east/lake/sales/part", &[A]);
        east.add_partition_at("parts", "p=1", "s3a://east/lake/sales/part");
        let homes = PLACES.map(|place| east.location(place));
        sites.sync().await;
        promote(west).run(sites, 0).await;
        PLACES.iter().for_each(|place| west.write(&west.location(place), &[B]));
        sites.sync().await;
        promote(east).run(sites, 0).await;
        sites.sync().await;
        for place in PLACES {
            [east, west].iter().for_each(|site| site.assert_holds(place, &[A, B]));
        }
        assert_eq!(PLACES.map(|place| east.location(place)), homes);
    })
}
