//! The files that a load staged and could not swap in. A later one takes them from there, and not from the primary.

use crate::fault::{Outcomes, Result};
use crate::site::{DumpNumber, Home};
use crate::storage::format::Format;
use crate::storage::{FileMeta, Uri};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const MOST_FILES: usize = 100_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Spares {
    files: BTreeMap<String, Spare>,
}

#[derive(Serialize, Deserialize)]
pub struct Spare {
    /// The version of which it is a copy.
    pub primary: FileMeta,
    pub uri: Uri,
    pub meta: FileMeta,
}

impl Format for Spares {
    const NAME: &'static str = "spare files";
    const VERSION: u32 = 1;
    const GZIP: bool = true;
}

fn uri(standby: &Home, load: DumpNumber) -> Uri {
    standby.layout.staging().join(format!("{load}/_spares"))
}

impl Spares {
    /// Without the list they are only copied again, so damage to it stops nothing.
    pub async fn open(standby: &Home, load: Option<DumpNumber>) -> Result<Self> {
        let Some(load) = load else { return Ok(Self::default()) };
        Ok(standby.storage.find(&uri(standby, load)).await.sound()?.ok().flatten().unwrap_or_default())
    }

    /// Tells whether there were any.
    pub async fn save(&self, standby: &Home, load: DumpNumber) -> Result<bool> {
        if !self.files.is_empty() {
            standby.storage.save(&uri(standby, load), self).await?;
        }
        Ok(!self.files.is_empty())
    }

    pub fn add(&mut self, key: &str, spare: Spare) {
        if self.files.len() < MOST_FILES {
            self.files.insert(key.to_owned(), spare);
        }
    }

    pub fn of(&self, key: &str, primary: &FileMeta) -> Option<(Uri, FileMeta)> {
        self.files
            .get(key)
            .filter(|spare| spare.primary == *primary)
            .map(|spare| (spare.uri.clone(), spare.meta.clone()))
    }
}
