//! One run of one server, and the connections to it.

use super::batch::Batch;
use super::connection::{Connection, Login};
use super::info::Info;
use super::limits;
use super::reply::{Reply, first};
use super::resp::Budget;
use super::slots::Address;
use crate::fault::{Kind, Result};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// This is below any `timeout` after which a server would close an idle connection.
const LONGEST_IDLE: Duration = Duration::from_millis(900);

pub struct Node {
    pub address: Address,
    /// The field and the address, for messages.
    pub name: Arc<str>,
    /// It is not read again after the first meeting.
    pub info: Info,
    login: Arc<Login>,
    idle: Mutex<Vec<(Instant, Connection)>>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Node {
    pub async fn open(address: Address, login: Arc<Login>) -> Result<Self> {
        let (connection, info) = Connection::open(&address, &login).await?;
        let name = connection.server.clone();
        let info = Info::parse(&info).map_err(|fault| fault.within(&name))?;
        Ok(Self { address, name, info, login, idle: Mutex::new(vec![(Instant::now(), connection)]) })
    }

    pub async fn connection(&self, database: u32) -> Result<Connection> {
        let idle = {
            let mut idle = lock(&self.idle);
            idle.retain(|(since, _)| since.elapsed() < LONGEST_IDLE);
            idle.pop()
        };
        let mut connection = match idle {
            Some((_, connection)) => connection,
            None => self.reconnect().await?,
        };
        connection.select(database).await?;
        Ok(connection)
    }

    /// A cursor means nothing to another run of the server, and a source that came back empty looks like deletes.
    async fn reconnect(&self) -> Result<Connection> {
        let (connection, info) = Connection::open(&self.address, &self.login).await?;
        if Info::parse(&info).is_ok_and(|info| info.run_id == self.info.run_id) {
            return Ok(connection);
        }
        Err(Kind::Unavailable.because("it has restarted, or another server answers at its address").within(&self.name))
    }

    /// Use it only for a connection that is in step, and watches nothing.
    pub fn release(&self, connection: Connection) {
        lock(&self.idle).push((Instant::now(), connection));
    }

    pub async fn send(&self, database: u32, batch: &Batch, budget: &Budget) -> Result<Vec<Reply>> {
        let mut connection = self.connection(database).await?;
        let replies = connection.send(batch, budget).await?;
        self.release(connection);
        Ok(replies)
    }

    pub async fn call(&self, words: &[&[u8]]) -> Result<Reply> {
        let [reply] = first(self.send(0, &Batch::of(&[words]), &limits::for_answers()).await?)?;
        reply.ok()
    }

    pub async fn info_now(&self) -> Result<Info> {
        Info::parse(&self.call(&[b"INFO", b"all"]).await?.string()?)
    }
}
