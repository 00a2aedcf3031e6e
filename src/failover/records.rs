//! Applies the protocol's writes to a site's record.

use super::protocol::ops::Op;
use crate::fault::{Fault, Kind, Outcomes, Result};
use crate::site::Home;
use crate::site::record::Record;

/// Gives `false` if the record no longer allows it. `note` adds what is only for people to read.
pub async fn write(site: &Home, op: &Op, note: impl Fn(&mut Record)) -> Result<bool> {
    let written = site.record.update(|record| {
        let mut record = record.and_then(|record| op.apply(&record)).ok_or_else(|| Kind::Changed.because(""))?;
        note(&mut record);
        Ok(record)
    });
    Ok(written.await.isolate()?.is_ok())
}

pub fn unpaired(site: &Home) -> Fault {
    Kind::NotReady.because(format!(
        "site {} has no record of this policy; check its replicationDir, or let a cycle finish first",
        site.name()
    ))
}
