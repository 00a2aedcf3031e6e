//! What a table's metadata reaches. It is kept beside the inventory, so that no cycle reads a manifest twice.

use crate::digest::number;
use crate::storage::format::Format;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// A digest of a file's key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(u64);

impl FileId {
    pub fn of(key: &str) -> Self {
        Self(number(key))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    /// A digest of both sites' roots, on which the rewritten files depend.
    pub basis: String,
    /// Iceberg's pointer, or a digest of Delta's newest checkpoint and commits.
    pub table_version: String,
    /// The primary's directories, each with a final slash, and single files that hold what is reached.
    pub places: BTreeSet<String>,
    pub needs: Vec<FileId>,
    /// Rewritten files that no reader needs.
    pub spare: BTreeSet<FileId>,
    pub rewritten: BTreeMap<FileId, Node>,
}

impl Format for Survey {
    const NAME: &'static str = "table survey";
    const VERSION: u32 = 1;
    const GZIP: bool = true;
}

/// A rewritten file, as the standby has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub size: u64,
    pub digest: String,
    pub needs: Vec<FileId>,
}
