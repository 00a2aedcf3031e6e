//! What a failed request leaves at the standby is still Requeen's own.

use super::support::*;
use crate::fault::Kind;

#[test]
fn a_copy_whose_reply_was_lost_is_not_taken_for_someone_elses_file() {
    simulate(async {
        let sites = Sites::new(Hive::V3, Hive::V4);
        let directory = sites.east.create_table("t", &[("f", "1\n")]);
        let mut fate = Some(Fate::LoseReply);
        sites.network.rule(move |request| fate.take_if(|_| request.call == "put" && request.subject.ends_with("/t/f")));
        sites.run(Action::Sync, 0).await;
        sites.east.write(&directory, &[("f", "2\n")]);

        sites.run(Action::Sync, 0).await;

        assert_eq!(sites.west.rows("t"), ["2"]);
    })
}

#[test]
fn a_trial_table_that_could_not_be_dropped_is_not_taken_for_someone_elses() {
    simulate(async {
        let sites = Sites::new(Hive::V3, Hive::V4);
        sites.east.create_table("t", &[("f", "1\n")]);
        sites.sync().await;
        sites.east.drop_table("t");
        sites.east.create_partitioned("t", TableKind::External, &["1"]);
        let drops = nth(2, |request: &Request| request.call == "drop_table");
        sites.network.strike(drops, Fate::Fail(Kind::Refused.because("access is denied")));
        sites.run(Action::Sync, 3).await;
        assert_eq!(sites.west.table_names().len(), 2);

        sites.sync().await;

        sites.assert_equal();
    })
}

#[test]
fn a_file_is_swapped_in_though_its_staged_copy_cannot_be_deleted() {
    simulate(async {
        let sites = Sites::new(Hive::V3, Hive::V4);
        let directory = sites.east.create_table("t", &[("f", "1\n")]);
        sites.sync().await;
        sites.east.write(&directory, &[("f", "2\n")]);
        let unstages = |request: &Request| request.call == "delete" && request.subject.contains("/staging/");
        let refused = sites.network.strike(unstages, Fate::Fail(Kind::Refused.because("access is denied")));
        sites.sync().await;
        assert!(refused.has_come());
        sites.east.write(&directory, &[("f", "3\n")]);

        sites.sync().await;

        assert_eq!(sites.west.rows("t"), ["3"]);
        sites.west.assert_no_leftovers();
    })
}

#[test]
fn a_second_table_in_a_directory_does_not_make_committed_rows_look_like_leftovers() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        east.create_transactional("t", TableKind::FullAcid, &["first"]);
        sites.sync().await;
        east.insert("t", "late").commit();
        let mut second = east.table("t").definition;
        second.set_name("u");
        east.create(&second);
        sites.run(failover("f", json!({"promote": "west", "mode": "Forced", "acceptDataLoss": true})), 0).await;

        sites.approve(&sites.sync_needing_approval().await).await;

        east.assert_kept("quarantine", &["2 late\n"]);
        assert_eq!(east.read(), west.read());
    })
}

#[test]
fn a_promotion_drops_a_leftover_trial_table() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        east.create_table("t", ROW);
        sites.sync().await;
        east.drop_table("t");
        east.create_partitioned("t", TableKind::External, &["1"]);
        let drops = nth(2, |request: &Request| request.call == "drop_table");
        sites.network.strike(drops, Fate::Fail(Kind::Refused.because("access is denied")));
        sites.run(Action::Sync, 3).await;

        sites.run(failover("f", json!({"promote": "west", "mode": "Forced", "acceptDataLoss": true})), 3).await;

        assert_eq!(west.table_names(), ["t"]);
    })
}

#[test]
fn what_a_killed_attempt_swapped_in_stays_its_own_though_the_next_is_refused() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let directory = east.create_table("t", &[("old", "1\n")]);
        sites.sync().await;
        east.bucket.delete_below(&directory);
        east.write(&directory, &[("new", "2\n")]);
        let swaps = |request: &Request| request.call == "copy" && request.subject.ends_with("/t/new");
        assert!(sites.run_until_killed(Action::Sync, swaps, 1, Fate::KillAfter).await.is_none());
        sites.network.strike(|it| it.call == "remove_directory", Fate::Fail(Kind::Refused.because("access is denied")));
        east.write(&directory, &[("new", "3\n")]);

        sites.sync().await;

        assert_eq!(west.rows("t"), ["3"]);
    })
}

#[test]
fn a_table_whose_rename_is_held_is_named_as_the_standby_has_it_too() {
    simulate(async {
        let sites @ Sites { east, .. } = &sites();
        let directory = east.create_table("old", ROW);
        sites.sync().await;
        east.rename_table("old", "new");
        east.write(&directory, &[("more", "b\n")]);
        fail(sites, Kind::Refused, |it| it.call == "put" && it.subject.ends_with("/more"));

        let told = sites.run(Action::Sync, 3).await;

        assert_eq!(Vec::from_iter(told.unprotected().into_keys()), ["new", "old"]);
    })
}
