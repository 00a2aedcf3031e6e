//! Commands and flags. The doc comments are the help text.

mod forklift;
mod recovery;

pub use forklift::ForkLiftArgs;
pub use recovery::{DrillFlags, ReportFormat, RestoreFlags};

use crate::api::failover::{FailoverMode, FailoverRequestSpec};
use crate::api::units::DurationText;
use clap::{Args, Subcommand, ValueEnum};
use std::path::PathBuf;
use std::time::Duration;

pub const EXIT_CODES: &str = "\
Exit codes:
  0  done
  1  failed
  2  bad input
  3  done, but something is unprotected or differs
  4  the lock is held by someone else
  5  waiting for approval";

#[derive(Subcommand)]
pub enum Command {
    /// Write a first policy, from what two metastores say of themselves
    Init(InitArgs),
    /// Check both sites and list what a cycle would do
    Plan(Input),
    /// Run one cycle: a dump, then its load
    Sync {
        #[command(flatten)]
        args: CycleArgs,
        /// Go on without end: follow the primary's events, and compare everything every scanInterval
        #[arg(long)]
        follow: bool,
    },
    /// Compare the primary with what was replicated, and record the differences at the standby
    Dump(CycleArgs),
    /// Apply the last dump to the standby
    Load(CycleArgs),
    /// Compare the sites, object by object and file by file
    Verify {
        #[command(flatten)]
        input: Input,
        /// Also read every file at both sites and compare the contents
        #[arg(long)]
        checksum: bool,
        /// Judge the standby against its own recovery point, without the primary
        #[arg(long, conflicts_with = "checksum")]
        standby: bool,
    },
    /// Show roles, epoch, recovery point and locks, from whichever sites answer
    Status(Input),
    /// List each table with its size and recovery point, or why it is unprotected; needs only the standby
    Tables(Input),
    /// List the recovery points that can be restored; needs only the standby
    History {
        #[command(flatten)]
        input: Input,
        /// Free the pin on this recovery point, so that it can expire
        #[arg(long, value_name = "TIME")]
        release: Option<String>,
    },
    /// Make tables as they were at an earlier time, in another database
    Restore {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        flags: RestoreFlags,
        /// Only tell what would be copied
        #[arg(long)]
        dry_run: bool,
    },
    /// Restore a recovery point into clones at the standby, check them, and store a report
    Drill {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        flags: DrillFlags,
        /// A check to run on the clones, which it finds in REQUEEN_DRILL_DATABASES
        #[arg(last = true)]
        command: Vec<String>,
    },
    /// List the reports of drills and failovers, or print one
    Report {
        /// A file or directory with ReplicationPolicies and their Secrets, or - for standard input; may be repeated
        #[arg(short = 'f', long = "filename", value_name = "PATH", required = true)]
        files: Vec<PathBuf>,
        /// The one policy to use [default: each in the input]
        #[arg(long, value_name = "[NAMESPACE/]NAME")]
        policy: Option<String>,
        /// The report to print
        #[arg(required_if_eq("output", "html"))]
        name: Option<String>,
        /// How to print it
        #[arg(short, long, value_name = "FORMAT", default_value = "table")]
        output: ReportFormat,
    },
    /// Make the standby the primary
    Failover(FailoverArgs),
    /// Run a command under a view's lock, or list or release locks
    #[command(subcommand)]
    Lock(LockCommand),
    /// Rebuild materialized views at the primary, in dependency order, each under its lock
    Rebuild {
        #[command(flatten)]
        input: Input,
        /// The views to rebuild [default: all in scope]
        views: Vec<String>,
        #[command(flatten)]
        wait: Wait,
    },
    /// Kill this process, or with a minus its group, when standard input ends
    #[command(hide = true)]
    Watchdog { target: i32 },
    /// List or restore what loads removed from the standby
    #[command(subcommand)]
    Trash(TrashCommand),
    /// Copy a live Voldemort, Redis or Valkey store, yielding to online writes
    Forklift(ForkLiftArgs),
    /// Print the CustomResourceDefinitions
    Crds,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct InitArgs {
    /// The site that has the data: [NAME=]thrift://HOST:PORT, or [NAME=]DIRECTORY with its hive-site.xml and core-site.xml
    #[arg(long, value_name = "SITE")]
    pub primary: String,
    /// The site that is to have the copy, in the same form
    #[arg(long, value_name = "SITE")]
    pub standby: String,
    /// The policy's name
    #[arg(long, default_value = "estate")]
    pub name: String,
    /// A regular expression for the databases to protect [default: all]
    #[arg(long, value_name = "PATTERN")]
    pub databases: Option<String>,
    /// The file to write, which must not exist
    #[arg(long, value_name = "PATH", default_value = "policy.yaml")]
    pub file: PathBuf,
}

#[derive(Args)]
pub struct FailoverArgs {
    #[command(flatten)]
    pub cycle: CycleArgs,
    /// The site that is to become the primary; not needed with a FailoverRequest in the input
    #[arg(long, value_name = "SITE")]
    pub promote: Option<String>,
    #[command(flatten)]
    pub request: RequestFlags,
    /// Run a FailoverRequest without its hooks, which need a cluster
    #[arg(long)]
    pub skip_hooks: bool,
    /// Only tell what would be aborted and copied, and what stands in the way
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args, Default)]
pub struct RequestFlags {
    /// The request's name, under which it runs once [default: the request in progress, else a new one]
    #[arg(long)]
    pub name: Option<String>,
    /// Stop at FailoverReady; run the command again without this to go on
    #[arg(long)]
    pub hold: bool,
    /// Roll back; possible until the promotion commits
    #[arg(long)]
    pub abort: bool,
    /// Promote without calling the primary; needs --accept-data-loss
    #[arg(long)]
    pub forced: bool,
    /// With --forced, promote the standby as it was at this time or age; what came later goes to quarantine
    #[arg(long, value_name = "TIME")]
    pub as_of: Option<String>,
    /// Consent to losing what is not at the standby
    #[arg(long)]
    pub accept_data_loss: bool,
    /// Refuse unless the policy is at this epoch
    #[arg(long, value_name = "EPOCH")]
    pub expected_epoch: Option<u64>,
    /// How long open transactions may finish before they are aborted [default: 0s]
    #[arg(long, value_name = "DURATION")]
    pub transaction_grace_period: Option<String>,
    /// How long the primary must stay unchanged before the last copy [default: 2s]
    #[arg(long, value_name = "DURATION")]
    pub quiet_period: Option<String>,
}

