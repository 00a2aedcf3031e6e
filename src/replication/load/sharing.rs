//! Keeps a load and the other policies' from taking files that the other needs.
//!
//! Each side first shows what it is doing, by its pending dump or its journal, and then looks at the other. So at least
//! one of two that run at once sees the other.

use super::Load;
use crate::fault::{Kind, Result};
use crate::replication::dump::deferrals::Deferral;
use crate::replication::dump::{FileAction, FileChange, ObjectChange};
use crate::replication::inventory::InventoryEntry;
use crate::replication::neighbours::{self, Places};
use crate::site::locations::{Locations, enclosing};
use crate::storage::Uri;
use crate::tasks::each;
use futures::TryStreamExt;
use std::collections::{BTreeMap, BTreeSet};

/// Finds the files that this database lets go of, and that another one reaches.
pub(super) struct Sparing<'a> {
    load: &'a Load<'a>,
    /// The trees of the new inventory, each with whether an Iceberg or Delta table has it.
    reached: BTreeMap<String, bool>,
    /// The trees of the old inventory, each with its key.
    before: BTreeMap<String, &'a str>,
    /// Maps a key to the primary.
    back: Locations,
    asked: BTreeSet<String>,
    /// Read once the primary is seen to have kept something that this database lets go of.
    neighbours: Option<Places>,
    pub spared: u64,
}

impl<'a> Sparing<'a> {
    pub fn new(load: &'a Load<'a>, objects: &[InventoryEntry]) -> Self {
        let mut reached = BTreeMap::new();
        for known in objects {
            known.trees.iter().for_each(|tree| *reached.entry(tree.key.clone()).or_default() |= known.survey.is_some());
        }
        let trees = load.inventory.objects.iter().flat_map(|known| &known.trees);
        let before = trees.clone().map(|tree| (tree.key.clone(), tree.key.as_str())).collect();
        let standby = &load.target.standby.home.config;
        let back = Locations::new(standby, load.target.policy.peer(&standby.name), true, trees);
        Self { load, reached, before, back, asked: BTreeSet::new(), neighbours: None, spared: 0 }
    }

    /// The changes without the removals of such files.
    pub async fn sift<'c>(&mut self, changes: &'c [FileChange]) -> Result<Vec<&'c FileChange>> {
        let released = |change: &'c FileChange| match &change.action {
            FileAction::Remove { file, .. } if !self.load.deferrals.has(change.group) => {
                let lost = match enclosing(&self.reached, &change.key) {
                    None => enclosing(&self.before, &change.key).map_or(change.key.as_str(), |(tree, _)| tree),
                    Some((true, _)) => &change.key,
                    Some((false, _)) => return None,
                };
                Some((&change.key, (&file.uri, lost.to_owned())))
            }
            _ => None,
        };
        let released: BTreeMap<_, _> = changes.iter().filter_map(released).collect();
        if self.neighbours.is_none() {
            let unasked: Vec<_> =
                released.values().map(|(_, key)| key).filter(|key| self.asked.insert(key.to_string())).collect();
            let kept = each(self.load.target.policy.parallelism, unasked, async |key| Ok(self.may_be_kept(key).await));
            if kept.await?.contains(&true) {
                self.neighbours = Some(neighbours::reached(self.load.target).await?);
            }
        }
        let is_needed = |change: &&FileChange| {
            released.get(&change.key).zip(self.neighbours.as_ref()).is_some_and(|((file, _), places)| places.has(file))
        };
        let (spared, rest): (Vec<_>, _) = changes.iter().partition(is_needed);
        self.spared += spared.iter().filter(|change| !change.key.ends_with('/')).count() as u64;
        Ok(rest)
    }

    /// What the primary has deleted, no other table has rows in either.
    async fn may_be_kept(&self, key: &str) -> bool {
        let Some((pair, uri)) = self.load.source.zip(self.back.at_standby(key)) else { return true };
        let is_there = match key.ends_with('/') {
            true => pair.primary.home.storage.list(&uri).try_any(async |entry| !entry.is_directory()).await,
            false => pair.primary.home.storage.stat(&uri).await.map(|meta| meta.is_some()),
        };
        is_there.unwrap_or(true)
    }
}

impl Load<'_> {
    /// Files that the scan found at the standby already, in a place that is new to this database, may be another
    /// policy's. That one may have begun to remove them before it could see this dump.
    pub(super) async fn check_adopted(&self) -> Result<()> {
        let known: BTreeSet<_> = self.inventory.objects.iter().flat_map(|known| &known.trees).collect();
        let adopts = |change: &&ObjectChange| {
            change.next.totals.files > change.changes.files_copied + change.changes.files_moved
                && change.next.trees.iter().any(|tree| !known.contains(tree))
        };
        let trees = || self.undeferred().filter(adopts).flat_map(|change| &change.next.trees);
        let new: BTreeMap<_, _> = trees().filter(|tree| !known.contains(tree)).map(|t| (t.key.clone(), t)).collect();
        let (standby, mut samples) = (self.target.standby, Vec::new());
        let locations = Locations::new(self.target.policy.peer(standby.name()), &standby.home.config, true, trees());
        for batch in (0..self.manifest.file_batches).filter(|_| !new.is_empty()) {
            // A policy lets go of a whole tree at once, so one file tells for its neighbours.
            let mut first = BTreeMap::<&str, (_, Uri)>::new();
            for change in self.file_changes(batch).await?.iter().filter(|change| !change.key.ends_with('/')) {
                if let (FileAction::Note(Some(row)), Some((tree, below))) =
                    (&change.action, enclosing(&new, &change.key))
                    && let Some(uri) = locations.at_standby(&tree.key)
                {
                    first
                        .entry(&tree.key)
                        .or_insert((change.group, uri.join(row.standby.alias.as_deref().unwrap_or(below))));
                }
            }
            samples.extend(first.into_values());
        }
        if samples.is_empty() {
            return Ok(());
        }
        let clearing = neighbours::being_cleared(self.target).await?;
        let checked = each(self.target.policy.parallelism, samples, async |(group, file)| {
            let meta = self.deferrals.absorb(group, None, standby.home.storage.stat(&file).await)?;
            if clearing.has(&file) || meta.is_some_and(|meta| meta.is_none()) {
                let problem =
                    format!("{file} is being removed from the standby, perhaps by another policy; it is copied again");
                self.deferrals.add(Deferral::new(group, None, Kind::Changed.because(problem)));
            }
            Ok(())
        });
        checked.await.map(drop)
    }
}
