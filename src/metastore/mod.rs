//! Typed metastore calls, the same on Hive 2, 3 and 4.

mod client;
pub mod constraints;
mod databases;
pub mod events;
mod functions;
#[cfg(any(test, feature = "fuzz"))]
pub mod fuzz;
pub mod hints;
pub mod objects;
mod partitions;
mod pool;
pub mod statistics;
mod tables;
pub mod transactions;
mod version;

pub use client::{BATCH, CONNECTIONS, MOST_CONNECTIONS, Metastore};
pub use partitions::partition_values;
pub use pool::Endpoint;
pub use version::Hive;
