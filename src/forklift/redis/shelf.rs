//! Keeps receipts as strings that never expire.

use super::batch::Batch;
use super::cluster::Cluster;
use super::limits;
use super::reply::{Reply, first};
use crate::digest::digest;
use crate::fault::{Kind, Result, excerpt, invalid};
use crate::forklift::shelf::Shelf;
use bytes::Bytes;

impl Cluster {
    async fn call(&self, store: &str, command: &str, key: &[u8], arguments: &[&[u8]]) -> Result<Reply> {
        let (mut batch, number) = (Batch::default(), store.parse().map_err(|error| invalid("spec.stores", error))?);
        batch.add(&[command], key, arguments);
        let [reply] = first(self.send(number, &batch, &limits::for_answers()).await?)?;
        match reply.error() {
            Some(text) if reply.is_error("NOPERM") => Err(Kind::Refused.because(excerpt(text))),
            _ => reply.ok(),
        }
    }
}

#[async_trait::async_trait]
impl Shelf for Cluster {
    fn stores(&self) -> Vec<String> {
        let in_use = self.databases_in_use();
        if in_use.is_empty() { vec!["0".into()] } else { in_use.iter().map(u32::to_string).collect() }
    }

    fn continuity(&self) -> Option<String> {
        let mut nodes: Vec<_> = self.nodes().iter().map(|node| node.info.continuity()).collect();
        nodes.sort();
        Some(digest(nodes.join(",")))
    }

    async fn read(&self, store: &str, key: &Bytes) -> Result<Vec<Bytes>> {
        match self.call(store, "GET", key, &[]).await? {
            Reply::Nil => Ok(Vec::new()),
            reply => Ok(vec![reply.owned_text()?]),
        }
    }

    async fn write(&self, store: &str, key: &Bytes, value: Bytes) -> Result<()> {
        self.call(store, "SET", key, &[&value]).await.map(drop)
    }

    async fn remove(&self, store: &str, key: &Bytes) -> Result<()> {
        self.call(store, "UNLINK", key, &[]).await.map(drop)
    }
}
