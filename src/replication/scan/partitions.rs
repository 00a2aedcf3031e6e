//! Compares one table's partitions, a batch at a time.

use super::Context;
use super::focus::Part;
use super::item::Item;
use super::witness::check_partitions;
use crate::catalog::BATCH;
use crate::catalog::objects::{Stored, Table, TableKind};
use crate::fault::{Fault, Kind, Outcomes, Result};
use crate::replication::definition::migration;
use crate::replication::definition::{Definition, Fit, Reach, Verdict, read, respell};
use crate::replication::dump::{Action, Batch, DumpDirectory, PartitionChange};
use crate::replication::inventory::{Join, Live, Row, Stamp};
use crate::site::Site;
use crate::site::locations::{Place, Shape, contains};
use crate::storage::Uri;
use futures::{StreamExt, TryStreamExt, stream};
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

struct Source {
    wanted: Definition,
    stamp: Stamp,
    location: Option<Uri>,
}

struct LivePartition {
    name: String,
    source: Option<Source>,
    /// Its location and version at the standby.
    present: Option<(Option<Uri>, Stamp)>,
    /// Where both sites have it.
    fit: Option<Fit>,
    needs_look: bool,
}

impl Live for LivePartition {
    fn key(&self) -> &str {
        &self.name
    }

    fn stamps(&self) -> Option<[&Stamp; 2]> {
        Some([&self.source.as_ref()?.stamp, &self.present.as_ref()?.1]).filter(|_| !self.needs_look)
    }
}

/// A table's partitions at one site.
struct Side<'a> {
    site: &'a Site,
    table: String,
    columns: Vec<String>,
    names: Vec<String>,
    /// The names come from a focus, so the site may lack some.
    are_guesses: bool,
}

impl<'a> Side<'a> {
    async fn list(site: &'a Site, name: &str, table: Option<&Table>, part: Option<&Part>) -> Result<Self> {
        let table = table.filter(|table| table.is_partitioned());
        let names = match (table, part) {
            (Some(_), Some(part)) => part.partitions.iter().cloned().collect(),
            (Some(_), None) => site.catalog.partition_names(site.database(), name).await?,
            (None, _) => Vec::new(),
        };
        let columns = table.map(read::analysed_columns).unwrap_or_default();
        Ok(Self { site, table: name.to_owned(), columns, names, are_guesses: part.is_some() })
    }

    async fn read(&self, batch: &[&String]) -> Result<BTreeMap<String, Definition>> {
        let listed = batch.iter().filter(|name| self.names.binary_search(name).is_ok());
        let names: Vec<String> = listed.map(|name| name.to_string()).collect();
        let found = read::partitions(self.site, &self.table, &self.columns, &names).await?;
        match names.iter().find(|name| !self.are_guesses && !found.contains_key(*name)) {
            Some(name) => Err(went_away(name)),
            None => Ok(found),
        }
    }
}

/// It may have been renamed, and its new name is not in the list.
fn went_away(name: &str) -> Fault {
    Kind::Changed.because(format!("the partition {name} went away during the scan"))
}

/// What a scout found may have been renamed since, so every partition that only one site has comes in.
async fn with_renames(context: &Context<'_>, item: &mut Item, part: &Part) -> Result<Part> {
    let names = async |site: &Site| site.catalog.partition_names(site.database(), item.name()).await;
    let (source, present) = futures::try_join!(names(&context.pair.primary), names(&context.pair.standby))?;
    check_partitions(context.glance.as_deref(), item, &source)?;
    let mut part = part.clone();
    for (names, others, is_gone) in [(&source, &present, false), (&present, &source, true)] {
        let alone = names.iter().filter(|name| others.binary_search(name).is_err());
        alone.for_each(|name| part.merge(Part::partition(name, is_gone)));
    }
    Ok(part)
}

