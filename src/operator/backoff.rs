//! How long to wait before another attempt.

use jiff::SignedDuration;

/// Doubles with each retry.
pub fn delay(first: SignedDuration, retries: u32, longest: SignedDuration) -> SignedDuration {
    (first * (1 << retries.min(10))).min(longest)
}
