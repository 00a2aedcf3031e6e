//! A database's life in whole cycles, and in their two halves run apart.

use crate::scenarios::support::*;

/// They are as they stand in a partition's name.
const ODD_VALUES: [&str; 10] =
    ["12%3A30", "a%2Fb", "100%25", "%253A", "k%3Dv", "a+b", "two words", "żółć 日本", "%231", "a%3Fb"];

fn fill(site: &Site) {
    site.create_table("plain", &[("grows", "a\n"), ("goes", "b\n"), ("same size", "c\n"), ("empty", "")]);
    site.create_managed("owned", &[("f", "d\n")]);
    site.create_table("doomed", &[("f", "e\n")]);
    site.create_table("no_files", &[]);
    site.create(&site.define("parts", TableKind::External, &["p", "q"]));
    for value in ODD_VALUES {
        site.add_partition("parts", &format!("p={value}/q=old"), &[("f", "x\n")]);
    }
}

fn change_definitions(site: &Site) {
    for value in ODD_VALUES {
        site.add_partition("parts", &format!("p=new/q={value}"), &[("f", "y\n")]);
    }
    ODD_VALUES[1..].iter().for_each(|value| site.drop_partition("parts", &format!("p={value}/q=old")));
    site.change_columns("parts", &[("line", "string"), ("added", "string")]);
    site.drop_table("doomed");
}

fn change_files_with_no_event(site: &Site) {
    let plain = site.location("plain");
    site.write(&plain, &[("grows", "a\nf\n"), ("same size", "C\n"), ("new", "g\n")]);
    site.bucket.delete(&format!("{plain}/goes"));
    site.write(&site.location("owned"), &[("f", "D\n")]);
    site.write(&site.location("parts/p=12%3A30/q=old"), &[("f", "X\n")]);
}

fn markers(west: &Site, number: u64) -> Vec<&str> {
    let names = west.bucket.files(&format!("{}/dumps/{number:010}", west.bookkeeping()));
    ["_dumpmetadata", "_finished_dump", "_finished_load"].into_iter().filter(|it| names.contains_key(*it)).collect()
}

#[test]
fn the_standby_follows_every_kind_of_change() {
    simulate(async {
        for (primary, standby) in EVERY_PAIRING {
            let sites = Sites::new(primary, standby);
            let Sites { east, west, .. } = &sites;
            let has_log = primary == Hive::V3;
            if !has_log {
                east.turn_log_off();
            }
            fill(east);

            let first = sites.sync().await.json;
            sites.assert_equal();
            assert_eq!(json!([first["primary"], first["standby"], first["epoch"]]), json!(["east", "west", 1]));
            assert_eq!(first.get("lastEventId").is_some(), has_log);
            assert_eq!(west.database_entry().unwrap().definition.parameter("repl.target.for"), Some("true"));
            sites.assert_settled().await;

            let doomed = west.location("doomed");
            change_definitions(east);
            sites.sync().await;
            sites.assert_equal();
            assert_eq!(west.texts(&doomed), [].into());

            change_files_with_no_event(east);
            assert_eq!(sites.sync().await.loaded("filesCopied"), 5);
            sites.assert_equal();
            sites.assert_settled().await;
            sites.run(Action::Verify { checksum: true }, 0).await;

            assert_eq!(west.rows("plain"), ["C", "a", "f", "g"]);
            assert_eq!(west.rows("owned"), ["D"]);
            assert_eq!(west.rows("parts").concat(), "Xyyyyyyyyyy");
        }
    })
}

#[test]
fn more_partitions_than_one_batch_travel_in_few_calls() {
    simulate(async {
        let sites = Sites::new(Hive::V4, Hive::V4);
        sites.east.create_partitioned("t", TableKind::External, &[]);
        (0..700).for_each(|n| drop(sites.east.add_partition("t", &format!("p={n}"), ROW)));

        sites.sync().await;

        sites.assert_equal();
        assert!(sites.network.take_requests().iter().filter(|it| it.server == Server::Catalog).count() < 100);
    })
}

#[test]
fn a_table_that_is_dropped_and_made_again_keeps_nothing_old() {
    simulate(async {
        let sites = sites();
        let old = sites.east.create_table("t", &[("old", "a\n")]);
        sites.sync().await;
        sites.east.drop_table("t");
        sites.east.bucket.delete(&format!("{old}/old"));
        sites.east.create_partitioned("t", TableKind::External, &["1"]);

        sites.sync().await;

        sites.assert_equal();
    })
}

#[test]
fn a_dump_changes_nothing_until_it_is_loaded() {
    simulate(async {
        let sites = sites();
        let west = &sites.west;
        sites.east.create_table("t", ROW);

        let dumped = sites.run(Action::Dump, 0).await.json;

        assert_eq!(dumped["lastDump"]["location"], west.bookkeeping() + "/dumps/0000000001");
        assert_eq!(dumped.get("completeAsOf"), None);
        assert_eq!(markers(west, 1), ["_dumpmetadata", "_finished_dump"]);
        assert!(west.tables().is_empty());

        let loaded = sites.run(Action::Load, 0).await.json;

        sites.assert_equal();
        assert_eq!(markers(west, 1), ["_dumpmetadata", "_finished_dump", "_finished_load"]);
        assert_eq!(loaded.get("completeAsOf"), Some(&dumped["lastDump"]["startTime"]));

        let before = west.snapshot();
        sites.run(Action::Load, 0).await;
        assert_eq!(west.snapshot(), before);

        sites.east.create_table("u", ROW);
        assert_eq!(sites.sync().await.loaded("number"), 2);
        assert!(markers(west, 2).contains(&"_finished_load"));
    })
}

#[test]
fn sync_does_not_stop_at_a_dump_that_was_left_over() {
    simulate(async {
        let sites = sites();
        sites.east.create_table("early", ROW);
        sites.run(Action::Dump, 0).await;
        sites.east.create_table("late", ROW);

        sites.sync().await;

        sites.assert_equal();
    })
}

#[test]
fn a_file_that_changes_after_the_dump_leaves_a_whole_version() {
    simulate(async {
        for is_deleted in [false, true] {
            let sites = sites();
            let Sites { east, west, .. } = &sites;
            let directory = east.create_table("t", &[("a", "v1\n"), ("b", "v1\n")]);
            let first = east.texts(&directory);
            sites.sync().await;
            east.write(&directory, &[("a", "v2\n"), ("b", "v2\n")]);
            sites.run(Action::Dump, 0).await;
            east.write(&directory, &[("b", "v3\n"), ("c", "v3\n")]);
            if is_deleted {
                east.bucket.delete(&format!("{directory}/b"));
            }

            let found = (sites.attempt(Action::Load).await.code, west.texts(&west.location("t")));

            assert!([(3, first), (0, east.texts(&directory))].contains(&found), "{found:?}");
            sites.sync().await;
            sites.assert_equal();
        }
    })
}
