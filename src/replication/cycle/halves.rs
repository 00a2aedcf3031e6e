//! A dump and a load, as the standby's record sees them.

use super::mend;
use crate::api::Time;
use crate::api::replication_state::{Approval, DumpSummary, Finding, Findings, LoadSummary};
use crate::clock;
use crate::fault::{Outcomes, Result};
use crate::lock::Guard;
use crate::replication::dump::deferrals::Setbacks;
use crate::replication::dump::{DumpDirectory, FINISHED_DUMP, FINISHED_LOAD, METADATA, UNPROTECTED, Unprotected};
use crate::replication::load;
use crate::replication::pair::{Pair, Target};
use crate::replication::preflight::server_settings;
use crate::replication::scan::focus::Focus;
use crate::replication::scan::{Purpose, Scan, scan_within};
use crate::site::record::{Position, Record};
use crate::site::{DumpNumber, Home};
use futures::future::OptionFuture;

/// Findings in the site record and in status. The dump's directory has them all.
const FINDINGS_SHOWN: usize = 50;

pub fn findings(mut objects: Vec<Finding>) -> Option<Findings> {
    let count = objects.len() as u64;
    objects.truncate(FINDINGS_SHOWN);
    (count > 0).then_some(Findings { count, objects })
}

/// Where both name an object, the later reason counts.
pub fn joined(earlier: Option<Findings>, later: Option<Findings>) -> Option<Findings> {
    let (Some(earlier), Some(mut all)) = (&earlier, later.clone()) else { return earlier.or(later) };
    let rest: Vec<_> =
        earlier.objects.iter().filter(|old| all.objects.iter().all(|new| new.name != old.name)).collect();
    all.count += earlier.count - (earlier.objects.len() - rest.len()) as u64;
    all.objects.extend(rest.into_iter().take(FINDINGS_SHOWN - all.objects.len()).cloned());
    Some(all)
}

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

/// A dump that no load knows of yet. Dropping it abandons it.
pub struct Draft {
    pub number: DumpNumber,
    pub directory: DumpDirectory,
    pub scan: Scan,
    warnings: Vec<String>,
}

impl Draft {
    pub async fn new(pair: &Pair, guard: &Guard<Record>, position: &Position, focus: Option<&Focus>) -> Result<Self> {
        let number = next_number(&pair.standby.home, position).await?;
        guard.update(|record| record.position.dumps = number).await?;
        let directory = DumpDirectory::new(&pair.standby.home, number);
        let is_whole = focus.is_none_or(|focus| focus.completes.is_some());
        let (scan, warnings) = futures::join!(
            scan_within(pair, position, Purpose::Dump(&directory), focus),
            OptionFuture::from(is_whole.then(|| server_settings::warnings(pair)))
        );
        let warnings = warnings.unwrap_or_else(|| position.warnings.clone());
        for warning in warnings.iter().filter(|warning| !position.warnings.contains(warning)) {
            tracing::warn!("{warning}");
        }
        Ok(Self { scan: scan?, number, directory, warnings })
    }

    /// Records and gives the approval that it waits for. The approved cycle compares the sites again.
    pub async fn consent(
        &self,
        pair: &Pair,
        guard: &Guard<Record>,
        position: &Position,
        token: Option<&str>,
    ) -> Result<Option<Approval>> {
        let approval = self.scan.approval(&pair.policy, position.inventory, pair.standby.name());
        let approval = approval.filter(|approval| Some(approval.token.as_str()) != token);
        if approval.is_some() {
            guard.update(|record| record.position.approval.clone_from(&approval)).await?;
        }
        Ok(approval)
    }

    /// `marker` is written just before `_finished_dump`.
    pub async fn finish(self, guard: &Guard<Record>, marker: Option<&str>) -> Result<DumpNumber> {
        let (number, manifest) = (self.number, self.scan.manifest());
        self.directory.save(METADATA, &manifest).await?;
        for marker in marker.into_iter().chain([FINISHED_DUMP]) {
            self.directory.mark(marker).await?;
        }
        let summary = DumpSummary {
            number: number.0,
            location: self.directory.uri.to_string(),
            start_time: Time(manifest.started),
            completion_time: Time(clock::now()),
            changes: manifest.changes,
        };
        let finished = guard.update(|Record { position, .. }| {
            (position.pending, position.last_dump, position.approval) = (Some(number), Some(summary.clone()), None);
            position.warnings.clone_from(&self.warnings);
        });
        finished.await.map(|_| number)
    }
}

/// What a load left undone.
pub struct Remainder {
    /// Something changed under it, so another cycle may get further at once.
    pub unsettled: bool,
    pub setbacks: Setbacks,
}

/// Without a `source`, a dump whose files are not all there is given up.
pub async fn load(
    target: &Target,
    source: Option<&Pair>,
    guard: &Guard<Record>,
    number: DumpNumber,
    inventory: Option<DumpNumber>,
) -> Result<Remainder> {
    let (start_time, directory) = (Time(clock::now()), DumpDirectory::new(&target.standby.home, number));
    let loaded = match load::load(target, source, guard, number, inventory).await.sound()? {
        Ok(Ok(loaded)) => loaded,
        Ok(Err(fault)) => return guard.update(|record| record.position.pending = None).await.and(Err(fault)),
        Err(damage) => {
            mend::abandon(&target.standby.home, guard, number, &damage).await?;
            return Ok(Remainder { unsettled: true, setbacks: Setbacks::new() });
        }
    };
    let inventory = if loaded.new_inventory { Some(number) } else { inventory };
    let Some((as_of, last_event_id)) = loaded.as_of else {
        return guard
            .update(|Record { position, .. }| (position.pending, position.inventory) = (None, inventory))
            .await
            .map(|_| Remainder { unsettled: true, setbacks: loaded.setbacks });
    };
    if !loaded.unprotected.is_empty() {
        directory.save(UNPROTECTED, &Unprotected { objects: loaded.unprotected.clone() }).await?;
    }
    directory.mark(FINISHED_LOAD).await?;
    let summary =
        LoadSummary { number: number.0, start_time, completion_time: Time(clock::now()), changes: loaded.changes };
    let unprotected = findings(loaded.unprotected);
    let finished = guard.update(|Record { position, .. }| {
        *position = Position { pending: None, inventory, last_load: Some(summary.clone()), ..position.clone() };
        if !loaded.is_partial {
            (position.complete_as_of, position.last_event_id, position.unprotected) =
                (Some(as_of), last_event_id, None);
            position.refilling = false;
        }
        position.unprotected = joined(position.unprotected.take(), unprotected.clone());
    });
    finished.await.map(|_| Remainder { unsettled: loaded.again, setbacks: loaded.setbacks })
}
