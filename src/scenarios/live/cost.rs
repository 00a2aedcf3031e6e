//! What a cycle asks of the servers follows what has changed.

use crate::scenarios::continuous::following::follow;
use crate::scenarios::support::*;
use crate::testing::iceberg::{History, Snapshot};
use std::time::Duration;

/// The standby's log has no word of these tables since the last cycle.
pub async fn settled(count: usize, east: Hive) -> Sites {
    let sites = Sites::new(east, Hive::V4);
    (0..count)
        .for_each(|number| drop(sites.east.create_partitioned(&format!("t{number:03}"), TableKind::External, &["1"])));
    for _ in 0..2 {
        sites.sync().await;
    }
    sites.network.take_requests();
    sites
}

fn count(requests: &[Request], matches: impl Fn(&Request) -> bool) -> usize {
    requests.iter().filter(|request| matches(request)).count()
}

#[test]
fn a_quiet_cycle_asks_for_few_tables_by_themselves_and_lists_them_together() {
    simulate(async {
        let sites = settled(200, Hive::V3).await;
        sites.sync().await;
        let requests = sites.network.take_requests();
        assert_eq!(count(&requests, |it| *it.site == *"east" && it.call == "partitions"), 25);
        let listings = count(&requests, |it| it.call.starts_with("list") && it.subject.contains("/external/"));
        assert_eq!(listings, 3);
    })
}

#[test]
fn a_rename_in_continuous_mode_reads_no_other_table() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &settled(40, Hive::V3).await;
        let follower = follow(sites, "1h").await;
        tokio::time::sleep(Duration::from_secs(5)).await;
        sites.network.take_requests();
        east.rename_table("t000", "renamed");
        follower.until(|| west.tables().contains_key("renamed")).await;

        let requests = sites.network.take_requests();
        assert_eq!(count(&requests, |it| it.subject.contains("t001") || it.call == "read"), 0);
        follower.stop().await;
    })
}

#[test]
fn a_pointer_that_has_not_moved_needs_no_listing_unless_the_standby_has_lost_a_file() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let directory = east.create_with("t", &[], &[("table_type", "ICEBERG")]);
        let files = Snapshot::empty(&directory).commit(1, &[], "r1".into(), History::Keep);
        files.iter().for_each(|(key, bytes)| east.bucket.put(key, bytes.clone()));
        east.alter_table("t", |it| it.set_parameter("metadata_location", &files[3].0));
        sites.sync().await;
        sites.network.take_requests();

        sites.sync().await;
        assert_eq!(count(&sites.network.take_requests(), |it| it.subject.starts_with(&directory)), 0);
        west.bucket.delete(&sites.mapped(&files[0].0));
        sites.sync().await;
        assert_eq!(west.rows("t"), ["r1"]);
        // The inventory's version of the file can no longer be read.
        east.bucket.put(&files[0].0, String::from_utf8_lossy(&files[0].1).replace("r1", "r2"));
        west.bucket.delete(&sites.mapped(&files[0].0));
        sites.run(Action::Dump, 0).await;
        sites.run(Action::Load, 0).await;
        assert_eq!(west.rows("t"), ["r2"]);
        east.bucket.delete(&files[0].0);
        assert_says(sites.run(VERIFY, 3).await.unprotected()["t"], "which is missing");
    })
}

#[test]
fn a_large_table_is_listed_in_ranges_at_once() {
    const PAGE: Duration = Duration::from_secs(1);
    simulate(async {
        crate::testing::host::miniaturize();
        let sites @ Sites { east, west, .. } = &sites();
        let directory = east.create_table("t", &[]);
        east.fill(&directory, 90);
        sites.sync().await;
        [east, west].iter().for_each(|site| site.bucket.set_page_size(3));
        sites
            .network
            .rule(|it| (it.call.starts_with("list") && it.subject.contains("/external/")).then_some(Fate::Delay(PAGE)));
        east.write(&directory, &[("a", "first\n"), ("part-5x", "middle\n"), ("z", "last\n")]);

        let began = tokio::time::Instant::now();
        sites.run(Action::Plan, 0).await;
        assert!(began.elapsed() < 5 * PAGE, "one after another, its 30 pages took {:?}", began.elapsed());
        sites.sync().await;
        sites.assert_equal();
    })
}

#[test]
fn under_the_fence_the_primary_is_listed_twice_and_the_standby_once() {
    simulate(async {
        let sites = &settled(40, Hive::V3).await;
        sites.run(failover("move", json!({"promote": "west"})), 0).await;

        let requests = sites.network.take_requests();
        let fence = requests.iter().position(|it| *it.site == *"east" && it.call == "alter_database").unwrap();
        let listings = |site: &str| {
            count(&requests[fence..], |it| {
                it.call.starts_with("list") && it.subject.starts_with(&format!("s3a://{site}/external"))
            })
        };
        assert_eq!((listings("east"), listings("west")), (2, 1));
        sites.assert_equal();
    })
}
