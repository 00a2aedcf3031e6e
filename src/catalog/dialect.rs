//! What one kind or version of catalog does differently from another. Pure.

use super::objects::field::{database, storage};
use super::objects::{Database, Object, Partition, Stored, Table};
use crate::fault::Result;

/// Each catalog's folder has its own values, so that the engine never asks for a version.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// Messages call the catalog this.
    pub name: &'static str,
    /// It refuses a table of which a copy would show other rows.
    pub check_source: fn(&Table) -> Result<()>,
    /// It takes the site's name, and refuses a catalog that cannot be a standby.
    pub check_standby: fn(&str) -> Result<()>,
    pub has_write_ids: bool,
    /// A table's constraints take a call for each kind, which is too many for every cycle.
    pub has_costly_constraints: bool,
    /// If it hands out write ids only one by one, then beyond this many it is quicker to create a table again.
    pub most_write_id_steps: Option<i64>,
    /// A dropped table's write ids pass to the next one of its name, unless the drop deletes the data.
    pub keeps_write_ids_of_dropped: bool,
    /// The name of a compacted directory does not tell that the compactor wrote it.
    pub has_unmarked_compactions: bool,
    /// A database has a directory for its managed tables, and a transactional table must lie there.
    pub has_managed_location: bool,
    /// It never shows the parameters in a fully transactional table's storage descriptor.
    pub hides_acid_parameters: bool,
    /// It lists a new partition's files, and overwrites its counts, unless it is given this one too.
    pub needed_count: Option<&'static str>,
    /// The statistics of a timestamp column are copied only between catalogs that have the same number here.
    pub timestamp_statistics: u8,
}

/// Each of these makes a definition of the catalog `source` one that this catalog stores as it is given.
impl Dialect {
    pub fn adapt_database(&self, definition: &mut Database) {
        if !self.has_managed_location {
            definition.0.remove(database::SINCE_HIVE_4);
        }
    }

    pub fn adapt_counts(&self, source: &Self, partition: &mut Partition) {
        if let Some(count) = self.needed_count.filter(|_| source.needed_count.is_none())
            && partition.parameter("numFiles").is_some()
            && partition.parameter(count).is_none()
        {
            partition.set_parameter(count, "0");
        }
    }

    pub fn adapt_full_acid(&self, source: &Self, object: &mut impl Stored) {
        let is_hidden = self.hides_acid_parameters && !source.hides_acid_parameters;
        let Some(descriptor) = object.storage_mut().filter(|_| is_hidden) else { return };
        descriptor.retain_entries(storage::PARAMETERS, |_| false);
        if let Some(serde) = descriptor.child_mut(storage::SERDE) {
            serde.retain_entries(storage::SERDE_PARAMETERS, |_| false);
        }
    }
}
