//! A database that is written all the time, and what it costs to keep up with one.

mod approvals;
mod cost;
mod large_files;
mod short_cuts;
mod units;
