//! No write is lost: it is carried over, stops the promotion, or is reported and quarantined.

use super::steps::*;
use crate::scenarios::support::*;
use std::collections::BTreeMap;

const LATE: (&str, &str) = ("late", "2,late\n");

fn create_table(site: &Site) {
    site.create_table("late", &[LATE]);
}

fn add_file(site: &Site) {
    site.write(&site.directory("t"), &[LATE]);
}

fn writes_marker(request: &Request) -> bool {
    stores(request, "/_failover_ready")
}

fn contents(site: &Site) -> BTreeMap<String, BTreeMap<String, String>> {
    site.table_names().into_iter().map(|name| (name.clone(), site.texts(&site.directory(&name)))).collect()
}

#[test]
fn a_write_just_after_the_cut_is_carried_over() {
    let writes: [fn(&Site); 5] = [
        create_table,
        add_file,
        |site| site.write(&site.directory("t"), &[("a", "1,b\n")]),
        |site| site.bucket.delete_below(&site.directory("t")),
        |site| site.drop_table("t"),
    ];
    for (primary, write) in PRIMARIES.into_iter().flat_map(|primary| writes.map(|write| (primary, write))) {
        simulate(async {
            let sites @ Sites { east, west, .. } = &caught_up_from(primary).await;
            let (earlier, writer) = (contents(east), east.clone());
            sites.network.once(writes_marker, move || write(&writer));
            let told = promote(west).run(sites, 0).await;
            assert_eq!(contents(west), contents(east));
            assert_ne!(contents(west), earlier);
            let metadata = told.json["failover"]["metadataLocation"].as_str().unwrap();
            assert_eq!(ready_markers(west), [metadata.replace("_metadata", "_ready")]);
        })
    }
}

#[test]
fn a_commit_and_an_open_writer_during_a_hold_are_drained_again() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        east.create_transactional("journal", TableKind::InsertOnly, &[]);
        promote(west).hold().run(sites, 0).await;
        let id = east.insert("journal", "open").id;
        east.insert("journal", "late").commit();
        promote(west).run(sites, 0).await;
        assert!(!is_open(east, id));
        assert_eq!(west.rows("journal"), ["late"]);
    })
}

#[test]
fn a_restless_primary_fails_it_by_name_and_stays_the_primary() {
    for moment in [writes_record, writes_marker] {
        simulate(async {
            let sites @ Sites { east, west, .. } = &caught_up().await;
            let (directory, writer, mut count) = (east.create_table("busy", &[]), east.clone(), 0);
            sites.network.rule(move |request| {
                if &*request.site == "west" && moment(request) {
                    count += 1;
                    writer.write(&directory, &[(&format!("f{count}"), LATE.1)]);
                }
                None
            });
            let told = promote(west).run(sites, 1).await;
            assert_eq!(phase(&told), "Failed");
            assert!(
                told.json["failover"]["cause"].as_str().unwrap().starts_with("busy kept changing"),
                "{}",
                told.json
            );
            assert_roles(east, west, 1);
            assert!(ready_markers(west).is_empty());

            sites.network.clear_rules();
            sites.sync().await;
            sites.assert_equal();
        })
    }
}

#[test]
fn a_write_after_the_last_check_is_reported_and_quarantined() {
    for primary in PRIMARIES {
        simulate(async {
            let sites @ Sites { east, west, .. } = &caught_up_from(primary).await;
            let (writer, promoted) = (east.clone(), west.clone());
            let demotes =
                move |it: &Request| &*it.site == "east" && it.server == Server::Store && is_primary(&promoted);
            sites.network.once(demotes, move || [add_file, create_table].iter().for_each(|write| write(&writer)));
            promote(west).run(sites, 0).await;
            let waiting = sites.sync_needing_approval().await;
            assert_says(waiting.question(), "changes to late at site east");
            assert_says(waiting.question(), "changes to t at site east");
            sites.approve(&waiting).await;
            sites.assert_equal();
            east.assert_kept("quarantine", &[LATE.1]);
        })
    }
}

#[test]
fn a_writer_that_opens_after_each_abort_is_not_taken_for_rest() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        east.create_transactional("journal", TableKind::InsertOnly, &[]);
        sites.sync().await;
        let (writer, mut is_fenced) = (east.clone(), false);
        sites.network.rule(move |request| {
            is_fenced |= &*request.site == "east" && request.call == "alter_database";
            if is_fenced && &*request.site == "east" && request.call == "tables" {
                drop(writer.insert("journal", "open"));
            }
            None
        });
        let told = promote(west).run(sites, 1).await;
        assert_says(told.json["failover"]["cause"].as_str().unwrap(), "journal kept changing");
        assert_roles(east, west, 1);
    })
}
