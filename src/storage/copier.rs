//! Copies and compares files between stores, within a memory budget and a rate.

use super::format::Format;
use super::store::Resumed;
use super::store::{Existing, FileMeta, Properties, Store, Upload};
use super::stores::Storage;
use super::uri::{Family, Uri};
use super::window::{FIRST_BYTES, Window};
use crate::fault::{Kind, Outcomes, Result};
use crate::tasks::each;
use bytes::Bytes;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use object_store::PutPayload;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use tokio::sync::{OnceCell, Semaphore};
use tokio::time::Instant;

pub const PART_BYTES: u64 = 8 << 20;
/// Where connections are slow, more of them have to fit the memory. S3 takes no smaller part.
const SMALL_PART_BYTES: u64 = 5 << 20;
pub(super) const MOST_PARTS: u64 = 10_000;
const PARTS_IN_FLIGHT: usize = 48;
/// Over slow connections a part is read in this many pieces at once, so that it holds its memory for less long.
const PIECES: u64 = 5;
/// Each connection has buffers of its own. Reading needs no more of them than writing does.
const PIECES_IN_FLIGHT: usize = 50;
/// A connection is slow if reading this many bytes takes this long.
const PROBE: (u64, Duration) = (1 << 20, Duration::from_millis(200));
/// A smaller file is not worth a probe, nor a note from which to resume it.
pub const LARGE_BYTES: u64 = 32 << 20;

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

/// Lets a later process take up a large file where this one stopped.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UploadNote {
    id: String,
    part_bytes: u64,
}

impl Format for UploadNote {
    const NAME: &'static str = "upload note";
    const VERSION: u32 = 1;
}

/// What a copy is given beyond its source and its target.
#[derive(Default)]
pub struct CopyOptions {
    /// The source stands in for another file, which has these.
    pub properties: Option<Properties>,
    /// Where the target's site keeps the note. It has to be a place for this version of the source alone.
    pub note_at: Option<Uri>,
    /// What an earlier attempt left there.
    pub earlier_note: Option<UploadNote>,
}

/// How a large file is cut, and the sizes of the parts that the target has already.
struct Layout {
    part_bytes: u64,
    pieces: u64,
    sent: BTreeMap<usize, u64>,
}

pub struct Copier {
    window: Window,
    pieces: Semaphore,
    has_slow_connections: OnceCell<bool>,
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

/// This is for copies within a site.
impl Default for Copier {
    fn default() -> Self {
        Self::new(None, FIRST_BYTES)
    }
}

impl Copier {
    /// `memory` bounds the file contents that it holds, unless one part is larger.
    pub fn new(bytes_per_second: Option<NonZeroU64>, memory: u64) -> Self {
        let throttle = bytes_per_second.map(Throttle::new);
        Self {
            window: Window::new(memory),
            pieces: Semaphore::new(PIECES_IN_FLIGHT),
            has_slow_connections: OnceCell::new(),
            throttle,
        }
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
        self.copy_as(source, CopyOptions::default(), target, existing, advanced).await
    }

    pub async fn copy_as(
        &self,
        source: Source<'_>,
        options: CopyOptions,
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
        let note_at = options.note_at.clone().map(|uri| (storage, uri));
        self.transfer(source, (options, note_at), (store, target), existing, advanced).await
    }

    /// Copies for a store that cannot copy by itself.
    pub(super) async fn copy_within(
        &self,
        store: Arc<dyn Store>,
        from: &Uri,
        meta: &FileMeta,
        to: &Uri,
    ) -> Result<FileMeta> {
        self.transfer(
            &Version { store: store.clone(), uri: from, meta },
            Default::default(),
            (store, to),
            Existing::Replace,
            &|_| (),
        )
        .await
    }

    async fn transfer(
        &self,
        source: &Version<'_>,
        (options, note_at): (CopyOptions, Option<(&Storage, Uri)>),
        (store, target): (Arc<dyn Store>, &Uri),
        existing: Existing,
        advanced: &(dyn Fn(u64) + Sync),
    ) -> Result<FileMeta> {
        let size = source.meta.size;
        if size <= PART_BYTES {
            let room = self.window.reserve(size).await;
            self.admit(size).await;
            let copy = async {
                let (bytes, own) = source.store.read_with_properties(source.uri, source.meta, 0..size).await?;
                store
                    .put_as(target, bytes, &options.properties.unwrap_or(own).carried(source.uri, target)?, existing)
                    .await
            };
            return room.timed(copy).await.inspect(|_| advanced(size));
        }
        let (own, mut layout) =
            futures::try_join!(source.store.properties(source.uri, source.meta), self.layout(source))?;
        let properties = &options.properties.unwrap_or(own).carried(source.uri, target)?;
        let (upload, is_noted) = match resume(&store, target, properties, options.earlier_note).await? {
            Some((part_bytes, (upload, sent))) => {
                layout = Layout { part_bytes, sent, ..layout };
                (upload, true)
            }
            None => start(&store, target, properties, note_at.filter(|_| size >= LARGE_BYTES), &layout).await?,
        };
        let told = AtomicU64::new(0);
        let count = |bytes| {
            told.fetch_add(bytes, Relaxed);
            advanced(bytes);
        };
        match self.send(source, &layout, &*upload, &count).await {
            // Its parts wait for the next attempt.
            Err(fault) if fault.kind == Kind::Unavailable && is_noted => Err(fault),
            sent => match upload.conclude(sent, size, existing).await {
                // A NameNode's failover can cut a stream off.
                Err(fault) if fault.kind == Kind::Unavailable && upload.is_sequential() => {
                    let upload = store.upload(target, properties).await?;
                    let meta =
                        upload.conclude(self.send(source, &layout, &*upload, &|_| ()).await, size, existing).await;
                    meta.inspect(|_| advanced(size - told.load(Relaxed)))
                }
                result => result,
            },
        }
    }

