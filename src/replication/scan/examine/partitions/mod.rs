//! Compares one table's partitions with the inventory, and writes the differences in batches.

mod decide;
mod read;

use super::examined::{Examined, Extent};
use crate::catalog::BATCH;
use crate::fault::{Outcomes, Result};
use crate::replication::definition::{Reach, migration};
use crate::replication::dump::{Action, Batch, DumpDirectory, PartitionChange};
use crate::replication::inventory::{Join, Row};
use crate::replication::scan::context::Context;
use crate::replication::scan::focus::Part;
use crate::replication::scan::glance::rows_may_have_moved;
use crate::replication::scan::matching::Matched;
use crate::site::Site;
use crate::site::locations::{Place, Shape, contains};
use decide::Decider;
use futures::{StreamExt, TryStreamExt, stream};
use read::{AtStandby, Gathered, LivePartition, Presence, Reader, Side, location, went_away};
use std::sync::{Mutex, PoisonError};

/// With a `part`, it compares only that.
pub async fn compare(
    context: &Context<'_>,
    object: &mut Examined,
    part: Option<&Part>,
    reach: &mut Reach,
) -> Result<()> {
    let part = match part {
        Some(part) if context.request.completes() => Some(with_renames(context, &mut object.matched, part).await?),
        _ => part.cloned(),
    };
    let part = part.as_ref().filter(|part| !part.is_whole);
    let (pair, matched) = (context.pair, &object.matched);
    let shards = matched.entry().map(|entry| entry.partitions.clone()).unwrap_or_default();
    let (source, present) = futures::try_join!(
        Side::list(&pair.primary, matched.name(), matched.primary_table(), part),
        Side::list(&pair.standby, matched.standby_name().map_or("", String::as_str), matched.standby_table(), part)
    )?;
    let own = reach.own().cloned();
    match part.zip(matched.entry()) {
        Some((part, entry)) => {
            let is_reached = |key: &String| entry.trees.iter().any(|tree| contains(&tree.key, key));
            let places: Vec<_> =
                part.directories.iter().filter(|(key, _)| is_reached(key)).map(|(_, place)| place.clone()).collect();
            places.iter().filter(|place| entry.trees.contains(&place.tree)).for_each(|place| reach.add(place.clone()));
            (object.footprint.extent, object.change.next.totals) = (Extent::Part(places), entry.totals);
        }
        None => {
            object.change.next.totals.partitions = source.names.len() as u64;
            check_glance(context, &mut object.matched, &source.names)?;
        }
    }
    let starts_empty = matches!(object.change.action, Action::Create | Action::Replace | Action::Drop);
    if !starts_empty {
        object.change.next.partitions = shards.clone();
    }
    let mut names: Vec<&String> = source.names.iter().chain(&present.names).collect();
    names.sort();
    names.dedup();

    let (kind, looks_at_all) = (object.change.next.kind, starts_empty || part.is_some());
    let reader = Reader { context, source: &source, present: &present, kind, looks_at_all };
    let gathered = Mutex::new(Gathered { reach, pointer: None, content: 0 });
    let batches = stream::iter(names.chunks(BATCH)).then(|batch| reader.batch(batch, &gathered));
    let live = batches.map_ok(|batch| stream::iter(batch).map(Ok)).try_flatten().boxed_local();
    let mut join = Join::new(&context.shards, &shards, live).within(part.map(|part| part.partitions.clone()));
    let mut changes = Vec::new();
    while let Some((live, row)) = join.next().await? {
        if let Some(live) = &live {
            guard_migration(context, object, live, row.as_ref()).await?;
        }
        if let Some(part) = part {
            extend_part(context, object, part, own.as_ref(), live.as_ref(), row.as_ref())?;
        }
        if let Some(Presence::OnlyStandby(AtStandby { location: Some(directory), .. })) =
            live.as_ref().map(|live| &live.presence)
            && context.request.is_partial()
        {
            object.footprint.vacated.extend(context.translator.locations.standby_key(directory).map(|key| (key, ())));
        }
        let mut decider = Decider { counts: &mut object.change.changes, evidence: &mut object.evidence, starts_empty };
        let Some(change) = decider.decide(live, row) else { continue };
        context.note_for_scout(&mut object.evidence.differing, || match &change {
            PartitionChange::Put { name, .. } | PartitionChange::Note { name, .. } => Part::partition(name, false),
            PartitionChange::Drop { name, .. } => Part::partition(name, true),
        });
        changes.push(change);
        if changes.len() == BATCH {
            flush(context, object, &mut changes).await?;
        }
    }
    drop(join);
    let Gathered { pointer, content, .. } = gathered.into_inner().unwrap_or_else(PoisonError::into_inner);
    (object.evidence.pointer, object.evidence.content) = (object.evidence.pointer.take().or(pointer), content);
    flush(context, object, &mut changes).await
}

