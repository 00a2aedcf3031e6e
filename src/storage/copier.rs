//! Copies and compares files between stores, within a memory budget and a rate.

use super::store::{Existing, FileMeta, Properties, Store, Upload};
use super::stores::Storage;
use super::uri::{Family, Uri};
use crate::fault::{Kind, Outcomes, Result};
use crate::tasks::each;
use bytes::Bytes;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use std::num::{NonZeroU32, NonZeroU64};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tokio::sync::{Semaphore, SemaphorePermit};

pub const PART_BYTES: u64 = 8 << 20;
const MOST_PARTS: u64 = 10_000;
const PARTS_IN_FLIGHT: usize = 4;
/// File contents in memory. Only a file of over 480 GiB has parts that are larger.
const BUDGET_KIB: u32 = 48 << 10;

/// One version of a file at a site.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub storage: &'a Storage,
    pub uri: &'a Uri,
    pub meta: &'a FileMeta,
}

impl Source<'_> {
    /// An ETag is a digest of the content or else unique, so equal ones show equal files. Unequal ones show nothing.
    pub fn has_digest_of(self, other: Source<'_>) -> bool {
        let is_md5 =
            |version: &str| version.split('-').next().is_some_and(|hex| hex.len() == 32 && hex.contains(|c| c != '0'));
        let on_s3 = [self.uri, other.uri].iter().all(|uri| uri.scheme.family() == Family::S3);
        on_s3 && self.meta == other.meta && is_md5(&self.meta.version)
    }

    fn version(&self) -> Result<Version<'_>> {
        Ok(Version { store: self.storage.at(self.uri)?, uri: self.uri, meta: self.meta })
    }
}

/// A `Source` whose store is known.
struct Version<'a> {
    store: Arc<dyn Store>,
    uri: &'a Uri,
    meta: &'a FileMeta,
}

pub struct Copier {
    memory: Semaphore,
    throttle: Option<Throttle>,
}

struct Throttle {
    limiter: DefaultDirectRateLimiter,
    /// The bytes that one of the limiter's cells stands for.
    unit: u64,
    burst: u64,
}

/// Splits a file into ranges of `preferred` bytes, or larger ones if there would be too many.
pub fn parts(size: u64, preferred: u64) -> impl Iterator<Item = Range<u64>> {
    let length = preferred.max(size.div_ceil(MOST_PARTS));
    (0..size.div_ceil(length).max(1)).map(move |index| index * length..size.min((index + 1) * length))
}

impl Copier {
    pub fn new(bytes_per_second: Option<NonZeroU64>) -> Self {
        Self { memory: Semaphore::new(BUDGET_KIB as usize), throttle: bytes_per_second.map(Throttle::new) }
    }

