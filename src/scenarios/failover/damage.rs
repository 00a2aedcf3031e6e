//! Damaged bookkeeping is rebuilt from the sites, stops no promotion and reverses none.

use super::steps::*;
use crate::scenarios::support::*;

/// It is a gzip file that ends early.
const CUT: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";
const DAMAGE: [fn(&Site); 2] = [cut_index, lose_shards];
const OF_THE_WEST: (&str, &str) = ("b", "2,west\n");

/// Replaces or deletes the objects in a directory of the bookkeeping.
fn harm(site: &Site, directory: &str, is_meant: impl Fn(&str) -> bool, content: Option<&'static [u8]>) {
    let directory = format!("{}/{directory}", site.bookkeeping());
    let names: Vec<_> = site.bucket.files(&directory).into_keys().filter(|name| is_meant(name)).collect();
    assert!(!names.is_empty());
    for uri in names.iter().map(|name| format!("{directory}/{name}")) {
        match content {
            Some(content) => site.bucket.put(&uri, content),
            None => site.bucket.delete(&uri),
        }
    }
}

fn is_index(name: &str) -> bool {
    name.ends_with("-index")
}

fn cut_index(site: &Site) {
    harm(site, "inventory", is_index, Some(CUT));
}

fn lose_shards(site: &Site) {
    harm(site, "inventory", |name| !is_index(name), None);
}

fn record_uri(site: &Site) -> String {
    format!("{}/record.json", site.bookkeeping())
}

async fn assert_verify_notices(sites: &Sites) {
    assert_says(&sites.run(VERIFY, 3).await.json["differences"].to_string(), "cannot be vouched for");
}

#[test]
fn verify_notices_it_and_a_cycle_rebuilds_it_without_copying() {
    for damage in DAMAGE {
        simulate(async {
            let sites @ Sites { east, west, .. } = &caught_up().await;
            east.create_partitioned("parts", TableKind::External, &["1", "2"]);
            east.create_transactional("journal", TableKind::InsertOnly, &["a"]);
            sites.sync().await;
            damage(west);

            assert_verify_notices(sites).await;
            let told = sites.sync().await;

            assert_eq!((told.loaded("filesCopied"), told.loaded("filesRemoved")), (0, 0));
            sites.run(VERIFY, 0).await;
            force(west).run(sites, 0).await;
            west.assert_holds("t", &[A]);
            assert_eq!(west.rows("journal"), ["a"]);
        })
    }
}

#[test]
fn the_standby_is_promoted_and_stays_the_primary() {
    for damage in DAMAGE {
        simulate(async {
            let sites @ Sites { east, west, .. } = &caught_up().await;
            east.write(&east.directory("t"), &[("late", "2,east\n")]);
            damage(west);

            let rehearsed = force(west).dry_run().run_changing_nothing(sites, 3).await;
            assert_eq!(unprotected_names(&force(west).run(sites, 3).await), unprotected_names(&rehearsed));
            west.write(&west.directory("t"), &[OF_THE_WEST]);

            sites.approve(&sites.sync_needing_approval().await).await;
            assert_roles(west, east, 2);
            [east, west].iter().for_each(|site| site.assert_holds("t", &[A, OF_THE_WEST]));
            east.assert_kept("quarantine", &["2,east\n"]);
        })
    }
}

#[test]
fn damage_during_a_hold_or_after_the_promotion_stops_nothing() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        promote(west).hold().run(sites, 0).await;
        cut_index(west);
        promote(west).run(sites, 0).await;
        lose_shards(east);
        sites.sync().await;
        assert_roles(west, east, 2);
        sites.assert_equal();
    })
}

#[test]
fn a_newer_inventory_is_refused_by_name_and_left_alone() {
    simulate(async {
        let sites @ Sites { west, .. } = &caught_up().await;
        harm(west, "inventory", is_index, Some(br#"{"format": "inventory", "version": 99}"#));
        let inventory = || west.bucket.files(&format!("{}/inventory", west.bookkeeping()));
        let before = inventory();
        assert_says(sites.run(Action::Sync, 1).await.message(), "inventory has version 99");
        for request in [force(west).dry_run(), force(west)] {
            assert_says(request.run(sites, 1).await.message(), "inventory has version 99");
        }
        assert_eq!(inventory(), before);
    })
}

#[test]
fn a_damaged_dump_is_made_again() {
    for (part, content) in [("_dumpmetadata", None), ("/files/", Some(&b"{"[..]))] {
        simulate(async {
            let sites @ Sites { east, west, .. } = &caught_up().await;
            east.write(&east.directory("t"), &[B]);
            sites.run(Action::Dump, 0).await;
            harm(west, "dumps", |name| name.contains(part), content);
            assert_verify_notices(sites).await;
            sites.sync().await;
            sites.assert_equal();
        })
    }
}

async fn killed_and_damaged(part: &str) -> Sites {
    let sites = caught_up().await;
    sites.east.create_table("fresh", &[B]);
    assert!(sites.run_until_killed(Action::Sync, |it| it.call == "create_table", 1, Fate::Kill).await.is_none());
    harm(&sites.west, "dumps", |name| name.contains(part), Some(CUT));
    sites
}

#[test]
fn a_damaged_journal_stops_no_cycle() {
    simulate(async {
        let sites = killed_and_damaged("_journal").await;
        sites.sync().await;
        sites.assert_equal();
    })
}

#[test]
fn a_damaged_receipt_stops_no_promotion() {
    simulate(async {
        let sites @ Sites { west, .. } = &killed_and_damaged("/copied/").await;
        assert_eq!(unprotected_names(&force(west).run(sites, 3).await), ["fresh"]);
        assert_role(west, "Primary", 2);
        west.assert_holds("t", &[A]);
    })
}

#[test]
fn a_damaged_record_is_written_again_once_approved() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        west.bucket.put(&record_uri(west), "{");
        assert_eq!(sites.approve(&sites.sync_needing_approval().await).await.loaded("filesCopied"), 0);
        assert_roles(east, west, 1);
    })
}

#[test]
fn a_standby_whose_record_is_damaged_is_promoted() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        west.bucket.put(&record_uri(west), "{");
        assert_says(force(west).at_epoch(1).run(sites, 1).await.message(), "cannot be checked");
        force(west).dry_run().run(sites, 3).await;
        force(west).run(sites, 3).await;
        west.write(&west.directory("t"), &[OF_THE_WEST]);
        sites.sync().await;
        assert_roles(west, east, 2);
        east.assert_holds("t", &[A, OF_THE_WEST]);
    })
}

#[test]
fn a_new_primary_that_lost_its_record_is_not_made_the_standby() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        force(west).run(sites, 0).await;
        west.write(&west.directory("t"), &[OF_THE_WEST]);
        west.bucket.delete(&record_uri(west));

        assert_says(sites.run(Action::Sync, 1).await.message(), "may be the primary");

        force(west).run(sites, 3).await;
        sites.sync().await;
        assert_roles(west, east, 2);
        east.assert_holds("t", &[A, OF_THE_WEST]);
    })
}
