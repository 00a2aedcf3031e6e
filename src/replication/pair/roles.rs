//! What changes at a site, and in the inventory, when the sites change roles.

use crate::api::replication_state::Finding;
use crate::catalog::CONNECTIONS;
use crate::catalog::objects::Object;
use crate::fault::{Fault, Kind, Outcomes, Result};
use crate::replication::cycle::halves::next_number;
use crate::replication::definition::{Definition, Subject, markers};
use crate::replication::inventory::{Class, Inventory, InventoryEntry, Row, Salvage, Shard, ShardStore};
use crate::replication::policy::scope::Scope;
use crate::site::record::Position;
use crate::site::{DumpNumber, Home, Site};
use crate::storage::Entry;
use crate::tasks::each;
use futures::TryStreamExt;

const SHARDS_IN_FLIGHT: usize = 8;

/// Turns the compactor and partition discovery back to what they were at the old primary. Gives what was refused.
pub async fn unmark(site: &Site, scope: &Scope) -> Result<Vec<Finding>> {
    let (catalog, database) = (&site.catalog, site.database());
    let unmarked = |subject: Subject| {
        let before = Definition::new(subject).subject;
        let mut after = before.clone();
        markers::unmark(&mut after);
        (after != before).then_some(after)
    };
    let Some(definition) = catalog.database(database).await.essential()? else { return Ok(Vec::new()) };
    let mut names = catalog.table_names(database).await.essential()?;
    names.retain(|name| scope.contains(name));
    let altered = each(CONNECTIONS, catalog.tables(database, &names).await?, |(name, table)| async move {
        let alter = async {
            let Some(Subject::Table(mut table)) = unmarked(Subject::Table(table?)) else { return Ok(()) };
            table.set_name(&name);
            catalog.alter_table(database, &name, &table).await
        };
        Ok(alter.await.isolate()?.err().map(|fault| still_marked(name, &fault)))
    });
    let mut refused: Vec<_> = altered.await?.into_iter().flatten().collect();
    if let Some(Subject::Database(definition)) = unmarked(Subject::Database(definition)) {
        let altered = catalog.alter_database(database, &definition).await.isolate()?;
        refused.extend(altered.err().map(|fault| still_marked(database_label(&site.home), &fault)));
    }
    Ok(refused)
}

pub fn still_marked(name: String, fault: &Fault) -> Finding {
    let reason = format!(
        "it keeps the marks of a standby, which turn compaction and partition discovery off, until a cycle can clear them: {fault}"
    );
    Finding { name, reason }
}

pub fn database_label(site: &Home) -> String {
    Class::Database.label(&site.config.database)
}

/// The newest index that a site has, for when its record cannot tell.
pub async fn last_inventory(site: &Home) -> Result<Option<DumpNumber>> {
    let directory = site.layout.inventory();
    let newer = async |last: Option<DumpNumber>, entry: Entry| {
        let is_index = |number: &DumpNumber| Inventory::uri(site, *number) == directory.join(&entry.path);
        Ok(last.max(DumpNumber::leading(&entry.path).filter(is_index)))
    };
    site.storage.list(&directory).try_fold(None, newer).await.essential()
}

/// For a site with no record that is about to be made the standby. If its record held a promotion, that would undo it.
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

/// Writes the new primary's inventory at the new standby, with the two sites' columns swapped, so nothing is recopied.
pub async fn hand_over(from: &Home, number: DumpNumber, to: &Home, position: &Position) -> Result<Position> {
    let (old, new) = (Salvage::of(from, Some(number)).await?.inventory, next_number(to, position).await?);
    let (source, target) = (ShardStore::at(from), ShardStore::at(to));
    let swap = async |shard: &Shard| {
        let swapped = |row: Row| Some(Row::new(&row.key, Some(row.standby), row.primary.filter(|_| !row.unpublished)?));
        let rows: Vec<Row> = source.read(shard).await?.into_iter().filter_map(swapped).collect();
        Ok(if rows.is_empty() { None } else { Some(target.write(new, rows).await?) })
    };
    let swap_all = async |shards: &[Shard]| {
        Result::Ok(each(SHARDS_IN_FLIGHT, shards, &swap).await?.into_iter().flatten().collect())
    };
    let objects = each(SHARDS_IN_FLIGHT, &old.objects, async |known| {
        let (primary, standby, partitions) =
            (known.standby.clone(), known.primary.clone(), swap_all(&known.partitions).await?);
        // A table without transactions may be managed at one site and external at the other.
        let kind = known.kind.filter(|kind| kind.is_transactional());
        // The old primary's metadata may spell a path in another way than new position deletes will, so it is rewritten.
        Ok(InventoryEntry {
            primary,
            standby,
            partitions,
            kind,
            ownership: None,
            recreate: false,
            survey: None,
            ..known.clone()
        })
    });
    let inventory = Inventory { objects: objects.await?, files: swap_all(&old.files).await? };
    to.storage.save(&Inventory::uri(to, new), &inventory).await?;
    Ok(Position { dumps: new, inventory: Some(new), ..Position::default() })
}
