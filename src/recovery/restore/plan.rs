//! Lists what a load has to do to make the chosen objects at their destination.

use super::order::Restore;
use super::selection::missing_sources;
use crate::api::progress::ProgressStage;
use crate::catalog::CONNECTIONS;
use crate::catalog::constraints::ConstraintKind;
use crate::catalog::objects::{Table, TableKind};
use crate::digest::digest;
use crate::fault::Fault;
use crate::fault::{Kind, Result};
use crate::formats::extras::{Extras, List, is_in_sink_log};
use crate::formats::{self, Content, FileRole, Reached, Surveyor};
use crate::formats::{FileSource, Whereabouts};
use crate::recovery::past::{Archive, Definitions, Places};
use crate::recovery::planning;
use crate::recovery::planning::{Planner, sources};
use crate::replication::definition::{
    Definition, Renaming, Subject, markers, materialized, relocate, relocate_resources, relocate_table,
};
use crate::replication::definition::{relocate_view, symlink_directory};
use crate::replication::dump::{DumpDirectory, FileAction, FileCopy, Manifest, ObjectChange, Present};
use crate::replication::inventory::Stamp;
use crate::replication::inventory::{Class, Inventory, InventoryEntry, Lookup, Row, ShardStore, spanning};
use crate::site::locations::Shape;
use crate::site::locations::{Tree, enclosing};
use crate::storage::{FileMeta, Uri};
use crate::tasks::each;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

/// `done` has what earlier rounds have made. A dry run has no `directory`.
pub async fn plan(
    restore: &Restore<'_>,
    archive: &Archive<'_>,
    done: &Inventory,
    directory: Option<&DumpDirectory>,
) -> Result<Manifest> {
    let due = Vec::from_iter(
        restore.selection.objects.iter().filter(|(entry, name)| !planning::is_made(done, entry.class, name)),
    );
    restore.progress.begin(ProgressStage::Scanning, due.len() as u64, 0, 0);
    let trees = due.iter().flat_map(|(entry, _)| &entry.trees);
    let plan = Plan { restore, archive, places: Places::new(restore.policy, &restore.source.home, trees) };
    let found = each(CONNECTIONS, &due, async |(entry, name)| {
        let read = async {
            if entry.is_unconfirmed() {
                return Err(Kind::Refused.because("it had not been replicated since a failover; choose another time"));
            }
            let definitions = Definitions::of(archive, entry).await?;
            let original = definitions.object().await?;
            let change = plan.creation(entry, name, original.clone(), done)?;
            restore.progress.update(|status| status.tables_done += 1);
            Result::Ok(((definitions, original), (change, entry.trees.clone())))
        };
        read.await.map_err(|fault: Fault| fault.within(entry.label()))
    });
    let (originals, changes): (Vec<_>, Vec<_>) = found.await?.into_iter().unzip();
    let (mut planner, mut surveys) = (Planner::new(directory, changes), BTreeMap::new());
    let store = restore.point.shards(&restore.source.home);
    for (index, ((entry, _), (definitions, original))) in due.iter().zip(&originals).enumerate() {
        let Some(table) = original.table() else { continue };
        let symlinks = RefCell::new(Vec::from_iter(symlink_directory(&original.subject).map(str::to_owned)));
        let adapt = |partition: Definition| {
            symlinks.borrow_mut().extend(symlink_directory(&partition.subject).map(str::to_owned));
            plan.adapted(partition, (entry, Some(table.kind())))
        };
        let prepared = async {
            planner.all_partitions(index, (definitions, &adapt), (&store, &entry.partitions)).await?;
            let staging = directory.map(|it| {
                restore.destination.site.home.layout.staging().join(format!("{}/rewritten-{index}", it.number))
            });
            surveys
                .extend(plan.survey(entry, (table, &symlinks.take()), staging).await?.map(|reached| (index, reached)));
            Result::Ok(())
        };
        prepared.await.map_err(|fault: Fault| fault.within(entry.label()))?;
    }
    plan.files(&mut planner, &surveys, done).await?;
    planner.finish(restore.destination.site.domain(), |_| true).await
}

struct Plan<'a> {
    restore: &'a Restore<'a>,
    archive: &'a Archive<'a>,
    places: Places,
}

