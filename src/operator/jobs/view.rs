//! Reads a worker's state off its Job, its pod and their Events.

use super::build::IMAGE_ANNOTATION;
use crate::api::pod::{CONTAINER, HOOK_LABEL, working_container};
use jiff::{SignedDuration, Timestamp};

use crate::api::reasons::{Cause, Obstacle};
use crate::steps::report::{REPORT_VERSION, Report};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Container, ContainerState, ContainerStateTerminated, Event, Pod};
use kube::ResourceExt;

/// A large image takes minutes to pull.
const START_PATIENCE: SignedDuration = SignedDuration::from_mins(10);

pub const DELETED: &str = "its pod was deleted or evicted";

#[derive(Clone, Debug, PartialEq)]
pub enum Worker {
    /// It has not started yet. A blocker says what is in the way.
    Waiting(Option<Blocker>),
    /// It has not started yet, and was built from a spec or an image that has since changed.
    Outdated,
    Running {
        address: Option<String>,
    },
    Reported(Box<Report>),
    /// A hook that ended with exit code 0.
    Succeeded,
    /// It ended without a report, or as a hook that failed, with what is known about it.
    Lost(String),
}

impl Worker {
    pub fn has_ended(&self) -> bool {
        matches!(self, Self::Reported(_) | Self::Succeeded | Self::Lost(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blocker {
    pub obstacle: Obstacle,
    pub message: String,
}

impl Blocker {
    pub fn told(&self, job: &str) -> String {
        format!("Job {job} cannot start: {}", self.message)
    }

    /// Each write of status tries the Job again, so a refusal that is worded anew each time would spin.
    pub fn repeats(&self, reason: &Cause) -> bool {
        self.obstacle == Obstacle::JobRefused && *reason == Cause::Blocked(self.obstacle)
    }
}

pub fn worker(job: &Job, pod: Option<&Pod>) -> Worker {
    let name = container(job).map_or(CONTAINER, |container| &container.name);
    let state = pod.and_then(|pod| container_state(pod, name));
    let status = pod.and_then(|pod| pod.status.as_ref());
    let mut conditions = job.status.iter().flat_map(|status| status.conditions.iter().flatten());
    if conditions.clone().any(|c| c.status == "True" && c.reason.as_deref() == Some("DeadlineExceeded")) {
        return Worker::Lost("it ran out of time".into());
    }
    let is_deleted = pod.is_some_and(|pod| pod.metadata.deletion_timestamp.is_some());
    match state.and_then(|state| state.terminated.as_ref()) {
        Some(ended) if !is_hook(job) => return report(ended),
        // A hook that catches SIGTERM may exit with 0 before its work is done.
        Some(ended) if ended.exit_code == 0 && !is_deleted => return Worker::Succeeded,
        Some(_) if is_deleted => return Worker::Lost(DELETED.into()),
        Some(ended) => return Worker::Lost(describe_exit(ended)),
        None => {}
    }
    if let Some(failed) = status.filter(|status| status.phase.as_deref() == Some("Failed")) {
        return Worker::Lost(format!("its pod failed: {}", explain(&failed.reason, &failed.message)));
    }
    if conditions.any(|c| c.status == "True" && ["Complete", "Failed", "FailureTarget"].contains(&&*c.type_)) {
        return Worker::Lost(DELETED.into());
    }
    if state.is_some_and(|state| state.running.is_some()) {
        return Worker::Running { address: status.and_then(|status| status.pod_ip.clone()) };
    }
    Worker::Waiting(pod.and_then(|pod| blocker_in_pod(pod, state)))
}

pub fn is_hook(job: &Job) -> bool {
    job.labels().contains_key(HOOK_LABEL)
}

pub fn image(job: &Job) -> Option<&String> {
    job.annotations().get(IMAGE_ANNOTATION).or(container(job)?.image.as_ref())
}

fn container(job: &Job) -> Option<&Container> {
    let template = &job.spec.as_ref()?.template;
    working_container(template.metadata.as_ref(), template.spec.as_ref())
}

pub fn container_name(pod: &Pod) -> &str {
    working_container(Some(&pod.metadata), pod.spec.as_ref()).map_or(CONTAINER, |container| &container.name)
}

/// Its work has ended, and a sidecar keeps it running.
pub fn lingers(pod: &Pod) -> bool {
    let mut all = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
    !is_busy(pod) && all.any(|status| status.state.as_ref().is_some_and(|state| state.running.is_some()))
}

pub fn container_state<'a>(pod: &'a Pod, name: &str) -> Option<&'a ContainerState> {
    pod.status.as_ref()?.container_statuses.as_ref()?.iter().find(|status| status.name == name)?.state.as_ref()
}

/// Its working container has not ended, and may be running or about to.
pub fn is_busy(pod: &Pod) -> bool {
    let has_failed = pod.status.as_ref().is_some_and(|status| status.phase.as_deref() == Some("Failed"));
    !has_failed && container_state(pod, container_name(pod)).is_none_or(|state| state.terminated.is_none())
}

pub fn blocker_in_events(events: &[Event]) -> Option<Blocker> {
    let blocker = |event: &Event| {
        let obstacle = match event.reason.as_deref()? {
            "FailedCreate" => Obstacle::PodRefused,
            "FailedMount" | "FailedAttachVolume" | "FailedCreatePodSandBox" => Obstacle::ContainerNotCreated,
            _ => return None,
        };
        Some((event.last_timestamp.clone(), Blocker { obstacle, message: explain(&event.reason, &event.message) }))
    };
    events.iter().filter_map(blocker).max_by_key(|(time, _)| time.clone()).map(|(_, blocker)| blocker)
}

fn blocker_in_pod(pod: &Pod, state: Option<&ContainerState>) -> Option<Blocker> {
    if let Some(waiting) = state.and_then(|state| state.waiting.as_ref()) {
        let obstacle = match waiting.reason.as_deref()? {
            "ContainerCreating" | "PodInitializing" => return None,
            reason if reason.contains("Image") || reason == "RegistryUnavailable" => Obstacle::ImagePullFailed,
            _ => Obstacle::ContainerNotCreated,
        };
        return Some(Blocker { obstacle, message: explain(&waiting.reason, &waiting.message) });
    }
    let conditions = pod.status.as_ref()?.conditions.as_ref()?;
    let unscheduled = conditions.iter().find(|c| c.type_ == "PodScheduled" && c.status == "False")?;
    Some(Blocker { obstacle: Obstacle::Unschedulable, message: explain(&unscheduled.reason, &unscheduled.message) })
}

/// Only a report of our version, which the exit code confirms, is believed. A pod may date from before an upgrade.
fn report(ended: &ContainerStateTerminated) -> Worker {
    let message = ended.message.as_deref().unwrap_or_default();
    Worker::Lost(match serde_json::from_str::<Report>(message) {
        Ok(report) if report.version != REPORT_VERSION => {
            format!("its report has version {}, and this operator reads {REPORT_VERSION}", report.version)
        }
        Ok(report)
            if [report.outcome.exit_code_in_pod(), report.outcome.exit_code()]
                .map(i32::from)
                .contains(&ended.exit_code) =>
        {
            return Worker::Reported(Box::new(report));
        }
        _ => describe_exit(ended),
    })
}

fn describe_exit(ended: &ContainerStateTerminated) -> String {
    let (code, reason) = (ended.exit_code, ended.reason.as_deref().unwrap_or("Unknown"));
    if reason == "OOMKilled" {
        return "it ran out of memory (OOMKilled); raise spec.pod.resources".into();
    }
    let last_line = ended.message.as_deref().and_then(|message| message.lines().next_back());
    let last_words = last_line.map(|line| format!(", after: {line}")).unwrap_or_default();
    format!("it ended with exit code {code} ({reason}){last_words}")
}

fn explain(reason: &Option<String>, message: &Option<String>) -> String {
    [reason, message].into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(": ")
}

/// No state or Event tells of an init container that hangs, or of a queue that holds a Job back.
pub fn overdue(job: &Job, pod: Option<&Pod>, now: Timestamp) -> Option<Blocker> {
    let made = pod.map_or(job.creation_timestamp(), Pod::creation_timestamp)?;
    let what = if pod.is_some() { "its container has not started" } else { "it has no pod" };
    let message = format!("{what} after {START_PATIENCE:#}; describe the Job and its pod");
    (now.duration_since(made.0) > START_PATIENCE)
        .then_some(Blocker { obstacle: Obstacle::ContainerNotCreated, message })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::steps::report::{Outcome, Reason};
    use serde_json::{Value, from_value, json};

    fn with_state(state: Value) -> Worker {
        let status = json!({"name": CONTAINER, "state": state});
        let sidecar = json!({"name": "proxy", "state": {"running": {}}});
        let pod = from_value(json!({"status": {"containerStatuses": [sidecar, status]}})).unwrap();
        worker(&Job::default(), Some(&pod))
    }

    fn ended(code: i32, reason: &str, message: &str) -> Worker {
        with_state(json!({"terminated": {"exitCode": code, "reason": reason, "message": message}}))
    }

    #[test]
    fn only_a_whole_report_that_fits_the_exit_code_is_believed() {
        let done = Report::new(Outcome::Done, Reason::Succeeded, "equal");
        let text = json!(done).to_string();
        assert_eq!(ended(0, "Completed", &text), Worker::Reported(Box::new(done.clone())));
        let newer = json!(Report { version: 99, ..done }).to_string();
        for (worker, expected) in [
            (ended(0, "Completed", ""), "exit code 0"),
            (ended(0, "Completed", &text[..20]), "exit code 0"),
            (ended(137, "Error", &text), "exit code 137"),
            (ended(0, "Completed", &newer), "version 99"),
            (ended(137, "OOMKilled", ""), "spec.pod.resources"),
            (ended(101, "Error", "started\npanicked"), "after: panicked"),
        ] {
            assert!(matches!(&worker, Worker::Lost(why) if why.contains(expected)), "{worker:?}");
        }
    }

    #[test]
    fn a_step_that_has_an_answer_ends_its_job_well() {
        for outcome in [Outcome::Incomplete, Outcome::LockHeld, Outcome::AwaitingApproval] {
            let report = Report::new(outcome, Reason::Unprotected, "look");
            assert_eq!(outcome.exit_code_in_pod(), 0);
            assert_eq!(ended(0, "Completed", &json!(report).to_string()), Worker::Reported(Box::new(report)));
        }
    }

    #[test]
    fn a_job_that_ended_without_its_pod_is_lost() {
        let job = from_value(json!({"status": {"conditions": [{"type": "Complete", "status": "True"}]}})).unwrap();
        assert!(matches!(worker(&job, None), Worker::Lost(_)));
        let evicted = from_value(json!({"status": {"phase": "Failed", "reason": "OutOfcpu"}})).unwrap();
        assert_eq!(worker(&Job::default(), Some(&evicted)), Worker::Lost("its pod failed: OutOfcpu".into()));
    }

    #[test]
    fn a_hook_succeeds_only_by_ending_with_0_of_its_own_accord() {
        let hook = |code: i32, metadata: Value, conditions: Value| {
            let job = json!({
                "metadata": {"labels": {HOOK_LABEL: "fence"}},
                "spec": {"template": {"spec": {"containers": [{"name": "own"}]}}},
                "status": {"conditions": conditions},
            });
            let status = json!({"containerStatuses": [{"name": "own", "state": {"terminated": {"exitCode": code}}}]});
            let pod = from_value(json!({"metadata": metadata, "status": status})).unwrap();
            worker(&from_value(job).unwrap(), Some(&pod))
        };
        assert_eq!(hook(0, json!({}), json!([])), Worker::Succeeded);
        let late = json!([{"type": "FailureTarget", "status": "True", "reason": "DeadlineExceeded"}]);
        for (worker, expected) in [
            (hook(3, json!({}), json!([])), "exit code 3"),
            (hook(0, json!({"deletionTimestamp": "2026-01-01T00:00:00Z"}), json!([])), "deleted"),
            (hook(0, json!({}), late), "out of time"),
        ] {
            assert!(matches!(&worker, Worker::Lost(why) if why.contains(expected)), "{worker:?}");
        }
    }

    #[test]
    fn a_pod_from_before_an_upgrade_has_ended_though_a_sidecar_comes_first() {
        let statuses =
            json!([{"name": "mesh", "state": {"running": {}}}, {"name": "worker", "state": {"terminated": {}}}]);
        let spec = json!({"containers": [{"name": "mesh"}, {"name": "worker"}]});
        assert!(lingers(&from_value(json!({"spec": spec, "status": {"containerStatuses": statuses}})).unwrap()));
    }

    #[test]
    fn a_start_that_never_comes_is_a_blocker() {
        let job = from_value(json!({"metadata": {"creationTimestamp": "2026-01-01T00:00:00Z"}})).unwrap();
        let at = |time: &str| overdue(&job, None, format!("2026-01-01T00:{time}Z").parse().unwrap());
        assert_eq!((at("09:00"), at("11:00").map(|it| it.obstacle)), (None, Some(Obstacle::ContainerNotCreated)));
    }

    #[test]
    fn an_ordinary_start_is_not_a_blocker() {
        assert_eq!(with_state(json!({"waiting": {"reason": "ContainerCreating"}})), Worker::Waiting(None));
        let blocker = Blocker { obstacle: Obstacle::ImagePullFailed, message: "ImagePullBackOff: no".into() };
        let state = json!({"waiting": {"reason": "ImagePullBackOff", "message": "no"}});
        assert_eq!(with_state(state), Worker::Waiting(Some(blocker)));
    }
}
