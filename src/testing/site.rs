//! One site in memory, and what a user's jobs do to it. None of this goes over the network.

use crate::catalog::hive::Hive;
use crate::catalog::memory::{SharedMetastore, TableEntry};
use crate::catalog::objects::field::{database, partition, storage, table};
use crate::catalog::objects::{Database, Object, Partition, Stored, Table, TableKind};
use crate::catalog::partition_names::partition_values;
use crate::site::record::Record;
use crate::storage::memory::Bucket;
use crate::thrift::{Struct, Value};
use bytes::Bytes;
use std::collections::BTreeMap;

/// Each is a path and its content, in which a line is a row.
pub type Files<'a> = &'a [(&'a str, &'a str)];

/// Clones share one site. Its bucket has its name.
#[derive(Clone)]
pub struct Site {
    pub name: &'static str,
    pub database: String,
    pub bucket: Bucket,
    pub metastore: SharedMetastore,
}

fn columns(names: &[&str]) -> Value {
    Value::structs(names.iter().map(|name| Struct::new().with(1, *name).with(2, "string")))
}

impl Site {
    /// It keeps a notification log, and has no database yet.
    pub fn new(name: &'static str, hive: Hive) -> Self {
        let bucket = Bucket::default();
        let metastore = SharedMetastore::new(name, hive, bucket.clone(), &format!("s3a://{name}"));
        metastore.lock().log.is_on = true;
        Self { name, database: "sales".into(), bucket, metastore }
    }

    pub fn root(&self) -> String {
        format!("s3a://{}", self.name)
    }

    /// Requeen keeps this database's record, dumps, inventory and trash here.
    pub fn bookkeeping(&self) -> String {
        format!("{}/requeen/{}", self.root(), self.database)
    }

    pub fn record_bytes(&self) -> Option<Bytes> {
        self.bucket.get(&format!("{}/record.json", self.bookkeeping()))
    }

    pub fn record(&self) -> Option<Record> {
        self.record_bytes().map(|bytes| serde_json::from_slice(&bytes).unwrap())
    }

    /// It has the locations that its version of Hive would choose.
    pub fn create_database(&self) {
        let [managed, external] =
            ["managed", "external"].map(|root| format!("{}/{root}/{}.db", self.root(), self.database));
        let definition = Struct::new().with(database::PARAMETERS, BTreeMap::new());
        let definition = match self.metastore.lock().hive.dialect().has_managed_location {
            true => definition.with(database::LOCATION, external).with(database::MANAGED_LOCATION, managed),
            false => definition.with(database::LOCATION, managed),
        };
        self.metastore.lock().create_database(&self.database, &Database(definition)).unwrap();
    }

    /// Gives a table of one column in its usual place, to be changed or created.
    pub fn define(&self, name: &str, kind: TableKind, partition_keys: &[&str]) -> Table {
        let is_translated = kind == TableKind::Managed && self.metastore.lock().hive.habits().makes_managed_external;
        let root = if kind == TableKind::External || is_translated { "external" } else { "managed" };
        let descriptor = Struct::new()
            .with(storage::COLUMNS, columns(&["line"]))
            .with(storage::LOCATION, format!("{}/{root}/{}.db/{name}", self.root(), self.database))
            .with(storage::INPUT_FORMAT, "org.apache.hadoop.mapred.TextInputFormat")
            .with(storage::SERDE, Struct::new());
        let tree = Struct::new().with(table::NAME, name).with(table::STORAGE, descriptor);
        let mut definition = Table(tree.with(table::PARTITION_KEYS, columns(partition_keys)));
        definition.set_external(kind == TableKind::External);
        if kind.is_transactional() {
            definition.set_parameter("transactional", "true");
            definition
                .set_parameter("transactional_properties", if kind.is_full_acid() { "default" } else { "insert_only" });
        }
        definition
    }

    /// Gives its directory.
    pub fn create(&self, definition: &Table) -> String {
        self.metastore.lock().create_table(&self.database, definition).unwrap();
        definition.location().unwrap_or_default().to_owned()
    }

    /// Gives the directory of a new external table.
    pub fn create_table(&self, name: &str, files: Files) -> String {
        let directory = self.create(&self.define(name, TableKind::External, &[]));
        self.write(&directory, files);
        directory
    }

    pub fn write(&self, directory: &str, files: Files) {
        files.iter().for_each(|(path, text)| self.bucket.put(&format!("{directory}/{path}"), text.to_string()));
    }

    /// `name` is such as `day=1`. The files come first, and it gives their directory.
    pub fn add_partition(&self, table: &str, name: &str, files: Files) -> String {
        let directory = format!("{}/{name}", self.directory(table));
        self.write(&directory, files);
        self.add_partition_at(table, name, &directory);
        directory
    }

    pub fn add_partition_at(&self, table: &str, name: &str, directory: &str) {
        let descriptor = self.table(table).definition.storage().unwrap().clone().with(storage::LOCATION, directory);
        let tree = Struct::new().with(partition::VALUES, Value::texts(partition_values(name)));
        let definition = Partition(tree.with(partition::STORAGE, descriptor));
        self.metastore.lock().add_partitions(&self.database, table, &[&definition]).unwrap();
    }

    /// Its files stay.
    pub fn drop_partition(&self, table: &str, name: &str) {
        self.metastore.lock().drop_partitions(&self.database, table, &[name.to_owned()]).unwrap();
    }

    pub fn alter_table(&self, name: &str, change: impl FnOnce(&mut Table)) {
        let mut definition = self.table(name).definition;
        change(&mut definition);
        self.metastore.lock().alter_table(&self.database, name, &definition).unwrap();
    }

    pub fn rename_table(&self, from: &str, to: &str) {
        self.alter_table(from, |definition| definition.set_name(to));
    }

    /// As in Hive, a plain external table's files stay.
    pub fn drop_table(&self, name: &str) {
        self.metastore.lock().drop_table(&self.database, name, true);
    }

    pub fn tables(&self) -> BTreeMap<String, TableEntry> {
        self.metastore.lock().databases.get(&self.database).map(|it| it.tables.clone()).unwrap_or_default()
    }

    pub fn table(&self, name: &str) -> TableEntry {
        let entry = self.metastore.lock().table(&self.database, name).cloned();
        entry.unwrap_or_else(|| panic!("site {} has no table {name}", self.name))
    }

    pub fn directory(&self, table: &str) -> String {
        self.table(table).definition.location().unwrap().to_owned()
    }
}
