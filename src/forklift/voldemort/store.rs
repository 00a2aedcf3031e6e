//! One store in one cluster: reads and writes that go to each key's replicas.

use super::cluster::Cluster;
use super::definition::Definition;
use super::messages::{Clock, Entry, Versioned};
use super::node::Node;
use super::ring::{NodeId, Routing};
use crate::api::partitions::Partition;
use crate::fault::{Fault, Kind, Result};
use crate::forklift::Tally;
use bytes::Bytes;
use futures::future::{join_all, try_join_all};
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A node that does not answer is passed over.
    Source,
    Destination,
}

pub struct Store {
    pub cluster: Arc<Cluster>,
    pub definition: Definition,
    role: Role,
    /// The master partition is the index. None is empty.
    replicas: Vec<Vec<NodeId>>,
}

/// A key, as its replicas have it.
#[derive(Clone, Debug, Default)]
pub struct Row {
    pub key: Bytes,
    /// Each replica that answered has an entry. Their order, by id, settles ties as in Voldemort's own tool.
    pub copies: BTreeMap<NodeId, Vec<Versioned>>,
}

impl Row {
    pub fn new(key: Bytes) -> Self {
        Self { key, copies: BTreeMap::new() }
    }

    pub fn versions(&self) -> impl Iterator<Item = &Versioned> {
        self.copies.values().flatten()
    }

    pub fn is_absent(&self) -> bool {
        self.versions().next().is_none()
    }
}

impl Store {
    pub fn new(cluster: &Arc<Cluster>, name: &str, role: Role) -> Result<Self, String> {
        let (definition, ring) = (cluster.definitions.store(name)?, &cluster.ring);
        let replicas: Vec<_> = ring.partitions().map(|master| ring.replicas(&definition.routing, master)).collect();
        if replicas.iter().any(Vec::is_empty) {
            return Err(format!("its store {name:?} has no replicas"));
        }
        Ok(Self { cluster: cluster.clone(), definition, role, replicas })
    }

    pub fn name(&self) -> &str {
        &self.definition.name
    }

    pub fn master(&self, key: &[u8]) -> Partition {
        self.cluster.ring.master(&self.definition.routing, key)
    }

    pub fn replicas(&self, key: &[u8]) -> &[NodeId] {
        &self.replicas[usize::from(self.master(key))]
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.cluster.nodes[&id]
    }

    /// The nodes that can list a partition, in order of preference.
    pub fn listers(&self, partition: Partition) -> Vec<NodeId> {
        match self.definition.routing {
            // All keys are in partition 0, and a BDB node that does not own it answers with an empty stream.
            Routing::All => self.cluster.ring.owner(0).filter(|_| partition == 0).into_iter().collect(),
            _ => self.replicas.get(usize::from(partition)).cloned().unwrap_or_default(),
        }
    }

    /// `Ok` if the job can go on without the node.
    pub fn pass_over(&self, id: NodeId, fault: &Fault, tally: &Tally) -> Result<()> {
        if self.role == Role::Destination || fault.kind != Kind::Unavailable {
            return Err(fault.clone());
        }
        tally.node_unread(&format!("node {}", id.0), fault.message.clone());
        Ok(())
    }

    /// The indexes of `keys`, under each of their replicas.
    fn by_node<'a>(&self, keys: impl Iterator<Item = &'a Bytes>) -> BTreeMap<NodeId, Vec<usize>> {
        let mut indexes = BTreeMap::<_, Vec<_>>::new();
        for (index, key) in keys.enumerate() {
            self.replicas(key).iter().for_each(|node| indexes.entry(*node).or_default().push(index));
        }
        indexes
    }

    /// Asks the replicas that `rows` lack. At least one must have answered for each.
    pub async fn complete(&self, rows: &mut [Row], tally: &Tally) -> Result<()> {
        let mut asked = self.by_node(rows.iter().map(|row| &row.key));
        asked.retain(|id, indexes| {
            indexes.retain(|index| !rows[*index].copies.contains_key(id));
            !indexes.is_empty()
        });
        let keys = |indexes: &[usize]| indexes.iter().map(|index| rows[*index].key.clone()).collect();
        let requests: Vec<_> = asked.iter().map(|(id, them)| self.node(*id).get_all(self.name(), keys(them))).collect();
        let mut last_fault = None;
        for (answer, (id, indexes)) in join_all(requests).await.into_iter().zip(asked) {
            match answer {
                Ok(found) => {
                    for index in indexes {
                        let row = &mut rows[index];
                        row.copies.insert(id, found.get(&row.key).cloned().unwrap_or_default());
                    }
                }
                Err(fault) => {
                    self.pass_over(id, &fault, tally)?;
                    last_fault = Some(fault);
                }
            }
        }
        last_fault.filter(|_| rows.iter().any(|row| row.copies.is_empty())).map_or(Ok(()), Err)
    }

    pub async fn read(&self, keys: &[Bytes], tally: &Tally) -> Result<Vec<Row>> {
        let mut rows: Vec<_> = keys.iter().cloned().map(Row::new).collect();
        self.complete(&mut rows, tally).await?;
        Ok(rows)
    }

    /// Finds those of `rows` that every replica that answers has lost by now.
    pub async fn lost(&self, rows: &[Row], tally: &Tally) -> Result<HashSet<Bytes>> {
        let (mut by_holder, mut suspects) = (BTreeMap::<NodeId, Vec<Bytes>>::new(), Vec::new());
        for row in rows {
            if let Some((holder, _)) = row.copies.iter().find(|(_, versions)| !versions.is_empty()) {
                by_holder.entry(*holder).or_default().push(row.key.clone());
            }
        }
        for (holder, keys) in by_holder {
            // If it does not answer, the next reading passes it over.
            let found = self.node(holder).get_all(self.name(), keys.clone()).await.unwrap_or_default();
            suspects.extend(keys.into_iter().filter(|key| !found.contains_key(key)));
        }
        Ok(self.read(&suspects, tally).await?.into_iter().filter(Row::is_absent).map(|row| row.key).collect())
    }

    /// Spares the versions that `clock` neither equals nor follows.
    pub async fn delete(&self, key: &Bytes, clock: &Clock) -> Result<()> {
        for node in self.replicas(key) {
            self.node(*node).delete(self.name(), key.clone(), clock.clone()).await?;
        }
        Ok(())
    }

    /// Every replica must acknowledge.
    pub async fn write(&self, entries: &[Entry]) -> Result<()> {
        let update = |(id, indexes): (NodeId, Vec<usize>)| {
            self.node(id).update(self.name(), indexes.into_iter().map(|index| &entries[index]).collect())
        };
        let updates: Vec<_> = self.by_node(entries.iter().map(|entry| &entry.key)).into_iter().map(update).collect();
        try_join_all(updates).await.map(drop)
    }
}
