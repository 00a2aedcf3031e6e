//! A forced failover to an earlier recovery point, and the way back from it.

use super::*;
use crate::scenarios::failover::steps::{assert_promoted, force, promote};

#[test]
fn the_standby_is_promoted_as_it_was_and_the_way_back_keeps_the_later_writes_aside() {
    simulate(async {
        for (east, west) in EVERY_PAIRING {
            let (sites, time, before) = damaged(east, west).await;
            let (Sites { east, west, .. }, request) = (&sites, force(&sites.west).as_of(&time));
            request.dry_run().run_changing_nothing(&sites, 0).await;
            request.run(&sites, 0).await;
            assert_promoted(west, 2);
            assert_eq!(west.read(), before);
            west.assert_kept("quarantine", &["junk\n", "more junk\n", "later\n"]);
            west.insert("ledger", "new").commit();

            sites.approve(&sites.sync_needing_approval().await).await;
            assert_eq!(west.rows("ledger"), ["d", "new"]);
            east.assert_kept("quarantine", &["junk\n", "more junk\n", "later\n"]);
            promote(east).run(&sites, 0).await;
            assert_eq!((east.read(), east.rows("junked")), (west.read(), vec!["a".into(), "b".into()]));
        }
    })
}

#[test]
fn killed_at_any_write_it_ends_at_the_same_point() {
    simulate(async {
        for nth in (1..).step_by(3) {
            let (sites, _, before) = damaged(Hive::V3, Hive::V4).await;
            let request = force(&sites.west).as_of("30s").named("undo");
            let ended =
                sites.run_until_killed(request.action(), |it| it.effect == Effect::Write, nth, Fate::KillAfter).await;
            sites.network.clear_rules();
            // The age would mean the damaged point by now.
            wait(u64::from(sites.west.record().unwrap().claim.is_some())).await;
            request.run(&sites, 0).await;
            assert_eq!(sites.west.read(), before, "at {nth}");
            if ended.is_some() {
                return assert!(nth > 30);
            }
        }
    })
}

#[test]
fn a_point_that_is_not_kept_or_not_whole_is_refused_before_anything_changes() {
    simulate(async {
        let (sites, time, _) = damaged(Hive::V3, Hive::V4).await;
        let (west, trash) = (&sites.west, format!("{}/trash", sites.west.bookkeeping()));
        let lost = west.bucket.files(&trash).into_keys().find(|path| path.ends_with("junked/g")).unwrap();
        west.bucket.delete(&format!("{trash}/{lost}"));
        for (request, words) in [
            (force(west).as_of("9000h"), "those that are kept are from"),
            (promote(west).as_of(&time), "spec.asOf"),
            (force(west).as_of(&time), "cannot be rebuilt whole, for junked"),
        ] {
            assert_says(request.run_changing_nothing(&sites, 2).await.message(), words);
        }
    })
}

#[test]
fn an_estate_gets_back_a_dropped_database_and_a_materialized_view() {
    simulate(async {
        let sites = Sites::new(Hive::V4, Hive::V4).into_estate();
        let east = &sites.east;
        east.create_table("raw.t", ROW);
        east.create_transactional("sales.ledger", TableKind::FullAcid, &["a"]);
        east.create_materialized_view("sales.totals", "sales.ledger");
        sites.sync().await;
        let (before, time) = (east.read(), moment().await);
        east.drop_database("raw");
        east.insert("sales.ledger", "junk").commit();
        east.create_table("later.t", ROW);
        sites.approve(&sites.run(Action::Sync, 5).await).await;
        force(&sites.west).as_of(&time).run(&sites, 0).await;
        assert_eq!(sites.west.read(), before);
    })
}

#[test]
fn the_load_that_it_finishes_first_does_not_expire_its_point() {
    simulate(async {
        let mut sites = sites();
        sites.set("deletes", json!({"trashRetention": "1s"}));
        fill(&sites.east);
        sites.sync().await;
        let (before, time) = (sites.east.read(), moment().await);
        sites.east.drop_table("dropped");
        sites.run(Action::Dump, 0).await;
        let request = force(&sites.west).as_of(&time).named("undo");
        sites.run_until_killed(request.action(), |it| it.call == "create_table", 1, Fate::KillAfter).await;
        request.run(&sites, 0).await;
        assert_eq!(sites.west.read(), before);
    })
}

#[test]
fn a_promoted_site_offers_no_point_whose_table_has_been_dropped_there() {
    simulate(async {
        let sites = sites();
        fill(&sites.east);
        sites.sync().await;
        promote(&sites.west).run(&sites, 0).await;
        assert!(!offered(&sites).await.is_empty());
        sites.west.drop_partition("parts", "p=1");
        assert!(offered(&sites).await.is_empty());
        sites.sync().await;
        assert!(offered(&sites).await.len() > 1);
    })
}

