//! What the scenarios share. A scenario's file begins with `use crate::scenarios::support::*`.

mod compare;
mod cycles;
mod moments;
mod objects;
mod writes;

pub use crate::catalog::hive::Hive;
pub use crate::catalog::objects::{Object, Stored, TableKind};
pub use crate::steps::step::Action;
pub use crate::testing::host::simulate;
pub use crate::testing::network::{Effect, Fate, Request, Server};
pub use crate::testing::site::{Files, Site};
pub use crate::testing::sites::{Sites, Told, failover};
pub use moments::{fail, nth};
pub use serde_json::json;
pub use writes::{option, partition_by, set_option};

/// It is one file with the row `a`.
pub const ROW: Files = &[("f", "a\n")];

pub const VERIFY: Action = Action::Verify { checksum: false };

/// Each is a primary's version and a standby's.
pub const EVERY_PAIRING: [(Hive, Hive); 4] =
    [(Hive::V3, Hive::V3), (Hive::V3, Hive::V4), (Hive::V4, Hive::V3), (Hive::V4, Hive::V4)];

/// Gives a Hive 3 primary and a Hive 4 standby.
pub fn sites() -> Sites {
    Sites::new(Hive::V3, Hive::V4)
}

#[track_caller]
pub fn only<T: std::fmt::Debug>(items: Vec<T>) -> T {
    let [item] = <[T; 1]>::try_from(items).expect("there should be exactly one");
    item
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in {text:?}");
}
