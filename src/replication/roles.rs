//! What changes at a site, and in the inventory, when the sites change roles.

use super::definition::{Definition, Subject, markers};
use super::halves::next_number;
use super::inventory::{Inventory, Known, Row, Shard, ShardStore};
use super::scope::Scope;
use crate::fault::{Outcomes, Result};
use crate::metastore::CONNECTIONS;
use crate::site::record::Position;
use crate::site::{DumpNumber, Home, Site};
use crate::tasks::each;

const SHARDS_IN_FLIGHT: usize = 8;

/// Turns the compactor and partition discovery back to what they were at the old primary.
pub async fn unmark(site: &Site, scope: &Scope) -> Result<()> {
    let (metastore, database) = (&site.metastore, site.database());
    let unmarked = |subject: Subject| {
        let before = Definition::new(subject).subject;
        let mut after = before.clone();
        markers::unmark(&mut after);
        (after != before).then_some(after)
    };
    let Some(definition) = metastore.database(database).await.essential()? else { return Ok(()) };
    let mut names = metastore.table_names(database).await.essential()?;
    names.retain(|name| scope.contains(name));
    let altered = each(CONNECTIONS, metastore.tables(database, &names).await?, |(name, table)| async move {
        let alter = async {
            let Some(Subject::Table(mut table)) = unmarked(Subject::Table(table?)) else { return Ok(()) };
            table.set_name(&name);
            metastore.alter_table(database, &name, &table).await
        };
        if let Err(fault) = alter.await.isolate()? {
            tracing::warn!("cannot turn compaction and partition discovery back on for {name}: {fault}");
        }
        Ok(())
    });
    altered.await?;
    match unmarked(Subject::Database(definition)) {
        Some(Subject::Database(definition)) => metastore.alter_database(database, &definition).await.essential(),
        _ => Ok(()),
    }
}

/// Writes the new primary's inventory at the new standby, with the two sites' columns swapped, so nothing is recopied.
pub async fn hand_over(from: &Home, number: DumpNumber, to: &Home, position: &Position) -> Result<Position> {
    let (old, new) = (Inventory::open(from, Some(number)).await?, next_number(to, position).await?);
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
        Ok(Known {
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
