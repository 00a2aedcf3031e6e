//! What reports say is protected, and what is not.

use super::*;
use crate::fault::Kind;

#[test]
fn a_database_is_uncovered_until_some_policy_has_it() {
    simulate(async {
        let mut sites = estate();
        sites.east.beside("default").create_database();
        sites.east.create_table("a_tmp.t", ROW);
        sites.set("databases", json!({"group": "all", "include": "sales|.*_tmp", "exclude": ".*_tmp"}));
        let uncovered = async |sites: &Sites| sites.sync().await.json["uncovered"].clone();

        assert_eq!(uncovered(&sites).await, json!({"count": 3, "excluded": 1, "names": ["marts", "raw", "a_tmp"]}));
        assert_eq!(uncovered(&sites.own_policy("raw")).await["names"], json!(["a_tmp", "marts"]));
        assert_eq!(uncovered(&sites).await["names"], json!(["marts", "a_tmp"]));
        assert_eq!(sites.run(Action::Status, 0).await.json["uncovered"]["count"], 2);

        tokio::time::sleep(std::time::Duration::from_hours(9 * 24)).await;
        assert_eq!(uncovered(&sites).await["names"], json!(["marts", "raw", "a_tmp"]), "its policy no longer runs");
    })
}

#[test]
fn the_size_is_the_same_in_a_plan_a_cycle_and_the_status() {
    simulate(async {
        let sites = estate();
        sites.east.create_partitioned("raw.parts", TableKind::External, &[]);
        sites.east.add_partition("raw.parts", "p=1", ROW);
        for action in [Action::Plan, Action::Sync, Action::Status] {
            let size = json!({"databases": 3, "tables": 4, "partitions": 1, "files": 4, "bytes": 15});
            assert_eq!(sites.run(action, 0).await.json["size"], size);
        }
    })
}

#[test]
fn the_standby_alone_tells_each_tables_own_recovery_point() {
    simulate(async {
        let sites @ Sites { east, west, .. } = &estate();
        let first = sites.sync().await.json["completeAsOf"].clone();
        tokio::time::sleep(std::time::Duration::from_secs(60)).await;
        add_row(east, "raw.t", "bad");
        east.create_table("raw.never", &[("bad", "")]);
        fail(sites, Kind::Refused, |it| it.call == "read" && it.subject.ends_with("/bad"));
        sites.run(Action::Sync, 3).await;
        let last = sites.run(Action::Sync, 3).await.json["completeAsOf"].clone();
        west.drop_table("sales.t");
        fail(sites, Kind::Unavailable, |it| &*it.site == "east");

        let told = sites.run(Action::Tables, 0).await;

        let rows = told.json["tables"].as_array().unwrap();
        let seen =
            Vec::from_iter(rows.iter().map(|row| json!([row["name"], row["completeAsOf"], row["reason"].is_string()])));
        let expected = json!([
            ["marts.t", last, false],
            ["raw.never", null, true],
            ["raw.t", first, true],
            ["sales.t", null, true]
        ]);
        assert_eq!(json!(seen), expected);
        assert_eq!(json!([rows[0]["format"], rows[0]["files"], rows[0]["bytes"]]), json!(["plain", 1, 5]));
    })
}
