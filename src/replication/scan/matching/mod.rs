//! Reads the objects of both sites, and pairs them with each other and with the inventory.

mod matched;
mod pairing;
mod renames;
mod selection;

pub use matched::Matched;
pub use selection::{check_glance, has_lost_track, is_overtaken, needs_all_tables, select};

use super::request::ScanRequest;
use crate::catalog::MOST_CONNECTIONS;
use crate::fault::{Kind, Outcomes, Result};
use crate::replication::definition::read;
use crate::replication::inventory::{Class, InventoryEntry};
use crate::replication::pair::{Pair, database_missing};
use crate::replication::scan::vouching::Vouchers;
use crate::site::Site;
use crate::tasks::each;
use pairing::{Candidates, Objects};
use renames::{Named, match_tables};
use std::collections::{BTreeMap, BTreeSet};

/// How often the names are listed again while tables come and go.
const LOOKS: usize = 5;

pub struct Matches {
    /// The database is first.
    pub objects: Vec<Matched>,
    /// The primary's tables and functions, in scope or not.
    pub names: BTreeSet<String>,
    /// The standby's tables that are none of the policy's business.
    pub bystanders: Vec<String>,
}

/// The tables come without their details, which `complete` adds. `events` is the range of the primary's log since the inventory.
pub async fn read(
    pair: &Pair,
    request: &ScanRequest,
    inventory: &[InventoryEntry],
    events: Option<(i64, i64)>,
) -> Result<Matches> {
    let (primary, standby) = (&pair.primary, &pair.standby);
    let name = [standby.database().to_owned()];
    let (source, present) = futures::try_join!(
        read::objects(primary, Class::Database, &name),
        read::objects(standby, Class::Database, &name)
    )?;
    if source.is_empty() {
        return Err(database_missing(primary));
    }
    let exists = !present.is_empty();
    let entries_of = |class| {
        inventory.iter().filter(|entry| entry.class == class && request.reads(class, &entry.name)).collect::<Vec<_>>()
    };
    // A table of another name is not in focus, and then the log has nothing to tell.
    let events = events.filter(|_| request.focus.is_none() || request.reads_all_tables);
    let (class, entries) = (Class::Database, &entries_of(Class::Database));
    let database = Candidates { class, primary: source, standby: present, entries, origins: BTreeMap::new() };
    let (objects, bystanders) = database.pair(pair.adopts());
    let mut matches = Matches { objects, names: BTreeSet::new(), bystanders };

    let of_class = async |class| {
        let entries = &entries_of(class);
        let in_scope = |name: &String| class != Class::Table || pair.policy.scope.contains(name);
        let is_read = |name: &String| in_scope(name) && request.reads(class, name);
        let ours: BTreeSet<&String> = entries.iter().map(|entry| &entry.name).collect();
        let at_standby = async {
            let names = if exists { names(standby, class).await? } else { Vec::new() };
            let (mut names, others): (Vec<_>, Vec<_>) =
                names.into_iter().partition(|n| in_scope(n) || ours.contains(n));
            names.retain(|name| request.reads(class, name));
            Ok((read::outlines(standby, class, &names).await?, others))
        };
        let ((source, all, settled), (present, others)) =
            futures::try_join!(steady_objects(primary, class, is_read), at_standby)?;
        let origins = match class {
            Class::Table => identify(primary, entries, &source, events).await?,
            _ => BTreeMap::new(),
        };
        let (mut objects, bystanders) =
            Candidates { class, primary: source, standby: present, entries, origins }.pair(pair.adopts());
        for object in objects.iter_mut().filter(|object| !settled && object.is_gone()) {
            object.defer(Kind::Changed.because("names kept changing during the scan, so it is not dropped yet"));
        }
        if class == Class::Table {
            defer_hidden(pair, &mut objects, &all).await?;
        }
        Result::Ok((objects, all, bystanders.into_iter().chain(others)))
    };
    let classes: [_; 2] = futures::try_join!(of_class(Class::Table), of_class(Class::Function))?.into();
    for (objects, names, bystanders) in classes {
        matches.objects.extend(objects);
        matches.names.extend(names);
        matches.bystanders.extend(bystanders);
    }
    Ok(matches)
}

