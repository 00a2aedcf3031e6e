//! Compares both sites with the inventory. A dump, a plan and a verification are the same scan.

mod acid_listing;
mod catalog;
mod confirm;
mod consent;
mod examine;
mod file_pairs;
mod file_roles;
mod file_rules;
mod files;
pub mod focus;
mod glance;
mod groups;
mod identity;
mod item;
mod listing;
mod losses;
mod narrowing;
mod object;
mod open_files;
mod partitions;
mod prints;
mod properties;
mod results;
mod side_files;
mod snapshot;
mod strangers;
mod surveys;
mod trees;
mod witness;

pub use results::{Scan, Scouted};

use super::definition::{Definition, Translator};
use super::dump::deferrals::{Deferral, Deferrals};
use super::dump::{Action, DumpDirectory};
use super::inventory::{Inventory, Salvage, ShardStore};
use super::pair::Pair;
use super::policy::Migration;
use crate::catalog::constraints::Constraint;
use crate::clock;
use crate::fault::{Kind, Result};
use crate::site::locations::Locations;
use crate::site::read_transaction::with_read_transaction;
use crate::site::record::Position;
use crate::storage::Uri;
use crate::storage::format::Format;
use files::FileWork;
use focus::{Focus, Part};
use glance::Glance;
use item::Item;
use narrowing::Brief;
use std::collections::BTreeSet;
use std::sync::Arc;
use tokio::sync::Semaphore;
use witness::Witness;

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Dump(&'a DumpDirectory),
    Plan,
    /// Notes where the sites differ, for a cycle that looks only there.
    Scout,
    Verify {
        checksum: bool,
    },
}

struct Context<'a> {
    pair: &'a Pair,
    purpose: Purpose<'a>,
    translator: Translator,
    /// The rule applies only on the way out from the first primary.
    migration: Option<&'a Migration>,
    shards: ShardStore,
    surveys: Semaphore,
    brief: &'a Brief,
    /// Where the scan is to give a recovery point.
    glance: Option<Arc<Glance>>,
}

impl Context<'_> {
    /// A cycle on a few events gives no recovery point, so its glance need only come before its own listing.
    async fn witness(&self, items: &[Item]) -> Result<Option<Arc<Witness>>> {
        let mut glance = self.glance.clone();
        if self.brief.is_partial() {
            let mut late = Glance::default();
            late.list(self.pair, items.iter().flat_map(witness::sights).collect()).await?;
            glance = Some(late.into());
        }
        Ok(glance.map(|glance| Witness::new(glance).into()))
    }

    /// The scan starts again if the partitions have shown it places that the glance did not know.
    async fn with_wider_glance(&self, items: &[Item]) -> Result<Option<Brief>> {
        let Some(glance) = self.glance.as_ref().filter(|glance| !glance.is_extended && self.brief.focus.is_none())
        else {
            return Ok(None);
        };
        let unseen: Vec<_> = items.iter().flat_map(witness::sights).filter(|sight| !glance.covers(sight)).collect();
        if unseen.is_empty() {
            return Ok(None);
        }
        let mut wider = Glance { is_extended: true, ..Glance::clone(glance) };
        wider.list(self.pair, unseen).await?;
        Ok(Some(Brief { glance: Some(wider.into()), ..self.brief.clone() }))
    }

    /// Where an object's rewritten files wait for the load.
    fn staging(&self, object: usize) -> Option<Uri> {
        let Purpose::Dump(directory) = self.purpose else { return None };
        Some(self.pair.standby.home.layout.staging().join(format!("{}/rewritten-{object}", directory.number)))
    }

    async fn save<T: Format>(&self, name: &str, content: &T) -> Result<()> {
        match self.purpose {
            Purpose::Dump(directory) => directory.save(name, content).await,
            Purpose::Plan | Purpose::Scout | Purpose::Verify { .. } => Ok(()),
        }
    }

    fn note(&self, item: &mut Item, part: impl FnOnce() -> Part) {
        if let Purpose::Scout = self.purpose {
            item.found.get_or_insert_default().merge(part());
        }
    }

    fn checksum(&self) -> bool {
        matches!(self.purpose, Purpose::Verify { checksum: true })
    }

    fn has_unmarked_compactions(&self) -> bool {
        self.translator.dialects.iter().any(|dialect| dialect.has_unmarked_compactions)
    }

    fn pointer(&self, present: &Definition) -> Option<String> {
        let Purpose::Verify { .. } = self.purpose else { return None };
        self.translator.pointer(present)
    }
}

pub async fn scan(pair: &Pair, position: &Position, purpose: Purpose<'_>) -> Result<Scan> {
    scan_within(pair, position, purpose, None).await
}

/// With no focus, of everything.
pub async fn scan_within(
    pair: &Pair,
    position: &Position,
    purpose: Purpose<'_>,
    focus: Option<&Focus>,
) -> Result<Scan> {
    let glance = focus.and_then(|focus| Some(focus.completes.as_ref()?.glance.clone()));
    let mut brief = Brief { focus: focus.cloned(), glance, ..Brief::default() };
    loop {
        match Box::pin(attempt(pair, position, purpose, &brief)).await? {
            Ok(scan) => return Ok(scan),
            Err(wider) => brief = *wider,
        }
    }
}

