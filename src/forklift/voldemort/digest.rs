//! Sums up a set of keys in fixed memory, so that two replicas' lists can be compared without keeping either.

use std::hash::{BuildHasher, RandomState};

const BUCKETS: usize = 1 << 14;

pub struct Digest {
    hasher: RandomState,
    sums: Vec<u64>,
}

impl Digest {
    pub fn new() -> Self {
        Self { hasher: RandomState::new(), sums: vec![0; BUCKETS] }
    }

    /// An empty one that can be compared with this.
    pub fn sibling(&self) -> Self {
        Self { hasher: self.hasher.clone(), sums: vec![0; BUCKETS] }
    }

    fn place(&self, key: &[u8]) -> (usize, u64) {
        let hash = self.hasher.hash_one(key);
        (hash as usize % BUCKETS, hash)
    }

    pub fn add(&mut self, key: &[u8]) {
        let (bucket, hash) = self.place(key);
        self.sums[bucket] = self.sums[bucket].wrapping_add(hash);
    }

    pub fn is_empty(&self) -> bool {
        self.sums.iter().all(|sum| *sum == 0)
    }

    pub fn equals(&self, other: &Self) -> bool {
        self.sums == other.sums
    }

    /// It is true for each key that only one of them has, and for the few that share its bucket.
    pub fn differs_at(&self, other: &Self, key: &[u8]) -> bool {
        let (bucket, _) = self.place(key);
        self.sums[bucket] != other.sums[bucket]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_one_list_lacks_shows_whatever_the_order() {
        let keys: Vec<_> = (0..50_000_u32).map(u32::to_be_bytes).collect();
        let mut one = Digest::new();
        let mut other = one.sibling();
        keys.iter().for_each(|key| one.add(key));
        keys[1..].iter().rev().for_each(|key| other.add(key));
        assert!(one.differs_at(&other, &keys[0]) && !one.equals(&other) && !one.is_empty());
        assert!(keys.iter().filter(|key| one.differs_at(&other, *key)).count() < 100);
        other.add(&keys[0]);
        assert!(one.equals(&other));
    }
}
