//! A request waits for its turn or is refused, and runs once.

use super::steps::*;
use crate::scenarios::support::*;
use std::time::Duration;

async fn assert_refused(sites: &Sites, request: Promotion, code: u8, words: &str) {
    assert_says(request.run_changing_nothing(sites, code).await.message(), words);
}

#[test]
fn a_request_before_the_first_cycle_is_pending_and_runs_after_it() {
    simulate(async {
        let sites @ Sites { west, .. } = &sites();
        let request = promote(west).named("to-west");
        for action in [Action::Dump, Action::Load] {
            let told = request.run(sites, 1).await;
            assert_eq!((told.reason(), phase(&told).as_str()), ("NotReady", Some("Pending")));
            assert!(west.database_entry().is_none());
            sites.run(action, 0).await;
        }
        request.run(sites, 0).await;
        assert_role(west, "Primary", 2);
    })
}

#[test]
fn a_second_request_is_refused_during_the_first_and_never_runs() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        promote(west).hold().named("first").run(sites, 0).await;
        let second = promote(west).named("second");
        for request in [second.dry_run(), second.abort()] {
            assert_refused(sites, request, 1, "first is in progress").await;
        }
        let before = (state(east), west.snapshot());
        assert_says(second.run(sites, 1).await.message(), "first is in progress");
        assert_eq!((state(east), west.snapshot()), before);
        assert_refused(sites, force(west).named("first"), 2, "other mode").await;

        promote(west).abort().run(sites, 0).await;
        assert_refused(sites, second, 1, "first was in progress").await;
        assert_roles(east, west, 1);
    })
}

#[test]
fn a_request_is_held_and_completed_and_then_only_shows_its_outcome() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        let request = promote(west).named("to-west").at_epoch(1);
        assert_eq!(phase(&request.hold().run(sites, 0).await), "FailoverReady");
        // A time that is noted after the old primary's record was written then differs from the copy in that record.
        sites
            .network
            .rule(|it| (&*it.site == "east" && writes_record(it)).then_some(Fate::Delay(Duration::from_secs(1))));
        let outcome = request.run(sites, 0).await.json;
        sites.network.clear_rules();
        assert_eq!(outcome["failover"]["request"], "to-west");
        assert_eq!(outcome["failover"]["phase"], "Completed");
        for abort in [request.abort(), promote(west).abort()] {
            assert_refused(sites, abort, 2, "cannot be aborted").await;
        }

        sites.sync().await;
        assert_refused(sites, promote(east).named("to-west"), 2, "choose another").await;
        promote(east).run(sites, 0).await;
        let again = request.run_changing_nothing(sites, 0).await;
        for key in ["request", "phase", "failoverEventId", "metadataLocation", "steps"] {
            assert_eq!(&again.json["failover"][key], outcome["failover"].get(key).unwrap(), "{key}");
        }
        assert_says(again.message(), "east is the primary now");
        assert_roles(east, west, 3);
    })
}

#[test]
fn an_aborted_request_does_not_run_again() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        let request = promote(west).named("to-west");
        request.abort().run(sites, 0).await;
        assert_refused(sites, request, 1, "was rolled back").await;
        assert_roles(east, west, 1);
    })
}
