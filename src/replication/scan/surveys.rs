//! Surveys the Iceberg and Delta tables, and holds those whose files turn out not to be whole.

use super::item::Item;
use super::{Context, Purpose};
use crate::catalog::objects::Table;
use crate::fault::{Kind, Result};
use crate::formats::{FileId, Survey, Surveyed, Surveyor};
use crate::replication::definition::Reach;
use crate::replication::dump::deferrals::{Deferral, Deferrals};
use crate::storage::format;
use std::sync::Arc;

/// Each keeps some manifests in memory.
pub const AT_ONCE: usize = 4;

pub async fn take(context: &Context<'_>, item: &mut Item, table: &Table, reach: &mut Reach) -> Result<()> {
    let _turn = context.surveys.acquire().await;
    let name =
        item.history().and_then(|known| known.survey.clone()).filter(|_| !context.brief.afresh.contains(item.name()));
    let earlier: Option<Survey> = match &name {
        Some(name) => context.shards.find(name).await?,
        None => None,
    };
    let before = earlier.as_ref().map(|earlier| (earlier.basis.clone(), earlier.table_version.clone()));
    let surveyor = Surveyor::new(
        &context.pair.primary,
        &context.pair.standby.home,
        &context.translator.locations,
        context.staging(item.change.number),
    );
    let Surveyed { survey, reached } = surveyor.survey(table, &reach.clone().into_places(), earlier).await?;
    surveyor.places(&survey)?.into_iter().for_each(|place| reach.add(place));
    item.reached = Some(Arc::new(reached));
    item.change.next.survey = match context.purpose {
        _ if before == Some((survey.basis.clone(), survey.table_version.clone())) => name,
        Purpose::Dump(directory) => {
            let too_many =
                |_| Kind::Refused.because("its snapshots name too many files; expire some, or exclude the table");
            Some(context.shards.save(directory.number, format::encode(&survey).map_err(too_many)?).await?)
        }
        Purpose::Plan | Purpose::Scout | Purpose::Verify { .. } => None,
    };
    Ok(())
}

/// `missing` has, for some objects, a required file that the primary's listing lacked.
pub async fn hold_broken(
    context: &Context<'_>,
    items: &[Item],
    missing: Vec<(usize, FileId)>,
    deferrals: &Deferrals,
) -> Result<()> {
    for (item, file) in missing.into_iter().map(|(index, file)| (&items[index], file)) {
        let (group, label) = (item.change.group, item.change.label());
        if !deferrals.has(group) {
            let why =
                Surveyor::new(&context.pair.primary, &context.pair.standby.home, &context.translator.locations, None)
                    .explain(item.name(), file)
                    .await;
            deferrals
                .absorb(group, Some(&label), why)?
                .into_iter()
                .for_each(|why| deferrals.add(Deferral::new(group, Some(&label), why)));
        }
    }
    Ok(())
}
