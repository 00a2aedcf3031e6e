//! A site that may have been rebuilt stops the cycles until someone approves, so it can never empty the other.

use crate::scenarios::support::*;

async fn synced() -> Sites {
    let sites = sites();
    sites.east.create_table("t", ROW);
    sites.east.create_partitioned("parts", TableKind::External, &["1", "2"]);
    sites.sync().await;
    sites
}

fn wipe(site: &Site) {
    site.metastore.lock().databases.clear();
    site.bucket.delete_below(&site.root());
}

fn replace_metastore(site: &Site, hive: Hive) {
    site.turn_log_off();
    let mut metastore = site.metastore.lock();
    (metastore.uuid, metastore.hive) = ("another".into(), hive);
    metastore.databases.clear();
}

#[test]
fn a_primary_that_was_rebuilt_empty_does_not_empty_the_standby() {
    simulate(async {
        let sites = synced().await;
        wipe(&sites.east);
        sites.east.create_database();

        for _ in 0..2 {
            assert_says(sites.sync_needing_approval().await.question(), "east");
        }

        sites.west.assert_holds("t", ROW);
    })
}

#[test]
fn a_primary_with_a_new_metastore_does_not_empty_the_standby() {
    simulate(async {
        let sites = synced().await;
        // Hive 4 creates no database whose directory exists.
        sites.east.bucket.delete_below("s3a://east/managed");
        replace_metastore(&sites.east, Hive::V4);
        sites.east.create_database();

        assert_says(sites.sync_needing_approval().await.question(), "east");
    })
}

#[test]
fn a_standby_that_was_rebuilt_empty_is_filled_again_once_approved() {
    simulate(async {
        let sites = synced().await;
        wipe(&sites.west);
        let before = sites.east.snapshot();

        let waiting = sites.sync_needing_approval().await;
        assert_says(waiting.question(), "west");

        sites.approve(&waiting).await;
        sites.assert_equal();
        assert_eq!(sites.east.snapshot(), before);
    })
}

#[test]
fn a_standby_with_a_new_metastore_gets_its_definitions_again_once_approved() {
    simulate(async {
        let sites = synced().await;
        replace_metastore(&sites.west, Hive::V3);

        let told = sites.approve(&sites.sync_needing_approval().await).await;

        sites.assert_equal();
        assert_eq!(told.loaded("filesCopied"), 0);
    })
}

#[test]
fn a_standby_with_a_new_metastore_has_no_recovery_point_until_it_is_filled() {
    simulate(async {
        let sites = synced().await;
        replace_metastore(&sites.west, Hive::V3);
        sites.run_approved(Action::Dump, &sites.sync_needing_approval().await, 0).await;
        let forced = |name| failover(name, json!({"promote": "west", "mode": "Forced", "acceptDataLoss": true}));

        assert_eq!(sites.run(Action::Status, 0).await.json.get("completeAsOf"), None);
        assert_eq!(sites.run(forced("early"), 1).await.reason(), "NotReady");

        sites.sync().await;
        sites.run(forced("later"), 0).await;
        assert_eq!(sites.west.table_names(), ["parts", "t"]);
    })
}

#[test]
fn a_site_that_lost_only_its_record_goes_on_without_copying_again() {
    simulate(async {
        for index in 0..2 {
            let sites = synced().await;
            let site = [&sites.east, &sites.west][index];
            site.bucket.delete(&format!("{}/record.json", site.bookkeeping()));
            sites.east.write(&sites.east.location("t"), &[("g", "b\n")]);

            let told = sites.approve(&sites.sync_needing_approval().await).await;

            sites.assert_equal();
            assert_eq!((&told.json["primary"], told.loaded("filesCopied")), (&json!("east"), 1));
        }
    })
}

#[test]
fn a_standby_that_lost_its_replication_dir_keeps_its_files() {
    simulate(async {
        let mut sites = synced().await;
        sites.set("adopt", json!(true));
        sites.west.bucket.delete_below(&sites.west.bookkeeping());
        let before = sites.west.versions("s3a://west/external");

        sites.approve(&sites.sync_needing_approval().await).await;

        sites.assert_equal();
        assert_eq!(sites.west.versions("s3a://west/external"), before);
    })
}
