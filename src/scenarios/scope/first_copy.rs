//! The primary's users go on with their DDL during the first copy, and the standby catches up.

use crate::scenarios::support::*;

const MOMENTS: [fn(&Request) -> bool; 3] = [
    |request| request.call == "tables",
    |request| request.call == "list" && request.subject.contains(".db/"),
    |request| request.call == "read" && request.subject.ends_with("/f"),
];

fn change(east: &Site) {
    for (old, new) in [("renamed", "new_name"), ("leaves", "out_left"), ("out_enters", "entered")] {
        east.rename_table(old, new);
    }
    east.drop_table("dropped");
    east.drop_table("remade");
    east.create_managed("remade", &[("g", "the second")]);
    east.purge_partition("parts", "p=1");
    east.add_partitions("parts", &["3"]);
}

#[test]
fn ddl_during_the_first_copy_is_caught_up() {
    simulate(async {
        for (primary, moment) in [Hive::V3, Hive::V4].into_iter().flat_map(|hive| MOMENTS.map(|moment| (hive, moment)))
        {
            let mut sites = Sites::new(primary, Hive::V4);
            sites.set("tables/exclude", json!("out_.*"));
            let (east, west) = (sites.east.clone(), &sites.west);
            for name in ["untouched", "renamed", "dropped", "remade", "leaves", "out_enters"] {
                east.create_managed(name, &[("f", name)]);
            }
            east.create_partitioned("parts", TableKind::Managed, &["1", "2"]);
            let changed = sites.network.once(move |it| &*it.site == "east" && moment(it), move || change(&east));

            let first = sites.attempt(Action::Sync).await;

            assert!(changed.has_come() && [0, 3].contains(&first.code), "{}", first.json);
            west.assert_holds("untouched", &[("f", "untouched")]);
            // A table whose directory moved away under the cycle must not be published as an empty one.
            for name in west.table_names().iter().filter(|name| *name != "parts") {
                assert!(!west.rows(name).is_empty(), "{name}");
            }

            sites.sync().await;
            assert_eq!(west.table_names(), ["entered", "new_name", "parts", "remade", "untouched"]);
            sites.assert_equal_but(&["out_left"]);
            west.assert_no_leftovers();
        }
    })
}
