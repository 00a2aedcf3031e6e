//! Transactions, write ids and table locks, which some catalogs have.

use crate::fault::{Kind, Result};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[async_trait]
pub trait Transactions: Send + Sync {
    async fn snapshot(&self) -> Result<ValidIds>;

    /// Gives each table's write ids, as a reader with the snapshot `transactions` sees them.
    async fn write_ids(
        &self,
        database: &str,
        tables: &[String],
        transactions: &ValidIds,
    ) -> Result<BTreeMap<String, ValidIds>>;

    /// Opens a transaction that keeps the cleaner from the files of its snapshot. It gives `None` where none would.
    async fn open_reader(&self) -> Result<Option<TxnId>>;

    /// It leaves out Requeen's own, which only read or move write ids.
    async fn others_open_transactions(&self) -> Result<BTreeSet<TxnId>>;

    /// It gives each lock's transaction and database.
    async fn transaction_locks(&self) -> Result<Vec<(TxnId, String)>>;

    /// It passes over those that have ended.
    async fn abort(&self, ids: &BTreeSet<TxnId>) -> Result<()>;

    async fn keep_transaction(&self, id: TxnId) -> Result<()>;

    async fn commit(&self, id: TxnId) -> Result<()>;

    /// Makes every write id after `since` and up to `mark` count as committed, and checks that a reader sees it so.
    async fn advance_write_ids(&self, database: &str, table: &str, since: i64, mark: i64) -> Result<()>;

    /// Queues for an exclusive lock on a table, and tells whether it was granted at once.
    async fn request_table_lock(&self, database: &str, table: &str) -> Result<(LockId, bool)>;

    /// This also serves as the lock's heartbeat.
    async fn holds_table_lock(&self, id: LockId) -> Result<bool>;

    async fn unlock_table(&self, id: LockId) -> Result<()>;

    /// Gives the table locks that Requeen holds in a database.
    async fn own_table_locks(&self, database: &str) -> Result<Vec<LockId>>;

    async fn current_write_ids(&self, database: &str, table: &str) -> Result<ValidIds> {
        let mut all = self.write_ids(database, &[table.to_owned()], &self.snapshot().await?).await?;
        all.remove(table).ok_or_else(|| Kind::Refused.because("the metastore reports no write ids"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TxnId(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LockId(pub(super) i64);

/// These are transaction ids or one table's write ids. Up to the mark, all but the open and aborted are committed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValidIds {
    pub mark: i64,
    pub open: BTreeSet<i64>,
    pub aborted: BTreeSet<i64>,
}

impl ValidIds {
    pub fn is_committed(&self, id: i64) -> bool {
        id <= self.mark && !self.open.contains(&id) && !self.aborted.contains(&id)
    }

    /// Whether both have the same ids committed, up to `mark`.
    pub fn agrees_with(&self, other: &Self, mark: i64) -> bool {
        let uncommitted =
            |ids: &Self| BTreeSet::from_iter(ids.open.range(..=mark).chain(ids.aborted.range(..=mark)).copied());
        self.mark.min(other.mark) >= mark && uncommitted(self) == uncommitted(other)
    }

    pub fn is_clean_after(&self, id: i64) -> bool {
        self.open.is_empty() && self.aborted.last().is_none_or(|last| *last <= id)
    }
}
