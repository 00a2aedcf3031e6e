//! A second look at the primary, before what the scan found is believed.

use super::Context;
use super::item::Item;
use crate::catalog::objects::{Stored, Table};
use crate::fault::{Kind, Outcomes, Result};
use crate::replication::definition::read::identity;
use crate::replication::dump::deferrals::{Deferral, Deferrals};
use crate::replication::inventory::Class;
use crate::replication::pair::database_missing;
use crate::site::locations::Place;

/// A table that was moved, dropped or replaced while it was listed would be loaded with the wrong files.
pub async fn tables_stood_still(context: &Context<'_>, changed: &[&Item], deferrals: &Deferrals) -> Result<()> {
    let (primary, scope) = (&context.pair.primary, &context.pair.policy.scope);
    let tables = || changed.iter().filter(|item| item.class() == Class::Table && scope.contains(item.name()));
    let names: Vec<String> = tables().map(|item| item.name().to_owned()).collect();
    let now = primary.catalog.tables(primary.database(), &names).await?;
    // A metastore lists no tables, and reports no error, for a database that is gone.
    if !changed.is_empty() && primary.catalog.database(primary.database()).await.essential()?.is_none() {
        return Err(database_missing(primary));
    }
    for item in tables() {
        let essence = |table: &Table| (table.kind(), table.location().map(str::to_owned));
        let fault = match (item.source_table(), now.get(item.name())) {
            (_, Some(Err(fault))) => fault.clone(),
            (Some(before), Some(Ok(now)))
                if essence(before) == essence(now) && item.change.next.primary.identity == identity(now) =>
            {
                continue;
            }
            (None, None) => continue,
            (None, Some(Ok(now)))
                if item.known.as_ref().is_none_or(|known| known.primary.identity != identity(now)) =>
            {
                continue;
            }
            // Without ids, the table that took its name may have its creation time.
            (None, Some(Ok(_))) if context.translator.names.contains(item.name()) => continue,
            _ => Kind::Changed.because("it was renamed, moved or dropped during the scan"),
        };
        deferrals.add(Deferral::new(item.change.group, Some(&item.change.label()), fault));
    }
    Ok(())
}

/// A file system that is not mounted looks like tables that lost all their files.
pub async fn roots_are_there(context: &Context<'_>, changed: &[&Item], deferrals: &Deferrals) -> Result<()> {
    let primary = &context.pair.primary;
    let emptied =
        |item: &&&Item| item.change.next.totals.files == 0 && item.known.as_ref().is_some_and(|k| k.totals.files > 0);
    for item in changed.iter().filter(emptied) {
        let reached = |root: &&crate::site::Root| {
            item.places.iter().any(|place| place.primary.below(&root.uri).is_some_and(|below| !below.is_empty()))
        };
        for root in primary.home.config.roots.iter().filter(|root| !root.uri.scheme.is_object_store()).filter(reached) {
            if primary.home.storage.at(&root.uri)?.subdirectories(&root.uri).await?.is_empty() {
                let problem = format!(
                    "site {}: {} ({}) is missing or empty; check that it is mounted",
                    primary.name(),
                    root.field,
                    root.uri
                );
                deferrals.add(Deferral::new(
                    item.change.group,
                    Some(&item.change.label()),
                    Kind::Refused.because(problem),
                ));
            }
        }
    }
    Ok(())
}

/// A function is of no use without its JARs, and the standby may have the last copy.
pub async fn resources_are_there(context: &Context<'_>, items: &[&Item], deferrals: &Deferrals) -> Result<()> {
    let primary = &context.pair.primary;
    let lacks =
        |item: &&&Item| item.class() == Class::Function && item.change.next.totals.files < item.places.len() as u64;
    for item in items.iter().filter(lacks) {
        for Place { primary: uri, .. } in &item.places {
            let missing = || {
                Kind::Refused.because(format!(
                    "site {}: its resource {uri} is missing; restore it, or drop the function",
                    primary.name()
                ))
            };
            let found = primary.home.storage.stat(uri).await.and_then(|meta| meta.ok_or_else(missing));
            deferrals.absorb(item.change.group, Some(&item.change.label()), found)?;
        }
    }
    Ok(())
}
