//! What a cycle gives up is tried again, and counts as lag until it arrives.

use super::following::*;
use crate::fault::Kind;
use crate::scenarios::failover::steps::A;
use crate::scenarios::races::writers::{move_file, rows};
use crate::scenarios::support::*;

#[test]
fn partitions_that_cannot_be_copied_at_first_arrive_without_a_scan() {
    for fate in [None, Some(Fate::Fail(Kind::Refused.because("access is denied")))] {
        simulate(async {
            let sites @ Sites { east, .. } = &sites();
            let hot = format!("{}/p=hot/part-0", east.create_partitioned("t", TableKind::External, &[]));
            let (bucket, mut reads) = (east.bucket.clone(), 0);
            sites.network.rule(move |request| {
                (request.subject == hot).then_some(())?;
                reads += 1;
                bucket.put(&hot, format!("{reads},hot\n"));
                fate.clone()
            });
            let follower = follow(sites, NO_SCANS).await;
            let (first, loads) =
                (follower.latest(), |it: &serde_json::Value| it["lastLoad"]["number"].as_u64().unwrap());

            east.add_partitions("t", &["cold", "hot"]);
            let behind = follower.report(|report| loads(report) > loads(&first) + 5).await;
            assert!(behind["following"]["eventLagSeconds"].as_u64().unwrap() > 0, "{behind}");

            sites.network.clear_rules();
            follower.until_equal().await;
            let last = follower.report(|report| event_id(report) > event_id(&behind)).await;
            assert_eq!(recovery_point(&last), recovery_point(&first));
        })
    }
}

#[test]
fn a_file_that_an_event_finds_gone_stays_until_a_scan_has_found_where_it_went() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let (live, staging) = (east.create_table("live", &[]), east.create_table("staging", &[A]));
        let follower = follow(sites, NO_SCANS).await;

        move_file(east, &format!("{staging}/a"), &format!("{live}/a"));
        east.alter_table("staging", |it| it.set_parameter("numFiles", "0"));
        reach(sites, finishes_load).await;

        assert_eq!(Vec::from_iter(rows(west).into_keys()), ["1,a"]);
        follower.until_equal().await;
    })
}
