use super::decide::{Checked, Lift, decide, wants_progress};
use crate::api::Time;
use crate::api::conditions::{Standing, Verdict};
use crate::api::forklift_state::ForkLiftPhase::{self, *};
use crate::api::forklift_state::{ForkLiftState, ReceiptStatus};
use crate::api::forklift_status::ForkLiftStatus;
use crate::api::reasons::{Cause, Obstacle};
use crate::fault::{Kind, invalid};
use crate::operator::decision::Then;
use crate::operator::jobs::{Blocker, Worker};
use crate::steps::forklift::{Job, judge, refusal};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, from_value, json};

const RUNNING: Worker = Worker::Running { address: None };

/// A job of two workers and ten partitions.
struct World {
    spec: Value,
    generation: i64,
    status: ForkLiftStatus,
    now: Timestamp,
    events: Vec<String>,
}

impl World {
    fn new() -> Self {
        let spec = json!({"source": {"url": "tcp://old"}, "destinations": [{"url": "tcp://new"}], "workers": 2});
        let mut world =
            Self { spec, generation: 1, status: Default::default(), now: Timestamp::UNIX_EPOCH, events: Vec::new() };
        world.see(&[]);
        world
    }

    fn set(&mut self, field: &str, value: Value) {
        (self.spec[field], self.generation) = (value, self.generation + 1);
    }

    fn see(&mut self, workers: &[Worker]) {
        self.hear(workers, Vec::new());
    }

    fn hear(&mut self, workers: &[Worker], progress: Vec<(u32, ForkLiftState)>) {
        let checked = Checked::new(from_value(self.spec.clone()).unwrap());
        let revision = json!(self.status).to_string();
        let job = Job { name: "users".into(), ..Default::default() };
        let lift = Lift { job, revision, generation: self.generation, checked };
        let decision = decide(&lift, &self.status, workers, progress, self.now);
        match (&decision.then, &decision.status.notes.attempt) {
            (Then::Run { job, .. }, Some(attempt)) if !attempt.stopping => assert_eq!(*job, attempt.job),
            (Then::Stop { job, .. }, Some(attempt)) if attempt.stopping => assert_eq!(*job, attempt.job),
            (Then::Rest { until }, None) => {
                assert_eq!(*until, decision.status.notes.retry_time.as_ref().map(|time| time.0))
            }
            other => panic!("only the Job that status names may run: {other:?}"),
        }
        self.status = from_value(json!(decision.status)).unwrap();
        assert_eq!(self.status, decision.status);
        self.events.extend(decision.events.into_iter().map(|verdict| verdict.reason.to_string()));
    }

    fn wait(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
        self.see(&[]);
    }

    fn retry(&mut self) {
        self.wait(300);
        assert!(self.status.notes.attempt.is_some());
    }

    /// The worker that is due leaves the receipt.
    #[track_caller]
    fn seal(&mut self) {
        let attempt = self.status.notes.attempt.as_ref().unwrap();
        assert_eq!((attempt.seals, attempt.workers), (true, 1));
        self.see(&[with_receipt(Default::default(), false)]);
    }

    /// Gives a job as a release without receipts left it.
    fn ended_without_receipt() -> Self {
        let mut world = Self::new();
        world.see(&[with_receipt(state("0-9", ""), false), killed()]);
        (world.status.state.receipt, world.status.notes.settled.receipt) = (None, None);
        world
    }

    #[track_caller]
    fn shows(&self, phase: ForkLiftPhase, completed: &str, failed: &str) {
        let state = &self.status.state;
        let sets = (state.completed_partitions.to_string(), state.failed_partitions.to_string());
        assert_eq!((state.phase, sets), (phase, (completed.into(), failed.into())));
    }

    #[track_caller]
    fn stands(&self, standing: Standing, reason: &str) {
        let verdict = Verdict::read(&self.status.conditions).unwrap();
        assert_eq!((verdict.standing, verdict.reason), (standing, Cause::read(reason)));
    }
}