/// With a `part`, only that.
pub async fn compare(context: &Context<'_>, item: &mut Item, part: Option<&Part>, reach: &mut Reach) -> Result<()> {
    let part = match part {
        Some(part) if context.brief.completes() => Some(with_renames(context, item, part).await?),
        _ => part.cloned(),
    };
    let part = part.as_ref().filter(|part| !part.is_whole);
    let shards = item.known.as_ref().map(|known| known.partitions.clone()).unwrap_or_default();
    let (source, present) = futures::try_join!(
        Side::list(&context.pair.primary, item.name(), item.source_table(), part),
        Side::list(
            &context.pair.standby,
            item.change.present.as_deref().unwrap_or_default(),
            item.present_table(),
            part
        )
    )?;
    let own = reach.own().cloned();
    match part.zip(item.known.as_ref()) {
        Some((part, known)) => {
            let is_reached = |key: &String| known.trees.iter().any(|tree| contains(&tree.key, key));
            let places: Vec<_> =
                part.directories.iter().filter(|(key, _)| is_reached(key)).map(|(_, place)| place.clone()).collect();
            places.iter().filter(|place| known.trees.contains(&place.tree)).for_each(|place| reach.add(place.clone()));
            (item.listed, item.change.next.totals) = (Some(places), known.totals);
        }
        None => {
            item.change.next.totals.partitions = source.names.len() as u64;
            check_partitions(context.glance.as_deref(), item, &source.names)?;
        }
    }
    let fresh = matches!(item.change.action, Action::Create | Action::Replace | Action::Drop);
    if !fresh {
        item.change.next.partitions = shards.clone();
    }
    let mut names: Vec<&String> = source.names.iter().chain(&present.names).collect();
    names.sort();
    names.dedup();

    let reader = Reader {
        context,
        source: &source,
        present: &present,
        kind: item.change.next.kind,
        fresh,
        is_part: part.is_some(),
    };
    let learnt = Mutex::new((reach, None, 0));
    let batches = stream::iter(names.chunks(BATCH)).then(|batch| reader.batch(batch, &learnt));
    let live = batches.map_ok(|batch| stream::iter(batch).map(Ok)).try_flatten().boxed_local();
    let mut join = Join::new(&context.shards, &shards, live).within(part.map(|part| part.partitions.clone()));
    let mut changes = Vec::new();
    while let Some((live, row)) = join.next().await? {
        if let Some(live) = &live {
            guard_migration(context, item, live, row.as_ref()).await?;
        }
        if let Some(part) = part {
            follow(context, item, part, own.as_ref(), live.as_ref(), row.as_ref())?;
        }
        if let Some(LivePartition { source: None, present: Some((Some(directory), _)), .. }) = &live
            && context.brief.is_partial()
        {
            item.vacated.extend(context.translator.locations.standby_key(directory).map(|key| (key, ())));
        }
        let change = decide(item, live, row, fresh);
        if let Some(
            PartitionChange::Put { name, .. } | PartitionChange::Drop { name, .. } | PartitionChange::Note { name, .. },
        ) = &change
        {
            context.note(item, || Part::partition(name, matches!(change, Some(PartitionChange::Drop { .. }))));
        }
        changes.extend(change);
        if changes.len() == BATCH {
            flush(context, item, &mut changes).await?;
        }
    }
    drop(join);
    let (_, pointer, content) = learnt.into_inner().unwrap_or_else(PoisonError::into_inner);
    (item.pointer, item.content) = (item.pointer.take().or(pointer), content);
    flush(context, item, &mut changes).await
}

/// Adds a partition's directories, new and old, to those that are listed, and keeps the table's count.
fn follow(
    context: &Context<'_>,
    item: &mut Item,
    part: &Part,
    own: Option<&Place>,
    live: Option<&LivePartition>,
    row: Option<&Row>,
) -> Result<()> {
    let (source, present) = live.map_or((None, None), |live| (live.source.as_ref(), live.present.as_ref()));
    if let Some(live) = live.filter(|live| source.is_none() && !part.gone.contains(&live.name)) {
        return Err(went_away(&live.name));
    }
    let locations = &context.translator.locations;
    let new = source.and_then(|source| source.location.as_ref());
    let new = new.map(|uri| locations.place(&uri.to_string(), Shape::Directory)).transpose()?;
    let old = own.zip(present.and_then(|(location, _)| location.as_ref())).and_then(|(own, uri)| {
        let below = uri.below(&own.standby).filter(|below| !below.is_empty())?;
        own.within(&format!("{}{below}/", own.tree.key))
    });
    item.listed.get_or_insert_default().extend(new.into_iter().chain(old));
    let count = &mut item.change.next.totals.partitions;
    *count = (*count + u64::from(source.is_some())).saturating_sub(row.is_some().into());
    Ok(())
}

async fn flush(context: &Context<'_>, item: &mut Item, changes: &mut Vec<PartitionChange>) -> Result<()> {
    if !changes.is_empty() {
        let name = DumpDirectory::partitions(item.change.number, item.change.partition_batches);
        context.save(&name, &Batch { changes: std::mem::take(changes) }).await?;
        item.change.partition_batches += 1;
    }
    Ok(())
}

struct Reader<'a> {
    context: &'a Context<'a>,
    source: &'a Side<'a>,
    present: &'a Side<'a>,
    kind: Option<TableKind>,
    /// The standby's table goes, or is not there.
    fresh: bool,
    is_part: bool,
}