#[test]
fn a_table_that_was_broken_at_the_point_is_named_and_the_rest_is_restored() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        fill(east);
        sites.sync().await;
        let metadata = west.directory("berg") + "/metadata";
        let list = west.bucket.files(&metadata).into_keys().find(|name| name.starts_with("snap")).unwrap();
        west.bucket.delete(&format!("{metadata}/{list}"));
        force(west).run(sites, 3).await;
        sites.run(Action::Sync, 3).await;
        let told = sites.run(restoring(&moment().await, &[], "rescue"), 3).await;
        assert_eq!(told.json["unprotected"]["objects"][0]["name"], "berg");
        assert_eq!(east.beside("rescue").rows("junked"), ["a", "b"]);
    })
}

#[test]
fn a_standby_that_is_down_is_not_passed_over_for_the_primarys_older_points() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        fill(east);
        sites.sync().await;
        promote(west).run(sites, 0).await;
        damage(west);
        sites.sync().await;
        let time = moment().await;
        lose(sites, east);
        assert_says(sites.run(restoring(&time, &["junked"], "rescue"), 1).await.message(), "may have a later");
    })
}

#[test]
fn files_that_a_failed_load_had_moved_to_the_trash_come_back() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        fill(east);
        sites.sync().await;
        let (before, time) = (east.read(), moment().await);
        east.drop_table("junked");
        fail(sites, crate::fault::Kind::Refused, |it| it.call == "delete" && it.subject.ends_with("junked/g"));
        sites.run(Action::Sync, 3).await;
        sites.network.clear_rules();
        force(west).as_of(&time).run(sites, 0).await;
        assert_eq!(west.read(), before);
    })
}

#[test]
fn damage_in_the_first_cycle_after_a_failover_is_pinned() {
    simulate(async {
        for hours_between_cycles in [0, 25] {
            let sites @ Sites { east, west, .. } = &sites();
            east.create_table("t", &[("f", "a\n"), ("g", "b\n")]);
            sites.sync().await;
            promote(west).run(sites, 0).await;
            west.write(&west.directory("t"), &[("f", "junk\n"), ("g", "more junk\n")]);
            sites.sync().await;
            wait(60 * hours_between_cycles).await;
            sites.sync().await;
            let points = offered(sites).await;
            assert!(points.iter().any(|point| point["pinned"] == true), "{hours_between_cycles}: {points:?}");
        }
    })
}

/// Gives a time at which west, which was promoted without the table `lost`, had not replicated that table yet.
async fn moment_after_a_loss(sites @ Sites { east, west, .. }: &Sites) -> String {
    east.create_partitioned("lost", TableKind::Managed, &["1", "2"]);
    east.create_table("sound", ROW);
    sites.sync().await;
    west.drop_table("lost");
    force(west).run(sites, 3).await;
    fail(sites, crate::fault::Kind::Refused, |it| it.subject.contains("lost"));
    sites.run(Action::Sync, 3).await;
    sites.network.clear_rules();
    moment().await
}

#[test]
fn a_point_before_the_return_of_a_lost_table_is_promoted_with_that_table_named() {
    simulate(async {
        let sites @ Sites { east, .. } = &sites();
        let time = moment_after_a_loss(sites).await;
        let told = force(east).as_of(&time).run(sites, 3).await;
        assert_eq!(Vec::from_iter(told.unprotected().into_keys()), ["lost"]);
        assert_eq!(east.rows("lost"), ["1", "2"]);
    })
}

#[test]
fn a_point_before_the_return_of_a_lost_table_is_not_promoted_once_that_table_is_replaced() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let time = moment_after_a_loss(sites).await;
        west.create_partitioned("lost", TableKind::Managed, &["3"]);
        sites.approve(&sites.sync_needing_approval().await).await;
        let told = force(east).as_of(&time).run_changing_nothing(sites, 2).await;
        assert_says(told.message(), "cannot be rebuilt whole, for lost");
    })
}

#[test]
fn a_table_that_the_promoted_site_had_lost_is_not_restored_from_a_point_before_its_return() {
    simulate(async {
        let sites = sites();
        let (east, time) = (&sites.east, moment_after_a_loss(&sites).await);
        assert_says(sites.run(restoring(&time, &["lost"], "one"), 1).await.message(), "had not been replicated");
        let told = sites.run(restoring(&time, &[], "all"), 3).await;
        assert_eq!(Vec::from_iter(told.unprotected().into_keys()), ["lost"]);
        assert_eq!(east.beside("all").table_names(), ["sound"]);
    })
}
