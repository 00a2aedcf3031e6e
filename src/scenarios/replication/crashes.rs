//! A kill at any moment, again and again, needs no manual step and wastes little.

use crate::scenarios::support::*;
use std::collections::BTreeSet;

const FILES_IN_FLIGHT: usize = 2 * 256;

fn add_partitions(east: &Site, values: &str) {
    for value in values.chars() {
        east.add_partition("parts", &format!("p={value}"), &[("a", &format!("a{value}\n")), ("b", "b\n")]);
    }
}

/// No partition may be visible before its files.
async fn kill_until_done(sites: &Sites, chance: &mut fastrand::Rng) {
    for kills in 0..200 {
        // The reach grows, so that a run gets through in the end.
        let (nth, fate) =
            (chance.usize(1 + kills / 2..=3 + kills), if chance.bool() { Fate::Kill } else { Fate::KillAfter });
        if let Some(told) = sites.run_until_killed(Action::Sync, |it| it.effect == Effect::Write, nth, fate).await {
            return assert!(told.code == 0 && kills >= 5, "after {kills} kills: {}", told.json);
        }
        for (name, partition) in sites.west.tables().get("parts").into_iter().flat_map(|it| &it.partitions) {
            assert_eq!(
                Vec::from_iter(sites.west.texts(partition.location().unwrap()).into_keys()),
                ["a", "b"],
                "{name}"
            );
        }
    }
    panic!("no sync got through");
}

#[test]
fn kills_at_any_moment_end_in_an_equal_standby() {
    simulate(async {
        for (seed, standby) in [(1, Hive::V4), (2, Hive::V3)] {
            let (sites, chance) = (Sites::new(Hive::V3, standby), &mut fastrand::Rng::with_seed(seed));
            let east = &sites.east;
            let plain = east.create_table("plain", &["a", "b", "c"].map(|name| (name, name)));
            east.create_managed("owned", ROW);
            east.create_partitioned("parts", TableKind::External, &[]);
            add_partitions(east, "123");
            kill_until_done(&sites, chance).await;
            sites.assert_equal();

            east.write(&plain, &[("a", "A"), ("d", "d")]);
            east.bucket.delete(&format!("{plain}/b"));
            east.drop_table("owned");
            east.purge_partition("parts", "p=1");
            add_partitions(east, "45");
            east.alter_table("parts", |it| it.set_parameter("comment", "altered"));
            kill_until_done(&sites, chance).await;
            sites.assert_equal();
            sites.west.assert_kept("trash", &["a", "b", "a\n", "a1\n"]);
            assert_eq!(sites.run(Action::Status, 0).await.json.get("locks"), None);
        }
    })
}

#[test]
fn files_of_a_killed_load_go_when_the_primary_no_longer_has_them() {
    simulate(async {
        let sites = sites();
        let copy = sites.mapped(&sites.east.create_table("t", ROW));
        assert!(sites.run_until_killed(Action::Sync, |it| it.call == "create_table", 1, Fate::Kill).await.is_none());
        assert_eq!(json!(sites.west.texts(&copy)), json!({"f": "a\n"}));

        sites.east.drop_table("t");
        sites.sync().await;

        sites.assert_equal();
        assert_eq!(sites.west.texts(&copy), [].into());
    })
}

#[test]
fn only_the_batches_in_flight_are_copied_again() {
    simulate(async {
        for is_partitioned in [false, true] {
            let sites = sites();
            let east = &sites.east;
            if is_partitioned {
                east.create_partitioned("t", TableKind::External, &[]);
                (0..40).for_each(|n| drop(east.fill(&east.add_partition("t", &format!("p={n}"), &[]), 40)));
            } else {
                east.fill(&east.create_table("t", &[]), 1600);
            }
            let is_copy =
                |request: &Request| request.call == "read" && request.subject.starts_with("s3a://east/external/");

            let mut copied = BTreeSet::new();
            for kills in 0.. {
                let ended = sites.run_until_killed(Action::Sync, is_copy, 700, Fate::Kill).await;
                let now =
                    BTreeSet::from_iter(sites.network.take_requests().into_iter().filter(is_copy).map(|it| it.subject));
                assert!(now.intersection(&copied).count() <= FILES_IN_FLIGHT);
                copied.extend(now);
                if let Some(told) = ended {
                    assert!(told.code == 0 && kills >= 2, "after {kills} kills: {}", told.json);
                    break;
                }
            }

            assert_eq!(copied.len(), 1600);
            sites.assert_equal();
        }
    })
}

#[test]
fn a_second_load_is_turned_away() {
    simulate(async {
        let sites = sites();
        let file = sites.east.create_table("t", ROW) + "/f";
        let copy = sites.network.pause(move |request| request.subject == file);

        let first = sites.start(sites.step(Action::Sync));
        copy.come().await;
        let lock = only(sites.run(Action::Status, 0).await.json["locks"].as_array().unwrap().clone());
        assert_eq!([&lock["key"], &lock["site"], &lock["state"]], ["sales", "west", "ACQUIRED"]);
        let owner = lock["owner"].as_str().unwrap();
        assert_says(owner, first.name());
        for action in [Action::Sync, Action::Load] {
            let told = sites.run(action, 4).await;
            assert_eq!(told.reason(), "LockHeld");
            assert_says(told.message(), owner);
        }
        assert_eq!(first.finish().await.unwrap().code, 0);

        sites.assert_equal();
        assert_eq!(sites.run(Action::Status, 0).await.json.get("locks"), None);
    })
}
