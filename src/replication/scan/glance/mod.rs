//! A first look at the primary, which ends before the scan reads anything.
//!
//! If the scan still finds all that the glance saw, it has missed no row: `docs/architecture.md` has the argument.

mod fingerprints;
mod witness;

pub use witness::Witness;

use super::listing::{TreeToList, one_tree};
use crate::catalog::CONNECTIONS;
use crate::catalog::objects::{Stored, Table, TableKind};
use crate::fault::{Fault, Kind, Outcomes, Result};
use crate::formats::{self, FileSource};
use crate::replication::definition::check_supported;
use crate::replication::definition::read::{Found, identity};
use crate::replication::inventory::{Class, Identity, InventoryEntry};
use crate::replication::pair::Pair;
use crate::site::locations::{Locations, Place, Shape, enclosing};
use crate::storage::Uri;
use crate::tasks::{each, spawn};
use fingerprints::{Fingerprint, Fingerprints, Sameness};
use futures::TryStreamExt;
use jiff::Timestamp;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A table with more files than a listing has in a page.
const LARGE: u64 = 1000;

/// When a scan began, and the primary's event id then.
pub type AsOf = (Timestamp, Option<i64>);

#[derive(Clone, Default)]
pub struct Glance {
    pub as_of: AsOf,
    pub tables: BTreeMap<String, SeenTable>,
    /// The trees that were listed, each with why that failed, if it did.
    trees: BTreeMap<String, Option<Fault>>,
    fingerprints: Fingerprints,
    /// It has taken in the places that only partitions name. Any other is newer than `as_of`.
    pub is_extended: bool,
}

#[derive(Clone)]
pub struct SeenTable {
    identity: Identity,
    place: (TableKind, Option<String>),
    partitions: Result<Fingerprint>,
}

fn place(table: &Table) -> (TableKind, Option<String>) {
    (table.kind(), table.location().map(str::to_owned))
}

impl SeenTable {
    /// Without ids, two tables of one second have one identity, so a swap of them shows only in where they lie.
    pub fn is(&self, now: &Found) -> bool {
        now.identity == self.identity && now.definition.table().is_some_and(|table| place(table) == self.place)
    }

    /// `names` are all of the table's partitions now. It fails if the glance could not list them.
    pub fn has_lost_partitions(&self, names: &[String]) -> Result<bool> {
        Ok(!self.partitions.as_ref().map_err(Fault::clone)?.is_within(names))
    }
}

/// Why a table is deferred when something that the glance saw has gone.
pub fn rows_may_have_moved(what: &str) -> Fault {
    Kind::Changed.because(format!("{what} during the scan, so rows may have moved unseen; it is tried again"))
}

/// A directory to list.
pub struct GlanceTarget {
    key: String,
    uri: Uri,
    sameness: Sameness,
}

impl GlanceTarget {
    /// A table whose own metadata names its files has none, since the survey notices one that has gone.
    pub fn of(table: &Table, place: &Place) -> Option<Self> {
        let sameness = match formats::of(table).file_source() {
            FileSource::Listing => Sameness::Content,
            FileSource::WriteIds if place.primary.scheme.is_object_store() => Sameness::Content,
            FileSource::WriteIds => Sameness::Name,
            FileSource::Metadata => return None,
        };
        (table.kind() != TableKind::View && place.tree.key.ends_with('/')).then(|| Self {
            key: place.tree.key.clone(),
            uri: place.primary.clone(),
            sameness,
        })
    }
}

impl Glance {
    /// Looks at every table in scope. The inventory has the places of partitions that lie elsewhere.
    pub async fn take(pair: &Pair, as_of: AsOf, inventory: &[InventoryEntry]) -> Result<Self> {
        let (primary, standby, policy) = (&pair.primary, &pair.standby, &pair.policy);
        let mut names = primary.catalog.table_names(primary.database()).await.essential()?;
        names.retain(|name| policy.scope.contains(name));
        // The scan defers a table that cannot be read. One that it can read after all has no fingerprint, and is listed late.
        let tables: Vec<Table> =
            primary.catalog.tables(primary.database(), &names).await?.into_values().flatten().collect();

        let [there, back] = [(primary, standby), (standby, primary)].map(|(from, to)| {
            Locations::new(
                &from.home.config,
                &to.home.config,
                policy.copies_files,
                inventory.iter().flat_map(|entry| &entry.trees),
            )
        });
        let entries: BTreeMap<_, _> = inventory
            .iter()
            .filter(|entry| entry.class == Class::Table)
            .map(|entry| (entry.name.as_str(), entry))
            .collect();
        let (mut large, mut small) = (Vec::new(), Vec::new());
        for table in
            tables.iter().filter(|table| policy.copies_files && check_supported(table, true, &policy.trust).is_ok())
        {
            let entry = entries.get(table.name());
            let trees = entry.iter().flat_map(|entry| &entry.trees).filter(|tree| tree.key.ends_with('/'));
            let earlier = trees.filter_map(|tree| Some(back.at_standby(&tree.key)?.to_string()));
            let locations = table.data_location().map(str::to_owned).into_iter().chain(earlier);
            let targets = locations.filter_map(|at| GlanceTarget::of(table, &there.place(&at, Shape::Directory).ok()?));
            if entry.is_some_and(|entry| entry.totals.files > LARGE) { &mut large } else { &mut small }.extend(targets);
        }

        let mut glance = Self { as_of, ..Self::default() };
        let seen = each(CONNECTIONS, &tables, async |table| {
            let names = match table.is_partitioned() {
                true => primary.catalog.partition_names(primary.database(), table.name()).await.isolate()?,
                false => Ok(Vec::new()),
            };
            let seen = SeenTable {
                identity: identity(table),
                place: place(table),
                partitions: names.map(|names| Fingerprint::of(&names)),
            };
            Ok((table.name().to_owned(), seen))
        });
        // A writer can spoil a table's fingerprint from its listing until the scan's, so the small ones come last.
        let (seen, ()) = futures::try_join!(seen, glance.list(pair, large))?;
        glance.list(pair, small).await?;
        Ok(Self { tables: seen.into_iter().collect(), ..glance })
    }

    /// A copy that is about to take in more places.
    pub fn extended(&self) -> Self {
        Self { is_extended: true, ..self.clone() }
    }

    pub fn covers(&self, target: &GlanceTarget) -> bool {
        enclosing(&self.trees, &target.key).is_some()
    }

    /// Takes in those that it does not cover yet.
    pub async fn list(&mut self, pair: &Pair, mut targets: Vec<GlanceTarget>) -> Result<()> {
        targets.sort_by(|first, second| first.key.cmp(&second.key));
        targets.retain(|target| !self.covers(target) && self.trees.insert(target.key.clone(), None).is_none());
        let listed = each(pair.policy.parallelism, targets, |GlanceTarget { key, uri, sameness }| {
            let entries = one_tree(pair.primary.home.storage.clone(), Arc::new(TreeToList::bare(key.clone(), uri)));
            let fingerprints = entries.try_fold(Fingerprints::default(), move |mut fingerprints, listed| {
                fingerprints.add(&listed.key, &listed.stamp.meta, sameness);
                std::future::ready(Ok(fingerprints))
            });
            spawn(async move { Ok((key, fingerprints.await.isolate()?)) })
        });
        for (key, fingerprints) in listed.await? {
            self.trees.insert(key, fingerprints.map(|fingerprints| self.fingerprints.merge(fingerprints)).err());
        }
        Ok(())
    }
}
