//! The point before an attack outlasts the trash, until a person releases it.

use super::*;
use crate::scenarios::failover::steps::promote;

const DAY: u64 = 24 * 60;

/// Gives sites with ten tables, and a time at which all are sound.
async fn ten_tables() -> (Sites, String) {
    let mut sites = sites();
    sites.set("deletes/trashRetention", json!("24h"));
    (0..10).for_each(|number| drop(sites.east.create_table(&format!("t{number}"), ROW)));
    sites.sync().await;
    (sites, moment().await)
}

async fn overwrite(sites: &Sites, number: usize, row: &str) -> Told {
    sites.east.write(&sites.east.directory(&format!("t{number}")), &[("f", row)]);
    wait(30).await;
    sites.sync().await
}

#[test]
fn a_slow_attack_pins_one_point_which_outlasts_a_long_weekend() {
    simulate(async {
        let (sites, time) = ten_tables().await;
        let before = sites.east.read();
        for number in 0..10 {
            assert_eq!(
                overwrite(&sites, number, "x\n").await.json.get("pinned").is_some(),
                number >= 5,
                "after {number}"
            );
        }
        for _ in 0..4 {
            wait(DAY).await;
            sites.sync().await;
        }
        sites.assert_equal();
        let pinned = only(offered(&sites).await.into_iter().filter(|it| it["pinned"] == true).collect());
        sites.run(restoring(&time, &[], "rescue"), 0).await;
        assert_eq!(sites.west.beside("rescue").read(), before);

        assert_says(sites.run(Action::History { release: Some("0s".into()) }, 2).await.message(), "is not pinned");
        sites.run(Action::History { release: pinned["completeAsOf"].as_str().map(Into::into) }, 0).await;
        assert_eq!((sites.sync().await.json.get("pinned"), sites.west.kept("trash")), (None, [].into()));
    })
}

#[test]
fn a_point_that_the_other_site_has_pinned_outlasts_a_failback() {
    simulate(async {
        let (sites, _) = ten_tables().await;
        let (Sites { east, west, .. }, before) = (&sites, sites.east.read());
        promote(west).run(&sites, 0).await;
        (0..10).for_each(|number| west.write(&west.directory(&format!("t{number}")), &[("f", "x\n")]));
        for minutes in [1, DAY, DAY, DAY] {
            sites.sync().await;
            wait(minutes).await;
        }
        promote(east).run(&sites, 0).await;
        for _ in 0..2 {
            sites.sync().await;
        }
        let pinned = only(offered(&sites).await.into_iter().filter(|it| it["pinned"] == true).collect());
        sites.run(restoring(pinned["completeAsOf"].as_str().unwrap(), &[], "rescue"), 0).await;
        assert_eq!(west.beside("rescue").read(), before);
    })
}

#[test]
fn an_old_point_that_neither_site_has_pinned_expires_with_the_first_cycle_after_a_failback() {
    simulate(async {
        let (sites, _) = ten_tables().await;
        let Sites { east, west, .. } = &sites;
        promote(west).run(&sites, 0).await;
        west.write(&west.directory("t0"), &[("f", "x\n")]);
        for minutes in [1, DAY, DAY, DAY] {
            sites.sync().await;
            wait(minutes).await;
        }
        promote(east).run(&sites, 0).await;
        sites.sync().await;
        assert_eq!(sites.run(HISTORY, 0).await.json.get("warnings"), None);
    })
}

#[test]
fn one_table_that_is_overwritten_all_day_pins_nothing_and_nor_do_allowed_ones() {
    simulate(async {
        let (mut sites, _) = ten_tables().await;
        for round in 0..12 {
            assert_eq!(overwrite(&sites, 0, &format!("{round}\n")).await.json.get("pinned"), None);
        }
        sites.set("deletes/allow", json!("t[0-7]"));
        wait(DAY).await;
        sites.sync().await;
        for number in 0..8 {
            assert_eq!(overwrite(&sites, number, "x\n").await.json.get("pinned"), None);
        }
    })
}
