//! Compares the files of both sites with the inventory, and writes the differences in batches.

mod actions;
mod batches;
mod checks;
mod decide;
mod inspect;
mod pairs;
mod trees;
mod walk;

pub use batches::FileWork;

use super::context::Context;
use super::examine::Examined;
use super::glance::{Glance, Witness};
use super::grouping::Grouped;
use super::listing::list;
use crate::fault::{Kind, Result};
use crate::formats;
use crate::formats::transactional::{Compacting, cleaned_early};
use crate::replication::dump::deferrals::{Deferrals, Group};
use crate::replication::inventory::{Join, Shard, Totals};
use checks::SideFiles;
use decide::{Judge, Roles};
use futures::{StreamExt, TryStreamExt};
use std::collections::BTreeSet;
use trees::Trees;
use walk::{Walk, Walked};

const TREES_AHEAD: usize = 64;

/// The objects, once their files have been compared too.
pub struct Compared {
    pub objects: Vec<Examined>,
    pub deferrals: Deferrals,
    pub work: FileWork,
    /// These groups are deferred until a scan of everything shows where their files went.
    pub awaiting_scan: BTreeSet<Group>,
    lost_rewritten: BTreeSet<Group>,
}

impl Compared {
    /// The groups in which a load would change something.
    pub fn busy_groups(&self) -> BTreeSet<Group> {
        let busy = self.objects.iter().filter(|object| object.has_work()).map(Examined::group);
        busy.chain(self.work.groups.iter().copied()).collect()
    }

    /// The tables whose last survey counts on a rewritten file that the standby has lost.
    pub fn stale_surveys(&self) -> BTreeSet<String> {
        let stale = self.objects.iter().filter(|object| self.lost_rewritten.contains(&object.group()));
        stale.map(|object| object.name().to_owned()).collect()
    }
}

/// `shards` are the inventory's files.
pub async fn compare(context: &Context<'_>, grouped: Grouped, shards: &[Shard]) -> Result<Compared> {
    let Grouped { mut objects, deferrals } = grouped;
    if !context.pair.policy.copies_files {
        let (work, awaiting_scan, lost_rewritten) = Default::default();
        return Ok(Compared { objects, deferrals, work, awaiting_scan, lost_rewritten });
    }
    let witness = witness(context, &objects).await?;
    let (pair, trees, roles) = (context.pair, Trees::new(&objects), Roles::new(&objects));
    let (side_files, compacting) = (SideFiles::new(&objects), Compacting::default());
    let [mut source, present] = trees.to_list(&objects, &deferrals, context.has_unmarked_compactions(), &compacting);
    for tree in &mut source {
        let table = trees.places.get(&tree.key).and_then(|(_, index)| objects[*index].matched.primary_table());
        let file_source = table.filter(|_| tree.key.ends_with('/')).map(|table| formats::of(table).file_source());
        tree.observer = witness.as_ref().map(|witness| witness.observer(file_source));
    }
    let width = TREES_AHEAD.min(pair.policy.parallelism);
    let live = pairs::merge(
        inspect::with_revisions(context, list(&pair.primary.home.storage, source, &deferrals, width), &deferrals),
        list(&pair.standby.home.storage, present, &deferrals, width),
        context.checksum(),
    );
    let live = live.try_filter_map(|live| std::future::ready(Ok(roles.sift(&trees, live))));
    let mut totals = vec![(Totals::default(), 0u64); objects.len()];
    let live = live.inspect_ok(|live| {
        let Some(file) = live.file() else { return };
        side_files.check(&trees, file, &deferrals);
        pair.progress.update(|status| status.files_done += 1);
        for reader in trees.readers(&file.key) {
            let (totals, content) = &mut totals[reader];
            (totals.files, totals.bytes) = (totals.files + 1, totals.bytes + file.stamp.meta.size);
            *content = content.wrapping_add(file.stamp.number(&file.key));
        }
    });
    let keys = context.request.focus.as_ref().map(|_| trees.keys());
    let join = Join::new(&context.shards, shards, live.boxed_local()).within(keys);
    let judge = Judge {
        trees: &trees,
        roles: &roles,
        deferrals: &deferrals,
        checksum: context.checksum(),
        has_failed_over: pair.has_failed_over(),
        spares_strays: deferrals.any_passing(),
    };
    let Walked { work, losses, lost_rewritten } = Walk::new(context, &mut objects, judge, shards).run(join).await?;

    checks::defer_incomplete(context, &objects, roles.missing(), &deferrals).await?;
    if let Some(witness) = &witness {
        checks::check_glance(witness, &mut objects, &trees, &deferrals);
        checks::check_busy_directories(context, witness, &mut objects, &trees, &deferrals).await?;
    }
    for index in losses.during_compaction(&compacting) {
        deferrals.add(objects[index].deferral(cleaned_early()));
    }
    let mut awaiting_scan = BTreeSet::new();
    // A scan of a part of the database cannot tell a file that moved from one that was deleted.
    if context.request.is_partial() {
        for object in losses.shrunk().into_iter().map(|index| &objects[index]) {
            awaiting_scan.insert(object.group());
            deferrals.add(object.deferral(Kind::Changed.because("it lost files, which may have moved")));
        }
    }
    for (object, (totals, content)) in objects.iter_mut().zip(totals).filter(|(object, _)| object.footprint.is_whole())
    {
        object.evidence.add_content(content);
        object.change.next.totals = Totals { partitions: object.change.next.totals.partitions, ..totals };
    }
    Ok(Compared { objects, deferrals, work, awaiting_scan, lost_rewritten })
}

/// A cycle on a few events gives no recovery point, so its glance need only come before its own listing.
async fn witness(context: &Context<'_>, objects: &[Examined]) -> Result<Option<Witness>> {
    if !context.request.is_partial() {
        return Ok(context.glance.clone().map(Witness::new));
    }
    let mut glance = Glance::default();
    glance.list(context.pair, objects.iter().flat_map(Examined::glance_targets).collect()).await?;
    Ok(Some(Witness::new(glance.into())))
}
