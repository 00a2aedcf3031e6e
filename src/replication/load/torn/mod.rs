//! The tables that a load left half old and half new.
//!
//! The next load of such a table finishes the swap. If a promotion comes first, it puts the old files back.

mod notes;

pub(super) use notes::{note_removals, note_swaps};

use crate::fault::{Outcomes, Result};
use crate::site::Home;
use crate::storage::format::Format;
use crate::storage::{FileMeta, Uri};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TornTables {
    #[serde(rename = "tears")]
    pub groups: Vec<TornGroup>,
}

impl Format for TornTables {
    const NAME: &'static str = "torn tables";
    const VERSION: u32 = 1;
    const GZIP: bool = true;
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TornGroup {
    /// The labels of the objects that share these files.
    pub objects: BTreeSet<String>,
    /// Where the loads since have put files away, by key. The oldest is first.
    #[serde(rename = "bins")]
    pub trash_directories: Vec<Uri>,
    /// What the whole version has at each key that they may have touched.
    pub files: BTreeMap<String, WholeFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WholeFile {
    pub uri: Uri,
    pub unit: u64,
    /// This is `None` if the whole version has no such file.
    pub meta: Option<FileMeta>,
}

impl TornTables {
    fn uri(standby: &Home) -> Uri {
        standby.layout.inventory().join("torn")
    }

    /// Without this note the tables are still unprotected, so damage to it stops nothing.
    pub async fn open(standby: &Home) -> Result<Self> {
        Ok(standby.storage.find(&Self::uri(standby)).await.sound()?.ok().flatten().unwrap_or_default())
    }

    pub async fn save(&self, standby: &Home) -> Result<()> {
        let uri = Self::uri(standby);
        match self.groups.is_empty() {
            true => standby.storage.at(&uri)?.delete(&uri).await.essential(),
            false => standby.storage.save(&uri, self).await,
        }
    }
}
