//! Compares the files of both sites with the inventory, and writes the differences in batches.

use super::file_pairs::{LiveFile, merge};
use super::file_roles::{self, Roles};
use super::file_rules::{Sides, Step, prunable};
use super::focus::Part;
use super::item::Item;
use super::listing::{Listed, list};
use super::losses::Losses;
use super::side_files::SideFiles;
use super::trees::Trees;
use super::witness::Witness;
use super::{Context, Purpose, properties, surveys};
use crate::digest::digest;
use crate::fault::{Kind, Outcomes, Result};
use crate::formats::FileRole;
use crate::formats::directory::with_rows;
use crate::formats::transactional::Compacting;
use crate::formats::transactional::Directory;
use crate::formats::{self, UnneededFile};
use crate::formats::{Content, Rewritten};
use crate::replication::dump::deferrals::{Deferral, Deferrals, Group};
use crate::replication::dump::{
    Action, Batch, DumpDirectory, FileAction, FileAmendment, FileChange, FileCopy, IN_PLACE, Present, Weight,
};
use crate::replication::inventory::{Join, Live, Lookup, Row, Shard, Totals};
use crate::replication::neighbours;
use crate::replication::neighbours::Places;
use crate::site::locations::enclosing;
use crate::storage::copier::Source;
use crate::storage::{Existing, FileMeta, Uri};
use crate::tasks::{each, spawn};
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt, TryStreamExt};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A load records its progress after each batch, so these bound what a crash makes it copy again.
const BATCH_FILES: usize = 256;
const BATCH_BYTES: u64 = 256 << 20;
const TREES_AHEAD: usize = 64;
const SAVES_IN_FLIGHT: usize = 4;

#[derive(Default)]
pub struct FileWork {
    pub batches: u32,
    pub weights: Vec<Weight>,
    pub staged: BTreeSet<u64>,
    pub groups: BTreeSet<Group>,
}

/// A key that may need work.
struct Case<'a> {
    key: String,
    /// The object that it is counted for.
    owner: usize,
    unit: u64,
    source: Option<Listed>,
    present: Option<Listed>,
    row: Option<Row>,
    role: FileRole<'a>,
    step: Step,
}

impl Case<'_> {
    fn sides(&self) -> Sides<'_> {
        let (source, present) = (self.source.as_ref().map(|l| &l.stamp), self.present.as_ref().map(|l| &l.stamp));
        Sides { source, present, row: self.row.as_ref() }
    }

    fn is_directory(&self) -> bool {
        self.key.ends_with('/')
    }

    /// The primary's and the standby's, if both have a file.
    fn files(&self) -> Option<[&Listed; 2]> {
        Some([self.source.as_ref()?, self.present.as_ref()?]).filter(|_| !self.is_directory())
    }

    fn at_standby(&self) -> Option<Present> {
        let foreign = |listed: &Listed| !(self.sides().is_ours() || listed.unused || self.is_directory());
        self.present.as_ref().map(|listed| Present {
            uri: listed.uri(),
            stamp: listed.stamp.clone(),
            foreign: foreign(listed),
        })
    }
}

struct Walk<'a> {
    context: &'a Context<'a>,
    items: &'a mut [Item],
    trees: &'a Trees,
    roles: &'a Roles,
    deferrals: &'a Deferrals,
    twins: Lookup<'a>,
    /// The last empty directory that the primary has.
    kept: String,
    losses: Losses,
    /// Read when they are first needed.
    neighbours: Option<Places>,
    /// Files that no object reaches may belong to one that could not be read just now.
    spares_strays: bool,
    batch: Vec<FileChange>,
    batch_bytes: u64,
    saves: FuturesUnordered<BoxFuture<'static, Result<()>>>,
    work: FileWork,
}

