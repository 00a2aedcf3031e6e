//! What a table's metadata reaches. It is kept beside the inventory, so that no cycle reads a manifest twice.

use super::extras::List;
use crate::digest::{digest, number};
use crate::storage::FileMeta;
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
    /// The files from which the current snapshots hang. Without them, every file counts as current.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub current: Option<Vec<FileId>>,
    /// A digest of the names and versions in a Delta log.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub log_listing: String,
    /// Files that are copied while they are there, and that the current rows do not need.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub optional: Vec<FileId>,
    /// These hold paths, and were missing. If one comes back, it must not be copied as it is.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub lost: BTreeSet<FileId>,
    /// The keys of a plain table's directories whose files list other files.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lists: BTreeMap<String, List>,
    /// Regular expressions for the keys that the patterns in those files match.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub patterns: BTreeSet<String>,
    /// It is the survey of a Delta table's Iceberg metadata.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub companion: Option<Box<Survey>>,
}

impl Survey {
    /// Two surveys of a table with the same one reach the same files.
    pub fn version(&self) -> Vec<String> {
        let own = [&self.basis, &self.table_version, &self.log_listing].map(String::clone);
        own.into_iter().chain(self.companion.iter().flat_map(|it| it.version())).collect()
    }

    /// Gives the files that the current snapshots need, in order, if the survey tells them from the rest.
    pub(super) fn essential(&self) -> Option<Vec<FileId>> {
        let roots = self.current.clone().or((!self.optional.is_empty()).then(Vec::new))?;
        let (mut found, mut unvisited) = (BTreeSet::from_iter(self.needs.iter().copied()), roots);
        while let Some(id) = unvisited.pop() {
            if found.insert(id) {
                unvisited.extend(self.rewritten.get(&id).into_iter().flat_map(|node| &node.needs));
            }
        }
        Some(found.into_iter().collect())
    }
}

impl Format for Survey {
    const NAME: &'static str = "table survey";
    const VERSION: u32 = 2;
    const GZIP: bool = true;
}

/// A rewritten file, as the standby has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub size: u64,
    pub digest: String,
    pub needs: Vec<FileId>,
    /// The version that it was made from, where a file of its name can be overwritten.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source: String,
}

impl Node {
    pub(super) fn source_of(meta: &FileMeta) -> String {
        digest(format!("{} {}", meta.size, meta.version))
    }
}
