//! Keeps receipts as keys of the stores themselves, on every replica, so that they last as long as the data.

use super::cluster::Cluster;
use super::messages::{Clock, ClockEntry, Entry, Versioned};
use super::store::{Role, Row, Store};
use crate::fault::{Result, invalid};
use crate::forklift::Tally;
use crate::forklift::shelf::Shelf;
use bytes::Bytes;
use std::collections::BTreeMap;
use std::sync::Arc;

/// It is in the year 9999, because `retention-days` deletes a version by its timestamp.
const NEVER_OLD_MS: i64 = 253_370_764_800_000;

/// A destination's stores that take writes.
pub struct Writable {
    field: String,
    stores: BTreeMap<String, Store>,
}

impl Writable {
    pub fn new(cluster: &Arc<Cluster>) -> Self {
        let open = |name: String| Some((name.clone(), Store::new(cluster, &name, Role::Destination).ok()?));
        let stores = cluster.definitions.names().into_iter().filter_map(open);
        let stores = stores.filter(|(_, store)| !store.definition.is_read_only()).collect();
        Self { field: cluster.end.field.clone(), stores }
    }

    async fn row(&self, name: &str, key: &Bytes) -> Result<(&Store, Row)> {
        let absent = || invalid(&self.field, format_args!("it has no store {name:?} that takes writes"));
        let store = self.stores.get(name).ok_or_else(absent)?;
        Ok((store, store.read(std::slice::from_ref(key), &Tally::default()).await?.pop().unwrap_or_default()))
    }
}

/// A clock that follows all of `row`. It is the same for each worker that saw the same.
fn following(store: &Store, row: &Row) -> Clock {
    let mut counters: BTreeMap<i32, i64> = store.replicas(&row.key).iter().map(|node| (node.0.into(), 1)).collect();
    for entry in row.versions().flat_map(|version| &version.clock.entries) {
        let counter = counters.entry(entry.node).or_default();
        *counter = entry.counter.saturating_add(1).max(*counter);
    }
    let entries = counters.into_iter().map(|(node, counter)| ClockEntry { node, counter }).collect();
    Clock { entries, timestamp: Some(NEVER_OLD_MS) }
}

#[async_trait::async_trait]
impl Shelf for Writable {
    fn stores(&self) -> Vec<String> {
        self.stores.keys().cloned().collect()
    }

    /// A node tells neither its age nor its process.
    fn continuity(&self) -> Option<String> {
        None
    }

    async fn read(&self, store: &str, key: &Bytes) -> Result<Vec<Bytes>> {
        Ok(self.row(store, key).await?.1.versions().map(|version| version.value.clone()).collect())
    }

    async fn write(&self, store: &str, key: &Bytes, value: Bytes) -> Result<()> {
        let (store, row) = self.row(store, key).await?;
        store.write(&[Entry { key: key.clone(), versioned: Versioned { value, clock: following(store, &row) } }]).await
    }

    async fn remove(&self, store: &str, key: &Bytes) -> Result<()> {
        let (store, row) = self.row(store, key).await?;
        store.delete(key, &following(store, &row)).await
    }
}
