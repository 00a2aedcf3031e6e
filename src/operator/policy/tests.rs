//! Whole cycles through `decide`, with a clock and workers that the test controls.

mod continuous;

use super::decide::{Heard, Policy, Timing, decide};
use super::failovers::{Ended, Failovers};
use crate::api::conditions::{Standing, Verdict};
use crate::api::policy::ReplicationPolicySpec;
use crate::api::policy_status::{PolicyStatus, Request, Task};
use crate::api::reasons::{Cause, Obstacle};
use crate::api::replication_state::{Approval, Finding, Findings, OPEN_WRITER, PolicyPhase, ReplicationState};
use crate::operator::decision::Then;
use crate::operator::jobs::{Blocker, Worker};
use crate::steps::report::{Outcome, Payload, Reason, Report};
use jiff::{SignedDuration, Timestamp};

struct World {
    policy: Policy,
    status: PolicyStatus,
    now: Timestamp,
    events: Vec<String>,
}

fn timing(schedule: Option<&str>, suspended: bool) -> Result<Timing, String> {
    let spec =
        ReplicationPolicySpec { schedule: schedule.map(Into::into), suspend: Some(suspended), ..Default::default() };
    Timing::of(&spec)
}

fn done() -> Report {
    let mut report = Report::new(Outcome::Done, Reason::Succeeded, "equal");
    report.state.primary = Some("east".into());
    report
}

fn loaded() -> Report {
    let time = "2026-01-01T10:00:00Z";
    let load = serde_json::json!({"number": 1, "startTime": time, "completionTime": time});
    let mut report = done();
    (report.state.epoch, report.state.last_load) = (Some(1), serde_json::from_value(load).unwrap());
    report
}

fn again() -> Report {
    done().with(Payload::Again)
}

fn failed() -> Report {
    Report::new(Outcome::Failed, Reason::SiteUnavailable, "site west is down")
}

impl World {
    fn new(schedule: Option<&str>) -> Self {
        let request = Request { generation: 1, ..Default::default() };
        let policy = Policy {
            name: "sales".into(),
            revision: String::new(),
            request,
            timing: timing(schedule, false),
            failovers: Failovers::default(),
        };
        let now = "2026-01-01T10:00:30Z".parse().unwrap();
        let mut world = Self { policy, status: PolicyStatus::default(), now, events: Vec::new() };
        world.pass(None);
        world
    }

    fn ready(schedule: Option<&str>) -> Self {
        let mut world = Self::new(schedule);
        world.cycle(done(), done());
        assert_eq!((world.standing(), world.step()), (Standing::Ready, None));
        world
    }

    /// One reconciliation, with the rules that must hold after each.
    fn pass(&mut self, worker: Option<Worker>) {
        self.hear(worker, Heard::Nothing);
    }

    fn hear(&mut self, worker: Option<Worker>, heard: Heard) {
        self.policy.revision.push('+');
        let decision = decide(&self.policy, &self.status, worker.as_ref(), heard, self.now);
        match (&decision.then, decision.status.running_step()) {
            (Then::Run { job, .. }, Some(step)) => assert_eq!(*job, step.job),
            (Then::Rest { until }, None) => {
                assert_eq!(*until, decision.status.next_sync_time.as_ref().map(|time| time.0))
            }
            other => panic!("only the Job that status names may run: {other:?}"),
        }
        let same_step = decision.status.running_step() == self.status.running_step();
        self.status = decision.status;
        self.events.extend(decision.events.into_iter().map(|verdict| verdict.reason.to_string()));

        let holds: Vec<_> = self.status.conditions.iter().map(|condition| condition.status == "True").collect();
        assert!(matches!(holds[..3], [_, _, false] | [false, false, true]), "Stalled excludes the others: {holds:?}");
        assert!(self.status.conditions.iter().all(|c| c.observed_generation == Some(self.policy.request.generation)));
        let repeated =
            decide(&self.policy, &self.status, worker.as_ref().filter(|_| same_step), Heard::Nothing, self.now);
        assert_eq!((&repeated.status, repeated.events), (&self.status, vec![]), "a second pass must change nothing");
    }

    fn report(&mut self, action: Task, report: Report) {
        assert_eq!(self.step(), Some(action));
        self.pass(Some(Worker::Reported(Box::new(report))));
    }

    fn cycle(&mut self, dump: Report, load: Report) {
        self.report(Task::Dump, dump);
        self.report(Task::Load, load);
    }

    fn wait(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
        self.pass(None);
    }

