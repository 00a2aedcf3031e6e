//! What a scan found, as a dump's manifest, a plan, or a list of differences.

use super::files::FileWork;
use super::focus::Focus;
use super::glance::Glance;
use super::item::Item;
use super::narrowing;
use crate::api::plan::{Plan, PlannedTable};
use crate::api::replication_state::{Changes, Finding};
use crate::digest::{Canonical, digest};
use crate::replication::dump::deferrals::{Deferrals, Group, RetryTarget, SkipReason, Skips};
use crate::replication::dump::{Action, Manifest, ObjectChange};
use crate::replication::inventory::{Class, InventoryEntry};
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// What the cycle after a scout takes over from it.
#[derive(Clone)]
pub struct Scouted {
    pub(super) glance: Arc<Glance>,
    /// The names of the objects that it could not vouch for.
    pub(super) held: BTreeSet<String>,
}

pub struct Scan {
    started: Timestamp,
    event_id: Option<i64>,
    items: Vec<Item>,
    files: FileWork,
    busy: BTreeSet<Group>,
    pub(super) deferrals: Deferrals,
    /// It says nothing of the objects outside its focus.
    is_partial: bool,
    /// Those objects, as the inventory has them.
    pub(super) others: Vec<Item>,
    pub(super) glance: Option<Arc<Glance>>,
}

impl Scan {
    pub(super) fn new(
        started: Timestamp,
        event_id: Option<i64>,
        items: Vec<Item>,
        files: FileWork,
        deferrals: Deferrals,
    ) -> Self {
        let busy = items.iter().filter(|item| item.has_work()).map(|item| item.change.group);
        let busy = busy.chain(files.groups.iter().copied()).collect();
        Self { started, event_id, items, files, busy, deferrals, is_partial: false, others: Vec::new(), glance: None }
    }

    pub(super) fn limit_to(&mut self, focus: &Focus, others: &[&InventoryEntry]) {
        self.is_partial = focus.completes.is_none();
        for known in others.iter().filter(|known| known.class == Class::Table) {
            let known = InventoryEntry { trees: Vec::new(), partitions: Vec::new(), ..(*known).clone() };
            let change = ObjectChange { next: known.clone(), ..ObjectChange::default() };
            self.others.push(Item { known: Some(known), change, ..Item::default() });
        }
        for Item { known, change: ObjectChange { next, .. }, .. } in self.items.iter_mut().filter(|_| self.is_partial) {
            next.peak =
                known.as_ref().map(InventoryEntry::most_held).filter(|most| most.max(next.totals) != next.totals);
        }
    }

    /// From a scout: where a cycle has to look to make its start the recovery point. `None` for everywhere.
    pub fn findings(&self) -> Option<Focus> {
        let focus = narrowing::findings(&self.items, |item| self.deferrals.has(item.change.group))?;
        let held = self.items.iter().filter(|item| self.deferrals.has(item.change.group)).flat_map(Item::names);
        Some(Focus {
            completes: Some(Scouted { glance: self.glance.clone()?, held: held.cloned().collect() }),
            ..focus
        })
    }

    pub fn skips(&self) -> Skips {
        let waiting: BTreeSet<_> =
            self.items.iter().filter(|item| item.awaits_scan).map(|item| item.change.group).collect();
        let skip_reason = |item: &Item| match self.deferrals.skip_reason(item.change.group) {
            _ if waiting.contains(&item.change.group) => Some(SkipReason::AwaitsScan),
            held => held.or(item.shortfall.as_ref().map(|_| SkipReason::Lasting)),
        };
        self.items.iter().filter_map(|item| Some((RetryTarget::of(&item.change.next), skip_reason(item)?))).collect()
    }

    /// The objects that a load would touch.
    pub(super) fn changed(&self) -> impl Iterator<Item = &Item> {
        self.undeferred().filter(|item| self.busy.contains(&item.change.group))
    }

