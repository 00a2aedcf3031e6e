//! A rename moves a transactional table's directory, so that another table's write ids come to lie beside its files.

use super::support::sites;
use crate::catalog::objects::TableKind;
use crate::testing::host::simulate;
use crate::testing::site::Site;
use crate::testing::sites::failover;
use serde_json::json;

fn swap(site: &Site) {
    [("a", "spare"), ("b", "a"), ("spare", "b")].iter().for_each(|(from, to)| site.rename_table(from, to));
}

#[test]
fn rows_that_only_the_old_primary_has_go_to_quarantine_though_their_table_was_swapped() {
    for swaps_at_the_old_primary in [false, true] {
        simulate(async {
            let sites = sites();
            sites.east.create_transactional("a", TableKind::FullAcid, &["a1", "a2"]);
            sites.east.create_transactional("b", TableKind::FullAcid, &["b1"]);
            sites.sync().await;
            sites.east.insert("a", "late").commit();
            sites.run(failover("f", json!({"promote": "west", "mode": "Forced", "acceptDataLoss": true})), 0).await;
            swap(if swaps_at_the_old_primary { &sites.east } else { &sites.west });

            sites.approve(&sites.sync_needing_approval().await).await;

            let kept = sites.east.kept("quarantine");
            assert!(kept.iter().any(|text| text.contains("late")), "at the old primary: {swaps_at_the_old_primary}");
            assert_eq!(sites.east.read(), sites.west.read());
        })
    }
}
