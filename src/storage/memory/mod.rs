//! A store in memory that behaves as S3 does, for tests. The conformance suite keeps it so.

mod bucket;
mod client;

pub use bucket::Bucket;
pub use client::MemoryStore;
