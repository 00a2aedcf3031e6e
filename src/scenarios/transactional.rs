//! A reader at the standby never sees a row that is uncommitted, aborted or half copied, and write ids belong to a
//! table, not to its name.

use crate::scenarios::support::*;

const TABLES: [(&str, TableKind); 2] = [("ledger", TableKind::FullAcid), ("journal", TableKind::InsertOnly)];

/// Gives each pairing of versions, whose primary has both tables with the row `a`.
fn pairings() -> impl Iterator<Item = Sites> {
    EVERY_PAIRING.into_iter().map(|(primary, standby)| {
        let sites = Sites::new(primary, standby);
        TABLES.iter().for_each(|(name, kind)| drop(sites.east.create_transactional(name, *kind, &["a"])));
        sites
    })
}

/// Gives the rows of each table as one word.
fn rows(site: &Site) -> [String; 2] {
    TABLES.map(|(name, _)| site.rows(name).concat())
}

#[test]
fn an_open_writer_holds_back_later_commits_and_the_table_says_so() {
    simulate(async {
        for sites in pairings() {
            let Sites { east, west, .. } = &sites;
            let [commits, aborts] = TABLES.map(|(name, _)| east.insert(name, "b"));
            TABLES.iter().for_each(|(name, _)| east.insert(name, "c").commit());
            east.create_table("plain", ROW);

            // The second cycle has nothing to copy, and must still say so.
            for _ in 0..2 {
                let told = sites.run(Action::Sync, 3).await;
                assert_eq!(Vec::from_iter(told.unprotected().into_keys()), ["journal", "ledger"]);
                told.unprotected().values().for_each(|reason| assert_says(reason, "open"));
            }
            assert_eq!(
                Vec::from_iter(sites.attempt(Action::Status).await.unprotected().into_keys()),
                ["journal", "ledger"]
            );
            assert_eq!(rows(west), ["a", "a"]);
            assert_eq!(west.rows("plain"), ["a"]);

            commits.commit();
            aborts.abort();

            assert!(sites.sync().await.unprotected().is_empty());
            assert_eq!(rows(west), ["abc", "ac"]);
        }
    })
}

#[test]
fn an_open_writer_with_no_commit_behind_it_is_invisible_and_holds_nothing_back() {
    simulate(async {
        for sites in pairings() {
            let writer = sites.east.insert("ledger", "b");
            sites.sync().await;
            assert_eq!(sites.west.rows("ledger"), ["a"]);

            writer.commit();
            sites.sync().await;
            assert_eq!(sites.west.rows("ledger"), ["a", "b"]);
        }
    })
}

#[test]
fn aborted_rows_are_left_out_of_the_first_copy() {
    simulate(async {
        for sites in pairings() {
            for (name, _) in TABLES {
                sites.east.insert(name, "aborted").abort();
                sites.east.insert(name, "b").commit();
                sites.east.insert(name, "aborted last").abort();
            }

            sites.sync().await;

            assert_eq!(rows(&sites.west), ["ab", "ab"]);
            assert!(sites.west.data_files().values().all(|text| !text.contains("aborted")));
        }
    })
}

#[test]
fn rows_stay_hidden_until_all_their_files_are_there_even_after_a_kill() {
    simulate(async {
        for sites in pairings() {
            let Sites { east, west, .. } = &sites;
            sites.sync().await;
            east.insert("ledger", "b").commit();
            east.insert("ledger", "c").commit();
            let last = east.location("ledger") + "/delta_0000003_0000003_0000/bucket_00000";
            let copy = sites.network.pause(move |request| request.call == "read" && request.subject == last);

            let worker = sites.start(sites.step(Action::Sync));
            copy.come().await;
            // All that does not wait for that file gets done.
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            assert!(["a", "ab"].contains(&rows(west)[0].as_str()));
            worker.kill();
            assert!(worker.finish().await.is_none());
            assert!(["a", "ab"].contains(&rows(west)[0].as_str()));

            sites.sync().await;
            assert_eq!(west.rows("ledger"), ["a", "b", "c"]);
        }
    })
}

#[test]
fn a_renamed_table_keeps_its_rows_and_takes_new_ones_without_being_copied_again() {
    simulate(async {
        for sites in pairings() {
            let Sites { east, west, .. } = &sites;
            sites.sync().await;
            east.rename_table("ledger", "book");
            east.rename_table("journal", "ledger");

            assert_eq!(sites.files_read_by_sync().await, [].into());

            assert_eq!(west.table_names(), ["book", "ledger"]);
            east.insert("book", "b").commit();
            east.insert("ledger", "c").commit();
            sites.sync().await;
            assert_eq!([west.rows("book"), west.rows("ledger")], [["a", "b"], ["a", "c"]]);
            west.assert_no_leftovers();
        }
    })
}

#[test]
fn a_table_made_again_under_its_name_shows_only_its_new_rows() {
    simulate(async {
        for sites in pairings() {
            let Sites { east, west, .. } = &sites;
            east.insert("ledger", "b").commit();
            sites.sync().await;
            // The ledger ends at a lower write id than before. The journal has the same file name, size and write id.
            for (name, kind) in TABLES {
                east.drop_table(name);
                east.create_transactional(name, kind, &["c"]);
            }

            sites.sync().await;
            assert_eq!(rows(west), ["c", "c"]);

            east.insert("ledger", "d").commit();
            sites.sync().await;
            assert_eq!(west.rows("ledger"), ["c", "d"]);
        }
    })
}

#[test]
fn a_dropped_table_goes_to_the_trash_and_leaves_no_write_ids_to_a_later_one() {
    simulate(async {
        for sites in pairings() {
            let Sites { east, west, .. } = &sites;
            east.insert("journal", "b").commit();
            sites.sync().await;
            east.drop_table("journal");

            sites.sync().await;
            assert_eq!(west.table_names(), ["ledger"]);
            west.assert_kept("trash", &["1 a\n", "2 b\n"]);
            west.assert_no_leftovers();

            east.create_transactional("journal", TableKind::InsertOnly, &["c"]);
            sites.sync().await;
            assert_eq!(west.rows("journal"), ["c"]);
        }
    })
}

#[test]
fn an_insert_by_hand_at_the_standby_waits_for_approval_and_is_kept() {
    simulate(async {
        for sites in pairings() {
            sites.sync().await;
            // Both sites give these the same write id, and so the same file name.
            sites.west.insert("ledger", "theirs").commit();
            sites.east.insert("ledger", "b").commit();

            let waiting = sites.sync_needing_approval().await;
            assert_says(waiting.question(), "ledger");
            sites.approve(&waiting).await;

            assert_eq!(sites.west.rows("ledger"), ["a", "b"]);
            sites.west.assert_kept("quarantine", &["2 theirs\n"]);
        }
    })
}
