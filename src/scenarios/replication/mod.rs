//! Cycles, files, faults and crashes.

mod bad_input;
mod crashes;
mod cycles;
mod files;
mod harmless;
mod kinds;
mod locations;
mod looking;
mod site_faults;
