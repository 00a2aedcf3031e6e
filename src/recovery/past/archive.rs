//! What a site has now, and what its loads since a recovery point have noted about undoing themselves.

use crate::fault::{Kind, Outcomes, Result};
use crate::replication::history::Point;
use crate::replication::inventory::{Inventory, Row, Salvage, Stamp};
use crate::replication::load::trash;
use crate::replication::load::undo::{FILES, Removed};
use crate::replication::policy::Policy;
use crate::site::locations::{Locations, Tree, enclosing};
use crate::site::{DumpNumber, Home, Site};
use crate::storage::{Entry, FileMeta, Uri};
use crate::tasks::each;
use futures::TryStreamExt;
use std::collections::BTreeMap;

const NOTES_IN_FLIGHT: usize = 16;

pub struct Archive<'a> {
    pub site: &'a Site,
    pub now: Inventory,
    /// Each version of each removed file, with the index of the entry that took it. They are sorted.
    removed: Vec<(u64, usize)>,
    /// Each is the directory of an entry's files.
    pub(super) entries: Vec<Uri>,
    /// The earlier definitions in each object's folder, the oldest first.
    pub(super) folders: BTreeMap<String, Vec<Uri>>,
}

/// Where the trees that no other holds are at a site, by key.
pub struct Places(pub BTreeMap<String, Uri>);

impl Places {
    pub fn new<'a>(policy: &Policy, site: &Home, trees: impl Iterator<Item = &'a Tree> + Clone) -> Self {
        let (locations, mut places) =
            (Locations::new(policy.peer(site.name()), &site.config, true, trees.clone()), BTreeMap::new());
        for key in std::collections::BTreeSet::from_iter(trees.map(|tree| &tree.key)) {
            if let Some(uri) = locations.at_standby(key).filter(|_| enclosing(&places, key).is_none()) {
                places.insert(key.clone(), uri);
            }
        }
        Self(places)
    }

    pub fn of(&self, key: &str, stamp: &Stamp) -> Option<Uri> {
        enclosing(&self.0, key).map(|(tree, below)| tree.join(stamp.alias.as_deref().unwrap_or(below)))
    }
}

impl<'a> Archive<'a> {
    /// `now` was the site's inventory before this call, so whatever has left it since is in a note.
    pub async fn open(site: &'a Site, now: Inventory, since: &Point) -> Result<Self> {
        let mut archive = Self { site, now, removed: Vec::new(), entries: Vec::new(), folders: BTreeMap::new() };
        let layout = &site.home.layout;
        // A load that named an object may have put away what the point still has. So may any load, after a failover.
        let mut after = Some(since.inventory).filter(|_| since.site == site.name() && since.unprotected.is_none());
        for (layout, is_own) in [(layout.carried(), false), (layout.clone(), true)] {
            let (undo, mut lists) = (layout.undo(), Vec::new());
            let notes: Vec<Entry> = site.storage().list(&undo).try_collect().await?;
            after = after.filter(|_| is_own || notes.is_empty());
            for note in notes.iter().filter(|note| !note.is_directory() && DumpNumber::leading(&note.path) > after) {
                match note.path.split('/').nth(1).unwrap_or_default() {
                    FILES => lists.push(undo.join(&note.path)),
                    folder => archive.folders.entry(folder.to_owned()).or_default().push(undo.join(&note.path)),
                }
            }
            for lists in lists.chunks(NOTES_IN_FLIGHT) {
                // Without a note, its files count as missing.
                let open =
                    async |list| Ok(site.storage().open::<Removed>(list).await.sound()?.unwrap_or_default().entries);
                for (entry, rows) in each(NOTES_IN_FLIGHT, lists, open).await?.into_iter().flatten() {
                    let index = archive.entries.len();
                    archive
                        .removed
                        .extend(rows.iter().flat_map(|row| row.versions(&row.key)).map(|version| (version, index)));
                    archive.entries.push(layout.top().join(entry).join(trash::FILES));
                }
            }
        }
        archive.removed.sort_unstable();
        archive.removed.dedup();
        Ok(archive)
    }

    pub async fn inventory_now(site: &Site) -> Result<Inventory> {
        let record = site.home.read_record().await?;
        let number = record.and_then(|record| record.position.inventory);
        match Inventory::open(&site.home, number).await.sound()? {
            Ok(inventory) => Ok(inventory),
            Err(_) => Ok(Salvage::of(&site.home, number).await?.inventory),
        }
    }

    /// Gives the places to which loads have meant to move this file.
    pub fn put_away(&self, row: &Row) -> impl Iterator<Item = Uri> {
        let entries = |version: u64| {
            let later = &self.removed[self.removed.partition_point(|(other, _)| *other < version)..];
            later.iter().take_while(move |(other, _)| *other == version).map(|(_, index)| *index)
        };
        let indices = std::collections::BTreeSet::from_iter(row.versions(&row.key).into_iter().flat_map(entries));
        indices.into_iter().map(|index| self.entries[index].join(&row.key))
    }

    /// Gives the versions that the file may have in its own place. `now` is its row in today's inventory.
    pub(super) fn versions_in_place<'r>(row: &'r Row, now: Option<&'r Row>) -> impl Iterator<Item = &'r Stamp> {
        let current = now.filter(|now| row.is_same_file(now)).map(|now| &now.standby);
        // The primary's version is this site's, if the point is from before a failover.
        current.into_iter().chain([&row.standby]).chain(&row.primary)
    }

    /// A file that today's inventory has is taken to be there, and its copy checks the version.
    pub async fn file(&self, places: &Places, row: &Row, now: Option<&Row>) -> Result<(Uri, FileMeta)> {
        let storage = self.site.storage();
        for uri in self.put_away(row) {
            if let Some(meta) = storage.stat(&uri).await?.filter(|meta| has_size(row, meta.size)) {
                return Ok((uri, meta));
            }
        }
        for stamp in Self::versions_in_place(row, now) {
            let Some(uri) = places.of(&row.key, stamp) else { continue };
            let is_it = |meta: FileMeta| Stamp::from(meta).number("") == stamp.number("");
            if now.is_some_and(|now| now.standby == *stamp) || storage.stat(&uri).await?.is_some_and(is_it) {
                return Ok((uri, stamp.meta.clone()));
            }
        }
        Err(Kind::Changed.because(lost(places, row)))
    }
}

pub(super) fn has_size(row: &Row, size: u64) -> bool {
    row.primary.iter().chain([&row.standby]).any(|stamp| stamp.meta.size == size)
}

pub(super) fn lost(places: &Places, row: &Row) -> String {
    let name = places.of(&row.key, &row.standby).map_or(row.key.clone(), |uri| uri.to_string());
    format!("{name} is missing or changed, and is not in the trash")
}
