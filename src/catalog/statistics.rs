//! Column statistics, which some catalogs keep.

use crate::fault::Result;
use crate::thrift::Struct;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[async_trait]
pub trait Statistics: Send + Sync {
    async fn of_table(&self, database: &str, table: &str, columns: &[String]) -> Result<Vec<ColumnStatistics>>;

    async fn of_partitions(
        &self,
        database: &str,
        table: &str,
        partitions: &[String],
        columns: &[String],
    ) -> Result<BTreeMap<String, Vec<ColumnStatistics>>>;

    /// Turns `present` into `wanted`. The server marks what it is given as accurate, so the caller must then set that flag.
    async fn replace(
        &self,
        database: &str,
        table: &str,
        partition: Option<&str>,
        present: &[ColumnStatistics],
        wanted: &[ColumnStatistics],
    ) -> Result<()>;
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ColumnStatistics(pub(super) Struct);

impl ColumnStatistics {
    #[cfg(test)]
    pub fn of_column(name: &str) -> Self {
        Self(Struct::new().with(1, name).with(2, "int"))
    }

    pub fn column(&self) -> &str {
        self.0.text(1).unwrap_or_default()
    }

    pub fn data_type(&self) -> &str {
        self.0.text(2).unwrap_or_default()
    }
}
