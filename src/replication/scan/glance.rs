//! A first look at the primary, which ends before the scan reads anything.
//!
//! If the scan still finds all that the glance saw, it has missed no row: `docs/architecture.md` has the argument.

use super::listing::{TreeToList, one_tree};
use super::prints::{Print, Prints, Sameness};
use crate::catalog::CONNECTIONS;
use crate::catalog::objects::{Table, TableKind};
use crate::fault::{Fault, Outcomes, Result};
use crate::formats::{self, FileSource};
use crate::replication::definition::check_supported;
use crate::replication::definition::read::identity;
use crate::replication::inventory::{Class, Identity, InventoryEntry};
use crate::replication::pair::Pair;
use crate::site::locations::{Locations, Place, Shape, enclosing};
use crate::storage::Uri;
use crate::tasks::{each, spawn};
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
    pub trees: BTreeMap<String, Option<Fault>>,
    pub prints: Prints,
    /// It has taken in the places that only partitions name. Any other is newer than `as_of`.
    pub is_extended: bool,
}

#[derive(Clone)]
pub struct SeenTable {
    pub identity: Identity,
    pub partitions: Result<Print>,
}

/// A directory to list.
pub struct Sight {
    key: String,
    uri: Uri,
    sameness: Sameness,
}

impl Sight {
    /// `None` for a table whose own metadata names its files: the survey notices one that has gone.
    pub fn of(table: &Table, place: &Place) -> Option<Self> {
        let sameness = match formats::of(table).file_source() {
            FileSource::Listing => Sameness::Content,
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
    /// Of every table in scope. `known` is the inventory, which has the places of partitions that lie elsewhere.
    pub async fn take(pair: &Pair, as_of: AsOf, known: &[InventoryEntry]) -> Result<Self> {
        let (primary, standby, policy) = (&pair.primary, &pair.standby, &pair.policy);
        let mut names = primary.catalog.table_names(primary.database()).await.essential()?;
        names.retain(|name| policy.scope.contains(name));
        // The scan holds a table that cannot be read. One that it can read after all has no print, and is listed late.
        let tables: Vec<Table> =
            primary.catalog.tables(primary.database(), &names).await?.into_values().flatten().collect();

        let [there, back] = [(primary, standby), (standby, primary)].map(|(from, to)| {
            Locations::new(
                &from.home.config,
                &to.home.config,
                policy.copies_files,
                known.iter().flat_map(|known| &known.trees),
            )
        });
        let known: BTreeMap<_, _> = known
            .iter()
            .filter(|known| known.class == Class::Table)
            .map(|known| (known.name.as_str(), known))
            .collect();
        let (mut large, mut small) = (Vec::new(), Vec::new());
        for table in
            tables.iter().filter(|table| policy.copies_files && check_supported(table, true, &policy.trust).is_ok())
        {
            let known = known.get(table.name());
            let trees = known.iter().flat_map(|known| &known.trees).filter(|tree| tree.key.ends_with('/'));
            let earlier = trees.filter_map(|tree| Some(back.at_standby(&tree.key)?.to_string()));
            let locations = table.data_location().map(str::to_owned).into_iter().chain(earlier);
            let sights = locations.filter_map(|at| Sight::of(table, &there.place(&at, Shape::Directory).ok()?));
            if known.is_some_and(|known| known.totals.files > LARGE) { &mut large } else { &mut small }.extend(sights);
        }

        let mut glance = Self { as_of, ..Self::default() };
        let seen = each(CONNECTIONS, &tables, async |table| {
            let names = match table.is_partitioned() {
                true => primary.catalog.partition_names(primary.database(), table.name()).await.isolate()?,
                false => Ok(Vec::new()),
            };
            let seen = SeenTable { identity: identity(table), partitions: names.map(|names| Print::of(&names)) };
            Ok((table.name().to_owned(), seen))
        });
        // A writer can spoil a table's print from its listing until the scan's, so the small ones come last.
        let (seen, ()) = futures::try_join!(seen, glance.list(pair, large))?;
        glance.list(pair, small).await?;
        Ok(Self { tables: seen.into_iter().collect(), ..glance })
    }

    pub fn covers(&self, sight: &Sight) -> bool {
        enclosing(&self.trees, &sight.key).is_some()
    }

    /// Takes in those that it does not cover yet.
    pub async fn list(&mut self, pair: &Pair, mut sights: Vec<Sight>) -> Result<()> {
        sights.sort_by(|first, second| first.key.cmp(&second.key));
        sights.retain(|sight| !self.covers(sight) && self.trees.insert(sight.key.clone(), None).is_none());
        let listed = each(pair.policy.parallelism, sights, |Sight { key, uri, sameness }| {
            let entries = one_tree(pair.primary.home.storage.clone(), Arc::new(TreeToList::bare(key.clone(), uri)));
            let prints = entries.try_fold(Prints::default(), move |mut prints, listed| {
                prints.add(&listed.key, &listed.stamp.meta, sameness);
                std::future::ready(Ok(prints))
            });
            spawn(async move { Ok((key, prints.await.isolate()?)) })
        });
        for (key, prints) in listed.await? {
            self.trees.insert(key, prints.map(|prints| self.prints.merge(prints)).err());
        }
        Ok(())
    }
}
