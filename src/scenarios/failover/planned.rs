//! Hold, abort, the grace period, and what stops a planned failover.

use super::steps::*;
use crate::scenarios::support::*;

const ICE: Files = &[("f", "1,ice\n")];

fn create_unprotected(site: &Site) {
    site.create_as("ice", TableKind::External, ICE, |it| it.set_parameter("table_type", "ICEBERG"));
}

#[test]
fn an_abort_removes_marker_and_properties_and_cycles_resume_with_no_recopy() {
    for primary in PRIMARIES {
        simulate(async {
            let sites @ Sites { east, west, .. } = &caught_up_from(primary).await;
            promote(west).hold().run(sites, 0).await;
            assert_eq!(ready_markers(west).len(), 1);
            assert_eq!(phase(&promote(west).abort().run(sites, 0).await), "RolledBack");
            assert_roles(east, west, 1);
            assert!(ready_markers(west).is_empty());

            east.write(&east.directory("t"), &[B]);
            assert_eq!(sites.files_read_by_sync().await, [format!("{}/b", east.directory("t"))].into());
            sites.assert_equal();
        })
    }
}

#[test]
fn the_first_cycle_after_a_promotion_goes_the_other_way_and_copies_only_what_differs() {
    for primary in PRIMARIES {
        simulate(async {
            let sites @ Sites { east, west, .. } = &caught_up_from(primary).await;
            let held = promote(west).hold().run(sites, 0).await;
            let done = promote(west).run(sites, 0).await;
            assert_eq!(done.json["failover"]["request"].as_str().unwrap(), held.json["failover"]["request"]);
            assert_eq!(phase(&done), "Completed");
            assert_roles(west, east, 2);

            west.write(&west.directory("t"), &[B]);
            assert_eq!(sites.files_read_by_sync().await, [format!("{}/b", west.directory("t"))].into());
            east.assert_holds("t", &[A, B]);
            assert_eq!(properties(east), json!({"repl.target.for": "true"}));
        })
    }
}

#[test]
fn an_abort_stands_while_the_primary_is_away_and_the_next_cycle_lifts_the_fence() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        promote(west).hold().run(sites, 0).await;
        lose_metastore(sites, east);
        assert_eq!(phase(&promote(west).abort().run(sites, 1).await), "RollingBack");
        assert_eq!(properties(east), fence());
        sites.network.clear_rules();
        sites.sync().await;
        assert_roles(east, west, 1);
    })
}

#[test]
fn a_transaction_that_commits_in_the_grace_period_is_carried_over() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        east.create_transactional("journal", TableKind::InsertOnly, &[]);
        let insert = east.insert("journal", "in time");
        sites.network.once(nth(2, |it| it.call == "transaction_locks"), || insert.commit());
        let told = promote(west).with_grace("3m").run(sites, 0).await;
        assert_eq!(told.json["failover"].get("abortedTransactions"), None);
        assert_eq!(west.rows("journal"), ["in time"]);
    })
}

#[test]
fn a_transaction_that_outlasts_the_grace_period_is_aborted() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        east.create_transactional("journal", TableKind::InsertOnly, &[]);
        let id = east.insert("journal", "too slow").id;
        let told = promote(west).with_grace("1s").run(sites, 0).await;
        assert!(!is_open(east, id));
        assert_eq!(told.json["failover"]["abortedTransactions"], json!([id.0]));
        west.assert_holds("journal", &[]);
    })
}

#[test]
fn an_unprotected_table_stops_it_unless_the_loss_is_accepted() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        create_unprotected(east);
        assert_eq!(unprotected_names(&promote(west).dry_run().run(sites, 3).await), ["ice"]);
        let before = east.snapshot();
        let refused = promote(west).run(sites, 1).await;
        assert_eq!(phase(&refused), "Failed");
        assert_says(refused.message(), "ice");
        assert_roles(east, west, 1);
        assert_eq!(east.snapshot(), before);

        let accepted = promote(west).accepting_loss().run(sites, 3).await;
        assert_eq!(names(&accepted.json["failover"]["lost"]["unprotected"]["objects"]), ["ice"]);
        assert_roles(west, east, 2);
        sites.attempt(Action::Sync).await;
        east.assert_holds("ice", ICE);
    })
}

#[test]
fn a_table_that_becomes_unprotected_during_a_hold_stops_it() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        promote(west).hold().run(sites, 0).await;
        create_unprotected(east);
        assert_says(promote(west).run(sites, 1).await.message(), "ice");
        assert_roles(east, west, 1);
    })
}

#[test]
fn a_change_by_hand_at_the_standby_waits_for_approval_before_the_fence() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        west.write(&west.directory("t"), &[("stray", "9,stray\n")]);
        let waiting = promote(west).run(sites, 5).await;
        assert_eq!(properties(east), json!({}));
        sites.run_approved(promote(west).action(), &waiting, 0).await;
        west.assert_holds("t", &[A]);
        west.assert_kept("quarantine", &["9,stray\n"]);
    })
}

#[test]
fn a_file_that_the_standby_loses_during_a_hold_is_copied_again() {
    simulate(async {
        let sites @ Sites { west, .. } = &caught_up().await;
        promote(west).hold().run(sites, 0).await;
        west.bucket.delete_below(&west.directory("t"));
        promote(west).run(sites, 0).await;
        west.assert_holds("t", &[A]);
    })
}

#[test]
fn a_dry_run_lists_aborts_and_copies_and_changes_nothing() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        east.create_transactional("journal", TableKind::InsertOnly, &[]);
        east.write(&east.directory("t"), &[B]);
        let id = east.insert("journal", "open").id;
        let report = promote(west).dry_run().run_changing_nothing(sites, 0).await.json;
        assert!(is_open(east, id));
        assert_eq!(report["failover"]["abortedTransactions"], json!([id.0]));
        let tables = report["plan"]["tables"].as_array().unwrap().iter();
        let actions: serde_json::Value =
            tables.map(|it| (it["name"].as_str().unwrap(), it["action"].clone())).collect();
        assert_eq!(actions, json!({"journal": "create", "t": "update"}));
        assert_eq!(report["plan"]["filesCopied"], 1);
    })
}
