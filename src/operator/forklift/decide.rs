//! From a job, its status, its workers and the time, to its next status. Does no I/O.

use super::totals;
use crate::api::conditions::{Activity, Standing, Verdict};
use crate::api::forklift::ForkLiftJobSpec;
use crate::api::forklift_state::{ForkLiftPhase, ForkLiftState};
use crate::api::forklift_status::{Attempt, Failure, ForkLiftStatus};
use crate::api::partitions::{Partition, Partitions};
use crate::api::reasons::{Cause, Reason};
use crate::forklift::Settings;
use crate::operator::backoff;
use crate::operator::decision::{Decision, Then};
use crate::operator::jobs::{Worker, indexed_job_name};
use crate::steps::forklift::{Job, judge};
use crate::steps::report::Outcome;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use std::time::Duration;

const DEFAULT_BACKOFF_LIMIT: u32 = 6;
const FIRST_DELAY: SignedDuration = SignedDuration::from_secs(5);
const LONGEST_DELAY: SignedDuration = SignedDuration::from_mins(5);
/// Each reading of progress is a write of status.
const PROGRESS_INTERVAL: SignedDuration = SignedDuration::from_secs(5);
const WHILE_RUNNING: Duration = Duration::from_secs(2);

pub struct Lift {
    pub job: Job,
    pub revision: String,
    pub generation: i64,
    /// `Err` names the field.
    pub checked: Result<Checked, String>,
}

pub struct Checked {
    pub spec: ForkLiftJobSpec,
    pub settings: Settings,
}

impl Checked {
    pub fn new(spec: ForkLiftJobSpec) -> Result<Self, String> {
        Ok(Self { settings: Settings::new(&spec).map_err(|fault| fault.message)?, spec })
    }

    /// Both kinds of store number their partitions from 0.
    fn wanted(&self, total: u32) -> Partitions {
        match &self.settings.partitions {
            all if all.is_empty() => (0..=Partition::MAX).take(total as usize).collect(),
            some => some.clone(),
        }
    }

    fn is_whole(&self, state: &ForkLiftState) -> bool {
        state.total_partitions > 0 && state.completed_partitions == self.wanted(state.total_partitions)
    }
}

pub fn wants_progress(status: &ForkLiftStatus, now: Timestamp) -> bool {
    let last = status.notes.attempt.as_ref().and_then(|attempt| attempt.progress_time.as_ref());
    last.is_none_or(|last| now.duration_since(last.0).abs() >= PROGRESS_INTERVAL)
}

/// `workers` are those of the attempt that `old` says is running, by index.
pub fn decide(
    lift: &Lift,
    old: &ForkLiftStatus,
    workers: &[Worker],
    progress: Vec<(u32, ForkLiftState)>,
    now: Timestamp,
) -> Decision<ForkLiftStatus> {
    let verdict = Verdict::read(&old.conditions).unwrap_or_else(progressing);
    let announced = old.completion_time.as_ref().map(|_| old.state.clone());
    let mut pass = Pass { lift, now, status: old.clone(), announced, verdict, events: Vec::new() };
    if let Some(attempt) = pass.status.notes.attempt.take() {
        pass.follow(attempt, workers, progress);
    }
    match (&pass.status.notes.attempt, &pass.status.completion_time) {
        (Some(_), _) => {}
        (None, None) => pass.start_if_due(),
        (None, Some(_)) => pass.seal_late(),
    }
    pass.finish()
}

/// One pass of the controller, which works out the next status.
struct Pass<'a> {
    lift: &'a Lift,
    now: Timestamp,
    status: ForkLiftStatus,
    /// What a job that has ended shows. It stays so while a receipt is left for it.
    announced: Option<ForkLiftState>,
    verdict: Verdict,
    events: Vec<Verdict>,
}

