//! Continuous mode: keeps a follower running through faults and failovers, and tells how it stands.

use super::Progress;
use super::cycles::{connect, skipped};
use super::report::Report;
use crate::api::replication_state::{Following, ReplicationState};
use crate::fault::{Fault, Kind, Result};
use crate::lock::Owner;
use crate::replication::cycle::locking::{Holder, interrupted, interruptible};
use crate::replication::follow::Follower;
use crate::replication::policy::Policy;
use crate::replication::status;
use crate::site::SiteOpener;
use crate::site::record::Record;
use std::cell::Cell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::time::{Instant, sleep};

const FIRST_DELAY: Duration = Duration::from_secs(1);
const LONGEST_DELAY: Duration = Duration::from_secs(15);

/// The report of a step that does not end. Clones share one.
#[derive(Clone, Default)]
pub struct Interim(Arc<Mutex<(Option<Report>, Following)>>);

impl Interim {
    fn locked(&self) -> MutexGuard<'_, (Option<Report>, Following)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives `None` until a cycle has been loaded, or has failed.
    pub fn read(&self, progress: &Progress) -> Option<Report> {
        let ((report, copied), lag) = (self.locked().clone(), progress.lag());
        let (event_id, event_lag_seconds) = lag.map(|lag| (lag.event_id, lag.since.elapsed().as_secs())).unzip();
        let scan_interval_seconds = progress.scan_interval().map(|interval| interval.as_secs());
        let following = Some(Following { event_id, event_lag_seconds, scan_interval_seconds, ..copied });
        report.map(|report| Report { state: ReplicationState { following, ..report.state }, ..report })
    }

    fn loaded(&self, record: &Record, is_shown: bool) {
        let ((report, copied), (primary, standby)) = (&mut *self.locked(), record.sides());
        let changes = record.position.last_load.as_ref().map(|load| load.changes).unwrap_or_default();
        (copied.files_copied, copied.bytes_copied) =
            (copied.files_copied + changes.files_copied, copied.bytes_copied + changes.bytes_copied);
        if is_shown {
            *report = Some(Report::of_state(status::state(record), format!("site {standby} follows {primary}")));
        }
    }

    /// Keeps what was last known of the sites.
    fn fail(&self, report: Report) {
        let last = &mut self.locked().0;
        *last = Some(Report { state: last.take().map(|last| last.state).unwrap_or_default(), ..report });
    }
}

pub struct Follow<'a> {
    pub policy: &'a Policy,
    pub sites: &'a dyn SiteOpener,
    pub approve: Option<&'a str>,
    pub holder: Holder<'a>,
    pub progress: &'a Progress,
    pub interim: &'a Interim,
}

impl Follow<'_> {
    /// Ends on a signal, or when only a person or the operator can help.
    pub async fn run(&self) -> Result<Report> {
        // This process holds one lock at a time, so one that it failed to release is no longer in use.
        let dead = [self.holder.dead, &[Owner::this_process(self.holder.name)?.name]].concat();
        let holder = Holder { dead: &dead, ..self.holder };
        let (mut delay, mut held_since) = (FIRST_DELAY, None);
        loop {
            let has_loaded = Cell::new(false);
            let fault = match self.follow(holder, &has_loaded).await {
                Ok(report) => return Ok(report),
                Err(fault) => fault,
            };
            if has_loaded.get() {
                (delay, held_since) = (FIRST_DELAY, None);
            }
            held_since = (fault.kind == Kind::LockHeld).then(|| held_since.unwrap_or_else(Instant::now));
            let held_for = held_since.map(|since| since.elapsed()).unwrap_or_default();
            self.endure(fault.clone(), held_for, has_loaded.get())?;
            let is_brief = matches!(fault.kind, Kind::FailoverInProgress | Kind::LockHeld);
            holder
                .stop
                .run_until_cancelled(sleep(if is_brief { FIRST_DELAY } else { delay }))
                .await
                .ok_or_else(interrupted)?;
            delay = LONGEST_DELAY.min(delay * 2);
        }
    }

    async fn follow(&self, holder: Holder<'_>, has_loaded: &Cell<bool>) -> Result<Report> {
        let connecting = connect(self.policy, self.sites, self.approve, self.progress);
        let (pair, approval) = interruptible(holder.stop, connecting).await?;
        if approval.is_some() {
            let state = pair.record.as_ref().map(status::state).unwrap_or_default();
            return Ok(Report::of_state(ReplicationState { approval, ..state }, ""));
        }
        let loaded = &|record: &Record, is_shown| {
            has_loaded.set(true);
            self.interim.loaded(record, is_shown);
        };
        let record = Follower { pair: &pair, holder, approve: self.approve, loaded }.run().await?;
        Ok(Report::of_state(status::state(&record), ""))
    }

    /// Gives the fault back if waiting will not mend it.
    fn endure(&self, fault: Fault, held_for: Duration, had_loaded: bool) -> Result<()> {
        let is_held_long = held_for > self.policy.lock_timeout + FIRST_DELAY * 5;
        match fault.kind {
            Kind::Invalid | Kind::StandbyNotEmpty | Kind::Format | Kind::Interrupted => return Err(fault),
            // Only the operator can tell whether the holder is dead.
            Kind::LockHeld if is_held_long && self.holder.name.is_some() => return Err(fault),
            Kind::LockHeld if !is_held_long => {}
            // The sites have just changed roles.
            Kind::RecordConflict if had_loaded => {}
            Kind::FailoverInProgress => self.interim.fail(skipped(&fault)),
            _ => {
                tracing::warn!("{fault}");
                self.interim.fail(fault.into());
            }
        }
        Ok(())
    }
}