    /// The first large file shows how fast one connection is.
    async fn layout(&self, source: &Version<'_>) -> Result<Layout> {
        let probe = async || {
            self.admit(PROBE.0).await;
            let began = Instant::now();
            source.store.read(source.uri, source.meta, 0..PROBE.0).await.map(|_| began.elapsed() > PROBE.1)
        };
        let is_slow = source.meta.size >= LARGE_BYTES && *self.has_slow_connections.get_or_try_init(probe).await?;
        let (part_bytes, pieces) = if is_slow { (SMALL_PART_BYTES, PIECES) } else { (PART_BYTES, 1) };
        Ok(Layout { part_bytes, pieces, sent: BTreeMap::new() })
    }

    async fn send(
        &self,
        source: &Version<'_>,
        layout: &Layout,
        upload: &(dyn Upload + 'static),
        advanced: &(dyn Fn(u64) + Sync),
    ) -> Result<()> {
        let width = if upload.is_sequential() { 1 } else { PARTS_IN_FLIGHT };
        let all: Vec<_> = parts(source.meta.size, layout.part_bytes).enumerate().collect();
        let written = each(width, all, |(index, range)| async move {
            let (offset, length) = (range.start, range.end - range.start);
            if layout.sent.get(&index) != Some(&length) {
                // Each of the many connections holds some of the file in a buffer of its own.
                let buffers = if layout.pieces > 1 { length / 8 } else { 0 };
                let room = self.window.reserve(length + buffers).await;
                let bytes = match layout.pieces {
                    1 => self.fetch(source, range).await?.into(),
                    // These reads cross the link, so they tell of it as well as a write does.
                    pieces => room.timed(self.fetch_in_pieces(source, range, pieces)).await?,
                };
                room.timed(upload.part(index, offset, bytes)).await?;
            }
            advanced(length);
            Ok(())
        });
        written.await.map(drop)
    }

    async fn fetch_in_pieces(&self, source: &Version<'_>, range: Range<u64>, count: u64) -> Result<PutPayload> {
        let length = range.end - range.start;
        let pieces: Vec<_> = parts(length, length.div_ceil(count)).collect();
        let read = each(pieces.len(), pieces, |piece| async move {
            let _permit = self.pieces.acquire().await;
            self.fetch(source, range.start + piece.start..range.start + piece.end).await
        });
        Ok(read.await?.into_iter().collect())
    }

    /// Compares byte for byte. The rate applies to `primary`.
    pub async fn same_content(&self, primary: Source<'_>, standby: Source<'_>) -> Result<bool> {
        if primary.meta.size != standby.meta.size {
            return Ok(false);
        }
        let (primary, store) = (&primary.version()?, standby.storage.at(standby.uri)?);
        for range in parts(primary.meta.size, PART_BYTES) {
            let _room = self.window.reserve(2 * (range.end - range.start)).await;
            let (first, second) =
                futures::try_join!(self.fetch(primary, range.clone()), store.read(standby.uri, standby.meta, range))?;
            if first != second {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Gives the size of its parts too. An upload that cannot be taken up is freed.
async fn resume(
    store: &Arc<dyn Store>,
    target: &Uri,
    properties: &Properties,
    note: Option<UploadNote>,
) -> Result<Option<(u64, Resumed)>> {
    let Some(UploadNote { id, part_bytes }) = note else { return Ok(None) };
    match store.clone().resume_upload(target, properties, &id).await.isolate()? {
        Ok(Some(resumed)) if [SMALL_PART_BYTES, PART_BYTES].contains(&part_bytes) => Ok(Some((part_bytes, resumed))),
        _ => store.abandon_uploads(target).await.map(|()| None),
    }
}

/// Tells whether it has left a note.
async fn start(
    store: &Arc<dyn Store>,
    target: &Uri,
    properties: &Properties,
    note_at: Option<(&Storage, Uri)>,
    layout: &Layout,
) -> Result<(Box<dyn Upload>, bool)> {
    let upload = store.clone().upload(target, properties).await?;
    let Some((id, (storage, at))) = upload.id().zip(note_at) else { return Ok((upload, false)) };
    storage.save(&at, &UploadNote { id, part_bytes: layout.part_bytes }).await.map(|()| (upload, true))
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
        let copier = Copier::default();
        let copied = copier.copy(source, (&storage, &to), Existing::Refuse, &|_| ()).await.unwrap();
        assert!(copier.same_content(source, Source { storage: &storage, uri: &to, meta: &copied }).await.unwrap());

        store.put(&from, vec![2; PART_BYTES as usize + 6].into(), Existing::Replace).await.unwrap();
        let fault = copier.copy(source, (&storage, &root.join("c")), Existing::Refuse, &|_| ()).await.unwrap_err();
        assert_eq!((fault.kind, storage.stat(&root.join("c")).await.unwrap()), (Kind::Changed, None));
    }
}
