//! A receipt as it is stored.

use crate::api::Time;
use crate::api::forklift_state::{ForkLiftPhase, ForkLiftState, KeyCounts, ReceiptStatus};
use crate::api::replication_state::Findings;
use crate::storage::format::Format;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub name: String,
    /// The resource that wrote it has this UID.
    pub uid: String,
    /// These are the spec's fields that cannot change.
    pub fields: Map<String, Value>,
    /// The stores of this destination that were given a copy.
    pub stores: Vec<String>,
    /// It changes whenever this destination may have lost keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub continuity: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
}

impl Format for Receipt {
    const NAME: &'static str = "fork-lift receipt";
    const VERSION: u32 = 1;
}

/// It names no key, since that may belong to another store or destination.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    time: Time,
    total_partitions: u32,
    keys: KeyCounts,
    differing_keys: u64,
    unread_nodes: u64,
}

impl Ending {
    pub fn new(state: &ForkLiftState, time: Time) -> Self {
        let count = |findings: &Option<Findings>| findings.as_ref().map_or(0, |findings| findings.count);
        Self {
            time,
            total_partitions: state.total_partitions,
            keys: state.keys,
            differing_keys: count(&state.differences),
            unread_nodes: count(&state.unread_nodes),
        }
    }

    pub fn status(&self, was_found: bool) -> Option<ReceiptStatus> {
        Some(ReceiptStatus { time: self.time.clone(), was_found })
    }

    /// What a job that finds this shows, but for the ranges of its partitions.
    pub fn state(&self) -> ForkLiftState {
        let findings = |count| (count > 0).then(|| Findings { count, objects: Vec::new() });
        ForkLiftState {
            phase: if self.differing_keys > 0 { ForkLiftPhase::Differs } else { ForkLiftPhase::Completed },
            keys: self.keys,
            total_partitions: self.total_partitions,
            differences: findings(self.differing_keys),
            unread_nodes: findings(self.unread_nodes),
            receipt: self.status(true),
            ..Default::default()
        }
    }
}
