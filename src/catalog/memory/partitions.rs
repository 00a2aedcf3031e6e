//! The metastore's calls on partitions.

use super::metastore::{Metastore, refusal, seconds, stamp_ddl_time};
use crate::catalog::events::Hint;
use crate::catalog::objects::field::partition;
use crate::catalog::objects::{Object, Partition, Stored, Table};
use crate::catalog::partition_names::partition_name;
use crate::fault::Result;

/// Gives its name, and the partition as the metastore stores it.
fn placed(database: &str, table: &Table, definition: &Partition) -> Result<(String, Partition)> {
    let keys = table.partition_keys();
    if keys.len() != definition.values().count() {
        return Err(refusal("the partition's values do not fit the table's keys"));
    }
    let name = partition_name(keys.iter().map(|key| key.name).zip(definition.values()));
    let tree = definition.0.clone().with(partition::DATABASE, database).with(partition::TABLE, table.name());
    let mut stored = Partition(tree);
    stamp_ddl_time(&mut stored);
    Ok((name, stored))
}

impl Metastore {
    fn all_placed(&mut self, database: &str, table: &str, all: &[&Partition]) -> Result<Vec<(String, Partition)>> {
        let table = self.table_mut(database, table)?.definition.clone();
        let mut all = all.iter().map(|definition| placed(database, &table, definition)).collect::<Result<Vec<_>>>()?;
        all.iter_mut().for_each(|(_, stored)| self.hide_acid_parameters(table.kind(), stored));
        Ok(all)
    }

    /// Unless a new partition has every count or no directory yet, the metastore lists its files and overwrites them all.
    fn count_files(&self, stored: &mut Partition) {
        let Some(directory) = stored.location().filter(|it| !self.bucket.below(it).is_empty()) else { return };
        let files = self.bucket.files(directory);
        let mut counts = vec![("numFiles", files.len()), ("totalSize", files.values().map(|bytes| bytes.len()).sum())];
        counts.extend(self.hive.dialect().needed_count.map(|count| (count, 0)));
        if counts.iter().any(|(count, _)| stored.parameter(count).is_none()) {
            counts.iter().for_each(|(count, value)| stored.set_parameter(count, &value.to_string()));
        }
    }

    fn tell(&mut self, database: &str, table: &str, name: String, is_gone: bool) {
        self.log.hint(database, Hint::Partition { table: table.to_owned(), name, is_gone });
    }

    pub fn add_partitions(&mut self, database: &str, table: &str, partitions: &[&Partition]) -> Result<()> {
        for (name, mut stored) in self.all_placed(database, table, partitions)? {
            if !self.table_mut(database, table)?.partitions.contains_key(&name) {
                stored.0.set(partition::CREATE_TIME, seconds());
                self.count_files(&mut stored);
                self.make_directory(stored.location());
                self.table_mut(database, table)?.partitions.insert(name.clone(), stored);
                self.tell(database, table, name, false);
            }
        }
        Ok(())
    }

    pub fn alter_partitions(&mut self, database: &str, table: &str, partitions: &[&Partition]) -> Result<()> {
        let all = self.all_placed(database, table, partitions)?;
        let present = &self.table_mut(database, table)?.partitions;
        if let Some((name, _)) = all.iter().find(|(name, _)| !present.contains_key(name)) {
            return Err(refusal(format_args!("there is no partition {name}")));
        }
        for (name, stored) in all {
            self.table_mut(database, table)?.partitions.insert(name.clone(), stored);
            self.tell(database, table, name, false);
        }
        Ok(())
    }

    pub fn drop_partitions(&mut self, database: &str, table: &str, names: &[String]) -> Result<()> {
        for name in names {
            let entry = self.table_mut(database, table)?;
            entry.statistics.remove(&Some(name.clone()));
            if entry.partitions.remove(name).is_some() {
                self.tell(database, table, name.clone(), true);
            }
        }
        Ok(())
    }
}
