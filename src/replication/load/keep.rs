//! Saves the definitions that a load will drop or overwrite, and checks that they are as the scan saw them.

use super::trash::Kept;
use super::{Bins, Load};
use crate::catalog::BATCH;
use crate::fault::{Kind, Outcomes, Result};
use crate::replication::definition::read;
use crate::replication::dump::{Action, ObjectChange, PartitionChange};
use crate::replication::inventory::Class;

impl Load<'_> {
    /// No one has approved the loss of what was done at the standby after the scan.
    pub(super) async fn check_unchanged(&self) -> Result<()> {
        for class in [Class::Table, Class::Function] {
            let changing =
                || self.undeferred().filter(|change| change.next.class == class && change.action != Action::Keep);
            let name = |change: &ObjectChange| change.present.clone().unwrap_or_else(|| change.next.name.clone());
            let handed_over = |change: &ObjectChange| {
                change.present.is_none() && changing().any(|other| other.present.as_ref() == Some(&change.next.name))
            };
            let (standby, mut names) = (self.target.standby, changing().map(name).collect::<Vec<_>>());
            // Asking for a table that is not there takes a call of its own.
            if class == Class::Table && names.len() > 1 {
                let present = standby.catalog.table_names(standby.database()).await.essential()?;
                names.retain(|name| present.binary_search(name).is_ok());
            }
            let found = read::objects(standby, class, &names).await?;
            for change in changing() {
                let unchanged = match found.get(&name(change)).cloned().transpose() {
                    Ok(Some(now))
                        if !now.definition.stamp().same_shape(&change.next.standby.stamp) && !handed_over(change) =>
                    {
                        Err(Kind::Changed.because("someone changed it at the standby after the scan"))
                    }
                    other => other.map(drop),
                };
                self.deferrals.absorb(change.group, Some(&change.label()), unchanged)?;
            }
        }
        Ok(())
    }

    pub(super) async fn keep_definitions(&self, change: &ObjectChange, bins: &Bins) -> Result<()> {
        let (standby, class) = (self.target.standby, change.next.class);
        let goes = matches!(change.action, Action::Drop | Action::Replace);
        let to_trash = (goes || change.trashes) && change.known.is_some();
        let chosen = [(false, to_trash), (true, change.quarantines)];
        let chosen: Vec<_> =
            chosen.into_iter().filter(|(_, used)| *used).map(|(foreign, _)| bins.get(foreign)).collect();
        let Some(name) = change.present.as_ref().filter(|_| !chosen.is_empty()) else { return Ok(()) };
        let Some(found) = read::object(standby, class, name).await? else { return Ok(()) };
        let kept = |definitions| Kept { class, name: name.clone(), definitions };
        for bin in &chosen {
            bin.keep(change.number, None, &kept(vec![found.definition.clone()])).await?;
        }
        let Some(table) = found.definition.table().filter(|table| table.is_partitioned()) else { return Ok(()) };
        let columns = read::analysed_columns(table);
        let partitions = async |names: &[String]| {
            Result::Ok(kept(read::partitions(standby, name, &columns, names).await?.into_values().collect()))
        };
        if goes {
            for (part, names) in
                (0..).zip(standby.catalog.partition_names(standby.database(), name).await?.chunks(BATCH))
            {
                let partitions = partitions(names).await?;
                for bin in &chosen {
                    bin.keep(change.number, Some(part), &partitions).await?;
                }
            }
            return Ok(());
        }
        for batch in 0..change.partition_batches {
            let changes = self.partition_changes(change, batch).await?;
            for quarantine in [false, true] {
                let lost = changes.iter().filter_map(|change| match change {
                    PartitionChange::Drop { name, foreign } if *foreign == quarantine => Some(name.clone()),
                    PartitionChange::Put { name, foreign: true, .. } if quarantine => Some(name.clone()),
                    _ => None,
                });
                let lost: Vec<_> = lost.collect();
                if !lost.is_empty() {
                    bins.get(quarantine).keep(change.number, Some(batch), &partitions(&lost).await?).await?;
                }
            }
        }
        Ok(())
    }
}
