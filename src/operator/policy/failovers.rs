//! What a policy learns from its FailoverRequests, and whether it is ready for another.

use crate::api::conditions::{Standing, Verdict};
use crate::api::failover::FailoverRequest;
use crate::api::failover_state::FailoverPhase;
use crate::api::reasons::{Cause, Reason};
use crate::api::replication_state::{Findings, ReplicationState};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::ResourceExt;

#[derive(Default)]
pub struct Failovers {
    /// The requests that have begun and not ended, each with the epoch that it last saw.
    pub open: Vec<(String, Option<u64>)>,
    pub last_ended: Option<Ended>,
}

pub struct Ended {
    pub uid: String,
    pub name: String,
    /// Only the roles and the epoch are set.
    pub roles: ReplicationState,
}

impl Failovers {
    pub fn of(policy_uid: &str, requests: &[FailoverRequest]) -> Self {
        let all = requests.iter().filter_map(|request| Some((request, request.status.as_ref()?)));
        let (ended, open): (Vec<_>, Vec<_>) = all
            .filter(|(_, status)| status.notes.inputs.policy_uid == policy_uid)
            .filter(|(_, status)| match status.state.phase {
                FailoverPhase::Pending => false,
                // One that was refused has changed nothing.
                FailoverPhase::Failed => !status.state.steps.is_empty(),
                _ => true,
            })
            .partition(|(_, status)| status.completion_time.is_some());
        let last = ended.into_iter().max_by_key(|(_, status)| (&status.completion_time, status.epoch));
        Self {
            open: open.into_iter().map(|(request, status)| (request.name_any(), status.epoch)).collect(),
            last_ended: last.map(|(request, status)| {
                let (primary, standby, epoch) = (status.primary.clone(), status.standby.clone(), status.epoch);
                let roles = ReplicationState { primary, standby, epoch, ..Default::default() };
                Ended { uid: request.uid().unwrap_or_default(), name: request.name_any(), roles }
            }),
        }
    }

    /// The reason and message of what would stop a planned failover. `before` is the last FailoverReady condition.
    pub fn blocker(
        &self,
        state: &ReplicationState,
        cycles: &Verdict,
        before: Option<&Condition>,
    ) -> Option<(Cause, String)> {
        // One that a forced request displaced may never learn of it.
        let open = self.open.iter().find(|(_, epoch)| epoch.is_none() || *epoch >= state.epoch).map(|(name, _)| name);
        if let Some(name) = open.or(state.failover_request.as_ref()) {
            return Some((Reason::FailoverInProgress.into(), format!("the request {name} is in progress")));
        }
        if let Some(approval) = &state.approval {
            return Some((Reason::ApprovalRequired.into(), approval.reason.clone()));
        }
        if state.last_load.is_none() {
            return Some((Cause::NoFinishedLoad, "no load into the standby has finished yet".into()));
        }
        if let Some(summary) = state.unprotected.as_ref().and_then(Findings::lasting) {
            return Some((Reason::Unprotected.into(), summary));
        }
        match &cycles.reason {
            _ if cycles.standing == Standing::Ready => None,
            Cause::Step(Reason::Unprotected | Reason::FailoverInProgress) => None,
            // These say nothing of the last cycle.
            Cause::Progressing | Cause::Suspended => before
                .filter(|before| Cause::read(&before.reason) == Cause::CycleFailed)
                .map(|before| (Cause::CycleFailed, before.message.clone())),
            reason => Some((Cause::CycleFailed, format!("{reason}: {}", cycles.message))),
        }
    }
}
