//! Expiries, as times on this machine's clock, so that they mean the same at servers whose clocks differ.

use super::batch::Batch;
use super::reply::Reply;
use crate::fault::Result;

/// A double write sets a relative expiry at two moments.
pub const TOLERANCE_MS: i64 = 2000;
/// A smaller difference between clocks is ignored, so that expiries arrive exactly where clocks are kept in step.
const LEAST_SKEW_MS: i64 = 500;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Expiry {
    /// There is no such key or field.
    #[default]
    Gone,
    Never,
    /// It counts milliseconds since 1970.
    At(i64),
}

pub fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

impl Expiry {
    pub fn matches(self, other: Self) -> bool {
        match (self, other) {
            (Self::At(one), Self::At(other)) => one.abs_diff(other) <= TOLERANCE_MS.unsigned_abs(),
            _ => self == other,
        }
    }

    /// Whether its twin may have expired already.
    pub fn is_due(self) -> bool {
        match self {
            Self::At(time) => time <= now() + TOLERANCE_MS,
            other => other == Self::Gone,
        }
    }
}

/// What all the primaries of one end understand, and their clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    pub is_seven: bool,
    pub has_field_expiries: bool,
    pub skew_ms: i64,
}

/// How far ahead a clock is that showed `theirs` between two readings of ours.
pub fn skew(before: i64, theirs: i64, after: i64) -> i64 {
    let is_close = (before - LEAST_SKEW_MS..=after + LEAST_SKEW_MS).contains(&theirs);
    if is_close { 0 } else { theirs.saturating_sub(before.midpoint(after)) }
}

impl Dialect {
    pub fn ask_expiry(self, batch: &mut Batch, key: &[u8]) {
        batch.add(&[if self.is_seven { "PEXPIRETIME" } else { "PTTL" }], key, &[]);
    }

    pub fn expiry(self, reply: Reply) -> Result<Expiry> {
        Ok(match reply.integer()? {
            -1 => Expiry::Never,
            ..0 => Expiry::Gone,
            time if self.is_seven => Expiry::At(time.saturating_sub(self.skew_ms)),
            left => Expiry::At(now().saturating_add(left)),
        })
    }

    /// The argument for PXAT and its kin. It is never 0, which RESTORE takes for no expiry.
    pub fn time(self, expiry: Expiry) -> Option<String> {
        match expiry {
            Expiry::Never => None,
            Expiry::Gone => Some("1".into()),
            Expiry::At(time) => Some(time.saturating_add(self.skew_ms).max(1).to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_that_is_left_survives_clocks_that_differ() {
        let ahead = Dialect { is_seven: true, skew_ms: skew(1000, 61_001, 1002), ..Default::default() };
        let behind = Dialect { skew_ms: skew(1000, 1, 1002), ..ahead };
        let expiry = ahead.expiry(Reply::Integer(70_000)).unwrap();
        assert_eq!((expiry, behind.time(expiry)), (Expiry::At(10_000), Some("9000".into())));
        assert_eq!(skew(1000, 1300, 1002), 0);
    }

    #[test]
    fn a_key_in_its_last_millisecond_does_not_become_eternal() {
        let old = Dialect::default();
        assert!(old.expiry(Reply::Integer(0)).unwrap().is_due());
        assert_eq!(old.time(Expiry::At(0)), Some("1".into()));
    }
}
