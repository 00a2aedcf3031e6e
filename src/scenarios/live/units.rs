//! Only the unit that will not stand still waits.

use crate::scenarios::continuous::following::follow;
use crate::scenarios::support::*;
use crate::testing::iceberg::History;
use std::time::Duration;

/// Runs `write` before each request to the primary that matches, with a count.
fn whenever(
    sites: &Sites,
    matches: impl Fn(&Request) -> bool + Send + 'static,
    write: impl Fn(&Site, u32) + Send + 'static,
) {
    let (east, mut count) = (sites.east.clone(), 0);
    sites.network.rule(move |request| {
        if *request.site == *east.name && matches(request) {
            count += 1;
            write(&east, count);
        }
        None
    });
}

fn overwrite_when_read(sites: &Sites, file: String) {
    let read = file.clone();
    whenever(
        sites,
        move |it| it.call == "read" && it.subject == read,
        move |east, n| east.bucket.put(&file, format!("hot{n}\n")),
    );
}

/// The partition `hot` rests while only it is listed.
fn overwrite_when_listed(sites: &Sites, table: String) {
    let (file, whole) = (format!("{table}/p=hot/part-0"), table + "/");
    whenever(
        sites,
        move |it| it.call == "list" && it.subject == whole,
        move |east, n| east.bucket.put(&file, format!("hot{n}\n")),
    );
}

#[test]
fn the_cold_partitions_arrive_and_are_read_once_while_a_hot_one_waits() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        east.create_partitioned("t", TableKind::External, &["0", "1", "2", "hot"]);
        overwrite_when_read(sites, east.location("t/p=hot") + "/part-0");

        let told = sites.run(Action::Sync, 3).await;
        assert_says(told.unprotected()["t"], "the partition p=hot waits");
        assert_eq!(west.rows("t"), ["0", "1", "2"]);

        let changed = east.location("t/p=1") + "/part-0";
        east.bucket.put(&changed, "one\n");
        sites.network.take_requests();
        sites.run(Action::Sync, 3).await;
        assert_eq!(west.rows("t"), ["0", "2", "one"]);
        let reads = sites.network.take_requests().into_iter().filter(|it| it.call == "read" && it.subject == changed);
        assert_eq!(reads.count(), 1);

        sites.network.clear_rules();
        sites.sync().await;
        sites.assert_equal();
    })
}

#[test]
fn a_partition_that_rests_for_less_than_a_scan_is_protected() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let directory = east.create_partitioned("t", TableKind::External, &["0", "hot"]);
        sites.sync().await;
        overwrite_when_listed(sites, directory);

        for _ in 0..3 {
            let before = east.rows("t");
            sites.sync().await;
            assert!(west.rows("t") > before, "{:?} is not newer than {before:?}", west.rows("t"));
        }
    })
}

#[test]
fn a_rolling_window_keeps_a_recovery_point() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let days = Vec::from_iter((1..=20).map(|day| day.to_string()));
        east.create_partitioned("t", TableKind::External, &Vec::from_iter(days.iter().map(String::as_str)));
        sites.sync().await;
        whenever(
            sites,
            |it| ["partition_names", "list"].contains(&it.call),
            |east, day| {
                east.add_partitions("t", &[&(day + 20).to_string()]);
                east.purge_partition("t", &format!("p={day}"));
            },
        );

        for _ in 0..7 {
            let before = east.rows("t");
            assert!(sites.sync().await.loaded("partitionsAdded") > 0);
            let (live, copied) = (east.rows("t"), west.rows("t"));
            assert!(before.iter().all(|row| copied.contains(row) || !live.contains(row)), "{before:?} {copied:?}");
        }
        sites.network.clear_rules();
        sites.sync().await;
        sites.assert_equal();
    })
}

#[test]
fn a_partition_that_the_standby_never_had_is_missed_aloud_when_it_moves_unseen() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        east.create_partitioned("a", TableKind::External, &[]);
        east.create_partitioned("b", TableKind::External, &["0"]);
        sites.sync().await;
        east.add_partition_at("b", "p=1", "s3a://east/external/landing");
        east.write("s3a://east/external/landing", ROW);
        // The scan has read the names of `a` when the partition goes there.
        let mut calls = 0;
        let is_due = move |it: &Request| {
            *it.site == *"east" && it.call == "partition_names" && it.subject.ends_with(".b") && {
                calls += 1;
                calls == 2
            }
        };
        let site = east.clone();
        sites.network.once(is_due, move || {
            site.add_partition_at("a", "p=1", "s3a://east/external/landing");
            site.drop_partition("b", "p=1");
        });

        sites.run(Action::Dump, 0).await;
        let told = sites.run(Action::Load, 3).await;
        assert_says(told.unprotected()["b"], "rows may have moved unseen");
        sites.sync().await;
        assert_eq!(west.rows("a"), ["a"]);
    })
}

