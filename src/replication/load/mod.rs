//! Applies a dump to the standby. Any part of it can be killed and repeated.

mod commit;
mod copy;
mod define;
mod keep;
mod moves;
mod names;
mod owners;
mod partitions;
mod publish;
mod settle;
mod share;
mod sharing;
mod table_locks;
pub mod torn;
pub mod trash;

pub use share::{Share, copy_share};

use super::definition::Definition;
use super::definition::migration;
use super::dump::deferrals::{Deferral, Deferrals, Group, RetryTarget, Skips};
use super::dump::journal::{JOURNAL, Journal};
use super::dump::{Batch, DumpDirectory, FileChange, METADATA, Manifest, ObjectChange, PartitionChange};
use super::inventory::{Inventory, InventoryEntry, ShardStore};
use super::pair::{Pair, Target};
use crate::api::replication_state::{Changes, Finding};
use crate::fault::{Fault, Kind, Outcomes, Result};
use crate::lock::{Guard, Lease};
use crate::site::DumpNumber;
use crate::site::read_transaction::with_read_transaction;
use crate::site::record::Record;
use crate::storage::Uri;
use jiff::Timestamp;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use trash::{Bin, Mover};

pub struct Loaded {
    /// When its dump's comparison began, and the primary's event id then. `None` if the dump was given up.
    pub as_of: Option<(Timestamp, Option<i64>)>,
    /// Its dump gives no recovery point. `unprotected` then has only what the load left half done.
    pub is_partial: bool,
    /// It wrote an inventory under its own number.
    pub new_inventory: bool,
    pub changes: Changes,
    pub unprotected: Vec<Finding>,
    /// Something changed under it, so another cycle may get further at once.
    pub again: bool,
    pub skips: Skips,
}

struct Load<'a> {
    target: Target<'a>,
    /// `None` where the primary is given up.
    source: Option<&'a Pair>,
    lease: Lease,
    number: DumpNumber,
    directory: DumpDirectory,
    manifest: Manifest,
    /// As it was before.
    inventory: Inventory,
    shards: ShardStore,
    mover: Mover,
    deferrals: Deferrals,
    /// The groups that have nothing at the standby yet.
    unseen: BTreeSet<Group>,
    shortfalls: RefCell<BTreeMap<String, String>>,
    /// How many of the dump's removals were left out, for another database's sake.
    spared: Cell<u64>,
    /// An earlier attempt had begun to commit.
    resumed: bool,
}

struct Bins {
    trash: Bin,
    quarantine: Bin,
}

impl Bins {
    fn get(&self, foreign: bool) -> &Bin {
        if foreign { &self.quarantine } else { &self.trash }
    }
}

/// The inner error is the standby's refusal of the database. Nothing was written then, and the dump is of no more use.
pub async fn load(
    target: Target<'_>,
    source: Option<&Pair>,
    guard: &Guard<Record>,
    number: DumpNumber,
    inventory: Option<DumpNumber>,
) -> Result<Result<Loaded, Fault>> {
    let (load, journal) = Load::open(target, source, guard, number, inventory).await?;
    if load.manifest.objects.is_empty() {
        return Ok(Ok(load.result(None)));
    }
    let given_up = source.is_none() && journal.is_none() && !load.is_copied().await?;
    if given_up {
        let cut_off =
            |change: &ObjectChange| Deferral::new(change.group, None, Kind::Refused.because("its copy was cut off"));
        load.manifest.objects.iter().for_each(|change| load.deferrals.add(cut_off(change)));
    }
    if journal.is_none() {
        if !given_up && let Err(fault) = load.create_database().await.isolate()? {
            return Ok(Err(fault));
        }
        load.reading(load.copy_files()).await?;
        futures::try_join!(load.check_unchanged(), load.check_adopted())?;
        load.defer_moved_from().await?;
    }
    let given_up = given_up || journal.as_ref().is_some_and(|journal| journal.given_up);
    let locks = load.lock_tables(load.resumed).await?;
    let commit = async {
        guard.ready_to_commit().await?;
        let journal = match journal {
            Some(journal) => journal,
            None => load.begin_journal(given_up).await?,
        };
        let published = journal.objects.keys().copied().collect();
        Result::Ok((load.commit(journal).await?, published))
    };
    let committed = tokio::select! {
        biased;
        committed = commit => committed,
        never = load.keep_table_locks(&locks) => never,
    };
    load.unlock_tables(locks).await;
    let (inventory, published) = committed?;
    target.standby.home.storage.save(&Inventory::uri(&target.standby.home, number), &inventory).await?;
    let loaded = load.result(Some(&published));
    Ok(Ok(Loaded { as_of: loaded.as_of.filter(|_| !given_up), ..loaded }))
}

