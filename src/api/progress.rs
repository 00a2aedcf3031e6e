//! What a running step tells of itself.

use super::failover_state::FailoverPhase;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How far the running step is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ProgressStatus {
    /// Connecting, Scanning, Copying, Publishing or Rebuilding.
    #[schemars(with = "String")]
    pub stage: ProgressStage,
    /// Tables done in this stage.
    pub tables_done: u64,
    /// Tables in this stage.
    pub tables_total: u64,
    /// Files listed or copied in this stage.
    pub files_done: u64,
    /// Files to copy; 0 while unknown.
    pub files_total: u64,
    /// Bytes copied.
    pub bytes_done: u64,
    /// Bytes to copy; 0 while unknown.
    pub bytes_total: u64,
    /// How far the failover is that the step belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failover_phase: Option<FailoverPhase>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProgressStage {
    Connecting,
    Scanning,
    Copying,
    Publishing,
    Rebuilding,
    /// No stage has begun, or it is one of a newer release.
    #[default]
    #[serde(rename = "", other)]
    Unknown,
}

impl std::fmt::Display for ProgressStage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_is_its_name_and_an_unknown_one_is_none() {
        let read = |name: &str| serde_json::from_value::<ProgressStage>(name.into()).unwrap();
        assert_eq!(
            ["Copying", "", "Later"].map(|name| format!("{:8}|", read(name))),
            ["Copying |", "        |", "        |"]
        );
    }
}
