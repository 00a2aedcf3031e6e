//! Stores the inventory's index. A large one is cut into pages, and a load writes only those that it changes.

use super::shard::{Shard, ShardStore};
use super::{Inventory, InventoryEntry, PageName};
use crate::digest::number;
use crate::fault::Result;
use crate::replication::thresholds;
use crate::site::{DumpNumber, Home};
use crate::storage::format::{self, Format};
use crate::tasks::each;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const PAGES_IN_FLIGHT: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Page {
    objects: Vec<InventoryEntry>,
    files: Vec<Shard>,
}

impl Format for Page {
    const NAME: &'static str = "inventory page";
    const VERSION: u32 = 1;
    const GZIP: bool = true;
}

/// What a page has of an index.
type Slices<'a> = (&'a [InventoryEntry], &'a [Shard]);

type FirstKey<'a> = (Option<&'a String>, Option<&'a String>);

fn first_key<'a>((objects, files): Slices<'a>) -> FirstKey<'a> {
    (objects.first().map(|entry| &entry.name), files.first().map(|shard| &shard.first))
}

/// The keys decide where a page ends, so an entry that comes or goes moves no other page's.
fn cut<T>(items: &[T], key: impl Fn(&T) -> &str) -> impl Iterator<Item = &[T]> {
    let usual = thresholds::get().page_entries;
    items
        .chunk_by(move |_, next| !number(key(next)).is_multiple_of(usual as u64))
        .flat_map(move |run| run.chunks(4 * usual))
}

impl Inventory {
    pub async fn open(standby: &Home, number: Option<DumpNumber>) -> Result<Self> {
        let Some(number) = number else { return Ok(Self::default()) };
        standby.storage.open::<Self>(&Self::uri(standby, number)).await?.with_pages(standby).await
    }

    pub async fn find(standby: &Home, number: DumpNumber) -> Result<Option<Self>> {
        let Some(index) = standby.storage.find::<Self>(&Self::uri(standby, number)).await? else { return Ok(None) };
        index.with_pages(standby).await.map(Some)
    }

    async fn with_pages(mut self, standby: &Home) -> Result<Self> {
        let places = self.pages.iter().map(|page| standby.layout.inventory().join(&page.name));
        let pages = each(PAGES_IN_FLIGHT, places, async |uri| standby.storage.open::<Page>(&uri).await).await?;
        for Page { objects, files } in pages {
            self.objects.extend(objects);
            self.files.extend(files);
        }
        Ok(self)
    }

    pub async fn save(self, standby: &Home, number: DumpNumber) -> Result<Self> {
        self.save_after(&Self::default(), standby, number).await
    }

    /// Uses the pages of `earlier` that have not changed. That one has to be as it is stored.
    pub async fn save_after(self, earlier: &Self, standby: &Home, number: DumpNumber) -> Result<Self> {
        let uri = Self::uri(standby, number);
        if self.objects.len() + self.files.len() <= thresholds::get().page_entries / 2 {
            let whole = Self::new(self.objects, self.files);
            return standby.storage.save(&uri, &whole).await.map(|()| whole);
        }
        let (stored, store) = (earlier.stored_pages(), ShardStore::at(standby));
        let of_objects = cut(&self.objects, |entry| &entry.name).map(|objects| (objects, &[][..]));
        let of_files = cut(&self.files, |shard| &shard.first).map(|files| (&[][..], files));
        let pages = each(PAGES_IN_FLIGHT, of_objects.chain(of_files), async |(objects, files)| {
            let name = match stored.get(&first_key((objects, files))) {
                Some((name, old)) if *old == (objects, files) => name.to_string(),
                _ => {
                    store.save(number, format::encode(&Page { objects: objects.into(), files: files.into() })?).await?
                }
            };
            Ok(PageName { name, objects: objects.len(), files: files.len() })
        });
        let index = Self { pages: pages.await?, ..Self::default() };
        standby.storage.save(&uri, &index).await?;
        Ok(Self { pages: index.pages, ..self })
    }

    fn stored_pages(&self) -> BTreeMap<FirstKey<'_>, (&String, Slices<'_>)> {
        let (mut objects, mut files) = (&self.objects[..], &self.files[..]);
        let pages = self.pages.iter().map_while(|page| {
            let slices = (objects.split_off(..page.objects)?, files.split_off(..page.files)?);
            Some((first_key(slices), (&page.name, slices)))
        });
        pages.collect()
    }
}

/// Remembers the last inventory that was read or written. One that a record has named never changes.
#[derive(Default)]
pub struct Inventories(Mutex<Option<(DumpNumber, Arc<Inventory>)>>);

impl Inventories {
    fn locked(&self) -> MutexGuard<'_, Option<(DumpNumber, Arc<Inventory>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn open(&self, standby: &Home, number: Option<DumpNumber>) -> Result<Arc<Inventory>> {
        let Some(number) = number else { return Ok(Arc::default()) };
        let known = self.locked().clone().filter(|(known, _)| *known == number);
        match known {
            Some((_, inventory)) => Ok(inventory),
            None => Ok(self.remember(number, Inventory::open(standby, Some(number)).await?)),
        }
    }

    pub fn remember(&self, number: DumpNumber, inventory: Inventory) -> Arc<Inventory> {
        self.locked().insert((number, inventory.into())).1.clone()
    }

    pub fn latest(&self) -> Arc<Inventory> {
        self.locked().as_ref().map(|(_, inventory)| inventory.clone()).unwrap_or_default()
    }
}
