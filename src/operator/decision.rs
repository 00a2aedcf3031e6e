//! What a kind decides in one pass. The reconcile loop carries it out, in the order of the fields.

use crate::api::conditions::Verdict;
use jiff::Timestamp;
use std::time::Duration;

pub struct Decision<Status> {
    pub status: Status,
    pub events: Vec<Verdict>,
    pub then: Then,
}

/// What follows the write of status. Any Job that it does not name is deleted, except the last few that ended.
#[derive(Debug, PartialEq, Eq)]
pub enum Then {
    /// Status names this Job. If it is new, the next pass creates it.
    Run { job: String, look_again: Duration },
    /// The Job's pods are told to stop, and stay until they have reported.
    Stop { job: String, look_again: Duration },
    /// Nothing runs until this time, or until something that is watched changes.
    Rest { until: Option<Timestamp> },
}
