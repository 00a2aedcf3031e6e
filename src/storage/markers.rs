//! Takes out of a listing the empty files that only mark a directory.
//!
//! Besides `dir/`, tools write `dir` and `dir_$folder$`. A copy of `dir` would hide all below it on MinIO, and stand in
//! the directory's way on a file system. The rule is the same for every store, so that the sites' listings agree.

use super::store::Entry;
use crate::fault::{Kind, Result};
use futures::stream::{self, BoxStream, Fuse};
use futures::{StreamExt, TryStreamExt};
use std::collections::VecDeque;

const SUFFIX: &str = "_$folder$";
/// `dir-1` and `dir.1` sort between `dir` and `dir/`. After this many, an empty file counts as a marker.
const MOST_BETWEEN: usize = 10_000;

struct Sieve {
    /// What messages call the directory.
    place: String,
    entries: Fuse<BoxStream<'static, Result<Entry>>>,
    ahead: VecDeque<Entry>,
    last: String,
    /// Each file that was passed on, as a directory's path, while entries below that could still come.
    files: Vec<String>,
}

pub fn without_markers(place: String, entries: BoxStream<'static, Result<Entry>>) -> BoxStream<'static, Result<Entry>> {
    let sieve =
        Sieve { place, entries: entries.fuse(), ahead: VecDeque::new(), last: String::new(), files: Vec::new() };
    stream::try_unfold(sieve, |mut sieve| async move { Ok(sieve.next().await?.map(|entry| (entry, sieve))) }).boxed()
}

/// Whether its name is a partition's, which tells a marker even while there is nothing below it.
fn names_partition(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.contains('=') && !name.starts_with(['_', '.']))
}

impl Sieve {
    async fn next(&mut self) -> Result<Option<Entry>> {
        loop {
            let next = match self.ahead.pop_front() {
                None => self.entries.try_next().await?,
                next => next,
            };
            let Some(entry) = next else { return Ok(None) };
            if let Some(entry) = self.sift(entry).await? {
                self.record(&entry)?;
                return Ok(Some(entry));
            }
        }
    }

    async fn sift(&mut self, entry: Entry) -> Result<Option<Entry>> {
        if entry.is_directory() || entry.meta.size > 0 {
            return Ok(Some(entry));
        }
        if let Some(name) = entry.path.strip_suffix(SUFFIX) {
            // It sorts after all that is in its directory, which is listed only if nothing has come between.
            let directory = format!("{name}/");
            let is_in_order = super::uri::is_plain(name) && self.last < directory && !self.files.contains(&directory);
            return Ok(is_in_order.then(|| Entry::directory(directory)));
        }
        let is_marker = names_partition(&entry.path) || self.has_below(&format!("{}/", entry.path)).await?;
        Ok((!is_marker).then_some(entry))
    }

    async fn has_below(&mut self, directory: &str) -> Result<bool> {
        while self.ahead.back().is_none_or(|entry| entry.path.as_str() < directory) {
            if self.ahead.len() >= MOST_BETWEEN {
                return Ok(true);
            }
            let Some(entry) = self.entries.try_next().await? else { return Ok(false) };
            self.ahead.push_back(entry);
        }
        let first = self.ahead.partition_point(|entry| entry.path.as_str() < directory);
        Ok(self.ahead.get(first).is_some_and(|entry| entry.path.starts_with(directory)))
    }

    /// A file with rows cannot be left out, and readers would find either it or what is below it.
    fn record(&mut self, entry: &Entry) -> Result<()> {
        while let Some(directory) = self.files.pop_if(|directory| *directory <= entry.path) {
            if entry.path.starts_with(&directory) {
                let name = directory.trim_end_matches('/');
                let problem = format!("{}: {name:?} is both a file and a directory", self.place);
                return Err(Kind::Refused.because(problem).advise("rename one of them"));
            }
        }
        self.files.extend((!entry.is_directory()).then(|| format!("{}/", entry.path)));
        self.last.clone_from(&entry.path);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::FileMeta;
    use futures::executor::block_on;

    /// A path that ends in `!` is a file with content.
    fn sifted(paths: &str) -> Result<String> {
        let entry = |path: &str| {
            let meta = FileMeta::new(path.ends_with('!').into(), String::new());
            Ok(Entry { path: path.trim_end_matches('!').into(), meta })
        };
        let entries = stream::iter(paths.split(' ').map(entry).collect::<Vec<_>>()).boxed();
        let paths = without_markers("t".into(), entries).map_ok(|entry| entry.path);
        Ok(block_on(paths.try_collect::<Vec<_>>())?.join(" "))
    }

    #[test]
    fn a_marker_in_any_spelling_is_no_file_and_other_empty_files_are() {
        for (listed, left) in [
            ("p=x p=x/part-0! p=y", "p=x/part-0"),
            ("a a-1 a-1/f! a.crc a/f! b", "a-1/f a.crc a/f b"),
            ("_$folder$ a/f! a_$folder$ b_$folder$", "a/f b/"),
            ("_SUCCESS _SUCCESS.crc _done=1 p=1/empty q=1!", "_SUCCESS _SUCCESS.crc _done=1 p=1/empty q=1"),
        ] {
            assert_eq!(sifted(listed).as_deref(), Ok(left));
        }
    }

    #[test]
    fn a_file_with_content_that_is_also_a_directory_is_refused() {
        assert!(sifted("a! a-1! a.b/f! a/f!").unwrap_err().message.contains("\"a\" is both a file and a directory"));
        assert!(sifted("a! a-1! a0/f!").is_ok());
    }
}
