//! Writers that try to slip past the tables that a scan does not ask about.

use super::cost::settled;
use crate::scenarios::support::*;

const TABLES: usize = 60;

fn unlogged(site: &Site, write: impl FnOnce()) {
    site.metastore.lock().log.is_on = false;
    write();
    site.metastore.lock().log.is_on = true;
}

fn change_every_partition(site: &Site) {
    site.table_names()
        .iter()
        .for_each(|table| site.alter_partition(table, "p=1", |it| it.set_parameter("note", "new")));
}

fn changed(site: &Site) -> usize {
    site.tables().values().filter(|table| table.partitions["p=1"].parameter("note").is_some()).count()
}

#[test]
fn a_change_that_logs_nothing_arrives_in_rotation_and_verify_sees_it_at_once() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &settled(TABLES, Hive::V3).await;
        unlogged(east, || change_every_partition(east));

        sites.sync().await;
        assert_eq!(changed(west), TABLES / 3);
        assert_eq!(sites.run(VERIFY, 3).await.json["differences"]["count"], 2 * TABLES / 3);
        for _ in 0..2 {
            sites.sync().await;
        }
        sites.assert_equal();
    })
}

#[test]
fn a_change_that_logs_nothing_arrives_before_a_fence() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &settled(TABLES, Hive::V3).await;
        unlogged(east, || change_every_partition(east));
        sites.run(failover("move", json!({"promote": "west"})), 0).await;
        assert_eq!(changed(west), TABLES);
    })
}

#[test]
fn a_new_partition_that_logs_nothing_shows_in_its_files() {
    simulate(async {
        let sites @ Sites { east, .. } = &settled(TABLES, Hive::V4).await;
        unlogged(east, || east.table_names().iter().for_each(|table| east.add_partitions(table, &["2"])));
        sites.sync().await;
        sites.assert_equal();
    })
}

#[test]
fn a_log_with_a_gap_or_with_no_listener_vouches_for_no_partition() {
    for has_gap in [true, false] {
        simulate(async {
            let sites @ Sites { east, .. } = &settled(TABLES, Hive::V4).await;
            east.metastore.lock().log.is_on = has_gap;
            change_every_partition(east);
            east.metastore.lock().log.expire();
            sites.sync().await;
            sites.assert_equal();
        })
    }
}

#[test]
fn a_partition_that_someone_drops_at_the_standby_comes_back_at_once() {
    for has_log in [true, false] {
        simulate(async {
            let sites @ Sites { west, .. } = &settled(TABLES, Hive::V4).await;
            west.metastore.lock().log.is_on = has_log;
            west.table_names().iter().for_each(|table| west.drop_partition(table, "p=1"));
            sites.sync().await;
            sites.assert_equal();
        })
    }
}

#[test]
fn a_changed_policy_has_every_table_read_again() {
    simulate(async {
        let mut sites = settled(TABLES, Hive::V3).await;
        unlogged(&sites.east, || change_every_partition(&sites.east));
        sites.set("trust/inputFormats", json!("com.example.Format"));
        sites.sync().await;
        sites.assert_equal();
    })
}
