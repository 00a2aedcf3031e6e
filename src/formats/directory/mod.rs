//! Plain directories, in which every file that is not hidden holds rows.

pub mod globs;
mod paths;
mod side_files;

pub use paths::{is_scratch, partition_of, with_rows};
pub use side_files::side_file;

use super::{FileSource, KeptCopy, PublishedLast, TableFormat};
use crate::catalog::objects::Table;
use crate::fault::Result;
use async_trait::async_trait;

pub struct PlainDirectory;

#[async_trait(?Send)]
impl TableFormat for PlainDirectory {
    fn name(&self) -> &'static str {
        "plain"
    }

    fn recognizes(&self, _table: &Table) -> bool {
        true
    }

    fn file_source(&self) -> FileSource {
        FileSource::Listing
    }

    async fn flaw_in_copy(&self, copy: &KeptCopy<'_>) -> Result<Option<String>> {
        Ok(match copy.directory {
            Some(_) => copy.side_file.map(|what| format!("is not just its files, since it has {what}")),
            None => copy.location.path().contains(['*', '?', '{']).then(|| "has a pattern for its location".to_owned()),
        })
    }

    fn published_last(&self) -> PublishedLast {
        PublishedLast::Files
    }
}
