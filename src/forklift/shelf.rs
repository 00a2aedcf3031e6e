//! Where receipts are kept: their keys, and what each kind of store does with them.

use crate::fault::Result;
use bytes::Bytes;

/// A job's name follows. With no name, it is the key of the latest job's receipt, while that job may be resumed.
pub const PREFIX: &str = "__requeen__:receipt:";

pub fn is_receipt(key: &[u8]) -> bool {
    key.starts_with(PREFIX.as_bytes())
}

/// One destination keeps its receipts here.
#[async_trait::async_trait]
pub trait Shelf: Send + Sync {
    /// Names those that may have receipts. There is at least one, unless nothing can be written.
    fn stores(&self) -> Vec<String>;

    /// It changes whenever the destination may have lost keys, where that can be told.
    fn continuity(&self) -> Option<String>;

    /// Gives what each replica has. `Refused` means that the user has no right to the key.
    async fn read(&self, store: &str, key: &Bytes) -> Result<Vec<Bytes>>;

    async fn write(&self, store: &str, key: &Bytes, value: Bytes) -> Result<()>;

    async fn remove(&self, store: &str, key: &Bytes) -> Result<()>;
}
