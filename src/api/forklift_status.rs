//! The status of a ForkLiftJob. The doc comments become the CRD's descriptions.

use super::forklift_state::ForkLiftState;
use super::pod::describe_only_own_fields;
use super::reasons::Cause;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The sum over all workers and attempts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForkLiftStatus {
    /// The generation that the conditions describe.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready, Reconciling and Stalled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    #[serde(flatten)]
    pub state: ForkLiftState,
    /// Completed partitions out of all, such as 12/64.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub progress: Option<String>,
    /// How many Jobs were started to copy or verify.
    #[serde(default)]
    pub attempts: u32,
    /// When the last partition was seen to be complete. Nothing is copied afterwards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub completion_time: Option<Time>,
    /// The operator's notes. Their fields may change between releases.
    #[serde(default)]
    pub notes: Notes,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(transform = describe_only_own_fields)]
pub struct Notes {
    /// The generation that the running or last attempt was started for.
    pub generation: i64,
    /// The sum over the workers that have ended. What failed, and the rate, are of the latest attempt only.
    pub settled: ForkLiftState,
    /// The attempt that is running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<Attempt>,
    /// Attempts that failed since the spec last changed.
    pub retries: u32,
    /// When the next attempt is due.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_time: Option<Time>,
    /// The job had ended without a receipt, and leaving one has been tried.
    pub is_sealed_late: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Attempt {
    /// The Indexed Job's name.
    pub job: String,
    pub workers: u32,
    /// All partitions are complete, and its one worker only leaves the receipt.
    pub seals: bool,
    /// How many partitions were complete at its start.
    pub done: u32,
    /// The last progress of each worker that has not ended.
    pub running: Vec<Running>,
    /// The workers that `settled` includes. Their pods may be gone.
    pub ended: BTreeSet<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress_time: Option<Time>,
    /// The workers were told to stop, so what they leave undone is no failure.
    pub stopping: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Running {
    pub index: u32,
    pub state: ForkLiftState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    #[schemars(with = "String")]
    pub reason: Cause,
    pub message: String,
    pub is_bad_input: bool,
}
