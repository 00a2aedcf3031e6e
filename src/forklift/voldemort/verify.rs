//! Compares the source's keys with their copies, and finds the keys that only a destination has.

use super::Pair;
use super::listing::Listing;
use super::print::difference;
use super::store::Row;
use super::walk::{Batch, Reach, Walk};
use crate::api::forklift_state::KeyCounts;
use crate::api::partitions::Partitions;
use crate::fault::Result;
use crate::forklift::plan::{Census, Plan};
use crate::forklift::settle::{Aim, settle};
use crate::forklift::shelf::is_receipt;
use crate::tasks::each;
use bytes::Bytes;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

fn keys<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<Bytes> {
    rows.into_iter().map(|row| row.key.clone()).collect()
}

impl Pair<'_> {
    pub async fn compare(&self, batch: &Batch, aim: Aim) -> Result<()> {
        let copies = self.to.read(&keys(&batch.rows), &self.run.tally).await?;
        let differs = |(source, copy): &(&Row, &Row)| difference(source, copy, self.keeps_siblings).is_some();
        // A key that the source has lost since it was listed is an extra one, which the survey deals with.
        let suspects = batch.rows.iter().zip(&copies).filter(|pair| !pair.0.is_absent() && differs(pair));
        let suspects = keys(suspects.map(|(source, _)| source));
        settle(self, suspects, aim).await?;
        self.run.tally.count(KeyCounts { verified: batch.new, ..Default::default() });
        Ok(())
    }

    /// Deals with the extra keys, and says what may be done with the others. The rings differ, so the keys of one
    /// source partition are anywhere in the destination, and all of it is listed.
    pub async fn survey(&self, wanted: &Partitions, repair: bool) -> Result<Aim> {
        let mut plan = Plan::report("");
        if repair {
            let census = self.census(wanted).await?;
            plan = Plan::repair(census, self.settings.delete_extra_keys);
            if census.extra == 0 {
                return Ok(plan.values);
            }
        }
        let found = &AtomicU64::new(0);
        let visit = |_, extra: Vec<Bytes>| async move {
            let count = extra.len() as u64;
            self.run.tally.count(KeyCounts { verified: count, ..Default::default() });
            settle(self, extra, plan.extras(found.fetch_add(count, Relaxed) + count)).await
        };
        self.extras(wanted, visit).await?;
        Ok(plan.values)
    }

    /// Visits batches of the destination's keys in `wanted`: how many there are, and those that the source lacks.
    async fn extras<F>(&self, wanted: &Partitions, visit: impl Fn(u64, Vec<Bytes>) -> F) -> Result<()>
    where
        F: Future<Output = Result<()>>,
    {
        let (settings, run, visit) = (self.settings, self.run, &visit);
        let sift = |batch: Batch| async move {
            let own = keys(batch.rows.iter().filter(|row| wanted.contains(self.from.master(&row.key))));
            let sources = self.from.read(&own, &run.tally).await?;
            let count = batch.new.min(own.len() as u64);
            visit(count, keys(sources.iter().filter(|row| row.is_absent()))).await
        };
        let walk = |partition| async move {
            Walk { store: self.to, partition, reach: Reach::Keys, settings, run }.each(sift).await
        };
        each(settings.parallelism, self.to.cluster.ring.partitions(), walk).await.map(drop)
    }

    async fn census(&self, wanted: &Partitions) -> Result<Census> {
        let (all, extra) = (AtomicU64::new(0), AtomicU64::new(0));
        let count = |keys, extras: Vec<Bytes>| {
            all.fetch_add(keys, Relaxed);
            extra.fetch_add(extras.len() as u64, Relaxed);
            std::future::ready(Ok(()))
        };
        self.extras(wanted, count).await?;
        let (keys, extra) = (all.into_inner(), extra.into_inner());
        Ok(Census { keys, extra, source_is_empty: extra > 0 && extra >= keys && self.source_is_empty().await })
    }

    /// A node that does not answer shows no key, so it cannot make a delete more likely.
    async fn source_is_empty(&self) -> bool {
        for partition in self.from.cluster.ring.partitions() {
            for node in self.from.listers(partition) {
                if let Ok(mut listing) = Listing::open(self.from, self.from.node(node), partition, false).await {
                    while let Ok([row]) = listing.batch(1).await.as_deref() {
                        if !is_receipt(&row.key) {
                            return false;
                        }
                    }
                }
            }
        }
        true
    }
}
