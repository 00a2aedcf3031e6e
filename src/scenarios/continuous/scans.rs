//! The scans between events: what only they see, and what waits for them.

use super::following::*;
use crate::clock;
use crate::scenarios::failover::steps::{A, PRIMARIES, assert_roles, names, promote, sites_from};
use crate::scenarios::races::writers::lists;
use crate::scenarios::support::*;
use std::time::Duration;

#[test]
fn silent_writes_and_drops_are_there_by_the_next_recovery_point() {
    const FAR: &str = "s3a://east/far/sales";
    for primary @ (_, has_log) in PRIMARIES {
        simulate(async {
            let sites @ Sites { east, west, .. } = &sites_from(primary, Hive::V3);
            east.create_partitioned("t", TableKind::External, &["1", "2", "3"]);
            east.add_partition_at("t", "p=far", FAR);
            east.create_table("plain", &[A]);
            east.create_table("dropped", &[A]);
            let follower = follow(sites, "1s").await;
            // With no log, Hive 3 tells a new table from a renamed one only by the second of its creation.
            tokio::time::sleep(Duration::from_secs(1)).await;

            for place in ["t/p=1", "t/p=far", "plain"] {
                east.write(&east.location(place), &[("silent", "9,z\n")]);
            }
            east.bucket.delete_below(&east.location("t/p=2"));
            east.drop_table("dropped");
            east.create_as("hudi", TableKind::External, &[], |it| it.set_parameter("table_type", "hudi"));
            let report = follower.next_recovery_point().await;

            sites.assert_equal_but(&["hudi"]);
            assert_eq!(names(&report["unprotected"]["objects"]), ["hudi"]);
            assert_eq!(report["following"].get("eventLagSeconds").is_some(), has_log);
            east.drop_table("hudi");
            assert_eq!(follower.next_recovery_point().await.get("unprotected"), None);
            follower.stop().await;
            west.assert_no_leftovers();
            sites.assert_settled().await;
        })
    }
}

#[test]
fn events_are_applied_while_a_scan_is_stuck() {
    const STALL: Duration = Duration::from_secs(3);
    simulate(async {
        let sites @ Sites { east, .. } = &sites();
        let slow = east.create_table("slow", &[A]);
        east.create_partitioned("t", TableKind::External, &[]);
        let follower = follow(sites, "1s").await;

        stall(sites, lists(&slow), STALL).await;
        let resumes = clock::now() + STALL;
        east.add_partitions("t", &["1"]);
        follower.until_equal().await;
        assert!(clock::now() < resumes);

        follower.report(|report| recovery_point(report) > resumes).await;
        sites.assert_equal();
    })
}

#[test]
fn losses_that_come_one_by_one_still_wait_for_approval() {
    simulate(async {
        let mut sites = sites();
        sites.set("deletes/maxPartitions", json!(2));
        let sites @ Sites { east, west, .. } = &sites;
        east.create_partitioned("t", TableKind::External, &["1", "2", "3", "4"]);
        east.create_table("u", &[A]);
        let follower = follow(sites, NO_SCANS).await;

        east.drop_table("u");
        for (left, name) in [(3, "p=1"), (2, "p=2")] {
            east.drop_partition("t", name);
            follower.until(|| west.table("t").partitions.len() == left).await;
        }
        assert_eq!(west.table_names(), ["t", "u"]);
        east.drop_partition("t", "p=3");
        let waiting = Told { code: 5, json: follower.report(|report| report["approval"].is_object()).await };
        follower.stop().await;

        assert_eq!(west.table("t").partitions.len(), 2);
        assert_says(waiting.question(), "partitions of t");
        sites.approve(&waiting).await;
        sites.assert_equal();
    })
}

#[test]
fn it_gives_way_to_a_failover_and_turns_round() {
    simulate(async {
        let mut sites = sites();
        sites.set("lockTimeout", json!("1h"));
        let sites @ Sites { east, west, .. } = &sites;
        east.create_partitioned("t", TableKind::External, &[]);
        let follower = follow(sites, "1s").await;
        let file = format!("{}/a", east.add_partition("t", "p=1", &[A]));
        stall(sites, move |it| it.subject == file, Duration::from_secs(24 * 3600)).await;

        // The follower has the lock, in a copy that outlasts the failover's patience.
        promote(west).hold().run(sites, 0).await;
        assert_eq!(follower.report(|report| report["phase"] == "FailingOver").await["outcome"], "Done");
        promote(west).run(sites, 0).await;
        west.add_partitions("t", &["2"]);

        follower.until_equal().await;
        assert_eq!(follower.report(|report| report["epoch"] == 2).await["primary"], "west");
        assert_eq!(east.table("t").partitions.len(), 2);
        follower.stop().await;
        assert_roles(west, east, 2);
    })
}

#[test]
fn a_scan_rebuilds_an_inventory_that_was_deleted() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        east.create_table("t", &[A]);
        let follower = follow(sites, "1s").await;

        west.bucket.delete_below(&format!("{}/inventory", west.bookkeeping()));
        follower.next_recovery_point().await;
        follower.stop().await;

        sites.run(VERIFY, 0).await;
    })
}
