//! The metastore's call that writes column statistics.

use super::metastore::{Metastore, refusal};
use crate::catalog::objects::Object;
use crate::catalog::statistics::ColumnStatistics;
use crate::fault::Result;
use serde_json::{Value, json};

const ACCURATE: &str = "COLUMN_STATS_ACCURATE";

fn mark_accurate(object: &mut impl Object, written: &[ColumnStatistics]) {
    let mut flags: Value = object.parameter(ACCURATE).and_then(|it| serde_json::from_str(it).ok()).unwrap_or(json!({}));
    for statistics in written {
        flags["COLUMN_STATS"][statistics.column()] = "true".into();
        object.set_parameter(ACCURATE, &flags.to_string());
    }
}

impl Metastore {
    /// A column that is in neither list keeps its statistics.
    pub fn replace_statistics(
        &mut self,
        [database, table]: [&str; 2],
        partition: Option<&str>,
        present: &[ColumnStatistics],
        wanted: &[ColumnStatistics],
    ) -> Result<()> {
        let entry = self.table_mut(database, table)?;
        match partition.map(|name| entry.partitions.get_mut(name)) {
            None => mark_accurate(&mut entry.definition, wanted),
            Some(found) => mark_accurate(found.ok_or_else(|| refusal("there is no such partition"))?, wanted),
        }
        let all = entry.statistics.entry(partition.map(str::to_owned)).or_default();
        all.retain(|old| present.iter().chain(wanted).all(|named| named.column() != old.column()));
        all.extend_from_slice(wanted);
        all.sort();
        Ok(())
    }
}
