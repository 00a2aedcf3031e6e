//! The files of the standby's tables that Requeen did not make.

use super::Context;
use super::item::Item;
use crate::catalog::objects::field::database;
use crate::catalog::objects::{Stored, Table};
use crate::fault::{Kind, Result};
use crate::replication::dump::Action;
use crate::site::{EXTERNAL, WAREHOUSE};
use crate::storage::Uri;

fn location(table: &Table) -> Option<Uri> {
    Uri::parse(table.location()?).ok()
}

/// `bystanders` are the tables that stay, though they are no part of the policy. No file of theirs is taken away.
pub async fn claim_files(context: &Context<'_>, items: &mut [Item], bystanders: &[String]) -> Result<()> {
    let is_stranger = |item: &Item| item.known.is_none() && item.present_table().is_some();
    if !items.iter().any(|item| is_stranger(item) || item.change.action == Action::Drop) {
        return Ok(());
    }
    let (standby, own) = (&context.pair.standby, own_directories(context, &items[0]));
    let others = standby.catalog.tables(standby.database(), bystanders).await?;
    let all_read = others.values().all(Result::is_ok);
    let others: Vec<_> =
        others.iter().filter_map(|(name, table)| Some((name, location(table.as_ref().ok()?)?))).collect();
    let user = |uri: &Uri| others.iter().find(|(_, other)| other.overlaps(uri)).map(|(name, _)| name);
    for item in items {
        if item.change.action == Action::Drop
            && context.pair.policy.copies_files
            && let Some(name) = item.old_trees.iter().find_map(|(_, uri)| user(uri))
        {
            let problem = format!(
                "it should be dropped, but the standby's table {name} uses its files; give that table a copy of them elsewhere"
            );
            item.fault = Some(Kind::Refused.because(problem));
        }
        // A stranger's files go to quarantine with it only where they can be no one else's.
        if is_stranger(item)
            && let Some(uri) = item.present_table().and_then(location).filter(|uri| all_read && user(uri).is_none())
            && own.iter().any(|own| uri.below(own).is_some_and(|below| !below.is_empty()))
            && let Some(key) = context.translator.locations.standby_key(&uri)
        {
            item.old_trees.push((key, uri));
        }
    }
    Ok(())
}

/// Those that the database names, and those that Hive gives it by default.
fn own_directories(context: &Context<'_>, database: &Item) -> Vec<Uri> {
    let standby = &context.pair.standby;
    let named = |id| Uri::parse(database.present.as_ref()?.definition.subject.tree().text(id)?).ok();
    let usual = |root| Some(standby.home.config.root(root)?.join(format!("{}.db", standby.database())));
    let is_shared = |uri: &Uri| standby.home.config.roots.iter().any(|root| root.uri.below(uri).is_some());
    let all = [named(database::LOCATION), named(database::MANAGED_LOCATION), usual(WAREHOUSE), usual(EXTERNAL)];
    all.into_iter().flatten().filter(|uri| !is_shared(uri)).collect()
}
