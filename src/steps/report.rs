//! What a step found and did.

use crate::api::failover::Hook;
use crate::api::failover_state::FailoverState;
use crate::api::forklift_state::ForkLiftState;
use crate::api::plan::{Check, Plan};
pub use crate::api::reasons::Reason;
use crate::api::replication_state::{Findings, PolicyPhase, Rebuilds, ReplicationState};
use crate::api::trash::TrashEntry;
use crate::fault::{Fault, Kind};
use serde::{Deserialize, Serialize};

pub const REPORT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub version: u32,
    pub outcome: Outcome,
    pub reason: Reason,
    /// One sentence for a person: the result, or the site, cause and remedy.
    pub message: String,
    pub phase: PolicyPhase,
    /// Empty when the step failed before it read the site records.
    #[serde(flatten)]
    pub state: ReplicationState,
    /// Another cycle should follow at once: the dump was left over from an earlier cycle, or files changed under the copy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub again: bool,
    /// From `plan` and `status`: what each site was asked, and how it answered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    /// From `plan`: what a cycle would do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
    /// From `verify`: where the sites differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub differences: Option<Findings>,
    /// From a failover. The command line prints its fields at the top level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failover: Option<FailoverState>,
    /// From a failover: it goes on when it is run again with this hook's result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaited_hook: Option<Hook>,
    /// From a fork-lift. The command line prints its fields at the top level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forklift: Option<ForkLiftState>,
    /// From `lock release`: how many locks were removed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub released: Option<u64>,
    /// From `rebuild`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rebuilds: Option<Rebuilds>,
    /// From `trash list`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trash: Option<Vec<TrashEntry>>,
}

impl Report {
    pub fn new(outcome: Outcome, reason: Reason, message: impl Into<String>) -> Self {
        let phase = match outcome {
            Outcome::Done => PolicyPhase::Synced,
            Outcome::Incomplete => PolicyPhase::Degraded,
            Outcome::Failed | Outcome::BadInput => PolicyPhase::Failed,
            Outcome::LockHeld => PolicyPhase::Pending,
            Outcome::AwaitingApproval => PolicyPhase::AwaitingApproval,
        };
        Self {
            version: REPORT_VERSION,
            outcome,
            reason,
            message: message.into(),
            phase,
            state: ReplicationState::default(),
            again: false,
            checks: Vec::new(),
            plan: None,
            differences: None,
            trash: None,
            released: None,
            rebuilds: None,
            failover: None,
            forklift: None,
            awaited_hook: None,
        }
    }

    /// For a step that ran to its end. `done` is the message if nothing waits for approval or is unprotected.
    pub(super) fn of_state(state: ReplicationState, done: impl Into<String>) -> Self {
        let mut report = match (&state.approval, state.unprotected.as_ref().and_then(Findings::summary)) {
            (Some(approval), _) => Self::new(Outcome::AwaitingApproval, Reason::ApprovalRequired, &approval.reason),
            (None, Some(summary)) => Self::new(Outcome::Incomplete, Reason::Unprotected, summary),
            (None, None) => Self::new(Outcome::Done, Reason::Succeeded, done),
        };
        if report.phase == PolicyPhase::Synced && state.complete_as_of.is_none() {
            report.phase = PolicyPhase::Pending;
        }
        if state.failover_request.is_some() {
            report.phase = PolicyPhase::FailingOver;
        }
        Self { state, ..report }
    }
}

impl From<Fault> for Report {
    fn from(fault: Fault) -> Self {
        let (outcome, reason) = match fault.kind {
            Kind::Invalid => (Outcome::BadInput, Reason::InvalidSpec),
            Kind::StandbyNotEmpty => (Outcome::BadInput, Reason::StandbyNotEmpty),
            Kind::DatabaseMissing => (Outcome::Failed, Reason::DatabaseMissing),
            Kind::Format | Kind::Damaged => (Outcome::Failed, Reason::UnreadableFormat),
            Kind::RecordConflict => (Outcome::Failed, Reason::RecordConflict),
            Kind::FailoverInProgress => (Outcome::Failed, Reason::FailoverInProgress),
            Kind::NotReady => (Outcome::Failed, Reason::NotReady),
            Kind::LockHeld => (Outcome::LockHeld, Reason::LockHeld),
            Kind::LockLost => (Outcome::Failed, Reason::LockLost),
            Kind::Interrupted => (Outcome::Failed, Reason::Interrupted),
            Kind::Refused
            | Kind::Unsupported
            | Kind::Missing
            | Kind::Changed
            | Kind::Archived
            | Kind::UnknownCall
            | Kind::Unavailable => (Outcome::Failed, Reason::SiteUnavailable),
        };
        Self::new(outcome, reason, fault.message)
    }
}

/// How a step ended. Each has an exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Done,
    Failed,
    BadInput,
    /// Done, but something is unprotected or differs.
    Incomplete,
    LockHeld,
    AwaitingApproval,
}

impl Outcome {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Failed => 1,
            Self::BadInput => 2,
            Self::Incomplete => 3,
            Self::LockHeld => 4,
            Self::AwaitingApproval => 5,
        }
    }
}

/// One report of each kind, as version 1 writes it. They never change.
#[cfg(test)]
pub const SAMPLES: &str = include_str!("reports-1.jsonl");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_report_is_read_and_written_byte_for_byte() {
        assert_eq!(SAMPLES.lines().count(), 15);
        for sample in SAMPLES.lines() {
            assert_eq!(serde_json::to_string(&serde_json::from_str::<Report>(sample).unwrap()).unwrap(), sample);
        }
    }
}
