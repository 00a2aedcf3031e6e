//! Visits each key of some slots, a batch at a time, even while slots move.

use super::Redis;
use super::batch::Batch;
use super::cluster::Database;
use super::limits::{self, KEYS_PER_BATCH};
use super::node::Node;
use super::reply::{Reply, first};
use super::slots::{self, Address, SLOTS, is_temporary, slot};
use crate::api::partitions::Partitions;
use crate::fault::{Kind, Result};
use crate::forklift::Run;
use bytes::Bytes;
use std::collections::BTreeMap;
use std::time::Duration;
use tokio::sync::Mutex;

/// This is enough to keep the source, a destination and this process busy at once.
const LANES_PER_NODE: usize = 4;
const PASSES: u32 = 8;

pub struct Walk<'a> {
    pub redis: &'a Redis,
    pub run: &'a Run,
    pub database: Database<'a>,
}

struct Cursor {
    /// There is none at the end.
    next: Option<Bytes>,
    count: usize,
}

impl Walk<'_> {
    /// `work` sees each key of the job that exists throughout, perhaps twice. Slots that never hold still fail.
    pub async fn over<F>(&self, unit: &Partitions, work: impl Fn(Vec<Bytes>) -> F) -> Result<()>
    where
        F: Future<Output = Result<()>>,
    {
        let cluster = self.database.cluster;
        if !cluster.is_cluster() {
            return self.scan(&cluster.seed, unit, &work).await;
        }
        let mut left = unit.clone();
        for pass in 0..PASSES {
            tokio::time::sleep(Duration::from_millis(50) * pass * pass).await;
            let before = cluster.survey(&left).await?;
            // Owners come first: a key that leaves one before it is seen is then at the importer for its whole scan.
            let mut visits = BTreeMap::<(bool, Address), Partitions>::new();
            for (place, slots) in &before {
                visits.entry((false, place.owner.clone())).or_default().add(slots.iter());
                if let Some(importer) = &place.importer {
                    visits.entry((true, importer.clone())).or_default().add(slots.iter());
                }
            }
            for ((_, address), slots) in visits {
                self.scan(&*cluster.node(&address).await?, &slots, &work).await?;
            }
            left = left.without(&slots::unmoved(&before, &cluster.survey(&left).await?));
            if left.is_empty() {
                return Ok(());
            }
        }
        let reason = format!("{}: these slots keep moving; wait until the resharding is over", cluster.seed.name);
        self.run.tally.partitions_failed(&left, reason);
        Ok(())
    }

    /// After an error the other lanes finish their batches, since a write must not go without its recheck.
    async fn scan<F>(&self, node: &Node, slots: &Partitions, work: &impl Fn(Vec<Bytes>) -> F) -> Result<()>
    where
        F: Future<Output = Result<()>>,
    {
        let cursor = &Mutex::new(Cursor { next: Some("0".into()), count: KEYS_PER_BATCH });
        let lanes = (0..LANES_PER_NODE).map(|_| async move {
            let result = self.lane(node, slots, cursor, work).await;
            cursor.lock().await.next = None;
            result
        });
        futures::future::join_all(lanes).await.into_iter().collect()
    }

    async fn lane<F>(
        &self,
        node: &Node,
        slots: &Partitions,
        cursor: &Mutex<Cursor>,
        work: &impl Fn(Vec<Bytes>) -> F,
    ) -> Result<()>
    where
        F: Future<Output = Result<()>>,
    {
        let has_all = slots.len() == usize::from(SLOTS);
        loop {
            let _lane = self.redis.lanes.acquire().await;
            let Some(mut keys) = self.page(node, &mut *cursor.lock().await).await? else { return Ok(()) };
            keys.retain(|key| {
                (has_all || slots.contains(slot(key))) && self.redis.settings.selects(key) && !is_temporary(key)
            });
            if !keys.is_empty() {
                work(keys).await?;
            }
        }
    }

    async fn page(&self, node: &Node, cursor: &mut Cursor) -> Result<Option<Vec<Bytes>>> {
        let Some(from) = cursor.next.take() else { return Ok(None) };
        self.run.pace(0).await?;
        loop {
            let scan = Batch::of(&[&[b"SCAN", &from, b"COUNT", cursor.count.to_string().as_bytes()]]);
            let [reply] = first(node.send(self.database.number, &scan, &limits::for_keys()).await?)?;
            if reply.is_whole() {
                cursor.count = (cursor.count + cursor.count.div_ceil(8)).min(KEYS_PER_BATCH);
                let [next, keys] = reply.tuple()?;
                cursor.next = Some(next.owned_text()?).filter(|next| next != "0");
                return keys.array()?.into_iter().map(Reply::text).collect::<Result<_>>().map(Some);
            }
            if cursor.count == 1 {
                let problem = format!("it has keys whose names pass {} KiB; rename them", limits::LONGEST_KEY >> 10);
                return Err(Kind::Refused.because(problem).within(&node.name));
            }
            cursor.count = cursor.count.div_ceil(4);
        }
    }
}
