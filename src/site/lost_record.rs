//! Treats a damaged record as a lost one.

use super::Home;
use super::record::Record;
use crate::fault::{Kind, Outcomes, Result};

pub const DAMAGED_RECORD: &str = "leave it in place, and run sync, which asks before it writes a new one, \
                                  or force a failover to this site if the other is lost";

impl Home {
    /// Gives `None` also for a record that is as good as lost.
    pub async fn usable_record(&self) -> Result<Option<Record>> {
        Ok(self.read_record().await.sound()?.ok().flatten().filter(Record::counts))
    }

    /// Writes `record`, unless the site no longer has what `usable_record` gave as `expected`.
    pub async fn replace_record(&self, expected: Option<&Record>, record: &Record) -> Result<()> {
        let unchanged = |now: Option<Record>| match now.filter(Record::counts).as_ref() == expected {
            true => Ok(record.clone()),
            false => Err(Kind::Changed.because("")),
        };
        let written = match self.record.update(unchanged).await.sound() {
            Ok(Err(_)) if expected.is_none() => self.record.replace_damaged(record.clone()).await,
            written => written.flatten().map(drop),
        };
        written.isolate().map(drop)
    }
}