fn state(completed: &str, failed: &str) -> ForkLiftState {
    let sets = json!({"completedPartitions": completed, "failedPartitions": failed, "keysRead": 100});
    ForkLiftState { phase: Copying, total_partitions: 10, keys_per_second: 7, ..from_value(sets).unwrap() }
}

fn differing(key: &str, state: ForkLiftState) -> ForkLiftState {
    let differences = from_value(json!({"count": 1, "objects": [{"name": key, "reason": "differs"}]})).unwrap();
    ForkLiftState { differences, ..state }
}

fn told(state: ForkLiftState) -> Worker {
    Worker::Reported(Box::new(judge(&Default::default(), state, false)))
}

fn with_receipt(state: ForkLiftState, was_found: bool) -> Worker {
    told(ForkLiftState { receipt: Some(ReceiptStatus { time: Time(Timestamp::UNIX_EPOCH), was_found }), ..state })
}

fn down() -> Worker {
    Worker::Reported(Box::new(refusal(Kind::Unavailable.because("down").into())))
}

fn ended(completed: &str, failed: &str) -> Worker {
    told(state(completed, failed))
}

fn killed() -> Worker {
    Worker::Lost("exit code 137".into())
}

#[test]
fn progress_and_reports_add_up_and_each_counts_once() {
    let mut world = World::new();
    let left = |seconds, state| ForkLiftState { seconds_left: Some(seconds), ..state };
    for _ in 0..2 {
        world.hear(&[RUNNING, RUNNING], vec![(0, left(9, state("0", ""))), (1, left(4, state("5-6", "")))]);
    }
    world.shows(Copying, "0,5-6", "");
    let shown = &world.status.state;
    assert_eq!((shown.keys.read, shown.keys_per_second, shown.seconds_left), (200, 14, Some(9)));
    world.see(&[ended("0-4", ""), RUNNING]);
    world.see(&[ended("0-4", ""), RUNNING]);
    assert_eq!((world.status.state.keys.read, world.status.state.seconds_left), (200, Some(4)));
    // The first pod has been collected since.
    world.see(&[killed(), ended("5-9", "")]);
    world.seal();
    world.shows(Completed, "0-9", "");
    world.stands(Standing::Ready, "Succeeded");
    assert_eq!((world.status.state.keys.read, world.status.progress.as_deref()), (200, Some("10/10")));

    world.set("workers", json!(3));
    world.wait(1000);
    assert_eq!((world.status.attempts, world.events), (1, vec!["Succeeded".to_owned()]));
}

#[test]
fn status_rests_between_readings_of_progress() {
    let mut world = World::new();
    world.hear(&[RUNNING, RUNNING], vec![(0, state("0", ""))]);
    let before = world.status.clone();
    world.now += SignedDuration::from_secs(4);
    world.see(&[RUNNING, RUNNING]);
    assert!(world.status == before && !wants_progress(&before, world.now));
    assert!(wants_progress(&before, world.now + SignedDuration::from_secs(1)));
}

#[test]
fn a_killed_worker_keeps_only_what_it_was_seen_to_complete() {
    let mut world = World::new();
    world.hear(&[RUNNING, RUNNING], vec![(0, state("0-1", ""))]);
    world.see(&[killed(), RUNNING]);
    assert!(!world.status.notes.attempt.as_ref().unwrap().stopping);
    world.see(&[killed(), ended("5-9", "")]);
    world.shows(Pending, "0-1,5-9", "2-4");
    world.stands(Standing::NotReady, "WorkerLost");
    world.wait(4);
    assert_eq!(world.status.attempts, 1);
    world.wait(1);
    assert_eq!(world.status.notes.settled.completed_partitions.to_string(), "0-1,5-9");
    world.see(&[ended("2", ""), ended("3-4", "")]);
    world.seal();
    world.shows(Completed, "0-9", "");
    assert_eq!((world.status.state.keys.read, world.events), (400, vec!["WorkerLost".into(), "Succeeded".into()]));
}