pub async fn compare(
    context: &Context<'_>,
    items: &mut [Item],
    shards: &[Shard],
    deferrals: &Deferrals,
    witness: Option<Arc<Witness>>,
) -> Result<FileWork> {
    let (pair, trees, roles) = (context.pair, Trees::new(items), Roles::new(items));
    let compacting = Compacting::default();
    let [mut source, present] = trees.to_list(items, deferrals, context.has_unmarked_compactions(), &compacting);
    source.iter_mut().for_each(|tree| tree.witness.clone_from(&witness));
    let width = TREES_AHEAD.min(pair.policy.parallelism);
    let mut totals = vec![(Totals::default(), 0u64); items.len()];
    let live = merge(
        properties::with_revisions(context, list(&pair.primary.home.storage, source, deferrals, width), deferrals),
        list(&pair.standby.home.storage, present, deferrals, width),
        context.checksum(),
    );
    let live = live.try_filter_map(|live| std::future::ready(Ok(roles.sift(&trees, live))));
    let side_files = SideFiles::new(items);
    let live = live.inspect_ok(|live| {
        let Some(file) = live.file() else { return };
        side_files.check(&trees, file, deferrals);
        pair.progress.update(|status| status.files_done += 1);
        for reader in trees.readers(&file.key) {
            let (totals, content) = &mut totals[reader];
            (totals.files, totals.bytes) = (totals.files + 1, totals.bytes + file.stamp.meta.size);
            *content = content.wrapping_add(file.stamp.number(&file.key));
        }
    });
    let keys = context.brief.focus.as_ref().map(|_| trees.keys());
    let mut join = Join::new(&context.shards, shards, live.boxed_local()).within(keys);
    let mut walk = Walk {
        context,
        items,
        trees: &trees,
        roles: &roles,
        deferrals,
        twins: Lookup::new(&context.shards, shards),
        kept: String::new(),
        losses: Losses::default(),
        neighbours: None,
        spares_strays: deferrals.any_passing(),
        batch: Vec::new(),
        batch_bytes: 0,
        saves: FuturesUnordered::new(),
        work: FileWork::default(),
    };
    for (owner, place, top) in properties::directories(context, walk.items, deferrals).await? {
        context.note(&mut walk.items[owner], Part::whole);
        walk.push(owner, place.tree.key, IN_PLACE, FileAction::Mirror(top)).await?;
    }
    let mut cases = Vec::new();
    while let Some((live, row)) = join.next().await? {
        walk.count(live.as_ref(), row.as_ref());
        cases.extend(walk.case(live, row));
        if cases.len() == BATCH_FILES {
            walk.settle(std::mem::take(&mut cases)).await?;
        }
    }
    drop(join);
    walk.settle(cases).await?;
    walk.flush().await?;
    walk.saves.try_collect::<()>().await?;
    let (mut work, losses) = (walk.work, walk.losses);
    work.staged.extend(losses.staged());
    surveys::hold_broken(context, items, roles.missing(), deferrals).await?;
    witness.iter().for_each(|witness| witness.check_files(items, &trees, deferrals));
    losses.hold_compacting(&compacting, items, deferrals);
    if context.brief.is_partial() {
        losses.hold_shrunk(items, deferrals);
    }
    for (item, (totals, content)) in items.iter_mut().zip(totals).filter(|(item, _)| item.listed.is_none()) {
        item.content = item.content.wrapping_add(content);
        item.change.next.totals = Totals { partitions: item.change.next.totals.partitions, ..totals };
    }
    Ok(work)
}

impl<'a> Walk<'a> {
    /// Keeps the totals of a table of which only a part is listed.
    fn count(&mut self, live: Option<&LiveFile>, row: Option<&Row>) {
        let key = live.map(Live::key).or(row.map(|row| row.key.as_str())).filter(|key| !key.ends_with('/'));
        let Some((owner, _)) = key.and_then(|key| self.trees.owner(key)) else { return };
        let Item { listed: Some(_), change, .. } = &mut self.items[owner] else { return };
        let (now, before) = (live.and_then(LiveFile::file).map(|file| &file.stamp), row.map(|row| &row.standby));
        let ([gained, lost], totals) =
            ([now, before].map(|stamp| stamp.map(|stamp| stamp.meta.size)), &mut change.next.totals);
        totals.files = (totals.files + u64::from(gained.is_some())).saturating_sub(lost.is_some().into());
        totals.bytes = (totals.bytes + gained.unwrap_or_default()).saturating_sub(lost.unwrap_or_default());
    }

