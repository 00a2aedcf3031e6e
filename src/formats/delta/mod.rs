//! Delta Lake. Its paths are relative, so nothing is rewritten; the survey fixes a version and what that needs.

mod actions;
mod checkpoint;
mod log;
mod version;

use super::{
    FileRole, FileSource, KeptCopy, PROVIDER, PublishedLast, Reached, Survey, Surveyed, Surveyor, TableFormat,
};
use crate::catalog::objects::{Object, Table};
use crate::fault::{Outcomes, Result};
use crate::site::locations::{Place, Shape};
use async_trait::async_trait;
use log::LogEntry;

const LOG: &str = "_delta_log/";
/// Names the newest checkpoint. It is the only file of a log that is overwritten.
const HINT: &str = "_last_checkpoint";

pub struct Delta;

#[async_trait(?Send)]
impl TableFormat for Delta {
    fn name(&self) -> &'static str {
        "Delta"
    }

    fn recognizes(&self, table: &Table) -> bool {
        table.parameter_is(PROVIDER, "delta") || table.parameter_is("table_type", "delta")
    }

    fn file_source(&self) -> FileSource {
        FileSource::Metadata
    }

    async fn survey(
        &self,
        surveyor: &Surveyor<'_>,
        table: &Table,
        _places: &[Place],
        earlier: Survey,
    ) -> Result<Surveyed> {
        version::survey(surveyor, table, earlier).await
    }

    fn role<'a>(&self, reached: &'a Reached, key: &str) -> FileRole<'a> {
        let in_log = reached.log.as_ref().and_then(|log| Some((log.version, key.strip_prefix(&log.key)?)));
        let Some((version, below)) = in_log else { return FileRole::Data(None) };
        let (_, name) = key.rsplit_once('/').unwrap_or_default();
        match LogEntry::parse(below) {
            Some(entry) if entry.version <= version => FileRole::Log(None),
            Some(_) => FileRole::Ahead,
            None if below == HINT => reached.rewritten(key).map_or(FileRole::Ahead, |hint| FileRole::Log(Some(hint))),
            None if name.strip_prefix('.').is_some_and(|name| name.ends_with(".crc")) => FileRole::Checksum,
            None if below.starts_with("_sidecars/") && !name.is_empty() => FileRole::Data(None),
            None => FileRole::Unreached,
        }
    }

    fn location_parameters(&self) -> Vec<(&'static str, Shape)> {
        vec![("location", Shape::Directory)]
    }

    async fn flaw_in_copy(&self, copy: &KeptCopy<'_>) -> Result<Option<String>> {
        let Some(directory) = &copy.directory else {
            return Ok(Some("is a Delta table of which the entry has no file".into()));
        };
        let whole = version::check_copy(copy.storage, directory).await.isolate()?;
        Ok(whole.err().map(|fault| format!("is a Delta table of which the entry has no whole version, since {fault}")))
    }

    /// The hint may name a checkpoint that the copy lacks.
    fn misleads_in_copy(&self, path: &str) -> bool {
        path.strip_suffix(HINT).is_some_and(|directory| directory.ends_with(LOG))
    }

    fn published_last(&self) -> PublishedLast {
        PublishedLast::Definition
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::reached::Log;

    #[test]
    fn a_log_is_cut_at_its_version() {
        let mut reached = Reached::new(&Delta, &Survey::default(), Default::default());
        reached.log = Some(Log { key: "t/_delta_log/".into(), version: 7 });
        let commit = |version: u64| format!("t/_delta_log/{version:020}.json");
        assert!(matches!(reached.role("t/p=1/part-0.parquet"), FileRole::Data(None)));
        assert!(matches!(reached.role(&commit(0)), FileRole::Log(None)));
        assert!(matches!(reached.role(&commit(7)), FileRole::Log(None)));
        assert!(matches!(reached.role(&commit(8)), FileRole::Ahead));
        assert!(matches!(reached.role("t/_delta_log/_commit_1.json.tmp"), FileRole::Unreached));
        assert!(matches!(reached.role("t/_delta_log/._last_checkpoint.crc"), FileRole::Checksum));
    }
}
