//! A forced failover needs only the standby, and leaves each table at a whole version.

use super::steps::*;
use crate::scenarios::support::*;
use std::collections::BTreeMap;
use std::time::Duration;

/// For each table, its partitions and the contents of its files.
type Versions = BTreeMap<String, (Vec<String>, Vec<String>)>;

fn versions(site: &Site) -> Versions {
    let version = |name: String| {
        let mut contents: Vec<_> = site.texts(&site.directory(&name)).into_values().collect();
        contents.sort();
        let partitions = site.table(&name).partitions.into_keys().collect();
        (name, (partitions, contents))
    };
    site.table_names().into_iter().map(version).collect()
}

/// Gives the version that the standby has, and the one that the primary has.
async fn change_everything(sites: &Sites) -> [Versions; 2] {
    let east = &sites.east;
    let swapped = east.create_table("swapped", &[("a", "1,old\n"), ("b", "2,old\n")]);
    let grown = east.create_table("grown", &[("a", "1,old\n")]);
    east.create_partitioned("parts", TableKind::External, &["1"]);
    east.create_transactional("journal", TableKind::InsertOnly, &["1"]);
    sites.sync().await;
    let old = versions(east);
    east.bucket.delete(&format!("{swapped}/b"));
    east.write(&swapped, &[("a", "1,new\n"), ("c", "3,new\n")]);
    east.write(&grown, &[("b", "2,new\n"), ("c", "3,new\n")]);
    east.add_partitions("parts", &["2", "3"]);
    east.create_table("fresh", &[("a", "1,new\n"), ("b", "2,new\n")]);
    ["2", "3"].iter().for_each(|row| east.insert("journal", row).commit());
    [old, versions(east)]
}

#[test]
fn it_never_calls_the_primary_and_reports_the_recovery_point() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        let status = sites.run(Action::Status, 0).await.json;
        let point = status["completeAsOf"].as_str().unwrap();
        east.write(&east.directory("t"), &[B]);
        let rehearsed = force(west).dry_run().run_changing_nothing(sites, 0).await;
        assert_eq!(rehearsed.json["failover"]["lost"]["completeAsOf"], point);
        let told = force(west).run(sites, 0).await;
        assert_eq!(phase(&told), "Completed");
        assert_eq!(told.json["failover"]["lost"]["completeAsOf"], point);
        assert_promoted(west, 2);
        west.assert_holds("t", &[A]);
    })
}

#[test]
fn a_killed_load_is_undone_or_finished() {
    let copies: fn(&Request) -> bool = |it| stores(it, "") && it.subject.contains(".db/");
    let commits: fn(&Request) -> bool = |it| it.call == "add_partitions";
    for (counts, nth, finishes) in [(copies, 6, false), (commits, 1, true)] {
        simulate(async {
            let sites @ Sites { west, .. } = &sites();
            let [old, new] = change_everything(sites).await;
            assert!(sites.run_until_killed(Action::Sync, counts, nth, Fate::Kill).await.is_none());
            force(west).run(sites, 0).await;
            assert_eq!(versions(west), if finishes { new } else { old });
            west.assert_no_leftovers();
            west.insert("journal", "9").commit();
            assert_eq!(west.rows("journal").concat(), if finishes { "1239" } else { "19" });

            let back = sites.run(Action::Sync, if finishes { 0 } else { 5 }).await;
            if !finishes {
                sites.approve(&back).await;
            }
            sites.assert_equal();
        })
    }
}

#[test]
fn a_load_killed_at_any_write_leaves_each_table_at_a_whole_version() {
    let is_killed_at = |nth: &usize| {
        simulate(async {
            let sites @ Sites { west, .. } = &sites();
            let whole = change_everything(sites).await;
            let writes = |it: &Request| &*it.site == "west" && it.effect == Effect::Write;
            if let Some(told) = sites.run_until_killed(Action::Sync, writes, *nth, Fate::KillAfter).await {
                assert_eq!(told.code, 0, "{}", told.json);
                return false;
            }
            force(west).run(sites, 0).await;
            assert!(whole.contains(&versions(west)), "killed at write {nth}: {:?}", versions(west));
            true
        })
    };
    assert!((1..).take_while(is_killed_at).count() >= 20);
}

