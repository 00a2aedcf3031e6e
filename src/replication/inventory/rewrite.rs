//! Applies changes to a sharded table, and writes only the shards that they touch.

use super::shard::{Row, Shard, ShardStore};
use crate::fault::Result;
use crate::replication::thresholds;
use crate::site::DumpNumber;
use std::collections::VecDeque;

pub struct Rewrite<'a> {
    store: &'a ShardStore,
    load: DumpNumber,
    size: usize,
    /// Not yet reached.
    old: &'a [Shard],
    /// The rest of the old shard that is open.
    unread: VecDeque<Row>,
    unwritten: Vec<Row>,
    new: Vec<Shard>,
}

impl<'a> Rewrite<'a> {
    pub fn new(store: &'a ShardStore, load: DumpNumber, old: &'a [Shard]) -> Self {
        Self {
            store,
            load,
            size: thresholds::get().shard_rows,
            old,
            unread: VecDeque::new(),
            unwritten: Vec::new(),
            new: Vec::new(),
        }
    }

    /// Sets or removes a row. Keys come in order.
    pub async fn set(&mut self, key: &str, row: Option<Row>) -> Result<()> {
        while let Some((shard, later)) = self.old.split_first()
            && shard.first.as_str() <= key
        {
            let touched = later.first().is_none_or(|next| key < next.first.as_str());
            self.reach(shard, touched).await?;
        }
        while let Some(earlier) = self.unread.pop_front_if(|row| row.key.as_str() <= key) {
            self.unwritten.extend(Some(earlier).filter(|earlier| earlier.key != key));
        }
        self.unwritten.extend(row);
        self.write_surplus().await
    }

    pub async fn finish(mut self) -> Result<Vec<Shard>> {
        while let Some(shard) = self.old.first() {
            self.reach(shard, false).await?;
        }
        self.unwritten.extend(self.unread.drain(..));
        self.write_surplus().await?;
        self.write(self.unwritten.len()).await?;
        Ok(self.new)
    }

    /// Moves on to the next old shard. An untouched one is kept, unless it has to take in a small remainder.
    async fn reach(&mut self, shard: &Shard, touched: bool) -> Result<()> {
        self.old = &self.old[1..];
        self.unwritten.extend(self.unread.drain(..));
        self.write_surplus().await?;
        if touched || (1..self.size / 4).contains(&self.unwritten.len()) {
            self.unread = self.store.read(shard).await?.into();
        } else {
            self.write(self.unwritten.len()).await?;
            self.new.push(shard.clone());
        }
        Ok(())
    }

    async fn write_surplus(&mut self) -> Result<()> {
        while self.unwritten.len() > self.size * 3 / 2 {
            self.write(self.size).await?;
        }
        Ok(())
    }

    async fn write(&mut self, count: usize) -> Result<()> {
        if count > 0 {
            self.new.push(self.store.write(self.load, self.unwritten.drain(..count).collect()).await?);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Join, Live, Lookup, Stamp};
    use super::*;
    use crate::storage::FileMeta;
    use crate::testing::{scratch_storage, seeded};
    use futures::StreamExt;
    use proptest::prelude::*;
    use std::collections::BTreeMap;

    impl Live for Row {
        fn key(&self) -> &str {
            &self.key
        }

        fn stamps(&self) -> Option<[&Stamp; 2]> {
            Some([self.primary.as_ref()?, &self.standby])
        }
    }

    fn row(key: &str, size: u64) -> Row {
        Row::new(key, Some(FileMeta::new(size, String::new()).into()), Stamp::default())
    }

    /// The keys that a join finds different, and how many it had to look at.
    async fn differing(store: &ShardStore, shards: &[Shard], live: &BTreeMap<String, Row>) -> (Vec<String>, usize) {
        let mut join = Join::new(store, shards, futures::stream::iter(live.values().cloned().map(Ok)).boxed());
        let (mut keys, mut looked) = (Vec::new(), 0);
        while let Some((now, before)) = join.next().await.unwrap() {
            looked += 1;
            keys.extend((now != before).then(|| now.or(before).unwrap().key));
        }
        (keys, looked)
    }

    async fn check(rounds: Vec<BTreeMap<String, Option<u64>>>) {
        let (_directory, storage, directory) = scratch_storage();
        let store = ShardStore { storage, directory };
        let (mut shards, mut model) = (Vec::new(), BTreeMap::new());
        for round in rounds {
            let mut rewrite = Rewrite { size: 8, ..Rewrite::new(&store, DumpNumber(1), &shards) };
            let mut changed = Vec::new();
            for (key, size) in round {
                let new = size.map(|size| row(&key, size));
                rewrite.set(&key, new.clone()).await.unwrap();
                let old = model.remove(&key);
                model.extend(new.clone().map(|new| (key.clone(), new)));
                changed.extend((old != new).then_some(key));
            }
            let next = rewrite.finish().await.unwrap();
            assert_eq!(differing(&store, &shards, &model).await.0, changed);
            shards = next;
            assert_eq!(differing(&store, &shards, &model).await, (vec![], 0));
            assert!(shards.iter().all(|shard| (1..=12).contains(&shard.rows)));
            let some = |key: &&String| key.starts_with(['a', 'e']);
            let keys =
                ["a", "e"].into_iter().flat_map(|first| ('a'..='h').map(move |second| format!("{first}{second}")));
            let mut join =
                Join::<Row>::new(&store, &shards, futures::stream::empty().boxed()).within(Some(keys.collect()));
            for key in model.keys().filter(some) {
                assert_eq!(join.next().await.unwrap().and_then(|(_, row)| row).as_ref(), model.get(key));
            }
            assert_eq!(join.next().await.unwrap(), None);
            let mut lookup = Lookup::new(&store, &shards);
            for (key, row) in &model {
                assert_eq!(lookup.get(key).await.unwrap(), Some(row));
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, ..seeded() })]

        #[test]
        fn shards_behave_as_one_sorted_map(
            rounds in prop::collection::vec(prop::collection::btree_map("[a-h]{2}", prop::option::of(0..3u64), 0..50), 1..5)
        ) {
            tokio::runtime::Runtime::new().unwrap().block_on(check(rounds));
        }
    }
}
