//! Transactions, write ids and table locks.

use crate::catalog::transactions::{LockId, TxnId, ValidIds};
use crate::fault::{Kind, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use tokio::time::Instant;

/// A metastore ends a transaction or a lock of Requeen's after this much silence. A test's own never time out.
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum User {
    Requeen,
    Other,
}

struct Owner {
    user: User,
    heartbeat: Instant,
}

impl Owner {
    fn new(user: User) -> Self {
        Self { user, heartbeat: Instant::now() }
    }

    fn is_silent(&self) -> bool {
        self.user == User::Requeen && self.heartbeat.elapsed() > TIMEOUT
    }
}

#[derive(Default)]
struct WriteIds {
    /// All up to this one have been handed out. One that is not in `writers` counts as committed.
    last: i64,
    writers: BTreeMap<i64, TxnId>,
}

struct Lock {
    table: String,
    owner: Owner,
    /// It waits for the table's writers up to this transaction, which came before it.
    last_transaction: TxnId,
}

/// Tables are named `database.table`.
#[derive(Default)]
pub struct Ledger {
    last_transaction: i64,
    open: BTreeMap<TxnId, Owner>,
    aborted: BTreeSet<TxnId>,
    write_ids: BTreeMap<String, WriteIds>,
    last_lock: i64,
    /// The earliest on each table has it, and the others wait.
    locks: BTreeMap<i64, Lock>,
}

fn not_open(id: TxnId) -> crate::fault::Fault {
    Kind::Refused.because(format!("the transaction {} is not open", id.0))
}

impl Ledger {
    pub(super) fn time_out(&mut self) {
        self.open.retain(|_, owner| !owner.is_silent());
        self.locks.retain(|_, lock| !lock.owner.is_silent());
    }

    pub fn open(&mut self, user: User) -> TxnId {
        self.last_transaction += 1;
        self.open.insert(TxnId(self.last_transaction), Owner::new(user));
        TxnId(self.last_transaction)
    }

    pub(super) fn keep(&mut self, id: TxnId) -> Result<()> {
        self.open.get_mut(&id).map(|owner| owner.heartbeat = Instant::now()).ok_or_else(|| not_open(id))
    }

    /// Tells whose it was.
    pub(super) fn commit(&mut self, id: TxnId) -> Result<User> {
        self.open.remove(&id).map(|owner| owner.user).ok_or_else(|| not_open(id))
    }

    /// Tells whether it was open.
    pub(super) fn abort(&mut self, id: TxnId) -> bool {
        self.open.remove(&id).is_some() && self.aborted.insert(id)
    }

    pub fn snapshot(&self) -> ValidIds {
        let (open, aborted) = (self.open.keys().map(|id| id.0), self.aborted.iter().map(|id| id.0));
        ValidIds { mark: self.last_transaction, open: open.collect(), aborted: aborted.collect() }
    }

    /// Clients are not told of Requeen's transactions, which only read.
    pub(super) fn snapshot_without_readers(&self) -> ValidIds {
        ValidIds { open: self.open_of_others().iter().map(|id| id.0).collect(), ..self.snapshot() }
    }

    pub(super) fn open_of_others(&self) -> BTreeSet<TxnId> {
        self.open.iter().filter(|(_, owner)| owner.user == User::Other).map(|(id, _)| *id).collect()
    }

    /// A writer holds a lock in each database where it has a write id.
    pub(super) fn transaction_locks(&self) -> Vec<(TxnId, String)> {
        let writers = self.write_ids.iter().flat_map(|(table, ids)| ids.writers.values().map(move |id| (id, table)));
        let open = writers.filter(|(id, _)| self.open.contains_key(id));
        open.filter_map(|(id, table)| Some((*id, table.split_once('.')?.0.to_owned()))).collect()
    }

    pub(super) fn allocate(&mut self, table: &str, writer: TxnId) -> i64 {
        let ids = self.write_ids.entry(table.to_owned()).or_default();
        ids.last += 1;
        ids.writers.insert(ids.last, writer);
        ids.last
    }

    /// A jump over more than one id makes the metastore forget who wrote the earlier ones.
    pub(super) fn jump(&mut self, table: &str, mark: i64) {
        let ids = self.write_ids.entry(table.to_owned()).or_default();
        if mark != ids.last + 1 {
            ids.writers.clear();
        }
        ids.last = mark;
    }

    pub fn write_ids(&self, table: &str, snapshot: &ValidIds) -> ValidIds {
        let Some(WriteIds { last, writers }) = self.write_ids.get(table) else { return ValidIds::default() };
        let is_later = |id: &i64| writers.get(id).is_some_and(|writer| writer.0 > snapshot.mark);
        let mark = (0..=*last).rev().find(|id| !is_later(id)).unwrap_or_default();
        let ids = |test: &dyn Fn(&i64, i64) -> bool| {
            writers.range(..=mark).filter(|(id, writer)| test(id, writer.0)).map(|(id, _)| *id).collect()
        };
        let open = ids(&|id, writer| is_later(id) || snapshot.open.contains(&writer));
        ValidIds { mark, open, aborted: ids(&|_, writer| snapshot.aborted.contains(&writer)) }
    }

    pub(super) fn rename(&mut self, from: &str, to: &str) {
        if let Some(ids) = self.write_ids.remove(from) {
            self.write_ids.insert(to.to_owned(), ids);
        }
    }

    pub(super) fn forget(&mut self, table: &str) {
        self.write_ids.remove(table);
    }

    pub fn lock(&mut self, table: &str, user: User) -> LockId {
        self.last_lock += 1;
        let last_transaction = TxnId(self.last_transaction);
        self.locks.insert(self.last_lock, Lock { table: table.to_owned(), owner: Owner::new(user), last_transaction });
        LockId(self.last_lock)
    }

    pub(super) fn holds(&mut self, LockId(id): LockId) -> Result<bool> {
        let lock = self.locks.get_mut(&id).ok_or_else(|| Kind::Refused.because("there is no such lock"))?;
        lock.owner.heartbeat = Instant::now();
        let Lock { table, last_transaction, .. } = &self.locks[&id];
        let mut writers = self.write_ids.get(table).into_iter().flat_map(|ids| ids.writers.values());
        let is_written = writers.any(|writer| writer <= last_transaction && self.open.contains_key(writer));
        Ok(!is_written && self.locks.range(..id).all(|(_, other)| other.table != *table))
    }

    pub fn unlock(&mut self, LockId(id): LockId) {
        self.locks.remove(&id);
    }

    pub(super) fn own_locks(&self, database: &str) -> Vec<LockId> {
        let is_here = |table: &str| table.split_once('.').is_some_and(|(name, _)| name == database);
        let own = self.locks.iter().filter(|(_, lock)| lock.owner.user == User::Requeen && is_here(&lock.table));
        own.map(|(id, _)| LockId(*id)).collect()
    }
}
