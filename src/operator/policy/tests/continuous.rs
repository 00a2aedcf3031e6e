//! Followers, and copies that several pods share.

use super::*;
use crate::api::replication_state::Following;
use crate::worker::Sighting;

const RUNNING: Option<Worker> = Some(Worker::Running { address: None });

fn saying(mut report: Report, lag: u64) -> Heard {
    report.state.following = Some(Following { event_lag_seconds: Some(lag), ..Following::default() });
    Heard::Sighting(Sighting { report: Some(report.into()), ..Sighting::default() })
}

fn lag(world: &World) -> Option<u64> {
    world.status.state.following?.event_lag_seconds
}

fn large_dump() -> Report {
    let time = "2026-01-01T10:00:00Z";
    let dump = serde_json::json!({"number": 1, "location": "", "startTime": time, "completionTime": time, "filesCopied": 9000});
    let mut report = done();
    report.state.last_dump = serde_json::from_value(dump).unwrap();
    report
}

#[test]
fn a_follower_is_ready_only_on_its_own_recent_word() {
    let mut world = World::new(Some("continuous"));
    world.pass(RUNNING);
    assert_eq!((world.standing(), world.step()), (Standing::NotReady, Some(Task::Follow)));
    world.hear(RUNNING, saying(loaded(), 0));
    assert_eq!(
        (world.standing(), world.status.phase, lag(&world)),
        (Standing::Ready, Some(PolicyPhase::Synced), Some(0))
    );

    world.hear(RUNNING, saying(failed(), 40));
    assert_eq!((world.standing(), world.step(), lag(&world)), (Standing::NotReady, Some(Task::Follow), Some(40)));
    world.hear(RUNNING, saying(loaded(), 0));
    world.hear(RUNNING, Heard::LongSilence);
    assert_eq!((world.standing(), lag(&world)), (Standing::NotReady, None));
    assert_eq!(world.events, ["Succeeded", "SiteUnavailable", "Succeeded", "WorkerUnreachable"]);
}

#[test]
fn a_request_gets_a_new_follower_and_suspending_leaves_none() {
    let mut world = World::new(Some("continuous"));
    world.hear(RUNNING, saying(loaded(), 0));
    let first = world.status.running_step().cloned();
    world.policy.request.sync_now = Some("now".into());
    world.hear(RUNNING, saying(loaded(), 0));
    assert!(world.status.running_step() != first.as_ref() && world.status.last_handled_sync_now.is_none());
    world.hear(RUNNING, saying(loaded(), 0));
    assert_eq!(world.status.last_handled_sync_now.as_deref(), Some("now"));

    (world.policy.timing, world.policy.request.generation) = (timing(Some("continuous"), true), 2);
    world.pass(RUNNING);
    assert_eq!((world.step(), lag(&world)), (None, None));
}

#[test]
fn a_follower_that_waits_for_approval_is_started_again_though_nobody_asks() {
    let mut world = World::new(Some("continuous"));
    world.report(Task::Follow, Report::new(Outcome::AwaitingApproval, Reason::ApprovalRequired, "it would drop"));
    world.wait(299);
    assert_eq!((world.standing(), world.step()), (Standing::Stalled, None));
    world.wait(1);
    world.hear(RUNNING, saying(loaded(), 0));
    assert_eq!((world.standing(), world.step()), (Standing::Ready, Some(Task::Follow)));
}

#[test]
fn a_large_first_copy_is_shared_and_then_followed() {
    let mut world = World::new(None);
    world.report(Task::Dump, failed());
    world.edit(timing(Some("continuous"), false).map(|timing| Timing { workers: 3, ..timing }));
    world.report(Task::Dump, large_dump());
    let copy = world.status.running_step().cloned().unwrap();
    world.pass(Some(Worker::Succeeded));
    assert_eq!((copy.action, world.status.cycle.clone().unwrap().copy_job), (Task::Copy, Some(copy.job)));
    let mut report = loaded();
    report.state.complete_as_of = world.status.cycle.clone().unwrap().start_time;
    world.report(Task::Load, report);
    assert_eq!(world.step(), Some(Task::Follow));
}
