//! What the end of a step means for its request.

use crate::api::conditions::{Standing, Verdict};
use crate::api::failover::{FailoverRequestSpec, Hook};
use crate::api::failover_state::FailoverPhase;
use crate::api::reasons::{Cause, Reason};
use crate::steps::report::{Outcome, Payload, Report};

pub struct Ending {
    pub phase: FailoverPhase,
    /// There is none while things go as planned.
    pub verdict: Option<Verdict>,
    pub next: Next,
}

pub enum Next {
    Step,
    Hook(Hook),
    Retry,
    /// Nothing runs until a spec or the approval changes.
    Wait,
    Nothing,
}

impl Ending {
    /// `before` is the phase that was known until this report.
    pub fn reported(report: &Report, before: FailoverPhase, spec: &FailoverRequestSpec) -> Self {
        use FailoverPhase::{Completed, Failed, FailoverReady, Pending, Promoting, RolledBack};
        // A step that did not get as far as the site's record cannot tell that the request has begun.
        let knows = report.state.primary.is_some() || before == Pending;
        let phase = report.payload.failover().filter(|_| knows).map_or(before, |state| state.phase);
        let with = |phase, standing, next| {
            let verdict = Verdict::new(standing, report.reason, &report.message);
            Self { phase, verdict: Some(verdict), next }
        };
        if let Payload::Failover { awaited_hook: Some(hook), .. } = report.payload {
            return Self { phase, verdict: None, next: Next::Hook(hook) };
        }
        let is_promoted = report.state.primary.as_ref() == Some(&spec.promote);
        match (report.outcome, phase) {
            // The abort lost the race, and the promotion may still have to be finished.
            (Outcome::BadInput, Completed) if spec.abort == Some(true) && !before.has_committed() => {
                Self { phase: Promoting, verdict: None, next: Next::Step }
            }
            // The outcome is that of another request of the same name.
            (Outcome::BadInput, Completed) if !is_promoted => with(Failed, Standing::Stalled, Next::Nothing),
            (Outcome::Done | Outcome::Incomplete, Completed | RolledBack) => {
                with(phase, Standing::Ready, Next::Nothing)
            }
            (_, Completed | RolledBack | Failed) => with(phase, Standing::Stalled, Next::Nothing),
            // Trying again would start a failover when nobody expects it any more.
            (_, Pending) if report.reason == Reason::FailoverInProgress => {
                let message = format!("{}. This request has changed nothing, and will not run", report.message);
                let verdict = Verdict::new(Standing::Stalled, Reason::FailoverInProgress, message);
                Self { phase: Failed, verdict: Some(verdict), next: Next::Nothing }
            }
            (Outcome::Done, FailoverReady) => {
                let site = &spec.promote;
                let message = format!("site {site} is ready to be promoted; set spec.hold to false, or spec.abort");
                Self { phase, verdict: Some(Verdict::new(Standing::NotReady, Cause::Held, message)), next: Next::Wait }
            }
            (Outcome::AwaitingApproval, _) => with(phase, Standing::Stalled, Next::Wait),
            // The remedy may lie at a site, where no change wakes the operator.
            (Outcome::BadInput, _) => with(phase, Standing::Stalled, Next::Retry),
            _ => with(phase, Standing::NotReady, Next::Retry),
        }
    }
}