impl Pass<'_> {
    fn say(&mut self, verdict: Verdict) {
        if verdict.reason == Cause::Progressing && self.announced.is_some() {
            return;
        }
        if verdict.reason != self.verdict.reason && verdict.reason != Cause::Progressing {
            self.events.push(verdict.clone());
        }
        self.verdict = verdict;
    }

    fn follow(&mut self, mut attempt: Attempt, workers: &[Worker], progress: Vec<(u32, ForkLiftState)>) {
        let notes = &mut self.status.notes;
        attempt.stopping |= notes.generation != self.lift.generation || workers.contains(&Worker::Outdated);
        for (index, state) in progress {
            attempt.progress_time = Some(Time(self.now));
            totals::note_progress(&mut notes.settled, &mut attempt, index, state);
        }
        let is_running = |worker: &Worker| matches!(worker, Worker::Running { .. });
        // A pod that has not started goes with its Job.
        let has_stopped = attempt.stopping && !workers.iter().any(is_running);
        for (index, worker) in (0..).zip(workers).filter(|(_, worker)| worker.has_ended() || has_stopped) {
            if !attempt.ended.contains(&index) {
                note_failure(&mut attempt, index, worker);
                let report = if let Worker::Reported(report) = worker { report.payload.forklift() } else { None };
                totals::settle(&mut notes.settled, &mut attempt, index, report);
            }
        }
        if (0..attempt.workers).all(|index| attempt.ended.contains(&index)) {
            return self.conclude(attempt);
        }

        let mut state = totals::running_total(&notes.settled, &attempt);
        if attempt.stopping {
            forget_failures(&mut state);
        }
        // Behind a NetworkPolicy no worker tells its phase.
        if state.phase == ForkLiftPhase::Pending {
            let copies = self.lift.checked.as_ref().is_ok_and(|checked| checked.settings.copies);
            state.phase = match self.status.state.phase {
                ForkLiftPhase::Pending if workers.iter().any(is_running) && copies => ForkLiftPhase::Copying,
                ForkLiftPhase::Pending if workers.iter().any(is_running) => ForkLiftPhase::Verifying,
                phase => phase,
            };
        }
        self.status.state = state;
        self.explain(&attempt, workers);
        self.status.notes.attempt = Some(attempt);
    }

    fn explain(&mut self, attempt: &Attempt, workers: &[Worker]) {
        let blocker = workers.iter().find_map(|worker| if let Worker::Waiting(b) = worker { b.as_ref() } else { None });
        match (blocker, &attempt.failure) {
            _ if attempt.stopping => self.say(progressing()),
            (Some(blocker), _) if blocker.repeats(&self.verdict.reason) => {}
            (Some(blocker), _) => {
                let message = format!("a worker of Job {} cannot start: {}", attempt.job, blocker.message);
                self.say(Verdict::new(Standing::NotReady, blocker.obstacle, message));
            }
            (None, Some(failure)) => {
                self.say(Verdict::new(Standing::NotReady, failure.reason.clone(), &failure.message))
            }
            // The kubelet shows no reason between two tries.
            (None, None) if workers.contains(&Worker::Waiting(None)) => {}
            (None, None) => self.say(progressing()),
        }
    }

    /// All of the attempt's workers have ended.
    fn conclude(&mut self, attempt: Attempt) {
        let Ok(checked) = &self.lift.checked else { return self.pause(None) };
        let (settled, now) = (&mut self.status.notes.settled, self.now);
        let (wanted, is_whole) = (checked.wanted(settled.total_partitions), checked.is_whole(settled));
        if settled.receipt.is_some() || (is_whole && !checked.settings.writes()) {
            settled.completed_partitions = wanted;
            return self.complete(&checked.spec);
        }
        let left = wanted.without(&settled.completed_partitions);
        // Where no worker failed, a report had no room for all that was completed. The rest is done again.
        let has_advanced = settled.completed_partitions.len() > attempt.done as usize;
        if attempt.stopping || (is_whole && !attempt.seals) || (attempt.failure.is_none() && has_advanced) {
            return self.pause(Some(now));
        }
        // With the shares of workers that left no report, so that another job can be given this list.
        settled.failed_partitions = left;
        self.status.state = ForkLiftState { keys_per_second: 0, ..settled.clone() };
        let failure = attempt.failure.unwrap_or_else(|| Failure {
            reason: Reason::PartitionsFailed.into(),
            message: format!("the workers of Job {} ended without completing a partition", attempt.job),
            is_bad_input: false,
        });
        self.fail(failure, checked.spec.backoff_limit.unwrap_or(DEFAULT_BACKOFF_LIMIT));
    }

    fn complete(&mut self, spec: &ForkLiftJobSpec) {
        let settled = &self.status.notes.settled;
        let mut state =
            ForkLiftState { receipt: settled.receipt.clone(), ..self.announced.take().unwrap_or(settled.clone()) };
        forget_failures(&mut state);
        let (phase, standing) = match state.differences {
            Some(_) => (ForkLiftPhase::Differs, Standing::Stalled),
            None => (ForkLiftPhase::Completed, Standing::Ready),
        };
        let report = judge(spec, state.clone(), false);
        let found = state.receipt.clone().filter(|receipt| receipt.was_found);
        self.status.completion_time.get_or_insert(found.map_or(Time(self.now), |receipt| receipt.time));
        self.status.state = ForkLiftState { phase, ..state };
        self.say(Verdict::new(standing, report.reason, report.message));
    }

    /// Ends an attempt that did not fail.
    fn pause(&mut self, until: Option<Timestamp>) {
        let notes = &mut self.status.notes;
        forget_failures(&mut notes.settled);
        notes.retry_time = until.map(Time);
        self.status.state = ForkLiftState { keys_per_second: 0, ..notes.settled.clone() };
    }

    fn fail(&mut self, Failure { reason, message, is_bad_input }: Failure, limit: u32) {
        const AGAIN: &str = "To try again, change a field, or suspend and resume";
        let notes = &mut self.status.notes;
        if !is_bad_input && notes.retries < limit {
            let delay = backoff::delay(FIRST_DELAY, notes.retries, LONGEST_DELAY);
            (notes.retries, notes.retry_time) = (notes.retries + 1, self.now.checked_add(delay).ok().map(Time));
            return self.say(Verdict::new(Standing::NotReady, reason, message));
        }
        let reason = if is_bad_input { reason } else { Cause::BackoffLimitExceeded };
        self.status.state.phase = ForkLiftPhase::Failed;
        self.say(Verdict::new(Standing::Stalled, reason, format!("{message}. {AGAIN}")));
    }

    fn start_if_due(&mut self) {
        let checked = match &self.lift.checked {
            Err(why) => {
                return self.rest(ForkLiftPhase::Failed, Verdict::new(Standing::Stalled, Reason::InvalidSpec, why));
            }
            Ok(checked) if checked.spec.suspend == Some(true) => {
                let verdict = Verdict::new(Standing::NotReady, Cause::Suspended, "spec.suspend is true");
                return self.rest(ForkLiftPhase::Suspended, verdict);
            }
            Ok(checked) => checked,
        };
        self.start(checked, checked.is_whole(&self.status.notes.settled));
    }

    /// A job that an earlier release ended has no receipt, and would run again in a new cluster.
    fn seal_late(&mut self) {
        let (state, notes) = (&self.status.state, &mut self.status.notes);
        let may_run = |checked: &&Checked| checked.settings.writes() && checked.spec.suspend != Some(true);
        let Some(checked) = self.lift.checked.as_ref().ok().filter(may_run).filter(|_| state.receipt.is_none()) else {
            notes.retry_time = None;
            return;
        };
        if !std::mem::replace(&mut notes.is_sealed_late, true) {
            (notes.settled, notes.retries, notes.retry_time) = (state.clone(), 0, Some(Time(self.now)));
        }
        self.start(checked, true);
    }

    /// Starts an attempt if the spec has changed, or a retry is due.
    fn start(&mut self, checked: &Checked, seals: bool) {
        let notes = &mut self.status.notes;
        if notes.generation != self.lift.generation {
            (notes.generation, notes.retries) = (self.lift.generation, 0);
        } else if notes.retry_time.as_ref().is_none_or(|due| due.0 > self.now) {
            return;
        }
        forget_failures(&mut notes.settled);
        notes.retry_time = None;
        if !seals {
            (notes.settled.keys_per_second, self.status.attempts) = (0, self.status.attempts.saturating_add(1));
        }
        notes.attempt = Some(Attempt {
            job: indexed_job_name(&self.lift.job.name, if seals { "receipt" } else { "copy" }, &self.lift.revision),
            workers: if seals { 1 } else { checked.settings.workers },
            seals,
            done: notes.settled.completed_partitions.len() as u32,
            ..Default::default()
        });
        self.status.state = notes.settled.clone();
        self.say(progressing());
    }

    fn rest(&mut self, phase: ForkLiftPhase, verdict: Verdict) {
        (self.status.state.phase, self.status.notes.retry_time) = (phase, None);
        self.say(verdict);
    }

    fn finish(mut self) -> Decision<ForkLiftStatus> {
        if let Some(announced) = self.announced {
            self.status.state = announced;
        }
        let (notes, state, generation) = (&self.status.notes, &self.status.state, self.lift.generation);
        let activity = |reason, message| Some(Activity { reason, message });
        let activity = match (&notes.attempt, &notes.retry_time) {
            (Some(attempt), _) if attempt.stopping => {
                activity(Cause::Stopping, format!("Job {} is stopping", attempt.job))
            }
            (Some(attempt), _) if attempt.seals => {
                activity(Cause::Progressing, format!("Job {} leaves the receipt at the destinations", attempt.job))
            }
            (Some(attempt), _) => activity(Cause::Progressing, format!("Job {} runs the workers", attempt.job)),
            (None, Some(due)) => activity(Cause::Retrying, format!("Next attempt at {}", due.0)),
            (None, None) => None,
        };
        let (completed, total) = (state.completed_partitions.len(), state.total_partitions);
        let status = ForkLiftStatus {
            observed_generation: Some(generation),
            conditions: self.verdict.conditions(activity, &self.status.conditions, generation, self.now),
            progress: (total > 0).then(|| format!("{completed}/{total}")),
            ..self.status
        };
        let then = match &status.notes.attempt {
            Some(attempt) if attempt.stopping => Then::Stop { job: attempt.job.clone(), look_again: WHILE_RUNNING },
            Some(attempt) => Then::Run { job: attempt.job.clone(), look_again: WHILE_RUNNING },
            None => Then::Rest { until: status.notes.retry_time.as_ref().map(|time| time.0) },
        };
        Decision { status, events: self.events, then }
    }
}

/// The first failure is the one that is told, unless a later one rules out a retry.
fn note_failure(attempt: &mut Attempt, index: u32, worker: &Worker) {
    let lost = |why: &str| Verdict::worker_lost(&attempt.job, &format!("worker {index}: {why}"));
    let (Verdict { reason, message, .. }, is_bad_input) = match worker {
        Worker::Reported(report) if matches!(report.outcome, Outcome::Done | Outcome::Incomplete) => return,
        Worker::Reported(report) => {
            let verdict = Verdict::new(Standing::NotReady, report.reason, &report.message);
            (verdict, report.outcome == Outcome::BadInput)
        }
        Worker::Lost(why) => (lost(why), false),
        _ => return,
    };
    if attempt.failure.as_ref().is_none_or(|first| is_bad_input && !first.is_bad_input) {
        attempt.failure = Some(Failure { reason, message, is_bad_input });
    }
}

/// What failed has been taken out of the completed partitions already.
fn forget_failures(state: &mut ForkLiftState) {
    (state.failed_partitions, state.failures) = Default::default();
}

fn progressing() -> Verdict {
    Verdict::new(Standing::NotReady, Cause::Progressing, "The fork-lift is under way")
}
