//! Compare-and-set on a file system: a directory of numbered generations, none of which is ever overwritten.

use super::store::{Existing, Generation, Store};
use super::uri::Uri;
use crate::digest::digest;
use crate::fault::{Kind, Outcomes, Result};
use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

const KEPT: u64 = 16;

/// A store that creates a file only if it is absent, but cannot replace one on a condition.
#[async_trait]
pub trait FileSystem: Store {
    /// Lists what is directly in a small directory.
    async fn names(&self, directory: &Uri) -> Result<Vec<String>>;

    /// The content of a file that is never rewritten, and when it was written.
    async fn dated(&self, file: &Uri) -> Result<(Bytes, Timestamp)>;
}

fn generation(cell: &Uri, number: u64) -> Uri {
    cell.join(format!("{number:020}"))
}

async fn numbers(files: &impl FileSystem, cell: &Uri) -> Result<Vec<u64>> {
    Ok(files.names(cell).await?.iter().filter_map(|name| name.parse().ok()).collect())
}

/// The content counts too, because a cell that is made anew repeats the numbers.
fn tag(number: u64, bytes: &[u8]) -> String {
    format!("{number}-{}", digest(bytes))
}

pub async fn latest(files: &impl FileSystem, cell: &Uri) -> Result<Generation> {
    loop {
        let newest = numbers(files, cell).await?.into_iter().max();
        let number = newest.ok_or_else(|| Kind::Missing.because(format!("{cell} was never written")))?;
        match files.dated(&generation(cell, number)).await {
            Ok((bytes, written)) => return Ok(Generation { tag: tag(number, &bytes), bytes, written }),
            // Others have written so much since the listing that it was pruned.
            Err(fault) if fault.kind == Kind::Missing && !numbers(files, cell).await?.contains(&number) => {}
            Err(fault) => return Err(fault),
        }
    }
}

/// The number of the generation that has this tag.
async fn tagged(files: &impl FileSystem, cell: &Uri, wanted: &str) -> Result<Option<u64>> {
    let Some(number) = wanted.split_once('-').and_then(|(number, _)| number.parse().ok()) else { return Ok(None) };
    let bytes = files.get(&generation(cell, number)).await.found()?;
    Ok(bytes.filter(|bytes| tag(number, bytes) == wanted).map(|_| number))
}

/// Fails with `Changed` unless `previous` is the newest generation's tag.
pub async fn swap(files: &impl FileSystem, cell: &Uri, previous: Option<&str>, bytes: Bytes) -> Result<String> {
    let stale = || Kind::Changed.because(format!("{cell} was written by someone else"));
    let number = match previous {
        Some(previous) => tagged(files, cell, previous).await?.ok_or_else(stale)? + 1,
        None => 1,
    };
    files.put(&generation(cell, number), bytes.clone(), Existing::Refuse).await?;
    let all = numbers(files, cell).await?;
    // A writer that slept may have filled a pruned number, which no one will read.
    if all.iter().any(|other| *other >= number + KEPT) {
        return Err(stale());
    }
    for old in all.into_iter().filter(|old| old + KEPT <= number) {
        let _ = files.delete(&generation(cell, old)).await;
    }
    Ok(tag(number, &bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::scratch_storage;

    #[tokio::test]
    async fn a_stale_writer_fails_even_after_its_generation_was_pruned() {
        let (_directory, storage, root) = scratch_storage();
        let (store, cell) = (storage.local, root.join("cell"));
        let mut tags = vec![None];
        for previous in 0..3 * KEPT as usize {
            tags.push(Some(store.swap(&cell, tags[previous].as_deref(), "x".into()).await.unwrap()));
        }
        let newest = tags.pop().unwrap();
        for stale in tags {
            let fault = store.swap(&cell, stale.as_deref(), "y".into()).await.unwrap_err();
            assert_eq!(fault.kind, Kind::Changed, "{stale:?}");
        }
        assert_eq!(Some(store.latest(&cell).await.unwrap().tag), newest);
    }
}
