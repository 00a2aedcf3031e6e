//! Holds each table of which the scan no longer finds all that the glance saw, since its rows may have moved unseen.

use super::focus::Focus;
use super::glance::{Glance, Sight};
use super::item::Item;
use super::prints::Showing;
use super::trees::Trees;
use crate::fault::{Fault, Kind, Result};
use crate::replication::dump::deferrals::{Deferral, Deferrals};
use crate::replication::inventory::Class;
use crate::site::locations::enclosing;
use crate::storage::FileMeta;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

fn unsure(what: &str) -> Fault {
    Kind::Changed.because(format!("{what} during the scan, so rows may have moved unseen; it is tried again"))
}

/// A table that has gone gets an item, so that it is named even if it was never replicated.
pub fn check_tables(glance: &Glance, focus: Option<&Focus>, items: &mut Vec<Item>) {
    let mut by_name = BTreeMap::<String, Vec<usize>>::new();
    for (index, item) in items.iter().enumerate().filter(|(_, item)| item.class() == Class::Table) {
        item.names().for_each(|name| by_name.entry(name.clone()).or_default().push(index));
    }
    for (name, seen) in glance.tables.iter().filter(|(name, _)| focus.is_none_or(|f| f.tables.contains_key(*name))) {
        let mut named = by_name.remove(name).unwrap_or_default();
        let is_there = |item: &Item| {
            item.name() == name
                && item.source.as_ref().map_or(item.fault.is_some(), |now| now.identity == seen.identity)
        };
        if named.iter().any(|index| is_there(&items[*index])) {
            continue;
        }
        if named.is_empty() {
            named.push(items.len());
            items.push(Item::new(Class::Table, name));
        }
        for index in named {
            items[index].is_restless = true;
            items[index].fault.get_or_insert(unsure(&format!("{name} was renamed or dropped")));
        }
    }
}

/// `names` are all of the table's partitions at the primary.
pub fn check_partitions(glance: Option<&Glance>, item: &mut Item, names: &[String]) -> Result<()> {
    let Some(seen) = glance.and_then(|glance| glance.tables.get(item.name())).filter(|_| item.source.is_some()) else {
        return Ok(());
    };
    item.is_restless = !seen.partitions.as_ref().map_err(Fault::clone)?.is_within(names);
    if item.is_restless { Err(unsure("a partition was renamed or dropped")) } else { Ok(()) }
}

/// The directories that the scan is about to list for a table.
pub fn sights(item: &Item) -> impl Iterator<Item = Sight> {
    let places = item.listed.as_ref().unwrap_or(&item.places).iter().filter(|_| item.fault.is_none());
    places.filter_map(|place| Sight::of(item.source_table()?, place))
}

/// Is shown each file of the scan's listing of the primary.
pub struct Witness {
    glance: Arc<Glance>,
    showing: Mutex<Showing>,
}

impl Witness {
    pub fn new(glance: Arc<Glance>) -> Self {
        Self { glance, showing: Mutex::default() }
    }

    pub fn see(&self, key: &str, meta: &FileMeta) {
        self.glance.prints.meet(&mut self.showing.lock().unwrap_or_else(PoisonError::into_inner), key, meta);
    }

    /// Once the listing has ended.
    pub fn check_files(&self, items: &mut [Item], trees: &Trees, deferrals: &Deferrals) {
        let showing = self.showing.lock().unwrap_or_else(PoisonError::into_inner);
        for (key, (place, index)) in &trees.places {
            let (group, label) = (items[*index].change.group, items[*index].change.label());
            if deferrals.has(group) {
                continue;
            }
            if let Some((Some(fault), _)) = enclosing(&self.glance.trees, key) {
                deferrals.add(Deferral::new(group, Some(&label), fault.clone()));
            } else if let Some(directory) = self.glance.prints.lacking(&showing, key).next() {
                let what = format!("a file in {} was removed or replaced", place.primary.join(&directory[key.len()..]));
                let reader = &mut items[trees.owner(directory).map_or(*index, |(owner, _)| owner)];
                reader.is_restless = true;
                deferrals.add(Deferral::new(group, Some(&reader.change.label()), unsure(&what)));
            }
        }
    }
}
