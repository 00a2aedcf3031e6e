//! The kstatus conditions that every kind has: Ready, Reconciling and Stalled.

use super::reasons::Cause;
use super::text::clip;
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};

pub const FAILOVER_READY: &str = "FailoverReady";
pub const READY: &str = "Ready";
const RECONCILING: &str = "Reconciling";
const STALLED: &str = "Stalled";
const MESSAGE_BYTES: usize = 2048;

/// How a resource stands, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub standing: Standing,
    pub reason: Cause,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Ready,
    NotReady,
    /// Not ready until a person acts.
    Stalled,
}

/// What the operator is doing to get a resource ready.
pub struct Activity {
    pub reason: Cause,
    pub message: String,
}

impl Verdict {
    pub fn new(standing: Standing, reason: impl Into<Cause>, message: impl AsRef<str>) -> Self {
        Self { standing, reason: reason.into(), message: clip(message.as_ref(), MESSAGE_BYTES) }
    }

    pub fn worker_lost(job: &str, why: &str) -> Self {
        Self::new(Standing::NotReady, Cause::WorkerLost, format!("Job {job} left no report: {why}"))
    }

    /// The verdict that [`Self::conditions`] wrote.
    pub fn read(conditions: &[Condition]) -> Option<Self> {
        let standing = match (holds(conditions, READY), holds(conditions, STALLED)) {
            (_, true) => Standing::Stalled,
            (true, false) => Standing::Ready,
            (false, false) => Standing::NotReady,
        };
        find(conditions, READY).map(|ready| Self::new(standing, Cause::read(&ready.reason), &ready.message))
    }

    /// Stalled excludes Reconciling.
    pub fn conditions(
        &self,
        activity: Option<Activity>,
        previous: &[Condition],
        generation: i64,
        now: Timestamp,
    ) -> Vec<Condition> {
        let condition = |kind, holds, reason: &Cause, message: &str| {
            condition(kind, holds, (reason, message), previous, generation, now)
        };
        let stalled = self.standing == Standing::Stalled;
        vec![
            condition(READY, self.standing == Standing::Ready, &self.reason, &self.message),
            match activity.filter(|_| !stalled) {
                Some(activity) => condition(RECONCILING, true, &activity.reason, &activity.message),
                None => condition(RECONCILING, false, &self.reason, ""),
            },
            condition(STALLED, stalled, &self.reason, if stalled { &self.message } else { "" }),
        ]
    }
}

/// Its transition time moves only when its status flips.
pub fn condition(
    kind: &str,
    holds: bool,
    (reason, message): (&Cause, &str),
    previous: &[Condition],
    generation: i64,
    now: Timestamp,
) -> Condition {
    let status = if holds { "True" } else { "False" };
    let unchanged = find(previous, kind).filter(|condition| condition.status == status);
    Condition {
        type_: kind.into(),
        status: status.into(),
        reason: reason.to_string(),
        message: clip(message, MESSAGE_BYTES),
        observed_generation: Some(generation),
        last_transition_time: unchanged.map_or(Time(now), |condition| condition.last_transition_time.clone()),
    }
}

pub fn find<'a>(conditions: &'a [Condition], kind: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.type_ == kind)
}

pub fn holds(conditions: &[Condition], kind: &str) -> bool {
    find(conditions, kind).is_some_and(|condition| condition.status == "True")
}
