//! Hive's transactional tables, whose write ids say which base and delta directories a reader uses.

mod directory;
mod reading;
mod view;

pub use directory::Directory;
pub use reading::{Compacting, LAST_MARKER, Reading, Selected};
pub use view::{View, cleaned_early, cut, held_back};

use super::directory::PlainDirectory;
use super::{FileSource, KeptCopy, PublishedLast, TableFormat};
use crate::catalog::objects::Table;
use crate::fault::Result;
use async_trait::async_trait;

pub struct Transactional;

#[async_trait(?Send)]
impl TableFormat for Transactional {
    fn name(&self) -> &'static str {
        "transactional"
    }

    fn recognizes(&self, table: &Table) -> bool {
        table.kind().is_transactional()
    }

    fn file_source(&self) -> FileSource {
        FileSource::WriteIds
    }

    async fn flaw_in_copy(&self, copy: &KeptCopy<'_>) -> Result<Option<String>> {
        PlainDirectory.flaw_in_copy(copy).await
    }

    /// Hive would read a marker of this name as rows.
    fn misleads_in_copy(&self, path: &str) -> bool {
        path.strip_suffix(LAST_MARKER).is_some_and(|directory| directory.ends_with('/'))
    }

    fn published_last(&self) -> PublishedLast {
        PublishedLast::WriteIds
    }
}
