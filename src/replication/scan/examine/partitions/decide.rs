//! Decides what becomes of one partition. Pure.

use super::read::{AtPrimary, LivePartition, Presence};
use crate::api::replication_state::Changes;
use crate::replication::definition::Verdict;
use crate::replication::dump::PartitionChange;
use crate::replication::inventory::Row;
use crate::replication::scan::examine::evidence::Evidence;
use tracing::debug;

pub struct Decider<'a> {
    pub counts: &'a mut Changes,
    pub evidence: &'a mut Evidence,
    /// The standby's table goes, or is not there, so its partitions do not count.
    pub starts_empty: bool,
    /// The key of the partition's directory.
    pub directory: Option<String>,
}

impl Decider<'_> {
    /// `live` is `None` if only the inventory has the partition.
    pub fn decide(&mut self, live: Option<LivePartition>, row: Option<Row>) -> Option<PartitionChange> {
        let Some(live) = live else {
            return row.filter(|_| !self.starts_empty).map(|row| PartitionChange::Note { name: row.key, row: None });
        };
        let verdict = verdict(&live, row.as_ref());
        if let Some(standby) = live.standby().filter(|_| verdict.foreign) {
            self.evidence
                .foreign
                .add(format!("the partition {} was added or changed", live.name), &standby.stamp.meta.version);
        }
        let name = live.name;
        match live.presence {
            Presence::OnlyStandby(_) => self.remove(name, verdict.foreign),
            Presence::Both(primary, standby, _) if !verdict.write && !self.starts_empty => {
                debug!(partition = name, decision = "keep", reason = "the standby has its version");
                let now = Some(Row::new(&name, Some(primary.stamp), standby.stamp));
                (now != row).then_some(PartitionChange::Note { name, row: now })
            }
            Presence::Both(primary, ..) if !self.starts_empty => Some(self.alter(name, primary, verdict.foreign)),
            Presence::Both(primary, ..) | Presence::OnlyPrimary(primary) => Some(self.add(name, primary)),
        }
    }

    fn remove(&mut self, name: String, foreign: bool) -> Option<PartitionChange> {
        self.evidence.lose(&name);
        if self.starts_empty {
            return None;
        }
        self.counts.partitions_dropped += 1;
        self.explain(&name, if foreign { "quarantine" } else { "remove" }, "is only at the standby");
        Some(PartitionChange::Drop { name, foreign, directory: self.directory.take() })
    }

    fn alter(&mut self, name: String, AtPrimary { wanted, stamp, .. }: AtPrimary, foreign: bool) -> PartitionChange {
        self.counts.partitions_altered += 1;
        self.explain(&name, if foreign { "quarantine and alter" } else { "alter" }, "differs");
        PartitionChange::Put { name, wanted, primary: stamp, exists: true, foreign, directory: self.directory.take() }
    }

    fn add(&mut self, name: String, AtPrimary { wanted, stamp, .. }: AtPrimary) -> PartitionChange {
        self.counts.partitions_added += 1;
        self.explain(&name, "add", "is missing at the standby");
        PartitionChange::Put {
            name,
            wanted,
            primary: stamp,
            exists: false,
            foreign: false,
            directory: self.directory.take(),
        }
    }

    fn explain(&mut self, partition: &str, decision: &str, problem: &str) {
        debug!(partition, decision, reason = format!("it {problem}"));
        if !self.starts_empty {
            self.evidence.differs(format!("the partition {partition} {problem}"));
        }
    }
}

fn verdict(live: &LivePartition, row: Option<&Row>) -> Verdict {
    let recorded = row.map(|row| (row.primary.as_ref(), &row.standby));
    match &live.presence {
        Presence::Both(primary, standby, fit) => Verdict::new(fit, [&primary.stamp, &standby.stamp], recorded),
        Presence::OnlyStandby(standby) => {
            Verdict { write: true, foreign: row.is_none_or(|row| !row.standby.same_shape(&standby.stamp)) }
        }
        Presence::OnlyPrimary(_) => Verdict { write: true, foreign: false },
    }
}
