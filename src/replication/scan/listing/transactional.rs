//! Lists what a reader of a transactional table uses, a partition at a time.

use super::{Listed, TreeToList, plain};
use crate::fault::Result;
use crate::formats::directory::partition_of;
use crate::formats::transactional::Selected;
use crate::storage::Entry;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use std::sync::Arc;

/// Holds one partition's entries at a time.
pub fn read(tree: Arc<TreeToList>, entries: BoxStream<'static, Result<Entry>>) -> BoxStream<'static, Result<Listed>> {
    let partitions = stream::try_unfold((entries.fuse(), None::<Entry>), async |(mut entries, first)| {
        let mut run: Vec<Entry> = first.into_iter().collect();
        while let Some(entry) = entries.try_next().await? {
            if run.first().is_some_and(|first| partition_of(&first.path) != partition_of(&entry.path)) {
                return Ok(Some((run, (entries, Some(entry)))));
            }
            run.push(entry);
        }
        Ok((!run.is_empty()).then_some((run, (entries, None))))
    });
    partitions.map(move |run: Result<_>| Result::Ok(stream::iter(select(&tree, run?)?).map(Ok))).try_flatten().boxed()
}

fn select(tree: &Arc<TreeToList>, entries: Vec<Entry>) -> Result<Vec<Listed>> {
    let Some(reading) = &tree.reading else { return Ok(Vec::new()) };
    let listed = |Selected { entry, alias, unused }| {
        let mut listed = plain(tree, entry);
        (listed.stamp.alias, listed.unused) = (alias, unused);
        listed
    };
    Ok(reading.select(&tree.key, &entries)?.into_iter().map(listed).collect())
}
