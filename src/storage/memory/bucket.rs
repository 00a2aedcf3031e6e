//! The objects of a store in memory, as a writer or a reader beside Requeen sees them.

use crate::clock;
use crate::fault::{Kind, Result};
use crate::storage::attributes::Attributes;
use crate::storage::store::FileMeta;
use bytes::Bytes;
use jiff::Timestamp;
use md5::{Digest, Md5};
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::{Arc, Mutex, MutexGuard};

#[derive(Clone)]
pub(super) struct Object {
    pub bytes: Bytes,
    pub meta: FileMeta,
    pub written: Timestamp,
    pub attributes: Attributes,
}

/// A key is a whole URI, and one that ends in `/` marks a directory. Clones share one store.
#[derive(Clone)]
pub struct Bucket(Arc<Mutex<Contents>>);

pub(super) type UploadId = (String, u64);
type Parts = BTreeMap<usize, Bytes>;

#[derive(Default)]
struct Contents {
    objects: BTreeMap<String, Object>,
    page_size: usize,
    /// These are the unfinished uploads, by their keys and numbers.
    uploads: BTreeMap<UploadId, Parts>,
    last_upload: u64,
}

impl Default for Bucket {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Contents { page_size: 1000, ..Contents::default() })))
    }
}

impl Bucket {
    fn locked(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap()
    }

    pub fn set_page_size(&self, keys: usize) {
        self.locked().page_size = keys;
    }

    pub fn put(&self, key: &str, bytes: impl Into<Bytes>) {
        self.store(key, bytes.into(), Attributes::default());
    }

    pub fn get(&self, key: &str) -> Option<Bytes> {
        self.locked().objects.get(key).map(|object| object.bytes.clone())
    }

    pub fn written(&self, key: &str) -> Option<Timestamp> {
        self.locked().objects.get(key).map(|object| object.written)
    }

    pub fn delete(&self, key: &str) {
        self.locked().objects.remove(key);
    }

    /// Gives each key below a directory, markers too, by its path from there.
    pub fn below(&self, directory: &str) -> BTreeMap<String, Bytes> {
        let (prefix, contents) = (format!("{directory}/"), self.locked());
        let objects = contents.objects.range(prefix.clone()..);
        objects.map_while(|(key, object)| Some((key.strip_prefix(&prefix)?.to_owned(), object.bytes.clone()))).collect()
    }

    /// Like `below`, without the markers.
    pub fn files(&self, directory: &str) -> BTreeMap<String, Bytes> {
        let mut files = self.below(directory);
        files.retain(|path, _| !path.is_empty() && !path.ends_with('/'));
        files
    }

    pub fn delete_below(&self, directory: &str) {
        self.below(directory).keys().for_each(|path| self.delete(&format!("{directory}/{path}")));
    }

    /// As on S3, equal bytes have equal versions.
    pub(super) fn store(&self, key: &str, bytes: Bytes, attributes: Attributes) -> FileMeta {
        let meta = FileMeta::new(bytes.len() as u64, hex::encode(Md5::digest(&bytes)));
        let object = Object { bytes, meta: meta.clone(), written: clock::now(), attributes };
        self.locked().objects.insert(key.to_owned(), object);
        meta
    }

    pub(super) fn object(&self, key: &str) -> Result<Object> {
        self.locked().objects.get(key).cloned().ok_or_else(|| Kind::Missing.because(format!("{key} is not there")))
    }

    pub(super) fn start_upload(&self, key: &str) -> UploadId {
        let mut contents = self.locked();
        contents.last_upload += 1;
        let id = (key.to_owned(), contents.last_upload);
        contents.uploads.insert(id.clone(), Parts::new());
        id
    }

    pub(super) fn with_parts<T>(&self, id: &UploadId, work: impl FnOnce(&mut Parts) -> T) -> Result<T> {
        self.locked().uploads.get_mut(id).map(work).ok_or_else(|| Kind::Missing.because("there is no such upload"))
    }

    pub(super) fn end_uploads(&self, is_ended: impl Fn(&UploadId) -> bool) {
        self.locked().uploads.retain(|id, _| !is_ended(id));
    }

    /// Gives the next keys with this prefix, and whether there are more.
    pub(super) fn page(&self, prefix: &str, after: Option<&str>) -> (Vec<(String, Object)>, bool) {
        let contents = self.locked();
        let rest = contents.objects.range::<str, _>((after.map_or(Included(prefix), Excluded), Unbounded));
        let mut rest = rest.take_while(|(key, _)| key.starts_with(prefix));
        let page = rest.by_ref().take(contents.page_size).map(|(key, object)| (key.clone(), object.clone())).collect();
        (page, rest.next().is_some())
    }
}
