//! A cycle: scan both sites, compare them with the inventory, dump the differences, and load them.

pub mod audit;
pub mod cycle;
pub mod definition;
pub mod dump;
pub mod follow;
pub mod inventory;
pub mod load;
pub mod pair;
pub mod policy;
pub mod preflight;
pub mod progress;
pub mod scan;
pub mod status;
pub mod tidy;
pub mod trash;
pub mod unfinished;

#[cfg(any(test, feature = "fuzz"))]
pub mod stored {
    pub use super::dump::{Batch, FileChange, Manifest, PartitionChange, Unprotected};
    pub use super::inventory::{Inventory, shard::Rows};
    pub use super::load::journal::{FileReceipt, Journal, PartitionReceipt};
    pub use super::load::torn::Torn;
    pub use super::trash::Kept;
    pub use crate::formats::Survey;
}
