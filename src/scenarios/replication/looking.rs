//! `plan`, `status` and `verify` only look.

use crate::fault::Kind;
use crate::scenarios::support::*;
use serde_json::Value;
use std::collections::BTreeSet;

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn actions(told: &Told) -> Value {
    items(&told.json["plan"]["tables"]).map(|it| json!([it["name"], it["action"]])).collect()
}

fn cut_off(sites: &Sites, site: &'static str) {
    let down = Fate::Fail(Kind::Unavailable.because("the connection was refused"));
    sites.network.rule(move |request| (&*request.site == site).then(|| down.clone()));
}

#[test]
fn plan_lists_the_work_and_writes_only_a_probe() {
    simulate(async {
        let sites = sites();
        let Sites { east, west, .. } = &sites;
        east.create_table("plain", ROW);
        east.create_partitioned("parts", TableKind::External, &["1", "2"]);

        let told = sites.run(Action::Plan, 0).await;

        let counts =
            ["tablesCreated", "partitionsAdded", "filesCopied", "bytesCopied"].map(|key| &told.json["plan"][key]);
        assert_eq!(counts, [2, 2, 3, 6]);
        assert_eq!(actions(&told), json!([["parts", "create"], ["plain", "create"]]));
        assert_eq!(west.database_entry(), None);
        let requests = sites.network.take_requests();
        for site in [east, west] {
            let written =
                Vec::from_iter(requests.iter().filter(|it| *it.site == *site.name && it.effect == Effect::Write));
            let probe = site.bookkeeping() + "/probe/";
            assert!(!written.is_empty() && written.iter().all(|it| it.subject.starts_with(&probe)), "{written:?}");
            for check in ["metastore", "warehouse", "conditional writes"] {
                let is_passed = |it: &Value| it["site"] == site.name && it["check"] == check && it["result"] == "Ok";
                assert!(items(&told.json["checks"]).any(is_passed), "{check}: {}", told.json);
            }
        }

        sites.sync().await;
        assert_eq!(actions(&sites.run(Action::Plan, 0).await), json!([]));
        east.drop_table("plain");
        assert_eq!(actions(&sites.run(Action::Plan, 0).await), json!([["plain", "drop"]]));
        assert_eq!(west.table_names(), ["parts", "plain"]);
    })
}

#[test]
fn status_answers_while_one_site_does() {
    simulate(async {
        for (down, left) in [("east", "west"), ("west", "east")] {
            let sites = sites();
            sites.east.create_table("t", ROW);
            let synced = sites.sync().await.json;
            cut_off(&sites, down);

            let told = sites.run(Action::Status, 0).await.json;

            assert_eq!(json!([told["primary"], told["standby"], told["epoch"]]), json!(["east", "west", 1]));
            let failing =
                items(&told["checks"]).filter(|it| it["result"] != "Ok").map(|it| it["site"].as_str().unwrap());
            assert_eq!(BTreeSet::from_iter(failing), [down].into());
            if down == "east" {
                assert_eq!(told.get("completeAsOf"), Some(&synced["completeAsOf"]));
            }

            cut_off(&sites, left);
            assert_eq!(sites.run(Action::Status, 1).await.reason(), "SiteUnavailable");
        }
    })
}

#[test]
fn status_before_the_first_cycle_claims_nothing() {
    simulate(async {
        let sites = sites();

        let told = sites.run(Action::Status, 0).await.json;

        assert_eq!(told.get("completeAsOf"), None);
        assert_ne!(told["phase"], "Synced");
        assert_eq!(sites.west.texts(&sites.west.bookkeeping()), [].into());
    })
}

#[test]
fn each_kind_of_difference_is_named() {
    simulate(async {
        let sites = sites();
        let Sites { east, west, .. } = &sites;
        for name in ["untouched", "lost_file", "extra_file", "rewritten", "new_owner"] {
            east.create_table(name, ROW);
        }
        east.create_partitioned("lost_partition", TableKind::External, &["1", "2"]);
        sites.sync().await;

        const OWNER: i16 = 3;
        west.bucket.delete(&(west.location("lost_file") + "/f"));
        west.write(&west.location("extra_file"), &[("g", "")]);
        west.drop_partition("lost_partition", "p=1");
        west.create_table("extra_table", &[]);
        east.write(&east.location("rewritten"), &[("f", "b\n")]);
        east.create_table("not_yet_copied", &[]);
        west.alter_table("new_owner", |it| it.0.set(OWNER, "someone"));
        let before = west.snapshot();

        let found = sites.run(VERIFY, 3).await.json["differences"].to_string();

        for name in [east.table_names(), west.table_names()].concat() {
            assert_eq!(found.contains(&name), name != "untouched", "{name}: {found}");
        }
        assert_eq!(west.snapshot(), before);
    })
}
