//! Short digests.

use sha2::{Digest, Sha256};
use std::collections::BTreeMap;

/// 96 bits of SHA-256, in hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..12])
}

/// For sets and sums in which a collision is harmless.
pub fn number(bytes: impl AsRef<[u8]>) -> u64 {
    Sha256::digest(bytes)[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// The text that stands for a value in a digest that is stored, or given to a person as a token.
///
/// Each is written out and never changes, so that a type or a field can be renamed without changing a digest.
pub trait Canonical {
    fn canonical(&self) -> String;
}

impl Canonical for str {
    fn canonical(&self) -> String {
        format!("{self:?}")
    }
}

impl Canonical for String {
    fn canonical(&self) -> String {
        self.as_str().canonical()
    }
}

impl Canonical for i64 {
    fn canonical(&self) -> String {
        self.to_string()
    }
}

impl<T: Canonical + ?Sized> Canonical for &T {
    fn canonical(&self) -> String {
        T::canonical(self)
    }
}

impl<T: Canonical> Canonical for Option<T> {
    fn canonical(&self) -> String {
        self.as_ref().map_or("None".into(), |value| format!("Some({})", value.canonical()))
    }
}

impl<A: Canonical, B: Canonical> Canonical for (A, B) {
    fn canonical(&self) -> String {
        format!("({}, {})", self.0.canonical(), self.1.canonical())
    }
}

impl<T: Canonical> Canonical for [T] {
    fn canonical(&self) -> String {
        format!("[{}]", self.iter().map(T::canonical).collect::<Vec<_>>().join(", "))
    }
}

impl<K: Canonical, V: Canonical> Canonical for BTreeMap<K, V> {
    fn canonical(&self) -> String {
        let entry = |(key, value): (&K, &V)| format!("{}: {}", key.canonical(), value.canonical());
        format!("{{{}}}", self.iter().map(entry).collect::<Vec<_>>().join(", "))
    }
}