    /// Returns the seconds until the next cycle, having checked that it starts then and no sooner.
    fn wait_for_next_cycle(&mut self) -> i64 {
        let seconds = self.now.duration_until(self.status.next_sync_time.as_ref().unwrap().0).as_secs();
        self.wait(seconds - 1);
        assert_eq!(self.step(), None);
        self.wait(1);
        assert_eq!(self.step(), Some(Task::Dump));
        seconds
    }

    fn edit(&mut self, timing: Result<Timing, String>) {
        self.policy.timing = timing;
        self.policy.request.generation += 1;
        self.pass(None);
    }

    fn sync_now(&mut self, value: &str) {
        self.policy.request.sync_now = Some(value.into());
        self.pass(None);
    }

    fn block(&mut self, obstacle: Obstacle) {
        self.pass(Some(Worker::Waiting(Some(Blocker { obstacle, message: format!("at {}", self.now) }))));
    }

    fn step(&self) -> Option<Task> {
        self.status.running_step().map(|step| step.action)
    }

    fn verdict(&self) -> Verdict {
        Verdict::read(&self.status.conditions).unwrap()
    }

    fn failover_readiness(&self) -> &str {
        let condition = &self.status.conditions[3];
        assert_eq!(condition.status == "True", condition.reason == "NoBlocker");
        &condition.reason
    }

    fn end_failover(&mut self, primary: &str, epoch: u64) {
        let roles = ReplicationState { primary: Some(primary.into()), epoch: Some(epoch), ..Default::default() };
        let last_ended = Some(Ended { uid: "u1".into(), name: "move".into(), roles });
        (self.policy.failovers, self.policy.request.failover) =
            (Failovers { open: Vec::new(), last_ended }, Some("u1".into()));
        self.pass(None);
    }

    fn standing(&self) -> Standing {
        self.verdict().standing
    }
}

#[test]
fn a_policy_is_ready_only_after_its_load_and_without_a_schedule_runs_once() {
    let mut world = World::new(None);
    world.report(Task::Dump, done());
    assert_eq!((world.standing(), world.status.phase), (Standing::NotReady, Some(PolicyPhase::Loading)));
    world.report(Task::Load, done());
    world.wait(1_000_000);
    assert_eq!((world.standing(), world.step(), &world.status.next_sync_time), (Standing::Ready, None, &None));
    assert_eq!(world.events, ["Succeeded"]);
}

#[test]
fn a_load_that_found_nothing_at_a_new_standby_is_no_success() {
    let mut world = World::ready(None);
    world.sync_now("now");
    world.cycle(done(), Report { phase: PolicyPhase::Pending, ..done() });
    assert_eq!((world.standing(), world.step()), (Standing::NotReady, Some(Task::Dump)));
    assert_eq!(world.status.last_handled_sync_now, None);
}

#[test]
fn routine_cycles_leave_the_conditions_alone_and_missed_slots_are_served_once() {
    let mut world = World::ready(Some("*/5 * * * *"));
    let conditions = world.status.conditions.clone();
    assert_eq!(world.wait_for_next_cycle(), 270);
    assert_eq!(world.status.conditions, conditions);
    world.cycle(done(), done());
    world.wait(3600);
    world.cycle(done(), done());
    assert_eq!((world.step(), &world.status.conditions), (None, &conditions));
    assert_eq!(world.events, ["Succeeded"]);
}

#[test]
fn a_cycle_serves_only_what_was_asked_before_it_began() {
    let mut world = World::new(None);
    world.sync_now("1");
    world.cycle(done(), done());
    assert_eq!(world.status.last_handled_sync_now, None);
    world.edit(timing(None, false));
    world.cycle(done(), done());
    assert_eq!((world.standing(), world.status.last_handled_sync_now.as_deref()), (Standing::NotReady, Some("1")));
    world.cycle(done(), done());
    assert_eq!((world.standing(), world.step()), (Standing::Ready, None));
}

#[test]
fn a_left_over_dump_serves_no_request() {
    let mut world = World::ready(None);
    world.policy.request.sync_now = Some("1".into());
    world.edit(timing(None, false));
    for _ in 0..4 {
        world.cycle(again(), done());
        assert_eq!((world.standing(), &world.status.last_handled_sync_now), (Standing::NotReady, &None));
    }
    world.wait_for_next_cycle();
    world.cycle(done(), done());
    assert_eq!((world.standing(), world.status.last_handled_sync_now.as_deref()), (Standing::Ready, Some("1")));
}

