//! Work that is half done, at the primary or by a load, costs the standby none of its rows.

use crate::fault::Kind;
use crate::scenarios::support::*;

#[test]
fn many_small_tables_emptied_at_once_wait_for_approval() {
    simulate(async {
        let sites = Sites::new(Hive::V4, Hive::V4);
        let directories = Vec::from_iter((0..7).map(|n| sites.east.create_table(&format!("t{n}"), &[])));
        directories.iter().for_each(|directory| drop(sites.east.fill(directory, 10)));
        sites.sync().await;
        directories[..6].iter().for_each(|directory| sites.east.bucket.delete_below(directory));

        let waiting = sites.sync_needing_approval().await;
        assert_says(waiting.question(), "60 of the database's 70 files");

        sites.approve(&waiting).await;
        sites.assert_equal();
    })
}

#[test]
fn a_token_survives_appends_to_the_table_but_not_a_loss_in_another() {
    simulate(async {
        let mut sites = Sites::new(Hive::V4, Hive::V4);
        sites.set("deletes/maxFiles", json!(1));
        let east = &sites.east;
        let directory = east.create_table("t", &["a", "b", "c", "d", "e", "f"].map(|name| (name, "a\n")));
        let other = east.fill(&east.create_table("u", &[]), 4);
        sites.sync().await;
        "abcd".chars().for_each(|name| east.bucket.delete(&format!("{directory}/{name}")));
        let for_four = sites.sync_needing_approval().await;

        other[..2].iter().for_each(|file| east.bucket.delete(file));
        let for_both = sites.run_approved(Action::Sync, &for_four, 5).await;

        east.write(&directory, &[("h", "c\n")]);
        east.bucket.delete(&format!("{directory}/e"));
        sites.approve(&for_both).await;
        sites.assert_equal();
    })
}

#[test]
fn a_partition_renamed_between_the_reading_of_partitions_and_the_listing_loses_no_rows() {
    simulate(async {
        let sites = sites();
        sites.east.create_partitioned("t", TableKind::Managed, &[]);
        let old = sites.east.add_partition("t", "p=old", ROW);
        sites.sync().await;
        let east = sites.east.clone();
        let renamed = sites.network.once(
            |request| request.call == "list" && request.subject.starts_with("s3a://east/managed/"),
            move || {
                east.add_partition("t", "p=new", ROW);
                east.drop_partition("t", "p=old");
                east.bucket.delete_below(&old);
            },
        );

        // A `sync` would hide the loss, by going on to another cycle.
        sites.run(Action::Dump, 0).await;
        sites.run(Action::Load, 0).await;

        assert!(renamed.has_come());
        sites.west.assert_holds("t/p=old", ROW);
        sites.sync().await;
        sites.assert_equal();
    })
}

#[test]
fn a_dropped_table_whose_files_a_table_out_of_scope_uses_is_held() {
    simulate(async {
        let mut sites = Sites::new(Hive::V4, Hive::V4);
        sites.set("tables/exclude", json!("report"));
        let Sites { east, west, .. } = &sites;
        east.create_table("t", ROW);
        sites.sync().await;
        west.create_at("report", &west.location("t"), &[]);
        east.drop_table("t");

        assert_says(sites.run(Action::Sync, 3).await.unprotected()["t"], "report uses its files");
        assert_eq!(west.table_names(), ["report", "t"]);
        west.assert_holds("report", ROW);

        west.drop_table("report");
        sites.sync().await;
        assert!(west.tables().is_empty());
        west.assert_kept("trash", &["a\n"]);
    })
}

#[test]
fn a_replacement_that_the_standby_refuses_leaves_the_last_good_table() {
    simulate(async {
        let sites = Sites::new(Hive::V4, Hive::V4);
        let Sites { east, west, .. } = &sites;
        let directory = east.create_table("t", ROW);
        sites.sync().await;
        east.drop_table("t");
        east.bucket.delete_below(&directory);
        east.create_transactional("t", TableKind::InsertOnly, &[]);
        let refusal = Fate::Fail(Kind::Refused.because("Illegal location"));
        let refused = sites.network.strike(|request| request.call == "create_table", refusal);

        assert_says(sites.run(Action::Sync, 3).await.unprotected()["t"], "Illegal location");

        assert!(refused.has_come());
        assert_eq!(west.table_names(), ["t"]);
        assert_eq!(west.table("t").definition.kind(), TableKind::External);
        west.assert_holds("t", ROW);
    })
}
