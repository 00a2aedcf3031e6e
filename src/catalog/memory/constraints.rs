//! The metastore's calls on constraints.

use super::metastore::{Metastore, refusal};
use crate::catalog::constraints::{Constraint, PARENT_DATABASE, PARENT_TABLE};
use crate::catalog::events::Hint;
use crate::fault::Result;

/// Gives the table that a foreign key refers to, if that is in the key's own database.
fn own_parent(constraint: &Constraint) -> Option<&str> {
    constraint.parent().filter(|_| constraint.rows[0].get(PARENT_DATABASE).is_none())
}

impl Metastore {
    pub fn add_constraint(&mut self, database: &str, table: &str, constraint: &Constraint) -> Result<()> {
        if let Some(parent) = own_parent(constraint) {
            self.table_mut(database, parent)?;
        }
        let is_named = |all: &[Constraint]| all.iter().any(|other| other.name == constraint.name);
        let mut tables = self.databases.values().flat_map(|it| it.tables.values());
        let is_taken = self.hive.habits().shares_constraint_names && tables.any(|it| is_named(&it.constraints));
        let all = &mut self.table_mut(database, table)?.constraints;
        if is_taken || is_named(all) {
            return Err(refusal(format_args!("the constraint {} already exists", constraint.name)));
        }
        all.push(constraint.clone());
        all.sort();
        self.log.hint(database, Hint::Definition(table.to_owned()));
        Ok(())
    }

    pub fn remove_constraint(&mut self, database: &str, table: &str, name: &str) -> Result<()> {
        let all = &mut self.table_mut(database, table)?.constraints;
        let index = all.iter().position(|constraint| constraint.name == name);
        all.remove(index.ok_or_else(|| refusal(format_args!("there is no constraint {name}")))?);
        self.log.hint(database, Hint::Definition(table.to_owned()));
        Ok(())
    }

    /// A foreign key follows a parent that is renamed, and goes with one that is dropped.
    pub(super) fn redirect_foreign_keys(&mut self, database: &str, from: &str, to: Option<&str>) {
        for entry in self.databases.get_mut(database).into_iter().flat_map(|it| it.tables.values_mut()) {
            entry.constraints.retain(|key| to.is_some() || own_parent(key) != Some(from));
            let keys = entry.constraints.iter_mut().filter(|key| own_parent(key) == Some(from));
            keys.flat_map(|key| &mut key.rows).for_each(|row| row.set(PARENT_TABLE, to.unwrap_or(from)));
        }
    }
}
