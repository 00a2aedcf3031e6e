//! The inventory: what was replicated, and its version at each site. It is kept at the standby and never changed in place.

mod difference;
mod join;
pub(super) mod pages;
mod rewrite;
mod salvage;
pub(super) mod shard;

pub use difference::{all_rows, differences};
pub use join::{Join, Live, Lookup, spanning};
pub use pages::Inventories;
pub use rewrite::Rewrite;
pub use salvage::{Salvage, doubt};
pub use shard::{Row, Shard, ShardStore, Stamp};

use crate::api::coverage::Size;
use crate::catalog::Domain;
use crate::catalog::objects::TableKind;
use crate::digest::Canonical;
use crate::site::locations::Tree;
use crate::site::{DumpNumber, Home};
use crate::storage::Uri;
use crate::storage::format::Format;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Inventory {
    pub objects: Vec<InventoryEntry>,
    /// Every file, whichever objects reach it, by key.
    pub files: Vec<Shard>,
    /// A large index is stored as only these, and they have its objects and files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pages: Vec<PageName>,
}

/// Where a page is, and how many of the index's objects and shards it has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageName {
    name: String,
    objects: usize,
    files: usize,
}

impl Format for Inventory {
    const NAME: &'static str = "inventory";
    const VERSION: u32 = 2;
    const GZIP: bool = true;
}

impl Inventory {
    pub fn uri(standby: &Home, number: DumpNumber) -> Uri {
        standby.layout.inventory().join(format!("{number}-index"))
    }

    pub fn new(objects: Vec<InventoryEntry>, files: Vec<Shard>) -> Self {
        Self { objects, files, pages: Vec::new() }
    }

    pub fn entry(&self, class: Class, name: &str) -> Option<&InventoryEntry> {
        self.objects.get(self.objects.binary_search_by_key(&(class, name), |entry| (entry.class, &entry.name)).ok()?)
    }

    pub fn trees(&self) -> impl Iterator<Item = &Tree> + Clone {
        self.objects.iter().flat_map(|entry| &entry.trees)
    }

    /// The names of its pages, shards and surveys.
    pub fn parts(&self) -> impl Iterator<Item = &String> {
        let shards = self.files.iter().chain(self.objects.iter().flat_map(|entry| &entry.partitions));
        let pages = self.pages.iter().map(|page| &page.name);
        pages.chain(shards.map(|shard| &shard.name)).chain(self.objects.iter().flat_map(|entry| &entry.survey))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Class {
    Database,
    #[default]
    Table,
    Function,
}

impl Class {
    /// How findings name an object. It does not tell the class, since a table may be named `function x`.
    pub fn label(self, name: &str) -> String {
        match self {
            Self::Database => format!("database {name}"),
            Self::Table => name.to_owned(),
            Self::Function => format!("function {name}"),
        }
    }

    /// Reads a label back. The result is a guess, for the reason that `label` gives.
    pub fn of_label(label: &str) -> (Self, &str) {
        let named = |class: Self| Some((class, label.strip_prefix(&class.label(""))?));
        named(Self::Database).or_else(|| named(Self::Function)).unwrap_or((Self::Table, label))
    }

    /// Gives the database that an object is, or is in. The `domain` is the standby's.
    pub fn member<'a>(self, domain: &'a Domain, name: &'a str) -> &'a str {
        if self == Self::Database { domain.database(name) } else { domain.locate(name).0 }
    }
}

/// Files that several objects reach in the same way count once.
pub fn size<'a>(objects: impl IntoIterator<Item = &'a InventoryEntry>) -> Size {
    let (mut size, mut counted) = (Size::default(), BTreeSet::new());
    for InventoryEntry { class, totals, trees, .. } in objects {
        size.databases += u64::from(*class == Class::Database);
        size.tables += u64::from(*class == Class::Table);
        size.partitions += totals.partitions;
        if counted.insert(trees) {
            (size.files, size.bytes) = (size.files + totals.files, size.bytes + totals.bytes);
        }
    }
    size
}

/// What stays the same when a table is renamed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub id: Option<i64>,
    pub create_time: i64,
}

/// Which object it is at one site, and the version of its definition there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObjectVersion {
    pub identity: Identity,
    pub stamp: Stamp,
    /// A table's version without its constraints and statistics, if it has some and none is a foreign key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outline: Option<String>,
}

impl ObjectVersion {
    /// Whether this is a table that was read as `bare`, unless its constraints or statistics have changed.
    pub fn has_outline(&self, bare: &Self) -> bool {
        self.identity == bare.identity
            && *self.outline.as_ref().unwrap_or(&self.stamp.meta.version) == bare.stamp.meta.version
    }
}

/// The names in the text are fixed, whatever the types are called.
impl Canonical for ObjectVersion {
    fn canonical(&self) -> String {
        let (Identity { id, create_time }, Stamp { meta, alias }) = (&self.identity, &self.stamp);
        let identity = format!("Identity {{ id: {}, create_time: {create_time} }}", id.canonical());
        let stamp = format!("Stamp {{ meta: {}, alias: {} }}", meta.canonical(), alias.canonical());
        format!("Sighting {{ identity: {identity}, stamp: {stamp} }}")
    }
}

/// What a table held at the primary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub partitions: u64,
    pub files: u64,
    pub bytes: u64,
}

impl Totals {
    pub fn max(self, other: Self) -> Self {
        Self {
            partitions: self.partitions.max(other.partitions),
            files: self.files.max(other.files),
            bytes: self.bytes.max(other.bytes),
        }
    }
}

/// What a dump records about a managed table's directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ownership {
    /// `None` where the store has no owners.
    pub location_owner: Option<String>,
    pub migration_owner: String,
    pub in_warehouse: bool,
}

/// The database, a table or a function that Requeen put at the standby.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InventoryEntry {
    pub class: Class,
    /// Its name at the standby.
    pub name: String,
    pub primary: ObjectVersion,
    pub standby: ObjectVersion,
    /// Its kind at the primary, which is unknown just after a failover.
    pub kind: Option<TableKind>,
    /// A table's own directory comes first.
    pub trees: Vec<Tree>,
    pub partitions: Vec<Shard>,
    pub totals: Totals,
    /// The most that it has held since the last recovery point, if that is more. So many small losses count as one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak: Option<Totals>,
    /// All write ids up to this one are replicated.
    pub write_id: i64,
    pub ownership: Option<Ownership>,
    /// The standby refused to alter it, so it has to be created again.
    pub recreate: bool,
    /// The name of the survey of an Iceberg or Delta table, once all that it describes is at the standby.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub survey: Option<String>,
    /// A load left some of its partitions at an earlier version, so the log does not tell all that it lacks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_behind: bool,
    /// A partition's directory has those of other partitions below it, or could have.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_wide_partition: bool,
}

impl InventoryEntry {
    pub fn label(&self) -> String {
        self.class.label(&self.name)
    }

    pub fn member<'a>(&'a self, domain: &'a Domain) -> &'a str {
        self.class.member(domain, &self.name)
    }

    /// Whether what the standby has is ours, but of no version that the primary is known to have had.
    pub fn is_unfinished(&self) -> bool {
        self.primary.stamp == Stamp::default()
    }

    /// Whether the standby's version is unknown, since the other site had lost or not finished it at a failover.
    pub fn is_unconfirmed(&self) -> bool {
        self.standby.stamp == Stamp::default()
    }

    pub fn most_held(&self) -> Totals {
        self.totals.max(self.peak.unwrap_or_default())
    }
}
