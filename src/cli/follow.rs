//! `sync --follow`: a line for each load and each trouble, until a signal.

use super::args::{CycleArgs, Format};
use super::step::{Intent, prepare, stop_on_signal};
use super::{logging, output, progress_bar, render};
use crate::steps::report::{Outcome, Reason, Report};
use crate::steps::step::Action;
use crate::steps::{self, Interim, Progress};
use indicatif::ProgressBar;
use std::process::ExitCode;
use std::time::Duration;
use tokio_util::task::AbortOnDropHandle;

const POLL: Duration = Duration::from_millis(100);

pub fn run(CycleArgs { input, approve }: &CycleArgs) -> ExitCode {
    let intent = Intent { action: Action::Follow, policy: input.policy.clone(), approve: approve.clone() };
    let (step, secrets) = match prepare(input, |_| Ok(intent)) {
        Ok(prepared) => prepared,
        Err(message) => return end(&Report::new(Outcome::BadInput, Reason::InvalidSpec, message), input.output),
    };
    super::block_on(async {
        let (bar, progress, interim) = (progress_bar::new(), Progress::default(), Interim::default());
        logging::for_terminal(bar.clone());
        let stop = stop_on_signal();
        let telling = tokio::spawn(tell(bar.clone(), progress.clone(), interim.clone(), input.output));
        let report = steps::run(&step, &secrets, &progress, &interim, &stop).await;
        telling.abort();
        let _ = telling.await;
        bar.finish_and_clear();
        end(&report, input.output)
    })
}

async fn tell(bar: ProgressBar, progress: Progress, interim: Interim, format: Format) {
    let watched = progress.clone();
    let drawing = tokio::spawn(progress_bar::follow(bar.clone(), move || progress_bar::of_step(&watched.snapshot())));
    let _drawing = AbortOnDropHandle::new(drawing);
    while interim.read(&progress).is_none() {
        tokio::time::sleep(POLL).await;
    }
    bar.finish_and_clear();
    let mut last = None;
    while let Some(report) = interim.read(&progress) {
        let news = Some((report.message.clone(), report.state.last_load.clone()));
        if std::mem::replace(&mut last, news.clone()) != news {
            output::print(&line(&report, format));
        }
        tokio::time::sleep(POLL).await;
    }
}

fn line(report: &Report, format: Format) -> String {
    if let Format::Json = format {
        return format!("{}\n", serde_json::json!(report));
    }
    let (state, following) = (&report.state, report.state.following.unwrap_or_default());
    let mut parts = vec![render::printable(&report.message), format!("{} files copied", following.files_copied)];
    parts.extend(following.event_lag_seconds.map(|lag| format!("event lag {lag} s")));
    parts.extend(state.complete_as_of.as_ref().map(|time| format!("complete as of {:.0}", time.0)));
    format!("{:.0}  {}\n", jiff::Timestamp::now(), parts.join("; "))
}

fn end(report: &Report, format: Format) -> ExitCode {
    let Format::Json = format else { return output::print_report(report, format) };
    output::print(&line(report, format));
    output::print_error(&report.message);
    report.outcome.exit_code().into()
}