/// The standby gets the files of writes 2 and 3, and not their ids. A base makes the load swap its partition.
async fn force_after_refused_write_ids(compacted: Files<'_>) -> Sites {
    let sites = Sites::new(Hive::V3, Hive::V3);
    let Sites { east, west, .. } = &sites;
    east.create_partitioned("journal", TableKind::InsertOnly, &[]);
    let [directory, _] = ["p=a", "p=b"].map(|name| east.add_partition("journal", name, &[]));
    east.insert("journal/p=a", "1,old").commit();
    sites.sync().await;
    east.insert("journal/p=b", "2,new").commit();
    east.insert("journal/p=a", "3,new").commit();
    east.write(&directory, compacted);
    refuse_call(&sites, west, "advance_write_ids");
    assert_eq!(unprotected_names(&sites.run(Action::Sync, 3).await), ["journal"]);
    sites.network.clear_rules();
    force(west).run(&sites, 3).await;
    sites
}

#[test]
fn rows_that_arrived_but_were_never_shown_survive_a_failback() {
    simulate(async {
        let sites @ Sites { east, west, .. } =
            &force_after_refused_write_ids(&[("base_0000001/000000_0", "1 1,old\n")]).await;
        assert_eq!(west.rows("journal"), ["1,old"]);
        assert_eq!(versions(west)["journal"].1, ["1 1,old\n"]);
        sites.approve(&sites.sync_needing_approval().await).await;
        east.assert_kept("quarantine", &["2 2,new\n", "3 3,new\n"]);
    })
}

#[test]
fn a_base_that_arrived_without_its_write_id_hides_no_later_write() {
    simulate(async {
        let sites @ Sites { east, west, .. } =
            &force_after_refused_write_ids(&[("base_0000003/000000_0", "1 1,old\n3 3,new\n")]).await;
        west.insert("journal/p=a", "4,later").commit();
        let expected = json!({"p=a": ["1,old", "3,new", "4,later"], "p=b": ["2,new"]});
        assert_eq!(west.partition_rows("journal"), expected);
        sites.approve(&sites.sync_needing_approval().await).await;
        assert_eq!(east.partition_rows("journal"), expected);
    })
}

#[test]
fn a_loader_that_is_still_alive_writes_nothing_after_the_promotion() {
    let copies: fn(&Request) -> bool = |it| it.call == "read" && it.subject.ends_with("/fresh/b");
    let commits: fn(&Request) -> bool = |it| it.call == "create_table";
    for (moment, tables) in [(copies, &["t"][..]), (commits, &["fresh", "t"])] {
        simulate(async {
            let mut sites = caught_up().await;
            sites.set("lockTimeout", json!("4s"));
            let sites @ Sites { east, west, .. } = &sites;
            east.create_table("fresh", &[B]);
            let stall = Duration::from_secs(30);
            let stalled = sites.network.strike(moment, Fate::Delay(stall));
            let loader = sites.start(sites.step(Action::Sync));
            stalled.come().await;

            // The loader's own requests may reach the primary meanwhile.
            sites.run(force(west).action(), 0).await;
            let promoted = state(west);
            tokio::time::sleep(stall).await;

            assert_ne!(loader.finish().await.unwrap().code, 0);
            assert_eq!(state(west), promoted);
            assert_eq!(west.table_names(), tables);
        })
    }
}

#[test]
fn it_takes_the_place_of_a_planned_request_whose_primary_died() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        let planned = promote(west).named("planned");
        planned.hold().run(sites, 0).await;
        force(west).run(sites, 0).await;
        assert_role(west, "Primary", 2);
        assert_eq!(phase(&planned.run(sites, 1).await), "RolledBack");
        sites.sync().await;
        assert_roles(west, east, 2);
    })
}

#[test]
fn it_frees_a_primary_that_was_fenced_when_the_standby_died() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        promote(west).hold().run(sites, 0).await;
        assert_eq!(properties(east), fence());
        force(east).run(sites, 0).await;
        assert_promoted(east, 3);

        east.write(&east.directory("t"), &[B]);
        assert_eq!(sites.files_read_by_sync().await, [format!("{}/b", east.directory("t"))].into());
        assert_roles(east, west, 3);
        sites.assert_equal();
    })
}

#[test]
fn a_freed_primary_wins_over_a_standby_that_had_committed_unseen() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &caught_up().await;
        promote(west).hold().run(sites, 0).await;
        force(west).run(sites, 0).await;
        west.write(&west.directory("t"), &[("west", "2,west\n")]);
        force(east).run(sites, 0).await;
        sites.approve(&sites.sync_needing_approval().await).await;
        assert_roles(east, west, 3);
        sites.assert_equal();
        west.assert_kept("quarantine", &["2,west\n"]);
    })
}
