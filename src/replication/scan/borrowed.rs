//! Which of the files that an Iceberg table no longer reaches may be another table's. Pure.

use crate::catalog::objects::{Object, Stored, Table};
use crate::replication::formats::{TableFormat, WRITE_PATHS};
use crate::storage::Uri;

/// `table` and `file` are the standby's. `is_recorded`: the inventory has the file.
pub fn may_be_anothers(table: &Table, file: &Uri, is_recorded: bool, has_failed_over: bool) -> bool {
    let deferrals =
        |text: Option<&str>| text.is_some_and(|text| Uri::parse(text).is_ok_and(|at| file.below(&at).is_some()));
    if TableFormat::of(table) != Some(TableFormat::Iceberg) || deferrals(table.location()) {
        return false;
    }
    // Tables share write paths. A file elsewhere was imported, and an old primary has the original.
    !is_recorded || (has_failed_over && !WRITE_PATHS.iter().any(|key| deferrals(table.parameter(key))))
}
