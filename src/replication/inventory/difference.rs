//! Compares two sharded tables, and opens no shard that they share.

use super::shard::{Row, Shard, ShardStore};
use crate::fault::Result;
use futures::StreamExt;
use futures::TryStreamExt;
use futures::stream::{self, LocalBoxStream};
use std::collections::{BTreeSet, VecDeque};

struct Reader<'a> {
    store: &'a ShardStore,
    shards: VecDeque<&'a Shard>,
    rows: VecDeque<Row>,
}

impl Reader<'_> {
    async fn next_key(&mut self) -> Result<Option<String>> {
        while self.rows.is_empty()
            && let Some(shard) = self.shards.pop_front()
        {
            self.rows = self.store.read(shard).await?.into();
        }
        Ok(self.rows.front().map(|row| row.key.clone()))
    }
}

/// Gives each key whose rows differ, in order, with its row in each table.
pub fn differences<'a>(
    tables: [(&'a ShardStore, &'a [Shard]); 2],
) -> LocalBoxStream<'a, Result<(String, [Option<Row>; 2])>> {
    let [first, second] = tables.map(|(_, shards)| BTreeSet::from_iter(shards.iter().map(|shard| &shard.name)));
    joined(tables, &(&first & &second)).try_filter(|(_, rows)| std::future::ready(rows[0] != rows[1])).boxed_local()
}

/// Likewise, with the keys whose rows are equal too.
pub fn all_rows<'a>(
    tables: [(&'a ShardStore, &'a [Shard]); 2],
) -> LocalBoxStream<'a, Result<(String, [Option<Row>; 2])>> {
    joined(tables, &BTreeSet::new())
}

fn joined<'a>(
    tables: [(&'a ShardStore, &'a [Shard]); 2],
    shared: &BTreeSet<&String>,
) -> LocalBoxStream<'a, Result<(String, [Option<Row>; 2])>> {
    let readers = tables.map(|(store, shards)| Reader {
        store,
        shards: shards.iter().filter(|shard| !shared.contains(&shard.name)).collect(),
        rows: VecDeque::new(),
    });
    let next = async |mut readers: [Reader<'a>; 2]| {
        let keys = [readers[0].next_key().await?, readers[1].next_key().await?];
        let Some(key) = keys.into_iter().flatten().min() else { return Ok(None) };
        let rows = readers.each_mut().map(|reader| reader.rows.pop_front_if(|row| row.key == key));
        Ok(Some(((key, rows), readers)))
    };
    stream::try_unfold(readers, next).boxed_local()
}
