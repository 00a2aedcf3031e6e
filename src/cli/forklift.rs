//! `requeen forklift`: a ForkLiftJob from a manifest, from the flags of Voldemort's own tool, or from both.

use super::args::ForkLiftArgs;
use super::manifest::{self, ForkLiftJob};
use super::{output, progress_bar, step};
use crate::api::forklift::ForkLiftJobSpec;
use crate::steps::Secrets;
use crate::steps::forklift::{self, Tally, Task};
use crate::steps::report::{Outcome, Reason, Report};
use std::process::ExitCode;

pub fn run(args: &ForkLiftArgs) -> ExitCode {
    let (spec, secrets) = match prepare(args) {
        Ok(prepared) => prepared,
        Err(message) => {
            let report = forklift::refusal(Report::new(Outcome::BadInput, Reason::InvalidSpec, message));
            return output::print_report(&report, args.output);
        }
    };
    let tally = Tally::default();
    let watched = tally.clone();
    let work = async |stop: &_| forklift::run(&spec, &Task::Command, &secrets, &tally, stop).await;
    step::in_terminal(work, move || progress_bar::of_forklift(&watched.snapshot()), args.output)
}

fn prepare(args: &ForkLiftArgs) -> Result<(ForkLiftJobSpec, Secrets), String> {
    let documents = manifest::read(&args.files)?;
    let job = match ForkLiftJob::choose(&documents, args.job.as_deref())? {
        Some(job) => job,
        None if args.src_url.is_some() && !args.dst_url.is_empty() => ForkLiftJob::default(),
        None => return Err("give a ForkLiftJob with -f, or --src-url and --dst-url".into()),
    };
    let job = ForkLiftJob { spec: args.over(job.spec), ..job };
    let secrets = job.secrets(&documents)?;
    Ok((job.spec, secrets))
}
