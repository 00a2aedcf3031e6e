//! The copy: read, create what is absent, and read again.
//!
//! A delete that reaches a destination between our read and our write finds nothing there, and leaves no trace. But the
//! application wrote to the source first, so the second reading shows it.

use super::batch::Batch;
use super::limits::{self, KEYS_PER_BATCH};
use super::reply::{Reply, of_key};
use super::small::{self, Group, Value};
use super::staging::Staged;
use super::{Pair, expiry::Expiry};
use crate::api::forklift_state::KeyCounts;
use crate::fault::{Kind, Result};
use crate::forklift::settle::{Aim, Sides, settle};
use bytes::Bytes;

/// A key that changes its type or vanishes while it is read in pages gets this many.
const ATTEMPTS: usize = 3;

/// What became of a group's values at one destination.
#[derive(Default)]
struct Put {
    /// Indexes in the group.
    written: Vec<usize>,
    yielded: Vec<Bytes>,
    /// These must be copied by type.
    misfits: Vec<Bytes>,
}

/// `pairs` differ only in their destinations.
pub async fn copy(pairs: &[Pair<'_>], keys: Vec<Bytes>) -> Result<()> {
    let Some(Pair { from, run, .. }) = pairs.first() else { return Ok(()) };
    for group in small::groups(*from, keys, run.batch_size(KEYS_PER_BATCH)).await? {
        // Before the read, so that values do not grow stale while they wait.
        run.pace(group.keys.len()).await?;
        run.tally.count(KeyCounts { read: group.keys.len() as u64, ..Default::default() });
        let misfits = match group.is_large() {
            true => vec![group.keys.clone(); pairs.len()],
            false => copy_whole(pairs, &group).await?,
        };
        for (pair, keys) in pairs.iter().zip(misfits).filter(|(_, keys)| !keys.is_empty()) {
            pair.copy_by_type(Group { keys, weight: group.weight }).await?;
        }
    }
    Ok(())
}

/// Returns each destination's misfits. What was written is rechecked even if another write failed.
async fn copy_whole(pairs: &[Pair<'_>], group: &Group) -> Result<Vec<Vec<Bytes>>> {
    let from = pairs[0].from;
    let values = small::read(from, &group.keys).await?;
    let (mut puts, mut result) = (Vec::new(), Ok(()));
    for pair in pairs {
        let mut put = Put::default();
        result = result.and(pair.put(group, &values, &mut put).await);
        puts.push(put);
    }
    if puts.iter().any(|put| !put.written.is_empty()) {
        let again = small::read(from, &group.keys).await?;
        let is_stale: Vec<bool> = values.into_iter().zip(again).map(|(sent, now)| !sent.is_surely(&now)).collect();
        for (pair, put) in pairs.iter().zip(&puts) {
            let stale = put.written.iter().filter(|&&index| is_stale[index]).map(|&index| group.keys[index].clone());
            let stale: Vec<Bytes> = stale.collect();
            result = result.and(settle(pair, stale, Aim::Recheck).await);
        }
    }
    result?;
    let mut misfits = Vec::new();
    for (pair, put) in pairs.iter().zip(puts) {
        pair.compare_yielded(put.yielded).await?;
        misfits.push(put.misfits);
    }
    Ok(misfits)
}

impl Pair<'_> {
    /// Plain strings cost a server far less as one command, which writes all of them or none.
    async fn put_at_once(&self, keys: &[Bytes], values: &[Value]) -> Result<bool> {
        if self.to.cluster.is_cluster() {
            return Ok(false);
        }
        let mut words = vec![&b"MSETNX"[..]];
        for (key, value) in keys.iter().zip(values) {
            let Value::Text(text, Expiry::Never) = value else { return Ok(false) };
            words.extend([&key[..], &text[..]]);
        }
        Ok(self.to.send(&Batch::of(&[&words]), &limits::for_answers()).await? == [Reply::Integer(1)])
    }

    async fn put(&self, group: &Group, values: &[Value], put: &mut Put) -> Result<()> {
        self.destination.make_room(group.weight).await?;
        if self.put_at_once(&group.keys, values).await? {
            put.written.extend(0..values.len());
            self.run.tally.count(KeyCounts { written: values.len() as u64, ..Default::default() });
            return Ok(());
        }
        let (mut batch, mut sent, mut counts) = (Batch::default(), Vec::new(), KeyCounts::default());
        for (index, (key, value)) in group.keys.iter().zip(values).enumerate() {
            match value {
                _ if value.put(&mut batch, key, self.to.cluster.dialect, self.redis.settings.overwrite) => {
                    sent.push(index)
                }
                Value::Absent => counts.vanished += 1,
                _ => put.misfits.push(key.clone()),
            }
        }
        let mut result = Ok(());
        for (index, reply) in sent.into_iter().zip(self.to.send(&batch, &limits::for_answers()).await?) {
            match reply {
                Reply::Text(_) => put.written.push(index),
                reply if reply == Reply::Nil || reply.is_error("BUSYKEY") => {
                    put.yielded.push(group.keys[index].clone())
                }
                // Mostly a dump of another version.
                reply => match of_key(reply.text()) {
                    Ok(_) => put.misfits.push(group.keys[index].clone()),
                    Err(fault) => result = Err(fault),
                },
            }
        }
        self.run.tally.count(KeyCounts {
            written: put.written.len() as u64,
            yielded: put.yielded.len() as u64,
            ..counts
        });
        result
    }

    async fn copy_by_type(&self, mut group: Group) -> Result<()> {
        let mut yielded = Vec::new();
        if !self.redis.settings.overwrite {
            // This only saves work. It is the rename that yields.
            let mut found = self.to.each(&["EXISTS"], &group.keys, &limits::for_answers()).await?.into_iter();
            yielded.extend(group.keys.extract_if(.., |_| found.next() == Some(Reply::Integer(1))));
        }
        for attempt in 1..=ATTEMPTS {
            let staged = self.stage(&group).await?;
            let outcomes = self.publish(&staged).await;
            self.discard(&staged).await;
            let (mut written, mut counts, mut result) = (Vec::new(), KeyCounts::default(), Ok(()));
            group.keys.clear();
            for (Staged { key, .. }, outcome) in staged.into_iter().zip(outcomes?) {
                match of_key(outcome) {
                    Ok(Ok(Published::Written)) => written.push(key),
                    Ok(Ok(Published::Yielded)) => yielded.push(key),
                    Ok(Ok(Published::Vanished)) => counts.vanished += 1,
                    Ok(Err(fault)) if fault.kind == Kind::Changed && attempt < ATTEMPTS => group.keys.push(key),
                    Ok(Err(fault)) => self.fail(&key, &fault),
                    Err(fault) => result = Err(fault),
                }
            }
            self.run.tally.count(KeyCounts { written: written.len() as u64, ..counts });
            // Pages are no snapshot, so each such copy is compared with the source.
            result.and(settle(self, written, Aim::Recheck).await)?;
            if group.keys.is_empty() {
                break;
            }
        }
        self.run.tally.count(KeyCounts { yielded: yielded.len() as u64, ..Default::default() });
        self.compare_yielded(yielded).await
    }

    async fn publish(&self, staged: &[Staged]) -> Result<Vec<Result<Published>>> {
        let (mut batch, dialect, overwrite) =
            (Batch::default(), self.to.cluster.dialect, self.redis.settings.overwrite);
        let queue = |staged: &Staged| match staged.expiry {
            Ok(Expiry::Gone) => Ok(Published::Vanished),
            _ => {
                batch.transaction(&staged.key, |to| staged.publish(to, dialect, overwrite)).map(|()| Published::Written)
            }
        };
        let mut outcomes: Vec<_> = staged.iter().map(queue).collect();
        let replies = self.to.send(&batch, &limits::for_answers()).await?;
        for (outcome, reply) in outcomes.iter_mut().filter(|outcome| **outcome == Ok(Published::Written)).zip(replies) {
            *outcome = reply.executed().map(|replies| match replies[..] {
                [.., Reply::Integer(0), _] => Published::Yielded,
                _ => Published::Written,
            });
        }
        Ok(outcomes)
    }
}

#[derive(PartialEq)]
enum Published {
    Written,
    Yielded,
    Vanished,
}
