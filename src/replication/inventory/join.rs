//! Pairs what the sites hold now with the inventory's rows, opening only the shards whose digests differ.

use super::shard::{Row, Shard, ShardStore, Stamp, digests};
use crate::fault::Result;
use crate::site::locations::enclosing;
use futures::TryStreamExt;
use futures::stream::LocalBoxStream;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// A file or a partition as both sites show it now.
pub trait Live {
    fn key(&self) -> &str;

    /// The stamps at the primary and the standby; `None` if it needs a look whatever the inventory says.
    fn stamps(&self) -> Option<[&Stamp; 2]>;
}

pub struct Join<'a, L> {
    store: &'a ShardStore,
    /// The current shard is first.
    shards: &'a [Shard],
    source: Option<LocalBoxStream<'a, Result<L>>>,
    live: VecDeque<L>,
    /// The rest of the current shard, once it is open.
    rows: Option<VecDeque<Row>>,
    /// The only keys that count, each with all below it.
    keys: Option<BTreeMap<String, ()>>,
    is_first: bool,
}

impl<'a, L: Live> Join<'a, L> {
    /// `source` is in key order.
    pub fn new(store: &'a ShardStore, shards: &'a [Shard], source: LocalBoxStream<'a, Result<L>>) -> Self {
        Self { store, shards, source: Some(source), live: VecDeque::new(), rows: None, keys: None, is_first: true }
    }

    /// Passes over the rows outside these keys, of which none lies below another, and opens no shard for them.
    pub fn within(self, keys: Option<BTreeSet<String>>) -> Self {
        Self { keys: keys.map(|keys| keys.into_iter().map(|key| (key, ())).collect()), ..self }
    }

    fn counts(&self, key: &str) -> bool {
        self.keys.as_ref().is_none_or(|keys| enclosing(keys, key).is_some())
    }

    /// Whether a key that counts falls to the current shard. The first one also takes those before it.
    fn touches(&self, shard: &Shard) -> bool {
        let (start, next) = (if self.is_first { "" } else { &shard.first }, self.shards.get(1));
        let first_key =
            |keys: &'_ BTreeMap<String, ()>| keys.range(start.to_owned()..).next().map(|(key, ())| key.clone());
        self.counts(start)
            || self.keys.as_ref().and_then(first_key).is_some_and(|key| next.is_none_or(|next| key < next.first))
    }

    /// The next key that may need work: at least one of the two is there.
    pub async fn next(&mut self) -> Result<Option<(Option<L>, Option<Row>)>> {
        while let Some(shard) = self.shards.first() {
            if self.rows.is_none() {
                let is_touched = self.touches(shard);
                self.is_first = false;
                if !is_touched {
                    self.shards = &self.shards[1..];
                    continue;
                }
                let count = self.fill(shard.rows + 1).await?;
                let now = || digests(self.live.iter().take(count).map(|item| Some((item.key(), item.stamps()?))));
                if count == shard.rows && shard.digests.is_some() && now() == shard.digests {
                    self.live.drain(..count);
                    self.shards = &self.shards[1..];
                    continue;
                }
                self.rows =
                    Some(self.store.read(shard).await?.into_iter().filter(|row| self.counts(&row.key)).collect());
            }
            let in_range = self.fill(1).await? > 0;
            let rows = self.rows.get_or_insert_default();
            let order = match (self.live.front().filter(|_| in_range), rows.front()) {
                (Some(item), Some(row)) => item.key().cmp(&row.key),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (None, None) => {
                    (self.shards, self.rows) = (&self.shards[1..], None);
                    continue;
                }
            };
            return Ok(Some((self.live.pop_front_if(|_| order.is_le()), rows.pop_front_if(|_| order.is_ge()))));
        }
        self.fill(1).await?;
        Ok(self.live.pop_front().map(|item| (Some(item), None)))
    }

    /// Buffers up to `wanted` items of the current shard's range, and tells how many there are.
    async fn fill(&mut self, wanted: usize) -> Result<usize> {
        let end = self.shards.get(1).map(|next| next.first.as_str());
        let in_range = |item: &L| end.is_none_or(|end| item.key() < end);
        while self.live.len() < wanted
            && self.live.back().is_none_or(in_range)
            && let Some(source) = &mut self.source
        {
            match source.try_next().await? {
                Some(item) => self.live.push_back(item),
                None => self.source = None,
            }
        }
        Ok(self.live.partition_point(in_range))
    }
}

/// Finds single rows. It is quick for keys that come in order.
pub struct Lookup<'a> {
    store: &'a ShardStore,
    shards: &'a [Shard],
    open: Option<(usize, Vec<Row>)>,
}

impl<'a> Lookup<'a> {
    pub fn new(store: &'a ShardStore, shards: &'a [Shard]) -> Self {
        Self { store, shards, open: None }
    }

    pub async fn get(&mut self, key: &str) -> Result<Option<&Row>> {
        let Some(index) = self.shards.partition_point(|shard| shard.first.as_str() <= key).checked_sub(1) else {
            return Ok(None);
        };
        let rows = self.rows(index).await?;
        Ok(rows.binary_search_by(|row| row.key.as_str().cmp(key)).ok().map(|at| &rows[at]))
    }

    /// Shows `visit` the primary's version of each file below a directory that readers see at the standby.
    pub async fn replicated(&mut self, directory: &str, mut visit: impl FnMut(&str, &Stamp)) -> Result<()> {
        for index in spanning(self.shards, directory) {
            for row in self.rows(index).await?.iter().filter(|row| row.key.starts_with(directory) && !row.unpublished) {
                row.primary.iter().for_each(|stamp| visit(&row.key, stamp));
            }
        }
        Ok(())
    }

    async fn rows(&mut self, index: usize) -> Result<&[Row]> {
        if self.open.as_ref().is_none_or(|(open, _)| *open != index) {
            self.open = Some((index, self.store.read(&self.shards[index]).await?));
        }
        Ok(self.open.as_ref().map_or(&[], |(_, rows)| rows))
    }
}

/// The indices of the shards that may have this key, or keys that begin with it.
pub fn spanning(shards: &[Shard], prefix: &str) -> std::ops::Range<usize> {
    let start = shards.partition_point(|shard| shard.first.as_str() <= prefix).saturating_sub(1);
    start..shards.partition_point(|shard| shard.first.as_str() <= prefix || shard.first.starts_with(prefix))
}
