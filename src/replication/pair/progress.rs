//! How far a step is, for a progress bar or a pod's HTTP port to read.

use crate::api::progress::{ProgressStage, ProgressStatus};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::time::Instant;

/// Clones share one state.
#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    status: ProgressStatus,
    lag: Option<Lag>,
    scan_interval: Option<Duration>,
}

/// Every event that the primary had logged at this time is applied, up to this id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lag {
    pub since: Instant,
    pub event_id: i64,
}

impl Progress {
    fn locked(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn snapshot(&self) -> ProgressStatus {
        self.locked().status.clone()
    }

    pub fn lag(&self) -> Option<Lag> {
        self.locked().lag
    }

    pub fn set_lag(&self, lag: Option<Lag>) {
        self.locked().lag = lag;
    }

    pub fn scan_interval(&self) -> Option<Duration> {
        self.locked().scan_interval
    }

    pub fn set_scan_interval(&self, interval: Duration) {
        self.locked().scan_interval = Some(interval);
    }

    pub fn begin(&self, stage: ProgressStage, tables_total: u64, files_total: u64, bytes_total: u64) {
        self.update(|status| {
            *status = ProgressStatus {
                stage,
                tables_total,
                files_total,
                bytes_total,
                failover_phase: status.failover_phase,
                ..ProgressStatus::default()
            }
        });
    }

    pub fn update(&self, change: impl FnOnce(&mut ProgressStatus)) {
        change(&mut self.locked().status);
    }
}
