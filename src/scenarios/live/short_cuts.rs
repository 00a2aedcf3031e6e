//! Writers that try to slip past the tables that a scan does not ask about.

use super::cost::settled;
use crate::catalog::statistics::ColumnStatistics;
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
fn statistics_that_log_nothing_arrive_before_a_fence() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &sites();
        (0..TABLES).for_each(|number| drop(east.create_table(&format!("t{number}"), ROW)));
        for _ in 0..2 {
            sites.sync().await;
        }
        for (name, table) in east.tables() {
            let statistics = vec![ColumnStatistics::of_column(table.definition.columns()[0].name)];
            east.metastore.lock().table_mut(&east.database, &name).unwrap().statistics.insert(None, statistics);
        }
        sites.run(failover("move", json!({"promote": "west"})), 0).await;
        assert_eq!(west.tables().values().flat_map(|table| table.statistics.values().flatten()).count(), TABLES);
    })
}

#[test]
fn rows_that_move_to_new_partitions_just_after_the_log_was_read_arrive() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &settled(TABLES, Hive::V3).await;
        let (site, source) = (east.clone(), east.create_table("source", ROW));
        let is_due =
            |it: &Request| *it.site == *"east" && it.call.starts_with("list") && it.subject.contains("/external/");
        sites.network.once(is_due, move || {
            for table in site.table_names().iter().filter(|table| *table != "source") {
                let directory = format!("s3a://east/external/landing/{table}");
                site.write(&directory, ROW);
                site.add_partition_at(table, "p=2", &directory);
            }
            site.bucket.delete_below(&source);
        });
        sites.run(Action::Dump, 0).await;
        sites.run(Action::Load, 0).await;
        assert_eq!(west.table_names().iter().filter(|table| west.rows(table).contains(&"a".into())).count(), TABLES);
    })
}

#[test]
fn a_shared_listing_that_breaks_off_in_a_table_that_has_grown_loses_none_of_its_files() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &settled(10, Hive::V3).await;
        east.fill(&east.location("t005/p=1"), 3100);
        sites.sync().await;
        assert_eq!(west.rows("t005").len(), east.rows("t005").len());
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