#[test]
fn files_that_keep_changing_get_three_more_cycles() {
    let mut world = World::new(None);
    for _ in 0..4 {
        world.cycle(done(), again());
    }
    assert_eq!((world.step(), &world.status.next_sync_time), (None, &None));
}

#[test]
fn anything_unprotected_is_named_and_never_ready() {
    for outcome in [Outcome::Incomplete, Outcome::Done] {
        let mut report = Report { outcome, ..done() };
        let objects = vec![Finding { name: "orders".into(), reason: "is a view".into() }];
        report.state.unprotected = Some(Findings { count: 2, objects });
        let mut world = World::ready(None);
        for request in ["1", "2"] {
            world.sync_now(request);
            world.cycle(report.clone(), report.clone());
        }
        assert_eq!((world.standing(), world.status.phase), (Standing::NotReady, Some(PolicyPhase::Degraded)));
        assert!(world.verdict().message.starts_with("2 unprotected: orders, …"));
        assert_eq!(world.events, ["Succeeded", "Unprotected"]);
    }
}

#[test]
fn failures_back_off_keep_the_last_state_and_give_way_to_a_request() {
    let mut world = World::ready(None);
    world.sync_now("1");
    let delays = [(); 7].map(|()| {
        world.report(Task::Dump, failed());
        world.wait_for_next_cycle()
    });
    assert_eq!(delays, [10, 20, 40, 80, 160, 300, 300]);
    world.pass(Some(Worker::Lost("killed".into())));
    assert_eq!((world.standing(), world.status.state.primary.as_deref()), (Standing::NotReady, Some("east")));
    assert_eq!(world.status.last_handled_sync_now, None);
    world.sync_now("2");
    world.cycle(done(), failed());
    assert_eq!(world.wait_for_next_cycle(), 10);
    world.cycle(done(), done());
    assert_eq!(world.events, ["Succeeded", "SiteUnavailable", "WorkerLost", "SiteUnavailable", "Succeeded"]);
}

#[test]
fn a_held_lock_is_a_wait_until_it_lasts() {
    let mut world = World::ready(None);
    world.sync_now("1");
    let seen = [(); 5].map(|()| {
        world.report(Task::Dump, Report::new(Outcome::LockHeld, Reason::LockHeld, "held"));
        (world.standing() == Standing::Ready, world.wait_for_next_cycle())
    });
    assert_eq!(seen, [(true, 10), (true, 20), (true, 40), (true, 60), (false, 60)]);
}

#[test]
fn an_approval_starts_a_cycle_and_its_removal_does_not() {
    let mut world = World::new(None);
    world.report(Task::Dump, Report::new(Outcome::AwaitingApproval, Reason::ApprovalRequired, "would drop 20"));
    world.wait(3600);
    assert_eq!((world.standing(), world.step()), (Standing::Stalled, None));
    world.policy.request.approve = Some("token".into());
    world.pass(None);
    world.cycle(done(), done());
    world.policy.request.approve = None;
    world.pass(None);
    assert_eq!((world.standing(), world.step()), (Standing::Ready, None));
}

#[test]
fn suspending_lets_the_running_cycle_finish_and_starts_no_other() {
    let mut world = World::new(Some("* * * * *"));
    world.edit(timing(Some("* * * * *"), true));
    world.cycle(done(), done());
    world.sync_now("1");
    world.wait(3600);
    assert_eq!((world.status.phase, world.step()), (Some(PolicyPhase::Suspended), None));
    assert_eq!(world.status.next_sync_time, None);
    world.edit(timing(None, false));
    assert_eq!(world.step(), Some(Task::Dump));
}

#[test]
fn an_invalid_spec_stalls_and_loads_nothing() {
    let mut world = World::new(None);
    world.edit(Err("spec.schedule: no".into()));
    world.report(Task::Dump, done());
    assert_eq!(world.verdict(), Verdict::new(Standing::Stalled, Reason::InvalidSpec, "spec.schedule: no"));
    assert_eq!((world.step(), &world.status.next_sync_time), (None, &None));
}

#[test]
fn a_pod_that_cannot_start_ends_readiness_but_an_autoscaler_gets_time() {
    let mut world = World::ready(None);
    world.sync_now("1");
    world.block(Obstacle::Unschedulable);
    assert_eq!((world.standing(), world.status.conditions[1].reason.as_str()), (Standing::Ready, "Unschedulable"));
    for _ in 0..2 {
        world.now += SignedDuration::from_mins(3);
        world.block(Obstacle::Unschedulable);
        assert_eq!(world.standing(), Standing::NotReady);
    }
    world.pass(Some(Worker::Running { address: None }));
    assert_eq!(world.verdict().reason, Cause::Progressing);
    assert_eq!(world.events, ["Succeeded", "Unschedulable"]);
}

