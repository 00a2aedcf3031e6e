//! Takes the standby itself back to a recovery point. What came later goes to quarantine.
//!
//! The inventory then no longer has the later writes, so a failback takes the old primary's for someone's changes, and asks.

use super::past::{Archive, Definitions, Places};
use super::planning::{self, Planner};
use crate::api::replication_state::Finding;
use crate::catalog::Domain;
use crate::catalog::objects::TableKind;
use crate::fault::Fault;
use crate::fault::{Kind, Outcomes, Result};
use crate::lock::Guard;
use crate::replication::definition::{Definition, needs_recreating, read};
use crate::replication::dump::deferrals::{Deferral, Group};
use crate::replication::dump::numbers::reserve_number;
use crate::replication::dump::{Action, DumpDirectory, FileAction, FileCopy, Manifest, ObjectChange, Present};
use crate::replication::history::Point;
use crate::replication::inventory::{Class, Inventory, InventoryEntry, Row, ShardStore, all_rows, differences};
use crate::replication::load::{Origin, Sites};
use crate::replication::pair::Target;
use crate::site::Home;
use crate::site::findings::{findings, joined};
use crate::site::locations::enclosing;
use crate::site::record::Record;
use crate::storage::copier::Copier;
use futures::TryStreamExt;
use std::collections::{BTreeMap, BTreeSet};

const ROUNDS: usize = 3;
/// Hive 4 drops no table that a materialized view reads.
const DROPPED_FIRST: usize = 1000;

/// Whatever cannot be taken back is named in the record, since a surviving site can always be promoted.
pub async fn rewind(target: Target<'_>, guard: &Guard<Record>, point: &Point) -> Result<()> {
    let home = &target.standby.home;
    let then = point.open_inventory(home).await?;
    let is_member = |entry: &&InventoryEntry| {
        home.domain().is_estate() && entry.class == Class::Database && home.domain().matches(&entry.name)
    };
    // The earlier point holds from here on, however far the rest gets.
    let mut position = guard
        .update(|Record { position, .. }| {
            (position.complete_as_of, position.last_event_id) = (Some(point.complete_as_of), point.event_id);
            (position.baseline, position.approval) = (None, None);
            position.unprotected = joined(position.unprotected.take(), point.unprotected.clone());
            position.members.databases.extend(then.objects.iter().filter(is_member).map(|entry| entry.name.clone()));
        })
        .await?
        .position;
    let may_be_torn = position.unprotected.is_some();
    let (copier, mut trouble) = (Copier::new(None, target.policy.files_memory), None);
    for round in 0..=ROUNDS {
        let archive = Archive::open(target.standby, Inventory::open(home, position.inventory).await?, point).await?;
        let rewind = Rewind {
            target,
            then: &then,
            archive: &archive,
            may_be_torn,
            spared: taken_over(home, &then, &archive.now).await?,
        };
        let directory = DumpDirectory::empty(home, reserve_number(home, guard, &position).await?);
        let (manifest, mut left) = rewind.plan(&directory).await?;
        if manifest.objects.is_empty() || round == ROUNDS {
            let reason = format!("it could not be taken back to that time: {}", trouble.unwrap_or_default());
            left.extend(manifest.objects.iter().map(|object| Finding { name: object.label(), reason: reason.clone() }));
            let unprotected = joined(findings(left), point.unprotected.clone());
            return guard.update(|record| record.position.unprotected.clone_from(&unprotected)).await.map(drop);
        }
        trouble = planning::load(
            Sites::Past(target, Origin { home, copier: &copier, mirrors_directories: true }),
            guard,
            &position,
            (directory, &manifest),
        )
        .await?;
        position = guard.update(|_| ()).await?.position;
    }
    Ok(())
}

