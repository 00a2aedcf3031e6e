//! What a site record tells a user about a request.

use crate::api::Time;
use crate::api::failover_state::{FailoverPhase, FailoverState, Loss};
use crate::site::claim::{End, Stage};
use crate::site::record::{Position, Record};

/// `ended` says that nothing is left to do for the request.
pub fn state_of(record: Option<&Record>, name: &str, ended: bool) -> FailoverState {
    use FailoverPhase as Phase;
    let claim = record.and_then(|record| record.claim.as_ref()).filter(|claim| claim.name == name);
    let (phase, details) = match (record.and_then(|record| record.past(name)), claim) {
        (Some(past), _) => match (past.end, ended) {
            (End::Committed, false) => (Phase::Promoting, Some(&past.details)),
            (End::Committed, true) => (Phase::Completed, Some(&past.details)),
            (_, false) => (Phase::RollingBack, Some(&past.details)),
            (End::Aborted, true) => (Phase::RolledBack, Some(&past.details)),
            (End::Failed, true) => (Phase::Failed, Some(&past.details)),
        },
        (None, Some(claim)) => match claim.stage {
            Stage::Ready { .. } => (Phase::FailoverReady, Some(&claim.details)),
            Stage::Claimed | Stage::CaughtUp if !claim.forced => (Phase::Fencing, Some(&claim.details)),
            _ => (Phase::Draining, Some(&claim.details)),
        },
        (None, None) => (Phase::Pending, None),
    };
    let details = details.cloned().unwrap_or_default();
    let failover_ready = details.metadata_location.is_some()
        && matches!(phase, Phase::FailoverReady | Phase::Promoting | Phase::Completed);
    FailoverState { request: name.to_owned(), phase, failover_ready, ..details }
}

pub fn loss(position: &Position) -> Loss {
    let Position { complete_as_of, last_event_id, unprotected, .. } = position.clone();
    Loss { complete_as_of: complete_as_of.map(Time), last_event_id, unprotected }
}
