//! The write ids of the transactional tables, taken before anything is listed.

use super::item::Item;
use crate::catalog::objects::Table;
use crate::fault::{Outcomes, Result};
use crate::formats::transactional::View;
use crate::replication::pair::Pair;
use std::sync::Arc;

fn is_transactional(table: Option<&Table>) -> bool {
    table.is_some_and(|table| table.kind().is_transactional())
}

pub fn is_needed(items: &[Item]) -> bool {
    items.iter().any(|item| is_transactional(item.source_table()))
}

/// Gives each transactional table its view at each site, up to the site's own mark.
pub async fn take(pair: &Pair, items: &mut [Item]) -> Result<()> {
    for (side, site) in [&pair.primary, &pair.standby].into_iter().enumerate() {
        let name = |item: &Item| match side {
            0 => Some(item.name().to_owned()).filter(|_| is_transactional(item.source_table())),
            _ => item.change.present.clone().filter(|_| is_transactional(item.present_table())),
        };
        let names: Vec<_> = items.iter().filter_map(name).collect();
        if names.is_empty() {
            continue;
        }
        let read = async {
            let transactions = site.catalog.transactions().snapshot().await?;
            Ok((
                site.catalog.transactions().write_ids(site.database(), &names, &transactions).await?,
                Arc::new(transactions),
            ))
        };
        let read: Result<_> = read.await.isolate()?;
        for item in items.iter_mut() {
            let Some(name) = name(item) else { continue };
            match &read {
                Ok((all, transactions)) => {
                    let view = |ids: &_| View::whole(Clone::clone(ids), transactions.clone());
                    item.views[side] = all.get(&name).map(view);
                }
                Err(fault) => item.fault = Some(fault.clone()),
            }
        }
    }
    Ok(())
}
