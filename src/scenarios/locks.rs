//! The database's lock when its holder stalls, and what a rebuild of views needs.

use crate::scenarios::failover::steps::A;
use crate::scenarios::support::*;
use crate::steps::step::Step;
use std::time::Duration;
use tokio::time::sleep;

const RELEASE_EXPIRED: Action = Action::LockRelease { site: None, key: None };
const PAST_THE_TIMEOUT: Duration = Duration::from_secs(7);

fn with_a_short_timeout() -> Sites {
    let mut sites = sites();
    sites.set("lockTimeout", json!("4s"));
    sites.east.create_table("t", &[A]);
    sites
}

/// Runs a step that is not told which workers have ended.
async fn run_unaware(sites: &Sites, action: Action, code: u8) -> Told {
    let told = sites.start(Step { dead_holders: Vec::new(), ..sites.step(action) }).finish().await.unwrap();
    assert_eq!(told.code, code, "{}", told.json);
    told
}

#[test]
fn a_load_in_commit_ready_outlives_the_timeout_until_a_person_releases_it() {
    simulate(async {
        let sites = &with_a_short_timeout();
        assert!(sites.run_until_killed(Action::Sync, |it| it.call == "create_table", 1, Fate::Kill).await.is_none());
        sleep(PAST_THE_TIMEOUT).await;

        let locks = &run_unaware(sites, Action::LockList, 0).await.json["locks"];
        assert_eq!(locks.as_array().unwrap().len(), 1);
        assert_eq!(locks[0]["state"], "COMMIT_READY");
        assert!(locks[0]["ageSeconds"].as_u64().unwrap() > 5);
        assert_eq!(run_unaware(sites, RELEASE_EXPIRED, 0).await.json["released"], 0);
        assert_says(run_unaware(sites, Action::Sync, 4).await.message(), "lock release");

        run_unaware(sites, Action::LockRelease { site: None, key: Some("sales".into()) }, 0).await;
        run_unaware(sites, Action::Sync, 0).await;
        sites.assert_equal();
    })
}

#[test]
fn a_load_that_expired_is_refused_commit_ready() {
    simulate(async {
        let sites = &with_a_short_timeout();
        let (step, file) = (sites.step(Action::Sync), format!("{}/a", sites.east.directory("t")));
        let (name, mut is_cut_off) = (step.holder.clone().unwrap(), false);
        sites.network.rule(move |request| {
            is_cut_off |= request.subject == file;
            (is_cut_off && *request.worker == *name).then_some(Fate::Delay(PAST_THE_TIMEOUT * 2))
        });
        let stalled = sites.start(step);
        sleep(PAST_THE_TIMEOUT).await;

        assert_eq!(run_unaware(sites, RELEASE_EXPIRED, 0).await.json["released"], 1);
        sites.network.clear_rules();

        let told = stalled.finish().await.unwrap();
        assert_eq!((told.code, told.reason()), (1, "LockLost"));
        assert!(sites.west.table_names().is_empty());
    })
}

#[test]
fn a_rebuild_without_a_server_is_refused() {
    simulate(async {
        let mut sites = sites();
        let rebuild = Action::Rebuild { views: Vec::new(), patience: Duration::ZERO };
        assert_says(sites.run(rebuild, 2).await.message(), "hiveServer2");

        sites.set("materializedViews/rebuild", json!("AfterFailover"));
        assert_says(sites.run(Action::Sync, 2).await.message(), "spec.sites[0].hiveServer2");
    })
}
