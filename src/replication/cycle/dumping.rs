//! Turns a scan into a dump, and writes it to the standby's record.

use crate::api::Time;
use crate::api::replication_state::{Approval, DumpSummary};
use crate::clock;
use crate::fault::Result;
use crate::lock::Guard;
use crate::replication::dump::numbers::reserve_number;
use crate::replication::dump::{DumpDirectory, FINISHED_DUMP, METADATA};
use crate::replication::pair::Pair;
use crate::replication::preflight::server_settings;
use crate::replication::scan::focus::Focus;
use crate::replication::scan::{Purpose, Scan, scan_within};
use crate::site::DumpNumber;
use crate::site::record::{Position, Record};
use futures::future::OptionFuture;
use tracing::{Instrument, debug_span};

/// A dump that no load knows of yet. Dropping it abandons it.
pub struct UnfinishedDump {
    pub number: DumpNumber,
    pub directory: DumpDirectory,
    pub scan: Scan,
    warnings: Vec<String>,
}

impl UnfinishedDump {
    pub async fn new(pair: &Pair, guard: &Guard<Record>, position: &Position, focus: Option<&Focus>) -> Result<Self> {
        let number = reserve_number(&pair.standby.home, guard, position).await?;
        let directory = DumpDirectory::new(&pair.standby.home, number);
        let is_whole = focus.is_none_or(|focus| focus.completes.is_some());
        let (scan, warnings) = futures::join!(
            scan_within(pair, position, Purpose::Dump(&directory), focus)
                .instrument(debug_span!("dump", number = number.0)),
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
        if let Some(Approval { reason, .. }) = &approval {
            tracing::debug!("the dump waits for approval: {reason}");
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
