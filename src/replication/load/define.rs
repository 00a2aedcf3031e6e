//! Brings the standby's definitions to the wanted ones, and reads back what it stored.

use super::Load;
use crate::catalog::constraints::{Constraint, ConstraintKind};
use crate::catalog::objects::{TableKind, field};
use crate::fault::{Kind, Outcomes, Result};
use crate::replication::definition::markers::{self, Converter};
use crate::replication::definition::read::{self, Found};
use crate::replication::definition::{Definition, Fit, Subject};
use crate::replication::dump::journal::Standing;
use crate::replication::dump::{Action, ObjectChange};
use crate::replication::inventory::{Class, InventoryEntry, Sighting};
use std::collections::{BTreeMap, BTreeSet};

impl Load<'_> {
    /// Comes before any file, since nothing can be loaded without it.
    pub(super) async fn create_database(&self) -> Result<()> {
        let (catalog, name) = (&self.target.standby.catalog, self.target.standby.database());
        let change = self.manifest.objects.iter().find(|change| change.next.class == Class::Database);
        let wanted = change.filter(|change| change.action == Action::Create).and_then(|change| change.wanted.as_ref());
        match wanted.map(|wanted| &wanted.subject) {
            Some(Subject::Database(database)) if catalog.database(name).await?.is_none() => {
                catalog.create_database(name, database).await
            }
            _ => Ok(()),
        }
    }

    /// All but the foreign keys, whose parents may not be there yet.
    pub(super) async fn define(&self, change: &ObjectChange) -> Result<()> {
        let (catalog, database, name) =
            (&self.target.standby.catalog, self.target.standby.database(), &change.next.name);
        let Some(wanted) = self.wanted(change) else { return Ok(()) };
        match &wanted.subject {
            Subject::Table(_) => self.define_table(change, &wanted).await,
            _ if change.action == Action::Keep => Ok(()),
            Subject::Database(wanted) => {
                let (mut wanted, present) = (wanted.clone(), catalog.database(database).await?);
                let location = present.as_ref().and_then(|present| present.0.text(field::database::LOCATION));
                if let Some(location) = location.filter(|_| wanted.0.get(field::database::LOCATION).is_none()) {
                    wanted.0.set(field::database::LOCATION, location);
                }
                catalog.alter_database(database, &wanted).await
            }
            Subject::Function(wanted) => {
                // An alter keeps the old resources on some versions.
                if catalog.function(database, name).await?.is_some() {
                    catalog.drop_function(database, name).await?;
                }
                catalog.create_function(database, wanted).await
            }
            Subject::Partition(_) => Ok(()),
        }
    }

    async fn define_table(&self, change: &ObjectChange, wanted: &Definition) -> Result<()> {
        let (catalog, database, name) =
            (&self.target.standby.catalog, self.target.standby.database(), &change.next.name);
        let Some(mut table) = wanted.table().cloned() else { return Ok(()) };
        if matches!(change.action, Action::Create | Action::Replace)
            && (!self.resumed || catalog.table(database, name).await?.is_none())
        {
            table.set_name(name);
            for source in table.sources() {
                let (source_database, source_name) = source.split_once('.').unwrap_or((database, source));
                if catalog.table(source_database, source_name).await?.is_none() {
                    return Err(Kind::Refused.because(format!(
                        "it reads {source}, which the standby lacks; replicate that too, or exclude the view"
                    )));
                }
            }
            catalog.create_table(database, &table).await?;
        }
        self.apply_partitions(change, &table).await?;
        if let Some(since) = change.advance_from {
            catalog.transactions().advance_write_ids(database, name, since, change.next.write_id).await?;
        }
        if change.action != Action::Keep && wanted.constraints.iter().any(|key| key.kind != ConstraintKind::ForeignKey)
        {
            let present = catalog.constraints().list(database, name).await?;
            self.set_constraints(change, &present, wanted, false).await?;
        }
        Ok(())
    }

    async fn set_constraints(
        &self,
        change: &ObjectChange,
        present: &[Constraint],
        wanted: &Definition,
        foreign_keys: bool,
    ) -> Result<()> {
        let (catalog, database, name) =
            (&self.target.standby.catalog, self.target.standby.database(), &change.next.name);
        for stale in present.iter().rev().filter(|constraint| !wanted.constraints.contains(constraint)) {
            catalog.constraints().remove(database, name, &stale.name).await?;
        }
        let due = |constraint: &&Constraint| foreign_keys || constraint.kind != ConstraintKind::ForeignKey;
        for missing in wanted.constraints.iter().filter(due).filter(|constraint| !present.contains(constraint)) {
            if let Err(fault) = catalog.constraints().add(database, name, missing).await.isolate()? {
                self.fall_short(
                    change,
                    format!("its rows are replicated, but not the constraint {}: {fault}", missing.name),
                );
            }
        }
        Ok(())
    }

    /// Where the metastore allows no managed table without transactions, the table becomes external.
    pub(super) async fn alter_table(&self, name: &str, wanted: &Definition) -> Result<()> {
        let (catalog, database) = (&self.target.standby.catalog, self.target.standby.database());
        let Some(mut table) = wanted.table().cloned() else { return Ok(()) };
        table.set_name(name);
        match catalog.alter_table(database, name, &table).await.isolate()? {
            Err(fault) if table.kind() == TableKind::Managed => {
                let present = catalog.table(database, name).await?;
                if present.is_none_or(|present| present.kind() != TableKind::External) {
                    return Err(fault);
                }
                markers::convert(&mut table, Converter::Metastore);
                catalog.alter_table(database, name, &table).await
            }
            result => result,
        }
    }

    async fn read_back(&self, change: &ObjectChange) -> Result<Found> {
        let found = read::object(self.target.standby, change.next.class, &change.next.name).await?;
        found.ok_or_else(|| Kind::Changed.because("it vanished from the standby"))
    }

    /// Reads together the tables that this attempt has created and given no constraints or statistics.
    pub(super) async fn read_back_new(&self) -> Result<BTreeMap<usize, Found>> {
        let is_bare = |wanted: &Definition| {
            wanted.table().is_some() && wanted.constraints.is_empty() && wanted.statistics.is_empty()
        };
        let is_new =
            |change: &&ObjectChange| change.action == Action::Create && change.wanted.as_ref().is_some_and(is_bare);
        let new: Vec<_> = self.undeferred().filter(|_| !self.resumed).filter(is_new).collect();
        let (standby, names) =
            (self.target.standby, new.iter().map(|change| change.next.name.clone()).collect::<Vec<_>>());
        let mut tables = standby.catalog.tables(standby.database(), &names).await?;
        Ok(new
            .iter()
            .filter_map(|change| Some((change.number, Found::bare(tables.remove(&change.next.name)?.ok()?))))
            .collect())
    }

    pub(super) async fn conclude(
        &self,
        change: &ObjectChange,
        standing: &mut Standing,
        read: Option<&Found>,
    ) -> Result<()> {
        let Some(wanted) = self.wanted(change) else { return Ok(()) };
        let mut standby = change.next.standby.clone();
        if change.action != Action::Keep {
            let found = match read.filter(|found| wanted.fit(&found.definition) == Fit::Exact) {
                Some(found) => found.clone(),
                None => self.conform(change, &wanted).await?,
            };
            if let Fit::Differs(gap) = wanted.fit(&found.definition) {
                self.fall_short(change, format!("the standby's metastore stored another definition: {gap}"));
            }
            standby = found.sighting();
        }
        let partitions = self.partition_shards(change, &change.next.partitions).await?;
        standing.outcome = Some(InventoryEntry { standby, partitions, ..change.next.clone() });
        Ok(())
    }

    /// Undoes what the metastore changed by itself, as far as it lets us.
    async fn conform(&self, change: &ObjectChange, wanted: &Definition) -> Result<Found> {
        let (catalog, database, name) =
            (&self.target.standby.catalog, self.target.standby.database(), &change.next.name);
        let found = self.read_back(change).await?;
        if wanted.table().is_none() || wanted.fit(&found.definition) == Fit::Exact {
            return Ok(found);
        }
        let present = &found.definition;
        self.set_constraints(change, &present.constraints, wanted, true).await?;
        let statistics = catalog.statistics().replace(database, name, None, &present.statistics, &wanted.statistics);
        if let Err(fault) = statistics.await.isolate()? {
            tracing::warn!("the column statistics of {name} are not replicated: {fault}");
        }
        if let Err(fault) = self.alter_table(name, wanted).await.isolate()? {
            tracing::warn!("cannot undo the metastore's changes to {name}: {fault}");
        }
        self.read_back(change).await
    }

    /// The inventory entry of an object that was held half way, so that the next cycle knows it for ours.
    /// `is_taken`: another table still has the name that it should get.
    pub(super) async fn salvage(
        &self,
        change: &ObjectChange,
        standing: &Standing,
        is_taken: bool,
    ) -> Result<Option<InventoryEntry>> {
        let before = self.before(change);
        if change.action == Action::Drop {
            let Some((before, name)) = before.zip(standing.name.as_ref()) else { return Ok(None) };
            let found = read::object(self.target.standby, change.next.class, name).await.isolate()?.ok().flatten();
            return Ok(Some(InventoryEntry {
                standby: found.map_or(before.standby.clone(), |found| found.sighting()),
                ..before.clone()
            }));
        }
        let is_new = standing.name.is_none();
        let name = standing.name.clone().unwrap_or_else(|| change.next.name.clone());
        let found = read::object(self.target.standby, change.next.class, &name).await.isolate()?;
        let found = found.ok().flatten();
        let mut known = match (before, &found) {
            _ if is_new && is_taken => return Ok(None),
            (Some(before), _) if !is_new => before.clone(),
            (None, None) => return Ok(None),
            _ => InventoryEntry {
                totals: before.map(|before| before.totals).unwrap_or_default(),
                write_id: 0,
                ..change.next.clone()
            },
        };
        known.partitions = self.partition_shards(change, &known.partitions).await?;
        if change.advance_from.is_some() && found.is_some() {
            let ids = self
                .target
                .standby
                .catalog
                .transactions()
                .current_write_ids(self.target.standby.database(), &name)
                .await
                .isolate()?;
            known.write_id = ids.map_or(known.write_id, |ids| ids.mark.min(change.next.write_id));
        }
        let mut seen = BTreeSet::new();
        known.trees.extend(before.iter().flat_map(|before| &before.trees).chain(&change.next.trees).cloned());
        known.trees.retain(|tree| seen.insert(tree.clone()));
        Ok(Some(InventoryEntry {
            name,
            primary: Sighting { identity: known.primary.identity, ..Sighting::default() },
            standby: found.map_or(known.standby.clone(), |found| found.sighting()),
            recreate: standing.alter_refused || known.recreate,
            survey: None,
            ..known
        }))
    }
}
