//! Gathers what the decision on one object needs, and finds the places that it reaches.

use super::item::Item;
use super::{Context, open_files, partitions, surveys};
use crate::api::replication_state::OPEN_WRITER;
use crate::catalog::CONNECTIONS;
use crate::catalog::objects::{Table, TableKind};
use crate::fault::{Outcomes, Result};
use crate::formats::directory::globs;
use crate::formats::transactional;
use crate::formats::transactional::Directory;
use crate::formats::{self, FileSource};
use crate::replication::definition::materialized::depths;
use crate::replication::definition::migration;
use crate::replication::definition::migration::Ownership;
use crate::replication::definition::{Definition, Reach, Subject, check_supported, respell};
use crate::replication::dump::Action;
use crate::replication::inventory::Class;
use crate::site::WAREHOUSE;
use crate::site::locations::{Locations, Place, Shape};
use crate::tasks::each;
use futures::TryStreamExt;
use std::collections::{BTreeMap, BTreeSet};

/// A materialized view comes after what it reads, since Hive 4 drops no table that one uses.
pub async fn examine_all(context: &Context<'_>, items: &mut [Item]) -> Result<()> {
    let [at_primary, at_standby] = &context.translator.databases;
    let is_view = |table: &&Table| table.kind().is_materialized();
    let mut sources = BTreeMap::<&str, Vec<&str>>::new();
    for item in items.iter() {
        for (view, database) in [(item.source_table(), at_primary), (item.present_table(), at_standby)] {
            if let Some(view) = view.filter(is_view) {
                sources.entry(item.name()).or_default().extend(view.sources_in(database));
            }
        }
    }
    let depths: BTreeMap<String, usize> =
        depths(&sources).into_iter().map(|(name, depth)| (name.to_owned(), depth)).collect();
    for item in items.iter_mut().filter(|item| item.class() == Class::Table) {
        item.change.depth = depths.get(item.name()).copied().unwrap_or_default();
    }
    for depth in depths.values().copied().chain([0]).collect::<BTreeSet<_>>() {
        let goes = |item: &&Item| {
            item.fault.is_none()
                && item.class() == Class::Table
                && matches!(item.change.action, Action::Drop | Action::Replace)
        };
        let dropped: BTreeSet<String> =
            items.iter().filter(goes).filter_map(|item| item.change.present.clone()).collect();
        let examined = each(CONNECTIONS, items.iter_mut().filter(|item| item.change.depth == depth), |item| {
            item.loses_source =
                item.present_table().is_some_and(|view| view.sources_in(at_standby).any(|name| dropped.contains(name)));
            examine(context, item)
        });
        examined.await?;
    }
    Ok(())
}

/// A failure that concerns only this object is left in it.
async fn examine(context: &Context<'_>, item: &mut Item) -> Result<()> {
    let locations = &context.translator.locations;
    let trees = item.known.iter().flat_map(|known| &known.trees);
    item.old_trees = trees.filter_map(|tree| Some((tree.key.clone(), locations.at_standby(&tree.key)?))).collect();
    if let Some(present) = &item.present {
        item.pointer = context.pointer(&present.definition);
    }
    if item.fault.is_none() {
        let mut reach = Reach::default();
        item.fault = compare(context, item, &mut reach).await.isolate()?.err();
        item.places = reach.into_places();
        if item.fault.is_none() {
            item.fault = check_globs(context, item).await.isolate()?.err();
        }
        if item.fault.is_none() {
            item.fault = open_files::note(context, item).await.isolate()?.err();
        }
        item.change.next.trees = item.places.iter().map(|place| place.tree.clone()).collect();
        if let (Some(listed), Some(known)) = (&mut item.listed, &item.known) {
            listed.extend(item.places.iter().skip(1).cloned());
            item.old_trees.clear();
            // Its other partitions go on reaching what they did.
            let mut trees = known.trees.clone();
            trees.extend(item.change.next.trees.iter().filter(|tree| !known.trees.contains(tree)).cloned());
            item.change.next.trees = trees;
        }
    }
    context.pair.progress.update(|status| status.tables_done += 1);
    Ok(())
}

