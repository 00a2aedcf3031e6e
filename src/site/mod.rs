//! A connected site and its record.

pub mod claim;
mod config;
mod connected;
pub mod findings;
mod keeping;
mod layout;
pub mod locations;
pub mod locks;
pub mod logins;
pub mod needs;
pub mod pairing;
pub mod read_transaction;
pub mod record;
mod servers;
mod store_settings;
mod stores;

pub use config::{EXTERNAL, Root, SiteConfig, WAREHOUSE, check_apart, database_name};
pub use connected::{Home, Site, SiteOpener};
pub use keeping::DAMAGED_RECORD;
pub use layout::DumpNumber;
