//! Compares everything without the lock, and so beside the cycles, on a thread and connections of its own.
//!
//! What it finds is only a hint. What it finds equal was equal at some moment after it began, and that is enough for a
//! recovery point.

use crate::fault::{Kind, Result};
use crate::replication::cycle::damage;
use crate::replication::cycle::locking::admit;
use crate::replication::cycle::tidy::tidy;
use crate::replication::pair::progress::Progress;
use crate::replication::pair::{Pair, Pairing};
use crate::replication::scan::focus::Focus;
use crate::replication::scan::{Purpose, scan};
use crate::site::DumpNumber;
use crate::site::record::Position;
use crate::tasks::spawn_apart;
use std::sync::Arc;

/// Tidies up first, while nothing reads an old inventory. Stops when it is dropped.
pub fn start(
    pair: &Arc<Pair>,
    position: Position,
    tidied: Option<DumpNumber>,
) -> impl Future<Output = Result<Option<Focus>>> + use<> {
    let pair = pair.clone();
    spawn_apart(async move || scout(&pair, &position, tidied).await)
}

async fn scout(pair: &Pair, position: &Position, tidied: Option<DumpNumber>) -> Result<Option<Focus>> {
    if let Err(fault) = tidy(&pair.standby.home, position, tidied, pair.policy.trash_retention).await {
        tracing::warn!("cannot remove old dumps or trash: {fault}");
    }
    let (own, approval) = Pair::connect(&pair.policy, pair.homes(), Pairing::Look, &Progress::default()).await?;
    if approval.is_some() {
        return Err(Kind::RecordConflict.because("a site has lost its record, or has another metastore"));
    }
    let record = admit(own.record.clone(), pair.settled()?, None)?;
    if !damage::doubts(&own.standby.home, &record.position).await?.is_empty() {
        return Ok(None);
    }
    match scan(&own, &record.position, Purpose::Scout).await {
        // Another process may have tidied a shard away. Under the lock, that cannot happen.
        Err(fault) if fault.kind == Kind::Damaged => Ok(None),
        scanned => Ok(scanned?.findings()),
    }
}
