//! What the steps that run cycles have in common.

use super::Progress;
use super::report::{Outcome, Reason, Report};
use crate::api::replication_state::{Approval, PolicyPhase};
use crate::fault::{Fault, Result};
use crate::replication::pair::{Pair, Pairing, homes};
use crate::replication::policy::Policy;
use crate::site::SiteOpener;
use std::sync::Arc;

pub async fn connect(
    policy: &Policy,
    sites: &dyn SiteOpener,
    approve: Option<&str>,
    progress: &Progress,
) -> Result<(Arc<Pair>, Option<Approval>)> {
    let homes = homes(policy, sites)?;
    crate::failover::finish(policy, &homes).await?;
    Pair::connect(policy, homes, Pairing::Establish { approve }, progress).await
}

pub fn skipped(failover: &Fault) -> Report {
    let report = Report::new(Outcome::Done, Reason::FailoverInProgress, format!("skipped, because {failover}"));
    Report { phase: PolicyPhase::FailingOver, ..report }
}
