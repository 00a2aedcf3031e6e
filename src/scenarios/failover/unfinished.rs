//! A promotion completes whatever the metastore refuses, and what is left is shown and tried again.

use super::steps::*;
use crate::fault::Kind;
use crate::scenarios::support::*;

#[test]
fn a_dry_run_meets_the_refusal_that_the_promotion_would() {
    simulate(async {
        let sites @ Sites { west, .. } = &caught_up().await;
        refuse_call(sites, west, "alter_database");
        for request in [promote(west), force(west)] {
            assert_eq!(unprotected_names(&request.dry_run().run(sites, 3).await), ["database sales"]);
        }
        let told = force(west).run(sites, 3).await;
        assert_eq!(phase(&told), "Completed");
        assert_eq!(unprotected_names(&told), ["database sales"]);
    })
}

#[test]
fn a_dry_run_fails_if_the_primary_cannot_be_fenced() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        refuse_call(sites, east, "alter_database");
        assert_says(promote(west).dry_run().run(sites, 1).await.message(), "cannot be fenced");
    })
}

#[test]
fn compaction_that_cannot_be_turned_on_stays_in_status_until_it_is() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        east.create_transactional("journal", TableKind::InsertOnly, &[]);
        sites.sync().await;
        refuse_call(sites, west, "alter_table");

        for (action, code) in [(promote(west).action(), 3), (Action::Sync, 3), (Action::Status, 0)] {
            assert_eq!(unprotected_names(&sites.run(action, code).await), ["journal"]);
        }

        sites.network.clear_rules();
        sites.sync().await;
        assert_eq!(west.table("journal").definition.parameter("no_auto_compaction"), None);
        assert!(sites.run(Action::Status, 0).await.unprotected().is_empty());
    })
}

#[test]
fn refused_write_ids_are_tried_again_while_the_old_primary_is_gone() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &Sites::new(Hive::V3, Hive::V3);
        let lose_east = || fail(sites, Kind::Refused, |it| &*it.site == "east" && it.server == Server::Store);
        let directory = east.create_transactional("journal", TableKind::InsertOnly, &["1,old"]);
        sites.sync().await;
        east.insert("journal", "2,new").commit();
        east.write(&directory, &[("base_0000002/000000_0", "1 1,old\n2 2,new\n")]);
        refuse_call(sites, west, "advance_write_ids");
        sites.run(Action::Sync, 3).await;
        force(west).run(sites, 3).await;
        lose_east();
        assert_says(sites.run(Action::Status, 0).await.unprotected()["journal"], "write ids");
        assert_says(sites.run(Action::Sync, 1).await.message(), "write ids");

        sites.network.clear_rules();
        lose_east();
        sites.run(Action::Sync, 1).await;

        assert!(sites.run(Action::Status, 0).await.unprotected().is_empty());
        assert_eq!(west.rows("journal"), ["1,old", "2,new"]);
    })
}