impl Reader<'_> {
    /// `learnt` gathers the places reached, a pointer at the primary and a sum of the versions, from unchanged partitions too.
    async fn batch(
        &self,
        names: &[&String],
        learnt: &Mutex<(&mut Reach, Option<String>, u64)>,
    ) -> Result<Vec<LivePartition>> {
        let (mut source, mut present) = futures::try_join!(self.source.read(names), self.present.read(names))?;
        let (reach, pointer, content) = &mut *learnt.lock().unwrap_or_else(PoisonError::into_inner);
        let mut live = Vec::new();
        for name in names {
            let translate = |definition: Definition| -> Result<Source> {
                let wanted = self.context.translator.wanted(&definition, self.kind, reach);
                Ok(Source {
                    wanted: wanted.map_err(|fault| fault.within(format_args!("partition {name}")))?,
                    stamp: definition.stamp(),
                    location: location(&definition),
                })
            };
            let (mut source, present) = (source.remove(*name).map(translate).transpose()?, present.remove(*name));
            if let (Some(source), Some(present), true) = (&mut source, &present, self.context.pair.has_failed_over()) {
                respell::keep_spellings(&mut source.wanted.subject, &present.subject);
            }
            if source.is_none() && present.is_none() {
                continue;
            }
            if let Some(text) = present.as_ref().filter(|_| pointer.is_none()).and_then(|d| self.context.pointer(d)) {
                *pointer = Some(format!("{text}, in the partition {name}"));
            }
            if let Some(source) = &source {
                *content = content.wrapping_add(source.stamp.number(name));
            }
            let fit = source.as_ref().zip(present.as_ref()).map(|(source, present)| source.wanted.fit(present));
            let needs_look = self.fresh || self.is_part || matches!(fit, Some(Fit::Differs(_)));
            let present = present.map(|definition| (location(&definition), definition.stamp()));
            live.push(LivePartition { name: name.to_string(), source, present, fit, needs_look });
        }
        Ok(live)
    }
}

fn location(definition: &Definition) -> Option<Uri> {
    Uri::parse(definition.partition()?.location()?).ok()
}

fn decide(item: &mut Item, live: Option<LivePartition>, row: Option<Row>, fresh: bool) -> Option<PartitionChange> {
    let Some(LivePartition { name, source, present, fit, .. }) = live else {
        return row.filter(|_| !fresh).map(|row| PartitionChange::Note { name: row.key, row: None });
    };
    let present = present.map(|(_, stamp)| stamp);
    let known = row.as_ref().map(|row| (row.primary.as_ref(), &row.standby));
    let verdict = match (&source, &present, &fit) {
        (Some(source), Some(present), Some(fit)) => Verdict::new(fit, [&source.stamp, present], known),
        (_, Some(present), _) => {
            Verdict { write: true, foreign: known.is_none_or(|(_, standby)| !standby.same_shape(present)) }
        }
        _ => Verdict { write: true, foreign: false },
    };
    if let Some(present) = present.as_ref().filter(|_| verdict.foreign) {
        item.foreign.add(format!("the partition {name} was added or changed"), &present.meta.version);
    }
    if source.is_none() {
        item.lose(&name);
    }
    let (foreign, counts) = (verdict.foreign, &mut item.change.changes);
    let (count, problem, change) = match (source, present) {
        (None, _) if fresh => return None,
        (None, _) => (
            &mut counts.partitions_dropped,
            "is only at the standby",
            PartitionChange::Drop { name: name.clone(), foreign },
        ),
        (Some(source), Some(present)) if !verdict.write && !fresh => {
            let now = Some(Row::new(&name, Some(source.stamp), present));
            return (now != row).then_some(PartitionChange::Note { name, row: now });
        }
        (Some(Source { wanted, stamp: primary, .. }), present) => {
            let exists = present.is_some() && !fresh;
            let change =
                PartitionChange::Put { name: name.clone(), wanted, primary, exists, foreign: foreign && exists };
            match exists {
                true => (&mut counts.partitions_altered, "differs", change),
                false => (&mut counts.partitions_added, "is missing at the standby", change),
            }
        }
    };
    *count += 1;
    if !fresh {
        item.differences.add(format!("the partition {name} {problem}"), "");
    }
    Some(change)
}

async fn guard_migration(context: &Context<'_>, item: &Item, live: &LivePartition, row: Option<&Row>) -> Result<()> {
    let (Some(_), Some(before), Some(source)) = (context.migration, item.history(), &live.source) else {
        return Ok(());
    };
    let is_managed = |kind: Option<TableKind>| kind.is_some_and(|k| k == TableKind::Managed || k.is_transactional());
    if !is_managed(before.kind) || !is_managed(item.change.next.kind) {
        return Ok(());
    }
    match (row, &live.present, &item.change.next.ownership, &source.location) {
        (Some(row), Some((at_standby, stamp)), ..) if before.name == item.name() && row.standby.same_shape(stamp) => {
            let moved =
                at_standby.as_ref().zip(location(&source.wanted)).is_some_and(|(old, new)| !old.same_place(&new));
            if moved { Err(migration::relocated_partition(&live.name)) } else { Ok(()) }
        }
        (None, _, Some(ownership), Some(directory)) => {
            let owner = context.pair.primary.home.storage.at(directory)?.owner(directory).await.found()?;
            owner.map_or(Ok(()), |owner| migration::guard_new_partition(ownership, &live.name, owner.as_deref()))
        }
        _ => Ok(()),
    }
}
