//! What events name arrives at once, and nothing else is looked at.

use super::following::*;
use crate::scenarios::failover::steps::{A, B, lose_metastore};
use crate::scenarios::support::*;
use crate::testing::iceberg::{History, Snapshot};

#[test]
fn each_kind_of_event_is_followed_and_a_quiet_cycle_then_finds_nothing() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        east.create(&east.define("t", TableKind::External, &["day", "kind"]));
        let oldest = east.add_partition("t", "day=1/kind=a", &[A]);
        east.create_table("old", &[("f", "1,old\n")]);
        let follower = follow(sites, NO_SCANS).await;
        let first = follower.latest();

        east.add_partition("t", "day=2/kind=a%2Fb%3Dc %2541é", &[B]);
        east.write("s3a://east/far/sales", &[("f", "3,c\n")]);
        east.add_partition_at("t", "day=3/kind=x", "s3a://east/far/sales");
        east.create_table("new", &[("f", "1,new\n")]);
        follower.until_equal().await;

        east.bucket.delete_below(&oldest);
        east.write(&oldest, &[("g", "1,z\n")]);
        east.alter_partition("t", "day=1/kind=a", |it| it.set_parameter("rewritten", "yes"));
        east.rename_table("old", "renamed");
        east.drop_partition("t", "day=3/kind=x");
        follower.until_equal().await;

        // A job builds a table aside, and swaps it in.
        east.create_table("aside", &[("f", "2,aside\n")]);
        east.drop_table("new");
        east.rename_table("aside", "new");
        east.create_view("v", "new");
        follower.until_equal().await;

        west.assert_holds("new", &[("f", "2,aside\n")]);
        let last = follower.report(|report| event_id(report) > event_id(&first)).await;
        assert_eq!(recovery_point(&last), recovery_point(&first));
        follower.stop().await;
        assert_eq!(sites.run(Action::Plan, 0).await.json["plan"]["filesCopied"], 0);
    })
}

#[test]
fn a_new_partition_costs_nothing_for_the_others() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        east.create_partitioned("t", TableKind::External, &[]);
        (0..30).for_each(|value| east.add_partitions("t", &[&value.to_string()]));
        east.create_table("other", &[A]);
        let follower = follow(sites, NO_SCANS).await;
        sites.network.take_requests();

        let directory = east.add_partition("t", "p=new", &[A]);
        follower.until_equal().await;
        assert_eq!(follower.latest()["lastLoad"]["partitionsAdded"], 1);
        follower.stop().await;

        for request in sites.network.take_requests().iter().filter(|it| &*it.site == "east") {
            assert!(request.server == Server::Catalog || request.subject.starts_with(&directory), "{request}");
            assert_ne!(request.call, "partition_names");
        }
        // The counts that guard against mass deletes were kept right, so there is no new inventory to write.
        let inventory = || Vec::from_iter(west.bucket.files(&format!("{}/inventory", west.bookkeeping())).into_keys());
        let before = inventory();
        sites.assert_settled().await;
        assert_eq!(inventory(), before);
    })
}

/// Writes the files of a snapshot that adds the row `id`, and gives its pointer.
fn append(site: &Site, snapshot: &Snapshot, id: u64) -> String {
    let files = snapshot.commit(id, &snapshot.manifests, id.to_string().into(), History::Keep);
    files.iter().for_each(|(uri, bytes)| site.bucket.put(uri, bytes.clone()));
    files[3].0.clone()
}

#[test]
fn a_commit_arrives_when_it_ends_and_an_iceberg_snapshot_with_its_pointer() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        east.create_transactional("ledger", TableKind::FullAcid, &[]);
        let first = append(east, &Snapshot::empty("s3a://east/external/sales.db/ice"), 1);
        east.create_as("ice", TableKind::External, &[], |table| {
            table.set_parameter("table_type", "ICEBERG");
            table.set_parameter("metadata_location", &first);
        });
        let follower = follow(sites, NO_SCANS).await;

        let writer = east.insert("ledger", "a");
        let second = append(east, &Snapshot::read(east, &first).unwrap(), 2);
        east.alter_table("ice", |table| table.set_parameter("metadata_location", &second));
        follower.until(|| west.rows("ice") == ["1", "2"]).await;
        west.assert_holds("ledger", &[]);

        writer.commit();
        follower.until(|| west.rows("ledger") == ["a"]).await;
    })
}

#[test]
fn a_table_that_moves_away_from_a_shared_directory_leaves_the_other_its_files() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        let shared = east.create_table("a", &[A]);
        east.create_as("b", TableKind::External, &[], |it| it.set_location(&shared));
        let follower = follow(sites, NO_SCANS).await;

        east.alter_table("a", |it| it.set_location(&format!("{shared}-moved")));
        follower.report(|report| report["lastLoad"]["tablesAltered"] != 0).await;

        west.assert_holds("b", &[A]);
    })
}

#[test]
fn a_gap_in_the_log_leads_to_a_scan_of_everything() {
    simulate(async {
        let sites @ Sites { east, .. } = &sites();
        let directory = east.create_table("t", &[A]);
        let follower = follow(sites, NO_SCANS).await;

        east.write(&directory, &[B]);
        east.create_table("unseen", &[A]);
        east.metastore.lock().log.expire();

        follower.until_equal().await;
    })
}

#[test]
fn it_outlives_the_loss_of_either_sites_servers_and_says_so() {
    simulate(async {
        let mut sites = sites();
        sites.set("lockTimeout", json!("4s"));
        let sites @ Sites { east, west, .. } = &sites;
        east.create_partitioned("t", TableKind::External, &[]);
        let follower = follow(sites, NO_SCANS).await;

        for site in [east, west] {
            lose_metastore(sites, site);
            east.add_partitions("t", &[site.name]);
            assert_eq!(follower.report(|report| report["outcome"] == "Failed").await["reason"], "SiteUnavailable");
            sites.network.clear_rules();
            follower.until_equal().await;
            follower.report(|report| report["outcome"] == "Done").await;
        }
    })
}
