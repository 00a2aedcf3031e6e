//! Runs one step from manifests: read, check, run, print.

use super::args::{Format, Input};
use super::manifest::{self, Document, Policy};
use super::progress_bar::Frame;
use super::{logging, output, progress_bar};
use crate::api::{recovery_point, schedule};
use crate::steps::report::{Outcome, Reason, Report};
use crate::steps::step::{Action, Step};
use crate::steps::{self, Progress, Secrets};
use std::process::ExitCode;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// What the command line asks for.
pub struct Intent {
    pub action: Action,
    pub policy: Option<String>,
    pub approve: Option<String>,
}

pub fn run(action: Action, input: &Input, approve: Option<String>) -> ExitCode {
    run_with(input, |_| Ok(Intent { action, policy: input.policy.clone(), approve }))
}

pub fn run_with(input: &Input, intent: impl FnOnce(&[Document]) -> Result<Intent, String>) -> ExitCode {
    let (step, secrets) = match prepare(input, intent) {
        Ok(prepared) => prepared,
        Err(message) => {
            return output::print_report(&Report::new(Outcome::BadInput, Reason::InvalidSpec, message), input.output);
        }
    };
    let progress = Progress::default();
    let watched = progress.clone();
    let work = async |stop: &_| steps::run(&step, &secrets, &progress, &Default::default(), stop).await;
    in_terminal(work, move || progress_bar::of_step(&watched.snapshot()), input.output)
}

/// Runs `work` under a progress bar and until a signal, and prints its report.
pub fn in_terminal(
    work: impl AsyncFnOnce(&CancellationToken) -> Report,
    frame: impl Fn() -> Frame + Send + 'static,
    format: Format,
) -> ExitCode {
    super::block_on(async {
        let bar = progress_bar::new();
        logging::for_terminal(bar.clone());
        let stop = stop_on_signal();
        let drawing = tokio::spawn(progress_bar::follow(bar.clone(), frame));
        let report = work(&stop).await;
        drawing.abort();
        let _ = drawing.await;
        bar.finish_and_clear();
        output::print_report(&report, format)
    })
}

/// Runs before any thread starts.
pub fn prepare(
    input: &Input,
    intent: impl FnOnce(&[Document]) -> Result<Intent, String>,
) -> Result<(Step, Secrets), String> {
    let documents = manifest::read(&input.files)?;
    let Intent { action, policy, approve } = intent(&documents)?;
    let policy = Policy::choose(&documents, policy.as_deref())?;
    steps::check(&policy.spec)?;
    schedule::check(&policy.spec)?;
    recovery_point::check(&policy.spec)?;
    let (secrets, missing) = manifest::secrets(&documents, &policy)?;
    // These work with one site when the other's Secret was lost with it.
    let one_site = match &action {
        Action::Failover(request) => request.spec.is_forced(),
        other => matches!(
            other,
            Action::Status
                | Action::Trash { .. }
                | Action::LockList
                | Action::LockRelease { .. }
                | Action::Rebuild { .. }
        ),
    };
    if let Some(problem) = missing.into_iter().next().filter(|_| !one_site) {
        return Err(problem);
    }
    crate::site::logins::configure_kerberos(&policy.spec.sites, &secrets);
    let approve = approve.or(policy.approval);
    Ok((Step { approve, ..Step::new(action, policy.spec) }, secrets))
}

/// The first SIGINT or SIGTERM lets the step release its lock; a second one ends the process.
pub fn stop_on_signal() -> CancellationToken {
    let stop = CancellationToken::new();
    match (signal(SignalKind::interrupt()), signal(SignalKind::terminate())) {
        (Ok(mut interrupt), Ok(mut terminate)) => {
            let stop = stop.clone();
            tokio::spawn(async move {
                either(&mut interrupt, &mut terminate).await;
                tracing::warn!("stopping; signal again to exit at once");
                stop.cancel();
                either(&mut interrupt, &mut terminate).await;
                std::process::exit(Outcome::Failed.exit_code().into());
            });
        }
        (Err(error), _) | (_, Err(error)) => tracing::warn!("cannot handle signals: {error}"),
    }
    stop
}

async fn either(first: &mut Signal, second: &mut Signal) {
    tokio::select! {
        _ = first.recv() => {}
        _ = second.recv() => {}
    }
}
