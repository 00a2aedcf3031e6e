//! What the standby's other databases reach. Policies know nothing of each other, but their tables can share files.

use super::dump::journal::JOURNAL;
use crate::catalog::objects::Object;
use crate::catalog::{BATCH, CONNECTIONS};
use crate::fault::{Outcomes, Result};
use crate::replication::definition::markers::TARGET_FOR;
use crate::replication::definition::{relocate, relocate_resources, relocate_table};
use crate::replication::dump::{DumpDirectory, METADATA, Manifest};
use crate::replication::inventory::{Inventory, InventoryEntry};
use crate::replication::pair::Target;
use crate::site::locations::{Locations, Shape};
use crate::site::record::{Position, Record, Role};
use crate::site::{Home, database_name};
use crate::storage::Uri;
use crate::tasks::each;
use std::collections::BTreeSet;

/// Directories and files at the standby.
#[derive(Default)]
pub struct Places(BTreeSet<(String, String)>);

impl Places {
    fn add(&mut self, uri: &Uri) {
        self.0.insert((uri.place().to_owned(), uri.path().to_owned()));
    }

    pub fn has(&self, file: &Uri) -> bool {
        let mut upwards = std::iter::successors(Some(file.clone()), Uri::parent);
        upwards.any(|uri| self.0.contains(&(uri.place().to_owned(), uri.path().to_owned())))
    }
}

/// All that the other databases' tables and functions reach, or will once their pending dumps are loaded.
pub async fn reached(target: Target<'_>) -> Result<Places> {
    survey(target, async |neighbour| {
        let mut places = Vec::new();
        let is_told = match neighbour.record.as_ref().filter(|record| record.role == Role::Standby) {
            Some(record) => neighbour.recorded(&record.position, &mut places).await.is_ok_and(|is_all| is_all),
            None => false,
        };
        if !is_told {
            // A database that is dropped meanwhile, or that the user may not read, must not stop this one for ever.
            if let Err(fault) = neighbour.catalogued(&mut places).await.isolate()? {
                tracing::warn!("cannot tell which files the database {} uses: {fault}", neighbour.home.config.database);
            }
        }
        Ok(places)
    })
    .await
}

/// Where another policy's load may be removing files now, having looked at its neighbours already.
pub async fn being_cleared(target: Target<'_>) -> Result<Places> {
    survey(target, async |neighbour| Ok(neighbour.being_cleared().await.unwrap_or_default())).await
}

async fn survey(target: Target<'_>, ask: impl AsyncFn(&Neighbour) -> Result<Vec<Uri>>) -> Result<Places> {
    let (standby, mut places) = (target.standby, Places::default());
    let mut names = standby.catalog.database_names().await.essential()?;
    names.retain(|name| name != standby.database());
    let answers = each(CONNECTIONS, names, async |name| {
        let home = standby.home.beside(&name);
        // Without its record, the catalog still tells. A name that no policy can have is not used as a path.
        let record = match database_name("", &name) {
            Ok(_) => home.read_record().await.unwrap_or_default(),
            Err(_) => None,
        };
        ask(&Neighbour { target, home, record }).await
    });
    answers.await?.iter().flatten().for_each(|uri| places.add(uri));
    Ok(places)
}

/// Another database at the standby. It has a record if its policy has the same `replicationDir`.
struct Neighbour<'a> {
    target: Target<'a>,
    home: Home,
    record: Option<Record>,
}

impl Neighbour<'_> {
    /// False if one of the objects lies under a root that this policy does not name.
    fn locate<'k>(&self, objects: impl Iterator<Item = &'k InventoryEntry> + Clone, places: &mut Vec<Uri>) -> bool {
        let trees = objects.flat_map(|known| &known.trees);
        let locations =
            Locations::new(self.target.policy.peer(self.home.name()), &self.home.config, true, trees.clone());
        let found: Vec<_> = trees.map(|tree| locations.at_standby(&tree.key)).collect();
        places.extend(found.iter().flatten().cloned());
        found.iter().all(Option::is_some)
    }

    /// False if that is not all.
    async fn recorded(&self, position: &Position, places: &mut Vec<Uri>) -> Result<bool> {
        let inventory = Inventory::open(&self.home, position.inventory).await?;
        let pending: Option<Manifest> = match position.pending {
            Some(number) => Some(DumpDirectory::new(&self.home, number).open(METADATA).await?),
            None => None,
        };
        let coming = pending.iter().flat_map(|manifest| &manifest.objects).map(|change| &change.next);
        Ok(self.locate(inventory.objects.iter().chain(coming), places))
    }

    async fn being_cleared(&self) -> Result<Vec<Uri>> {
        let mut places = Vec::new();
        let Some(Position { pending: Some(number), inventory, .. }) = self.record.as_ref().map(|r| &r.position) else {
            return Ok(places);
        };
        let directory = DumpDirectory::new(&self.home, *number);
        if directory.is_marked(JOURNAL).await? {
            let manifest: Manifest = directory.open(METADATA).await?;
            let losing = manifest.objects.iter().filter(|change| change.changes.files_removed > 0);
            let names: BTreeSet<_> = losing.filter_map(|change| change.known.as_ref()).collect();
            let inventory = Inventory::open(&self.home, *inventory).await?;
            self.locate(inventory.objects.iter().filter(|known| names.contains(&known.name)), &mut places);
        }
        Ok(places)
    }

    /// Partitions and functions are read only in a database that is, or was, a replica.
    async fn catalogued(&self, places: &mut Vec<Uri>) -> Result<()> {
        let (catalog, database) = (&self.target.standby.catalog, &self.home.config.database);
        let is_replica = match &self.record {
            Some(record) => record.role == Role::Standby || record.epoch > 1,
            None => catalog.database(database).await?.is_some_and(|found| found.parameter(TARGET_FOR).is_some()),
        };
        let note = &mut |text: &str, _: Shape| {
            places.extend(Uri::parse(text));
            Ok(text.to_owned())
        };
        let names = catalog.table_names(database).await?;
        for mut table in catalog.tables(database, &names).await?.into_values().flatten() {
            relocate_table(&mut table, note)?;
            if is_replica && table.is_partitioned() {
                for names in catalog.partition_names(database, table.name()).await?.chunks(BATCH) {
                    let mut partitions = catalog.partitions(database, table.name(), names).await?;
                    partitions.values_mut().try_for_each(|partition| relocate(partition, note))?;
                }
            }
        }
        for name in if is_replica { catalog.function_names(database).await? } else { Vec::new() } {
            catalog
                .function(database, &name)
                .await?
                .iter_mut()
                .try_for_each(|function| relocate_resources(function, note))?;
        }
        Ok(())
    }
}
