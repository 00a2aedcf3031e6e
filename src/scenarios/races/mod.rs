//! Writers that merge and move files in the middle of a scan.

mod compactions;
mod listings;
pub mod writers;