impl Plan<'_> {
    fn creation(
        &self,
        entry: &InventoryEntry,
        name: &str,
        original: Definition,
        done: &Inventory,
    ) -> Result<ObjectChange> {
        let (destination, kind) = (self.restore.destination, original.table().map(Table::kind));
        let mut wanted = self.adapted(original, (entry, kind))?;
        // A foreign key would tie the copy to a table that may not be among the chosen.
        wanted
            .constraints
            .retain(|constraint| constraint.kind != ConstraintKind::ForeignKey && constraint.has_columns());
        let renamed =
            wanted.constraints.into_iter().map(|it| it.clone().renamed(format!("{}_{}", it.name, &digest(name)[..8])));
        wanted.constraints = renamed.collect();
        let moved = |tree: &Tree| {
            Ok(Tree {
                key: tree.key.clone(),
                detour: Some((destination.home.name().to_owned(), destination.place(&tree.key)?)),
            })
        };
        let next = InventoryEntry {
            class: entry.class,
            name: name.to_owned(),
            primary: entry.standby.clone(),
            trees: entry.trees.iter().map(moved).collect::<Result<_>>()?,
            write_id: entry.write_id,
            ..InventoryEntry::default()
        };
        Ok(planning::creation(next, wanted, done))
    }

    /// `kind` is that of the object, or of the partition's table.
    fn adapted(
        &self,
        mut definition: Definition,
        (entry, kind): (&InventoryEntry, Option<TableKind>),
    ) -> Result<Definition> {
        let Restore { source, destination, .. } = self.restore;
        let (from, to) = (source.catalog.dialect(), destination.site.catalog.dialect());
        let map = &mut |location: &str, shape| Ok(destination.locations.place(location, shape)?.standby.to_string());
        let is_full_acid = kind.is_some_and(TableKind::is_full_acid);
        definition.distrust_statistics();
        markers::unmark(&mut definition.subject);
        if let Subject::Table(table) = &mut definition.subject
            && from.kind != to.kind
        {
            from.capacity.spell_out(table);
        }
        match &mut definition.subject {
            Subject::Table(view) if view.kind() == TableKind::View => {
                self.redirect(&entry.name, view)?;
                relocate_view(view, map)?;
            }
            Subject::Table(table) => {
                markers::unconvert(table);
                if table.kind().is_materialized() {
                    materialized::make_table(table);
                }
                relocate_table(table, map)?;
                is_full_acid.then(|| to.adapt_full_acid(&from, table));
            }
            Subject::Partition(partition) => {
                relocate(partition, map)?;
                to.adapt_counts(&from, partition);
                is_full_acid.then(|| to.adapt_full_acid(&from, partition));
            }
            Subject::Function(function) => relocate_resources(function, map)?,
            Subject::Database(_) => {}
        }
        if from.kind != to.kind {
            definition.fit_to(&to)?;
        }
        Ok(definition)
    }

    /// Makes a view read the restored tables. One that would read today's is refused.
    fn redirect(&self, name: &str, view: &mut Table) -> Result<()> {
        let Restore { policy, source, selection, .. } = self.restore;
        let (domain, own) = (source.domain(), policy.sites.each_ref().map(|site| site.domain.name()));
        if let Some(other) =
            missing_sources((domain, own), &selection.inventory, (name, view), |name| selection.has(name)).first()
        {
            return Err(Kind::Invalid.because(format!("it reads {other}; name that too")));
        }
        let read = BTreeSet::from_iter(sources(view, domain.locate(name).0).into_iter().map(|(database, _)| database));
        for from in read.iter().filter(|database| domain.is_estate() || own.contains(&database.as_str())) {
            let is_object = &|name: &str| {
                [Class::Table, Class::Function]
                    .iter()
                    .any(|class| selection.inventory.entry(*class, &domain.qualify(from, name)).is_some())
            };
            if let Some(to) = selection.databases.get(domain.database(from)) {
                Renaming { from, to, is_object }.apply(view)?;
            }
        }
        Ok(())
    }

    /// Rewrites the files of a table that names others by their whole paths. `symlinks` are its directories of manifests.
    async fn survey(
        &self,
        entry: &InventoryEntry,
        (table, symlinks): (&Table, &[String]),
        staging: Option<Uri>,
    ) -> Result<Option<Reached>> {
        let (Restore { source, destination, .. }, format) = (self.restore, formats::of(table));
        let trees = entry.trees.iter().map(|tree| (tree.key.clone(), ())).collect();
        let (is_plain, mut whereabouts) = (format.file_source() == FileSource::Listing, Whereabouts::new());
        let holds_paths = |key: &str| format.may_hold_paths(key) || !symlinks.is_empty();
        self.for_each_row(&trees, &holds_paths, async |row, found| {
            whereabouts.extend(found.map(|found| (row.key, found)));
            Ok(())
        })
        .await?;
        if whereabouts.is_empty() {
            return Ok(None);
        }
        let extras = is_plain.then(|| self.extras(&whereabouts, symlinks)).transpose()?;
        let redirect = |view: &mut Table| self.redirect(&entry.name, view);
        let surveyor = Surveyor::new((source, &entry.name), &destination.site.home, &destination.locations, staging);
        let surveyor = surveyor.of_past(&whereabouts).with_extras(extras.as_ref()).redirecting(&redirect);
        Ok(Some(surveyor.survey(table, &[], None).await?.reached))
    }

    /// The point says which files are copied, so only the lists matter.
    fn extras(&self, whereabouts: &Whereabouts, symlinks: &[String]) -> Result<Extras> {
        let logs = BTreeSet::from_iter(
            whereabouts.keys().filter(|key| is_in_sink_log(key)).filter_map(|key| Some(&key[..=key.rfind('/')?])),
        );
        let sinks =
            logs.into_iter().filter_map(|key| Some((self.places.of(key, &Stamp::default())?.to_string(), List::Sink)));
        let lists = sinks.chain(symlinks.iter().map(|directory| (directory.clone(), List::Symlinks)));
        let placed = lists.map(|(directory, list)| {
            Ok((self.restore.destination.locations.place(&directory, Shape::Directory)?, list))
        });
        Ok(Extras { lists: placed.collect::<Result<_>>()?, ..Extras::default() })
    }

    async fn files(
        &self,
        planner: &mut Planner<'_>,
        surveys: &BTreeMap<usize, Reached>,
        done: &Inventory,
    ) -> Result<()> {
        let destination = self.restore.destination;
        let store = ShardStore::at(&destination.site.home);
        let mut copied = Lookup::new(&store, &done.files);
        let mut by_group = BTreeMap::<_, Vec<_>>::new();
        surveys
            .iter()
            .for_each(|(index, reached)| by_group.entry(planner.objects[*index].group).or_default().push(reached));
        let visit = async |row: Row, found: Option<(Uri, FileMeta)>| {
            let (earlier, to) = (copied.get(&row.key).await?, destination.place(&row.key)?);
            let Some(owner) = planner.owner(&row.key).filter(|_| earlier.is_none_or(|row| row.primary.is_none()))
            else {
                return Ok(());
            };
            let Some((from, meta)) = found else {
                let from = self.places.of(&row.key, &row.standby);
                return planner
                    .file(&row.key, FileAction::MakeDirectory { at: to, primary: row.standby.clone(), from }, false)
                    .await;
            };
            let mut roles =
                by_group.get(&planner.objects[owner].group).into_iter().flatten().map(|reached| reached.role(&row.key));
            let rewritten = match roles.find(|role| role.rewritten().is_some() || matches!(role, FileRole::Checksum)) {
                Some(FileRole::Checksum) => return Ok(()),
                role => match role.and_then(FileRole::rewritten).and_then(|it| it.content.as_ref()) {
                    Some(Content::Staged(uri, meta)) => Some((uri.clone(), meta.clone())),
                    _ => None,
                },
            };
            let replaces = earlier.map(|row| Present { uri: to.clone(), stamp: row.standby.clone(), foreign: false });
            let is_staged = replaces.is_some();
            let copy = FileCopy { from, primary: meta.into(), to, replaces, twin: None, rewritten, may_expire: false };
            planner.file(&row.key, FileAction::Copy(copy.into()), is_staged).await
        };
        self.for_each_row(&self.places.0, &|_| true, visit).await
    }

    /// Visits the point's rows below these keys in order, each with where its file is now. A directory has no such place.
    async fn for_each_row<T>(
        &self,
        trees: &BTreeMap<String, T>,
        is_wanted: &dyn Fn(&str) -> bool,
        mut visit: impl AsyncFnMut(Row, Option<(Uri, FileMeta)>) -> Result<()>,
    ) -> Result<()> {
        let Restore { policy, source, point, selection, .. } = self.restore;
        let (store, own, shards) =
            (point.shards(&source.home), ShardStore::at(&source.home), &selection.inventory.files);
        let mut now = Lookup::new(&own, &self.archive.now.files);
        for index in BTreeSet::from_iter(trees.keys().flat_map(|key| spanning(shards, key))) {
            let mut rows = Vec::new();
            for row in store
                .read(&shards[index])
                .await?
                .into_iter()
                .filter(|row| !row.unpublished && enclosing(trees, &row.key).is_some() && is_wanted(&row.key))
            {
                rows.push((now.get(&row.key).await?.cloned(), row));
            }
            let found = each(policy.parallelism, rows, async |(now, row)| {
                let found = if row.key.ends_with('/') {
                    None
                } else {
                    Some(self.archive.file(&self.places, &row, now.as_ref()).await?)
                };
                Ok((row, found))
            });
            for (row, found) in found.await? {
                visit(row, found).await?;
            }
        }
        Ok(())
    }
}
