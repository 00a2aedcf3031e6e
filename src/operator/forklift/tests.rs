use super::decide::{Checked, Lift, decide, wants_progress};
use crate::api::conditions::{Standing, Verdict};
use crate::api::forklift_state::ForkLiftPhase::{self, *};
use crate::api::forklift_state::ForkLiftState;
use crate::api::forklift_status::ForkLiftStatus;
use crate::fault::{Kind, invalid};
use crate::operator::jobs::{Blocker, Obstacle, Worker};
use crate::steps::forklift::{judge, refusal};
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
        let lift = Lift { name: "users".into(), revision, generation: self.generation, checked };
        let decision = decide(&lift, &self.status, workers, progress, self.now);
        self.status = from_value(json!(decision.status)).unwrap();
        assert_eq!(self.status, decision.status);
        self.events.extend(decision.events.into_iter().map(|verdict| verdict.reason));
    }

    fn wait(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
        self.see(&[]);
    }

    fn retry(&mut self) {
        self.wait(300);
        assert!(self.status.notes.attempt.is_some());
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
        assert_eq!((verdict.standing, &*verdict.reason), (standing, reason));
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
    let down = Worker::Reported(Box::new(refusal(Kind::Unavailable.because("down").into())));
    for delay in [5, 10, 20, 40, 80, 160] {
        world.see(&[down.clone(), down.clone()]);
        assert_eq!(world.status.notes.retry_time.as_ref().unwrap().0.duration_since(world.now).as_secs(), delay);
        world.wait(delay);
    }
    world.see(&[down.clone(), down]);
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
