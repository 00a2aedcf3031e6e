//! Watches the scan's listing of the primary, to tell whether it still has all that the glance saw.

use super::Glance;
use super::fingerprints::LaterListing;
use crate::fault::Fault;
use crate::replication::scan::listing::Observer;
use crate::site::locations::enclosing;
use std::sync::{Arc, Mutex, PoisonError};

pub struct Witness {
    glance: Arc<Glance>,
    listing: Arc<Mutex<LaterListing>>,
}

impl Witness {
    pub fn new(glance: Arc<Glance>) -> Self {
        Self { glance, listing: Arc::default() }
    }

    pub fn observer(&self) -> Observer {
        let (glance, listing) = (self.glance.clone(), self.listing.clone());
        Arc::new(move |key, meta| {
            glance.fingerprints.meet(&mut listing.lock().unwrap_or_else(PoisonError::into_inner), key, meta);
        })
    }

    /// Once the listing has ended, the first directory in `tree` that has lost a file.
    /// It fails if the glance could not list the tree.
    pub fn first_loss(&self, tree: &str) -> Result<Option<String>, Fault> {
        if let Some((Some(fault), _)) = enclosing(&self.glance.trees, tree) {
            return Err(fault.clone());
        }
        let listing = self.listing.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(self.glance.fingerprints.lacking(&listing, tree).next().map(str::to_owned))
    }
}
