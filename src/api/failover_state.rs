//! What the sites say about a failover. It is part of a request's status and of a step's report.

use super::replication_state::{Findings, Rebuilds};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum FailoverPhase {
    #[default]
    Pending,
    Fencing,
    Draining,
    FailoverReady,
    Promoting,
    Completed,
    RollingBack,
    RolledBack,
    Failed,
}

impl FailoverPhase {
    pub fn has_committed(self) -> bool {
        matches!(self, Self::Promoting | Self::Completed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Hook {
    Fence,
    Unfence,
    Promoted,
}

impl Hook {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fence => "fence",
            Self::Unfence => "unfence",
            Self::Promoted => "promoted",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct FailoverState {
    /// The request's name in the site records.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub request: String,
    /// How far the request is, or how it ended.
    pub phase: FailoverPhase,
    /// The primary's notification id after the first aborts. Absent where it keeps no log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor_point: Option<i64>,
    /// The primary's notification id when the last copy was read. Absent where it keeps no log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failover_event_id: Option<i64>,
    /// The file `_failover_metadata`, at the promoted site.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata_location: Option<String>,
    /// The last dump is marked `_failover_ready`, and loaded.
    pub failover_ready: bool,
    /// The transactions that were aborted: at most the first 100. `_failover_metadata` has all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aborted_transactions: Vec<i64>,
    /// When each step ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepTimes>,
    /// What the promoted site lacks, where data loss was accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost: Option<Loss>,
    /// The earlier recovery point to which the standby was taken back.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub as_of: Option<jiff::Timestamp>,
    /// The report's HTML page, once the request has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report_location: Option<String>,
    /// The materialized views that were rebuilt after the promotion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rebuilds: Option<Rebuilds>,
    /// Why the request failed, or was rolled back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

impl FailoverState {
    pub fn note_aborted(&mut self, ids: impl Iterator<Item = i64>) {
        self.aborted_transactions = ids.take(100).collect();
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StepTimes {
    /// CatchUp, Fence, Drain, Settle, Check, Promote or RollBack.
    pub name: String,
    /// When it first began.
    pub start_time: Time,
    /// When it ended.
    pub completion_time: Time,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Loss {
    /// The recovery point. What the old primary took after it is unknown, and is not at the promoted site.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub complete_as_of: Option<Time>,
    /// The old primary's notification id at the recovery point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_event_id: Option<i64>,
    /// Objects that are missing, or older than the recovery point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unprotected: Option<Findings>,
}
