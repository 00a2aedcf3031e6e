//! The objects that a cycle leaves at their last version, so that one bad table never stops the others.

use crate::api::replication_state::Finding;
use crate::fault::{Fault, Kind, Outcomes, Result};
use crate::replication::inventory::{Class, InventoryEntry};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Objects that share files, or hand a name from one to another, are loaded or deferred together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Group(pub usize);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deferral {
    pub group: Group,
    /// The object at fault, if it is one of the group in particular.
    pub culprit: Option<String>,
    pub reason: String,
    /// Something changed under the cycle, so another may succeed at once.
    pub passing: bool,
    /// It is deferred for what it is. Only the scan that finds this needs to know.
    #[serde(skip)]
    is_unsupported: bool,
}

impl Deferral {
    pub fn new(group: Group, culprit: Option<&str>, fault: Fault) -> Self {
        let passing = !matches!(fault.kind, Kind::Refused | Kind::Unsupported | Kind::Archived);
        let is_unsupported = fault.kind == Kind::Unsupported;
        Self { group, culprit: culprit.map(str::to_owned), passing, is_unsupported, reason: fault.message }
    }
}

/// What a later cycle can be told to look at.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RetryTarget {
    Table(String),
    /// The database and its functions.
    Others,
}

impl RetryTarget {
    pub fn of(object: &InventoryEntry) -> Self {
        if object.class == Class::Table { Self::Table(object.name.clone()) } else { Self::Others }
    }

    pub fn table(&self) -> Option<&str> {
        match self {
            Self::Table(name) => Some(name),
            Self::Others => None,
        }
    }
}

/// Why a cycle did not bring an object up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkipReason {
    Lasting,
    Passing,
    /// Only a scan of everything can show where its rows went.
    AwaitsScan,
}

pub type Skips = Vec<(RetryTarget, SkipReason)>;

/// Clones share one set.
#[derive(Clone, Default)]
pub struct Deferrals(Arc<Mutex<BTreeMap<Group, Vec<Deferral>>>>);

impl Deferrals {
    fn locked(&self) -> MutexGuard<'_, BTreeMap<Group, Vec<Deferral>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps the first reason for each culprit.
    pub fn add(&self, deferral: Deferral) {
        let mut all = self.locked();
        let group = all.entry(deferral.group).or_default();
        if group.iter().all(|earlier| earlier.culprit != deferral.culprit) {
            let Deferral { group: Group(number), culprit, reason, passing, .. } = &deferral;
            tracing::debug!(group = number, culprit, passing, "deferred: {reason}");
            group.push(deferral);
        }
    }

    pub fn extend(&self, deferrals: impl IntoIterator<Item = Deferral>) {
        deferrals.into_iter().for_each(|deferral| self.add(deferral));
    }

    pub fn groups(&self) -> BTreeSet<Group> {
        self.locked().keys().copied().collect()
    }

    /// Turns a failure that concerns only this group into a deferral.
    pub fn absorb<T>(&self, group: Group, culprit: Option<&str>, result: Result<T>) -> Result<Option<T>> {
        Ok(result.isolate()?.map_err(|fault| self.add(Deferral::new(group, culprit, fault))).ok())
    }

    pub fn has(&self, group: Group) -> bool {
        self.locked().contains_key(&group)
    }

    pub fn all(&self) -> Vec<Deferral> {
        self.locked().values().flatten().cloned().collect()
    }

    pub fn of(&self, groups: impl IntoIterator<Item = Group>) -> Vec<Deferral> {
        let (groups, all) = (BTreeSet::from_iter(groups), self.locked());
        groups.iter().filter_map(|group| all.get(group)).flatten().cloned().collect()
    }

    pub fn skip_reason(&self, group: Group) -> Option<SkipReason> {
        let is_passing = self.locked().get(&group)?.iter().any(|deferral| deferral.passing);
        Some(if is_passing { SkipReason::Passing } else { SkipReason::Lasting })
    }

    pub fn is_unsupported(&self, group: Group) -> bool {
        self.locked().get(&group).is_some_and(|deferrals| deferrals.iter().any(|deferral| deferral.is_unsupported))
    }

    pub fn any_passing(&self) -> bool {
        self.all().iter().any(|deferral| deferral.passing)
    }

    /// Why an object of this group is unprotected, if it is.
    pub fn finding(&self, group: Group, name: &str) -> Option<Finding> {
        let all = self.locked();
        let deferrals = all.get(&group)?;
        let deferral =
            deferrals.iter().find(|deferral| deferral.culprit.as_deref() == Some(name)).or(deferrals.first())?;
        let reason = match &deferral.culprit {
            Some(other) if other != name => {
                format!("it shares files or a name with {other}, which is held: {}", deferral.reason)
            }
            _ => deferral.reason.clone(),
        };
        Some(Finding { name: name.to_owned(), reason })
    }
}
