//! Table formats whose metadata, and not a directory listing, says which files are the table.

pub mod acid;
mod delta;
mod iceberg;
mod survey;
mod surveyor;
mod traces;

pub use delta::{HINT, LogEntry, check_copy as check_delta_copy};
pub use survey::{Content, FileId, Reached, Rewritten, Survey};
pub use surveyor::{Surveyed, Surveyor};
pub use traces::trace;

use crate::catalog::objects::{Object, Table};
use crate::fault::PROTECT_OTHERWISE;
use crate::fault::{Fault, Kind, Result, excerpt};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub const METADATA_LOCATION: &str = "metadata_location";
pub const PROVIDER: &str = "spark.sql.sources.provider";
/// Where an Iceberg table's writers put new files, if not in its directory.
pub const WRITE_PATHS: [&str; 4] =
    ["write.data.path", "write.metadata.path", "write.object-storage.path", "write.folder-storage.path"];
/// The most that is read of one file of metadata or position deletes.
const LARGEST_FILE: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableFormat {
    Iceberg,
    Delta,
}

impl TableFormat {
    pub fn of(table: &Table) -> Option<Self> {
        if table.parameter_is("table_type", "iceberg") && table.parameter(METADATA_LOCATION).is_some() {
            return Some(Self::Iceberg);
        }
        (table.parameter_is(PROVIDER, "delta") || table.parameter_is("table_type", "delta")).then_some(Self::Delta)
    }
}

fn unsupported(what: impl std::fmt::Display) -> Fault {
    Kind::Unsupported.because(format!("{what} are not replicated; {PROTECT_OTHERWISE}"))
}

fn damaged(problem: impl std::fmt::Display) -> Fault {
    let problem = excerpt(&problem.to_string());
    Kind::Refused.because(format!("it cannot be read ({problem}); repair the table at the primary, or exclude it"))
}

/// Runs a parser off the runtime's threads. Parquet's panics on some damaged files, and that concerns one table.
async fn parse<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let guarded = || catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged("its parser gave up")));
    crate::tasks::blocking(guarded).await
}
