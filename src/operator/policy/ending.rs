//! What the end of a step means for its policy.

use crate::api::conditions::{Standing, Verdict};
use crate::api::policy_status::{Cycle, Task};
use crate::api::reasons::{Cause, Reason};
use crate::api::replication_state::{Findings, PolicyPhase};
use crate::operator::backoff;
use crate::steps::report::{Outcome, Report};
use jiff::SignedDuration;

/// Files that never stop changing must not keep cycles running back to back.
const MAX_REPEATS: u32 = 3;
/// How often in a row the lock may be found held before a ready policy stops being so.
const LOCK_PATIENCE: u32 = 4;
const FIRST_DELAY: SignedDuration = SignedDuration::from_secs(10);
const LONGEST_LOCK_DELAY: SignedDuration = SignedDuration::from_mins(1);
const LONGEST_DELAY: SignedDuration = SignedDuration::from_mins(5);

pub struct Ending {
    pub phase: PolicyPhase,
    /// There is none while the last verdict stands.
    pub verdict: Option<Verdict>,
    /// The verdict is too mild to end a policy's readiness.
    pub spares_ready: bool,
    /// A comparison that began after the cycle's request has been loaded.
    pub serves_request: bool,
    pub next: Next,
}

pub enum Next {
    Load {
        left_over: bool,
    },
    /// Nothing runs until the schedule or a request asks for it.
    Rest,
    Repeat,
    Retry(SignedDuration),
}

impl Ending {
    pub fn reported(action: Task, report: &Report, cycle: &Cycle) -> Self {
        let with = |standing, next| {
            Self::new(report.phase, Some(Verdict::new(standing, report.reason, &report.message)), next)
        };
        match (report.outcome, action) {
            // Nothing wakes the operator when a failover from a terminal, or from another cluster, ends.
            _ if report.reason == Reason::FailoverInProgress => {
                Self { phase: PolicyPhase::FailingOver, ..with(Standing::NotReady, back_off(cycle, LONGEST_DELAY)) }
            }
            (Outcome::Done | Outcome::Incomplete, Task::Dump) => {
                Self::new(PolicyPhase::Loading, None, Next::Load { left_over: report.asks_for_another_cycle() })
            }
            (Outcome::Done | Outcome::Incomplete, _) => Self::loaded(report, cycle),
            (Outcome::Failed, _) => with(Standing::NotReady, back_off(cycle, LONGEST_DELAY)),
            // The remedy may lie at a site, where no change wakes the operator.
            (Outcome::BadInput, _) => with(Standing::Stalled, Next::Retry(LONGEST_DELAY)),
            // The tables that do not wait may need another cycle.
            (Outcome::AwaitingApproval, _) if report.asks_for_another_cycle() && cycle.repeats < MAX_REPEATS => {
                with(Standing::Stalled, Next::Repeat)
            }
            (Outcome::AwaitingApproval, _) => with(Standing::Stalled, Next::Rest),
            (Outcome::LockHeld, _) => Self {
                spares_ready: cycle.retries < LOCK_PATIENCE,
                ..with(Standing::NotReady, back_off(cycle, LONGEST_LOCK_DELAY))
            },
        }
    }

    pub fn lost(job: &str, why: &str, cycle: &Cycle) -> Self {
        Self::new(PolicyPhase::Failed, Some(Verdict::worker_lost(job, why)), back_off(cycle, LONGEST_DELAY))
    }

    /// A continuous policy has no slot at which it would notice an approval from a terminal, or a cause undone.
    pub fn without_schedule(self) -> Self {
        let waits = matches!(self.next, Next::Rest) && !self.serves_request;
        if waits { Self { next: Next::Retry(LONGEST_DELAY), ..self } } else { self }
    }

    fn loaded(report: &Report, cycle: &Cycle) -> Self {
        // A failover came between the dump and its load, which found nothing to do at the new standby.
        let is_unloaded = report.phase == PolicyPhase::Pending;
        let is_stale = cycle.left_over || is_unloaded;
        let next = match (is_stale || report.asks_for_another_cycle(), cycle.repeats < MAX_REPEATS) {
            (true, true) => Next::Repeat,
            (true, false) if is_stale => back_off(cycle, LONGEST_DELAY),
            _ => Next::Rest,
        };
        let unprotected = report.state.unprotected.as_ref().filter(|findings| findings.count > 0);
        let (phase, verdict) = if report.outcome == Outcome::Incomplete || unprotected.is_some() {
            let message = unprotected.map_or_else(|| report.message.clone(), describe);
            (PolicyPhase::Degraded, Some(Verdict::new(Standing::NotReady, Reason::Unprotected, message)))
        } else if is_stale {
            (PolicyPhase::Pending, is_unloaded.then(progressing))
        } else {
            (PolicyPhase::Synced, Some(Verdict::new(Standing::Ready, Reason::Succeeded, &report.message)))
        };
        Self { serves_request: !is_stale, ..Self::new(phase, verdict, next) }
    }

    fn new(phase: PolicyPhase, verdict: Option<Verdict>, next: Next) -> Self {
        Self { phase, verdict, spares_ready: false, serves_request: false, next }
    }
}

pub fn progressing() -> Verdict {
    Verdict::new(Standing::NotReady, Cause::Progressing, "Waiting for a cycle to finish")
}

fn back_off(cycle: &Cycle, longest: SignedDuration) -> Next {
    Next::Retry(backoff::delay(FIRST_DELAY, cycle.retries, longest))
}

/// Names only, so that the message, and with it the Event, changes only when the set does.
fn describe(unprotected: &Findings) -> String {
    let names: Vec<_> = unprotected.objects.iter().map(|finding| finding.name.as_str()).collect();
    let more = if unprotected.count > names.len() as u64 { ", …" } else { "" };
    format!("{} unprotected: {}{more}. status.unprotected has the reasons", unprotected.count, names.join(", "))
}
