//! Drops and renames at the standby, in such a way that its metastore never moves or deletes a file.

use super::Load;
use crate::catalog::BATCH;
use crate::catalog::objects::{Object, Stored, Table, TableKind, field};
use crate::fault::{Kind, Outcomes, Result};
use crate::replication::definition::Definition;
use crate::replication::definition::markers::TRANSLATED;
use crate::replication::dump::journal::Standing;
use crate::replication::dump::{Action, ObjectChange};
use crate::replication::inventory::Class;
use crate::storage::Uri;
use futures::TryStreamExt;
use std::collections::BTreeSet;

impl Load<'_> {
    fn temporary_name(&self, change: &ObjectChange) -> String {
        format!("requeen_tmp_{}_{}", self.number.0, change.number)
    }

    /// Finds out, while the last good table is still there, whether the standby takes the new one.
    /// A materialized view cannot be tried before what it reads is there.
    pub(super) async fn try_replacement(&self, change: &ObjectChange) -> Result<()> {
        let (catalog, database) = (&self.target.standby.catalog, self.target.standby.database());
        let wanted = self.wanted(change).filter(|_| change.action == Action::Replace && change.depth == 0);
        let Some(mut trial) = wanted.and_then(|wanted| wanted.table().cloned()) else { return Ok(()) };
        let name = self.temporary_name(change);
        trial.set_name(&name);
        catalog.drop_table(database, &name, false).await?;
        catalog.create_table(database, &trial).await?;
        catalog.drop_table(database, &name, false).await
    }

    pub(super) fn wanted_names(&self) -> BTreeSet<&str> {
        let tables = self.manifest.objects.iter().filter(|c| c.action != Action::Drop && c.next.class == Class::Table);
        tables.map(|change| change.next.name.as_str()).collect()
    }

    pub(super) async fn clear(
        &self,
        change: &ObjectChange,
        standing: &mut Standing,
        wanted: &BTreeSet<&str>,
    ) -> Result<()> {
        let (catalog, database) = (&self.target.standby.catalog, self.target.standby.database());
        let Some(name) = standing.name.clone() else { return Ok(()) };
        match (change.next.class, change.action) {
            (Class::Function, Action::Drop) => {
                if catalog.function(database, &name).await?.is_some() {
                    catalog.drop_function(database, &name).await?;
                }
                standing.name = None;
            }
            (Class::Table, Action::Drop | Action::Replace) => {
                self.drop_table(change, &name).await?;
                standing.name = None;
            }
            (Class::Table, _) if name != change.next.name && wanted.contains(name.as_str()) => {
                let parked = self.temporary_name(change);
                self.rename(&name, &parked, None).await?;
                standing.name = Some(parked);
            }
            _ => {}
        }
        Ok(())
    }

    async fn drop_table(&self, change: &ObjectChange, name: &str) -> Result<()> {
        let standby = self.target.standby;
        let (catalog, database) = (&standby.catalog, standby.database());
        let Some(mut table) = catalog.table(database, name).await? else { return Ok(()) };
        // In batches, since one call for all of them could outlast its timeout.
        if table.is_partitioned() {
            for names in catalog.partition_names(database, name).await?.chunks(BATCH) {
                self.lease.check()?;
                catalog.drop_partitions(database, name, names).await?;
            }
        }
        if !catalog.dialect().keeps_write_ids_of_dropped || !table.kind().is_transactional() {
            return catalog.drop_table(database, name, false).await;
        }
        // This catalog forgets a table's write ids only when it deletes the data, so it is given an empty directory to delete.
        let empty = self.beside(&table, &self.temporary_name(change))?;
        table.set_location(&empty.to_string());
        catalog.alter_table(database, name, &table).await?;
        let now = catalog.table(database, name).await?;
        let moved =
            now.as_ref().and_then(|table| Uri::parse(table.location()?).ok()).is_some_and(|at| at.same_place(&empty));
        let has_files = standby.home.storage.list(&empty).try_any(async |entry| !entry.is_directory()).await?;
        if !moved || has_files {
            return Err(Kind::Refused.because(format!(
                "cannot drop it without deleting files, since it does not move to an empty {empty}"
            )));
        }
        catalog.drop_table(database, name, true).await
    }

    fn beside(&self, table: &Table, name: &str) -> Result<Uri> {
        let parent = table.location().and_then(|location| Uri::parse(location).ok()?.parent());
        Ok(parent.ok_or_else(|| Kind::Refused.because("its location at the standby cannot be read"))?.join(name))
    }

    /// `location` is where the table belongs afterwards, if that is known.
    pub(super) async fn rename(&self, from: &str, to: &str, location: Option<&str>) -> Result<()> {
        let (catalog, database) = (&self.target.standby.catalog, self.target.standby.database());
        let Some(mut table) = catalog.table(database, from).await? else {
            // An earlier attempt got this far.
            return catalog
                .table(database, to)
                .await?
                .map(drop)
                .ok_or_else(|| Kind::Changed.because("it vanished from the standby"));
        };
        // A metastore moves the directory of a translated table, and of a managed one whose location stays the same.
        table.remove_parameter(TRANSLATED);
        if !matches!(table.kind(), TableKind::External | TableKind::View) {
            let place = |text: Option<&str>| text.and_then(|text| Uri::parse(text).ok());
            let elsewhere =
                place(location).filter(|new| place(table.location()).is_none_or(|old| !old.same_place(new)));
            let elsewhere =
                elsewhere.map_or_else(|| self.beside(&table, &format!("requeen_tmp_{}_{to}", self.number.0)), Ok)?;
            table.set_location(&elsewhere.to_string());
        }
        table.set_name(to);
        catalog.alter_table(database, from, &table).await
    }

    /// Comes before any constraint is added, since one may move between tables: Hive 3 refuses a name twice, and Hive 4
    /// drops it from every table. All go with a change of columns, or Hive 3 would leave them tied to the old ones.
    async fn drop_stale_constraints(&self, name: &str, wanted: &Definition) -> Result<()> {
        let (catalog, database) = (&self.target.standby.catalog, self.target.standby.database());
        let columns = |table: &Table| table.storage().map(|storage| storage.items(field::storage::COLUMNS).to_vec());
        let present = catalog.table(database, name).await?;
        let keeps_columns = present.as_ref().map(columns) == wanted.table().map(columns);
        for constraint in catalog.constraints().list(database, name).await?.iter().rev() {
            if !(keeps_columns && wanted.constraints.contains(constraint)) {
                catalog.constraints().remove(database, name, &constraint.name).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn reshape(&self, change: &ObjectChange, standing: &mut Standing) -> Result<()> {
        let (Action::Alter, Some(wanted)) = (change.action, self.wanted(change)) else { return Ok(()) };
        let (Some(table), name) = (wanted.table(), &change.next.name) else { return Ok(()) };
        let altered = async {
            if let Some(old) = standing.name.clone().filter(|old| old != name) {
                self.rename(&old, name, table.location()).await?;
                standing.name = Some(name.clone());
            }
            self.drop_stale_constraints(name, &wanted).await?;
            self.alter_table(name, &wanted).await
        };
        altered.await.isolate()?.map_err(|fault| {
            standing.alter_refused = fault.kind == Kind::Refused;
            Kind::Changed.because(format!("{fault}; the next cycle creates it again"))
        })
    }
}