    pub(super) fn undeferred(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| !self.deferrals.has(item.change.group))
    }

    /// The tables of which the standby has lost a rewritten file.
    pub(super) fn to_survey_afresh(&self) -> BTreeSet<String> {
        let groups: BTreeSet<_> =
            self.items.iter().filter(|item| item.lost_rewritten).map(|item| item.change.group).collect();
        self.items
            .iter()
            .filter(|item| groups.contains(&item.change.group))
            .map(|item| item.name().to_owned())
            .collect()
    }

    pub fn unprotected(&self) -> Vec<Finding> {
        let finding = |item: &Item| {
            let name = item.change.label();
            let held = self.deferrals.finding(item.change.group, &name);
            held.or_else(|| Some(Finding { name, reason: item.shortfall.clone()? }))
        };
        self.items.iter().filter_map(finding).collect()
    }

    /// A cycle on a few events leaves other troubles to its retries, but these would never end.
    fn unsupported(&self) -> Vec<Finding> {
        let held = self.items.iter().filter(|item| self.deferrals.is_unsupported(item.change.group));
        held.filter_map(|item| self.deferrals.finding(item.change.group, &item.change.label())).collect()
    }

    fn changes(&self) -> Changes {
        let mut all = Changes::default();
        self.changed().for_each(|item| all += item.change.changes);
        all
    }

    pub fn manifest(&self) -> Manifest {
        let change = |item: &Item| ObjectChange {
            quarantines: item.foreign.count > 0,
            trashes: item.change.trashes || item.change.changes.partitions_dropped > 0,
            ..item.change.clone()
        };
        Manifest {
            started: self.started,
            event_id: self.event_id,
            objects: self.changed().map(change).collect(),
            file_batches: self.files.batches,
            staged: self.files.staged.clone(),
            deferrals: self.deferrals.all(),
            unprotected: if self.is_partial { self.unsupported() } else { self.unprotected() },
            is_partial: self.is_partial,
            batch_weights: self.files.weights.clone(),
            changes: self.changes(),
        }
    }

    pub fn plan(&self) -> Plan {
        let planned = |item: &Item| {
            let change = &item.change;
            let action = match (change.action, &change.present) {
                (Action::Keep, _) if change.changes == Changes::default() && change.advance_from.is_none() => {
                    return None;
                }
                (Action::Keep, _) => "update".into(),
                (Action::Create, _) => "create".into(),
                (Action::Alter, Some(name)) if name != item.name() => format!("rename from {name}"),
                (Action::Alter, _) => "alter".into(),
                (Action::Replace, _) => "replace".into(),
                (Action::Drop, _) => "drop".into(),
            };
            Some(PlannedTable { name: item.name().to_owned(), action, changes: change.changes })
        };
        let tables = self.changed().filter(|item| item.class() == Class::Table).filter_map(planned).collect();
        Plan { changes: self.changes(), tables }
    }

    pub fn event_id(&self) -> Option<i64> {
        self.event_id
    }

    /// What the primary holds, for each object. `None` for one that is being written, or that changed under the scan.
    fn versions(&self) -> BTreeMap<String, Option<String>> {
        let version = |item: &Item| {
            let (next, deferrals) = (&item.change.next, self.deferrals.of([item.change.group]));
            let is_written = item.views[0].as_ref().is_some_and(|view| !view.ids.open.is_empty());
            match deferrals.is_empty() {
                _ if is_written || deferrals.iter().any(|deferral| deferral.passing) => None,
                true => Some(format!("{} {} {}", next.primary.canonical(), next.write_id, item.content)),
                false => Some("held".to_owned()),
            }
        };
        let live = self.items.iter().filter(|item| item.change.action != Action::Drop);
        let mut versions = BTreeMap::new();
        for item in live {
            // A table and a function may have one label, and a change of either counts.
            let other = versions.remove(&item.change.label()).unwrap_or(Some(String::new()));
            versions.insert(item.change.label(), other.zip(version(item)).map(|(other, own)| other + &own));
        }
        versions
    }

    pub fn digest(&self) -> String {
        digest(self.versions().canonical())
    }

    /// The objects that are not at rest since an earlier scan.
    pub fn changed_since(&self, earlier: &Scan) -> Vec<String> {
        let (now, before) = (self.versions(), earlier.versions());
        let names: BTreeSet<&String> = now.keys().chain(before.keys()).collect();
        names
            .into_iter()
            .filter(|name| now.get(*name) != before.get(*name) || now.get(*name) == Some(&None))
            .cloned()
            .collect()
    }

    /// The objects that differ at the standby, apart from those that are `excused`.
    pub fn unloaded(&self, is_excused: impl Fn(&str) -> bool) -> Vec<String> {
        self.differences().into_iter().map(|finding| finding.name).filter(|name| !is_excused(name)).collect()
    }

    pub fn differences(&self) -> Vec<Finding> {
        let finding = |item: &Item| {
            let pointer = item.pointer.as_ref().map(|text| format!("it points at the primary: {text}"));
            let reasons: Vec<_> = [pointer, item.differences.summary()].into_iter().flatten().collect();
            (!reasons.is_empty()).then(|| Finding { name: item.change.label(), reason: reasons.join("; ") })
        };
        self.undeferred().filter_map(finding).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::Kind;
    use crate::replication::dump::deferrals::Deferral;
    use crate::replication::inventory::Identity;
    use crate::storage::FileMeta;

    #[test]
    fn the_digest_of_a_cut_keeps_its_value() {
        let mut items = ["orders", "busy", "refused"].map(|name| Item::new(Class::Table, name));
        let next = &mut items[0].change.next;
        next.primary.identity = Identity { id: Some(4), create_time: 9 };
        (next.primary.stamp, next.write_id) = (FileMeta::new(0, "a.b".into()).into(), 3);
        assert_eq!(format!("{:?}", next.primary), next.primary.canonical());
        items[0].content = 77;
        let deferrals = Deferrals::default();
        for (index, kind) in [(1, Kind::Changed), (2, Kind::Refused)] {
            items[index].change.group = Group(index);
            deferrals.add(Deferral::new(Group(index), None, kind.because("")));
        }
        let scan = Scan::new(Timestamp::UNIX_EPOCH, None, items.into(), FileWork::default(), deferrals);
        assert_eq!(digest(format!("{:?}", scan.versions())), scan.digest());
        assert_eq!(scan.digest(), "1a655d06a53e7321efb18e65");
    }
}
