//! One object, as the primary, the standby and the inventory have it, and what the scan learns about it.

use super::focus::Part;
use crate::catalog::objects::{Table, TableKind};
use crate::digest::number;
use crate::fault::Fault;
use crate::formats::Reached;
use crate::formats::transactional::View;
use crate::replication::definition::read::Found;
use crate::replication::dump::{Action, ObjectChange};
use crate::replication::inventory::{Class, InventoryEntry};
use crate::site::locations::Place;
use crate::storage::Uri;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Item {
    pub source: Option<Found>,
    pub present: Option<Found>,
    pub known: Option<InventoryEntry>,
    /// The inventory's entry is for an earlier table of this name.
    pub successor: bool,
    /// It is a materialized view, and the standby drops a table that it reads.
    pub loses_source: bool,
    pub change: ObjectChange,
    /// Where only a part of the database is compared: the keys of its dropped partitions' directories.
    pub vacated: BTreeMap<String, ()>,
    /// What it reaches now.
    pub places: Vec<Place>,
    /// Where only a part of it is in focus: the places to list.
    pub listed: Option<Vec<Place>>,
    /// Where a scout found it to differ.
    pub found: Option<Part>,
    /// What it reached at the standby, by key.
    pub old_trees: Vec<(String, Uri)>,
    /// How readers see it at the primary and the standby, where it is transactional.
    pub views: [Option<View>; 2],
    /// What its metadata reaches, where it is an Iceberg or Delta table.
    pub reached: Option<Arc<Reached>>,
    /// The standby lacks a rewritten file that its last survey counts on.
    pub lost_rewritten: bool,
    /// Why it stays as it is.
    pub fault: Option<Fault>,
    /// It is held because it has lost something that the glance saw.
    pub is_restless: bool,
    /// It is held until a scan of everything shows where its files went.
    pub awaits_scan: bool,
    /// Why it is unprotected, though it is loaded as far as it can be.
    pub shortfall: Option<String>,
    pub differences: Tally,
    /// Someone else's work at the standby that the load would undo.
    pub foreign: Tally,
    /// A sum over its partitions and files at the primary.
    pub content: u64,
    /// A sum over the partitions and files that it loses.
    pub lost: u64,
    /// A text at the standby that names a place at the primary.
    pub pointer: Option<String>,
}

impl Item {
    pub fn new(class: Class, name: &str) -> Self {
        let next = InventoryEntry { class, name: name.to_owned(), ..InventoryEntry::default() };
        Self { change: ObjectChange { next, ..ObjectChange::default() }, ..Self::default() }
    }

    pub fn class(&self) -> Class {
        self.change.next.class
    }

    pub fn name(&self) -> &str {
        &self.change.next.name
    }

    pub fn source_table(&self) -> Option<&Table> {
        self.source.as_ref()?.definition.table()
    }

    pub fn present_table(&self) -> Option<&Table> {
        self.present.as_ref()?.definition.table()
    }

    pub fn is_transactional(&self) -> bool {
        self.change.next.kind.is_some_and(TableKind::is_transactional)
    }

    /// Its inventory entry, unless that describes another table.
    pub fn history(&self) -> Option<&InventoryEntry> {
        self.known.as_ref().filter(|_| !self.successor)
    }

    /// For `files.mode: None`. The inventory goes on saying whose the files copied earlier are.
    pub fn leave_files(&mut self) {
        self.places.clear();
        self.old_trees.clear();
    }

    pub fn lose(&mut self, name: &str) {
        self.lost = self.lost.wrapping_add(number(name));
    }

    pub fn has_work(&self) -> bool {
        let change = &self.change;
        change.action != Action::Keep
            || change.partition_batches > 0
            || change.advance_from.is_some()
            || self.known.as_ref() != Some(&change.next)
    }
}

/// Counts findings in constant memory.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub count: u64,
    first: Option<String>,
    /// Changes whenever the findings or their versions do.
    pub sum: u64,
}

impl Tally {
    pub fn add(&mut self, finding: String, version: &str) {
        self.count += 1;
        self.sum = self.sum.wrapping_add(number(format!("{finding}\0{version}")));
        self.first.get_or_insert(finding);
    }

    pub fn summary(&self) -> Option<String> {
        let first = self.first.as_ref()?;
        Some(if self.count == 1 { first.clone() } else { format!("{first}, and {} more", self.count - 1) })
    }
}
