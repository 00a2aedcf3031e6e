//! Reads the objects of both sites, and pairs them with each other and with the inventory.

use super::identity::{Named, match_tables};
use super::item::Item;
use super::narrowing::Brief;
use crate::fault::{Kind, Outcomes, Result};
use crate::replication::definition::read::{self, Found};
use crate::replication::inventory::{Class, InventoryEntry};
use crate::replication::pair::{Pair, database_missing};
use crate::site::Site;
use std::collections::{BTreeMap, BTreeSet};

/// How often the names are listed again while tables come and go.
const LOOKS: usize = 5;

type Objects = BTreeMap<String, Result<Found>>;

pub struct Catalog {
    /// The database is first.
    pub items: Vec<Item>,
    /// The primary's tables and functions, in scope or not.
    pub names: BTreeSet<String>,
    /// The standby's tables that are none of the policy's business.
    pub bystanders: Vec<String>,
}

/// `events` is the range of the primary's log since the inventory.
pub async fn read(pair: &Pair, brief: &Brief, known: &[InventoryEntry], events: Option<(i64, i64)>) -> Result<Catalog> {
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
    let mut catalog = Catalog { items: Vec::new(), names: BTreeSet::new(), bystanders: Vec::new() };
    let of = |class| {
        known.iter().filter(|known| known.class == class && brief.reads(class, &known.name)).collect::<Vec<_>>()
    };
    // A table of another name is not in focus, and then the log has nothing to tell.
    let events = events.filter(|_| brief.focus.is_none() || brief.reads_all);
    catalog.add(pair, Class::Database, &of(Class::Database), source, present, BTreeMap::new());

    for class in [Class::Table, Class::Function] {
        let known = of(class);
        let in_scope = |name: &String| class != Class::Table || pair.policy.scope.contains(name);
        let is_read = |name: &String| in_scope(name) && brief.reads(class, name);
        let ours: BTreeSet<&String> = known.iter().map(|known| &known.name).collect();
        let at_standby = async {
            let names = if exists { names(standby, class).await? } else { Vec::new() };
            let (mut names, others): (Vec<_>, Vec<_>) =
                names.into_iter().partition(|n| in_scope(n) || ours.contains(n));
            names.retain(|name| brief.reads(class, name));
            Ok((read::objects(standby, class, &names).await?, others))
        };
        let ((source, all, settled), (present, others)) =
            futures::try_join!(steady_objects(primary, class, is_read), at_standby)?;
        let renames = match class {
            Class::Table => identify(primary, &known, &source, events).await?,
            _ => BTreeMap::new(),
        };
        let first = catalog.items.len();
        catalog.add(pair, class, &known, source, present, renames);
        for item in catalog.items[first..].iter_mut().filter(|item| !settled && item.source.is_none()) {
            item.fault
                .get_or_insert(Kind::Changed.because("names kept changing during the scan, so it is not dropped yet"));
        }
        if class == Class::Table {
            hold_hidden(pair, &mut catalog.items[first..], &all).await?;
        }
        catalog.names.extend(all);
        catalog.bystanders.extend(others);
    }
    Ok(catalog)
}

/// A table that a filter has begun to hide would seem dropped, but the metastore still knows it by name.
async fn hold_hidden(pair: &Pair, items: &mut [Item], listed: &[String]) -> Result<()> {
    let (primary, scope) = (&pair.primary, &pair.policy.scope);
    let unlisted = items.iter().filter(|item| item.known.is_some() && scope.contains(item.name()));
    let unlisted: Vec<_> =
        unlisted.map(|item| item.name().to_owned()).filter(|name| listed.binary_search(name).is_err()).collect();
    if unlisted.is_empty() || primary.catalog.filtering().await.is_none() {
        return Ok(());
    }
    let hidden = primary.catalog.tables(primary.database(), &unlisted).await?;
    for item in items.iter_mut().filter(|item| hidden.contains_key(item.name())) {
        item.fault = Some(Kind::Refused.because(format!(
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
        objects.extend(read::objects(site, class, &unread).await?);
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
    known: &[&InventoryEntry],
    source: &Objects,
    events: Option<(i64, i64)>,
) -> Result<BTreeMap<String, String>> {
    let old: Vec<Named> = known.iter().map(|known| (known.name.as_str(), known.primary.identity)).collect();
    let readable = || source.iter().filter_map(|(name, found)| Some((name, found.as_ref().ok()?)));
    let live: Vec<Named> = readable().map(|(name, found)| (name.as_str(), found.identity)).collect();
    let changed = |known: &&InventoryEntry| match source.get(&known.name) {
        Some(Ok(found)) => found.sighting() != known.primary,
        _ => true,
    };
    let events = match events {
        Some((after, until)) if known.iter().any(|known| known.primary.identity.id.is_none() && changed(known)) => {
            primary.catalog.events().name_events(primary.database(), after, until).await?
        }
        _ => None,
    };
    let matches = match_tables(&old, &live, events.as_deref());
    Ok(live.iter().zip(matches).filter_map(|((name, _), at)| Some((name.to_string(), old[at?].0.to_owned()))).collect())
}

impl Catalog {
    fn add(
        &mut self,
        pair: &Pair,
        class: Class,
        known: &[&InventoryEntry],
        source: Objects,
        mut present: Objects,
        origins: BTreeMap<String, String>,
    ) {
        let mut known: BTreeMap<&str, &InventoryEntry> =
            known.iter().map(|known| (known.name.as_str(), *known)).collect();
        let spoken_for: BTreeSet<&String> = origins.values().collect();
        let wanted: BTreeSet<String> = source.keys().cloned().collect();
        for (name, found) in source {
            let mut item = Item::new(class, &name);
            item.source = found.map_err(|fault| item.fault = Some(fault)).ok();
            let before = origins.get(&name).or(Some(&name).filter(|name| !spoken_for.contains(name)));
            if let Some(before) = before {
                item.successor = class == Class::Table && !origins.contains_key(&name);
                item.find(before, known.remove(before.as_str()), &mut present);
            }
            self.items.push(item);
        }
        for (name, known) in known {
            let mut item = Item::new(class, name);
            item.find(name, Some(known), &mut present);
            self.items.push(item);
        }
        for name in present.keys().cloned().collect::<Vec<_>>() {
            if pair.adopts() && !wanted.contains(&name) {
                self.bystanders.extend((class == Class::Table).then_some(name));
                continue;
            }
            let mut item = Item::new(class, &name);
            item.find(&name, None, &mut present);
            self.items.push(item);
        }
    }
}

impl Item {
    fn find(&mut self, name: &str, known: Option<&InventoryEntry>, present: &mut Objects) {
        self.known = known.cloned();
        self.change.known = known.map(|known| known.name.clone());
        let Some(found) = present.remove(name) else { return };
        self.change.present = Some(name.to_owned());
        self.present = found.map_err(|fault| self.fault = Some(fault)).ok();
    }
}
