//! Writes what is neither a table nor a partition: constraints, column statistics, functions and views.

use super::*;
use crate::catalog::objects::Function;
use crate::catalog::objects::field::{creation, function, storage, table};
use crate::thrift::{Struct, Value};

impl Site {
    /// It is on the column `line`.
    pub fn add_not_null(&self, table: &str, name: &str) {
        self.add_constraint(table, "NotNull", name, Struct::new().with(4, "line").with(5, name));
    }

    /// `row` is Hive's record of its one column.
    pub fn add_constraint(&self, table: &str, kind: &str, name: &str, row: Struct) {
        let constraint = serde_json::from_value(json!({"kind": kind, "name": name, "rows": [row]})).unwrap();
        let mut metastore = self.metastore.lock();
        let all = &mut metastore.table_mut(&self.database, table).unwrap().constraints;
        all.push(constraint);
        all.sort();
    }

    /// They are for the column `line`, of the table or of a partition such as `p=1`.
    pub fn set_statistics(&self, table: &str, partition: Option<&str>, longest: i64) {
        let figures = Struct::new().with(4, Struct::new().with(1, longest));
        let column = serde_json::from_value(json!(Struct::new().with(1, "line").with(2, "string").with(3, figures)));
        let mut metastore = self.metastore.lock();
        let all = &mut metastore.table_mut(&self.database, table).unwrap().statistics;
        all.insert(partition.map(str::to_owned), vec![column.unwrap()]);
    }

    pub fn create_function(&self, name: &str, jars: &[&str]) {
        let resources = jars.iter().map(|jar| Struct::new().with(1, 1).with(function::RESOURCE_URI, *jar));
        let tree = Struct::new().with(1, name).with(3, "org.example.Upper");
        let definition = Function(tree.with(function::RESOURCES, Value::structs(resources)));
        self.metastore.lock().create_function(&self.database, &definition).unwrap();
    }

    pub fn drop_function(&self, name: &str) {
        self.metastore.lock().drop_function(&self.database, name).unwrap();
    }

    pub fn jars(&self, name: &str) -> Vec<String> {
        let entry = self.database_entry().unwrap();
        let resources = entry.functions[name].0.items(function::RESOURCES).iter().filter_map(Value::as_struct);
        resources.map(|it| it.text(function::RESOURCE_URI).unwrap().to_owned()).collect()
    }

    fn define_view(&self, name: &str, kind: TableKind, source: &str) -> crate::catalog::objects::Table {
        let (mut view, query) = (self.define(name, kind, &[]), format!("select * from `{}`.`{source}`", self.database));
        [table::ORIGINAL_TEXT, table::EXPANDED_TEXT].into_iter().for_each(|field| view.0.set(field, query.as_str()));
        view
    }

    pub fn create_view(&self, name: &str, source: &str) {
        let mut view = self.define_view(name, TableKind::View, source);
        view.0.set(table::TYPE, "VIRTUAL_VIEW");
        view.storage_mut().unwrap().remove(&[storage::LOCATION]);
        self.create(&view);
    }

    /// It is insert-only, and the planner may use it to answer other queries.
    pub fn create_materialized_view(&self, name: &str, source: &str) {
        let mut view = self.define_view(name, TableKind::InsertOnly, source);
        let sources = Value::text_set([format!("{}.{source}", self.database)]);
        let built = Struct::new().with(creation::CATALOG, "hive").with(creation::DATABASE, self.database.as_str());
        view.0.set(table::CREATION, built.with(creation::TABLE, name).with(creation::SOURCES, sources));
        view.0.set(table::TYPE, "MATERIALIZED_VIEW");
        view.0.set(table::REWRITE_ENABLED, true);
        self.create(&view);
    }
}
