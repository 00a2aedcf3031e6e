//! `verify` finds what would make a promoted standby read, or write, the old site.

use crate::scenarios::support::*;

#[test]
fn verify_names_whatever_points_at_the_primary() {
    simulate(async {
        let sites = sites();
        let Sites { east, west, .. } = &sites;
        let (there, jar) = (east.create_table("clean", ROW), "s3a://east/external/sales/udf.jar");
        east.bucket.put(jar, "a JAR");
        east.create_function("by_jar", &[jar]);
        east.create_table("by_serde_path", &[]);
        east.create_table("by_schema_url", &[]);
        east.create_partitioned("by_partition", TableKind::External, &["1"]);
        sites.sync().await;
        sites.run(VERIFY, 0).await;

        west.alter_table("by_serde_path", |it| set_option(it, "path", &there));
        west.alter_table("by_schema_url", |it| it.set_parameter("avro.schema.url", &format!("{there}/f")));
        west.alter_partition("by_partition", "p=1", |it| set_option(it, "path", &there));
        west.drop_function("by_jar");
        west.create_function("by_jar", &[jar]);

        let named = Vec::from_iter(sites.run(VERIFY, 3).await.findings("differences").into_keys()).join(" ");
        ["by_serde_path", "by_schema_url", "by_partition", "by_jar"].iter().for_each(|name| assert_says(&named, name));
        assert!(!named.contains("clean"), "{named}");
    })
}
