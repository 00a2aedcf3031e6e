//! The requests that one node takes. All go to its admin port, which stays open while the node is offline.

use super::connection::{Connection, Frames, Protocol};
use super::messages::{
    AdminRequest, ClientRequest, Clock, Deleted, Entry, Got, GotAll, Reply, Update, Updated, Versioned,
};
use super::ring::{NodeId, Server};
use crate::api::partitions::Partition;
use crate::fault::{Fault, Kind, Result};
use bytes::Bytes;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A node that took no connection is not asked again for so long, or each batch would wait for it.
const WRITTEN_OFF: Duration = Duration::from_secs(60);
/// A firewall may have dropped a connection that was idle for longer.
const LONGEST_IDLE: Duration = Duration::from_secs(30);

pub struct Node {
    pub id: NodeId,
    /// Messages call it this.
    pub name: Arc<str>,
    pub server: Server,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    /// Each protocol has its own.
    idle: [Vec<(Instant, Connection)>; 2],
    refusal: Option<(Instant, Fault)>,
}

pub async fn metadata(connection: &mut Connection, key: &str) -> Result<String> {
    Ok(text(connection.call(&Frames::of(&ClientRequest::metadata(key))).await?))
}

fn text(got: Got) -> String {
    got.versions.first().map(|version| String::from_utf8_lossy(&version.value).into_owned()).unwrap_or_default()
}

impl Node {
    pub fn new(field: &str, id: NodeId, server: Server) -> Self {
        let name = format!("{field}, node {} ({}:{})", id.0, server.host, server.admin_port).into();
        Self { id, name, server, pool: Mutex::default() }
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn connection(&self, protocol: Protocol) -> Result<Connection> {
        {
            let pool = &mut *self.pool();
            if let Some((_, fault)) = pool.refusal.as_ref().filter(|(when, _)| when.elapsed() < WRITTEN_OFF) {
                return Err(fault.clone());
            }
            let idle = &mut pool.idle[protocol as usize];
            idle.retain(|(since, _)| since.elapsed() < LONGEST_IDLE);
            if let Some((_, connection)) = idle.pop() {
                return Ok(connection);
            }
        }
        let opened = Connection::open(&self.name, &self.server.host, self.server.admin_port, protocol).await;
        opened.inspect_err(|fault| self.pool().refusal = Some((Instant::now(), fault.clone())))
    }

    pub fn release(&self, protocol: Protocol, connection: Connection) {
        self.pool().idle[protocol as usize].push((Instant::now(), connection.idle()));
    }

    async fn call<R: Reply>(&self, protocol: Protocol, frames: Frames) -> Result<R> {
        let mut connection = self.connection(protocol).await?;
        let reply = connection.call(&frames).await?;
        self.release(protocol, connection);
        Ok(reply)
    }

    pub async fn metadata(&self, key: &str) -> Result<String> {
        self.call(Protocol::Client, Frames::of(&ClientRequest::metadata(key))).await.map(text)
    }

    /// Absent keys are left out.
    pub async fn get_all(&self, store: &str, keys: Vec<Bytes>) -> Result<HashMap<Bytes, Vec<Versioned>>> {
        let (mut found, mut parts) = (HashMap::new(), vec![&keys[..]]);
        while let Some(part) = parts.pop() {
            let request = Frames::of(&ClientRequest::get_all(store, part.to_vec()));
            match self.call::<GotAll>(Protocol::Client, request).await {
                // They are too large together.
                Err(fault) if fault.kind == Kind::Refused && part.len() > 1 => {
                    parts.extend(part.chunks(part.len().div_ceil(2)));
                }
                reply => found.extend(reply?.found.into_iter().map(|keyed| (keyed.key, keyed.versions))),
            }
        }
        Ok(found)
    }

    pub async fn delete(&self, store: &str, key: Bytes, clock: Clock) -> Result<()> {
        self.call::<Deleted>(Protocol::Client, Frames::of(&ClientRequest::delete(store, key, clock))).await.map(drop)
    }

    /// The node drops an entry whose clock is not ahead of those that it has, and does not say so.
    pub async fn update(&self, store: &str, entries: Vec<&Entry>) -> Result<()> {
        let mut updates = entries.into_iter().map(|entry| Update { store: store.to_owned(), entry: entry.clone() });
        let Some(first) = updates.next() else { return Ok(()) };
        let mut frames = Frames::of(&AdminRequest::update(first));
        updates.for_each(|update| frames.push(&update));
        frames.end_stream();
        self.call::<Updated>(Protocol::Admin, frames).await.map(drop)
    }

    /// Read the connection to the end of the stream, and then release it.
    pub async fn fetch(&self, store: &str, partition: Partition, values: bool) -> Result<Connection> {
        let mut connection = self.connection(Protocol::Admin).await?;
        connection.send(&Frames::of(&AdminRequest::fetch(store, partition, values))).await?;
        Ok(connection)
    }
}
