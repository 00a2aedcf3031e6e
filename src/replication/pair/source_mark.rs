//! The properties that Requeen sets on the primary's database.

use super::Pair;
use crate::catalog::objects::{Database, Object};
use crate::fault::{Fault, Outcomes, Result};
use crate::site::Site;

/// With it, Hive itself refuses some changes that break the migration rule.
const SOURCE_FOR: &str = "repl.source.for";
const OURS: &str = "requeen";
const FENCE: [(&str, &str); 2] = [("repl.failover.enabled", "true"), ("repl.failover.endpoint", "SOURCE")];

async fn change(site: &Site, change: impl FnOnce(&mut Database)) -> Result<()> {
    let Some(before) = site.catalog.database(site.database()).await.essential()? else { return Ok(()) };
    let mut after = before.clone();
    change(&mut after);
    if after == before { Ok(()) } else { site.catalog.alter_database(site.database(), &after).await }
}

/// Writes the database's definition back as it is, and gives the refusal that a real change would meet.
pub async fn try_altering(site: &Site) -> Result<Option<Fault>> {
    let Some(same) = site.catalog.database(site.database()).await.essential()? else { return Ok(None) };
    Ok(site.catalog.alter_database(site.database(), &same).await.isolate()?.err())
}

/// An endpoint alone is the mark of Hive's own failover, and stays.
fn lift_fence(database: &mut Database) {
    if database.parameter(FENCE[0].0).is_some() {
        FENCE.iter().for_each(|(key, _)| database.remove_parameter(key));
    }
}

pub async fn set_fence(site: &Site, fenced: bool) -> Result<()> {
    let set = |database: &mut Database| FENCE.iter().for_each(|(key, value)| database.set_parameter(key, value));
    change(site, if fenced { set } else { lift_fence }).await.essential()
}

/// A cycle outside any failover calls this. Our name is in `repl.source.for` while `spec.migration` is set.
pub async fn keep_in_step(pair: &Pair) -> Result<()> {
    let wanted = pair.policy.migration.is_some() && pair.leaves_origin();
    let in_step = change(&pair.primary, |database| {
        // A request that was rolled back may have set these late.
        lift_fence(database);
        match changed(database.parameter(SOURCE_FOR).unwrap_or_default(), wanted).as_deref() {
            None => {}
            Some("") => database.remove_parameter(SOURCE_FOR),
            Some(list) => database.set_parameter(SOURCE_FOR, list),
        }
    });
    if let Err(fault) = in_step.await.isolate()? {
        tracing::warn!("cannot change the database's properties at the primary: {fault}");
    }
    Ok(())
}

fn changed(list: &str, wanted: bool) -> Option<String> {
    let names = || list.split(',').map(str::trim).filter(|name| !name.is_empty());
    let others = names().filter(|name| *name != OURS);
    (names().any(|name| name == OURS) != wanted)
        .then(|| others.chain(wanted.then_some(OURS)).collect::<Vec<_>>().join(","))
}

#[cfg(test)]
mod tests {
    use super::changed;

    #[test]
    fn other_policies_stay_in_the_list() {
        assert_eq!(changed("", true).as_deref(), Some("requeen"));
        assert_eq!(changed("1, 2", true).as_deref(), Some("1,2,requeen"));
        assert_eq!(changed("1,requeen", false).as_deref(), Some("1"));
        assert_eq!((changed("requeen", true), changed("1", false)), (None, None));
    }
}