async fn compare(context: &Context<'_>, item: &mut Item, reach: &mut Reach) -> Result<()> {
    let pair = context.pair;
    let Some(source) = item.source.clone() else {
        item.decide_drop();
        return partitions::compare(context, item, None, reach).await;
    };
    let table = source.definition.table();
    if let Some(table) = table {
        (pair.primary.catalog.dialect().check_source)(table)?;
        check_supported(table, pair.policy.copies_files, &pair.policy.trust)?;
    }
    item.change.next.primary = source.sighting();
    item.change.next.kind = table.map(Table::kind);
    let mut wanted = context.translator.wanted(&source.definition, item.change.next.kind, reach)?;
    if let Some(present) = item.present.as_ref().filter(|_| pair.has_failed_over()) {
        keep_locations(context, &mut wanted, &source.definition, &present.definition);
    }
    if let Some(location) =
        table.and_then(Table::data_location).filter(|_| item.change.next.kind != Some(TableKind::View))
    {
        let place = context.translator.locations.place(location, Shape::Directory)?;
        record_owner(context, item, &place).await?;
        cut(context, item, &place).await?;
    }
    if let Some(table) =
        table.filter(|table| pair.policy.copies_files && formats::of(table).file_source() == FileSource::Metadata)
    {
        surveys::take(context, item, table, reach).await?;
    }
    item.decide(&migration::apply(&wanted, item.change.next.ownership.as_ref()), &pair.standby.catalog.dialect())?;
    item.change.wanted = Some(wanted);
    let part = context.brief.part(item).filter(|part| item.allows(part, reach.own()));
    partitions::compare(context, item, part, reach).await
}

/// A round trip changes no location.
fn keep_locations(context: &Context<'_>, wanted: &mut Definition, source: &Definition, present: &Definition) {
    match (&mut wanted.subject, &source.subject, &present.subject) {
        (Subject::Database(wanted), Subject::Database(source), Subject::Database(present)) => {
            let pair = context.pair;
            let outward = Locations::new(
                &pair.standby.home.config,
                &pair.primary.home.config,
                pair.policy.copies_files,
                [].iter(),
            );
            respell::keep_directories(wanted, source, present, &outward);
        }
        (wanted, _, present) => respell::keep_spellings(wanted, present),
    }
}

/// The places of an Iceberg or Delta table are never taken for patterns.
async fn check_globs(context: &Context<'_>, item: &Item) -> Result<()> {
    for place in item.places.iter().filter(|_| context.pair.policy.copies_files && item.reached.is_none()) {
        globs::check(&context.pair.primary.home.storage, place).await?;
    }
    Ok(())
}

async fn record_owner(context: &Context<'_>, item: &mut Item, place: &Place) -> Result<()> {
    let Some(rule) = context.migration else { return Ok(()) };
    let primary = &context.pair.primary;
    if item.change.next.kind == Some(TableKind::Managed) {
        let owner = primary.home.storage.at(&place.primary)?.owner(&place.primary).await.found()?;
        let recorded = || item.history()?.ownership.as_ref()?.location_owner.clone();
        item.change.next.ownership = Some(Ownership {
            location_owner: owner.unwrap_or_else(recorded),
            migration_owner: rule.owner.clone(),
            in_warehouse: primary.home.config.root(WAREHOUSE).is_some_and(|root| place.primary.below(root).is_some()),
        });
    }
    item.change.next.trees = vec![place.tree.clone()];
    item.history().map_or(Ok(()), |before| migration::guard_table(rule, before, &item.change.next))
}

/// Lowers the primary's view to the last write id that is final.
async fn cut(context: &Context<'_>, item: &mut Item, place: &Place) -> Result<()> {
    let Some(view) = &mut item.views[0] else { return Ok(()) };
    let Some(open) = view.ids.open.first().copied() else { return Ok(()) };
    let mut wide: Vec<Directory> = Vec::new();
    let mut entries = context.pair.primary.home.storage.list(&place.primary);
    while let Some(entry) = entries.try_next().await? {
        let directory = entry.path.split('/').find_map(Directory::parse);
        wide.extend(directory.filter(|found| found.is_wide_and_uncompacted() && !wide.contains(found)));
    }
    view.mark = transactional::cut(&view.ids, &wide);
    let waiting = transactional::held_back(&view.ids, view.mark);
    item.shortfall = (waiting > 0).then(|| {
        format!("{OPEN_WRITER} (write id {open}) holds back {waiting} later write(s); they follow when that transaction ends")
    });
    Ok(())
}
