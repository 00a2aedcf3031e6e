//! The step that runs a share of a fork-lift.

use super::Secrets;
use super::report::{Outcome, Payload, Reason, Report};
use crate::api::forklift::{ForkLiftJobSpec, Verify};
use crate::api::forklift_state::{ForkLiftPhase, ForkLiftState};
use crate::api::replication_state::Findings;
use crate::api::text::clip;
pub use crate::forklift::{Job, Seal, Share, Tally, Task};
use crate::forklift::{Settings, lift};
use tokio_util::sync::CancellationToken;

#[tracing::instrument(name = "step", skip_all, fields(action = "forklift"))]
pub async fn run(
    spec: &ForkLiftJobSpec,
    task: &Task,
    secrets: &Secrets,
    tally: &Tally,
    stop: &CancellationToken,
) -> Report {
    match async { lift(&Settings::new(spec)?, task, secrets, tally, stop).await }.await {
        Ok(state) => judge(spec, state, stop.is_cancelled()),
        Err(fault) => refusal(fault.into()),
    }
}

/// Reports a fork-lift that wrote nothing.
pub fn refusal(report: Report) -> Report {
    report.with(Payload::ForkLift(ForkLiftState { phase: ForkLiftPhase::Failed, ..Default::default() }))
}

/// What a fork-lift that has ended in `state` comes to.
pub fn judge(spec: &ForkLiftJobSpec, state: ForkLiftState, was_stopped: bool) -> Report {
    let first = |findings: &Option<Findings>| {
        let first = findings.as_ref().and_then(|findings| findings.objects.first());
        first.map(|first| format!("{}: {}", first.name, first.reason)).unwrap_or_default()
    };
    let (keys, partitions) = (state.keys, state.completed_partitions.len());
    let found = state.receipt.as_ref().filter(|receipt| receipt.was_found);
    let earlier =
        found.map(|receipt| format!("nothing was run, since its receipt says that it ended at {}", receipt.time.0));
    let report = match &state.differences {
        _ if !state.failed_partitions.is_empty() => {
            let reason = if was_stopped { Reason::Interrupted } else { Reason::PartitionsFailed };
            let failed = clip(&state.failed_partitions.to_string(), 400);
            Report::new(
                Outcome::Failed,
                reason,
                format!("partitions {failed} must be run again ({})", first(&state.failures)),
            )
        }
        Some(Findings { count, .. }) if let Some(earlier) = earlier => {
            Report::new(Outcome::Incomplete, Reason::Differs, format!("{earlier}; {count} key(s) differed then"))
        }
        None if let Some(earlier) = earlier => Report::new(Outcome::Done, Reason::Succeeded, earlier),
        Some(Findings { count, .. }) => Report::new(
            Outcome::Incomplete,
            Reason::Differs,
            format!("{count} key(s) differ, such as {}", first(&state.differences)),
        ),
        None => {
            let message = match spec.verify.unwrap_or_default() {
                Verify::None if keys.verified > 0 => format!(
                    "copied {partitions} partition(s) with {} key(s), and verified only the {} that it yielded to",
                    keys.read, keys.verified
                ),
                Verify::None => {
                    format!("copied {partitions} partition(s) with {} key(s), without verifying them", keys.read)
                }
                _ => format!("{partitions} partition(s) are equal, after {} repair(s)", keys.repaired),
            };
            let unread = state.unread_nodes.as_ref().map(|nodes| {
                format!("; {} source node(s) did not answer, so what only they have was not seen", nodes.count)
            });
            Report::new(Outcome::Done, Reason::Succeeded, message + &unread.unwrap_or_default())
        }
    };
    report.with(Payload::ForkLift(state))
}
