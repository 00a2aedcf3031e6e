//! A site that is down or refusing is named, and nothing is deleted.

use crate::fault::Kind;
use crate::scenarios::support::*;

#[test]
fn a_faulty_site_is_named() {
    simulate(async {
        let sites = sites();
        sites.east.create_partitioned("t", TableKind::External, &["1", "2"]);
        sites.sync().await;
        let before = sites.west.snapshot();
        let faults =
            [(Server::Catalog, Kind::Unavailable), (Server::Store, Kind::Unavailable), (Server::Store, Kind::Refused)];

        for (side, (server, kind)) in ["east", "west"].into_iter().flat_map(|side| faults.map(|fault| (side, fault))) {
            sites.network.clear_rules();
            sites
                .network
                .rule(move |it| (&*it.site == side && it.server == server).then(|| Fate::Fail(kind.because("no"))));

            let told = sites.run(Action::Sync, 1).await;

            assert_eq!(told.reason(), "SiteUnavailable");
            assert_says(told.message(), &format!("site {side}"));
            assert_eq!(sites.west.snapshot(), before);
        }
    })
}

#[test]
fn a_metastore_lost_in_the_load_does_not_move_the_recovery_point() {
    simulate(async {
        let sites = sites();
        sites.east.create_partitioned("t", TableKind::External, &["1", "2"]);
        sites
            .network
            .rule(|it| (it.call == "add_partitions").then(|| Fate::Fail(Kind::Unavailable.because("it hung up"))));

        assert_says(sites.run(Action::Sync, 1).await.message(), "site west");
        assert_eq!(sites.run(Action::Status, 0).await.json.get("completeAsOf"), None);

        sites.network.clear_rules();
        sites.sync().await;
        sites.assert_equal();
    })
}

#[test]
fn a_store_that_comes_back_just_after_a_copy_has_failed_leaves_no_table_unprotected() {
    simulate(async {
        let (sites, mut is_down) = (sites(), true);
        sites.east.create_table("t", ROW);
        sites.network.rule(move |it| {
            let fails = it.call == "put" && it.subject.ends_with("/t/f") && std::mem::take(&mut is_down);
            fails.then(|| Fate::Fail(Kind::Unavailable.because("it hung up")))
        });
        sites.sync().await;
        sites.assert_equal();
    })
}
