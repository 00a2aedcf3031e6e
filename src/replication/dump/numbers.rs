//! Gives out the numbers that name a dump, an inventory and an entry of the trash.

use crate::fault::{Outcomes, Result};
use crate::lock::Guard;
use crate::site::record::{Position, Record};
use crate::site::{DumpNumber, Home};

/// A site that lost its record may still have dumps, whose receipts a new dump must not inherit.
pub async fn next_number(site: &Home, position: &Position) -> Result<DumpNumber> {
    let mut last = position.dumps;
    if last == DumpNumber::default() {
        let dumps = site.layout.dumps();
        let names = site.storage.at(&dumps)?.subdirectories(&dumps).await.essential()?;
        last = names.iter().filter_map(|name| DumpNumber::leading(name)).max().unwrap_or_default();
    }
    Ok(DumpNumber(last.0 + 1))
}

/// The record has the number before anything is written under it, so that no later attempt uses it again.
pub async fn reserve_number(site: &Home, guard: &Guard<Record>, position: &Position) -> Result<DumpNumber> {
    let number = next_number(site, position).await?;
    guard.update(|record| record.position.dumps = number).await.map(|_| number)
}
