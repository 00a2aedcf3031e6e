//! The time of day. Waits and deadlines use tokio's clock, which the simulation can run ahead.

use jiff::Timestamp;

pub fn now() -> Timestamp {
    #[cfg(test)]
    if let Some(now) = crate::testing::host::now() {
        return now;
    }
    Timestamp::now()
}
