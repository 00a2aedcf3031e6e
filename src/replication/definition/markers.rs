//! The parameters that make an object part of a standby. Each can be undone.

use super::Subject;
use crate::catalog::objects::field::table::REWRITE_ENABLED;
use crate::catalog::objects::{Object, Table};
use crate::thrift::Value;

pub const TARGET_FOR: &str = "repl.target.for";
pub const TRANSLATED: &str = "TRANSLATED_TO_EXTERNAL";
const NO_COMPACTION: &str = "no_auto_compaction";
const DISCOVERY: &str = "discover.partitions";
const PURGE: &str = "external.table.purge";
/// Followed by a parameter's name, it holds the primary's value; `UNSET` if it has none.
const SAVED: &str = "requeen.saved.";
/// On a materialized view that queries are rewritten to at the primary.
const REWRITES: &str = "requeen.saved.rewrite";
const UNSET: &str = "-";
/// On a table that is managed at the site that it came from. The value says who made it external.
const CONVERTED: &str = "requeen.converted";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Converter {
    /// The migration rule.
    Rule,
    /// A metastore that allows no managed table without transactions.
    Metastore,
}

impl Converter {
    fn name(self) -> &'static str {
        if self == Self::Rule { "migration" } else { "metastore" }
    }
}

/// Keeps the standby's compactor, partition discovery and rewriting of queries off.
pub fn mark(subject: &mut Subject) {
    match subject {
        Subject::Database(database) => {
            database.set_parameter(TARGET_FOR, "true");
            // On Hive 4 the database's value wins over each table's.
            if database.parameter(NO_COMPACTION).is_some() {
                set_saving(database, NO_COMPACTION, "true");
            }
        }
        Subject::Table(table) => {
            if table.kind().is_transactional() {
                set_saving(table, NO_COMPACTION, "true");
            }
            if table.kind().is_materialized() && table.0.get(REWRITE_ENABLED) == Some(&Value::Bool(true)) {
                table.0.set(REWRITE_ENABLED, false);
                table.set_parameter(REWRITES, "true");
            }
            if table.parameter_is(DISCOVERY, "true") {
                set_saving(table, DISCOVERY, "false");
            }
        }
        Subject::Partition(_) | Subject::Function(_) => {}
    }
}

/// Undoes `mark`, and removes what Hive's own replication leaves on objects.
pub fn unmark(subject: &mut Subject) {
    subject.retain_parameters(|key| !key.starts_with("repl.") && !key.starts_with("hive.repl."));
    match subject {
        Subject::Database(database) => restore(database, NO_COMPACTION),
        Subject::Table(table) => {
            [NO_COMPACTION, DISCOVERY].into_iter().for_each(|key| restore(table, key));
            if table.parameter(REWRITES).is_some() {
                table.0.set(REWRITE_ENABLED, true);
                table.remove_parameter(REWRITES);
            }
        }
        Subject::Partition(_) | Subject::Function(_) => {}
    }
}

/// Makes a managed table external. Dropping it still deletes its data, as at the primary.
pub fn convert(table: &mut Table, by: Converter) {
    table.set_external(true);
    set_saving(table, PURGE, "true");
    table.set_parameter(CONVERTED, by.name());
}

pub fn is_converted(table: &Table, by: Converter) -> bool {
    table.parameter(CONVERTED) == Some(by.name())
}

pub fn unconvert(table: &mut Table) {
    if table.parameter(CONVERTED).is_some() {
        table.set_external(false);
        restore(table, PURGE);
        table.remove_parameter(CONVERTED);
    }
}

fn set_saving(object: &mut impl Object, key: &str, value: &str) {
    if !object.parameter_is(key, value) {
        let original = object.parameter(key).unwrap_or(UNSET).to_owned();
        object.set_parameter(&format!("{SAVED}{key}"), &original);
        object.set_parameter(key, value);
    }
}

fn restore(object: &mut impl Object, key: &str) {
    let saved = format!("{SAVED}{key}");
    match object.parameter(&saved).map(str::to_owned).as_deref() {
        None => {}
        Some(UNSET) => object.remove_parameter(key),
        Some(original) => object.set_parameter(key, original),
    }
    object.remove_parameter(&saved);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::table;

    #[test]
    fn marking_and_converting_are_undone_exactly() {
        for parameters in [
            &[("transactional", "true")][..],
            &[("transactional", "true"), (NO_COMPACTION, "false")],
            &[(DISCOVERY, "TRUE")],
        ] {
            let original = Subject::Table(table("s3a://b/t", parameters));
            let mut subject = original.clone();
            mark(&mut subject);
            assert_ne!(subject, original);
            unmark(&mut subject);
            assert_eq!(subject, original);
        }
        let original = table("s3a://b/t", &[("k", "v")]);
        let mut converted = original.clone();
        convert(&mut converted, Converter::Rule);
        assert_eq!(converted.parameter("EXTERNAL"), Some("TRUE"));
        unconvert(&mut converted);
        assert_eq!(converted, original);
    }
}
