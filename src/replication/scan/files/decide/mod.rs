//! Decides what becomes of each file, and keeps the account of that. Pure.

mod account;
mod case;
mod losses;
mod roles;
mod rules;

pub use account::{count_in_part, note_archived, record};
pub use case::{Case, Judge};
pub use losses::Losses;
pub use roles::{Roles, likeness, unit};
pub use rules::{Step, prunable};
