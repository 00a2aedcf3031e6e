//! Reads the inventory's rows as if they were one site's listing.

use crate::fault::Result;
use crate::replication::inventory::{Row, Shard, ShardStore, Stamp, spanning};
use crate::site::locations::contains;
use crate::tasks::ahead;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use std::sync::{Arc, Mutex, PoisonError};

const SHARDS_AHEAD: usize = 8;

#[derive(Clone, Copy)]
pub enum Column {
    Primary,
    Standby,
}

pub struct Recorded {
    store: ShardStore,
    shards: Vec<Shard>,
    column: Column,
    /// The last shard that was read, by index. Many small trees lie in one.
    open: Mutex<Option<(usize, Arc<Vec<Row>>)>>,
}

impl Recorded {
    pub fn new(store: &ShardStore, shards: &[Shard], column: Column) -> Arc<Self> {
        Arc::new(Self { store: store.clone(), shards: shards.to_vec(), column, open: Mutex::default() })
    }

    /// Gives the keys and versions in a tree, in order.
    pub(super) fn below(self: Arc<Self>, tree: String) -> impl Stream<Item = Result<(String, Stamp)>> + Send {
        let column = self.column;
        let shards = spanning(&self.shards, &tree).map(move |index| self.clone().rows(index));
        let listed = move |rows: Arc<Vec<Row>>| {
            let start = rows.partition_point(|row| row.key < tree);
            let within = rows[start..].iter().take_while(|row| contains(&tree, &row.key));
            let stamped = within.filter_map(|row| match column {
                Column::Primary => Some((row.key.clone(), row.primary.clone().filter(|_| !row.unpublished)?)),
                Column::Standby => Some((row.key.clone(), row.standby.clone())),
            });
            stream::iter(stamped.collect::<Vec<_>>()).map(Ok)
        };
        ahead(SHARDS_AHEAD, shards).map_ok(listed).try_flatten()
    }

    async fn rows(self: Arc<Self>, index: usize) -> Result<Arc<Vec<Row>>> {
        let open = || self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, rows)) = open().clone().filter(|(open, _)| *open == index) {
            return Ok(rows);
        }
        let rows = Arc::new(self.store.read(&self.shards[index]).await?);
        *open() = Some((index, rows.clone()));
        Ok(rows)
    }
}
