//! Turns a scan into a dump, and writes it to the standby's record.

use crate::api::Time;
use crate::api::replication_state::{Approval, DumpSummary};
use crate::clock;
use crate::fault::Result;
use crate::lock::Guard;
use crate::replication::coverage;
use crate::replication::dump::numbers::reserve_number;
use crate::replication::dump::{DumpDirectory, FINISHED_DUMP, METADATA};
use crate::replication::pair::Pair;
use crate::replication::preflight::server_settings;
use crate::replication::scan::Question;
use crate::replication::scan::{Purpose, Scan, ScanRequest, scan};
use crate::site::DumpNumber;
use crate::site::record::Coverage;
use crate::site::record::{Position, Record};
use futures::future::OptionFuture;
use tracing::{Instrument, debug_span};

/// A dump that no load knows of yet. Dropping it abandons it.
pub struct UnfinishedDump {
    pub number: DumpNumber,
    pub directory: DumpDirectory,
    pub scan: Scan,
    warnings: Vec<String>,
    coverage: Option<Coverage>,
    /// Some tables wait for this, and the rest go on.
    waiting: Option<Question>,
}

/// What waits while a person is asked about some tables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Waiting {
    ThoseTables,
    Everything,
}

impl UnfinishedDump {
    /// This is for a scan that found nothing to do, and so has written no batch.
    pub async fn of_quiet(pair: &Pair, guard: &Guard<Record>, position: &Position, scan: Scan) -> Result<Self> {
        let number = reserve_number(&pair.standby.home, guard, position).await?;
        let directory = DumpDirectory::empty(&pair.standby.home, number);
        Ok(Self {
            scan,
            number,
            directory,
            warnings: position.warnings.clone(),
            coverage: position.coverage.clone(),
            waiting: None,
        })
    }

    pub async fn new(pair: &Pair, guard: &Guard<Record>, position: &Position, request: ScanRequest) -> Result<Self> {
        let number = reserve_number(&pair.standby.home, guard, position).await?;
        let (directory, is_whole) = (DumpDirectory::empty(&pair.standby.home, number), !request.is_partial());
        let members = pair.members(position);
        let (scan, warnings, coverage) = futures::join!(
            scan(pair, position, Purpose::Dump(&directory), request).instrument(debug_span!("dump", number = number.0)),
            OptionFuture::from(is_whole.then(|| server_settings::warnings(pair))),
            OptionFuture::from(is_whole.then(|| coverage::find(pair, &members, position.coverage.as_ref())))
        );
        let (scan, coverage) = (scan?, coverage.unwrap_or_else(|| position.coverage.clone()));
        let warnings =
            warnings.map_or_else(|| position.warnings.clone(), |own| [own, scan.roster().warnings.clone()].concat());
        for warning in warnings.iter().filter(|warning| !position.warnings.contains(warning)) {
            tracing::warn!("{warning}");
        }
        Ok(Self { scan, number, directory, warnings, coverage, waiting: None })
    }

    /// Records and gives the approval that the whole dump waits for. The approved cycle compares the sites again.
    pub async fn consent(
        &mut self,
        pair: &Pair,
        guard: &Guard<Record>,
        position: &Position,
        (token, waiting): (Option<&str>, Waiting),
    ) -> Result<Option<Approval>> {
        let question = self.scan.question(pair, position).filter(|question| !question.is_answered_by(token));
        let Some(question) = question else { return Ok(None) };
        tracing::debug!("the dump waits for approval: {}", question.approval.reason);
        if waiting == Waiting::ThoseTables && self.scan.hold(&question, position) {
            self.waiting = Some(question);
            return Ok(None);
        }
        let recorded = guard.update(|Record { position, .. }| {
            (position.approval, position.restless) = (Some(question.approval.clone()), Vec::new());
        });
        recorded.await.map(|_| Some(question.approval))
    }

    /// `marker` is written just before `_finished_dump`.
    pub async fn finish(self, guard: &Guard<Record>, marker: Option<&str>) -> Result<DumpDirectory> {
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
            (position.pending, position.last_dump) = (Some(number), Some(summary.clone()));
            if !manifest.is_partial {
                let loss = self.waiting.as_ref().map(|question| &question.approval);
                position.approval = loss.or(self.scan.roster().takeover.as_ref()).cloned();
                position.waiting = self.waiting.as_ref().and_then(Question::objects);
                position.last_consented = self.waiting.as_ref().map_or(Some(number), |_| position.last_consented);
            }
            position.warnings.clone_from(&self.warnings);
            position.coverage.clone_from(&self.coverage);
        });
        finished.await.map(|_| self.directory)
    }
}
