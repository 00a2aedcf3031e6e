//! One object, as the primary, the standby and the inventory have it.

use crate::catalog::objects::Table;
use crate::fault::Outcomes;
use crate::fault::{Fault, Result};
use crate::replication::definition::read::Found;
use crate::replication::inventory::{Class, InventoryEntry};
use crate::replication::pair::Pair;
use crate::replication::scan::vouching::Vouched;

pub enum AtPrimary {
    Found(Found),
    Unreadable(Fault),
    /// It was dropped, it is out of scope, or only the standby ever had it.
    Absent,
}

impl From<Result<Found>> for AtPrimary {
    fn from(read: Result<Found>) -> Self {
        read.map_or_else(Self::Unreadable, Self::Found)
    }
}

/// Until a rename is loaded, the standby has the object under another name.
pub enum AtStandby {
    Found { name: String, found: Found },
    Unreadable { name: String, fault: Fault },
    Absent,
}

impl AtStandby {
    pub fn new(name: &str, read: Option<Result<Found>>) -> Self {
        match read {
            Some(Ok(found)) => Self::Found { name: name.to_owned(), found },
            Some(Err(fault)) => Self::Unreadable { name: name.to_owned(), fault },
            None => Self::Absent,
        }
    }
}

pub enum InInventory {
    /// The entry describes this object.
    Own(InventoryEntry),
    /// The entry describes an earlier table of this name.
    Predecessor(InventoryEntry),
    Absent,
}

pub struct Matched {
    class: Class,
    /// It is the primary's name, if the primary has the object.
    name: String,
    primary: AtPrimary,
    standby: AtStandby,
    inventory: InInventory,
    deferred_for: Option<Fault>,
    has_lost_since_glance: bool,
    vouched: Option<Vouched>,
}

impl Matched {
    pub fn new(class: Class, name: &str, primary: AtPrimary, standby: AtStandby, inventory: InInventory) -> Self {
        Self {
            class,
            name: name.to_owned(),
            primary,
            standby,
            inventory,
            deferred_for: None,
            has_lost_since_glance: false,
            vouched: None,
        }
    }

    /// A table that only the glance saw.
    pub fn vanished(name: &str) -> Self {
        Self::new(Class::Table, name, AtPrimary::Absent, AtStandby::Absent, InInventory::Absent)
    }

    pub fn class(&self) -> Class {
        self.class
    }

    pub fn is_table(&self) -> bool {
        self.class == Class::Table
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn standby_name(&self) -> Option<&String> {
        match &self.standby {
            AtStandby::Found { name, .. } | AtStandby::Unreadable { name, .. } => Some(name),
            AtStandby::Absent => None,
        }
    }

    /// Its names at the primary, at the standby and in the inventory.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [Some(&self.name), self.standby_name(), self.entry().map(|entry| &entry.name)].into_iter().flatten()
    }

    pub fn primary(&self) -> Option<&Found> {
        match &self.primary {
            AtPrimary::Found(found) => Some(found),
            AtPrimary::Unreadable(_) | AtPrimary::Absent => None,
        }
    }

    pub fn standby(&self) -> Option<&Found> {
        match &self.standby {
            AtStandby::Found { found, .. } => Some(found),
            AtStandby::Unreadable { .. } | AtStandby::Absent => None,
        }
    }

    pub fn primary_table(&self) -> Option<&Table> {
        self.primary()?.definition.table()
    }

    pub fn standby_table(&self) -> Option<&Table> {
        self.standby()?.definition.table()
    }

    /// The entry that the load replaces, which may be a predecessor's.
    pub fn entry(&self) -> Option<&InventoryEntry> {
        match &self.inventory {
            InInventory::Own(entry) | InInventory::Predecessor(entry) => Some(entry),
            InInventory::Absent => None,
        }
    }

    pub fn own_entry(&self) -> Option<&InventoryEntry> {
        self.entry().filter(|_| !self.has_predecessor())
    }

    pub fn has_predecessor(&self) -> bool {
        matches!(self.inventory, InInventory::Predecessor(_))
    }

    /// Whether it takes another table's name or place.
    pub fn has_moved(&self) -> bool {
        self.has_predecessor() || self.names().any(|name| *name != self.name)
    }

    /// Whether it is certain that the primary no longer has it.
    pub fn is_gone(&self) -> bool {
        matches!(self.primary, AtPrimary::Absent) && !self.is_deferred()
    }

    /// Why it stays as it is.
    pub fn fault(&self) -> Option<&Fault> {
        match (&self.deferred_for, &self.standby, &self.primary) {
            (Some(fault), ..) | (_, AtStandby::Unreadable { fault, .. }, _) | (.., AtPrimary::Unreadable(fault)) => {
                Some(fault)
            }
            _ => None,
        }
    }

    pub fn is_deferred(&self) -> bool {
        self.fault().is_some()
    }

    /// It takes effect if both sites still have the definition that the inventory has.
    pub fn vouch(&mut self, vouched: Option<Vouched>) {
        if vouched.is_some()
            && self.is_table()
            && !self.has_moved()
            && let (AtPrimary::Found(source), AtStandby::Found { found: present, .. }, InInventory::Own(entry)) =
                (&mut self.primary, &mut self.standby, &self.inventory)
            && entry.primary.has_outline(&source.version())
            && entry.standby.has_outline(&present.version())
        {
            source.vouch(entry.primary.clone());
            present.vouch(entry.standby.clone());
            self.vouched = vouched;
        }
    }

    pub fn vouched(&self) -> Option<Vouched> {
        self.vouched
    }

    /// Reads a table's details at both sites.
    pub async fn complete(&mut self, pair: &Pair) -> Result<()> {
        let at_primary = async {
            if let AtPrimary::Found(found) = &mut self.primary
                && let Err(fault) = found.complete(&pair.primary, &self.name).await.isolate()?
            {
                self.primary = AtPrimary::Unreadable(fault);
            }
            Ok(())
        };
        let at_standby = async {
            if let AtStandby::Found { name, found } = &mut self.standby
                && let Err(fault) = found.complete(&pair.standby, name).await.isolate()?
            {
                self.standby = AtStandby::Unreadable { name: name.clone(), fault };
            }
            Ok(())
        };
        futures::try_join!(at_primary, at_standby).map(drop)
    }

    /// This reason takes the place of any earlier one.
    pub fn defer(&mut self, fault: Fault) {
        self.deferred_for = Some(fault);
    }

    /// Something of it that the glance saw has gone, so its rows may have moved unseen.
    pub fn defer_for_loss(&mut self, fault: Fault) {
        self.has_lost_since_glance = true;
        if !self.is_deferred() {
            self.defer(fault);
        }
    }

    pub fn has_lost_since_glance(&self) -> bool {
        self.has_lost_since_glance
    }
}

#[cfg(test)]
impl Matched {
    /// A table that the primary may have, and the inventory may have under the name `recorded`.
    pub fn sample(name: &str, exists: bool, recorded: Option<&str>) -> Self {
        let found = Found::bare(crate::testing::table("s3a://b/t", &[]));
        let entry = recorded.map(|name| InventoryEntry { name: name.into(), ..InventoryEntry::default() });
        let primary = if exists { AtPrimary::Found(found) } else { AtPrimary::Absent };
        Self::new(Class::Table, name, primary, AtStandby::Absent, entry.map_or(InInventory::Absent, InInventory::Own))
    }

    pub fn with_entry(self, entry: InventoryEntry) -> Self {
        Self { inventory: InInventory::Own(entry), ..self }
    }
}
