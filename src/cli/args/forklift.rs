//! The flags of `requeen forklift`, which are those of Voldemort's own tool. The doc comments are the help text.

use super::Format;
use crate::api::IntOrString;
use crate::api::forklift::{EndSpec, ForkLiftJobSpec, Mode, Verify};
use crate::api::references::SecretRef;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ForkLiftArgs {
    /// A file or directory with a ForkLiftJob or Secrets, or - for standard input; may be repeated
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    pub files: Vec<PathBuf>,
    /// The job to run, when the input has several
    #[arg(long, value_name = "[NAMESPACE/]NAME")]
    pub job: Option<String>,
    /// A node of the source: tcp://, redis:// or rediss://host:port
    #[arg(long, value_name = "URL")]
    pub src_url: Option<String>,
    /// A node of a destination; may be repeated
    #[arg(long, value_name = "URL")]
    pub dst_url: Vec<String>,
    /// The Secret in the input with the source's username and password
    #[arg(long, value_name = "NAME")]
    src_secret: Option<String>,
    /// The same for each destination
    #[arg(long, value_name = "NAME")]
    dst_secret: Option<String>,
    /// Stores, or Redis databases, separated by commas [default: all]
    #[arg(long, value_name = "STORES", value_delimiter = ',')]
    stores: Vec<String>,
    /// Source partitions, or hash slots, such as 0-99,120 [default: all]
    #[arg(long, value_name = "PARTITIONS")]
    partitions: Vec<String>,
    /// primary_resolution (the default), global_resolution or no_resolution
    #[arg(long, value_parser = mode)]
    mode: Option<Mode>,
    /// Keys written each second; 0 for no limit [default: 500 for Voldemort, 20000 for Redis]
    #[arg(long, value_name = "N")]
    max_puts_per_second: Option<u32>,
    /// Partitions, or Redis nodes, read at once [default: 8]
    #[arg(long, value_name = "N")]
    parallelism: Option<u32>,
    /// Log the progress after this many keys, with RUST_LOG=info [default: 100000]
    #[arg(long, value_name = "N")]
    progress_period_ops: Option<u64>,
    /// Replace what a destination has, online writes included
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    overwrite: Option<bool>,
    /// Copy a store even if its serializers differ at a destination
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    ignore_schema_mismatch: Option<bool>,
    /// Only keys that match this glob
    #[arg(long, value_name = "GLOB")]
    key_pattern: Option<String>,
    /// After the copy: report the keys that differ, repair them, or none [default: Redis compares those yielded to]
    #[arg(long, value_name = "HOW", value_parser = verify)]
    verify: Option<Verify>,
    /// Skip the copy; needs --verify
    #[arg(long)]
    verify_only: bool,
    /// Whether a repair deletes keys that only a destination has [default: it reports and keeps them]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    delete_extra_keys: Option<bool>,
    /// How to print the report
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    pub output: Format,
}

/// Takes `no_resolution` as well as `NoResolution`.
fn named<T: Copy + std::fmt::Debug>(text: &str, values: [T; 3], choices: &str) -> Result<T, String> {
    let is_meant = |value: &T| format!("{value:?}").eq_ignore_ascii_case(&text.replace('_', ""));
    values.into_iter().find(is_meant).ok_or_else(|| format!("use {choices}"))
}

fn mode(text: &str) -> Result<Mode, String> {
    let modes = [Mode::PrimaryResolution, Mode::GlobalResolution, Mode::NoResolution];
    named(text, modes, "primary_resolution, global_resolution or no_resolution")
}

fn verify(text: &str) -> Result<Verify, String> {
    named(text, [Verify::None, Verify::Report, Verify::Repair], "none, report or repair")
}

impl ForkLiftArgs {
    /// A flag wins over the manifest. A new URL does not inherit the old one's login.
    pub fn over(&self, spec: ForkLiftJobSpec) -> ForkLiftJobSpec {
        let end = |url: &String| EndSpec { url: url.clone(), ..Default::default() };
        let with = |secret: &Option<String>, end: EndSpec| {
            let secret = secret.clone().map(|name| SecretRef { name });
            EndSpec { credentials_secret_ref: secret.or(end.credentials_secret_ref), ..end }
        };
        let list = |flag: &[String], given| {
            if flag.is_empty() { given } else { flag.iter().cloned().map(IntOrString::String).collect() }
        };
        let destinations =
            if self.dst_url.is_empty() { spec.destinations } else { self.dst_url.iter().map(end).collect() };
        ForkLiftJobSpec {
            source: with(&self.src_secret, self.src_url.as_ref().map_or(spec.source, end)),
            destinations: destinations.into_iter().map(|end| with(&self.dst_secret, end)).collect(),
            stores: list(&self.stores, spec.stores),
            partitions: list(&self.partitions, spec.partitions),
            mode: self.mode.or(spec.mode),
            overwrite: self.overwrite.or(spec.overwrite),
            max_puts_per_second: self.max_puts_per_second.or(spec.max_puts_per_second),
            partition_parallelism: self.parallelism.or(spec.partition_parallelism),
            progress_ops: self.progress_period_ops.or(spec.progress_ops),
            key_pattern: self.key_pattern.clone().or(spec.key_pattern),
            ignore_schema_mismatch: self.ignore_schema_mismatch.or(spec.ignore_schema_mismatch),
            verify: self.verify.or(spec.verify),
            verify_only: self.verify_only.then_some(true).or(spec.verify_only),
            delete_extra_keys: self.delete_extra_keys.or(spec.delete_extra_keys),
            ..spec
        }
    }
}