    fn case(&self, live: Option<LiveFile>, row: Option<Row>) -> Option<Case<'a>> {
        let key = live.as_ref().map(Live::key).or(row.as_ref().map(|row| row.key.as_str()))?.to_owned();
        let (source, present) = live.map_or((None, None), |live| (live.source, live.present));
        let found = self.trees.owner(&key);
        // What no object reaches is left from a table that was never created, and counts for the database.
        let (owner, below) = found.unwrap_or((0, ""));
        if self.deferrals.has(self.items[owner].change.group) || (found.is_none() && self.spares_strays) {
            return None;
        }
        let (unit, role) = (self.trees.unit(&key), self.roles.of(self.trees, &key));
        let (is_unreached, is_left) = (matches!(role, FileRole::Unreached), self.trees.readers(&key).next().is_none());
        let unneeded = self.items[owner].present_table().zip(present.as_ref()).filter(|_| is_unreached || is_left);
        let is_spared = unneeded.is_some_and(|(table, file)| {
            let has_failed_over = self.context.pair.has_failed_over();
            let file = UnneededFile { uri: file.uri(), is_in_inventory: row.is_some(), has_failed_over };
            formats::of(table).may_be_anothers(table, &file)
        });
        if (is_unreached || is_spared) && row.is_none() {
            return None;
        }
        let matters = is_left || (self.items[owner].is_transactional() && Directory::above(below).is_some());
        let is_stray = found.is_none() && source.is_none();
        let mut case = Case { key, owner, unit, source, present, row, role, step: Step::Keep };
        case.step = match role.rewritten().filter(|_| case.source.is_some()) {
            _ if is_stray => Step::Remove,
            _ if is_spared => Step::Keep,
            _ if case.is_directory() => case.sides().directory(matters),
            Some(rewritten) => rewritten.step(case.sides(), self.context.checksum()),
            None => case.sides().file(self.context.checksum()),
        };
        Some(case)
    }

    async fn settle(&mut self, cases: Vec<Case<'a>>) -> Result<()> {
        let this = &*self;
        let cases = each(this.context.pair.policy.parallelism, cases, |mut case| async move {
            if let (Step::Compare, Some(source), Some(present)) = (case.step, &case.source, &case.present) {
                let same = this.same_content(source, present, case.role.rewritten()).await;
                let same = this.deferrals.absorb(source.tree.group, Some(&source.tree.culprit), same)?;
                case.step = if same == Some(true) { Step::Keep } else { Step::Copy };
            }
            if let (Step::Keep, Some(files @ [source, _])) = (case.step, case.files()) {
                let step = properties::judge(this.context, files, case.sides(), file_roles::likeness(case.role)).await;
                case.step =
                    this.deferrals.absorb(source.tree.group, Some(&source.tree.culprit), step)?.unwrap_or(Step::Keep);
            }
            Ok(case)
        });
        for mut case in cases.await? {
            if self.is_a_neighbours(&case).await? {
                case.step = Step::Keep;
            }
            if case.is_directory() && case.source.is_some() {
                self.kept.clone_from(&case.key);
            }
            if let Some(files) = case.files().filter(|_| case.step != Step::Copy) {
                properties::note_archived(&mut self.items[case.owner], files);
            }
            let Some(action) = self.action(&case).await? else { continue };
            let is_visible = self.items[case.owner].change.present.is_some();
            if let Some(unit) = file_roles::unit(case.role, case.step, case.present.is_some(), is_visible) {
                case.unit = unit;
                self.work.staged.extend((unit != IN_PLACE).then_some(unit));
            }
            self.record(&case, &action);
            let found = || self.trees.unit_place(&case.key).map_or_else(Part::whole, Part::directory);
            self.context.note(&mut self.items[case.owner], found);
            self.push(case.owner, case.key, case.unit, action).await?;
        }
        Ok(())
    }

    /// What another policy has written in a directory that this one lets go of is no one's change to approve.
    async fn is_a_neighbours(&mut self, case: &Case<'_>) -> Result<bool> {
        let is_left = case.step == Step::Remove && self.trees.readers(&case.key).next().is_none();
        let Some(file) = case.at_standby().filter(|file| is_left && file.foreign) else { return Ok(false) };
        if self.neighbours.is_none() {
            self.neighbours = Some(neighbours::reached(self.context.pair.target()).await?);
        }
        Ok(self.neighbours.as_ref().is_some_and(|places| places.has(&file.uri)))
    }

    async fn push(&mut self, owner: usize, key: String, unit: u64, action: FileAction) -> Result<()> {
        let group = self.items[owner].change.group;
        self.work.groups.insert(group);
        self.batch.push(FileChange { key, group, unit, action });
        if self.batch.len() >= BATCH_FILES || self.batch_bytes >= BATCH_BYTES {
            self.flush().await?;
        }
        Ok(())
    }

    async fn same_content(&self, source: &Listed, present: &Listed, rewritten: Option<&Rewritten>) -> Result<bool> {
        let (pair, from, to) = (self.context.pair, source.uri(), present.uri());
        if let Some(rewritten) = rewritten {
            let bytes = pair.standby.home.storage.at(&to)?.read(&to, &present.stamp.meta, 0..rewritten.size).await?;
            return Ok(digest(bytes) == rewritten.digest);
        }
        let primary = Source { storage: &pair.primary.home.storage, uri: &from, meta: &source.stamp.meta };
        let standby = Source { storage: &pair.standby.home.storage, uri: &to, meta: &present.stamp.meta };
        if !self.context.checksum() && primary.has_digest_of(standby) {
            return Ok(true);
        }
        pair.copier.same_content(primary, standby).await
    }

    async fn action(&mut self, case: &Case<'_>) -> Result<Option<FileAction>> {
        let locations = &self.context.translator.locations;
        Ok(Some(match (case.step, &case.source) {
            (Step::Copy, Some(source)) => {
                let unplaced = || Kind::Invalid.because(format!("{} has no place at the standby", source.uri()));
                let (place, _) = self.trees.places.get(&source.tree.key).ok_or_else(unplaced)?;
                let (to, primary) = (place.standby.join(&case.key[source.tree.key.len()..]), source.stamp.clone());
                if case.is_directory() {
                    return Ok(Some(FileAction::MakeDirectory { at: to, primary, from: Some(source.uri()) }));
                }
                let (twin, rewritten) = match case.role.rewritten().map(|rewritten| &rewritten.content) {
                    None => (self.twin(case, source).await?, None),
                    Some(Some(content)) => (None, self.staged(case, content).await?),
                    Some(None) => {
                        let (item, lost) = (&mut self.items[case.owner], format!("the standby's {to} has changed"));
                        item.lost_rewritten = true;
                        self.deferrals.add(Deferral::new(item.change.group, None, Kind::Changed.because(lost)));
                        return Ok(None);
                    }
                };
                let replaces = case.at_standby();
                let to = replaces.as_ref().map_or(to, |present| present.uri.clone());
                FileAction::Copy(Box::new(FileCopy { from: source.uri(), primary, to, replaces, twin, rewritten }))
            }
            (Step::Amend(likeness), Some(source)) => {
                let Some(file) = case.at_standby() else { return Ok(None) };
                let (from, primary) = (source.uri(), source.stamp.clone());
                FileAction::Amend(Box::new(FileAmendment { from, primary, file, likeness }))
            }
            (Step::Remove, _) => {
                let listed = case.present.as_ref().map(|listed| prunable(&case.key, &listed.tree.key, &self.kept));
                let stray = || {
                    let (uri, stamp) = (locations.at_standby(&case.key)?, case.row.as_ref()?.standby.clone());
                    Some(Present { uri, stamp, foreign: false })
                };
                match case.at_standby().or_else(stray) {
                    Some(file) => FileAction::Remove { file, prune: listed.unwrap_or_default() },
                    None => FileAction::Note(None),
                }
            }
            _ => match case.sides().settled(&case.key) {
                row if row == case.row && case.sides().has_revision() => return Ok(None),
                row => FileAction::Note(row),
            },
        }))
    }

    async fn staged(&self, case: &Case<'_>, content: &Content) -> Result<Option<(Uri, FileMeta)>> {
        let (bytes, file) = match (content, self.context.staging(case.owner)) {
            (Content::Staged(file, meta), _) => return Ok(Some((file.clone(), meta.clone()))),
            (Content::InMemory(bytes), Some(staging)) => (bytes.clone(), staging.join(digest(&case.key))),
            (Content::InMemory(_), None) => return Ok(None),
        };
        let meta = self.context.pair.standby.home.storage.at(&file)?.put(&file, bytes, Existing::Replace).await;
        Ok(Some((file, meta.essential()?)))
    }

    /// The standby's copy of this file from before its table's directory moved.
    async fn twin(&mut self, case: &Case<'_>, source: &Listed) -> Result<Option<(Uri, FileMeta)>> {
        let item = &self.items[case.owner];
        let (Some((old, uri)), Some(new)) = (item.old_trees.first(), item.places.first()) else { return Ok(None) };
        let Some(below) = case.key.strip_prefix(&new.tree.key).filter(|_| *old != new.tree.key) else {
            return Ok(None);
        };
        let row = self.twins.get(&format!("{old}{below}")).await?;
        let row = row.filter(|row| row.primary.as_ref().is_some_and(|primary| primary.meta == source.stamp.meta));
        Ok(row.map(|row| (uri.join(row.standby.alias.as_deref().unwrap_or(below)), row.standby.meta.clone())))
    }

    fn record(&mut self, case: &Case, action: &FileAction) {
        let item = &mut self.items[case.owner];
        let (uri, lost, problem) = match action {
            FileAction::Note(_) | FileAction::Mirror(_) => return,
            FileAction::Amend(amendment) => {
                return item.differences.add(format!("{} has other metadata or access", amendment.file.uri), "");
            }
            FileAction::MakeDirectory { at, .. } => (at, None, "is missing"),
            FileAction::Remove { file, .. } => (&file.uri, Some(file), "is only at the standby"),
            FileAction::Copy(copy) => {
                let counts = &mut item.change.changes;
                self.batch_bytes += copy.primary.meta.size;
                if copy.twin.is_some() {
                    counts.files_moved += 1;
                } else {
                    counts.files_copied += 1;
                    counts.bytes_copied += copy.primary.meta.size;
                }
                (&copy.to, copy.replaces.as_ref(), if copy.replaces.is_some() { "differs" } else { "is missing" })
            }
        };
        let directory = Directory::above(&case.key).filter(|_| item.is_transactional());
        if case.is_directory() && directory.is_none() {
            return;
        }
        // What no reader should see has to go before the write ids make it visible.
        let is_plain = matches!(case.role, FileRole::Plain);
        let hides = item.change.advance_from.is_some() && case.present.as_ref().is_some_and(|listed| listed.unused);
        if is_plain && (case.step == Step::Copy || hides) {
            self.losses.gaining.insert(case.unit);
        }
        let disturbs = directory.zip(item.views[1].as_ref()).is_some_and(|(new, view)| new.disturbs(view.mark));
        if is_plain && (lost.is_some() || disturbs) {
            self.losses.losing.insert(case.unit, case.owner);
            item.change.locks = item.views[1].is_some();
        }
        if case.step == Step::Copy || !case.present.as_ref().is_some_and(|listed| listed.unused) {
            item.differences.add(format!("{uri} {problem}"), "");
        }
        match lost.filter(|_| !case.is_directory()) {
            None => return,
            Some(file) if file.foreign => {
                item.foreign.add(format!("{uri} was written there"), &file.stamp.meta.version)
            }
            Some(_) => item.change.trashes = true,
        }
        item.change.changes.files_removed += 1;
        if case.step == Step::Remove {
            item.lose(&case.key);
            let is_reached =
                self.trees.readers(&case.key).next().is_some() && enclosing(&item.vacated, &case.key).is_none();
            let has_rows = lost.and_then(|file| with_rows(&case.key, &file.stamp.meta)).is_some();
            if is_plain && is_reached && has_rows && matches!(item.change.action, Action::Keep | Action::Alter) {
                self.losses.unexplained.insert(case.unit, case.owner);
            }
        }
    }

    async fn flush(&mut self) -> Result<()> {
        if !self.batch.is_empty() {
            let batch = Batch { changes: std::mem::take(&mut self.batch) };
            let files =
                batch.changes.iter().filter(|change| matches!(change.action, FileAction::Copy(_))).count() as u64;
            if let Purpose::Dump(directory) = self.context.purpose {
                let (directory, name) = (directory.clone(), DumpDirectory::files(self.work.batches));
                self.saves.push(spawn(async move { directory.save(&name, &batch).await }).boxed());
            }
            if self.saves.len() > SAVES_IN_FLIGHT {
                self.saves.try_next().await?;
            }
            self.work.weights.push(Weight { files, bytes: self.batch_bytes });
            (self.work.batches, self.batch_bytes) = (self.work.batches + 1, 0);
        }
        Ok(())
    }
}
