//! A recovery point is true, whatever happens between a scan and the cycle that loads what it found.

use super::following::*;
use crate::clock;
use crate::scenarios::failover::steps::{A, B, refuse_storing, sites_from, writes_record};
use crate::scenarios::races::writers::{after, lists, move_file};
use crate::scenarios::support::*;
use std::time::Duration;

/// With no log, the only cycles are those that follow a scan.
fn silent() -> Sites {
    sites_from((Hive::V4, false), Hive::V3)
}

/// Acts between the scan that finds `change` and its cycle. The sites must be equal as the cycle records its result.
async fn after_a_scan_of<T>(sites: &Sites, change: impl FnOnce() -> T, meanwhile: impl FnOnce()) {
    let _follower = follow(sites, "1s").await;
    reach(sites, finishes_load).await;
    change();
    reach(sites, after(|it| &*it.site == "east" && it.call == "list", writes_record)).await;
    meanwhile();
    reach(sites, finishes_load).await;
    sites.assert_equal();
}

#[test]
fn a_new_table_that_is_renamed_meanwhile_arrives() {
    simulate(async {
        let sites @ Sites { east, .. } = &silent();
        after_a_scan_of(sites, || east.create_table("a", &[A]), || east.rename_table("a", "b")).await;
    })
}

#[test]
fn a_new_partition_that_is_renamed_meanwhile_arrives() {
    simulate(async {
        let sites @ Sites { east, .. } = &silent();
        east.create_partitioned("t", TableKind::External, &[]);
        let rename = || {
            east.add_partition_at("t", "p=b", &east.location("t/p=a"));
            east.drop_partition("t", "p=a");
        };
        after_a_scan_of(sites, || east.add_partitions("t", &["a"]), rename).await;
    })
}

#[test]
fn a_file_deep_in_a_partition_elsewhere_costs_it_none_of_the_others() {
    const RAW: &str = "s3a://east/raw/sales";
    simulate(async {
        let sites @ Sites { east, .. } = &silent();
        east.create_partitioned("t", TableKind::External, &[]);
        east.write(RAW, &[("hour=3/f", "1,a\n")]);
        east.add_partition_at("t", "p=1", RAW);
        after_a_scan_of(sites, || east.write(RAW, &[("hour=3/g", "2,b\n")]), || {}).await;
    })
}

#[test]
fn a_file_that_moves_meanwhile_to_a_table_that_the_scan_found_equal_stays_until_it_arrives() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &silent();
        let (live, staging) = (east.create_table("live", &[]), east.create_table("staging", &[A]));
        let follower = follow(sites, "1s").await;
        reach(sites, finishes_load).await;
        east.bucket.put(&format!("{staging}/_SUCCESS"), "");
        reach(sites, after(|it| &*it.site == "east" && it.call == "list", writes_record)).await;
        move_file(east, &format!("{staging}/a"), &format!("{live}/a"));
        reach(sites, finishes_load).await;

        west.assert_holds("staging", &[A]);
        follower.until_equal().await;
    })
}

#[test]
fn a_table_that_gains_one_file_and_passes_another_on_meanwhile_gives_no_recovery_point() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &silent();
        let (live, staging) = (east.create_table("live", &[]), east.create_table("staging", &[A]));
        let follower = follow(sites, "1s").await;
        reach(sites, finishes_load).await;
        east.write(&staging, &[B]);
        reach(sites, after(|it| &*it.site == "east" && it.call == "list", writes_record)).await;
        move_file(east, &format!("{staging}/a"), &format!("{live}/a"));
        reach(sites, finishes_load).await;
        let before = west.record().unwrap().position.complete_as_of;

        follower.until(|| west.record().unwrap().position.complete_as_of != before).await;
        sites.assert_equal();
    })
}

#[test]
fn a_table_that_an_event_leaves_half_done_under_a_scan_stays_unprotected() {
    const STALL: Duration = Duration::from_secs(3);
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let (directory, slow) = (east.create_table("a", &[A]), east.create_table("slow", &[A]));
        let follower = follow(sites, "1s").await;

        stall(sites, lists(&slow), STALL).await;
        let resumes = clock::now() + STALL;
        refuse_storing(sites, format!("{}/b", west.directory("a")));
        east.bucket.delete_below(&directory);
        east.write(&directory, &[B]);
        east.alter_table("a", |it| it.set_parameter("rewritten", "yes"));
        follower.report(|report| report.get("unprotected").is_some()).await;
        assert!(clock::now() < resumes);

        let is_past_the_scan = |report: &serde_json::Value| {
            assert!(report.get("unprotected").is_some(), "{report}");
            recovery_point(report) > resumes
        };
        follower.report(is_past_the_scan).await;
    })
}

#[test]
fn a_swap_that_was_followed_is_not_made_again_by_a_later_scan() {
    simulate(async {
        let sites @ Sites { east, .. } = &sites();
        east.create_table("t", &[A]);
        let follower = follow(sites, NO_SCANS).await;
        // Hive 3 tells tables apart only by the second of their creation.
        tokio::time::sleep(Duration::from_secs(2)).await;
        east.create_table("aside", &[("a", "2,new\n")]);
        east.drop_table("t");
        east.rename_table("aside", "t");
        follower.until_equal().await;
        follower.stop().await;
        east.alter_table("t", |it| it.set_parameter("comment", "later"));
        sites.network.take_requests();

        sites.sync().await;

        sites.assert_equal();
        sites.network.take_requests().iter().for_each(|it| assert!(!it.call.starts_with("drop"), "{it}"));
    })
}

#[test]
fn two_tables_of_one_second_that_swap_their_names_meanwhile_both_stay() {
    simulate(async {
        let sites @ Sites { east, .. } = &sites_from((Hive::V3, false), Hive::V3);
        let directory = east.create_table("a", &[A]);
        east.create_table("b", &[B]);
        let swap = || [("a", "c"), ("b", "a"), ("c", "b")].iter().for_each(|(from, to)| east.rename_table(from, to));
        after_a_scan_of(sites, || east.write(&directory, &[("more", "3,c\n")]), swap).await;
    })
}

#[test]
fn a_transaction_that_was_open_before_the_log_was_read_arrives_when_it_commits() {
    simulate(async {
        let sites @ Sites { east, .. } = &sites();
        east.create_transactional("t", TableKind::FullAcid, &["first"]);
        let insert = east.insert("t", "late");
        let follower = follow(sites, NO_SCANS).await;

        insert.commit();

        follower.until_equal().await;
    })
}
