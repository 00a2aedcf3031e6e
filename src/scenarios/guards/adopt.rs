//! `adopt` takes over a standby that was filled by other means, and destroys nothing in it.

use crate::scenarios::support::*;

fn adopting() -> Sites {
    let mut sites = sites();
    sites.west.create_database();
    sites.set("adopt", json!(true));
    sites
}

#[test]
fn only_what_is_missing_is_copied() {
    simulate(async {
        let sites = adopting();
        let Sites { east, west, .. } = &sites;
        for site in [east, west] {
            site.create_table("t", &[("equal", "a\n")]);
            site.create_partitioned("parts", TableKind::External, &["1", "2"]);
        }
        east.write(&east.location("t"), &[("missing", "b\n")]);
        east.add_partitions("parts", &["3"]);
        east.create_table("new", &[("f", "c\n")]);
        let before = west.versions(&west.root());

        let told = sites.sync().await;

        sites.assert_equal();
        assert_eq!(told.loaded("filesCopied"), 3);
        let mut after = west.versions(&west.root());
        after.retain(|path, _| before.contains_key(path));
        assert_eq!(after, before);
        assert_eq!(sites.files_read_by_sync().await, [].into());
    })
}

#[test]
fn a_file_of_the_same_size_and_other_content_needs_approval_and_is_kept() {
    simulate(async {
        let sites = adopting();
        sites.east.create_table("t", &[("f", "east\n")]);
        sites.west.create_table("t", &[("f", "west\n")]);

        let waiting = sites.run(Action::Sync, 5).await;
        sites.west.assert_holds("t", &[("f", "west\n")]);

        sites.approve(&waiting).await;
        sites.assert_equal();
        sites.west.assert_kept("quarantine", &["west\n"]);
    })
}

#[test]
fn other_definitions_partitions_and_files_need_approval_and_are_kept() {
    simulate(async {
        let sites = adopting();
        let Sites { east, west, .. } = &sites;
        for site in [east, west] {
            site.create_with("t", ROW, &[("comment", &format!("written at {}", site.name))]);
            site.create_partitioned("parts", TableKind::External, &[]);
        }
        west.write(&west.location("t"), &[("extra", "an extra file")]);
        west.add_partition("parts", "p=only_west", &[("f", "an extra partition")]);

        sites.approve(&sites.sync_needing_approval().await).await;

        sites.assert_equal();
        west.assert_kept("quarantine", &["an extra file", "an extra partition"]);
        assert!(west.quarantine_mentions("written at west"));
        assert!(west.quarantine_mentions("only_west"));
    })
}

#[test]
fn a_transactional_table_with_other_rows_under_the_same_write_ids_is_replaced() {
    simulate(async {
        let sites = adopting();
        sites.east.create_transactional("t", TableKind::InsertOnly, &["east"]);
        sites.west.create_transactional("t", TableKind::InsertOnly, &["west", "west"]);

        sites.approve(&sites.run(Action::Sync, 5).await).await;

        assert_eq!(sites.west.rows("t"), ["east"]);
        sites.west.assert_kept("quarantine", &["1 west\n", "2 west\n"]);
    })
}

#[test]
fn a_table_that_only_the_standby_has_is_left_alone() {
    simulate(async {
        let sites = adopting();
        sites.east.create_table("t", ROW);
        let directory = sites.west.create_table("theirs", &[("f", "theirs")]);
        let theirs = || (sites.west.table("theirs"), sites.west.versions(&directory));
        let before = theirs();

        sites.sync().await;
        sites.sync().await;

        sites.assert_equal_but(&["theirs"]);
        assert_eq!(theirs(), before);
    })
}