/// These members had policies of their own at that time, so the group's point knows nothing of them.
async fn taken_over(home: &Home, then: &Inventory, now: &Inventory) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    let is_new =
        |entry: &&InventoryEntry| entry.class == Class::Database && then.entry(entry.class, &entry.name).is_none();
    for entry in now.objects.iter().filter(is_new).filter(|_| home.domain().is_estate()) {
        let own = home.beside(Domain::of(&entry.name)).usable_record().await?;
        names.extend(own.and_then(|record| record.position.inventory).map(|_| entry.name.clone()));
    }
    Ok(names)
}

struct Rewind<'a> {
    target: Target<'a>,

    then: &'a Inventory,
    archive: &'a Archive<'a>,
    spared: BTreeSet<String>,
    /// A load that failed half way may have moved files to the trash that today's inventory still has.
    may_be_torn: bool,
}

/// An object's entry at the point, and today's of that name.
type Versions<'a> = [Option<&'a InventoryEntry>; 2];

impl Rewind<'_> {
    /// Also gives the objects that it leaves as they are.
    async fn plan(&self, directory: &DumpDirectory) -> Result<(Manifest, Vec<Finding>)> {
        let (domain, mut objects) = (self.target.standby.domain(), BTreeMap::<_, Versions>::new());
        for (side, inventory) in [self.then, &self.archive.now].into_iter().enumerate() {
            let counts = |entry: &&InventoryEntry| {
                domain.matches(entry.member(domain)) && !self.spared.contains(entry.member(domain))
            };
            inventory
                .objects
                .iter()
                .filter(counts)
                .for_each(|it| objects.entry((it.class, &it.name)).or_default()[side] = Some(it));
        }
        // A database that came later stays, though emptied, and one that stays keeps today's properties.
        objects.retain(|(class, _), [_, now]| *class != Class::Database || (now.is_none() && domain.is_estate()));
        let objects = Vec::from_iter(objects.into_values());
        let trees =
            |versions: &Versions| Vec::from_iter(versions.iter().flatten().flat_map(|entry| entry.trees.clone()));
        let mut planner =
            Planner::new(Some(directory), objects.iter().map(|it| (ObjectChange::default(), trees(it))).collect());
        let mut troubles = self.files(&mut planner).await?;
        let busy = BTreeSet::from_iter(planner.has_files.iter().map(|index| planner.objects[*index].group));
        let is_same = |[then, now]: &Versions| then.zip(*now).is_some_and(|(then, now)| is_same_version(then, now));
        let mut due = BTreeSet::new();
        for (index, versions) in objects.iter().enumerate() {
            let group = planner.objects[index].group;
            if let Some(entry) = versions[0].or(versions[1])
                && (busy.contains(&group) || troubles.contains_key(&group) || !is_same(versions))
            {
                planner.objects[index].next = entry.clone();
                due.insert(index);
                if let Err(fault) = self.object(&mut planner, index, *versions).await.isolate()? {
                    troubles.insert(group, fault);
                }
            }
        }
        self.replace_materialized_views(&mut planner, &objects, &mut due).await?;
        let told = |object: &ObjectChange| {
            let reason = format!("it could not be taken back to that time: {}", troubles.get(&object.group)?);
            due.contains(&object.number).then(|| Finding { name: object.label(), reason })
        };
        let mut left = Vec::from_iter(planner.objects.iter().filter_map(told));
        let reason = "it had a policy of its own at that time, so it is as the last cycle left it";
        left.extend(
            self.spared.iter().map(|name| Finding { name: Class::Database.label(name), reason: reason.into() }),
        );
        let mut manifest = planner
            .finish(domain, |object| due.contains(&object.number) && !troubles.contains_key(&object.group))
            .await?;
        manifest.deferrals.extend(troubles.into_iter().map(|(group, fault)| Deferral::new(group, None, fault)));
        Ok((manifest, left))
    }

    /// Gives the groups that lack a file.
    async fn files(&self, planner: &mut Planner<'_>) -> Result<BTreeMap<Group, Fault>> {
        let (home, now) = (&self.target.standby.home, &self.archive.now);
        let (store, places) =
            (ShardStore::at(home), Places::new(self.target.policy, home, self.then.trees().chain(now.trees())));
        let tables = [(&store, &self.then.files[..]), (&store, &now.files[..])];
        let (mut rows, mut troubles) =
            (if self.may_be_torn { all_rows(tables) } else { differences(tables) }, BTreeMap::new());
        while let Some((key, [then, now])) = rows.try_next().await? {
            let Some(owner) = planner.owner(&key) else { continue };
            match self.file(&places, then.filter(|row| !row.unpublished), now).await.isolate()? {
                Ok(Some(action)) => planner.file(&key, action, true).await?,
                Ok(None) => {}
                Err(fault) => drop(troubles.insert(planner.objects[owner].group, fault)),
            }
        }
        Ok(troubles)
    }

    async fn file(&self, places: &Places, then: Option<Row>, now: Option<Row>) -> Result<Option<FileAction>> {
        let place = |row: &Row| {
            places.of(&row.key, &row.standby).ok_or_else(|| Kind::Refused.because("its root is no longer declared"))
        };
        let present = |row: &Row| Ok(Present { uri: place(row)?, stamp: row.standby.clone(), foreign: true });
        let now = match (&then, now) {
            (Some(then), Some(now)) if self.may_be_torn && self.archive.put_away(then).next().is_some() => {
                self.target.standby.storage().stat(&place(&now)?).await?.map(|_| now)
            }
            (_, now) => now,
        };
        Ok(match (then, now) {
            (None, None) => None,
            (None, Some(now)) => {
                let prune = enclosing(&places.0, &now.key)
                    .map_or(0, |(_, below)| below.trim_end_matches('/').matches('/').count());
                Some(FileAction::Remove { file: present(&now)?, prune })
            }
            (Some(then), Some(now)) if then.key.ends_with('/') || then.is_same_file(&now) => None,
            (Some(then), _) if then.key.ends_with('/') => {
                Some(FileAction::MakeDirectory { at: place(&then)?, primary: then.standby, from: None })
            }
            (Some(then), now) => {
                let (from, meta) = self.archive.file(places, &then, None).await?;
                let to = place(now.as_ref().unwrap_or(&then))?;
                if from == to {
                    return Ok(Some(FileAction::Note(Some(then))));
                }
                if now.as_ref().is_some_and(|now| now.primary == Some(meta.clone().into()) && !now.unpublished) {
                    return Ok(None);
                }
                let replaces = now.as_ref().map(present).transpose()?;
                Some(FileAction::Copy(
                    FileCopy {
                        from,
                        primary: meta.into(),
                        to,
                        replaces,
                        twin: None,
                        rewritten: None,
                        may_expire: false,
                    }
                    .into(),
                ))
            }
        })
    }

    async fn object(&self, planner: &mut Planner<'_>, index: usize, [then, now]: Versions<'_>) -> Result<()> {
        let (standby, change) = (self.target.standby, &mut planner.objects[index]);
        let found = read::object(standby, change.next.class, &change.next.name).await?;
        (change.known, change.present) =
            (now.map(|it| it.name.clone()), found.as_ref().map(|_| change.next.name.clone()));
        change.quarantines = found.is_some();
        change.next.standby = found.as_ref().map(|found| found.version()).unwrap_or_default();
        let Some(then) = then else {
            let is_materialized =
                found.as_ref().and_then(|it| it.definition.table()).is_some_and(|it| it.kind().is_materialized());
            (change.action, change.depth) = (Action::Drop, if is_materialized { DROPPED_FIRST } else { 0 });
            return Ok(());
        };
        let definitions = Definitions::of(self.archive, then).await?;
        let wanted = definitions.object().await?;
        change.action = match (&found, now) {
            (None, _) => Action::Create,
            (Some(found), Some(now)) if !needs_replacing([then, now], &wanted, &found.definition) => {
                if found.definition.stamp() == wanted.stamp() {
                    Action::Keep
                } else if standby.catalog.dialect().writes_metadata && wanted.table().is_some() {
                    Action::Replace
                } else {
                    Action::Alter
                }
            }
            (Some(_), _) => Action::Replace,
        };
        let stays = now.filter(|_| matches!(change.action, Action::Keep | Action::Alter));
        change.advance_from = (stays.is_none() && then.write_id > 0).then_some(0);
        (change.wanted, change.next.survey) = (Some(wanted), None);
        change.next.partitions = stays.map(|now| now.partitions.clone()).unwrap_or_default();
        let (store, source) =
            (ShardStore::at(&standby.home), (&definitions, &Ok as &dyn Fn(Definition) -> Result<Definition>));
        let Some(now) = stays else { return planner.all_partitions(index, source, (&store, &then.partitions)).await };
        let differing =
            differences([(&store, &then.partitions), (&store, &now.partitions)]).try_collect::<Vec<_>>().await?;
        let differing = differing
            .into_iter()
            .filter(|(_, rows)| !is_same_partition(rows))
            .map(|(name, [then, now])| (name, then, now.is_some()));
        planner.partitions(index, source, &Vec::from_iter(differing)).await
    }

    /// A view that stays would keep its source from being replaced.
    async fn replace_materialized_views(
        &self,
        planner: &mut Planner<'_>,
        objects: &[Versions<'_>],
        due: &mut BTreeSet<usize>,
    ) -> Result<()> {
        let domain = self.target.standby.domain();
        let goes = |object: &&ObjectChange| matches!(object.action, Action::Drop | Action::Replace);
        let going = BTreeSet::from_iter(planner.objects.iter().filter(goes).map(|object| object.next.name.clone()));
        for (index, versions) in objects.iter().enumerate().filter(|_| !going.is_empty()) {
            let [Some(then), Some(_)] = *versions else { continue };
            if then.kind.is_some_and(TableKind::is_materialized) && !goes(&&planner.objects[index]) {
                let Ok(view) = Definitions::of(self.archive, then).await?.object().await.isolate()? else { continue };
                if view.table().is_some_and(|view| view.sources_in(domain).any(|name| going.contains(name))) {
                    let change = &mut planner.objects[index];
                    (change.next, change.partition_batches) = (then.clone(), 0);
                    let gone = InventoryEntry { write_id: -1, ..then.clone() };
                    self.object(planner, index, [Some(then), Some(&gone)]).await?;
                    due.insert(index);
                }
            }
        }
        Ok(())
    }
}