#[test]
fn an_old_snapshot_that_expires_at_any_moment_holds_nothing() {
    for call in ["stat", "list", "read"] {
        simulate(async {
            let sites @ Sites { east, west, .. } = &sites();
            east.create_with("t", &[], &[("table_type", "ICEBERG")]);
            let old = east.commit_snapshot("t", 1, History::Keep);
            east.commit_snapshot("t", 2, History::Keep);
            let site = east.clone();
            let is_due = move |it: &Request| {
                it.call == call
                    && it.subject.starts_with("s3a://east/external")
                    && (call != "read" || it.subject.contains("/data/"))
            };
            let expiry = sites.network.once(is_due, move || {
                site.commit_snapshot("t", 3, History::Expire);
                old.iter().for_each(|file| site.bucket.delete(file));
            });

            sites.run(Action::Dump, 0).await;
            sites.run(Action::Load, 0).await;
            assert!(expiry.has_come());
            assert_eq!(west.rows("t"), ["r2"], "{call}");
            sites.sync().await;
            sites.assert_equal();
        })
    }
}

#[test]
fn a_write_with_no_event_is_soon_found_in_a_partition_that_changed_lately() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        east.create_partitioned("t", TableKind::External, &["cold"]);
        let follower = follow(sites, "1h").await;
        east.add_partitions("t", &["hot"]);
        follower.until_equal().await;

        ["t/p=cold", "t/p=hot"]
            .iter()
            .for_each(|place| east.write(&east.location(place), &[("silent", &format!("{place}\n"))]));
        tokio::time::sleep(Duration::from_secs(10)).await;
        assert_eq!(west.rows("t"), ["cold", "hot", "t/p=hot"]);
        follower.stop().await;
    })
}

#[test]
fn a_partition_that_is_copied_before_the_scan_gets_its_definition_too() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let directory = east.create_partitioned("t", TableKind::External, &["0", "hot"]);
        sites.sync().await;
        overwrite_when_listed(sites, directory);
        sites.sync().await;

        east.alter_partition("t", "p=hot", |it| set_option(it, "field.delim", "|"));
        sites.sync().await;
        assert_eq!(option(&west.table("t").partitions["p=hot"], "field.delim"), "|");
    })
}

/// The partition `p=1` changes between the glance and the scan. Gives why its table is unprotected.
async fn reason_after(sites: &Sites, write: impl FnOnce(&Site, &str) + Send + 'static) -> String {
    let (site, directory) = (sites.east.clone(), sites.east.location("t/p=1"));
    let lists = |it: &Request| *it.site == *"east" && it.call == "list" && it.subject.ends_with("/t/");
    sites.network.once(nth(2, lists), move || write(&site, &directory));
    sites.run(Action::Dump, 0).await;
    sites.run(Action::Load, 3).await.unprotected()["t"].to_owned()
}

#[test]
fn a_partition_that_loses_a_file_which_the_standby_never_had_is_named() {
    simulate(async {
        let sites @ Sites { east, .. } = &sites();
        east.create_partitioned("t", TableKind::External, &["0", "1"]);
        sites.sync().await;
        east.write(&east.location("t/p=1"), ROW);
        let reason = reason_after(sites, |east, directory| east.bucket.delete(&format!("{directory}/f"))).await;
        assert_says(&reason, "rows may have moved unseen");
    })
}

#[test]
fn a_partition_that_loses_one_file_and_gains_another_is_named() {
    simulate(async {
        let sites @ Sites { east, .. } = &sites();
        east.create_partitioned("t", TableKind::External, &["0", "1"]);
        sites.sync().await;
        let replace = |east: &Site, directory: &str| {
            east.write(directory, ROW);
            east.bucket.delete(&format!("{directory}/part-0"));
        };
        assert_says(&reason_after(sites, replace).await, "rows may have moved unseen");
    })
}

#[test]
fn a_cycle_on_events_does_not_load_a_partition_that_is_half_deleted() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let directory = east.create_partitioned("t", TableKind::External, &["0"]) + "/p=1";
        let (follower, site) = (follow(sites, "1h").await, east.clone());
        let dropped = sites.network.once(
            |it| it.call == "list" && it.subject.ends_with("/t/p=1/"),
            move || {
                site.drop_partition("t", "p=1");
                site.bucket.delete(&format!("{directory}/a"));
            },
        );
        east.add_partition("t", "p=1", &[("a", "a\n"), ("b", "b\n")]);
        east.add_partitions("t", &["2"]);

        follower.until(|| west.rows("t").len() > 1).await;
        assert_eq!((dropped.has_come(), west.rows("t")), (true, vec!["0".into(), "2".into()]));
        follower.stop().await;
    })
}

#[test]
fn a_file_that_was_copied_after_the_glance_and_is_gone_by_the_scan_stays() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let table = east.create_partitioned("t", TableKind::External, &["0", "hot"]);
        sites.sync().await;
        overwrite_when_listed(sites, table.clone());
        sites.sync().await;
        sites.network.clear_rules();
        let lists = |end: &'static str| {
            move |it: &Request| *it.site == *"east" && it.call == "list" && it.subject.ends_with(end)
        };
        let [(writer, new), (remover, gone)] = [(); 2].map(|()| (east.clone(), format!("{table}/p=hot/new")));
        sites.network.once(lists("/p=hot/"), move || writer.bucket.put(&new, "new\n"));
        sites.network.once(nth(2, lists("/t/")), move || remover.bucket.delete(&gone));

        sites.sync().await;
        assert!(west.rows("t").contains(&"new".into()));
        for _ in 0..2 {
            sites.sync().await;
        }
        sites.assert_equal();
    })
}
