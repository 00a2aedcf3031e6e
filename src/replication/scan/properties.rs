//! Compares what files and directories have beside their bytes: metadata, access, and whether they can be read at once.

use super::Context;
use super::file_rules::{Sides, Step};
use super::item::Item;
use super::listing::Listed;
use crate::fault::{Outcomes, Result};
use crate::replication::dump::deferrals::Deferrals;
use crate::site::locations::Place;
use crate::storage::Storage;
use crate::storage::copier::Source;
use crate::storage::likeness::Likeness;
use crate::storage::mirror::{Mirror, Mirrored, Task};
use crate::tasks::each;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

const PLACES_IN_FLIGHT: usize = 8;
const ASKED_TOGETHER: usize = 256;

type Listing = BoxStream<'static, Result<Listed>>;

/// Asks the primary for the revisions that its listing hides, where they can matter.
pub fn with_revisions(context: &Context<'_>, listing: Listing, deferrals: &Deferrals) -> Listing {
    let (pair, deferrals) = (context.pair, deferrals.clone());
    if pair.standby.home.config.roots.iter().all(|root| root.uri.scheme.is_object_store()) {
        return listing;
    }
    let (storage, width) = (pair.primary.home.storage.clone(), pair.policy.parallelism);
    let pages = listing.try_ready_chunks(ASKED_TOGETHER).map_err(|error| error.1).and_then(move |page| {
        let (storage, deferrals) = (storage.clone(), deferrals.clone());
        each(width, page, move |listed| revised(storage.clone(), listed, deferrals.clone()))
    });
    pages.map_ok(|page| stream::iter(page).map(Ok)).try_flatten().boxed()
}

async fn revised(storage: Storage, mut listed: Listed, deferrals: Deferrals) -> Result<Listed> {
    if listed.stamp.meta.hides_revision {
        let uri = listed.uri();
        let asked = storage.at(&uri)?.revision(&uri).await.found();
        if let Some(Some(Some(revision))) = deferrals.absorb(listed.tree.group, Some(&listed.tree.culprit), asked)? {
            listed.stamp.meta.revision = Some(revision);
        }
    }
    Ok(listed)
}

/// What becomes of a copy that has the right bytes.
pub async fn judge(context: &Context<'_>, files: [&Listed; 2], sides: Sides<'_>, likeness: Likeness) -> Result<Step> {
    if !(context.checksum() || sides.has_unchecked_properties()) {
        return Ok(Step::Keep);
    }
    let (pair, [from, to]) = (context.pair, files.map(Listed::uri));
    let original = Source { storage: &pair.primary.home.storage, uri: &from, meta: &files[0].stamp.meta };
    let copy = Source { storage: &pair.standby.home.storage, uri: &to, meta: &files[1].stamp.meta };
    Ok(if likeness.is_lacking(original, copy).await? { Step::Amend(likeness) } else { Step::Keep })
}

/// A new copy would only be archived again, at a price, so this is left to a person.
pub fn note_archived(item: &mut Item, [source, present]: [&Listed; 2]) {
    if present.stamp.meta.is_archived && !source.stamp.meta.is_archived {
        let problem = format!("{} is archived at the standby, so it cannot be read there", present.uri());
        item.shortfall.get_or_insert_with(|| {
            format!("{problem}; keep lifecycle rules off the standby's roots, and move its files to a class that can be read")
        });
        item.differences.add(problem, "");
    }
}

/// The places with a directory whose copy has other access, each with its object's index. No listing has directories
/// that hold files, nor those above a table.
pub async fn directories(
    context: &Context<'_>,
    items: &mut [Item],
    deferrals: &Deferrals,
) -> Result<Vec<(usize, Place, Mirrored)>> {
    let mirror = Mirror { source: &context.pair.primary.home.storage, target: &context.pair.standby.home.storage };
    let undeferred = items.iter().enumerate().filter(|(_, item)| !deferrals.has(item.change.group));
    let places = undeferred.flat_map(|(index, item)| {
        item.listed.as_ref().unwrap_or(&item.places).iter().map(move |place| (index, &item.change, place))
    });
    let compared = each(PLACES_IN_FLIGHT, places, |(index, change, place)| async move {
        let Some(top) = Mirrored::of(&place.tree.key, &place.primary, &place.standby) else { return Ok(None) };
        let wrong = mirror.tree(&top, place.tree.key.ends_with('/'), Task::Compare).await;
        let wrong = deferrals.absorb(change.group, Some(&change.label()), wrong)?.flatten();
        Ok(wrong.map(|wrong| (wrong, (index, place.clone(), top))))
    });
    let found = compared.await?.into_iter().flatten().map(|(wrong, found)| {
        items[found.0].differences.add(format!("{wrong} has another owner, mode or ACL"), "");
        found
    });
    Ok(found.collect())
}