/// Reads the constraints and statistics of the tables that nothing vouches for.
pub async fn complete(pair: &Pair, vouchers: &Vouchers, objects: &mut [Matched]) -> Result<()> {
    objects.iter_mut().for_each(|object| object.vouch(vouchers.get(object.name())));
    let unread = objects.iter_mut().filter(|object| object.is_table() && object.vouched().is_none());
    each(MOST_CONNECTIONS, unread, |object| object.complete(pair)).await.map(drop)
}

/// A table that a filter has begun to hide would seem dropped, but the metastore still knows it by name.
async fn defer_hidden(pair: &Pair, objects: &mut [Matched], listed: &[String]) -> Result<()> {
    let (primary, scope) = (&pair.primary, &pair.policy.scope);
    let unlisted = objects.iter().filter(|object| object.entry().is_some() && scope.contains(object.name()));
    let unlisted: Vec<_> =
        unlisted.map(|object| object.name().to_owned()).filter(|name| listed.binary_search(name).is_err()).collect();
    if unlisted.is_empty() || primary.catalog.filtering().await.is_none() {
        return Ok(());
    }
    let hidden = primary.catalog.tables(primary.database(), &unlisted).await?;
    for object in objects.iter_mut().filter(|object| hidden.contains_key(object.name())) {
        object.defer(Kind::Refused.because(format!(
            "site {}: the metastore's filter hides it; give Requeen's user the right to select from it",
            primary.name()
        )));
    }
    Ok(())
}

async fn names(site: &Site, class: Class) -> Result<Vec<String>> {
    let mut names = match class {
        Class::Function => site.catalog.function_names(site.database()).await,
        _ => site.catalog.table_names(site.database()).await,
    }
    .essential()?;
    names.sort();
    Ok(names)
}

/// A table that is renamed between the listing and the reading would seem dropped, so the names must stand still.
async fn steady_objects(
    site: &Site,
    class: Class,
    in_scope: impl Fn(&String) -> bool,
) -> Result<(Objects, Vec<String>, bool)> {
    let (mut objects, mut listed) = (Objects::new(), names(site, class).await?);
    for _ in 0..LOOKS {
        let unread: Vec<_> = listed.iter().filter(|n| in_scope(n) && !objects.contains_key(*n)).cloned().collect();
        objects.extend(read::outlines(site, class, &unread).await?);
        listed = names(site, class).await?;
        objects.retain(|name, _| listed.binary_search(name).is_ok());
        if listed.iter().filter(|name| in_scope(name)).count() == objects.len() {
            return Ok((objects, listed, true));
        }
    }
    for name in listed.iter().filter(|name| in_scope(name)) {
        objects.entry(name.clone()).or_insert_with(|| Err(Kind::Changed.because("it appeared during the scan")));
    }
    Ok((objects, listed, false))
}

/// The inventory's name of each table that it knows, by its name now.
async fn identify(
    primary: &Site,
    entries: &[&InventoryEntry],
    source: &Objects,
    events: Option<(i64, i64)>,
) -> Result<BTreeMap<String, String>> {
    let old: Vec<Named> = entries.iter().map(|entry| (entry.name.as_str(), entry.primary.identity)).collect();
    let readable = || source.iter().filter_map(|(name, found)| Some((name, found.as_ref().ok()?)));
    let live: Vec<Named> = readable().map(|(name, found)| (name.as_str(), found.identity)).collect();
    let changed = |entry: &&InventoryEntry| match source.get(&entry.name) {
        Some(Ok(found)) => !entry.primary.has_outline(&found.version()),
        _ => true,
    };
    let events = match events {
        Some((after, until)) if entries.iter().any(|entry| entry.primary.identity.id.is_none() && changed(entry)) => {
            primary.catalog.events().name_events(primary.database(), after, until).await?
        }
        _ => None,
    };
    let matches = match_tables(&old, &live, events.as_deref());
    Ok(live.iter().zip(matches).filter_map(|((name, _), at)| Some((name.to_string(), old[at?].0.to_owned()))).collect())
}
