//! Copies a live key-value store into others, yielding to what applications write meanwhile.

mod engine;
mod line;
mod needs;
mod once;
mod pattern;
mod plan;
mod receipt;
mod redis;
mod run;
mod settings;
mod settle;
mod shelf;
mod suspect;
mod tally;
mod voldemort;

pub use engine::Share;
pub use needs::needs;
pub use once::{Seal, Task, lift};
pub use receipt::Job;
#[cfg(any(test, feature = "fuzz"))]
pub use receipt::Receipt;
pub use settings::Settings;
pub use tally::Tally;
#[cfg(any(test, feature = "fuzz"))]
pub use {redis::fuzz::PARSER as REDIS, voldemort::fuzz::PARSER as VOLDEMORT};

use crate::api::partitions::Partitions;
use crate::fault::Result;
use run::Run;

/// A source and its destinations, connected, and checked for all that can be refused before a write.
#[async_trait::async_trait]
trait Stores: Send + Sync {
    /// The stores that are copied. There is at least one.
    fn names(&self) -> Vec<String>;

    /// All that the source has.
    fn partitions(&self) -> Partitions;

    /// Divides `wanted` into what is read in one pass. `partitionParallelism` of these run at once.
    fn units(&self, wanted: &Partitions) -> Vec<Partitions>;

    /// Estimates how many keys `wanted` holds, where the source tells.
    async fn expected_keys(&self, wanted: &Partitions) -> Option<u64>;

    /// Copies each store to each destination. An error fails the whole unit.
    async fn copy(&self, unit: &Partitions, run: &Run) -> Result<()>;

    /// Runs once before `verify`, for what cannot be done unit by unit. An error fails all of `wanted`.
    async fn survey(&self, _wanted: &Partitions, _repair: bool, _run: &Run) -> Result<()> {
        Ok(())
    }

    /// Together with `survey`, it compares values, finds a destination's extra keys, and with `repair` mends both.
    async fn verify(&self, unit: &Partitions, repair: bool, run: &Run) -> Result<()>;

    /// Why a destination may have lost what it had acknowledged, such as an eviction or a restart.
    async fn loss(&self) -> Option<String>;
}
