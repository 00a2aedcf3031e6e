//! Runs a worker in continuous mode, and waits for what a reader at the standby sees.

use crate::clock;
use crate::scenarios::support::*;
use crate::steps::step::Step;
use crate::testing::sites::Worker;
use jiff::Timestamp;
use serde_json::Value;
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout};

/// At this interval between scans, nothing but events leads to another cycle.
pub const NO_SCANS: &str = "1h";
const PATIENCE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(50);

pub struct Follower<'a> {
    sites: &'a Sites,
    worker: Worker,
}

/// Returns once the first cycle is loaded.
pub async fn follow<'a>(sites: &'a Sites, scan_interval: &str) -> Follower<'a> {
    let mut policy = json!(sites.spec);
    policy["scanInterval"] = json!(scan_interval);
    let step = Step { policy: serde_json::from_value(policy).unwrap(), ..sites.step(Action::Follow) };
    let follower = Follower { sites, worker: sites.start(step) };
    follower.report(|report| report.get("completeAsOf").is_some()).await;
    follower
}

/// Returns just before a server sees the next request that matches. The test can act until it awaits again.
pub async fn reach(sites: &Sites, matches: impl FnMut(&Request) -> bool + Send + 'static) {
    stall(sites, matches, Duration::from_millis(1)).await;
}

/// Returns when the next request that matches has begun to wait.
pub async fn stall(sites: &Sites, matches: impl FnMut(&Request) -> bool + Send + 'static, time: Duration) {
    timeout(PATIENCE, sites.network.strike(matches, Fate::Delay(time)).come()).await.expect("the request never came");
}

pub fn finishes_load(request: &Request) -> bool {
    request.effect == Effect::Write && request.call != "delete" && request.subject.ends_with("/_finished_load")
}

pub fn recovery_point(report: &Value) -> Timestamp {
    report["completeAsOf"].as_str().unwrap().parse().unwrap()
}

pub fn event_id(report: &Value) -> i64 {
    report["following"]["eventId"].as_i64().unwrap()
}

impl Follower<'_> {
    pub fn latest(&self) -> Value {
        self.worker.interim().map(|told| told.json).unwrap_or_default()
    }

    /// Fails if the worker ends first.
    pub async fn until(&self, holds: impl Fn() -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !holds() {
            assert!(!self.worker.has_ended() && Instant::now() < deadline, "it never held: {}", self.latest());
            sleep(POLL).await;
        }
    }

    /// Gives the latest one, once it holds.
    pub async fn report(&self, holds: impl Fn(&Value) -> bool) -> Value {
        self.until(|| holds(&self.latest())).await;
        self.latest()
    }

    pub async fn until_equal(&self) {
        self.until(|| self.sites.east.read() == self.sites.west.read()).await;
        // A change of a definition alone shows in no row.
        sleep(Duration::from_secs(1)).await;
        self.sites.assert_equal();
    }

    /// Gives the report of one whose scan began after this call.
    pub async fn next_recovery_point(&self) -> Value {
        let now = clock::now();
        self.report(|report| recovery_point(report) > now).await
    }

    /// Waits for it to end by itself, and checks its exit code.
    pub async fn end(self, code: u8) -> Told {
        let told = timeout(PATIENCE, self.worker.finish()).await.expect("it did not end").unwrap();
        assert_eq!(told.code, code, "{}", told.json);
        told
    }

    pub async fn stop(self) {
        self.worker.stop();
        assert_eq!(self.end(1).await.reason(), "Interrupted");
    }
}
