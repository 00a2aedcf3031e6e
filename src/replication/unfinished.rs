//! Makes the tables whose load never finished safe to write, before their site is promoted.

use super::acid::Directory;
use super::halves::next_number;
use super::inventory::{Inventory, Known, Rewrite, Row, Shard, ShardStore};
use super::locations::{Locations, enclosing};
use super::pair::Target;
use super::trash::{Bin, Mover};
use crate::fault::{Outcomes, Result};
use crate::lock::Guard;
use crate::site::record::{Position, Record};
use crate::tasks::each;
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};

/// The transactional tables, by the keys of their trees.
type Tables<'a> = BTreeMap<String, &'a Known>;

/// Shows what has replaced a table's old files, and moves the other copies to the trash. Half a base would hide rows.
pub async fn resolve(target: &Target, guard: &Guard<Record>, position: &Position) -> Result<()> {
    let (standby, [first, second]) = (&target.standby, &target.policy.sites);
    let mut inventory = Inventory::open(standby, position.inventory).await?;
    let unsettled: Vec<_> = inventory.files.iter().filter(|shard| shard.digests.is_none()).collect();
    if unsettled.is_empty() {
        return Ok(());
    }
    let number = next_number(standby, position).await?;
    guard.update(|record| record.position.dumps = number).await?;
    let primary = if first.name == standby.name() { second } else { first };
    let locations =
        Locations::new(primary, &standby.config, true, inventory.objects.iter().flat_map(|known| &known.trees));
    let (store, mover, bin) =
        (ShardStore::at(standby), Mover::new(standby), Bin::new(standby, false, number, Timestamp::now()));
    let tables = transactional(&inventory.objects);
    // A pass of its own, since a base in a later shard can make readers need the rows of an earlier one.
    let marks = show_replacements(target, &tables, &unsettled).await?;
    let is_shown = |row: &Row| {
        beyond_mark(&tables, &row.key)
            .is_some_and(|(table, last)| marks.get(table.name.as_str()).is_some_and(|mark| last <= *mark))
    };
    let mut files = Rewrite::new(&store, number, &inventory.files);
    for shard in unsettled {
        let rows: Vec<Row> = store.read(shard).await?.into_iter().filter(|row| row.unpublished).collect();
        let placed =
            || rows.iter().filter(|row| !is_shown(row)).filter_map(|row| Some((row, locations.at_standby(&row.key)?)));
        let moved =
            each(target.policy.parallelism, placed().filter(|(row, _)| !row.key.ends_with('/')), async |(row, uri)| {
                guard.lease().check()?;
                let Some(meta) = standby.storage.stat(&uri).await?.filter(|meta| *meta == row.standby.meta) else {
                    return Ok(());
                };
                mover.rename(&uri, &meta, &bin.file(&row.key)).await.map(drop)
            });
        moved.await.essential()?;
        let directories =
            placed().filter_map(|(row, uri)| if row.key.ends_with('/') { Some(uri) } else { uri.parent() });
        let directories: BTreeSet<_> =
            directories.filter(|uri| uri.path().rsplit('/').next().and_then(Directory::parse).is_some()).collect();
        for directory in directories {
            standby.storage.at(&directory)?.remove_directory(&directory).await.essential()?;
        }
        for row in &rows {
            files.set(&row.key, is_shown(row).then(|| Row::new(&row.key, None, row.standby.clone()))).await?;
        }
    }
    inventory.files = files.finish().await?;
    standby.storage.save(&Inventory::uri(standby, number), &inventory).await?;
    guard.update(|record| record.position.inventory = Some(number)).await.map(drop)
}

/// Gives each table the write ids of the directories that have replaced its old ones, and returns its new mark.
/// Without them it cannot be read, and its next writes would get ids that those directories hide.
async fn show_replacements<'a>(
    target: &Target,
    tables: &Tables<'a>,
    shards: &[&Shard],
) -> Result<BTreeMap<&'a str, i64>> {
    let (standby, store) = (&target.standby, ShardStore::at(&target.standby));
    let mut due = BTreeMap::<_, i64>::new();
    for shard in shards {
        for row in store.read(shard).await?.iter().filter(|row| !row.unpublished && row.primary.is_none()) {
            if let Some((table, last)) = beyond_mark(tables, &row.key) {
                let mark = due.entry((table.name.as_str(), table.write_id)).or_default();
                *mark = last.max(*mark);
            }
        }
    }
    for (&(name, since), &mark) in &due {
        if let Err(fault) =
            standby.metastore.advance_write_ids(standby.database(), name, since, mark).await.isolate()?
        {
            tracing::warn!("do not write to {name} before its write ids reach {mark}: {fault}");
        }
    }
    Ok(due.into_iter().map(|((name, _), mark)| (name, mark)).collect())
}

fn transactional(objects: &[Known]) -> Tables<'_> {
    let tables = objects.iter().filter(|known| known.kind.is_some_and(|kind| kind.is_transactional()));
    tables.flat_map(|table| table.trees.iter().map(move |tree| (tree.key.clone(), table))).collect()
}

/// The table that holds `key` in a directory above its mark, and that directory's last write id.
fn beyond_mark<'a>(tables: &Tables<'a>, key: &str) -> Option<(&'a Known, i64)> {
    let last = Directory::above(key)?.last;
    let (&table, _) = enclosing(tables, key)?;
    (last > table.write_id).then_some((table, last))
}
