//! What Requeen itself decides about constraints, functions, views and properties.

use crate::catalog::objects::field::table;
use crate::scenarios::support::*;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

#[test]
fn partition_discovery_is_off_only_at_the_standby() {
    simulate(async {
        let sites = sites();
        sites.east.create_partitioned("found", TableKind::External, &[]);
        sites.east.alter_table("found", |it| it.set_parameter("discover.partitions", "true"));

        sites.sync().await;

        for (site, value) in [(&sites.east, "true"), (&sites.west, "false")] {
            assert_eq!(site.table("found").definition.parameter("discover.partitions"), Some(value));
        }
    })
}

#[test]
fn a_function_whose_jar_is_missing_is_listed_until_the_jar_is_there() {
    simulate(async {
        let (sites, jar) = (sites(), "s3a://east/external/sales/late.jar");
        let Sites { east, west, .. } = &sites;
        east.create_function("broken", &[jar]);
        east.create_function("sound", &[]);

        let told = sites.run(Action::Sync, 3).await;
        let (name, reason) = only(Vec::from_iter(told.unprotected()));
        assert_says(name, "broken");
        assert_says(reason, "late.jar");
        assert_eq!(Vec::from_iter(west.database_entry().unwrap().functions.into_keys()), ["sound"]);

        east.bucket.put(jar, "classes");
        sites.sync().await;
        sites.assert_equal();
        assert_eq!(west.bucket.get(&sites.mapped(jar)).unwrap(), "classes");
    })
}

#[test]
fn a_table_made_again_over_its_files_with_other_partition_keys_arrives() {
    simulate(async {
        let sites = sites();
        let east = &sites.east;
        east.create_partitioned("t", TableKind::External, &[]);
        let directory = east.add_partition("t", "p=1", ROW);
        sites.sync().await;

        east.drop_table("t");
        east.create(&east.define("t", TableKind::External, &["day", "hour"]));
        east.add_partition_at("t", "day=mon/hour=9", &directory);
        sites.sync().await;

        sites.assert_equal();
        assert_eq!(sites.west.partition_rows("t"), json!({"day=mon/hour=9": ["a"]}));
    })
}

#[test]
fn a_trino_view_is_rewritten_for_another_database_name() {
    simulate(async {
        let mut sites = sites();
        sites.name_standby("dr_sales");
        sites.east.create_table("orders", &[]);
        sites.east.create_view("encoded", "orders");
        let view = |query: &str, schema: &str| json!({"originalSql": query, "catalog": "hive", "schema": schema});
        sites.east.alter_table("encoded", |it| {
            let encoded = STANDARD.encode(view("select * from hive.sales.orders", "sales").to_string());
            it.0.set(table::ORIGINAL_TEXT, format!("/* Presto View: {encoded} */"));
            it.0.set(table::EXPANDED_TEXT, "/* Presto View */");
            it.set_parameter("presto_view", "true");
        });

        sites.sync().await;

        let copy = sites.west.table("encoded").definition;
        let stored = STANDARD.decode(copy.0.text(table::ORIGINAL_TEXT).unwrap().split(' ').nth(3).unwrap()).unwrap();
        let stored: serde_json::Value = serde_json::from_slice(&stored).unwrap();
        assert_eq!(stored, view("select * from hive.\"dr_sales\".orders", "dr_sales"));
    })
}
