//! The metastore's databases and tables, with the side effects that Hive's calls have on them and on the files.

use super::ledger::Ledger;
use super::log::Log;
use crate::catalog::constraints::Constraint;
use crate::catalog::events::{Hint, NameEvent};
use crate::catalog::hive::Hive;
use crate::catalog::objects::field::{database, function, table};
use crate::catalog::objects::{Database, Function, Object, Partition, Stored, Table, TableKind};
use crate::catalog::statistics::ColumnStatistics;
use crate::catalog::transactions::TxnId;
use crate::clock;
use crate::fault::{Fault, Kind, Result};
use crate::storage::memory::Bucket;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

const TRANSLATED: &str = "TRANSLATED_TO_EXTERNAL";
const PURGE: &str = "external.table.purge";

/// Clones share one metastore.
#[derive(Clone)]
pub struct SharedMetastore(Arc<Mutex<Metastore>>);

impl SharedMetastore {
    pub fn new(uuid: &str, hive: Hive, bucket: Bucket) -> Self {
        let (databases, ledger, log) = Default::default();
        let metastore = Metastore { uuid: uuid.to_owned(), hive, bucket, databases, ledger, log, last_table_id: 0 };
        Self(Arc::new(Mutex::new(metastore)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Metastore> {
        let mut metastore = self.0.lock().unwrap();
        metastore.ledger.time_out();
        metastore
    }
}

pub struct Metastore {
    pub uuid: String,
    pub hive: Hive,
    pub databases: BTreeMap<String, DatabaseEntry>,
    pub ledger: Ledger,
    pub log: Log,
    bucket: Bucket,
    last_table_id: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DatabaseEntry {
    pub definition: Database,
    pub tables: BTreeMap<String, TableEntry>,
    pub functions: BTreeMap<String, Function>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableEntry {
    pub definition: Table,
    pub partitions: BTreeMap<String, Partition>,
    pub constraints: Vec<Constraint>,
    /// The table's own are under `None`.
    pub statistics: BTreeMap<Option<String>, Vec<ColumnStatistics>>,
}

pub(super) fn refusal(problem: impl std::fmt::Display) -> Fault {
    Kind::Refused.because(problem.to_string())
}

pub(super) fn seconds() -> i32 {
    clock::now().as_second() as i32
}

pub(super) fn stamp_ddl_time(object: &mut impl Object) {
    if object.parameter("transient_lastDdlTime").is_none() {
        object.set_parameter("transient_lastDdlTime", &seconds().to_string());
    }
}

/// The stored type follows the `EXTERNAL` parameter.
fn settle_type(definition: &mut Table) {
    if matches!(definition.kind(), TableKind::External | TableKind::Managed) {
        let kind = if definition.parameter_is("EXTERNAL", "true") { "EXTERNAL_TABLE" } else { "MANAGED_TABLE" };
        definition.0.set(table::TYPE, kind);
    }
}

impl Metastore {
    fn database_mut(&mut self, name: &str) -> Result<&mut DatabaseEntry> {
        self.databases.get_mut(name).ok_or_else(|| refusal(format_args!("there is no database {name}")))
    }

    pub fn table(&self, database: &str, name: &str) -> Option<&TableEntry> {
        self.databases.get(database)?.tables.get(name)
    }

    pub fn table_mut(&mut self, database: &str, name: &str) -> Result<&mut TableEntry> {
        self.database_mut(database)?
            .tables
            .get_mut(name)
            .ok_or_else(|| refusal(format_args!("there is no table {name}")))
    }

    pub(super) fn make_directory(&self, location: Option<&str>) {
        if let Some(location) = location.filter(|location| self.bucket.below(location).is_empty()) {
            self.bucket.put(&format!("{location}/"), "");
        }
    }

    pub fn create_database(&mut self, name: &str, definition: &Database) -> Result<()> {
        if self.databases.contains_key(name) {
            return Err(refusal(format_args!("the database {name} already exists")));
        }
        self.make_directory(definition.0.text(database::LOCATION));
        let (definition, (tables, functions)) = (definition.clone(), Default::default());
        self.databases.insert(name.to_owned(), DatabaseEntry { definition: definition.clone(), tables, functions });
        self.alter_database(name, &definition)
    }

    pub fn alter_database(&mut self, name: &str, definition: &Database) -> Result<()> {
        let mut definition = Database(definition.0.clone().with(database::NAME, name));
        self.hive.dialect().adapt_database(&mut definition);
        self.database_mut(name)?.definition = definition;
        self.log.hint(name, Hint::Database);
        Ok(())
    }

    pub fn create_table(&mut self, database: &str, definition: &Table) -> Result<()> {
        let name = definition.name();
        if self.database_mut(database)?.tables.contains_key(name) {
            return Err(refusal(format_args!("the table {name} already exists")));
        }
        let mut definition =
            Table(definition.0.clone().with(table::DATABASE, database).with(table::CREATE_TIME, seconds()));
        definition.0.remove(&[table::ID]);
        settle_type(&mut definition);
        stamp_ddl_time(&mut definition);
        if self.hive == Hive::V4 {
            self.last_table_id += 1;
            definition.0.set(table::ID, self.last_table_id);
            if definition.kind() == TableKind::Managed {
                definition.set_external(true);
                [PURGE, TRANSLATED].iter().for_each(|key| definition.set_parameter(key, "TRUE"));
            }
        }
        self.make_directory(definition.location());
        let (partitions, constraints, statistics) = Default::default();
        let entry = TableEntry { definition, partitions, constraints, statistics };
        self.database_mut(database)?.tables.insert(name.to_owned(), entry);
        self.log.hint(database, Hint::Table(name.to_owned()));
        Ok(())
    }

    pub fn alter_table(&mut self, database: &str, name: &str, definition: &Table) -> Result<()> {
        let (mut entry, new_name) = (self.table_mut(database, name)?.clone(), definition.name());
        let old = std::mem::replace(&mut entry.definition, definition.clone());
        if old.partition_keys() != definition.partition_keys() {
            return Err(refusal("partition keys cannot be changed"));
        }
        if old.kind().is_full_acid() && !definition.kind().is_full_acid() {
            return Err(refusal("a transactional table cannot stop being one"));
        }
        entry.definition.0.set(table::DATABASE, database);
        for id in [table::CREATE_TIME, table::ID] {
            entry.definition.0.remove(&[id]);
            old.0.get(id).into_iter().for_each(|value| entry.definition.0.set(id, value.clone()));
        }
        settle_type(&mut entry.definition);
        stamp_ddl_time(&mut entry.definition);
        if new_name == name {
            self.log.hint(database, Hint::Definition(name.to_owned()));
        } else {
            self.rename(database, &old, &mut entry)?;
        }
        self.database_mut(database)?.tables.insert(new_name.to_owned(), entry);
        Ok(())
    }

    fn rename(&mut self, database: &str, old: &Table, entry: &mut TableEntry) -> Result<()> {
        let (from, to) = (old.name().to_owned(), entry.definition.name().to_owned());
        if self.table(database, &to).is_some() {
            return Err(refusal(format_args!("the table {to} already exists")));
        }
        let is_owned = old.kind() != TableKind::External || entry.definition.parameter(TRANSLATED).is_some();
        let directory = old.location().filter(|location| is_owned && Some(*location) == entry.definition.location());
        if let Some((directory, parent)) = directory.and_then(|at| Some((at, at.strip_suffix(&format!("/{from}"))?))) {
            self.move_directory(entry, directory, &format!("{parent}/{to}"))?;
        }
        self.database_mut(database)?.tables.remove(&from);
        self.ledger.rename(&format!("{database}.{from}"), &format!("{database}.{to}"));
        let hints = vec![Hint::Table(from.clone()), Hint::Table(to.clone())];
        self.log.add(
            Some(database),
            hints,
            Some(NameEvent { from, to: Some(to), create_time: Some(old.create_time()) }),
        );
        Ok(())
    }

    fn move_directory(&self, entry: &mut TableEntry, from: &str, to: &str) -> Result<()> {
        if !self.bucket.below(to).is_empty() {
            return Err(refusal(format_args!("the new location {to} already exists")));
        }
        self.bucket.below(from).into_iter().for_each(|(path, bytes)| self.bucket.put(&format!("{to}/{path}"), bytes));
        self.bucket.delete_below(from);
        entry.definition.set_location(to);
        for partition in entry.partitions.values_mut() {
            let below = partition.location().and_then(|location| location.strip_prefix(&format!("{from}/")));
            below.map(|below| format!("{to}/{below}")).into_iter().for_each(|moved| partition.set_location(&moved));
        }
        Ok(())
    }

    pub fn drop_table(&mut self, database: &str, name: &str, delete_data: bool) {
        let Some(entry) = self.databases.get_mut(database).and_then(|it| it.tables.remove(name)) else { return };
        let definition = &entry.definition;
        if delete_data && (definition.kind() != TableKind::External || definition.parameter_is(PURGE, "true")) {
            let partitions = entry.partitions.values().filter_map(Partition::location);
            definition.location().into_iter().chain(partitions).for_each(|location| self.bucket.delete_below(location));
        }
        if delete_data || self.hive != Hive::V4 {
            self.ledger.forget(&format!("{database}.{name}"));
        }
        let event = NameEvent { from: name.to_owned(), to: None, create_time: Some(definition.create_time()) };
        self.log.add(Some(database), vec![Hint::Table(name.to_owned())], Some(event));
    }

    pub fn create_function(&mut self, database: &str, definition: &Function) -> Result<()> {
        const NAME: i16 = 1;
        let (name, functions) =
            (definition.0.text(NAME).unwrap_or_default(), &mut self.database_mut(database)?.functions);
        if functions.contains_key(name) {
            return Err(refusal(format_args!("the function {name} already exists")));
        }
        let stored = definition.0.clone().with(function::DATABASE, database).with(function::CREATE_TIME, seconds());
        functions.insert(name.to_owned(), Function(stored));
        self.log.hint(database, Hint::Database);
        Ok(())
    }

    pub fn drop_function(&mut self, database: &str, name: &str) -> Result<()> {
        let dropped = self.database_mut(database)?.functions.remove(name);
        dropped.ok_or_else(|| refusal(format_args!("there is no function {name}")))?;
        self.log.hint(database, Hint::Database);
        Ok(())
    }

    pub fn allocate_write_id(&mut self, database: &str, table: &str, writer: TxnId) -> i64 {
        self.log.hint(database, Hint::Writes(writer, table.to_owned()));
        self.ledger.allocate(&format!("{database}.{table}"), writer)
    }

    pub fn commit(&mut self, id: TxnId) -> Result<()> {
        self.ledger.commit(id).inspect(|()| self.log.add(None, vec![Hint::Ended(id)], None))
    }

    pub fn abort(&mut self, id: TxnId) {
        if self.ledger.abort(id) {
            self.log.add(None, vec![Hint::Ended(id)], None);
        }
    }
}