impl<'a> Load<'a> {
    async fn open(
        target: Target<'a>,
        source: Option<&'a Pair>,
        guard: &Guard<Record>,
        number: DumpNumber,
        inventory: Option<DumpNumber>,
    ) -> Result<(Self, Option<Journal>)> {
        let (standby, directory) = (target.standby, DumpDirectory::new(&target.standby.home, number));
        let manifest: Manifest = directory.open(METADATA).await?;
        let is_quiet = manifest.objects.is_empty();
        let (inventory, journal): (_, Option<Journal>) = match is_quiet {
            true => Default::default(),
            false => futures::try_join!(Inventory::open(&standby.home, inventory), directory.find(JOURNAL))?,
        };
        let deferrals = Deferrals::default();
        manifest
            .deferrals
            .iter()
            .chain(journal.iter().flat_map(|journal| &journal.deferrals))
            .for_each(|deferral| deferrals.add(deferral.clone()));
        let groups = |present: bool| -> BTreeSet<_> {
            manifest
                .objects
                .iter()
                .filter(|change| change.present.is_some() == present)
                .map(|change| change.group)
                .collect()
        };
        let load = Self {
            unseen: &groups(false) - &groups(true),
            target,
            source,
            lease: guard.lease(),
            number,
            directory,
            manifest,
            inventory,
            shards: ShardStore::at(&standby.home),
            mover: Mover::new(&standby.home),
            deferrals,
            shortfalls: journal.as_ref().map(|journal| journal.shortfalls.clone()).unwrap_or_default().into(),
            spared: Cell::new(0),
            resumed: journal.is_some(),
        };
        Ok((load, journal))
    }

    /// If the transaction fails, a file that vanishes costs only another round.
    async fn reading(&self, copy: impl Future<Output = Result<()>>) -> Result<()> {
        let reads_acid = |change: &ObjectChange| change.next.write_id > 0 && change.changes.files_copied > 0;
        match self.source {
            Some(pair) => with_read_transaction(&pair.primary, self.undeferred().any(reads_acid), copy).await.map(drop),
            None => copy.await,
        }
    }

    /// `published` are the objects that it began to publish, if it came to that.
    fn result(&self, published: Option<&BTreeSet<usize>>) -> Loaded {
        let manifest = &self.manifest;
        let mut reasons = self.shortfalls.take();
        let counts =
            |change: &&ObjectChange| !manifest.is_partial || published.is_some_and(|all| all.contains(&change.number));
        let held = manifest
            .objects
            .iter()
            .filter(counts)
            .filter_map(|change| self.deferrals.finding(change.group, &change.label()));
        reasons.extend(manifest.unprotected.iter().cloned().chain(held).map(|finding| (finding.name, finding.reason)));
        let mut changes = Changes::default();
        self.undeferred().for_each(|change| changes += change.changes);
        changes.files_removed = changes.files_removed.saturating_sub(self.spared.get());
        let skip_reason =
            |change: &ObjectChange| Some((RetryTarget::of(&change.next), self.deferrals.skip_reason(change.group)?));
        Loaded {
            as_of: Some((manifest.started, manifest.event_id)),
            is_partial: manifest.is_partial,
            new_inventory: published.is_some(),
            changes,
            unprotected: reasons.into_iter().map(|(name, reason)| Finding { name, reason }).collect(),
            again: self.deferrals.any_passing(),
            skips: manifest.objects.iter().filter_map(skip_reason).collect(),
        }
    }

    fn undeferred(&self) -> impl Iterator<Item = &ObjectChange> {
        self.manifest.objects.iter().filter(|change| !self.deferrals.has(change.group))
    }

    fn before(&self, change: &ObjectChange) -> Option<&InventoryEntry> {
        let (objects, key) = (&self.inventory.objects, (change.next.class, change.known.as_ref()?));
        objects.get(objects.binary_search_by_key(&key, |known| (known.class, &known.name)).ok()?)
    }

    /// The migration rule is applied here, from the owner that the dump recorded.
    fn wanted(&self, change: &ObjectChange) -> Option<Definition> {
        Some(migration::apply(change.wanted.as_ref()?, change.next.ownership.as_ref()))
    }

    fn fall_short(&self, change: &ObjectChange, reason: String) {
        self.shortfalls.borrow_mut().entry(change.label()).or_insert(reason);
    }

    fn is_staged(&self, change: &FileChange) -> bool {
        self.manifest.staged.contains(&change.unit)
    }

    fn staging(&self, change: &FileChange, batch: u32, index: usize) -> Option<Uri> {
        self.is_staged(change)
            .then(|| self.target.standby.home.layout.staging().join(format!("{}/{batch}-{index}", self.number)))
    }

    async fn file_changes(&self, batch: u32) -> Result<Vec<FileChange>> {
        Ok(self.directory.open::<Batch<FileChange>>(&DumpDirectory::files(batch)).await?.changes)
    }

    async fn partition_changes(&self, change: &ObjectChange, batch: u32) -> Result<Vec<PartitionChange>> {
        Ok(self
            .directory
            .open::<Batch<PartitionChange>>(&DumpDirectory::partitions(change.number, batch))
            .await?
            .changes)
    }
}
