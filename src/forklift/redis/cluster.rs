//! One end of the job: a cluster, or a standalone server as a cluster of one. Sends each request to its key's node.

use super::batch::Batch;
use super::connection::Login;
use super::expiry::{self, Dialect};
use super::limits;
use super::node::{Node, lock};
use super::reply::{Reply, first, unexpected};
use super::resp::Budget;
use super::slots::{self, Address, Placements, SLOTS, slot};
use crate::api::partitions::{Partition, Partitions};
use crate::fault::{Kind, Result};
use crate::forklift::settings::End;
use crate::forklift::shelf::is_receipt;
use crate::secrets::Secrets;
use crate::tasks::each;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const MOST_NODES: usize = 1000;
pub const NODES_AT_ONCE: usize = 8;
/// How long a request may wait for a migration or an election.
const PATIENCE: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_millis(50);

pub struct Cluster {
    pub dialect: Dialect,
    /// The server in the URL. In a cluster that may be any node, and another each time.
    pub seed: Arc<Node>,
    login: Arc<Login>,
    /// Each primary that has been met.
    nodes: Mutex<BTreeMap<Address, Arc<Node>>>,
    /// The slot is the index.
    owners: Mutex<Vec<Arc<Node>>>,
}

/// A request's index, and the node that imports its slot if it has been sent there.
type Route = (usize, Option<Arc<Node>>);

impl Cluster {
    pub async fn connect(end: &End, secrets: &Secrets) -> Result<Self> {
        let login = Arc::new(Login::new(end, secrets).map_err(|fault| fault.within(&end.field))?);
        let seed = Arc::new(Node::open(Address::new(&end.host, end.port), login.clone()).await?);
        let owners = Mutex::new(vec![seed.clone(); SLOTS.into()]);
        let mut cluster = Self { dialect: Dialect::default(), seed, login, nodes: Mutex::default(), owners };
        if cluster.is_cluster() {
            cluster.load_map(&cluster.seed).await?;
        } else {
            lock(&cluster.nodes).insert(cluster.seed.address.clone(), cluster.seed.clone());
        }
        let nodes = cluster.nodes();
        cluster.dialect = Dialect {
            is_seven: nodes.iter().all(|node| node.info.is_seven),
            has_field_expiries: nodes.iter().any(|node| node.info.has_field_expiries),
            skew_ms: skew(&cluster.owner(0)).await?,
        };
        Ok(cluster)
    }

    pub fn is_cluster(&self) -> bool {
        self.seed.info.is_cluster
    }

    pub fn nodes(&self) -> Vec<Arc<Node>> {
        lock(&self.nodes).values().cloned().collect()
    }

    /// Gives them as they were when each node was first met.
    pub fn databases_in_use(&self) -> BTreeSet<u32> {
        self.nodes().iter().flat_map(|node| node.info.keys.keys().copied()).collect()
    }

    pub fn owner(&self, slot: Partition) -> Arc<Node> {
        lock(&self.owners)[usize::from(slot)].clone()
    }

    /// `wanted`, divided among the nodes.
    pub fn by_owner(&self, wanted: &Partitions) -> Vec<(Arc<Node>, Partitions)> {
        let (owners, mut parts) = (lock(&self.owners), BTreeMap::new());
        for slot in wanted.iter() {
            let node = &owners[usize::from(slot)];
            parts.entry(&node.address).or_insert_with(|| (node.clone(), Partitions::default())).1.add([slot]);
        }
        parts.into_values().collect()
    }

    pub async fn node(&self, address: &Address) -> Result<Arc<Node>> {
        if let Some(node) = lock(&self.nodes).get(address) {
            return Ok(node.clone());
        }
        if lock(&self.nodes).len() >= MOST_NODES {
            return Err(Kind::Unavailable.because(format!("{}: it has over {MOST_NODES} primaries", self.seed.name)));
        }
        let node = Arc::new(Node::open(address.clone(), self.login.clone()).await?);
        Ok(lock(&self.nodes).entry(address.clone()).or_insert(node).clone())
    }

    async fn load_map(&self, asked: &Node) -> Result<()> {
        let ranges = slots::owners(asked.call(&[b"CLUSTER", b"SLOTS"]).await?, &asked.address)?;
        let mut owners = vec![None; SLOTS.into()];
        for (range, address) in ranges {
            let node = self.node(&address).await?;
            range.for_each(|slot| owners[usize::from(slot)] = Some(node.clone()));
        }
        let uncovered = || Kind::Unavailable.because("some slots have no node; mend the cluster").within(&asked.name);
        *lock(&self.owners) = owners.into_iter().collect::<Option<_>>().ok_or_else(uncovered)?;
        Ok(())
    }

    /// Asks the owners where the keys of `wanted` are. A slot that is just changing hands may be left out.
    pub async fn survey(&self, wanted: &Partitions) -> Result<Placements> {
        let mut all = Placements::new();
        for (node, slots) in self.by_owner(wanted) {
            let nodes = node.call(&[b"CLUSTER", b"NODES"]).await?.string()?;
            let own = slots::placements(&nodes, &node.address, &slots).ok_or_else(unexpected)?;
            if own.values().map(Partitions::len).sum::<usize>() < slots.len() {
                self.load_map(&node).await?;
            }
            all.extend(own);
        }
        Ok(all)
    }

