//! `requeen worker`: runs the step in a pod's environment, and leaves the report in its termination message.

pub mod environment;
pub mod forklift;
mod telling;
mod termination;

pub use telling::{Logged, PROGRESS_PATH, PROGRESS_PORT, listen};

use crate::api::progress::ProgressStatus;
use crate::site::logins::{configure_kerberos, kerberos_files};
use crate::steps::Secrets;
use crate::steps::forklift::{Tally, Task};
use crate::steps::report::{Outcome, Reason, Report};
use crate::steps::step::{Action, Step};
use crate::steps::{Interim, Progress, run};
use std::process::ExitCode;
use std::time::Duration;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

const SECRETS_INTERVAL: Duration = Duration::from_secs(2);
pub const TERMINATION_LOG: &str = "/dev/termination-log";

/// What a running step's port says.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Sighting {
    #[serde(flatten)]
    pub progress: ProgressStatus,
    /// Only a step that does not end gives one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<Box<Report>>,
}

/// A step that cannot be read is reported by `main`.
pub fn before_threads() {
    if let Ok((step, secrets)) = environment::read(variable, file) {
        configure_kerberos([(&step.policy.sites[..], &secrets)]);
    }
}

pub async fn main() -> ExitCode {
    let stop = CancellationToken::new();
    cancel_on_sigterm(stop.clone());
    let report = if forklift::is_given(variable) { run_forklift(&stop).await } else { run_step(&stop).await };
    let report = report.unwrap_or_else(|message| Report::new(Outcome::BadInput, Reason::InvalidSpec, message));
    for finding in report.state.unprotected.iter().flat_map(|findings| &findings.objects) {
        tracing::warn!(object = finding.name, reason = finding.reason, "unprotected");
    }
    tracing::info!(outcome = ?report.outcome, reason = ?report.reason, "{}", report.message);
    let (code, message) = (report.outcome.exit_code_in_pod(), termination::message(report));
    // A pod's containers share the room for their messages, so the operator may need the rest from the log.
    telling::print(&message);
    // The kubelet provides the file. Outside a pod there is none, and none is made.
    let file = std::fs::OpenOptions::new().write(true).truncate(true).open(TERMINATION_LOG);
    match file.and_then(|mut file| std::io::Write::write_all(&mut file, message.as_bytes())) {
        Ok(()) => code.into(),
        Err(error) => {
            tracing::error!("cannot write the report to {TERMINATION_LOG}: {error}");
            code.max(1).into()
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

fn file(name: &str) -> Option<Vec<u8>> {
    std::fs::read(format!("{}/{name}", environment::FILES)).ok()
}

/// A follower never ends, so it starts again whenever the kubelet has renewed its Secrets.
async fn follow(
    step: &Step,
    mut secrets: Secrets,
    progress: &Progress,
    interim: &Interim,
    stop: &CancellationToken,
) -> Report {
    loop {
        let (pause, in_use) = (stop.child_token(), secrets.clone());
        let mut running = std::pin::pin!(run(step, &in_use, progress, interim, &pause));
        tokio::select! {
            report = &mut running => return report,
            renewed = renewal(step, &in_use) => secrets = renewed,
        }
        tracing::info!("a Secret or ConfigMap has changed, so the step starts again");
        pause.cancel();
        let report = running.await;
        // Kerberos is configured once in a process, so that change takes a new pod.
        let [old, new] = [&in_use, &secrets].map(|secrets| kerberos_files([(&step.policy.sites[..], secrets)]));
        if stop.is_cancelled() || old != new {
            return report;
        }
    }
}

async fn renewal(step: &Step, in_use: &Secrets) -> Secrets {
    loop {
        tokio::time::sleep(SECRETS_INTERVAL).await;
        match environment::secrets(file, environment::secret_files(step)) {
            Ok(present) if present != *in_use => return present,
            _ => {}
        }
    }
}

async fn run_step(stop: &CancellationToken) -> Result<Report, String> {
    let ((step, secrets), progress) = (environment::read(variable, file)?, Progress::default());
    let interim = Interim::default();
    let (watched, told) = (progress.clone(), interim.clone());
    let sighting = move || {
        let report = told.read(&watched).map(termination::shortened).map(Box::new);
        serde_json::json!(Sighting { progress: watched.snapshot(), report })
    };
    tokio::spawn(telling::serve(sighting, step.action == Action::Follow));
    tracing::info!(action = ?step.action, database = step.policy.subject(), holder = step.holder, "step started");
    let report = match step.action {
        Action::Follow => follow(&step, secrets, &progress, &interim, stop).await,
        _ => run(&step, &secrets, &progress, &interim, stop).await,
    };
    // No termination message has room for the rows, so the plugin reads them from the log.
    if matches!(step.action, Action::Tables | Action::History { .. } | Action::Report { .. }) {
        telling::print(&serde_json::json!(report).to_string());
    }
    Ok(report)
}

async fn run_forklift(stop: &CancellationToken) -> Result<Report, String> {
    let ((spec, task, secrets), tally) = (forklift::read(variable, file)?, Tally::default());
    let watched = tally.clone();
    tokio::spawn(telling::serve(move || serde_json::json!(watched.snapshot()), false));
    if let Task::Share(_, share) = &task {
        tracing::info!(index = share.index, workers = share.workers, done = share.done.len(), "fork-lift started");
    }
    let report = crate::steps::forklift::run(&spec, &task, &secrets, &tally, stop).await;
    // The termination message has room for only a few of them.
    let state = tally.snapshot();
    for (what, findings) in [("failed", state.failures), ("differs", state.differences)] {
        for finding in findings.into_iter().flat_map(|findings| findings.objects) {
            tracing::warn!(object = finding.name, reason = finding.reason, "{what}");
        }
    }
    Ok(report)
}

fn cancel_on_sigterm(stop: CancellationToken) {
    match signal(SignalKind::terminate()) {
        Ok(mut sigterm) => drop(tokio::spawn(async move {
            sigterm.recv().await;
            stop.cancel();
        })),
        Err(error) => tracing::warn!("cannot catch SIGTERM: {error}"),
    }
}
