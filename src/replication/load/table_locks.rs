//! Keeps Hive's readers out of a transactional table while the files that they use are swapped.

use super::Load;
use crate::catalog::CONNECTIONS;
use crate::catalog::transactions::LockId;
use crate::fault::{Kind, Outcomes, Result};
use crate::tasks::each;
use std::time::Duration;
use tokio::time::{Instant, sleep};

/// How long running queries may keep a table from being loaded in this cycle.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(250);
const HEARTBEAT: Duration = Duration::from_secs(30);

impl Load<'_> {
    /// A commit that has begun goes on without the locks that it cannot get, since stopping would leave it half done.
    pub(super) async fn lock_tables(&self, committing: bool) -> Result<Vec<LockId>> {
        let (catalog, database) = (&self.target.standby.catalog, self.target.standby.database());
        let tables: Vec<_> =
            self.undeferred().filter(|change| change.locks).filter_map(|c| Some((c, c.present.as_ref()?))).collect();
        if !tables.is_empty() {
            self.unlock_tables(catalog.transactions().own_table_locks(database).await.isolate()?.unwrap_or_default())
                .await;
        }
        let deadline = Instant::now() + PATIENCE;
        let locks = each(CONNECTIONS, tables, |(change, name)| async move {
            let lock = self.lock_table(name, deadline).await;
            match committing {
                true => Ok(lock.isolate()?.ok()),
                false => self.deferrals.absorb(change.group, Some(&change.label()), lock),
            }
        });
        Ok(locks.await?.into_iter().flatten().collect())
    }

    async fn lock_table(&self, name: &str, deadline: Instant) -> Result<LockId> {
        let catalog = &self.target.standby.catalog;
        let (lock, mut granted) =
            catalog.transactions().request_table_lock(self.target.standby.database(), name).await?;
        while !granted {
            if Instant::now() > deadline {
                catalog.transactions().unlock_table(lock).await?;
                return Err(Kind::Refused.because("a query at the standby has it locked; it follows when that ends"));
            }
            sleep(POLL).await;
            granted = catalog.transactions().holds_table_lock(lock).await?;
        }
        Ok(lock)
    }

    pub(super) async fn keep_table_locks<T>(&self, locks: &[LockId]) -> T {
        loop {
            sleep(HEARTBEAT).await;
            for lock in locks {
                // A lock ends with its table, so a failure here is no news.
                let _ = self.target.standby.catalog.transactions().holds_table_lock(*lock).await;
            }
        }
    }

    pub(super) async fn unlock_tables(&self, locks: Vec<LockId>) {
        let unlocked = each(CONNECTIONS, locks, |lock| self.target.standby.catalog.transactions().unlock_table(lock));
        if let Err(fault) = unlocked.await {
            tracing::warn!("cannot release a table lock, which will time out: {fault}");
        }
    }
}
