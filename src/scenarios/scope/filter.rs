//! `tables.include` and `tables.exclude` choose tables as Hive's patterns do, and may be edited at any time.

use crate::scenarios::support::*;

#[test]
fn patterns_match_whole_names_in_any_case_and_exclude_wins() {
    simulate(async {
        let mut sites = sites();
        for name in ["orders", "orders_2026", "old_orders", "orders_tmp", "items", "items2"] {
            sites.east.create_table(name, &[("f", name)]);
        }
        sites.set("tables", json!({"include": "ORDERS.*|items", "exclude": ".*_Tmp|order"}));

        sites.sync().await;

        assert_eq!(sites.west.table_names(), ["items", "orders", "orders_2026"]);
        sites.assert_equal_but(&["old_orders", "orders_tmp", "items2"]);
        sites.west.assert_no_leftovers();
    })
}

#[test]
fn an_edited_filter_copies_what_enters_and_drops_what_leaves() {
    simulate(async {
        let mut sites = sites();
        for name in ["stays", "leaves", "enters"] {
            sites.east.create_table(name, &[("f", name)]);
        }
        sites.set("tables/exclude", json!("enters"));
        sites.sync().await;
        let before = sites.east.snapshot();

        sites.set("tables/exclude", json!("leaves"));
        let read = sites.files_read_by_sync().await;

        assert_eq!(sites.west.table_names(), ["enters", "stays"]);
        assert_eq!(read, [sites.east.location("enters") + "/f"].into());
        sites.west.assert_kept("trash", &["leaves"]);
        sites.west.assert_no_leftovers();

        sites.set("tables", json!(null));
        sites.sync().await;
        sites.assert_equal();
        assert_eq!(sites.east.snapshot(), before);
    })
}

#[test]
fn a_rename_is_judged_by_the_old_filter_before_and_the_new_one_after() {
    simulate(async {
        let mut sites = sites();
        let renames = [("a_follows", "b_follows"), ("a_left", "a_behind"), ("b_joins", "b_in"), ("b_never", "a_never")];
        for (name, _) in renames {
            sites.east.create_managed(name, &[("f", name)]);
        }
        sites.set("tables/include", json!("a_.*"));
        sites.sync().await;
        renames.iter().for_each(|(old, new)| sites.east.rename_table(old, new));

        sites.set("tables/include", json!("b_.*"));
        let read = sites.files_read_by_sync().await;

        assert_eq!(sites.west.table_names(), ["b_follows", "b_in"]);
        assert_eq!(read, [sites.east.location("b_in") + "/f"].into());
        sites.assert_equal_but(&["a_behind", "a_never"]);
        sites.west.assert_no_leftovers();
    })
}
