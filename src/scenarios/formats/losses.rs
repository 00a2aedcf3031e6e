//! The primary has lost a file that a table still names.

use super::create;
use crate::scenarios::support::*;
use crate::testing::iceberg::History;
use crate::testing::logs::Logged;

#[test]
fn one_that_only_an_old_snapshot_needs_is_mentioned_and_the_standby_keeps_its_copy() {
    for (lost, was_copied) in (0..3).flat_map(|lost| [(lost, false), (lost, true)]) {
        println!("file {lost}, which was copied: {was_copied}");
        simulate(async {
            let sites = sites();
            let Sites { east, west, .. } = &sites;
            east.create_with("t", &[], &[("table_type", "ICEBERG")]);
            let file = &east.commit_snapshot("t", 1, History::Keep)[lost];
            if was_copied {
                sites.sync().await;
            }
            east.commit_snapshot("t", 2, History::Keep);
            east.bucket.delete(file);

            assert_says(sites.sync().await.json["warnings"][0].as_str().unwrap(), "t: site east lacks 1 file(s)");
            assert_eq!(west.rows("t"), ["r2"]);
            sites.assert_settled().await;
            assert_eq!(west.bucket.get(&sites.mapped(file)).is_some(), was_copied);

            east.commit_snapshot("t", 3, History::Expire);
            assert_eq!(sites.sync().await.json["warnings"], json!(null));
            assert_eq!(west.bucket.get(&sites.mapped(file)), None);
        })
    }
}

#[test]
fn one_that_a_manifest_goes_on_naming_is_mentioned() {
    simulate(async {
        let sites = sites();
        let location = create(&sites.east, "t", Logged::Symlinks, &[1, 2]);
        sites.sync().await;
        sites.east.bucket.delete(&format!("{location}-data/1"));
        assert_says(sites.sync().await.json["warnings"][0].as_str().unwrap(), "its manifests name");
        assert_eq!(sites.west.rows("t"), ["r1", "r2"]);
    })
}

#[test]
fn a_restore_reads_no_manifest_that_a_load_has_just_replaced() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let location = sites.mapped(&create(east, "t", Logged::Symlinks, &[1, 2]));
        let time = sites.sync().await.json["completeAsOf"].clone();
        west.write(&location, &[("manifest", &format!("{location}-data/9"))]);
        sites.run(crate::testing::sites::restore(None, json!({"asOf": time, "into": "rescue"})), 1).await;
        assert!(west.beside("rescue").tables().is_empty());
    })
}