/// What a scout found may have been renamed since, so every partition that only one site has comes in.
async fn with_renames(context: &Context<'_>, table: &mut Matched, part: &Part) -> Result<Part> {
    let names = async |site: &Site| site.catalog.partition_names(site.database(), table.name()).await;
    let (source, present) = futures::try_join!(names(&context.pair.primary), names(&context.pair.standby))?;
    check_glance(context, table, &source)?;
    let mut part = part.clone();
    for (names, others, is_gone) in [(&source, &present, false), (&present, &source, true)] {
        let alone = names.iter().filter(|name| others.binary_search(name).is_err());
        alone.for_each(|name| part.merge(Part::partition(name, is_gone)));
    }
    Ok(part)
}

/// Fails if a partition that the glance saw is not among `names`, which are all that the primary has now.
fn check_glance(context: &Context<'_>, table: &mut Matched, names: &[String]) -> Result<()> {
    let seen = context.glance.as_ref().and_then(|glance| glance.tables.get(table.name()));
    let Some(seen) = seen.filter(|_| table.primary().is_some()) else { return Ok(()) };
    if seen.has_lost_partitions(names)? {
        let fault = rows_may_have_moved("a partition was renamed or dropped");
        table.defer_for_loss(fault.clone());
        return Err(fault);
    }
    Ok(())
}

/// Adds a partition's directories, new and old, to those that are listed, and keeps the table's count.
fn extend_part(
    context: &Context<'_>,
    object: &mut Examined,
    part: &Part,
    own: Option<&Place>,
    live: Option<&LivePartition>,
    row: Option<&Row>,
) -> Result<()> {
    let (source, present) = live.map_or((None, None), |live| (live.primary(), live.standby()));
    if let Some(live) = live.filter(|live| source.is_none() && !part.gone.contains(&live.name)) {
        return Err(went_away(&live.name));
    }
    let locations = &context.translator.locations;
    let new = source.and_then(|source| source.location.as_ref());
    let new = new.map(|uri| locations.place(&uri.to_string(), Shape::Directory)).transpose()?;
    let old = own.zip(present.and_then(|present| present.location.as_ref())).and_then(|(own, uri)| {
        let below = uri.below(&own.standby).filter(|below| !below.is_empty())?;
        own.within(&format!("{}{below}/", own.tree.key))
    });
    if let Extent::Part(places) = &mut object.footprint.extent {
        places.extend(new.into_iter().chain(old));
    }
    let count = &mut object.change.next.totals.partitions;
    *count = (*count + u64::from(source.is_some())).saturating_sub(row.is_some().into());
    Ok(())
}

async fn flush(context: &Context<'_>, object: &mut Examined, changes: &mut Vec<PartitionChange>) -> Result<()> {
    if !changes.is_empty() {
        let name = DumpDirectory::partitions(object.change.number, object.change.partition_batches);
        context.save(&name, &Batch { changes: std::mem::take(changes) }).await?;
        object.change.partition_batches += 1;
    }
    Ok(())
}

async fn guard_migration(
    context: &Context<'_>,
    object: &Examined,
    live: &LivePartition,
    row: Option<&Row>,
) -> Result<()> {
    let (Some(_), Some(before), Some(source)) = (context.migration, object.matched.own_entry(), live.primary()) else {
        return Ok(());
    };
    if !migration::is_managed(before.kind) || !migration::is_managed(object.change.next.kind) {
        return Ok(());
    }
    match (row, live.standby(), &object.change.next.ownership, &source.location) {
        (Some(row), Some(AtStandby { location: at_standby, stamp }), ..)
            if before.name == object.name() && row.standby.same_shape(stamp) =>
        {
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
