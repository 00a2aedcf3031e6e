//! How long continuous mode waits between its scans of everything. Pure.

use crate::api::policy::SHORTEST_PACED_INTERVAL;
use crate::replication::policy::Policy;
use std::time::Duration;

const LISTINGS_PER_SECOND: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pace {
    pub interval: Duration,
    /// Even a scan that something has asked for waits this long.
    pub least: Duration,
}

impl Pace {
    /// `listings` are those of the last scan.
    pub fn new(policy: &Policy, listings: u64) -> Self {
        if let Some(interval) = policy.scan_interval {
            return Self { interval, least: Duration::ZERO };
        }
        let affordable = Duration::from_secs(listings / LISTINGS_PER_SECOND);
        // The other half is for the scan and its load.
        let needed = policy.recovery_point_objective.map_or(Duration::MAX, |objective| objective / 2);
        let interval = affordable.max(SHORTEST_PACED_INTERVAL).min(needed.max(Duration::from_secs(1)));
        Self { interval, least: affordable.min(interval) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scans_are_a_minute_apart_or_further_unless_the_objective_needs_them_closer() {
        let seconds = |listings, objective: Option<u64>, given: Option<u64>| {
            let mut policy = Policy::new(&crate::testing::spec()).unwrap();
            policy.recovery_point_objective = objective.map(Duration::from_secs);
            policy.scan_interval = given.map(Duration::from_secs);
            Pace::new(&policy, listings).interval.as_secs()
        };
        assert_eq!(seconds(12, None, None), 60);
        assert_eq!(seconds(30_000, None, None), 3000);
        assert_eq!(seconds(30_000, Some(600), None), 300);
        assert_eq!(seconds(30_000, Some(600), Some(5)), 5);
    }
}
