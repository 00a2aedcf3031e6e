//! What the standby has lost is named at a promotion, and the old primary's copy of it is not thrown away.

use super::steps::*;
use crate::fault::Kind;
use crate::scenarios::support::*;
use crate::testing::iceberg::History;

const OLD: Files = &[("a", "1,old\n"), ("b", "2,old\n"), ("c", "3,old\n")];
const NEW: Files = &[("a", "1,new\n"), ("c", "3,new\n"), ("d", "4,new\n")];

fn lose_files(site: &Site) {
    site.bucket.delete_below(&site.directory("t"));
}

fn lose_partition(site: &Site) {
    site.bucket.delete_below(&site.location("parts/p=1"));
    site.drop_partition("parts", "p=1");
}

#[test]
fn a_loss_at_the_standby_is_named_and_the_way_back_keeps_the_only_copy() {
    // Each has what is done at the standby, the table that it harms, and the row that only the old primary then shows.
    let losses = [
        (lose_files as fn(&Site), "t", A.1),
        (|site| site.write(&site.directory("t"), &[("a", "9,z\n")]), "t", A.1),
        (lose_partition, "parts", "1\n"),
        (|site| site.drop_table("t"), "t", A.1),
    ];
    for (harm, table, row) in losses {
        simulate(async {
            let sites @ Sites { east, west, .. } = &caught_up().await;
            east.create_partitioned("parts", TableKind::External, &["1", "2"]);
            sites.sync().await;
            harm(west);

            assert_eq!(unprotected_names(&force(west).dry_run().run_changing_nothing(sites, 3).await), [table]);
            let told = force(west).run(sites, 3).await;
            assert_eq!(names(&told.json["failover"]["lost"]["unprotected"]["objects"]), [table]);
            assert_role(west, "Primary", 2);

            sites.approve(&sites.sync_needing_approval().await).await;
            east.assert_kept("quarantine", &[row]);
            assert!(!east.kept("trash").contains(row));
            sites.assert_equal();
        })
    }
}

#[test]
fn the_comparison_follows_the_commit_and_is_finished_before_the_old_primary_is_told() {
    simulate(async {
        let sites @ Sites { west, .. } = &caught_up().await;
        lose_files(west);
        let compares = |it: &Request| it.call == "list" && it.subject.starts_with("s3a://west/external");
        assert!(sites.run_until_killed(force(west).action(), compares, 1, Fate::Kill).await.is_none());
        assert_role(west, "Primary", 2);

        sites.sync_needing_approval().await;
    })
}

#[test]
fn a_planned_failover_that_leaves_a_table_behind_keeps_what_the_standby_lost_of_it() {
    simulate(async {
        let sites @ Sites { west, .. } = &caught_up().await;
        lose_files(west);
        refuse_storing(sites, format!("{}/a", west.directory("t")));
        promote(west).accepting_loss().run(sites, 3).await;

        sites.sync_needing_approval().await;
    })
}

#[test]
fn files_that_were_copied_for_a_table_that_never_appeared_do_not_count_as_replicated() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        east.rename_table("t", "old");
        let directory = east.directory("old") + "_new";
        east.create_at("t", &directory, &[("f", "only here\n")]);
        refuse_call(sites, west, "alter_table");
        sites.run(Action::Sync, 3).await;
        sites.network.clear_rules();
        force(west).run(sites, 3).await;

        sites.approve(&sites.sync_needing_approval().await).await;

        assert!(
            east.bucket.get(&format!("{directory}/f")).is_some() || east.kept("quarantine").contains("only here\n")
        );
    })
}

