//! The work at a new primary after the commit. Also what a dry run tries of it.

use super::ops::Op;
use super::repairs::write;
use crate::api::replication_state::{Finding, Findings};
use crate::fault::{Kind, Result};
use crate::replication::audit::audit;
use crate::replication::cycle::halves::{findings, joined};
use crate::replication::cycle::mend;
use crate::replication::pair::{chores, roles, source_mark};
use crate::replication::policy::Policy;
use crate::site::claim::End;
use crate::site::record::{Record, Role};
use crate::site::{DumpNumber, Site};

pub async fn promote(policy: &Policy, site: &Site, record: &Record) -> Result<()> {
    let request = record.history.iter().find(|past| past.end == End::Committed && past.epoch == record.epoch);
    // A request that loses nothing has just compared the two sites. The audit comes before the compactor is let in.
    let lossy = request.filter(|past| past.details.lost.is_some());
    let corrected = DumpNumber(record.position.dumps.0 + 1);
    let lost = match lossy {
        Some(_) => findings(audit(policy, site, record.position.inventory, Some(corrected)).await?),
        None => None,
    };
    let left = chores::attempt(policy, site, record).await?;
    let note = |record: &mut Record| {
        record.unfinished.clone_from(&left);
        if let Some(past) = lossy.filter(|_| lost.is_some()) {
            (record.position.dumps, record.position.inventory) = (corrected, Some(corrected));
            record.details(&past.name, |details| {
                // An earlier reason says why the table was not as the inventory has it.
                let loss = details.lost.get_or_insert_default();
                loss.unprotected = joined(lost.clone(), loss.unprotected.take());
            });
        }
    };
    write(&site.home, &Op::Promoted { epoch: record.epoch }, note).await.map(drop)
}

/// For a dry run: what a forced request would find, besides what the record says. It changes nothing.
pub async fn rehearse_forced(policy: &Policy, site: &Site, record: &Record) -> Result<Option<Findings>> {
    check_metastore(site, record)?;
    site.home.check_conditional_writes().await?;
    // A fenced primary that is forced has nothing to catch up on.
    if record.role == Role::Primary {
        return Ok(findings(rehearse_target(site).await?));
    }
    let (position, publishing) = (&record.position, mend::half_published(&site.home, &record.position).await?);
    let mut lost = audit(policy, site, position.inventory, None).await?;
    lost.retain(|finding| !publishing.contains(&finding.name));
    let others = joined(findings(mend::doubts(&site.home, position).await?), findings(rehearse_target(site).await?));
    Ok(joined(others, findings(lost)))
}

/// For a dry run: what the promotion would leave unfinished.
pub async fn rehearse_target(site: &Site) -> Result<Vec<Finding>> {
    Ok(source_mark::try_altering(site)
        .await?
        .map(|fault| roles::still_marked(roles::database_label(&site.home), &fault))
        .into_iter()
        .collect())
}

pub fn check_metastore(site: &Site, record: &Record) -> Result<()> {
    if record.metastore_uuid == site.metastore_uuid {
        return Ok(());
    }
    let problem =
        format!("site {} has another metastore than the one that was loaded; check metastore.uris", site.name());
    Err(Kind::NotReady.because(problem))
}
