//! Which loads could destroy data, and so wait for a person. Pure.

use super::item::Item;
use super::results::Scan;
use crate::api::replication_state::Approval;
use crate::digest::{Canonical, digest};
use crate::replication::dump::Action;
use crate::replication::inventory::{Class, InventoryEntry, Totals};
use crate::replication::policy::{DeleteLimits, Policy};
use crate::site::DumpNumber;

/// By default a cycle waits when it would remove more than this many, and more than half.
const TABLES: u64 = 10;
const PARTITIONS_OR_FILES: u64 = 50;
const CONCERNS_SHOWN: usize = 3;

fn is_mass(lost: u64, of: u64, limit: Option<u32>, floor: u64) -> bool {
    limit.map_or(lost > floor && lost * 2 > of, |limit| lost > limit.into())
}

/// What a person is told, and what the token depends on.
type Concern = (String, String);

impl Scan {
    /// The token stays the same while the same things would be lost, however the rest of the primary changes.
    pub fn approval(&self, policy: &Policy, inventory: Option<DumpNumber>, standby: &str) -> Option<Approval> {
        let limits = policy.limits;
        let mut concerns: Vec<Concern> = self.dropped_tables(limits).into_iter().collect();
        let stays = |item: &&Item| item.change.action != Action::Drop;
        concerns.extend(self.changed().filter(stays).filter_map(|item| lost_partitions(item, limits)));
        if policy.copies_files {
            concerns
                .extend(lost_files(&self.undeferred().chain(&self.others).filter(stays).collect::<Vec<_>>(), limits));
        }
        for item in self.changed() {
            concerns.extend(item.foreign.summary().map(|summary| {
                let told =
                    format!("quarantine someone's changes to {} at site {standby} ({summary})", item.change.label());
                (told, format!("{} {}", item.change.label(), item.foreign.sum))
            }));
        }
        let told: Vec<_> = concerns.iter().take(CONCERNS_SHOWN).map(|(told, _)| told.as_str()).collect();
        let more = match concerns.len() - told.len() {
            0 => String::new(),
            more => format!("; and likewise for {more} more, which plan lists"),
        };
        (!concerns.is_empty()).then(|| Approval {
            reason: format!("the load would {}{more}", told.join("; ")),
            token: token(inventory, &concerns),
        })
    }

    fn dropped_tables(&self, limits: DeleteLimits) -> Option<Concern> {
        let known = || {
            self.undeferred().chain(&self.others).filter(|item| item.class() == Class::Table && item.known.is_some())
        };
        let dropped: Vec<_> = known().filter(|item| item.change.action == Action::Drop).map(Item::name).collect();
        let (count, all, first) = (dropped.len() as u64, known().count() as u64, dropped.first()?);
        is_mass(count, all, limits.tables, TABLES)
            .then(|| (format!("drop {count} of {all} tables, such as {first}"), dropped.join(",")))
    }
}

fn token(inventory: Option<DumpNumber>, concerns: &[Concern]) -> String {
    let losses: Vec<_> = concerns.iter().map(|(_, loss)| loss).collect();
    digest(inventory.canonical() + &losses.canonical())
}

fn before(item: &Item) -> Totals {
    item.known.as_ref().map(InventoryEntry::most_held).unwrap_or_default()
}

fn concern(item: &Item, told: String) -> Concern {
    (told, format!("{} {}", item.change.label(), item.lost))
}

fn lost_partitions(item: &Item, limits: DeleteLimits) -> Option<Concern> {
    let all = before(item).partitions;
    let lost = all.saturating_sub(item.change.next.totals.partitions);
    is_mass(lost, all, limits.partitions, PARTITIONS_OR_FILES)
        .then(|| concern(item, format!("drop {lost} of the {all} partitions of {}", item.name())))
}

/// For each table, or else for the database, whose many small tables may all have been emptied.
fn lost_files(items: &[&Item], limits: DeleteLimits) -> Vec<Concern> {
    let lost = |item: &Item| {
        let (before, now) = (before(item), item.change.next.totals);
        // Merging, compaction and the expiry of snapshots make few files of many.
        let merged = now.files > 0
            && (item.is_transactional()
                || item.reached.is_some()
                || item.change.next.survey.is_some()
                || now.bytes * 2 >= before.bytes);
        if merged && limits.files.is_none() { 0 } else { before.files.saturating_sub(now.files) }
    };
    let tables = items.iter().filter(|item| is_mass(lost(item), before(item).files, limits.files, PARTITIONS_OR_FILES));
    let told = |item: &Item| format!("remove {} of the {} files of {}", lost(item), before(item).files, item.name());
    let mut concerns: Vec<_> = tables.map(|item| concern(item, told(item))).collect();
    let sum = |count: &dyn Fn(&Item) -> u64| items.iter().fold(0, |sum, item| count(item).wrapping_add(sum));
    let (lost, all) = (sum(&lost), sum(&|item| before(item).files));
    if concerns.is_empty() && limits.files.is_none() && is_mass(lost, all, None, PARTITIONS_OR_FILES) {
        concerns.push((format!("remove {lost} of the database's {all} files"), sum(&|item| item.lost).to_string()));
    }
    concerns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_keeps_its_value() {
        let concerns = ["orders", "a \"b\" 5"].map(|loss| (String::new(), loss.to_owned()));
        assert_eq!(
            digest(format!("{:?}{:?}", Some(DumpNumber(7)), concerns.iter().map(|(_, what)| what).collect::<Vec<_>>())),
            "8c295659507c3851e6734753"
        );
        assert_eq!(token(Some(DumpNumber(7)), &concerns), "8c295659507c3851e6734753");
        assert_eq!(token(None, &concerns), "9fde72a263143810283b400a");
    }

    #[test]
    fn the_default_needs_both_a_number_and_a_majority_and_a_limit_replaces_both() {
        assert!(is_mass(11, 21, None, TABLES));
        assert!(!is_mass(11, 22, None, TABLES));
        assert!(!is_mass(10, 10, None, TABLES));
        assert!(is_mass(2, 1000, Some(1), TABLES));
        assert!(!is_mass(20, 20, Some(20), TABLES));
    }
}
