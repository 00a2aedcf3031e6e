//! The status of a FailoverRequest. The doc comments become the CRD's descriptions.

use super::failover_state::{FailoverState, Hook};
use super::progress::ProgressStatus;
use super::replication_state::{Approval, LockStatus};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A view of the sites' records, as the last step reported them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FailoverStatus {
    /// The generation that the conditions describe.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready, Reconciling and Stalled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    #[serde(flatten)]
    pub state: FailoverState,
    /// The primary, when the last step ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub primary: Option<String>,
    /// The standby at that time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standby: Option<String>,
    /// The epoch at that time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub epoch: Option<u64>,
    /// A load that could destroy data and waits for consent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    /// The locks that the last step found held.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub locks: Vec<LockStatus>,
    /// How far the running step is, when its pod answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub progress: Option<ProgressStatus>,
    /// When the operator saw the request end. Nothing runs for it afterwards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub completion_time: Option<Time>,
    /// The operator's notes. Their fields may change between releases.
    #[serde(default)]
    pub notes: Notes,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Notes {
    /// What the running or last Job was started for.
    pub inputs: Inputs,
    /// The Job that is running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<RunningJob>,
    /// The hook that runs, or is to be tried again, in place of a step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub awaited_hook: Option<Hook>,
    /// The last hook that ended, which each later step is told of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_hook: Option<Hook>,
    /// Why it failed, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook_failure: Option<String>,
    /// Jobs in a row that failed.
    pub retries: u32,
    /// When the next Job is due.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_time: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Inputs {
    /// The request's generation.
    pub generation: i64,
    /// The policy's UID.
    pub policy_uid: String,
    /// The policy's generation.
    pub policy_generation: i64,
    /// The epoch in the policy's status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_epoch: Option<u64>,
    /// The annotation `requeen.dev/approve` of the request, or else of the policy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approve: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunningJob {
    /// The Job's name.
    pub name: String,
    /// When it was decided on.
    pub start_time: Time,
}
