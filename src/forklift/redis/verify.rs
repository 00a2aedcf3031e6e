//! Compares each key of the source with its copies, and then looks for keys that only a destination has.

use super::Pair;
use super::limits::{self, KEYS_PER_BATCH};
use super::reply::Reply;
use super::small;
use crate::api::forklift_state::KeyCounts;
use crate::api::partitions::Partitions;
use crate::fault::Result;
use crate::forklift::plan::{Census, Plan};
use crate::forklift::settle::settle;
use bytes::Bytes;
use futures::future::try_join;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const YIELDED: &str = "; it was there before the copy came, and was kept";

/// `pairs` differ only in their destinations.
pub async fn verify(pairs: &[Pair<'_>], unit: &Partitions, repair: bool) -> Result<()> {
    let Some(any) = pairs.first() else { return Ok(()) };
    let mut plans = Vec::new();
    for pair in pairs {
        plans.push(match repair {
            true => Plan::repair(pair.census(unit).await?, pair.redis.settings.delete_extra_keys),
            false => Plan::report(""),
        });
    }
    any.walk(any.from).over(unit, |keys| compare(pairs, &plans, keys)).await?;
    for (pair, plan) in pairs.iter().zip(plans) {
        let found = &AtomicU64::new(0);
        let visit = |keys| async move {
            let extra = pair.extra(keys).await?;
            let count = extra.len() as u64;
            pair.run.tally.count(KeyCounts { verified: count, ..Default::default() });
            settle(pair, extra, plan.extras(found.fetch_add(count, Relaxed) + count)).await
        };
        pair.walk(pair.to).over(unit, visit).await?;
    }
    Ok(())
}

async fn compare(pairs: &[Pair<'_>], plans: &[Plan], keys: Vec<Bytes>) -> Result<()> {
    let (count, mut suspects) = (keys.len() as u64, vec![Vec::new(); pairs.len()]);
    for group in small::groups(pairs[0].from, keys, KEYS_PER_BATCH).await? {
        for (pair, suspects) in pairs.iter().zip(&mut suspects) {
            if group.is_large() {
                suspects.extend(group.keys.iter().cloned());
                continue;
            }
            let (values, copies) =
                try_join(small::read(pair.from, &group.keys), small::read(pair.to, &group.keys)).await?;
            let unsure =
                values.iter().zip(&copies).zip(&group.keys).filter(|((value, copy), _)| !value.is_surely(copy));
            suspects.extend(unsure.map(|(_, key)| key.clone()));
        }
    }
    for (index, suspects) in suspects.into_iter().enumerate() {
        settle(&pairs[index], suspects, plans[index].values).await?;
        pairs[index].run.tally.count(KeyCounts { verified: count, ..Default::default() });
    }
    Ok(())
}

impl Pair<'_> {
    /// A key that the copy yielded to may be a fragment, which an `INCR` or an `HSET` made before the copy came.
    pub async fn compare_yielded(&self, keys: Vec<Bytes>) -> Result<()> {
        if keys.is_empty() || self.redis.settings.verify.is_some() {
            return Ok(());
        }
        compare(std::slice::from_ref(self), &[Plan::report(YIELDED)], keys).await
    }

    /// Finds those of a destination's `keys` that the source may lack.
    async fn extra(&self, keys: Vec<Bytes>) -> Result<Vec<Bytes>> {
        let found = self.from.each(&["EXISTS"], &keys, &limits::for_answers()).await?;
        Ok(keys.into_iter().zip(found).filter(|(_, found)| *found != Reply::Integer(1)).map(|(key, _)| key).collect())
    }

    async fn census(&self, unit: &Partitions) -> Result<Census> {
        let (all, extra) = (&AtomicU64::new(0), &AtomicU64::new(0));
        let count = |keys: Vec<Bytes>| async move {
            all.fetch_add(keys.len() as u64, Relaxed);
            extra.fetch_add(self.extra(keys).await?.len() as u64, Relaxed);
            Ok(())
        };
        self.walk(self.to).over(unit, count).await?;
        let source_is_empty = !self.from.has_data().await?;
        Ok(Census { keys: all.load(Relaxed), extra: extra.load(Relaxed), source_is_empty })
    }
}