    async fn reserve(&self, bytes: u64) -> Option<SemaphorePermit<'_>> {
        self.memory.acquire_many(bytes.div_ceil(1024).min(BUDGET_KIB.into()) as u32).await.ok()
    }

    async fn admit(&self, bytes: u64) {
        if let Some(throttle) = &self.throttle {
            throttle.admit(bytes).await;
        }
    }

    async fn fetch(&self, source: &Version<'_>, range: Range<u64>) -> Result<Bytes> {
        self.admit(range.end - range.start).await;
        source.store.read(source.uri, source.meta, range).await
    }

    /// Tells `advanced` the bytes of each part that is written. The copy gets the source's properties.
    pub async fn copy(
        &self,
        source: Source<'_>,
        target: (&Storage, &Uri),
        existing: Existing,
        advanced: &(dyn Fn(u64) + Sync),
    ) -> Result<FileMeta> {
        self.copy_as(source, None, target, existing, advanced).await
    }

    /// For a source that stands in for another file, whose properties are `given`.
    pub async fn copy_as(
        &self,
        source: Source<'_>,
        given: Option<Properties>,
        (storage, target): (&Storage, &Uri),
        existing: Existing,
        advanced: &(dyn Fn(u64) + Sync),
    ) -> Result<FileMeta> {
        let (source, store) = (&source.version()?, storage.at(target)?);
        // Such a copy cannot be told to leave a file alone, and a refusal may concern only copies.
        if store.account().is_some_and(|account| source.store.account() == Some(account))
            && (existing == Existing::Replace || storage.stat(target).await?.is_none())
        {
            self.admit(source.meta.size).await;
            if let Ok(meta) = store.clone().copy(source.uri, source.meta, target).await.isolate()? {
                advanced(meta.size);
                return Ok(meta);
            }
        }
        self.transfer(source, given, (store, target), existing, advanced).await
    }

    /// Copies for a store that cannot copy by itself.
    pub(super) async fn copy_within(
        &self,
        store: Arc<dyn Store>,
        from: &Uri,
        meta: &FileMeta,
        to: &Uri,
    ) -> Result<FileMeta> {
        self.transfer(&Version { store: store.clone(), uri: from, meta }, None, (store, to), Existing::Replace, &|_| ())
            .await
    }

    async fn transfer(
        &self,
        source: &Version<'_>,
        given: Option<Properties>,
        (store, target): (Arc<dyn Store>, &Uri),
        existing: Existing,
        advanced: &(dyn Fn(u64) + Sync),
    ) -> Result<FileMeta> {
        // The first part brings the properties, which an upload needs at its start.
        let (size, range) = (source.meta.size, parts(source.meta.size, PART_BYTES).next().unwrap_or_default());
        let memory = self.reserve(range.end).await;
        self.admit(range.end).await;
        let (bytes, own) = source.store.read_with_properties(source.uri, source.meta, range).await?;
        let properties = &given.unwrap_or(own).carried(source.uri, target)?;
        if size <= PART_BYTES {
            return store.put_as(target, bytes, properties, existing).await.inspect(|_| advanced(size));
        }
        let (upload, told) = (store.clone().upload(target, properties).await?, AtomicU64::new(0));
        let count = |bytes| {
            told.fetch_add(bytes, Relaxed);
            advanced(bytes);
        };
        match self.send(source, Some((bytes, memory)), &*upload, existing, &count).await {
            // A NameNode's failover can cut a stream off.
            Err(fault) if fault.kind == Kind::Unavailable && upload.is_sequential() => {
                let meta = self.send(source, None, &*store.upload(target, properties).await?, existing, &|_| ()).await;
                meta.inspect(|_| advanced(size - told.load(Relaxed)))
            }
            result => result,
        }
    }

    /// `first` is the first part, if that has been read.
    async fn send(
        &self,
        source: &Version<'_>,
        mut first: Option<(Bytes, Option<SemaphorePermit<'_>>)>,
        upload: &(dyn Upload + 'static),
        existing: Existing,
        advanced: &(dyn Fn(u64) + Sync),
    ) -> Result<FileMeta> {
        let (size, width) = (source.meta.size, if upload.is_sequential() { 1 } else { PARTS_IN_FLIGHT });
        let written = each(width, parts(size, PART_BYTES).enumerate().collect::<Vec<_>>(), |(index, range)| {
            let ready = first.take();
            async move {
                let (offset, length) = (range.start, range.end - range.start);
                let (bytes, _memory) = match ready {
                    Some(ready) => ready,
                    None => {
                        let memory = self.reserve(length).await;
                        (self.fetch(source, range).await?, memory)
                    }
                };
                upload.part(index, offset, bytes).await.inspect(|()| advanced(length))
            }
        });
        upload.conclude(written.await.map(drop), size, existing).await
    }

    /// Compares byte for byte. The rate applies to `primary`.
    pub async fn same_content(&self, primary: Source<'_>, standby: Source<'_>) -> Result<bool> {
        if primary.meta.size != standby.meta.size {
            return Ok(false);
        }
        let (primary, store) = (&primary.version()?, standby.storage.at(standby.uri)?);
        for range in parts(primary.meta.size, PART_BYTES) {
            let _memory = self.reserve(2 * (range.end - range.start)).await;
            let (first, second) =
                futures::try_join!(self.fetch(primary, range.clone()), store.read(standby.uri, standby.meta, range))?;
            if first != second {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Throttle {
    fn new(bytes_per_second: NonZeroU64) -> Self {
        // The limiter counts whole nanoseconds for each cell, so a fast rate needs larger cells.
        let unit = bytes_per_second.get().div_ceil(1_000_000);
        let cells = NonZeroU32::new((bytes_per_second.get() / unit) as u32).unwrap_or(NonZeroU32::MIN);
        let burst = NonZeroU32::new(cells.get() / 10).unwrap_or(NonZeroU32::MIN);
        Self {
            limiter: RateLimiter::direct(Quota::per_second(cells).allow_burst(burst)),
            unit,
            burst: burst.get().into(),
        }
    }

    async fn admit(&self, bytes: u64) {
        let mut cells = bytes.div_ceil(self.unit);
        while let Some(some) = NonZeroU32::new(cells.min(self.burst) as u32) {
            // It fails only for more than the burst.
            let _ = self.limiter.until_n_ready(some).await;
            cells -= u64::from(some.get());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::Kind;
    use crate::testing::scratch_storage;

    #[test]
    fn parts_cover_a_file_exactly_and_never_number_too_many() {
        for size in [0, 1, PART_BYTES, PART_BYTES + 1, 5 << 40] {
            let all: Vec<_> = parts(size, PART_BYTES).collect();
            assert!(all.len() as u64 <= MOST_PARTS && all.windows(2).all(|pair| pair[0].end == pair[1].start));
            assert_eq!((all[0].start, all[all.len() - 1].end), (0, size));
        }
    }

    #[tokio::test]
    async fn a_file_that_changed_after_its_listing_is_not_copied() {
        let (_directory, storage, root) = scratch_storage();
        let (from, to, store) = (root.join("a"), root.join("b"), storage.at(&root).unwrap());
        let meta = store.put(&from, vec![1; PART_BYTES as usize + 5].into(), Existing::Refuse).await.unwrap();
        let source = Source { storage: &storage, uri: &from, meta: &meta };
        let copier = Copier::new(None);
        let copied = copier.copy(source, (&storage, &to), Existing::Refuse, &|_| ()).await.unwrap();
        assert!(copier.same_content(source, Source { storage: &storage, uri: &to, meta: &copied }).await.unwrap());

        store.put(&from, vec![2; PART_BYTES as usize + 6].into(), Existing::Replace).await.unwrap();
        let fault = copier.copy(source, (&storage, &root.join("c")), Existing::Refuse, &|_| ()).await.unwrap_err();
        assert_eq!((fault.kind, storage.stat(&root.join("c")).await.unwrap()), (Kind::Changed, None));
    }
}
