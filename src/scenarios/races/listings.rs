//! No row is missed, wherever in a scan a writer merges or moves it.

use super::writers::*;
use crate::fault::Kind;
use crate::scenarios::failover::steps::unprotected_names;
use crate::scenarios::support::*;

/// A scan lists the primary twice.
const PASSES: [usize; 2] = [1, 2];

/// Runs one dump, in which the writer acts, and its load. A `sync` would hide a miss, by going on to another cycle.
async fn one_cycle(
    sites: &Sites,
    moment: impl FnMut(&Request) -> bool + Send + 'static,
    write: impl FnOnce(&Site) + Send + 'static,
) -> Told {
    let east = sites.east.clone();
    let written = sites.network.once(moment, move || write(&east));
    sites.attempt(Action::Dump).await;
    assert!(written.has_come());
    sites.attempt(Action::Load).await
}

/// A row of the primary's may be missing only if it is new and its table is named, and then only until the next cycle.
async fn assert_one_cycle_is_true(
    sites: &Sites,
    moment: impl FnMut(&Request) -> bool + Send + 'static,
    write: impl FnOnce(&Site) + Send + 'static,
) {
    let (held, before) = (rows(&sites.east), rows(&sites.west));
    let told = one_cycle(sites, moment, write).await;
    for (row, table) in &held {
        let is_excused = !before.contains_key(row) && told.unprotected().contains_key(&**table);
        assert!(is_excused || rows(&sites.west).contains_key(row), "{row} is missing: {}", told.json);
    }
    sites.sync().await;
    held.keys().for_each(|row| assert!(rows(&sites.west).contains_key(row), "{row} is missing"));
}

#[test]
fn a_compaction_between_two_pages_costs_no_row() {
    const PAGE: usize = 30;
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let directory = east.create_table("t", &[]);
        east.bucket.set_page_size(PAGE);
        (0..PAGE).for_each(|n| east.write(&directory, &[(&format!("filler-{n}"), "")]));

        for (turn, (is_replicated, pass)) in [(true, 1), (true, 2), (false, 1), (false, 2)].into_iter().enumerate() {
            let parts: Vec<_> = (0..20).map(|n| format!("part-{turn}-{n}")).collect();
            parts.iter().for_each(|part| east.write(&directory, &[(part, part)]));
            if is_replicated {
                sites.sync().await;
            }
            let has_all = || parts.iter().all(|row| rows(west).contains_key(row));
            let (prefix, directory, parts) = (format!("{directory}/"), directory.clone(), parts.clone());
            let turns_page =
                move |it: &Request| it.call == "list" && it.subject.starts_with(&prefix) && it.subject != prefix;

            let told = one_cycle(sites, nth(pass, turns_page), move |east| {
                east.write(&directory, &[(&format!("compacted-{turn}"), &parts.join("\n"))]);
                parts.iter().for_each(|part| east.bucket.delete(&format!("{directory}/{part}")));
                east.write(&directory, &[(&format!("part-new-{turn}"), "new\n")]);
            })
            .await;

            assert!(has_all() || (told.unprotected().contains_key("t") && !is_replicated), "turn {turn}");
            sites.sync().await;
            assert!(has_all(), "turn {turn}");
        }
    })
}

#[test]
fn an_overwrite_between_two_pages_never_leaves_old_and_new_rows_together() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let directory = east.create_table("t", &[("a-old", "old\n"), ("z-empty", "")]);
        east.bucket.delete(&format!("{directory}/"));
        east.bucket.set_page_size(1);
        sites.sync().await;
        let after_old = format!("{directory}/a-old");
        let turns_page = move |it: &Request| it.call == "list" && it.subject == after_old;

        let told = one_cycle(sites, nth(2, turns_page), move |east| {
            east.bucket.delete(&format!("{directory}/a-old"));
            east.write(&directory, &[("b-new", "new\n")]);
        })
        .await;

        assert_eq!(west.rows("t"), ["old"]);
        assert!(told.unprotected().contains_key("t"));
        sites.sync().await;
        assert_eq!(west.rows("t"), ["new"]);
    })
}

fn into_a_table(east: &Site, source: &str) {
    move_file(east, source, &format!("{}/moved", east.directory("live")));
}

fn into_a_new_table(east: &Site, source: &str) {
    move_file(east, source, &format!("{}/moved", east.create_table("fresh", &[])));
}

fn into_a_new_partition(east: &Site, source: &str) {
    move_file(east, source, &format!("{}/moved", east.add_partition("days", "p=new", &[])));
}

