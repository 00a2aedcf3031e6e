//! Notices when the last day's cycles have replaced or removed most of a policy's data.

use super::points::{DAY, History, Point};
use crate::api::history::Volume;
use crate::fault::{Outcomes, Result};
use crate::replication::inventory::{Inventory, ShardStore, differences};
use crate::replication::pair::Target;
use crate::site::locations::enclosing;
use futures::TryStreamExt;
use jiff::Timestamp;
use std::collections::{BTreeMap, HashSet};

/// Gives the point before that began. The last point of the `history` has the inventory `now`.
pub async fn alarm(target: Target<'_>, history: &History, now: &Inventory) -> Result<Option<Timestamp>> {
    let is_known = history.points.last().is_some_and(|last| history.is_in_episode(last.read_until));
    for before in suspects(history) {
        // What cannot be counted is taken for lost.
        if is_known || lost(target, before, now).await.sound()?.ok().is_none_or(|lost| lost.is_most_of(before.guarded))
        {
            return Ok(Some(before.complete_as_of));
        }
    }
    Ok(None)
}

/// An epoch's first point is made before the other site's points arrive, so it is judged when the second is.
fn suspects(History { points, acknowledged, .. }: &History) -> Vec<&Point> {
    let first = points.split_last().and_then(|(last, earlier)| {
        (last.epoch > 1 && earlier.iter().filter(|point| point.epoch == last.epoch).count() == 1).then_some(earlier)
    });
    first.into_iter().chain([&points[..]]).filter_map(|points| suspect(points, *acknowledged)).collect()
}

/// It goes by the loads' counts, in which a file that is overwritten again and again counts each time.
fn suspect(points: &[Point], acknowledged: Option<Timestamp>) -> Option<&Point> {
    let last = points.last().filter(|last| last.turnover.lost.files > 0)?;
    let is_new = |point: &Point| {
        point.epoch == last.epoch
            && last.read_until.duration_since(point.read_until) < DAY
            && Some(point.complete_as_of) > acknowledged
    };
    let start = points.iter().position(is_new)?.max(1);
    let first_loss = start + points[start..].iter().position(|point| point.turnover.lost.files > 0)?;
    let mut lost = Volume::default();
    points[first_loss..].iter().for_each(|point| lost += point.turnover.lost);
    Some(&points[first_loss - 1]).filter(|before| before.epoch + 1 >= last.epoch && lost.is_most_of(before.guarded))
}

/// Counts the point's files that are no longer at the standby. One that has only moved still is.
async fn lost(target: Target<'_>, before: &Point, now: &Inventory) -> Result<Volume> {
    let standby = &target.standby.home;
    let then = before.open_inventory(standby).await?;
    let guarded = then.objects.iter().filter(|entry| !target.policy.limits.allows(&entry.name));
    let trees: BTreeMap<_, _> = guarded.flat_map(|entry| &entry.trees).map(|tree| (tree.key.clone(), ())).collect();
    let (stores, mut gone, mut come) = ([before.shards(standby), ShardStore::at(standby)], Vec::new(), HashSet::new());
    let mut rows = differences([(&stores[0], &then.files), (&stores[1], &now.files)]);
    while let Some((key, [old, new])) = rows.try_next().await? {
        let name = key.rsplit('/').next().unwrap_or_default();
        come.extend(new.iter().flat_map(|row| row.versions(name)));
        if let Some(old) = old.filter(|_| !name.is_empty() && enclosing(&trees, &key).is_some()) {
            gone.push((old.versions(name), old.standby.meta.size));
        }
    }
    let mut lost = Volume::default();
    gone.iter()
        .filter(|(versions, _)| !versions.iter().any(|it| come.contains(it)))
        .for_each(|(_, size)| lost += Volume::of_file(*size));
    Ok(lost)
}
