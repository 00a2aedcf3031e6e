//! What a site's files and catalog tell about it when its record is lost.

use crate::catalog::CONNECTIONS;
use crate::catalog::objects::Object;
use crate::fault::{Kind, Outcomes, Result};
use crate::replication::definition::markers;
use crate::replication::inventory::Class;
use crate::replication::inventory::Inventory;
use crate::site::{DumpNumber, Home, Site};
use crate::storage::Entry;
use crate::tasks::each;
use futures::TryStreamExt;

/// Gives the newest index that a site has.
pub async fn last_inventory(site: &Home) -> Result<Option<DumpNumber>> {
    let directory = site.layout.inventory();
    let newer = async |last: Option<DumpNumber>, entry: Entry| {
        let is_index = |number: &DumpNumber| Inventory::uri(site, *number) == directory.join(&entry.path);
        Ok(last.max(DumpNumber::leading(&entry.path).filter(is_index)))
    };
    site.storage.list(&directory).try_fold(None, newer).await.essential()
}

/// Making a site with no record the standby would undo any promotion that its record held.
pub async fn check_never_promoted(site: &Site) -> Result<()> {
    let Some(number) = last_inventory(&site.home).await? else { return Ok(()) };
    let mut members = site.matching_databases().await?;
    if site.domain().is_estate()
        && let Ok(inventory) = Inventory::open(&site.home, Some(number)).await.sound()?
    {
        members.retain(|name| inventory.entry(Class::Database, name).is_some());
    }
    let unmarked = each(CONNECTIONS, members, async |member| {
        let found = site.database(&member).await.essential()?;
        Ok(found.filter(|found| found.parameter(markers::TARGET_FOR).is_none()).map(|_| member))
    });
    if site.table_names(&Vec::from_iter(unmarked.await?.into_iter().flatten())).await?.all()?.is_empty() {
        return Ok(());
    }
    Err(Kind::RecordConflict.because(format!(
        "site {0} has lost its record, and may be the primary, since it was a standby once and is no longer marked as one; \
         if applications write to {0}, run `requeen failover --promote {0} --forced --accept-data-loss`, \
         and otherwise delete the policy, and make it again with a new, empty replicationDir for that site",
        site.name()
    )))
}
