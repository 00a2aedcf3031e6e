//! A transactional table keeps its rows, whenever the compactor and the cleaner run.

use super::writers::*;
use crate::catalog::memory::User;
use crate::catalog::transactions::TxnId;
use crate::scenarios::support::*;

/// `place` is the table `t`, or its partition `t/p=x`.
fn filled(place: &str) -> Sites {
    let sites = Sites::new(Hive::V4, Hive::V4);
    let partition = place.strip_prefix("t/");
    sites.east.create(&sites.east.define("t", TableKind::InsertOnly, partition.map(|_| "p").as_slice()));
    if let Some(name) = partition {
        sites.east.add_partition("t", name, &[]);
    }
    ["a", "b"].iter().for_each(|row| sites.east.insert(place, row).commit());
    sites
}

/// Gives the compactor's transaction, which is still open.
fn compact(site: &Site, place: &str, name: &str, cleaned: &[u32]) -> TxnId {
    let (directory, compactor) = (site.location(place), site.metastore.lock().ledger.open(User::Other));
    site.write(&format!("{directory}/{name}_v{:07}", compactor.0), &[("000000_0", "1 a\n2 b\n")]);
    cleaned.iter().for_each(|id| site.bucket.delete_below(&format!("{directory}/delta_{id:07}_{id:07}_0000")));
    compactor
}

#[test]
fn directories_that_do_not_cover_the_write_ids_hold_the_table() {
    for (place, name, cleaned, is_replicated) in [
        ("t", "base_0000002", &[1, 2][..], true),
        ("t", "delta_0000001_0000002", &[2], false),
        ("t/p=x", "base_0000002", &[1], true),
        ("t/p=x", "base_0000002", &[1, 2], false),
    ] {
        simulate(async {
            let sites @ Sites { east, west, .. } = &filled(place);
            if is_replicated {
                sites.sync().await;
            }
            let compactor = compact(east, place, name, cleaned);
            assert_says(sites.run(Action::Sync, 3).await.unprotected()["t"], "compaction");
            assert_eq!(json!(rows(west)), if is_replicated { json!({"a": "t", "b": "t"}) } else { json!({}) });

            east.metastore.lock().commit(compactor).unwrap();
            sites.sync().await;
            assert_eq!(west.rows("t"), ["a", "b"]);
        })
    }
}

#[test]
fn a_compaction_that_is_merely_running_holds_nothing() {
    simulate(async {
        let sites = filled("t");
        compact(&sites.east, "t", "base_0000002", &[]);
        sites.sync().await;
        assert_eq!(sites.west.rows("t"), ["a", "b"]);
    })
}

#[test]
fn a_partition_that_is_half_cleaned_after_the_snapshot_is_not_copied_short() {
    simulate(async {
        let sites = filled("t/p=x");
        let east = sites.east.clone();
        let written = sites.network.once(after(|it| it.call == "write_ids", lists(&east.directory("t"))), move || {
            let compactor = compact(&east, "t/p=x", "base_0000002", &[1]);
            east.metastore.lock().commit(compactor).unwrap();
        });
        sites.sync().await;

        assert!(written.has_come());
        assert_eq!(sites.west.rows("t"), ["a", "b"]);
    })
}
