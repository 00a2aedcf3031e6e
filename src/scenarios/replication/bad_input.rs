//! A bad spec is refused by name, before any site is called.

use crate::scenarios::support::*;

#[test]
fn a_bad_field_is_refused_by_name() {
    simulate(async {
        for (field, value, named) in [
            ("tables/include", json!("sales("), "spec.tables.include"),
            ("tables/exclude", json!("(?!keep).*"), "spec.tables.exclude"),
            ("database", json!("../other"), "spec.database"),
            ("initialPrimary", json!("north"), "north"),
            ("lockTimeout", json!("5 minutes"), "5 minutes"),
            ("files/parallelism", json!(0), "spec.files.parallelism"),
            ("sites/1/name", json!("east"), "east"),
            ("sites/0/metastore/uris", json!(["ftp://127.0.0.1:1"]), "thrift://"),
            ("sites/0/metastore/uris", json!([]), "spec.sites[0]"),
            ("sites/1/warehouse", json!("ftp://west/managed"), "spec.sites[1]"),
            ("sites/1/warehouse", json!("managed"), "spec.sites[1]"),
            ("sites/1/externalWarehouse", json!("s3a://west/a/../b"), "spec.sites[1]"),
            ("sites/1/replicationDir", json!("s3a://west/external/requeen"), "externalWarehouse"),
            ("sites/1/s3/endpoint", json!("127.0.0.1:1"), "spec.sites[1]"),
            ("sites/1/s3", json!(null), "spec.sites[1]"),
        ] {
            let mut sites = sites();
            sites.set(field, value);

            let told = sites.run(Action::Sync, 2).await;

            assert_eq!(told.reason(), "InvalidSpec");
            assert_says(told.message(), field.rsplit('/').next().unwrap());
            assert_says(told.message(), named);
            assert!(sites.network.take_requests().is_empty());
        }
    })
}

#[test]
fn a_standby_root_inside_the_primarys_is_refused() {
    simulate(async {
        let mut sites = sites();
        sites.east.create_table("t", ROW);
        sites.set("sites/1/s3", json!(sites.spec.sites[0].s3));
        sites.set("sites/1/warehouse", json!("s3a://east/west/warehouse"));
        sites.set("sites/1/replicationDir", json!("s3a://east/west/replicationDir"));
        sites.set("sites/1/externalWarehouse", json!("s3a://east/external/west"));

        assert_says(sites.run(Action::Sync, 2).await.message(), "externalWarehouse");

        assert!(sites.network.take_requests().is_empty());
    })
}

#[test]
fn a_site_count_other_than_two_is_refused() {
    simulate(async {
        let mut sites = sites();
        sites.spec.sites.pop();

        assert_says(sites.run(Action::Sync, 2).await.message(), "spec.sites");
    })
}
