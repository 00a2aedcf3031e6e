//! One node's stream of one partition, in batches of whole keys.

use super::connection::{Connection, LARGEST_MESSAGE, Protocol};
use super::messages::{Fetched, Versioned};
use super::node::Node;
use super::store::{Row, Store};
use crate::api::partitions::Partition;
use crate::fault::{Kind, Result};
use bytes::Bytes;

const BYTES_PER_BATCH: usize = 256 << 10;

pub struct Listing<'a> {
    store: &'a Store,
    node: &'a Node,
    partition: Partition,
    /// There is none after the end.
    connection: Option<Connection>,
    /// The first of the next batch.
    ahead: Option<(Bytes, Option<Versioned>)>,
}

impl<'a> Listing<'a> {
    pub async fn open(store: &'a Store, node: &'a Node, partition: Partition, values: bool) -> Result<Self> {
        let connection = Some(node.fetch(store.name(), partition, values).await?);
        Ok(Self { store, node, partition, connection, ahead: None })
    }

    /// It is empty after the end. A listing of keys gives rows without copies.
    pub async fn batch(&mut self, most: usize) -> Result<Vec<Row>> {
        let (mut rows, mut bytes) = (Vec::<Row>::new(), 0);
        while let Some((key, version)) = self.next().await? {
            // A key's versions are adjacent.
            if rows.last().is_none_or(|row| row.key != key) {
                if rows.len() >= most || bytes >= BYTES_PER_BATCH {
                    self.ahead = Some((key, version));
                    break;
                }
                rows.push(Row::new(key.clone()));
            }
            bytes += key.len() + size_of::<Versioned>() + version.as_ref().map_or(0, |version| version.value.len());
            if bytes > 2 * LARGEST_MESSAGE {
                let problem = format!("the versions of one key are above the limit of {} MiB", LARGEST_MESSAGE >> 19);
                return Err(Kind::Refused.because(problem).within(&self.node.name));
            }
            if let Some((row, version)) = rows.last_mut().zip(version) {
                row.copies.entry(self.node.id).or_default().push(version);
            }
        }
        Ok(rows)
    }

    async fn next(&mut self) -> Result<Option<(Bytes, Option<Versioned>)>> {
        let (None, Some(connection)) = (&self.ahead, &mut self.connection) else { return Ok(self.ahead.take()) };
        let (key, version) = match connection.next::<Fetched>().await? {
            Some(Fetched { entry: Some(entry), .. }) => (entry.key, Some(entry.versioned)),
            Some(Fetched { key: Some(key), .. }) => (key, None),
            Some(_) => {
                return Err(Kind::Unavailable.because("it streams an entry with no key").within(&self.node.name));
            }
            None => return self.end().await.map(|()| None),
        };
        if self.store.master(&key) != self.partition {
            let problem = format!("it lists a key of another partition under {}; check its ring", self.partition);
            return Err(Kind::Changed.because(problem).within(&self.node.name));
        }
        Ok(Some((key, version)))
    }

    /// The stream was whole only if the node still agrees on what it holds.
    async fn end(&mut self) -> Result<()> {
        if let Some(connection) = self.connection.take() {
            self.node.release(Protocol::Admin, connection);
        }
        self.store.cluster.check(self.node, &[&self.store.definition]).await
    }
}
