//! A dump's directory at the standby.

use super::journal::{JOURNAL, SHARED, STARTED};
use crate::fault::{Outcomes, Result};
use crate::site::{DumpNumber, Home};
use crate::storage::format::{self, Format};
use crate::storage::{Storage, Uri};
use bytes::Bytes;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A larger dump takes long anyway, and is read back from the store.
const MOST_REMEMBERED_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct DumpDirectory {
    pub storage: Storage,
    pub uri: Uri,
    pub number: DumpNumber,
    /// All that it has, while only this process has written to it. Reading from here saves a round trip each time.
    contents: Arc<Mutex<Option<BTreeMap<String, Bytes>>>>,
}

impl DumpDirectory {
    pub fn new(standby: &Home, number: DumpNumber) -> Self {
        Self { storage: standby.storage.clone(), uri: standby.layout.dump(number), number, contents: Arc::default() }
    }

    /// This is for a number that was just reserved, and holds only until the lock is given up.
    pub fn empty(standby: &Home, number: DumpNumber) -> Self {
        Self { contents: Arc::new(Mutex::new(Some(BTreeMap::new()))), ..Self::new(standby, number) }
    }

    pub fn files(batch: u32) -> String {
        format!("files/{batch:08}")
    }

    pub fn partitions(object: usize, batch: u32) -> String {
        format!("partitions/{object:08}-{batch:08}")
    }

    fn locked(&self) -> MutexGuard<'_, Option<BTreeMap<String, Bytes>>> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The outer `None` says that the store has to be asked.
    fn recall(&self, name: &str) -> Option<Option<Bytes>> {
        self.locked().as_ref().map(|contents| contents.get(name).cloned())
    }

    async fn write(&self, name: &str, bytes: Bytes) -> Result<()> {
        let written = self.storage.save_bytes(&self.uri.join(name), bytes.clone()).await;
        self.locked().take_if(|contents| {
            contents.insert(name.to_owned(), bytes);
            written.is_err() || contents.values().map(Bytes::len).sum::<usize>() > MOST_REMEMBERED_BYTES
        });
        written
    }

    pub async fn save<T: Format>(&self, name: &str, content: &T) -> Result<()> {
        self.write(name, format::encode(content)?).await
    }

    pub async fn open<T: Format>(&self, name: &str) -> Result<T> {
        match self.recall(name).flatten() {
            Some(bytes) => format::decode(&bytes),
            None => self.storage.open(&self.uri.join(name)).await,
        }
    }

    pub async fn find<T: Format>(&self, name: &str) -> Result<Option<T>> {
        match self.recall(name) {
            Some(bytes) => bytes.map(|bytes| format::decode(&bytes)).transpose(),
            None => self.storage.find(&self.uri.join(name)).await,
        }
    }

    pub async fn is_marked(&self, marker: &str) -> Result<bool> {
        match self.recall(marker) {
            Some(bytes) => Ok(bytes.is_some()),
            None => Ok(self.storage.stat(&self.uri.join(marker)).await.essential()?.is_some()),
        }
    }

    /// Whether a load may have changed anything for it.
    pub async fn has_begun(&self) -> Result<bool> {
        let marks = futures::future::try_join_all([STARTED, SHARED, JOURNAL].map(|marker| self.is_marked(marker)));
        Ok(marks.await?.contains(&true))
    }

    pub async fn mark(&self, marker: &str) -> Result<()> {
        self.write(marker, Bytes::new()).await
    }
}
