//! The status of a ReplicationPolicy. The doc comments become the CRD's descriptions.

use super::progress::ProgressStatus;
use super::replication_state::{Changes, PolicyPhase, ReplicationState};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A view of the sites' records, as the last step reported them, and of the cycle in progress.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PolicyStatus {
    /// The generation that the conditions describe.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready, Reconciling, Stalled and FailoverReady.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// What the policy is doing, or how its last cycle ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase: Option<PolicyPhase>,
    #[serde(flatten)]
    pub state: ReplicationState,
    /// When the next cycle starts, by the schedule or as a retry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_sync_time: Option<Time>,
    /// The value of the annotation `requeen.dev/sync-now`, once a comparison that began after it has been loaded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_handled_sync_now: Option<String>,
    /// How far the running step is, when its pod answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub progress: Option<ProgressStatus>,
    /// Sums since the resource was created, from which the counters among the metrics are read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub totals: Option<Totals>,
    /// The operator's notes on the running or last cycle. Its fields may change between releases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cycle: Option<Cycle>,
}

impl PolicyStatus {
    /// What the last dump asks for.
    pub fn dumped(&self) -> Changes {
        self.state.last_dump.as_ref().map(|dump| dump.changes).unwrap_or_default()
    }

    pub fn running_step(&self) -> Option<&RunningStep> {
        self.cycle.as_ref()?.step.as_ref()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Totals {
    /// Files copied by finished loads.
    pub files_copied: u64,
    /// Bytes copied by finished loads.
    pub bytes_copied: u64,
    /// How many steps have ended, by step and then by reason.
    pub steps: BTreeMap<String, BTreeMap<String, u64>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Cycle {
    /// When the cycle was started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_time: Option<Time>,
    /// What the policy asked for at that time.
    pub request: Request,
    /// The step that is running. Absent once the cycle has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<RunningStep>,
    /// The dump was left over from an earlier cycle, so its load does not serve the request.
    pub left_over: bool,
    /// The Job whose workers have copied the dump's files. They have ended, and still hold the lock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy_job: Option<String>,
    /// Cycles in a row that asked for another at once.
    pub repeats: u32,
    /// Cycles in a row that failed, or found the lock held.
    pub retries: u32,
    /// When another cycle is due, whatever the schedule says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_time: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Request {
    /// The policy's generation.
    pub generation: i64,
    /// The annotation `requeen.dev/sync-now`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sync_now: Option<String>,
    /// The annotation `requeen.dev/approve`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approve: Option<String>,
    /// The UID of the last FailoverRequest that ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failover: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunningStep {
    /// Dump, Copy, Load or Follow.
    pub action: Task,
    /// The Job that runs it.
    pub job: String,
    /// The generation that the Job is built from.
    pub generation: i64,
    /// When the step was decided on.
    pub start_time: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Task {
    Dump,
    Copy,
    Load,
    Follow,
}

impl Task {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dump => "dump",
            Self::Copy => "copy",
            Self::Load => "load",
            Self::Follow => "follow",
        }
    }
}
