//! Keeps a load from removing files that another database at the standby needs.
//!
//! The journal is written before this looks at the neighbours, for the reason that `check/adopted.rs` gives.

use crate::fault::Result;
use crate::replication::dump::{FileAction, FileChange};
use crate::replication::inventory::InventoryEntry;
use crate::replication::load::context::Load;
use crate::replication::neighbours::{self, Places};
use crate::site::locations::{Locations, enclosing};
use crate::tasks::each;
use futures::TryStreamExt;
use std::collections::{BTreeMap, BTreeSet};

/// Finds the files that this database lets go of, and that another one reaches.
pub struct Sparing<'a> {
    load: &'a Load<'a>,
    /// The trees of the new inventory, each with whether an Iceberg or Delta table has it.
    reached: BTreeMap<String, bool>,
    /// The trees of the old inventory, each with its key.
    before: BTreeMap<String, &'a str>,
    /// This maps a key to its place at the primary.
    back: Locations,
    /// Whether the primary may still have each tree or file that this database lets go of.
    at_primary: BTreeMap<String, bool>,
    /// They are read once the primary is seen to have kept something that this database lets go of.
    neighbours: Option<Places>,
    pub spared_files: u64,
}

impl<'a> Sparing<'a> {
    pub fn new(load: &'a Load<'a>, objects: &[InventoryEntry]) -> Self {
        let mut reached = BTreeMap::new();
        for entry in objects {
            entry.trees.iter().for_each(|tree| *reached.entry(tree.key.clone()).or_default() |= entry.survey.is_some());
        }
        let trees = load.inventory.objects.iter().flat_map(|entry| &entry.trees);
        let before = trees.clone().map(|tree| (tree.key.clone(), tree.key.as_str())).collect();
        let standby = &load.standby().home.config;
        let back = Locations::new(standby, load.target().policy.peer(&standby.name), true, trees);
        Self { load, reached, before, back, at_primary: BTreeMap::new(), neighbours: None, spared_files: 0 }
    }

    /// Gives the changes without the removals of such files.
    pub async fn sift<'c>(&mut self, changes: &'c [FileChange]) -> Result<Vec<&'c FileChange>> {
        let released = |change: &'c FileChange| match &change.action {
            FileAction::Remove { file, .. } if !self.load.is_deferred(change) => {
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
        if self.neighbours.as_ref().is_none_or(|places| places.unread().is_some()) {
            self.look(released.values().map(|(_, lost)| lost)).await?;
        }
        let is_needed = |change: &&FileChange| {
            let Some(((file, lost), places)) = released.get(&change.key).zip(self.neighbours.as_ref()) else {
                return false;
            };
            let why = match places.unread() {
                _ if places.has(file) => "another database at the standby reaches it",
                Some(_) if self.at_primary.get(lost) != Some(&false) => "a database that cannot be read may reach it",
                _ => return false,
            };
            tracing::debug!(%file, "spared: {why}");
            true
        };
        let (spared, rest): (Vec<_>, _) = changes.iter().partition(is_needed);
        self.spared_files += spared.iter().filter(|change| !change.key.ends_with('/')).count() as u64;
        Ok(rest)
    }

    /// Asks the primary about what is new among `lost`, and reads the neighbours when it first has kept some of that.
    async fn look(&mut self, lost: impl Iterator<Item = &String>) -> Result<()> {
        let unasked: BTreeSet<_> = lost.filter(|key| !self.at_primary.contains_key(*key)).collect();
        let answers =
            each(self.load.parallelism(), unasked, async |key| Ok((key.clone(), self.may_be_kept(key).await)));
        let answers = answers.await?;
        if self.neighbours.is_none() && answers.iter().any(|(_, is_kept)| *is_kept) {
            let places = self.neighbours.insert(neighbours::reached(self.load.target()).await?);
            if let Some(fault) = places.unread() {
                tracing::warn!(
                    "files that this database no longer uses, and that the primary may still have, stay where they are, \
                     since another database may use them: {fault}"
                );
            }
        }
        self.at_primary.extend(answers);
        Ok(())
    }

    /// What the primary has deleted, no other table has rows in either.
    async fn may_be_kept(&self, key: &str) -> bool {
        let Some((pair, uri)) = self.load.sites.pair().zip(self.back.at_standby(key)) else { return true };
        let is_there = match key.ends_with('/') {
            true => pair.primary.storage().list(&uri).try_any(async |entry| !entry.is_directory()).await,
            false => pair.primary.storage().stat(&uri).await.map(|meta| meta.is_some()),
        };
        is_there.unwrap_or(true)
    }
}
