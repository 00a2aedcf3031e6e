//! Which loads could destroy data, and so wait for a person. Pure.

use super::Scan;
use super::outcome::Outcome;
use crate::api::replication_state::Approval;
use crate::digest::{Canonical, digest};
use crate::replication::dump::Action;
use crate::replication::inventory::Totals;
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
        let stays = |object: &&Outcome| object.change.action != Action::Drop;
        concerns.extend(self.changed().filter(stays).filter_map(|object| lost_partitions(object, limits)));
        if policy.copies_files {
            concerns.extend(lost_files(
                &self.undeferred().chain(&self.untouched).filter(stays).collect::<Vec<_>>(),
                limits,
            ));
        }
        for object in self.changed() {
            concerns.extend(object.evidence.foreign.summary().map(|summary| {
                let told =
                    format!("quarantine someone's changes to {} at site {standby} ({summary})", object.change.label());
                (told, format!("{} {}", object.change.label(), object.evidence.foreign.sum))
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
        let recorded =
            || self.undeferred().chain(&self.untouched).filter(|object| object.is_table() && object.before.is_some());
        let dropped: Vec<_> =
            recorded().filter(|object| object.change.action == Action::Drop).map(Outcome::name).collect();
        let (count, all, first) = (dropped.len() as u64, recorded().count() as u64, dropped.first()?);
        is_mass(count, all, limits.tables, TABLES)
            .then(|| (format!("drop {count} of {all} tables, such as {first}"), dropped.join(",")))
    }
}

fn token(inventory: Option<DumpNumber>, concerns: &[Concern]) -> String {
    let losses: Vec<_> = concerns.iter().map(|(_, loss)| loss).collect();
    digest(inventory.canonical() + &losses.canonical())
}

fn before(object: &Outcome) -> Totals {
    object.before.unwrap_or_default()
}

fn concern(object: &Outcome, told: String) -> Concern {
    (told, format!("{} {}", object.change.label(), object.evidence.lost))
}

fn lost_partitions(object: &Outcome, limits: DeleteLimits) -> Option<Concern> {
    let all = before(object).partitions;
    let lost = all.saturating_sub(object.change.next.totals.partitions);
    is_mass(lost, all, limits.partitions, PARTITIONS_OR_FILES)
        .then(|| concern(object, format!("drop {lost} of the {all} partitions of {}", object.name())))
}

/// For each table, or else for the database, whose many small tables may all have been emptied.
fn lost_files(objects: &[&Outcome], limits: DeleteLimits) -> Vec<Concern> {
    let lost = |object: &Outcome| {
        let (before, now) = (before(object), object.change.next.totals);
        // Merging makes few files of many too, and keeps most of their bytes.
        let merged = now.files > 0 && (object.is_compacted || now.bytes * 2 >= before.bytes);
        if merged && limits.files.is_none() { 0 } else { before.files.saturating_sub(now.files) }
    };
    let tables =
        objects.iter().filter(|object| is_mass(lost(object), before(object).files, limits.files, PARTITIONS_OR_FILES));
    let told = |object: &Outcome| {
        format!("remove {} of the {} files of {}", lost(object), before(object).files, object.name())
    };
    let mut concerns: Vec<_> = tables.map(|object| concern(object, told(object))).collect();
    let sum = |count: &dyn Fn(&Outcome) -> u64| objects.iter().fold(0, |sum, object| count(object).wrapping_add(sum));
    let (lost, all) = (sum(&lost), sum(&|object| before(object).files));
    if concerns.is_empty() && limits.files.is_none() && is_mass(lost, all, None, PARTITIONS_OR_FILES) {
        concerns.push((
            format!("remove {lost} of the database's {all} files"),
            sum(&|object| object.evidence.lost).to_string(),
        ));
    }
    concerns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_keeps_its_value() {
        let concerns = ["orders", "a \"b\" 5"].map(|loss| (String::new(), loss.to_owned()));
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