#[test]
fn files_that_were_copied_for_a_pointer_that_never_moved_do_not_count_as_replicated() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        for (name, id) in [("t", 1), ("other", 2)] {
            east.create_with(name, &[], &[("table_type", "ICEBERG")]);
            east.commit_snapshot(name, id, History::Keep);
        }
        sites.sync().await;
        // With no ids and no log, it seems that `t` has got a new pointer and that `other` is gone.
        east.drop_table("t");
        east.rename_table("other", "t");
        let file = east.commit_snapshot("t", 3, History::Keep).remove(0);
        east.metastore.lock().log.expire();
        let row = String::from_utf8(east.bucket.get(&file).unwrap().to_vec()).unwrap();
        refuse_call(sites, west, "drop_table");
        sites.run(Action::Sync, 3).await;
        sites.network.clear_rules();
        force(west).run(sites, 3).await;

        sites.approve(&sites.sync_needing_approval().await).await;

        assert!(east.bucket.get(&file).is_some() || east.kept("quarantine").contains(&row));
    })
}

#[test]
fn a_table_stays_in_its_directory_until_the_new_one_is_whole() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        let directory = east.create_table("earlier", OLD);
        sites.sync().await;
        east.drop_table("earlier");
        east.write(&directory, NEW);
        east.alter_table("t", |table| table.set_location(&directory));
        refuse_storing(sites, sites.mapped(&format!("{directory}/d")));
        sites.run(Action::Sync, 3).await;

        force(west).run(sites, 3).await;

        assert_eq!(Vec::from_iter(west.texts(&west.directory("t")).into_values()), [A.1]);
    })
}

/// The standby has `OLD` in the table `swapped`, and refuses the last file of the primary's `NEW`.
async fn refusing_a_swap() -> Sites {
    let sites = caught_up().await;
    let directory = sites.east.create_table("swapped", OLD);
    sites.sync().await;
    sites.east.bucket.delete(&format!("{directory}/b"));
    sites.east.write(&directory, NEW);
    refuse_storing(&sites, format!("{}/d", sites.west.directory("swapped")));
    sites
}

#[test]
fn a_table_whose_swap_was_refused_half_way_is_put_back() {
    for cycles in [1, 2] {
        simulate(async {
            let sites @ Sites { east, west, .. } = &refusing_a_swap().await;
            let contents = |site: &Site| site.texts(&site.directory("swapped"));
            let whole = [contents(west), contents(east)];
            for _ in 0..cycles {
                sites.run(Action::Sync, 3).await;
            }
            assert!(!whole.contains(&contents(west)));

            assert_eq!(unprotected_names(&force(west).run(sites, 3).await), ["swapped"]);

            west.assert_holds("swapped", OLD);
        })
    }
}

#[test]
fn a_swap_that_a_later_cycle_finished_is_not_undone() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &refusing_a_swap().await;
        sites.run(Action::Sync, 3).await;
        sites.network.clear_rules();
        sites.sync().await;
        east.write(&east.directory("swapped"), &[("e", "5,new\n")]);
        refuse_storing(sites, format!("{}/e", west.directory("swapped")));
        sites.run(Action::Sync, 3).await;

        force(west).run(sites, 3).await;

        west.assert_holds("swapped", NEW);
    })
}

#[test]
fn removals_that_were_refused_half_way_are_finished() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        let directory = east.create_table("shrunk", OLD);
        sites.sync().await;
        ["b", "c"].iter().for_each(|name| east.bucket.delete(&format!("{directory}/{name}")));
        let trash = format!("{}/trash/", west.bookkeeping());
        fail(sites, Kind::Refused, move |it| it.subject.starts_with(&trash) && it.subject.ends_with("/shrunk/c"));
        sites.run(Action::Sync, 3).await;
        west.assert_holds("shrunk", &[OLD[0], OLD[2]]);

        force(west).run(sites, 3).await;

        west.assert_holds("shrunk", &[OLD[0]]);
    })
}

#[test]
fn excluding_a_table_that_is_broken_at_the_primary_keeps_its_last_good_copy() {
    simulate(async {
        let mut sites = caught_up().await;
        let file = format!("{}/a", sites.east.directory("t"));
        sites.east.bucket.put(&file, "unreadable\n");
        fail(&sites, Kind::Refused, move |it| it.call == "read" && it.subject == file);
        sites.run(Action::Sync, 3).await;

        sites.set("tables/exclude", json!("t"));
        sites.sync().await;

        sites.west.assert_kept("quarantine", &[A.1]);
    })
}
