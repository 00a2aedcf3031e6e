//! Watches the scan's listing of the primary, to tell whether it still has all that the glance saw.

use super::Glance;
use super::fingerprints::{Fingerprints, LaterListing, Sameness};
use crate::fault::{Fault, Result};
use crate::formats::FileSource;
use crate::replication::scan::listing::{Observer, TreeToList, one_tree};
use crate::site::locations::enclosing;
use crate::storage::{Storage, Uri};
use futures::TryStreamExt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub struct Witness {
    glance: Arc<Glance>,
    seen: Arc<Mutex<Seen>>,
}

#[derive(Default)]
struct Seen {
    listing: LaterListing,
    /// These files of plain directories were not in the glance.
    arrivals: Fingerprints,
}

fn locked(seen: &Mutex<Seen>) -> MutexGuard<'_, Seen> {
    seen.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Witness {
    pub fn new(glance: Arc<Glance>) -> Self {
        Self { glance, seen: Arc::default() }
    }

    /// `source` is that of the table whose tree is listed, if it is a table's.
    pub fn observer(&self, source: Option<FileSource>) -> Observer {
        let (glance, seen) = (self.glance.clone(), self.seen.clone());
        Arc::new(move |key, meta| {
            let Seen { listing, arrivals } = &mut *locked(&seen);
            if !glance.fingerprints.meet(listing, key, meta) && source == Some(FileSource::Listing) {
                arrivals.add(key, meta, Sameness::Content);
            }
        })
    }

    /// Once the listing has ended, the directories in `tree` that have lost a file.
    /// It fails if the glance could not list the tree.
    pub fn losses(&self, tree: &str) -> Result<Vec<String>, Fault> {
        if let Some((Err(fault), _)) = enclosing(&self.glance.trees, tree) {
            return Err(fault.clone());
        }
        Ok(self.glance.fingerprints.lacking(&locked(&self.seen).listing, tree).map(str::to_owned).collect())
    }

    /// Gives the directories in which a writer was at work, since the listing had files that the glance did not.
    pub fn busy_directories(&self) -> Vec<String> {
        locked(&self.seen).arrivals.directories().map(str::to_owned).collect()
    }

    /// Lists a busy directory once more, and tells whether it still has all that the scan saw there.
    pub async fn still_has_all(&self, storage: &Storage, directory: &str, uri: Uri) -> Result<bool> {
        let (mut old, mut new) = (LaterListing::default(), LaterListing::default());
        let mut entries = one_tree(storage.clone(), Arc::new(TreeToList::bare(directory.to_owned(), uri)));
        while let Some(file) = entries.try_next().await? {
            self.glance.fingerprints.meet(&mut old, &file.key, &file.stamp.meta);
            locked(&self.seen).arrivals.meet(&mut new, &file.key, &file.stamp.meta);
        }
        let seen = locked(&self.seen);
        Ok(self
            .glance
            .fingerprints
            .lacking(&old, directory)
            .chain(seen.arrivals.lacking(&new, directory))
            .next()
            .is_none())
    }
}