#[test]
fn a_refusal_in_new_words_changes_nothing() {
    let mut world = World::new(None);
    world.block(Obstacle::JobRefused);
    let first = world.status.clone();
    world.now += SignedDuration::from_secs(1);
    world.block(Obstacle::JobRefused);
    assert_eq!(world.status, first);
}

#[test]
fn an_outdated_job_is_replaced_at_once() {
    let mut world = World::new(None);
    let first = world.status.running_step().unwrap().job.clone();
    world.pass(Some(Worker::Outdated));
    assert_ne!(world.status.running_step().unwrap().job, first);
}

#[test]
fn failover_ready_names_each_blocker() {
    let unprotected = |reason: &str| {
        let mut report = Report { outcome: Outcome::Incomplete, ..loaded() };
        let objects = vec![Finding { name: "orders".into(), reason: reason.into() }];
        report.state.unprotected = Some(Findings { count: 1, objects });
        report
    };
    let mut waiting = Report { outcome: Outcome::AwaitingApproval, ..loaded() };
    waiting.state.approval = Some(Approval { reason: "would drop 20".into(), token: "t".into() });
    let mut world = World::new(None);
    assert_eq!(world.failover_readiness(), "NoFinishedLoad");
    for (load, expected) in [
        (loaded(), "NoBlocker"),
        (unprotected("is broken"), "Unprotected"),
        (waiting, "ApprovalRequired"),
        (unprotected(OPEN_WRITER), "NoBlocker"),
        (failed(), "CycleFailed"),
    ] {
        world.cycle(loaded(), load);
        world.edit(timing(None, false));
        assert_eq!(world.failover_readiness(), expected);
    }
    world.cycle(loaded(), loaded());
    for (epoch, expected) in [(1, "FailoverInProgress"), (0, "NoBlocker")] {
        world.policy.failovers.open = vec![("move".into(), Some(epoch))];
        world.pass(None);
        assert_eq!(world.failover_readiness(), expected);
    }
}

#[test]
fn a_skipped_cycle_serves_nothing_and_the_end_of_the_failover_starts_another() {
    let mut skipped = Report { reason: Reason::FailoverInProgress, ..loaded() };
    skipped.state.failover_request = Some("move".into());
    let mut world = World::ready(None);
    world.sync_now("1");
    world.report(Task::Dump, skipped.clone());
    assert_eq!((world.status.phase, world.step()), (Some(PolicyPhase::FailingOver), None));
    world.wait_for_next_cycle();
    world.cycle(loaded(), skipped);
    assert_eq!((world.failover_readiness(), &world.status.last_handled_sync_now), ("FailoverInProgress", &None));
    world.end_failover("east", 1);
    assert_eq!(world.failover_readiness(), "NoBlocker");
    world.cycle(loaded(), loaded());
    assert_eq!((world.step(), world.status.last_handled_sync_now.as_deref()), (None, Some("1")));
}

#[test]
fn the_new_roles_outlast_an_older_cycle_and_cycles_that_fail() {
    let mut world = World::new(None);
    world.end_failover("west", 2);
    world.cycle(loaded(), loaded());
    assert_eq!(world.standing(), Standing::NotReady);
    world.report(Task::Dump, failed());
    let state = &world.status.state;
    assert_eq!((state.primary.as_deref(), state.epoch, &state.last_load), (Some("west"), Some(2), &None));
}

#[test]
fn totals_count_each_step_and_each_load_once() {
    let mut copying = loaded();
    copying.state.last_load.as_mut().unwrap().changes.bytes_copied = 70;
    let mut world = World::new(Some("* * * * *"));
    world.cycle(done(), copying.clone());
    world.now += SignedDuration::from_mins(1);
    world.pass(None);
    world.cycle(copying.clone(), copying);
    world.now += SignedDuration::from_mins(1);
    world.pass(None);
    world.pass(Some(Worker::Lost("killed".into())));
    let steps = serde_json::json!({"dump": {"Succeeded": 2, "WorkerLost": 1}, "load": {"Succeeded": 2}});
    let expected = serde_json::json!({"filesCopied": 0, "bytesCopied": 70, "steps": steps});
    assert_eq!(serde_json::json!(world.status.totals), expected);
}