#[test]
fn a_loss_undoes_earlier_attempts_and_other_workers_in_either_order() {
    let (lossy, whole) = (ended("", "0-9"), ended("3-4", ""));
    for first in [[lossy.clone(), RUNNING], [RUNNING, whole.clone()]] {
        let mut world = World::new();
        world.see(&[killed(), told(differing("k", state("5-9", "")))]);
        world.retry();
        world.hear(&[RUNNING, RUNNING], vec![(0, state("0", "")), (1, state("3", ""))]);
        world.see(&first);
        world.see(&[lossy.clone(), whole.clone()]);
        world.shows(Pending, "", "0-9");
        world.retry();
        world.see(&[ended("0-4", ""), ended("5-9", "")]);
        world.seal();
        world.shows(Completed, "0-9", "");
    }
}

#[test]
fn a_loss_that_only_progress_told_of_counts() {
    let mut world = World::new();
    world.hear(&[RUNNING, ended("5-9", "")], vec![(0, state("", "0-9"))]);
    world.see(&[killed(), killed()]);
    world.shows(Pending, "", "0-9");
}

#[test]
fn differences_in_completed_partitions_outlive_the_attempt() {
    let mut world = World::new();
    world.hear(&[RUNNING, RUNNING], vec![(0, differing("kept", state("0", "")))]);
    world.see(&[killed(), told(differing("compared again", state("", "5-9")))]);
    world.retry();
    world.see(&[ended("1-4", ""), ended("5-9", "")]);
    world.seal();
    world.shows(Differs, "0-9", "");
    world.stands(Standing::Stalled, "Differs");
    assert_eq!(world.status.state.differences, differing("kept", Default::default()).differences);
}

#[test]
fn success_with_partitions_unaccounted_for_is_not_completion() {
    let mut world = World::new();
    world.set("backoffLimit", json!(0));
    world.see(&[Worker::Outdated, Worker::Outdated]);
    world.see(&[ended("0-3", ""), ended("5-9", "")]);
    world.shows(Pending, "0-3,5-9", "");
    assert!(world.status.notes.attempt.is_some());
    world.see(&[ended("", ""), ended("", "")]);
    world.shows(Failed, "0-3,5-9", "4");
}

#[test]
fn retries_back_off_and_end_until_the_spec_changes() {
    let mut world = World::new();
    for delay in [5, 10, 20, 40, 80, 160] {
        world.see(&[down(), down()]);
        assert_eq!(world.status.notes.retry_time.as_ref().unwrap().0.duration_since(world.now).as_secs(), delay);
        world.wait(delay);
    }
    world.see(&[down(), down()]);
    world.wait(100_000);
    world.shows(Failed, "", "");
    world.stands(Standing::Stalled, "BackoffLimitExceeded");
    assert_eq!(world.status.attempts, 7);
    world.set("backoffLimit", json!(1));
    world.retry();
}

#[test]
fn bad_input_stalls_without_a_retry() {
    let mut world = World::new();
    world.see(&[killed(), Worker::Reported(Box::new(refusal(invalid("spec.stores", "unknown").into())))]);
    world.wait(100_000);
    world.stands(Standing::Stalled, "InvalidSpec");
    assert_eq!((world.status.state.phase, world.status.attempts), (Failed, 1));

    world.set("verifyOnly", json!(true));
    world.wait(1);
    world.stands(Standing::Stalled, "InvalidSpec");
    assert_eq!(world.status.attempts, 1);
}

#[test]
fn a_change_waits_for_the_reports_and_is_no_failure() {
    for (field, value, phase) in [("suspend", json!(true), Suspended), ("workers", json!(3), Pending)] {
        let mut world = World::new();
        world.set(field, value);
        world.see(&[ended("0-1", "2-4"), RUNNING]);
        assert!(world.status.attempts == 1 && world.status.notes.attempt.as_ref().unwrap().stopping);
        world.see(&[ended("0-1", "2-4"), ended("5", "6-9")]);
        world.shows(phase, "0-1,5", "");
        assert_eq!(world.status.notes.attempt.as_ref().map(|next| next.workers), (phase == Pending).then_some(3));
        assert!(world.status.notes.retries == 0 && world.events.iter().all(|reason| reason == "Suspended"));
    }
}

