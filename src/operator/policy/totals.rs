//! Keeps a policy's sums in its status, so that they outlive the operator. Does no I/O.

use crate::api::policy_status::{PolicyStatus, Task};
use crate::api::reasons::{Cause, Reason};
use crate::operator::jobs::Worker;

/// Counts the step that was running in `old`, if its worker has ended, and what a follower has copied since.
pub fn add(new: &mut PolicyStatus, old: &PolicyStatus, step: Task, worker: &Worker) {
    let (reason, load) = match worker {
        Worker::Reported(report) => (Some(Cause::Step(report.reason)), report.state.last_load.as_ref()),
        Worker::Succeeded if step == Task::Copy => (Some(Reason::Succeeded.into()), None),
        Worker::Succeeded | Worker::Lost(_) => (Some(Cause::WorkerLost), None),
        _ if step == Task::Follow => (None, None),
        _ => return,
    };
    let [before, now] = [old, &*new].map(|status| status.state.following.unwrap_or_default());
    // A load that failed, or had nothing to do, reports an earlier one.
    let load = load.filter(|load| step == Task::Load && old.state.last_load.as_ref() != Some(load));
    let (files, bytes) = match load {
        Some(load) => (load.changes.files_copied, load.changes.bytes_copied),
        None => {
            (now.files_copied.saturating_sub(before.files_copied), now.bytes_copied.saturating_sub(before.bytes_copied))
        }
    };
    if reason.is_none() && files == 0 {
        return;
    }
    let totals = new.totals.get_or_insert_default();
    totals.files_copied = totals.files_copied.saturating_add(files);
    totals.bytes_copied = totals.bytes_copied.saturating_add(bytes);
    if let Some(reason) = reason {
        *totals.steps.entry(step.name().into()).or_default().entry(reason.to_string()).or_default() += 1;
    }
}
