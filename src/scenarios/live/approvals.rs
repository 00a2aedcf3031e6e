//! An approval holds only the tables that it is about.

use crate::scenarios::continuous::following::follow;
use crate::scenarios::support::*;

/// `nightly` has 100 partitions, and `other` has one row.
fn create(east: &Site) {
    east.create_partitioned("nightly", TableKind::External, &[]);
    (0..100).for_each(|day| east.add_partitions("nightly", &[&day.to_string()]));
    east.create_table("other", ROW);
}

fn expire(east: &Site, days: std::ops::Range<u32>) {
    days.for_each(|day| east.purge_partition("nightly", &format!("p={day}")));
}

#[test]
fn the_other_tables_go_on_and_the_token_outlasts_another_drop() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        create(east);
        let first = sites.sync().await;
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        expire(east, 0..60);
        east.write(&east.directory("other"), &[("g", "b\n")]);

        let waiting = sites.run(Action::Sync, 5).await;
        assert_says(waiting.question(), "set deletes.allow to a pattern such as nightly");
        assert_eq!(Vec::from_iter(waiting.unprotected().into_keys()), ["nightly"]);
        assert_ne!(waiting.json["completeAsOf"], first.json["completeAsOf"]);
        assert_eq!((west.rows("nightly").len(), west.rows("other").len()), (100, 2));

        expire(east, 60..70);
        sites.run(Action::Sync, 5).await;
        sites.approve(&waiting).await;
        sites.assert_equal();
    })
}

#[test]
fn a_token_does_not_outlast_the_table_being_emptied() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        create(east);
        sites.sync().await;
        expire(east, 0..60);
        let waiting = sites.run(Action::Sync, 5).await;
        expire(east, 60..100);

        sites.run_approved(Action::Sync, &waiting, 5).await;
        assert_eq!(west.rows("nightly").len(), 100);
    })
}

#[test]
fn routine_losses_never_wait_and_still_go_to_the_trash() {
    simulate(async {
        let mut sites = sites();
        sites.set("deletes/allow", json!("night.*"));
        let Sites { east, west, .. } = &sites;
        create(east);
        let files = east.fill(&east.create_table("not_nightly", &[]), 60);
        sites.sync().await;
        expire(east, 0..100);
        files.iter().for_each(|file| east.bucket.delete(file));

        assert_eq!(Vec::from_iter(sites.run(Action::Sync, 5).await.unprotected().into_keys()), ["not_nightly"]);
        assert_eq!((west.rows("nightly").len(), west.rows("not_nightly").len()), (0, 60));
        west.assert_kept("trash", &["0\n", "99\n"]);
    })
}

#[test]
fn continuous_mode_goes_on_while_a_table_waits() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        create(east);
        let follower = follow(sites, "1h").await;
        expire(east, 0..60);
        follower.report(|report| report["approval"]["token"].is_string()).await;

        east.create_table("new", ROW);
        follower.until(|| west.tables().contains_key("new")).await;
        expire(east, 60..62);
        tokio::time::sleep(std::time::Duration::from_secs(5)).await;
        assert_eq!(west.rows("nightly").len(), 100);
        follower.stop().await;
    })
}

#[test]
fn a_waiting_table_that_is_renamed_is_soon_reported_under_its_new_name() {
    simulate(async {
        let sites @ Sites { east, .. } = &sites();
        create(east);
        sites.sync().await;
        expire(east, 0..60);
        let follower = follow(sites, "1h").await;

        east.rename_table("nightly", "renamed");
        follower.report(|report| report["unprotected"]["objects"].to_string().contains(r#""name":"renamed""#)).await;
        follower.stop().await;
    })
}

#[test]
fn no_event_loads_one_of_many_small_tables_that_wait_together() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let directories = ["a", "b", "c"].map(|table| east.create_table(table, &[]));
        directories.iter().for_each(|directory| drop(east.fill(directory, 30)));
        sites.sync().await;
        for directory in &directories {
            east.bucket.delete_below(directory);
            east.write(directory, ROW);
        }
        let follower = follow(sites, "1h").await;

        east.alter_table("a", |it| it.set_parameter("note", "new"));
        east.create_table("new", ROW);
        follower.until(|| west.tables().contains_key("new")).await;
        assert_eq!(west.rows("a").len(), 30);
        follower.stop().await;
    })
}
