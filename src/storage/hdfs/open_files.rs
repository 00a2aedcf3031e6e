//! Finds a file that is still being written. Readers see more of it than the NameNode lists.
//!
//! The client cannot ask whether a file is closed, but an unfinished block is charged at its full size.

use super::cluster::{Reply, ask, transfer};
use super::errors::is_missing;
use crate::storage::store::PathFilter;
use futures::{Stream, TryStreamExt, stream};
use hdfs_native::Client;
use hdfs_native::client::FileStatus;
use std::pin::pin;

const ASKED_TOGETHER: usize = 16;
/// This bit is in a file's permission. Readers see no more of such a file than is listed.
const ERASURE_CODED: u16 = 1 << 14;

/// It counts bytes. They are signed, because a tree's parts may have grown since the whole was measured.
#[derive(Clone, Copy, Default)]
struct Usage {
    length: i128,
    charged: i128,
}

impl Usage {
    fn when_closed(file: &FileStatus) -> Self {
        let length = file.length as i128;
        Self { length, charged: length * i128::from(file.replication.unwrap_or_default()) }
    }

    /// Whether closed files with this replication factor account for it.
    fn is_even(self, copies: u32) -> bool {
        self.charged == self.length * i128::from(copies)
    }

    /// Not just any excess counts: a snapshot is charged to its file too.
    fn has_unfinished_block(self, copies: u32, block: u64) -> bool {
        let (copies, block) = (i128::from(copies), i128::from(block));
        let Some(tail) = self.length.checked_rem(block) else { return false };
        [self.length - tail, self.length].iter().any(|finished| self.charged == (finished + block) * copies)
    }
}

/// Gives its path below `root`. `is_ignored` takes such a path, which ends in `/` for a directory.
pub async fn find(client: &Client, root: &str, is_ignored: &PathFilter<'_>) -> Reply<Option<String>> {
    let below = |status: &FileStatus| {
        let path = status.path.strip_prefix(root).unwrap_or_default().trim_start_matches('/');
        format!("{path}{}", if status.isdir { "/" } else { "" })
    };
    // With any other factor, an unfinished block that is half full could pass for one more copy.
    let files = client.list_status_iter(root, true);
    let usual = loop {
        match unless_gone(ask(async { files.next().await.transpose() }).await) {
            Ok(Some(status)) if status.isdir => {}
            first => break first?.and_then(|file| file.replication).unwrap_or_default(),
        }
    };
    let mut suspects = vec![(root.to_owned(), usage(client, root).await?)];
    while let Some((directory, mut rest)) = suspects.pop() {
        let mut entries = pin!(measured(client, &directory, |status| status.isdir || is_ignored(&below(status))));
        while !rest.is_even(usual)
            && let Some((status, used)) = entries.try_next().await?
        {
            rest = Usage { length: rest.length - used.length, charged: rest.charged - used.charged };
            if status.isdir && !used.is_even(usual) && !is_ignored(&below(&status)) {
                suspects.push((status.path, used));
            }
        }
        if rest.is_even(usual) {
            continue;
        }
        let counts =
            |file: &FileStatus| !file.isdir && file.permission & ERASURE_CODED == 0 && !is_ignored(&below(file));
        let mut files = pin!(measured(client, &directory, counts));
        while let Some((file, used)) = files.try_next().await? {
            let (copies, block) = (file.replication.unwrap_or_default(), file.blocksize.unwrap_or_default());
            if counts(&file) && used.has_unfinished_block(copies, block) {
                return Ok(Some(below(&file)));
            }
        }
    }
    Ok(None)
}

/// What is directly in a directory. An entry that is not asked about is taken to be closed.
fn measured(
    client: &Client,
    directory: &str,
    asks: impl Fn(&FileStatus) -> bool,
) -> impl Stream<Item = Reply<(FileStatus, Usage)>> {
    let entries = stream::try_unfold(client.list_status_iter(directory, false), |listing| async move {
        let next = unless_gone(ask(async { listing.next().await.transpose() }).await)?;
        Ok(next.map(|status| (status, listing)))
    });
    let measure = move |status: FileStatus| {
        let is_asked = asks(&status);
        async move {
            let used = if is_asked { usage(client, &status.path).await? } else { Usage::when_closed(&status) };
            Ok((status, used))
        }
    };
    entries.map_ok(measure).try_buffered(ASKED_TOGETHER)
}

async fn usage(client: &Client, path: &str) -> Reply<Usage> {
    // The NameNode walks the whole tree, which takes longer than its other calls.
    let summary = transfer(0, client.get_content_summary(path)).await;
    unless_gone(summary.map(|summary| Usage { length: summary.length.into(), charged: summary.space_consumed.into() }))
}

fn unless_gone<T: Default>(reply: Reply<T>) -> Reply<T> {
    reply.or_else(|error| if is_missing(&error) { Ok(T::default()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_block_that_is_charged_in_full_shows_an_open_file() {
        let is_open = |length, charged| Usage { length, charged }.has_unfinished_block(3, 100);
        for (length, charged) in [(0, 300), (40, 300), (200, 900), (240, 900), (40, 420)] {
            assert!(is_open(length, charged) && !Usage { length, charged }.is_even(3), "{length} {charged}");
        }
        // Closed files, and then one that a snapshot keeps at a greater length, or with more copies.
        for (length, charged) in [(0, 0), (40, 120), (200, 600), (40, 210), (40, 200)] {
            assert!(!is_open(length, charged), "{length} {charged}");
        }
    }
}
