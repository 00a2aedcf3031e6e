//! Merges the listings of the two sites.

use crate::fault::Result;
use crate::formats::transactional::LAST_MARKER;
use crate::replication::inventory::{Live, Stamp};
use crate::replication::scan::listing::{Listed, Listing};
use futures::stream;
use futures::{Stream, StreamExt, TryStreamExt};

pub struct LiveFile {
    pub key: String,
    pub source: Option<Listed>,
    pub present: Option<Listed>,
    pub needs_look: bool,
}

impl LiveFile {
    /// What the primary has, unless that is a directory.
    pub fn file(&self) -> Option<&Listed> {
        self.source.as_ref().filter(|listed| !listed.key.ends_with('/'))
    }
}

impl Live for LiveFile {
    fn key(&self) -> &str {
        &self.key
    }

    fn stamps(&self) -> Option<[&Stamp; 2]> {
        Some([&self.source.as_ref()?.stamp, &self.present.as_ref()?.stamp]).filter(|_| !self.needs_look)
    }
}

pub fn merge(primary: Listing, standby: Listing, needs_look: bool) -> impl Stream<Item = Result<LiveFile>> {
    let sides = [(primary.fuse(), None::<Listed>), (standby.fuse(), None)];
    let pairs = stream::try_unfold(sides, move |mut sides| async move {
        futures::future::try_join_all(
            sides
                .iter_mut()
                .filter(|(_, head)| head.is_none())
                .map(async |(rest, head)| rest.try_next().await.map(|next| *head = next)),
        )
        .await?;
        let Some(key) = sides.iter().filter_map(|(_, head)| Some(&head.as_ref()?.key)).min().cloned() else {
            return Ok(None);
        };
        let [source, present] = sides.each_mut().map(|(_, head)| head.take_if(|head| head.key == key));
        // The inventory does not know what is archived.
        let archived = [&source, &present].map(|side| side.as_ref().map(|listed| listed.stamp.meta.is_archived));
        let needs_look = needs_look || archived == [Some(false), Some(true)];
        Ok(Some((LiveFile { key, source, present, needs_look }, sides)))
    });
    // A site that was the primary has markers of its own compactions, which stay as long as their directories do.
    let mut last_wanted = String::new();
    pairs.try_filter(move |file| {
        if file.source.is_some() {
            last_wanted.clone_from(&file.key);
        }
        let marks = file
            .key
            .strip_suffix(LAST_MARKER)
            .filter(|_| file.source.is_none() && file.present.as_ref().is_some_and(|listed| listed.unused));
        std::future::ready(!marks.is_some_and(|directory| last_wanted.starts_with(directory)))
    })
}
