//! Requeen never harms the primary, nor what other people put at the standby.

use crate::scenarios::support::*;

#[test]
fn a_quiet_cycle_reads_and_writes_no_data_file() {
    simulate(async {
        let sites = sites();
        sites.east.create_table("t", ROW);
        sites.sync().await;
        sites.network.take_requests();

        sites.sync().await;

        let requests = sites.network.take_requests();
        for site in [&sites.east, &sites.west] {
            let asked = || requests.iter().filter(|it| *it.site == *site.name && it.server == Server::Store);
            let is_listing = |it: &Request| ["list", "subdirectories"].contains(&it.call);
            assert_ne!(asked().count(), 0);
            let others =
                Vec::from_iter(asked().filter(|it| !is_listing(it) && !it.subject.starts_with(&site.bookkeeping())));
            assert!(others.is_empty(), "{others:?}");
        }
    })
}

#[test]
fn a_standby_with_someones_tables_is_refused() {
    simulate(async {
        let sites = sites();
        sites.east.create_table("t", &[("f", "ours")]);
        sites.west.create_database();
        sites.west.create_table("theirs", &[("f", "theirs")]);
        let before = sites.west.snapshot();

        for action in [Action::Plan, Action::Sync, Action::Sync] {
            let told = sites.run(action, 2).await;
            assert_eq!(told.reason(), "StandbyNotEmpty");
            assert_says(told.message(), "west");
            assert_says(told.message(), "adopt");
        }
        assert_eq!(sites.west.snapshot(), before);

        sites.west.drop_table("theirs");
        sites.sync().await;
        sites.assert_equal();
    })
}

#[test]
fn a_missing_primary_database_drops_nothing() {
    simulate(async {
        let sites = sites();
        sites.east.create_table("t", ROW);
        sites.sync().await;
        let before = sites.west.snapshot();
        sites.east.drop_table("t");
        sites.east.metastore.lock().databases.clear();

        assert_eq!(sites.run(Action::Sync, 1).await.reason(), "DatabaseMissing");

        assert_eq!(sites.west.snapshot(), before);
    })
}

#[test]
fn initial_primary_cannot_reverse_a_pair() {
    simulate(async {
        let mut sites = sites();
        sites.east.create_table("old", ROW);
        sites.sync().await;
        sites.east.create_table("new", ROW);
        let before = sites.east.snapshot();
        sites.set("initialPrimary", json!("west"));

        assert_eq!(sites.sync().await.json["primary"], "east");

        assert_eq!(sites.east.snapshot(), before);
        sites.assert_equal();
    })
}

#[test]
fn what_is_merely_missing_at_the_standby_is_repaired() {
    simulate(async {
        let sites = sites();
        let Sites { east, west, .. } = &sites;
        east.create_table("lost", ROW);
        east.create_partitioned("t", TableKind::External, &["1", "2", "3"]);
        sites.sync().await;
        west.bucket.delete(&(west.location("t/p=1") + "/part-0"));
        west.drop_partition("t", "p=2");
        west.drop_table("lost");

        sites.sync().await;

        sites.assert_equal();
    })
}
