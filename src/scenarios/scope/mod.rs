//! The filter, renames, and DDL during the first copy.

mod filter;
mod first_copy;
mod renames;
