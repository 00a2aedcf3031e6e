//! What a load removes or overwrites: Requeen's own copies go to the trash, and other people's work to quarantine.

use crate::fault::{Outcomes, Result};
use crate::replication::definition::Definition;
use crate::replication::inventory::Class;
use crate::site::{DumpNumber, Home};
use crate::storage::copier::{Copier, Source};
use crate::storage::format::Format;
use crate::storage::{Entry, Existing, FileMeta, Storage, Uri};
use futures::TryStreamExt;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const TIME: &str = "%Y%m%dT%H%M%SZ";
pub const RENEWED: &str = "_renewed";
pub const FILES: &str = "files";
const DEFINITIONS: &str = "definitions";

/// An object, or some of a table's partitions, as the standby had them.
#[derive(Serialize, Deserialize)]
pub struct Kept {
    pub class: Class,
    pub name: String,
    pub definitions: Vec<Definition>,
}

impl Format for Kept {
    const NAME: &'static str = "kept definition";
    const VERSION: u32 = 1;
    const GZIP: bool = true;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// What is here expires.
    Trash,
    /// What is here stays until a person deletes it.
    Quarantine,
}

impl Area {
    pub fn uri(self, site: &Home) -> Uri {
        match self {
            Self::Trash => site.layout.trash(),
            Self::Quarantine => site.layout.quarantine(),
        }
    }
}

/// Where one load puts things away.
pub struct Trash {
    /// This takes what Requeen wrote.
    pub own: TrashDirectory,
    /// This takes what someone else wrote, and is always in quarantine.
    pub foreign: TrashDirectory,
}

impl Trash {
    pub fn get(&self, foreign: bool) -> &TrashDirectory {
        if foreign { &self.foreign } else { &self.own }
    }
}

/// One load's entry in the trash or in quarantine.
pub struct TrashDirectory {
    pub storage: Storage,
    pub uri: Uri,
}

impl TrashDirectory {
    pub fn new(site: &Home, area: Area, load: DumpNumber, time: Timestamp) -> Self {
        Self { storage: site.storage.clone(), uri: area.uri(site).join(format!("{load}-{}", time.strftime(TIME))) }
    }

    pub fn file(&self, key: &str) -> Uri {
        self.uri.join(FILES).join(key)
    }

    /// Starts its retention afresh, for a load that was finished long after it began.
    pub async fn renew(&self) -> Result<()> {
        if self.storage.at(&self.uri)?.subdirectories(&self.uri).await.essential()?.is_empty() {
            return Ok(());
        }
        self.storage.save_bytes(&self.uri.join(RENEWED), Default::default()).await
    }

    /// `part` tells a table's batches of partitions apart; the object itself has none.
    pub async fn keep(&self, object: usize, part: Option<u32>, kept: &Kept) -> Result<()> {
        let name = part.map_or(format!("{object:08}"), |part| format!("{object:08}-{part:08}"));
        self.storage.save(&self.uri.join(DEFINITIONS).join(name), kept).await
    }

    /// Gives each object's name in the directory, with the names of its batches of partitions.
    pub async fn objects(&self) -> Result<BTreeMap<String, Vec<String>>> {
        let entries: Vec<Entry> = self.storage.list(&self.uri.join(DEFINITIONS)).try_collect().await?;
        let mut objects = BTreeMap::<String, Vec<String>>::new();
        for Entry { path, .. } in entries.into_iter().filter(|entry| !entry.is_directory()) {
            match path.split_once('-') {
                Some((object, _)) => objects.get_mut(object).into_iter().for_each(|parts| parts.push(path.clone())),
                None => drop(objects.insert(path, Vec::new())),
            }
        }
        Ok(objects)
    }

    pub async fn open(&self, name: &str) -> Result<Kept> {
        self.storage.open(&self.uri.join(DEFINITIONS).join(name)).await
    }
}

/// Copies and moves files within one site, whose directories may be on different stores.
pub struct Mover {
    storage: Storage,
    copier: Copier,
}

impl Mover {
    pub fn new(site: &Home) -> Self {
        Self { storage: site.storage.clone(), copier: Copier::default() }
    }

    pub async fn copy(&self, from: &Uri, meta: &FileMeta, to: &Uri) -> Result<FileMeta> {
        if from.scheme.family() == to.scheme.family() {
            return self.storage.at(from)?.copy(from, meta, to).await;
        }
        let source = Source { storage: &self.storage, uri: from, meta };
        self.copier.copy(source, (&self.storage, to), Existing::Replace, &|_| ()).await
    }

    pub async fn rename(&self, from: &Uri, meta: &FileMeta, to: &Uri) -> Result<FileMeta> {
        let store = self.storage.at(from)?;
        if from.scheme.family() == to.scheme.family() {
            return store.rename(from, meta, to).await;
        }
        let meta = self.copy(from, meta, to).await?;
        store.delete(from).await.map(|()| meta)
    }
}
