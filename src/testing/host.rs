//! A machine of one thread, whose clock is virtual and whose ids are not random, so that a run repeats exactly.

use jiff::Timestamp;
use std::cell::Cell;
use tokio::time::Instant;

const BOOTED: Timestamp = Timestamp::constant(1_800_000_000, 0);

thread_local! {
    static STARTED: Cell<Option<Instant>> = const { Cell::new(None) };
    static IDS: Cell<u64> = const { Cell::new(0) };
    static IS_MINIATURE: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` on this thread. Time passes only while every task waits.
pub fn simulate<T>(work: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let result = tokio::task::LocalSet::new().block_on(&runtime, async {
        STARTED.set(Some(Instant::now()));
        IDS.set(0);
        IS_MINIATURE.set(false);
        Box::pin(work).await
    });
    STARTED.set(None);
    result
}

pub fn is_simulated() -> bool {
    STARTED.get().is_some()
}

pub fn now() -> Option<Timestamp> {
    Some(BOOTED + STARTED.get()?.elapsed())
}

/// Any part of it differs from the same part of another.
pub fn unique_id() -> Option<String> {
    let count = is_simulated().then(|| IDS.replace(IDS.get() + 1))?;
    Some(format!("{count:08x}").repeat(4))
}

/// Until the simulation ends, a few tables and files count as a large database.
pub fn miniaturize() {
    IS_MINIATURE.set(true);
}

pub fn is_miniature() -> bool {
    is_simulated() && IS_MINIATURE.get()
}
