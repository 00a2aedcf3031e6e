//! Continuous mode: events, scans, and what happens between a scan and its cycle.

mod events;
pub mod following;
mod races;
mod retries;
mod scans;
