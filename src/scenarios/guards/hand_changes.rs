//! What someone wrote at the standby is never overwritten unasked, and never lost.

use crate::scenarios::support::*;

async fn synced() -> Sites {
    let sites = sites();
    sites.east.create_table("orders", ROW);
    sites.east.create_partitioned("parts", TableKind::External, &["1"]);
    sites.sync().await;
    sites
}

async fn repair(sites: &Sites, table: &str) {
    let waiting = sites.sync_needing_approval().await;
    assert_says(waiting.question(), table);
    sites.approve(&waiting).await;
    sites.assert_equal();
}

#[test]
fn a_file_rewritten_by_hand_is_noticed_though_the_primary_is_quiet() {
    simulate(async {
        let sites = synced().await;
        sites.west.write(&sites.west.location("orders"), &[("f", "Z\n")]);

        repair(&sites, "orders").await;

        sites.west.assert_kept("quarantine", &["Z\n"]);
    })
}

#[test]
fn a_definition_changed_by_hand_goes_to_quarantine() {
    simulate(async {
        let sites = synced().await;
        sites.west.change_columns("orders", &[("line", "string"), ("added_by_hand", "string")]);

        repair(&sites, "orders").await;

        assert!(sites.west.quarantine_mentions("added_by_hand"));
    })
}

#[test]
fn partitions_added_or_changed_by_hand_go_to_quarantine() {
    simulate(async {
        let sites = synced().await;
        sites.west.add_partition("parts", "p=added_by_hand", &[("f", "theirs\n")]);
        sites.west.alter_partition("parts", "p=1", |it| it.set_parameter("note", "changed_by_hand"));

        repair(&sites, "parts").await;

        sites.west.assert_kept("quarantine", &["theirs\n"]);
        assert!(sites.west.quarantine_mentions("added_by_hand"));
        assert!(sites.west.quarantine_mentions("changed_by_hand"));
    })
}

#[test]
fn a_table_made_by_hand_goes_to_quarantine_when_the_primary_takes_its_name() {
    simulate(async {
        let sites = synced().await;
        sites.west.create_with("clash", &[("f", "theirs")], &[("comment", "made_by_hand")]);
        sites.east.create_table("clash", &[("f", "ours")]);

        repair(&sites, "clash").await;

        sites.west.assert_kept("quarantine", &["theirs"]);
        assert!(sites.west.quarantine_mentions("made_by_hand"));
    })
}

#[test]
fn a_table_that_only_the_standby_has_needs_approval_and_goes_to_quarantine() {
    simulate(async {
        let sites = synced().await;
        sites.west.create_with("theirs", &[("f", "theirs")], &[("comment", "made_by_hand")]);

        repair(&sites, "theirs").await;

        sites.west.assert_kept("quarantine", &["theirs"]);
        assert!(sites.west.quarantine_mentions("made_by_hand"));
    })
}

#[test]
fn a_drop_at_the_primary_does_not_take_a_file_written_by_hand_with_it() {
    simulate(async {
        let sites = synced().await;
        sites.west.write(&sites.west.location("orders"), &[("theirs", "by hand")]);
        sites.east.drop_table("orders");

        repair(&sites, "orders").await;

        sites.west.assert_kept("quarantine", &["by hand"]);
    })
}

#[test]
fn an_approval_does_not_cover_what_was_written_after_it_was_asked_for() {
    simulate(async {
        let sites = synced().await;
        let west = &sites.west;
        west.write(&west.location("orders"), &[("first", "first")]);
        let waiting = sites.sync_needing_approval().await;
        west.write(&west.location("parts/p=1"), &[("second", "second")]);

        sites.run_approved(Action::Sync, &waiting, 5).await;

        west.assert_holds("parts/p=1", &[("part-0", "1\n"), ("second", "second")]);
    })
}

#[test]
fn a_write_to_a_transactional_table_goes_to_quarantine_and_frees_its_id() {
    simulate(async {
        for standby in [Hive::V3, Hive::V4] {
            let sites = Sites::new(Hive::V3, standby);
            let Sites { east, west, .. } = &sites;
            east.create_transactional("ledger", TableKind::InsertOnly, &["a"]);
            sites.sync().await;
            west.insert("ledger", "theirs").commit();
            west.insert("ledger", "aborted").abort();

            repair(&sites, "ledger").await;
            west.assert_kept("quarantine", &["2 theirs\n"]);

            east.insert("ledger", "b").commit();
            east.insert("ledger", "c").commit();
            sites.sync().await;
            assert_eq!(west.rows("ledger"), ["a", "b", "c"]);
        }
    })
}