impl RequestFlags {
    /// `spec`, and what these add to it.
    pub fn onto(&self, spec: FailoverRequestSpec) -> FailoverRequestSpec {
        let flag = |given: bool| given.then_some(true);
        let period = |given: &Option<String>| given.clone().map(DurationText);
        FailoverRequestSpec {
            mode: self.forced.then_some(FailoverMode::Forced).or(spec.mode),
            as_of: self.as_of.clone().or(spec.as_of),
            hold: flag(self.hold).or(spec.hold),
            abort: flag(self.abort).or(spec.abort),
            accept_data_loss: flag(self.accept_data_loss).or(spec.accept_data_loss),
            expected_epoch: self.expected_epoch.or(spec.expected_epoch),
            quiet_period: period(&self.quiet_period).or(spec.quiet_period),
            transaction_grace_period: period(&self.transaction_grace_period).or(spec.transaction_grace_period),
            ..spec
        }
    }
}

#[derive(Subcommand)]
pub enum LockCommand {
    /// Run a command while holding a view's lock, and pass on its exit code
    Run(LockRunArgs),
    /// List the locks that are held at both sites
    List(Input),
    /// Free a lock whose holder is dead, in any state
    Release {
        #[command(flatten)]
        site: LockSite,
        /// DATABASE.VIEW, or the DATABASE or GROUP for the lock of loads and promotions
        #[arg(required_unless_present = "expired", conflicts_with = "expired")]
        key: Option<String>,
        /// Remove only the locks that have expired, and tell how many
        #[arg(long)]
        expired: bool,
    },
}

#[derive(Args)]
pub struct LockSite {
    #[command(flatten)]
    pub input: Input,
    /// The site that keeps the lock [default: the primary for a view, the standby for the database]
    #[arg(long)]
    pub site: Option<String>,
}

#[derive(Args)]
pub struct LockRunArgs {
    #[command(flatten)]
    pub site: LockSite,
    #[command(flatten)]
    pub wait: Wait,
    /// The view that the command rebuilds
    #[arg(value_name = "DATABASE.VIEW")]
    pub key: String,
    /// The command and its arguments
    #[arg(last = true, required = true)]
    pub command: Vec<std::ffi::OsString>,
}

#[derive(Args)]
pub struct Wait {
    /// Wait for a lock that is held: without end, or with --wait=DURATION for that long
    #[arg(long, value_name = "DURATION", num_args = 0..=1, require_equals = true, value_parser = duration)]
    wait: Option<Option<Duration>>,
}

pub fn duration(text: &str) -> Result<Duration, String> {
    DurationText(text.to_owned()).parse()
}

impl Wait {
    pub fn patience(&self) -> Duration {
        self.wait.map_or(Duration::ZERO, |limit| limit.unwrap_or(Duration::MAX))
    }
}

#[derive(Subcommand)]
pub enum TrashCommand {
    /// List the entries of the trash and of quarantine
    List(TrashArgs),
    /// Copy an entry's tables, with the files that it has, into another database at the same site
    Restore {
        #[command(flatten)]
        args: TrashArgs,
        /// The entry's id, as `list` shows it
        entry: String,
        /// The tables to restore [default: all]
        tables: Vec<String>,
        /// The database to restore into; it is created if it does not exist
        #[arg(long, value_name = "DATABASE")]
        into: String,
    },
}

#[derive(Args)]
pub struct TrashArgs {
    #[command(flatten)]
    pub input: Input,
    /// The site whose trash is meant [default: the standby]
    #[arg(long)]
    pub site: Option<String>,
}

#[derive(Args)]
pub struct Input {
    /// A file or directory with ReplicationPolicies and their Secrets, or - for standard input; may be repeated
    #[arg(short = 'f', long = "filename", value_name = "PATH", required = true)]
    pub files: Vec<PathBuf>,
    /// The one policy to use [default: each in the input]
    #[arg(long, value_name = "[NAMESPACE/]NAME")]
    pub policy: Option<String>,
    /// How to print the report
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    pub output: Format,
}

#[derive(Args)]
pub struct CycleArgs {
    #[command(flatten)]
    pub input: Input,
    /// Consent to the step that showed this token; overrides the annotation requeen.dev/approve
    #[arg(long, value_name = "TOKEN")]
    pub approve: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Table,
    Json,
    /// Only `report` offers it.
    #[value(skip)]
    Html,
}

impl From<ReportFormat> for Format {
    fn from(format: ReportFormat) -> Self {
        match format {
            ReportFormat::Table => Self::Table,
            ReportFormat::Json => Self::Json,
            ReportFormat::Html => Self::Html,
        }
    }
}
