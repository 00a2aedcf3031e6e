//! Tells whether recovery points can be rebuilt. What several of them share is looked at once.

use super::archive::{Archive, Places, lost};
use super::definitions::{Definitions, stamps};
use crate::api::replication_state::Finding;
use crate::catalog::BATCH;
use crate::fault::{Outcomes, Result};
use crate::replication::history::Point;
use crate::replication::inventory::{Class, Inventory, InventoryEntry, Lookup, Row, Shard, ShardStore, Stamp};
use crate::replication::policy::Policy;
use crate::site::Site;
use crate::site::locations::contains;
use crate::site::record::Role;
use crate::storage::{FileMeta, Storage, Uri};
use crate::tasks::each;
use futures::TryStreamExt;
use std::collections::{BTreeMap, BTreeSet, HashMap};

const LISTINGS_IN_FLIGHT: usize = 16;

pub struct Inspector<'a> {
    policy: &'a Policy,
    archive: Archive<'a>,
    listed: Listed,
    /// The site has been promoted, so writers may have changed any definition that its inventory has.
    is_written: bool,
    /// What each shard of files lacks: keys, with the words for them.
    files: HashMap<String, Vec<(String, String)>>,
    /// What each version of an object lacks.
    objects: HashMap<String, Option<String>>,
}

#[derive(Default)]
struct Listed {
    places: BTreeSet<Uri>,
    /// A sorted digest of each file's place and version, or of its place and size if it was put away.
    files: Vec<u64>,
}

fn mark(uri: &Uri, size: u64, version: &str) -> u64 {
    Stamp::from(FileMeta::new(size, version.to_owned())).number(&uri.to_string())
}

impl Listed {
    async fn add(&mut self, storage: &Storage, places: Vec<(Uri, bool)>, has_versions: bool) -> Result<()> {
        let marked = |uri: &Uri, meta: &FileMeta| mark(uri, meta.size, if has_versions { &meta.version } else { "" });
        let new: Vec<_> = places.into_iter().filter(|(uri, _)| self.places.insert(uri.clone())).collect();
        let found = each(LISTINGS_IN_FLIGHT, &new, async |(uri, is_directory)| {
            let files: Result<Vec<_>> = match is_directory {
                true => {
                    storage.list(uri).map_ok(|entry| marked(&uri.join(&entry.path), &entry.meta)).try_collect().await
                }
                false => storage.stat(uri).await.map(|meta| meta.iter().map(|meta| marked(uri, meta)).collect()),
            };
            Ok(files.isolate()?.unwrap_or_default())
        });
        self.files.extend(found.await?.into_iter().flatten());
        self.files.sort();
        Ok(())
    }

    async fn add_places(&mut self, storage: &Storage, places: &Places) -> Result<()> {
        self.add(storage, places.0.iter().map(|(key, uri)| (uri.clone(), key.ends_with('/'))).collect(), true).await
    }

    fn has(&self, uri: &Uri, size: u64, version: &str) -> bool {
        self.files.binary_search(&mark(uri, size, version)).is_ok()
    }
}

impl<'a> Inspector<'a> {
    /// It lists the site's files before the trash, so a load that moves one meanwhile does not hide it.
    pub async fn new(policy: &'a Policy, site: &'a Site, oldest: &Point) -> Result<Self> {
        let (now, mut listed) = (Archive::inventory_now(site).await?, Listed::default());
        listed.add_places(site.storage(), &Places::new(policy, &site.home, now.trees())).await?;
        let archive = Archive::open(site, now, oldest).await?;
        listed.add(site.storage(), archive.entries.iter().map(|uri| (uri.clone(), true)).collect(), false).await?;
        let is_written = site.home.read_record().await?.is_some_and(|record| record.role == Role::Primary);
        Ok(Self { policy, archive, listed, is_written, files: HashMap::new(), objects: HashMap::new() })
    }

    /// Gives the objects that cannot be rebuilt as they were at the point.
    pub async fn flaws(&mut self, point: &Point) -> Result<Vec<Finding>> {
        let label = self.archive.site.domain().label();
        Ok(self.look(point).await.sound()?.unwrap_or_else(|fault| vec![Finding { name: label, reason: fault.message }]))
    }

