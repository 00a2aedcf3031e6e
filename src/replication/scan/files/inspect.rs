//! Asks the stores what no listing shows: contents, metadata and access.

use super::decide::{self, Case, Step};
use crate::digest::digest;
use crate::fault::{Outcomes, Result};
use crate::formats::Rewritten;
use crate::replication::dump::deferrals::Deferrals;
use crate::replication::scan::context::Context;
use crate::replication::scan::examine::Examined;
use crate::replication::scan::listing::{Listed, Listing};
use crate::site::locations::Place;
use crate::storage::Storage;
use crate::storage::copier::Source;
use crate::storage::mirror::{Mirror, Mirrored, Task};
use crate::tasks::each;
use futures::{StreamExt, TryStreamExt, stream};

const PLACES_IN_FLIGHT: usize = 8;
const ASKED_TOGETHER: usize = 256;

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

/// Settles a case that the listings leave open. A file that cannot be read defers its group.
pub async fn resolve<'a>(context: &Context<'_>, deferrals: &Deferrals, mut case: Case<'a>) -> Result<Case<'a>> {
    if let (Step::Compare, Some(source), Some(present)) = (case.step, &case.source, &case.present) {
        let same = same_content(context, source, present, case.role.rewritten()).await;
        let same = deferrals.absorb(source.tree.group, Some(&source.tree.culprit), same)?;
        case.step = if same == Some(true) { Step::Keep } else { Step::Copy };
    }
    if let (Step::Keep, Some(files @ [source, _])) = (case.step, case.files()) {
        let step = judge_properties(context, files, &case).await;
        case.step = deferrals.absorb(source.tree.group, Some(&source.tree.culprit), step)?.unwrap_or(Step::Keep);
    }
    Ok(case)
}

async fn same_content(
    context: &Context<'_>,
    source: &Listed,
    present: &Listed,
    rewritten: Option<&Rewritten>,
) -> Result<bool> {
    let (pair, from, to) = (context.pair, source.uri(), present.uri());
    if let Some(rewritten) = rewritten {
        let bytes = pair.standby.home.storage.at(&to)?.read(&to, &present.stamp.meta, 0..rewritten.size).await?;
        return Ok(digest(bytes) == rewritten.digest);
    }
    let primary = Source { storage: &pair.primary.home.storage, uri: &from, meta: &source.stamp.meta };
    let standby = Source { storage: &pair.standby.home.storage, uri: &to, meta: &present.stamp.meta };
    if !context.checksum() && primary.has_digest_of(standby) {
        return Ok(true);
    }
    pair.copier.same_content(primary, standby).await
}

/// What becomes of a copy that has the right bytes.
async fn judge_properties(context: &Context<'_>, files: [&Listed; 2], case: &Case<'_>) -> Result<Step> {
    if !(context.checksum() || case.sides().has_unchecked_properties()) {
        return Ok(Step::Keep);
    }
    let (pair, [from, to]) = (context.pair, files.map(Listed::uri));
    let original = Source { storage: &pair.primary.home.storage, uri: &from, meta: &files[0].stamp.meta };
    let copy = Source { storage: &pair.standby.home.storage, uri: &to, meta: &files[1].stamp.meta };
    let likeness = decide::likeness(case.role);
    Ok(if likeness.is_lacking(original, copy).await? { Step::Amend(likeness) } else { Step::Keep })
}

/// The places with a directory whose copy has other access, each with its object's index. No listing has directories
/// that hold files, nor those above a table.
pub async fn directories(
    context: &Context<'_>,
    objects: &mut [Examined],
    deferrals: &Deferrals,
) -> Result<Vec<(usize, Place, Mirrored)>> {
    let mirror = Mirror { source: &context.pair.primary.home.storage, target: &context.pair.standby.home.storage };
    let undeferred = objects.iter().enumerate().filter(|(_, object)| !deferrals.has(object.group()));
    let places = undeferred
        .flat_map(|(index, object)| object.footprint.to_list().iter().map(move |place| (index, &object.change, place)));
    let compared = each(PLACES_IN_FLIGHT, places, |(index, change, place)| async move {
        let Some(top) = Mirrored::of(&place.tree.key, &place.primary, &place.standby) else { return Ok(None) };
        let wrong = mirror.tree(&top, place.tree.key.ends_with('/'), Task::Compare).await;
        let wrong = deferrals.absorb(change.group, Some(&change.label()), wrong)?.flatten();
        Ok(wrong.map(|wrong| (wrong, (index, place.clone(), top))))
    });
    let found = compared.await?.into_iter().flatten().map(|(wrong, found)| {
        let (object, reason) = (&mut objects[found.0], format!("{wrong} has another owner, mode or ACL"));
        tracing::debug!(parent: &object.span, directory = found.1.tree.key, decision = "amend", reason);
        object.evidence.differs(reason);
        found
    });
    Ok(found.collect())
}
