//! Planned, held, aborted and forced failovers, and the way back.

mod crashes;
mod damage;
mod failback;
mod forced;
mod last_copy;
mod late_writes;
mod planned;
mod requests;
pub mod steps;
mod unfinished;
