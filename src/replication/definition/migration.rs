//! The strict-managed migration rule, and the changes at the primary that would break it.

use super::markers;
use super::markers::Converter;
use super::{Definition, Subject};
use crate::catalog::objects::TableKind;
use crate::fault::{Fault, Kind, Result};
use crate::replication::inventory::{InventoryEntry, Ownership};
use crate::replication::policy::Migration;

const AFRESH: &str = "or exclude the table for one cycle, so that it is copied afresh";

impl Ownership {
    fn converts(&self) -> bool {
        !self.in_warehouse && self.location_owner.as_ref() != Some(&self.migration_owner)
    }
}

/// Makes the table external if the recorded owner says so.
pub fn apply(wanted: &Definition, ownership: Option<&Ownership>) -> Definition {
    let mut wanted = wanted.clone();
    if let Subject::Table(table) = &mut wanted.subject
        && ownership.is_some_and(Ownership::converts)
    {
        markers::convert(table, Converter::Rule);
    }
    wanted
}

pub fn is_managed(kind: Option<TableKind>) -> bool {
    kind.is_some_and(|kind| kind == TableKind::Managed || kind.is_transactional())
}

fn owner(name: Option<&str>) -> &str {
    name.unwrap_or("no one")
}

/// Requeen cannot veto a change at the primary, so a refusal holds the table at its last good version.
pub fn guard_table(rule: &Migration, before: &InventoryEntry, now: &InventoryEntry) -> Result<()> {
    let refuse = |reason: String| Err(Kind::Refused.because(reason));
    if before.kind.is_some() && is_managed(before.kind) != is_managed(now.kind) {
        if rule.allow_conversion {
            return Ok(());
        }
        return refuse(
            "it was converted between managed and external; convert it back, or set migration.allowConversion".into(),
        );
    }
    if is_managed(now.kind) && before.name == now.name && before.trees.first() != now.trees.first() {
        return refuse(format!("the managed table was relocated; set its location back, {AFRESH}"));
    }
    let (Some(before), Some(now)) = (&before.ownership, &now.ownership) else { return Ok(()) };
    if before.location_owner != now.location_owner {
        let (before, now) = (owner(before.location_owner.as_deref()), owner(now.location_owner.as_deref()));
        return refuse(format!("the owner of its location changed from {before} to {now}; change it back, {AFRESH}"));
    }
    if before.converts() != now.converts() {
        let (before, now) = (&before.migration_owner, &now.migration_owner);
        return refuse(format!(
            "migration.owner changed from {before} to {now}, which would change the table's type; change it back, {AFRESH}"
        ));
    }
    Ok(())
}

pub fn relocated_partition(name: &str) -> Fault {
    Kind::Refused.because(format!("the managed partition {name} was relocated; set its location back, {AFRESH}"))
}

pub fn guard_new_partition(table: &Ownership, name: &str, location_owner: Option<&str>) -> Result<()> {
    let expected = table.location_owner.as_deref();
    if location_owner == expected {
        return Ok(());
    }
    Err(Kind::Refused.because(format!(
        "the owner of the new partition {name} is {}, and the table's is {}; change the partition's owner",
        owner(location_owner),
        owner(expected)
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_table_outside_the_warehouse_with_another_owner_converts() {
        let converts = |in_warehouse, owner: Option<&str>| {
            Ownership { location_owner: owner.map(Into::into), migration_owner: "hive".into(), in_warehouse }.converts()
        };
        assert!(converts(false, Some("bob")) && converts(false, None));
        assert!(!converts(false, Some("hive")) && !converts(true, Some("bob")) && !converts(true, None));
    }
}
