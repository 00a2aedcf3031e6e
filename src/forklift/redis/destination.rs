//! Watches that a destination keeps what it is given.

use super::cluster::{Cluster, NODES_AT_ONCE};
use crate::fault::{Kind, Result};
use crate::tasks::each;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MOST_BYTES_UNCHECKED: u64 = 16 << 20;

pub struct Destination {
    pub cluster: Cluster,
    /// This many bytes may be written before the next check.
    credit: AtomicU64,
}

impl Destination {
    pub fn new(cluster: Cluster) -> Self {
        Self { cluster, credit: AtomicU64::new(0) }
    }

    /// Fails if a primary may have lost keys. Gives the room of each that has a limit.
    pub async fn check(&self) -> Result<Vec<(u64, String)>> {
        let rooms = each(NODES_AT_ONCE, self.cluster.nodes(), |node| async move {
            let now = node.info_now().await?;
            match now.loss(&node.info) {
                Some(loss) => Err(Kind::Unavailable.because(loss).within(&node.name)),
                None => Ok(now.room.map(|room| (room, node.name.to_string()))),
            }
        });
        Ok(rooms.await?.into_iter().flatten().collect())
    }

    /// Stops short of `maxmemory`: at the limit the application's writes would fail too, or be evicted for our copies.
    pub async fn make_room(&self, bytes: usize) -> Result<()> {
        let bytes = bytes as u64;
        if self.credit.fetch_update(Relaxed, Relaxed, |credit| credit.checked_sub(bytes)).is_ok() {
            return Ok(());
        }
        let credit = match self.check().await?.into_iter().min() {
            Some((room, name)) if room < bytes => {
                return Err(Kind::Unavailable.because(format!("{name}: it is nearly full; raise its maxmemory")));
            }
            // A value can take more there than at the source, and the application writes too.
            Some((room, _)) => (room - bytes) / 4,
            None => u64::MAX,
        };
        self.credit.store(credit.min(MOST_BYTES_UNCHECKED), Relaxed);
        Ok(())
    }
}
