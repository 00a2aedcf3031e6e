//! What a site's files and catalog tell about it when its record is lost.

use crate::catalog::objects::Object;
use crate::fault::{Kind, Outcomes, Result};
use crate::replication::definition::markers;
use crate::replication::inventory::Inventory;
use crate::site::{DumpNumber, Home, Site};
use crate::storage::Entry;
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
    let (catalog, database) = (&site.catalog, site.database());
    let found = catalog.database(database).await.essential()?;
    if found.is_none_or(|found| found.parameter(markers::TARGET_FOR).is_some())
        || last_inventory(&site.home).await?.is_none()
        || catalog.table_names(database).await.essential()?.is_empty()
    {
        return Ok(());
    }
    Err(Kind::RecordConflict.because(format!(
        "site {0} has lost its record, and may be the primary, since it was a standby once and is no longer marked as one; \
         if applications write to {0}, run `requeen failover --promote {0} --forced --accept-data-loss`, \
         and otherwise give it a new, empty replicationDir",
        site.name()
    )))
}