#[test]
fn a_pod_that_cannot_start_is_named_and_does_not_hold_up_a_change() {
    let mut world = World::new();
    let blocked = Worker::Waiting(Some(Blocker { obstacle: Obstacle::Unschedulable, message: "no node".into() }));
    world.see(&[RUNNING, blocked.clone()]);
    world.stands(Standing::NotReady, "Unschedulable");
    world.set("workers", json!(1));
    world.see(&[ended("0", "1-4"), blocked]);
    world.stands(Standing::NotReady, "Progressing");
    assert_eq!(world.status.attempts, 2);
}

#[test]
fn a_job_is_ready_only_once_its_receipt_is_left() {
    let mut world = World::new();
    world.see(&[ended("0-4", ""), ended("5-9", "")]);
    world.stands(Standing::NotReady, "Progressing");
    world.see(&[down()]);
    world.stands(Standing::NotReady, "SiteUnavailable");
    world.retry();
    world.seal();
    world.stands(Standing::Ready, "Succeeded");
    assert_eq!((world.status.attempts, world.status.state.keys.read), (1, 200));
}

#[test]
fn a_loss_just_before_the_receipt_has_all_copied_again() {
    let mut world = World::new();
    world.see(&[ended("0-4", ""), ended("5-9", "")]);
    world.see(&[ended("", "0-9")]);
    world.retry();
    let attempt = world.status.notes.attempt.unwrap();
    assert_eq!((attempt.seals, attempt.workers, attempt.done), (false, 2, 0));
}

#[test]
fn a_receipt_that_is_found_gives_the_outcome_once() {
    let mut world = World::new();
    world.now += SignedDuration::from_hours(1);
    let found = with_receipt(differing("key", state("", "")), true);
    world.see(&[found.clone(), found]);
    world.shows(Differs, "0-9", "");
    assert_eq!((world.status.state.keys.read, &world.status.notes.attempt), (100, &None));
    assert_eq!(world.status.completion_time, Some(Time(Timestamp::UNIX_EPOCH)));
}

#[test]
fn a_job_that_writes_nothing_needs_no_receipt() {
    let mut world = World::new();
    (world.spec["verify"], world.spec["verifyOnly"]) = (json!("Report"), json!(true));
    world.see(&[ended("0-4", ""), ended("5-9", "")]);
    world.wait(1000);
    world.stands(Standing::Ready, "Succeeded");
    assert_eq!(world.status.notes.attempt, None);
}

#[test]
fn a_job_that_ended_without_a_receipt_gets_one_and_never_copies_again() {
    let mut world = World::ended_without_receipt();
    let before = world.status.clone();
    world.wait(60);
    world.see(&[RUNNING]);
    world.stands(Standing::Ready, "Succeeded");
    assert_eq!(world.status.state, before.state);
    world.seal();
    world.wait(1000);
    assert_eq!(ForkLiftState { receipt: None, ..world.status.state.clone() }, before.state);
    assert_eq!((world.status.completion_time, world.status.attempts), (before.completion_time, 1));
    assert!(world.status.state.receipt.is_some() && world.status.notes.attempt.is_none());
}

#[test]
fn a_late_receipt_that_cannot_be_left_stalls_the_job_until_it_changes() {
    let mut world = World::ended_without_receipt();
    world.set("backoffLimit", json!(0));
    world.wait(1);
    world.see(&[down()]);
    world.wait(1000);
    world.shows(Completed, "0-9", "");
    world.stands(Standing::Stalled, "BackoffLimitExceeded");
    assert_eq!(world.status.notes.attempt, None);
    world.set("backoffLimit", json!(1));
    world.retry();
    world.seal();
    world.stands(Standing::Ready, "Succeeded");
}
