//! `requeen init`: asks two sites about themselves, and writes a policy for them.

mod draft;
mod roots;
mod survey;

use super::args::InitArgs;
use super::{block_on, output};
use crate::fault::{Kind, Result, invalid};
use crate::replication::policy::whole_name;
use crate::steps::report::Report;
use std::io::Write;
use std::process::ExitCode;

pub fn run(args: &InitArgs) -> ExitCode {
    block_on(async {
        match write(args).await {
            Ok(next) => output::print(&next),
            Err(fault) => {
                output::print_error(&fault.message);
                Report::from(fault).outcome.exit_code().into()
            }
        }
    })
}

/// Gives what to do next.
async fn write(args: &InitArgs) -> Result<String> {
    let file = args.file.display().to_string();
    if args.file.exists() {
        return Err(invalid("--file", format_args!("{file} exists; name another")));
    }
    let pattern = whole_name("--databases", args.databases.as_deref().unwrap_or(".*"))?;
    let (primary, standby) = futures::try_join!(
        survey::site("primary", &args.primary, Some(&pattern)),
        survey::site("standby", &args.standby, None)
    )?;
    let sites = [primary, standby];
    for note in sites.iter().flat_map(|site| &site.notes) {
        output::remark(&format!("warning: {note}\n"));
    }
    let text = draft::policy(&args.name, args.databases.as_deref(), &sites)?;
    std::fs::File::create_new(&args.file)
        .and_then(|mut new| new.write_all(text.as_bytes()))
        .map_err(|error| Kind::Unavailable.because(format!("cannot write {file}: {error}")))?;
    let secrets = if text.contains("Ref: {name") { " -f secrets.yaml" } else { "" };
    let (count, quoted) = (sites[0].databases.len(), shlex::try_quote(&file).unwrap_or_default());
    Ok(format!(
        "Wrote {file} for {count} database(s). Its comments say what to check or add. Then run:\n\n    requeen plan{secrets} -f {quoted}\n"
    ))
}
