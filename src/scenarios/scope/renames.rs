//! Renames within and across the filter end the same with events, with expired events and with no log.

use crate::scenarios::support::*;
use std::collections::BTreeSet;

/// Each table starts with a file that holds its first name. Names that begin with `in_` are in scope.
const RENAMES: &[&[(&str, &str)]] = &[
    &[("in_old", "in_new")],
    &[("in_first", "in_second"), ("in_second", "in_third")],
    &[("in_left", "out_swap"), ("in_right", "in_left"), ("out_swap", "in_right")],
    &[("in_today", "in_yesterday"), ("in_tomorrow", "in_today")],
    &[("in_away", "out_away"), ("out_away", "in_back")],
    &[("out_old", "out_new")],
    &[("out_staged", "in_published")],
    &[("out_busy", "in_busy")],
    &[("out_doomed", "in_doomed")],
    &[("out_twice", "in_once"), ("in_once", "in_twice")],
    &[("out_visitor", "in_visitor"), ("in_visitor", "out_again")],
    &[("in_retired", "out_retired")],
    &[("in_live", "out_archived"), ("out_fresh", "in_live")],
];

/// These were in scope before, and are again. Each has its last name and its first.
const FOLLOWED: [(&str, &str); 7] = [
    ("in_new", "in_old"),
    ("in_third", "in_first"),
    ("in_left", "in_right"),
    ("in_right", "in_left"),
    ("in_yesterday", "in_today"),
    ("in_today", "in_tomorrow"),
    ("in_back", "in_away"),
];

/// These came into scope, one of them from another database.
const ENTERED: [(&str, &str); 5] = [
    ("in_published", "out_staged"),
    ("in_busy", "out_busy"),
    ("in_twice", "out_twice"),
    ("in_live", "out_fresh"),
    ("in_immigrant", "in_immigrant"),
];

/// The tables with these first names end out of scope, dropped, or in another database.
const GONE: [&str; 6] = ["out_old", "out_doomed", "out_visitor", "in_retired", "in_live", "in_emigrant"];

#[derive(Clone, Copy, PartialEq)]
enum Log {
    Whole,
    Expired,
    Off,
}

fn fill(east: &Site, other: &Site, kind: TableKind) {
    let mut names = BTreeSet::new();
    for (old, new) in RENAMES.concat() {
        if names.insert(old) {
            east.create_as(old, kind, &[("f", old)], |_| {});
        }
        names.insert(new);
    }
    east.create_as("in_emigrant", kind, &[("f", "in_emigrant")], |_| {});
    other.create_as("in_immigrant", kind, &[("f", "in_immigrant")], |_| {});
    east.create_partitioned("in_parts", kind, &["1", "a%3Ab"]);
}

fn change(east: &Site, other: &Site) {
    RENAMES.concat().iter().for_each(|(old, new)| east.rename_table(old, new));
    east.write(&east.location("in_busy"), &[("later", "written under the new name")]);
    east.alter_table("in_busy", |it| it.set_parameter("comment", "altered under the new name"));
    east.drop_table("in_doomed");
    east.rename_table("in_parts", "in_partitions");
    east.move_table("in_emigrant", other);
    other.move_table("in_immigrant", east);
}

/// Hive moves a managed table's directory when it renames it, and leaves an external one's.
async fn assert_renames_are_followed(primary: Hive, log: Log) {
    for (kind, standby) in
        [(TableKind::Managed, Hive::V4), (TableKind::Managed, Hive::V3), (TableKind::External, Hive::V4)]
    {
        let mut sites = Sites::new(primary, standby);
        sites.set("tables/include", json!("in_.*"));
        // Without identity, most renames count as drops.
        sites.set("deletes/maxTables", json!(100));
        let (east, west, other) = (&sites.east, &sites.west, &sites.east.beside("other"));
        if log == Log::Off {
            east.turn_log_off();
        }
        other.create_database();
        fill(east, other, kind);
        sites.sync().await;
        change(east, other);
        if log == Log::Expired {
            east.metastore.lock().log.expire();
        }

        let read = sites.files_read_by_sync().await;

        for (name, first_name) in FOLLOWED.into_iter().chain(ENTERED) {
            assert_eq!(west.texts(&west.location(name))["f"], first_name);
        }
        west.assert_holds("in_partitions/p=a%3Ab", &[("part-0", "a%3Ab\n")]);
        west.assert_holds("in_busy", &[("f", "out_busy"), ("later", "written under the new name")]);
        let left_out = Vec::from_iter(east.table_names().into_iter().filter(|name| name.starts_with("out_")));
        assert!(west.table_names().iter().all(|name| name.starts_with("in_")));
        sites.assert_equal_but(&Vec::from_iter(left_out.iter().map(String::as_str)));

        assert_eq!(west.data_files().into_iter().find(|(_, text)| GONE.contains(&text.as_str())), None);
        west.assert_kept("trash", &["in_retired"]);
        assert_eq!(west.beside("other").database_entry(), None);
        west.assert_no_leftovers();

        let files =
            |directory: String| east.texts(&directory).into_keys().map(move |path| format!("{directory}/{path}"));
        let needed = BTreeSet::from_iter(ENTERED.iter().flat_map(|(name, _)| files(east.location(name))));
        assert!(read.is_superset(&needed));
        if primary == Hive::V4 || log == Log::Whole {
            assert_eq!(read, needed, "where identity is known, only tables that enter scope cross between the sites");
        }
        sites.run(Action::Verify { checksum: true }, 0).await;
    }
}

#[test]
fn renames_are_followed_by_events() {
    simulate(assert_renames_are_followed(Hive::V3, Log::Whole))
}

#[test]
fn renames_are_followed_by_table_ids() {
    simulate(assert_renames_are_followed(Hive::V4, Log::Off))
}

#[test]
fn renames_are_followed_after_their_events_expired() {
    simulate(assert_renames_are_followed(Hive::V3, Log::Expired))
}

#[test]
fn renames_are_followed_with_no_log() {
    simulate(assert_renames_are_followed(Hive::V3, Log::Off))
}