#[test]
fn a_file_that_moves_to_a_table_that_was_read_already_is_in_one_of_them() {
    let writers = [into_a_table, into_a_new_table, into_a_new_partition];
    for (pass, writer) in PASSES.into_iter().flat_map(|pass| writers.map(|writer| (pass, writer))) {
        simulate(async {
            let mut sites = sites();
            sites.set("files/parallelism", json!(1));
            sites.east.create_partitioned("days", TableKind::External, &[]);
            sites.east.create_table("live", &[("f", "1,live\n")]);
            let staging = sites.east.create_table("staging", &[("old", "2,replicated\n")]);
            sites.sync().await;
            sites.east.write(&staging, &[("also new", "3,new\n")]);

            let moment = nth(pass, lists(&staging));
            assert_one_cycle_is_true(&sites, moment, move |east| writer(east, &format!("{staging}/old"))).await;
        })
    }
}

#[test]
fn a_file_that_moves_out_of_a_new_partition_elsewhere_is_not_missed() {
    const FAR: &str = "s3a://east/far/sales";
    for pass in PASSES {
        simulate(async {
            let sites @ Sites { east, .. } = &sites();
            east.create_table("live", &[("f", "1,live\n")]);
            east.create_partitioned("staging", TableKind::External, &[]);
            east.write(FAR, &[("f", "2,far\n")]);
            east.add_partition_at("staging", "p=1", FAR);

            let write = |east: &Site| into_a_new_table(east, &format!("{FAR}/f"));
            assert_one_cycle_is_true(sites, nth(pass, lists(FAR)), write).await;
        })
    }
}

#[test]
fn a_partition_that_is_handed_to_a_table_that_was_read_already_is_in_one_of_them() {
    simulate(async {
        let sites = sites();
        sites.east.create_partitioned("staging", TableKind::External, &["1"]);
        sites.sync().await;

        let asks_east = |call| move |it: &Request| &*it.site == "east" && it.call == call;
        assert_one_cycle_is_true(&sites, after(asks_east("function_names"), asks_east("partition_names")), |east| {
            east.create_as("live", TableKind::External, &[], |it| it.set_location(&east.location("staging/p=1")));
            east.drop_partition("staging", "p=1");
        })
        .await;
    })
}

#[test]
fn a_file_that_is_loaded_into_a_transactional_table_is_in_one_of_them() {
    for pass in PASSES {
        simulate(async {
            let sites = sites();
            sites.east.create_transactional("ledger", TableKind::InsertOnly, &[]);
            let staging = sites.east.create_table("staging", &[("f", "1,a\n")]);
            sites.sync().await;

            assert_one_cycle_is_true(&sites, nth(pass, lists(&staging)), move |east| {
                east.insert("ledger", "1,a").commit();
                east.bucket.delete(&format!("{staging}/f"));
            })
            .await;
        })
    }
}

#[test]
fn a_writer_that_only_adds_never_holds_a_table() {
    simulate(async {
        let sites = sites();
        let (east, mut count) = (sites.east.clone(), 0);
        let directory = east.create_table("t", &[("m", "0,old\n")]);
        let days = east.create_partitioned("days", TableKind::External, &[]);
        sites.network.rule(move |request| {
            count += 1;
            if lists(&directory)(request) {
                east.write(&directory, &[(&format!("a{count}"), "1,a\n"), (&format!("z{count}"), "2,z\n")]);
                east.write(&directory, &[("_SUCCESS", ""), (".lock", "")]);
            }
            if lists(&days)(request) {
                east.add_partition("days", &format!("p={count}"), &[("f", "3,day\n")]);
            }
            None
        });

        assert_eq!(sites.sync().await.json["lastDump"]["number"], 1);
        assert_eq!(Vec::from_iter(rows(&sites.west).into_keys()), ["0,old", "1,a", "2,z", "3,day"]);
    })
}

#[test]
fn a_file_that_moves_to_a_table_whose_copy_fails_stays_where_it_was() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let (live, staging) = (east.create_table("live", &[]), east.create_table("staging", &[("f", "1,a\n")]));
        let other = east.create_table("other", &[("f", "2,other\n")]);
        sites.sync().await;
        move_file(east, &format!("{staging}/f"), &format!("{live}/renamed"));
        east.bucket.delete_below(&other);
        fail(sites, Kind::Refused, move |it| it.call != "list" && it.subject.starts_with(&live));

        assert_eq!(unprotected_names(&sites.run(Action::Sync, 3).await), ["live", "staging"]);
        assert_eq!(json!(rows(west)), json!({"1,a": "staging"}));
    })
}
