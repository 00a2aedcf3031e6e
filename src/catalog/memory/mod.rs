//! A metastore in memory that behaves as Hive 3 or Hive 4 does, for tests. The conformance suite keeps it so.

mod abilities;
mod client;
mod ledger;
mod log;
mod metastore;
mod partitions;

pub use client::MemoryCatalog;
pub use ledger::User;
pub use metastore::{DatabaseEntry, SharedMetastore, TableEntry};