/// The primary's versions tell, since the standby gives a table that it creates again another identity and time.
fn is_same_version(then: &InventoryEntry, now: &InventoryEntry) -> bool {
    let partitions =
        |entry: &InventoryEntry| Vec::from_iter(entry.partitions.iter().map(|shard| shard.digests.clone()));
    let has_digests = then.partitions.iter().all(|shard| shard.digests.is_some());
    (&then.primary, then.write_id) == (&now.primary, now.write_id)
        && then.standby.stamp.same_shape(&now.standby.stamp)
        && (then.partitions == now.partitions || (has_digests && partitions(then) == partitions(now)))
}

fn is_same_partition(rows: &[Option<Row>; 2]) -> bool {
    let [Some(then), Some(now)] = rows else { return false };
    then.primary.clone().unwrap_or_default() == now.primary.clone().unwrap_or_default()
        && then.standby.same_shape(&now.standby)
}

/// Write ids never go back, and a table that was made anew must not pass its privileges to the old one.
fn needs_replacing([then, now]: [&InventoryEntry; 2], wanted: &Definition, present: &Definition) -> bool {
    let tables = wanted.table().zip(present.table());
    tables.is_some_and(|(wanted, present)| {
        then.write_id != now.write_id
            || then.primary.identity != now.primary.identity
            || needs_recreating(wanted, present)
    })
}