    /// One reply for each request. Redirections are followed: a request that meets one has not run.
    pub async fn send(&self, database: u32, batch: &Batch, budget: &Budget) -> Result<Vec<Reply>> {
        if !self.is_cluster() && !batch.requests.is_empty() {
            return self.seed.send(database, batch, budget).await;
        }
        let mut replies = vec![Reply::Nil; batch.requests.len()];
        let mut left: Vec<Route> = (0..replies.len()).map(|index| (index, None)).collect();
        let (began, mut rounds) = (Instant::now(), 0);
        while let Some((index, _)) = left.first() {
            if rounds > 2 {
                if began.elapsed() > PATIENCE {
                    let cause = crate::fault::excerpt(replies[*index].error().unwrap_or_default());
                    let problem = format!("{}: it keeps answering {cause}; mend the cluster", self.seed.name);
                    return Err(Kind::Unavailable.because(problem));
                }
                tokio::time::sleep(RETRY).await;
            }
            let parts = self.divide(batch, std::mem::take(&mut left));
            let answers = each(NODES_AT_ONCE, parts, |(node, routes)| async move {
                let replies = send_part(&node, database, batch, &routes, budget).await?;
                Ok((node, routes, replies))
            });
            for (node, routes, answers) in answers.await? {
                for ((index, _), reply) in routes.into_iter().zip(answers) {
                    if let Some(error) = reply.error() {
                        left.extend(self.redirect(&node, error, index, batch).await?);
                    }
                    replies[index] = reply;
                }
            }
            rounds += 1;
        }
        Ok(replies)
    }

    fn divide(&self, batch: &Batch, routes: Vec<Route>) -> Vec<(Arc<Node>, Vec<Route>)> {
        let (owners, mut parts) = (lock(&self.owners), Vec::<(Arc<Node>, Vec<Route>)>::new());
        for route in routes {
            let node = route.1.as_ref().unwrap_or_else(|| &owners[usize::from(slot(batch.key(route.0)))]);
            match parts.iter_mut().find(|(known, _)| Arc::ptr_eq(known, node)) {
                Some((_, routes)) => routes.push(route),
                None => parts.push((node.clone(), vec![route])),
            }
        }
        parts
    }

    /// Finds where to try a request next, if `error` asks for that.
    async fn redirect(&self, from: &Node, error: &str, index: usize, batch: &Batch) -> Result<Option<Route>> {
        let mut words = error.split(' ');
        let (code, target) = (words.next(), words.nth(1).and_then(|text| from.address.parse_neighbour(text)));
        Ok(match (code, target) {
            (Some("MOVED"), Some(target)) => {
                let node = self.node(&target).await?;
                lock(&self.owners)[usize::from(slot(batch.key(index)))] = node;
                Some((index, None))
            }
            (Some("ASK"), Some(target)) => Some((index, Some(self.node(&target).await?))),
            (Some("TRYAGAIN" | "CLUSTERDOWN"), _) => Some((index, None)),
            _ => None,
        })
    }
}

async fn send_part(node: &Node, database: u32, batch: &Batch, routes: &[Route], budget: &Budget) -> Result<Vec<Reply>> {
    let is_plain = |(place, (index, importer)): (usize, &Route)| place == *index && importer.is_none();
    if routes.len() == batch.requests.len() && routes.iter().enumerate().all(is_plain) {
        return node.send(database, batch, budget).await;
    }
    let mut part = Batch::default();
    routes.iter().for_each(|(index, importer)| part.repeat(batch, *index, importer.is_some()));
    node.send(database, &part, budget).await
}

async fn skew(node: &Node) -> Result<i64> {
    let before = expiry::now();
    let [seconds, micros] = node.call(&[b"TIME"]).await?.tuple()?;
    let number = |reply: Reply| reply.string()?.parse::<u32>().map(i64::from).map_err(|_| unexpected());
    Ok(expiry::skew(before, number(seconds)? * 1000 + number(micros)? / 1000, expiry::now()))
}

/// One numbered database of one end.
#[derive(Clone, Copy)]
pub struct Database<'a> {
    pub cluster: &'a Cluster,
    pub number: u32,
}

impl Database<'_> {
    pub async fn send(self, batch: &Batch, budget: &Budget) -> Result<Vec<Reply>> {
        self.cluster.send(self.number, batch, budget).await
    }

    /// Whether it has any key but the receipts of the jobs that filled it.
    pub async fn has_data(self) -> Result<bool> {
        for node in self.cluster.nodes() {
            let mut cursor = bytes::Bytes::from("0");
            loop {
                let scan = Batch::of(&[&[b"SCAN", &cursor]]);
                let [reply] = first(node.send(self.number, &scan, &limits::for_keys()).await?)?;
                if !reply.is_whole() {
                    return Ok(true);
                }
                let [next, keys] = reply.tuple()?;
                if keys.array()?.iter().any(|key| !matches!(key, Reply::Text(key) if is_receipt(key))) {
                    return Ok(true);
                }
                cursor = next.owned_text()?;
                if cursor == "0" {
                    break;
                }
            }
        }
        Ok(false)
    }

    /// One command that has no other argument, for each key.
    pub async fn each(self, name: &[&str], keys: &[bytes::Bytes], budget: &Budget) -> Result<Vec<Reply>> {
        let mut batch = Batch::default();
        keys.iter().for_each(|key| batch.add(name, key, &[]));
        self.send(&batch, budget).await
    }
}