    async fn look(&mut self, point: &Point) -> Result<Vec<Finding>> {
        let site = self.archive.site;
        let (then, store) = (point.open_members(&site.home).await?, point.shards(&site.home));
        let (places, mut flaws) =
            (Places::new(self.policy, &site.home, then.trees().chain(self.archive.now.trees())), BTreeMap::new());
        self.listed.add_places(site.storage(), &places).await?;
        for shard in &then.files {
            if !self.files.contains_key(&shard.name) {
                let lacking = self.lacking_files(&store, shard, &places).await?;
                self.files.insert(shard.name.clone(), lacking);
            }
            for (key, reason) in &self.files[&shard.name] {
                flaws.extend(reaching(&then, key).map(|entry| (entry.label(), reason.clone())));
            }
        }
        for entry in then.objects.iter().filter(|entry| entry.class != Class::Database) {
            let shards = Vec::from_iter(entry.partitions.iter().map(|shard| &shard.name));
            let version = format!("{:?}", (entry.class, &entry.name, &entry.primary, &entry.standby, shards));
            if !self.objects.contains_key(&version) {
                let lacking = match self.is_written {
                    true => self.read_definitions(&store, entry).await.isolate()?.err().map(|fault| fault.message),
                    false => self.lacking_definition(&store, entry).await?,
                };
                self.objects.insert(version.clone(), lacking);
            }
            flaws.extend(self.objects[&version].clone().map(|reason| (entry.label(), reason)));
        }
        Ok(flaws.into_iter().map(|(name, reason)| Finding { name, reason }).collect())
    }

    /// Gives one for each directory that lacks any.
    async fn lacking_files(&self, store: &ShardStore, shard: &Shard, places: &Places) -> Result<Vec<(String, String)>> {
        let (own, mut lacking) = (ShardStore::at(&self.archive.site.home), Vec::<(String, String)>::new());
        let mut now = Lookup::new(&own, &self.archive.now.files);
        for row in store.read(shard).await?.iter().filter(|row| !row.unpublished && !row.key.ends_with('/')) {
            let is_in_place = |stamp: &Stamp| {
                places
                    .of(&row.key, stamp)
                    .is_some_and(|uri| self.listed.has(&uri, stamp.meta.size, &stamp.meta.version))
            };
            let is_put_away = |uri: Uri| stamps(row).any(|stamp| self.listed.has(&uri, stamp.meta.size, ""));
            let directory = |key: &'_ str| key.rsplit_once('/').map(|(directory, _)| directory.to_owned());
            if !(is_in_place(&row.standby)
                || self.archive.put_away(row).any(is_put_away)
                || Archive::versions_in_place(row, now.get(&row.key).await?).any(is_in_place)
                || lacking.last().is_some_and(|(last, _)| {
                    directory(last) == directory(&row.key) && !places.0.contains_key(&row.key)
                }))
            {
                lacking.push((row.key.clone(), lost(places, row)));
            }
        }
        Ok(lacking)
    }

    async fn read_definitions(&self, store: &ShardStore, entry: &InventoryEntry) -> Result<()> {
        let definitions = Definitions::of(&self.archive, entry).await?;
        definitions.object().await?;
        for shard in &entry.partitions {
            for rows in store.read(shard).await?.chunks(BATCH) {
                definitions.partitions(rows, &[]).await?;
            }
        }
        Ok(())
    }

    async fn lacking_definition(&self, store: &ShardStore, entry: &InventoryEntry) -> Result<Option<String>> {
        let now = self.archive.now.entry(entry.class, &entry.name);
        if now.is_some_and(|now| (&now.standby, &now.partitions) == (&entry.standby, &entry.partitions)) {
            return Ok(None);
        }
        let definitions = Definitions::of(&self.archive, entry).await?;
        let is_kept = definitions.is_kept([&entry.standby.stamp, &entry.primary.stamp].into_iter());
        if !is_kept && !definitions.successors().any(|other| definitions.shares_shape(other)) {
            return Ok(Some("its definition of that time is missing".into()));
        }
        let own = ShardStore::at(&self.archive.site.home);
        let mut successors = Vec::from_iter(definitions.successors().map(|other| Lookup::new(&own, &other.partitions)));
        for shard in entry.partitions.iter().filter(|shard| now.is_none_or(|now| !now.partitions.contains(shard))) {
            for row in store.read(shard).await?.iter().filter(|row| !definitions.is_kept(stamps(row))) {
                if !is_still_there(&mut successors, row).await? {
                    return Ok(Some(format!("the definition of its partition {} is missing", row.key)));
                }
            }
        }
        Ok(None)
    }
}

async fn is_still_there(tables: &mut [Lookup<'_>], row: &Row) -> Result<bool> {
    for table in tables {
        if table.get(&row.key).await?.is_some_and(|now| stamps(row).any(|stamp| stamp.same_shape(&now.standby))) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn reaching<'a>(inventory: &'a Inventory, key: &'a str) -> impl Iterator<Item = &'a InventoryEntry> {
    inventory.objects.iter().filter(move |entry| entry.trees.iter().any(|tree| contains(&tree.key, key)))
}
