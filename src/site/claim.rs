//! What a site record keeps about failovers.

use super::layout::DumpNumber;
use crate::api::failover::Hook;
use crate::api::failover_state::FailoverState;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The request in progress, at the site that it would promote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    pub name: String,
    pub forced: bool,
    pub stage: Stage,
    pub hooks: BTreeSet<Hook>,
    /// Later dumps may carry its marker.
    pub after_dump: DumpNumber,
    /// Requests that it stood in the way of. They end with it, so that a new cluster does not run them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub turned_away: BTreeSet<String>,
    pub details: FailoverState,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Claimed,
    /// Nothing is known to stand in the way, so the primary may be fenced.
    CaughtUp,
    /// Its properties are set, and the hook has run.
    Fenced,
    /// The standby has all that the primary held at the cut with this digest. A forced request has no cut.
    Ready {
        cut: Option<String>,
    },
}

/// A request that has ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Past {
    pub name: String,
    pub promote: String,
    pub end: End,
    /// The epoch after it.
    pub epoch: u64,
    /// Its last hook has not run yet.
    pub hook_due: Option<Hook>,
    pub after_dump: DumpNumber,
    pub details: FailoverState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum End {
    Committed,
    Aborted,
    Failed,
}
