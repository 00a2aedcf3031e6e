//! Commits to Iceberg tables, and the expiry of their snapshots.

use super::plan::{Job, Plan, Planner, Step};
use crate::catalog::objects::Object;
use crate::testing::iceberg::{History, Snapshot};

impl Planner<'_> {
    pub(super) fn iceberg(&mut self, job: Job, table: &str) -> Option<Plan> {
        let snapshot = Snapshot::read(self.site, self.tables[table].definition.parameter("metadata_location")?).ok()?;
        let (kept, rows) = match job {
            Job::Overwrite | Job::Delete => (&[][..], vec![self.new_row()]),
            Job::Compact | Job::MoveFile => (&[][..], snapshot.rows(self.site).ok()?),
            _ => (&snapshot.manifests[..], vec![self.new_row()]),
        };
        let history = if self.rng.bool() { History::Keep } else { History::Expire };
        let files = snapshot.commit(self.number(), kept, rows.join("\n").into(), history);
        let point = Step::Point(table.into(), files[3].0.clone());
        let mut expired = if history == History::Expire { self.keys(&self.location(table)) } else { Vec::new() };
        expired.retain(|key| kept.is_empty() || kept.iter().chain(&snapshot.data).all(|file| file.path != *key));
        let steps = files.into_iter().map(|(key, bytes)| Step::Put(key, bytes)).chain([point]);
        Some(Plan::new(&[table], steps.chain(expired.into_iter().map(Step::Delete))))
    }
}
