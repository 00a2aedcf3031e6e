//! Makes whole tables of a recovery point in other databases. It is an ordinary load, with bookkeeping of its own.

mod destination;
mod order;
mod plan;
mod selection;
mod ticket;

pub use destination::{Destination, create_database, directories};
pub use order::Restore;
pub use selection::{Naming, Selection, missing_sources};
pub use ticket::Ticket;

use super::job::Job;
use super::past::Archive;
use super::planning;
use crate::api::replication_state::Finding;
use crate::clock;
use crate::fault::Fault;
use crate::fault::{Kind, Result};
use crate::replication::audit;
use crate::replication::cycle::locking::Holder;
use crate::replication::dump::{DumpDirectory, Manifest};
use crate::replication::history::{self, Hold};
use crate::replication::inventory::Inventory;
use crate::replication::load::Origin;
use crate::replication::pair::Target;
use crate::site::Home;
use crate::storage::copier::Copier;
use jiff::SignedDuration;
use std::time::Duration;

/// A restore that was killed can be resumed for this long, however old its point has grown.
const HELD_FOR: SignedDuration = SignedDuration::from_hours(24);
const RENEWED_EVERY: Duration = Duration::from_secs(3600);

impl Restore<'_> {
    /// Finds all that it would copy, and writes nothing.
    pub async fn rehearse(&self) -> Result<Manifest> {
        let planned = match self.plan(&Inventory::default(), None).await {
            // A load may just have moved a file to the trash.
            Err(fault) if fault.kind == Kind::Changed => self.plan(&Inventory::default(), None).await,
            planned => planned,
        };
        planned.map_err(|fault| self.broken(fault))
    }

    /// Gives the tables that were unprotected at the point, and of which it has no whole version. A restore of
    /// everything reports them, and goes on without them.
    pub async fn broken_at_the_time(&self) -> Result<Vec<String>> {
        let is_named = |label: &str| {
            self.point.unprotected.as_ref().is_some_and(|all| all.objects.iter().any(|it| it.name == label))
        };
        let mut broken = Vec::new();
        for object @ (entry, _) in self.selection.objects.iter().filter(|_| self.selection.is_whole) {
            if entry.is_unconfirmed() {
                broken.push(entry.label());
            } else if is_named(&entry.label()) {
                let selection = &Selection { objects: vec![object.clone()], ..self.selection.clone() };
                match (Restore { selection, ..*self }).plan(&Inventory::default(), None).await {
                    Err(fault) if matches!(fault.kind, Kind::Refused | Kind::Changed) => broken.push(entry.label()),
                    _ => {}
                }
            }
        }
        Ok(broken)
    }

    async fn plan(&self, done: &Inventory, directory: Option<&DumpDirectory>) -> Result<Manifest> {
        let archive = Archive::open(self.source, Archive::inventory_now(self.source).await?, self.point).await?;
        plan::plan(self, &archive, done, directory).await
    }

    /// Gives what the destination's metastore did not store as it was given.
    pub async fn run(&self, holder: Holder<'_>) -> Result<Vec<Finding>> {
        self.hold().await?;
        let renewing = async {
            loop {
                tokio::time::sleep(RENEWED_EVERY).await;
                self.hold().await?;
            }
        };
        let copier = &Copier::new(self.policy.bytes_per_second, self.policy.files_memory);
        let job = Job {
            target: Target { policy: self.policy, standby: &self.destination.site, progress: self.progress },
            origin: Origin { home: &self.source.home, copier, mirrors_directories: true },
            is_done: &|done| {
                self.selection.objects.iter().all(|(entry, name)| planning::is_made(done, entry.class, name))
            },
            broken: &|fault| self.broken(fault),
        };
        let record = tokio::select! {
            biased;
            result = Box::pin(job.run(holder, async |done, directory| self.plan(done, Some(directory)).await)) => result?,
            failure = renewing => return failure,
        };
        Ok(record.position.unprotected.map(|all| all.objects).unwrap_or_default())
    }

    /// Reads the new tables back, and gives those that lack something.
    pub async fn reconcile(&self) -> Result<Vec<Finding>> {
        let site = &self.destination.site;
        audit::gaps(self.policy, site, site.home.read_record().await?.and_then(|record| record.position.inventory))
            .await
    }

    async fn hold(&self) -> Result<()> {
        let point = self.point.complete_as_of;
        let held = history::change(&self.source.home, |history| {
            history
                .exactly(point)
                .ok_or_else(|| Kind::Invalid.because(format!("the recovery point {point} has just expired")))?;
            history.holds.insert(self.destination.id.clone(), Hold { point, until: clock::now() + HELD_FOR });
            Ok(())
        });
        held.await.map(drop)
    }

    fn broken(&self, fault: Fault) -> Fault {
        let (kind, point) = (if fault.is_local() { Kind::NotReady } else { fault.kind }, self.point.complete_as_of);
        kind.because(format!("site {}: cannot restore the recovery point {point}: {fault}", self.source.name()))
    }
}

/// Removes a restore's bookkeeping at its `destination`, and lets its point expire.
pub async fn forget(source: &Home, destination: &Home, id: &str) -> Result<()> {
    let home = destination.with_layout(destination.layout.of_restore(id));
    history::change(source, |history| {
        history.holds.remove(id);
        Ok(())
    })
    .await?;
    home.storage.delete_all(home.layout.top()).await
}
