//! A cycle that would remove most of a database, or of a large table, waits for approval.

use crate::scenarios::support::*;

fn limited(deletes: serde_json::Value) -> Sites {
    let mut sites = Sites::new(Hive::V4, Hive::V4);
    sites.set("deletes", deletes);
    sites
}

async fn with_tables(sites: &Sites, count: usize) -> Vec<String> {
    let names = Vec::from_iter((0..count).map(|n| format!("t{n:02}")));
    names.iter().for_each(|name| drop(sites.east.create_table(name, &[("f", name)])));
    sites.sync().await;
    names
}

fn drop_tables(sites: &Sites, names: &[String]) {
    names.iter().for_each(|name| sites.east.drop_table(name));
}

async fn with_partitions(sites: &Sites, count: usize) -> Vec<String> {
    let names = Vec::from_iter((0..count).map(|n| format!("p={n}")));
    sites.east.create_partitioned("orders", TableKind::External, &[]);
    names.iter().for_each(|name| drop(sites.east.add_partition("orders", name, &[("f", name)])));
    sites.sync().await;
    names
}

fn drop_partitions(sites: &Sites, names: &[String]) {
    names.iter().for_each(|name| sites.east.drop_partition("orders", name));
}

async fn with_files(sites: &Sites, count: usize) -> Vec<String> {
    let uris = sites.east.fill(&sites.east.create_table("orders", &[]), count);
    sites.sync().await;
    uris
}

fn delete_files(sites: &Sites, uris: &[String]) {
    uris.iter().for_each(|uri| sites.east.bucket.delete(uri));
}

async fn assert_passes(sites: &Sites) {
    sites.sync().await;
    sites.assert_equal();
}

async fn assert_waits_for_orders(sites: &Sites) {
    let waiting = sites.sync_needing_approval().await;
    assert_says(waiting.question(), "orders");
    sites.approve(&waiting).await;
    sites.assert_equal();
}

#[test]
fn dropping_more_than_ten_tables_and_more_than_half_waits() {
    simulate(async {
        let sites = limited(json!(null));
        let names = with_tables(&sites, 21).await;
        drop_tables(&sites, &names[..11]);

        let waiting = sites.sync_needing_approval().await;
        assert_says(waiting.question(), "11");
        assert_eq!(sites.sync_needing_approval().await.token(), waiting.token());

        sites.approve(&waiting).await;
        sites.assert_equal();
        names[..11].iter().for_each(|name| sites.west.assert_kept("trash", &[name]));
    })
}

#[test]
fn dropping_just_half_or_just_ten_tables_does_not_wait() {
    simulate(async {
        let sites = limited(json!(null));
        let names = with_tables(&sites, 22).await;
        for dropped in [&names[..11], &names[11..21]] {
            drop_tables(&sites, dropped);
            assert_passes(&sites).await;
        }
    })
}

#[test]
fn max_tables_sets_the_limit_and_a_token_approves_only_what_it_was_given_for() {
    simulate(async {
        let sites = limited(json!({"maxTables": 1}));
        let names = with_tables(&sites, 8).await;
        drop_tables(&sites, &names[..1]);
        sites.sync().await;

        drop_tables(&sites, &names[1..3]);
        let for_two = sites.sync_needing_approval().await;
        drop_tables(&sites, &names[3..4]);
        let for_three = sites.run_approved(Action::Sync, &for_two, 5).await;
        assert_eq!(sites.west.table_names(), names[1..]);

        sites.approve(&for_three).await;
        sites.assert_equal();
    })
}

#[test]
fn a_filter_that_matches_nothing_waits_and_correcting_it_ends_the_wait() {
    simulate(async {
        let mut sites = limited(json!({"maxTables": 1}));
        with_tables(&sites, 2).await;

        sites.set("tables/include", json!("mistyped"));
        sites.sync_needing_approval().await;

        sites.set("tables", json!(null));
        assert_eq!(sites.sync().await.json.get("approval"), None);
        sites.assert_equal();
    })
}

#[test]
fn renames_do_not_count_as_deletes() {
    simulate(async {
        let sites = limited(json!({"maxTables": 0, "maxPartitions": 0, "maxFiles": 0}));
        sites.east.create_partitioned("old", TableKind::Managed, &["1", "2"]);
        sites.sync().await;

        sites.east.rename_table("old", "new");

        assert_passes(&sites).await;
    })
}

#[test]
fn dropping_more_than_fifty_partitions_and_more_than_half_waits() {
    simulate(async {
        let sites = limited(json!(null));
        drop_partitions(&sites, &with_partitions(&sites, 101).await[..51]);

        assert_waits_for_orders(&sites).await;
    })
}

#[test]
fn dropping_just_half_or_just_fifty_partitions_does_not_wait() {
    simulate(async {
        let sites = limited(json!(null));
        let names = with_partitions(&sites, 102).await;
        for dropped in [&names[..51], &names[51..101]] {
            drop_partitions(&sites, dropped);
            assert_passes(&sites).await;
        }
    })
}

#[test]
fn max_partitions_sets_the_limit() {
    simulate(async {
        let sites = limited(json!({"maxPartitions": 1}));
        let names = with_partitions(&sites, 8).await;
        drop_partitions(&sites, &names[..1]);
        sites.sync().await;

        drop_partitions(&sites, &names[1..3]);

        assert_waits_for_orders(&sites).await;
    })
}

#[test]
fn losing_more_than_fifty_files_and_more_than_half_waits() {
    simulate(async {
        let sites = limited(json!(null));
        delete_files(&sites, &with_files(&sites, 101).await[..51]);

        assert_waits_for_orders(&sites).await;
    })
}

#[test]
fn losing_just_half_or_just_fifty_files_does_not_wait() {
    simulate(async {
        let sites = limited(json!(null));
        let uris = with_files(&sites, 102).await;
        for lost in [&uris[..51], &uris[51..101]] {
            delete_files(&sites, lost);
            assert_passes(&sites).await;
        }
    })
}

#[test]
fn many_small_files_merged_into_one_do_not_wait() {
    simulate(async {
        let sites = limited(json!(null));
        let uris = with_files(&sites, 60).await;
        let directory = sites.east.location("orders");
        let merged: String = sites.east.texts(&directory).into_values().collect();
        sites.east.write(&directory, &[("merged", &merged)]);
        delete_files(&sites, &uris);

        assert_passes(&sites).await;
    })
}

#[test]
fn max_files_sets_the_limit() {
    simulate(async {
        let sites = limited(json!({"maxFiles": 2}));
        let uris = with_files(&sites, 7).await;
        delete_files(&sites, &uris[..2]);
        sites.sync().await;

        delete_files(&sites, &uris[2..5]);

        assert_waits_for_orders(&sites).await;
    })
}