async fn attempt(
    pair: &Pair,
    position: &Position,
    purpose: Purpose<'_>,
    brief: &Brief,
) -> Result<Result<Scan, Box<Brief>>> {
    let (primary, standby, started) = (&pair.primary, &pair.standby, clock::now());
    pair.progress.begin("Scanning", 0, 0, 0);
    let inventory = async {
        match purpose {
            Purpose::Dump(_) | Purpose::Scout => Inventory::open(&standby.home, position.inventory).await,
            // These write nothing, so they cannot mend it first.
            Purpose::Plan | Purpose::Verify { .. } => {
                Ok(Salvage::of(&standby.home, position.inventory).await?.inventory)
            }
        }
    };
    let (event_id, inventory) = futures::try_join!(primary.catalog.events().last_event_id(), inventory)?;
    let glance = match (&brief.glance, &brief.focus, purpose) {
        (None, None, Purpose::Dump(_) | Purpose::Scout) => {
            Some(Glance::take(pair, (started, event_id), &inventory.objects).await?.into())
        }
        (glance, ..) => glance.clone(),
    };
    let catalog::Catalog { mut items, names, bystanders } =
        catalog::read(pair, brief, &inventory.objects, position.last_event_id.zip(event_id)).await?;
    if brief.has_lost_track(&items) {
        return Ok(Err(Brief::default().into()));
    }
    if !brief.select(&mut items) {
        return Ok(Err(Brief { reads_all: true, ..brief.clone() }.into()));
    }
    glance.iter().for_each(|glance| witness::check_tables(glance, brief.focus.as_ref(), &mut items));
    let compared: BTreeSet<_> =
        items.iter().filter_map(|item| Some((item.class(), item.change.known.clone()?))).collect();
    let others: Vec<_> =
        inventory.objects.iter().filter(|known| !compared.contains(&(known.class, known.name.clone()))).collect();
    let trees = inventory.objects.iter().flat_map(|known| &known.trees);
    let translator = Translator {
        locations: Locations::new(&primary.home.config, &standby.home.config, pair.policy.copies_files, trees).into(),
        databases: [primary, standby].map(|site| site.database().to_owned()),
        dialects: [primary, standby].map(|site| site.catalog.dialect()),
        names,
        trust: pair.policy.trust.clone(),
    };
    let migration = pair.policy.migration.as_ref().filter(|_| pair.leaves_origin());
    let (shards, surveys) = (ShardStore::at(&standby.home), Semaphore::new(surveys::AT_ONCE));
    let context = &Context { pair, purpose, translator, migration, shards, surveys, brief, glance };
    for (number, item) in items.iter_mut().enumerate() {
        item.change.number = number;
    }

    pair.progress.begin("Scanning", items.len() as u64, 0, 0);
    let (deferrals, needs_pin) =
        (Deferrals::default(), snapshot::is_needed(&items) && matches!(purpose, Purpose::Dump(_)));
    let comparison = async {
        snapshot::take(pair, &mut items).await?;
        examine::examine_all(context, &mut items).await?;
        strangers::claim_files(context, &mut items, &bystanders).await?;
        if let Some(wider) = brief.widened(&items, &others).filter(|_| pair.policy.copies_files) {
            return Ok(Err(wider.into()));
        }
        restore_foreign_keys(&mut items);
        if pair.policy.copies_files {
            groups::refuse_conflicts(&mut items);
        } else {
            items.iter_mut().for_each(Item::leave_files);
        }
        if let Some(wider) = context.with_wider_glance(&items).await? {
            return Ok(Err(wider.into()));
        }
        groups::assign(&mut items);
        for item in &items {
            if let Some(fault) = item.fault.clone() {
                deferrals.add(Deferral::new(item.change.group, Some(&item.change.label()), fault));
            }
        }
        if !pair.policy.copies_files {
            return Ok(Ok(FileWork::default()));
        }
        let witness = context.witness(&items).await?;
        files::compare(context, &mut items, &inventory.files, &deferrals, witness).await.map(Ok)
    };
    let (files, pin) = match with_read_transaction(primary, needs_pin, comparison).await? {
        (Ok(files), pin) => (files, pin),
        (Err(wider), _) => return Ok(Err(wider)),
    };
    for item in items.iter().filter(|item| item.is_transactional() && item.change.changes.files_removed > 0) {
        let pin = pin
            .clone()
            .map_err(|fault| Kind::Changed.because(format!("the cleaner may have run during the scan: {fault}")));
        deferrals.absorb(item.change.group, Some(&item.change.label()), pin)?;
    }

    if brief.is_overtaken(&items) {
        return Ok(Err(Brief::default().into()));
    }
    let (started, event_id) = context.glance.as_ref().map_or((started, event_id), |glance| glance.as_of);
    let mut scan = Scan::new(started, event_id, items, files, deferrals);
    scan.glance.clone_from(&context.glance);
    // A rewritten file that is made again may have another size, which the files above it have to record.
    let afresh = scan.to_survey_afresh();
    if !afresh.is_subset(&brief.afresh) {
        return Ok(Err(Brief { afresh: &afresh | &brief.afresh, ..brief.clone() }.into()));
    }
    if let Some(focus) = &brief.focus {
        scan.limit_to(focus, &others);
    }
    let changed: Vec<_> = scan.changed().collect();
    confirm::tables_stood_still(context, &changed, &scan.deferrals).await?;
    confirm::resources_are_there(context, &scan.undeferred().collect::<Vec<_>>(), &scan.deferrals).await?;
    confirm::roots_are_there(context, &changed, &scan.deferrals).await?;
    Ok(Ok(scan))
}

/// Dropping a table takes with it the foreign keys that refer to it.
fn restore_foreign_keys(items: &mut [Item]) {
    let replaced = items.iter().filter(|item| item.change.action == Action::Replace);
    let replaced: BTreeSet<String> = replaced.map(|item| item.name().to_owned()).collect();
    for change in items.iter_mut().map(|item| &mut item.change).filter(|change| change.action == Action::Keep) {
        let mut parents = change.wanted.iter().flat_map(|wanted| &wanted.constraints).filter_map(Constraint::parent);
        if parents.any(|parent| replaced.contains(parent)) {
            change.action = Action::Alter;
        }
    }
}
