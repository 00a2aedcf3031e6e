//! Runs the loader for a restore: under a lock of its own, and round after round until all is made.

use super::planning;
use crate::catalog::Domain;
use crate::fault::{Fault, Kind, Result};
use crate::lock::{Guard, heartbeat_age};
use crate::replication::cycle::loading;
use crate::replication::cycle::locking::Holder;
use crate::replication::dump::numbers::reserve_number;
use crate::replication::dump::{DumpDirectory, Manifest};
use crate::replication::inventory::Inventory;
use crate::replication::load::{Origin, Sites};
use crate::replication::pair::Target;
use crate::site::record::{Position, Record};
use crate::site::{Home, Site, SiteConfig};

/// A load of the policy's may move a file to the trash under a restore, whose next round finds it there.
const ROUNDS: usize = 4;

/// Gives the site with the restore's own bookkeeping. It calls each table `database.table`.
pub fn workplace(site: &Site, id: &str, config: SiteConfig) -> Site {
    let (home, config) = (&site.home, SiteConfig { domain: Domain::of_group(id), ..config });
    Site {
        home: Home { config, ..home.with_layout(home.layout.of_restore(id)) },
        catalog: site.catalog.clone(),
        metastore_uuid: site.metastore_uuid.clone(),
    }
}

pub struct Job<'a> {
    /// Its site is a `workplace`.
    pub target: Target<'a>,
    pub origin: Origin<'a>,
    pub is_done: &'a dyn Fn(&Inventory) -> bool,
    /// Words the trouble that ends it.
    pub broken: &'a dyn Fn(Fault) -> Fault,
}

impl Job<'_> {
    /// `plan` is given what earlier rounds have made, and the directory of its dump.
    pub async fn run(
        &self,
        holder: Holder<'_>,
        plan: impl AsyncFn(&Inventory, &DumpDirectory) -> Result<Manifest>,
    ) -> Result<Record> {
        let work = async |guard: &Guard<Record>, _: &Position| self.load(guard, &plan).await;
        Ok(holder.locked(self.target, &self.record().await?, None, work).await?.1)
    }

    /// No one else uses these tables yet, so a lock whose holder is silent is taken over in any state.
    async fn record(&self) -> Result<Record> {
        let (home, mut silent) = (&self.target.standby.home, None);
        if let Some((record, written)) = home.record.read().await?.filter(|(record, _)| record.lock.0.is_some())
            && heartbeat_age(&home.record, written, &home.layout.probe()).await? > self.target.policy.lock_timeout
        {
            silent = record.lock.0;
        }
        let written = home.record.update(|record| {
            let mut record = record.unwrap_or_else(|| Record::new(home.name(), "", "", home.domain().name(), ""));
            record.lock.0.take_if(|lock| Some(&*lock) == silent.as_ref());
            Ok(record)
        });
        written.await
    }

    async fn load(
        &self,
        guard: &Guard<Record>,
        plan: &impl AsyncFn(&Inventory, &DumpDirectory) -> Result<Manifest>,
    ) -> Result<()> {
        let (home, sites, mut trouble) = (&self.target.standby.home, Sites::Past(self.target, self.origin), None);
        for round in 0..=ROUNDS {
            let position = guard.update(|_| ()).await?.position;
            if let Some(number) = position.pending {
                trouble = loading::load(sites, guard, DumpDirectory::new(home, number), &position).await?.trouble;
                continue;
            }
            let done = Inventory::open(home, position.inventory).await?;
            if (self.is_done)(&done) {
                return Ok(());
            }
            if round == ROUNDS {
                break;
            }
            let directory = DumpDirectory::empty(home, reserve_number(home, guard, &position).await?);
            trouble = match plan(&done, &directory).await {
                Ok(manifest) => planning::load(sites, guard, &position, (directory, &manifest)).await?,
                Err(fault) if fault.kind == Kind::Changed => Some(fault.message),
                Err(fault) => return Err((self.broken)(fault)),
            };
        }
        Err((self.broken)(Kind::Changed.because(trouble.as_deref().unwrap_or("some tables stay unfinished"))))
    }
}
