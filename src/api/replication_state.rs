//! What the sites say about a policy. It is part of a policy's status and of a step's report.

use super::coverage::{Size, Uncovered};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Records, dumps and status store [`FindingKind::OpenWriter`] as these first words of a reason, so they never change.
pub const OPEN_WRITER: &str = "an open writer";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ReplicationState {
    /// The site that applications write to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub primary: Option<String>,
    /// The site that receives the copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standby: Option<String>,
    /// Starts at 1 and rises with each promotion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub epoch: Option<u64>,
    /// The primary's notification id at `completeAsOf`. Absent where it keeps no log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_event_id: Option<i64>,
    /// The recovery point: all that the primary held then is at the standby, except what `unprotected` lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub complete_as_of: Option<Time>,
    /// In continuous mode: how closely events are followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub following: Option<Following>,
    /// The last finished dump.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_dump: Option<DumpSummary>,
    /// The last finished load.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_load: Option<LoadSummary>,
    /// Objects that the standby does not hold at their current version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unprotected: Option<Findings>,
    /// How much the standby holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Size>,
    /// The primary's databases that no policy with this `replicationDir` protects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uncovered: Option<Uncovered>,
    /// The oldest recovery point that is pinned, because most of the data was replaced or removed after it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pinned: Option<Time>,
    /// How many of the primary's grants the standby lacks. Only `plan`, `verify` and a dry run count them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub missing_grants: Option<u64>,
    /// What is amiss though cycles go on, such as a metastore's filter or a database that no longer matches.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// A step that could destroy data and waits for consent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    /// The failover that is in progress. Cycles are skipped until it ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failover_request: Option<String>,
    /// The locks that are held.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub locks: Vec<LockStatus>,
    /// What has happened to the locks at both sites, since they were paired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lock_counts: Option<LockCounts>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Following {
    /// Every event up to this one is applied. Absent where the primary keeps no log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_id: Option<i64>,
    /// Every event that is older than this is applied. Writes that leave no event count only for `completeAsOf`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_lag_seconds: Option<u64>,
    /// The time from the start of one scan of everything to the start of the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scan_interval_seconds: Option<u64>,
    /// Files that this worker has copied.
    pub files_copied: u64,
    /// Bytes that this worker has copied.
    pub bytes_copied: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PolicyPhase {
    Pending,
    Dumping,
    Loading,
    Synced,
    Degraded,
    AwaitingApproval,
    FailingOver,
    Suspended,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DumpSummary {
    /// Counts up from 1.
    pub number: u64,
    /// The dump's directory at the standby.
    pub location: String,
    /// When the comparison began.
    pub start_time: Time,
    /// When the dump was finished.
    pub completion_time: Time,
    /// What the dump asks for.
    #[serde(flatten)]
    pub changes: Changes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LoadSummary {
    /// The number of the dump that was loaded.
    pub number: u64,
    /// When the load, or its last attempt, began.
    pub start_time: Time,
    /// When the load was finished.
    pub completion_time: Time,
    /// What the load changed at the standby.
    #[serde(flatten)]
    pub changes: Changes,
}

/// Counts of changes at the standby.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Changes {
    /// Tables and views created.
    pub tables_created: u64,
    /// Tables and views altered.
    pub tables_altered: u64,
    /// Tables and views renamed.
    pub tables_renamed: u64,
    /// Tables and views dropped.
    pub tables_dropped: u64,
    /// Partitions added.
    pub partitions_added: u64,
    /// Partitions altered.
    pub partitions_altered: u64,
    /// Partitions dropped.
    pub partitions_dropped: u64,
    /// Functions created, altered or dropped.
    pub functions_changed: u64,
    /// Files copied from the primary.
    pub files_copied: u64,
    /// Bytes copied from the primary.
    pub bytes_copied: u64,
    /// Files moved within the standby, after a rename.
    pub files_moved: u64,
    /// Files put in the trash or in quarantine.
    pub files_removed: u64,
}

/// A count, and the first of the objects counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Findings {
    /// How many there are in all.
    pub count: u64,
    /// The first of them.
    pub objects: Vec<Finding>,
}

impl Findings {
    fn told_by(&self, Finding { name, reason }: &Finding) -> String {
        format!("{} object(s) are unprotected, such as {name}: {reason}", self.count)
    }

    /// Tells of unprotected objects in one sentence.
    pub fn summary(&self) -> Option<String> {
        self.objects.first().map(|first| self.told_by(first))
    }

    /// Does the same, but only if one of them would stop a planned failover.
    pub fn lasting(&self) -> Option<String> {
        self.objects.iter().find(|finding| finding.kind() == FindingKind::Lasting).map(|first| self.told_by(first))
    }

    /// Keeps the first few, and among them a lasting one if there is any, since `lasting` sees only those that are kept.
    pub fn truncate(&mut self, most: usize) {
        let first_lasting = self.objects.iter().position(|finding| finding.kind() == FindingKind::Lasting);
        if let Some((first, last_kept)) =
            first_lasting.zip(most.checked_sub(1)).filter(|(first, last_kept)| first > last_kept)
        {
            self.objects.swap(first, last_kept);
        }
        self.objects.truncate(most);
    }

    pub fn may_include(&self, name: &str) -> bool {
        self.count > self.objects.len() as u64 || self.objects.iter().any(|finding| finding.name == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// What it is about, such as a table, a function, a key or a node.
    pub name: String,
    /// The cause, and the way out.
    pub reason: String,
}

/// What an unprotected object means for a planned failover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingKind {
    /// The fence and the aborts can put it right.
    OpenWriter,
    /// It stops the failover.
    Lasting,
}

impl Finding {
    /// No stored format has a field for the kind. This is the one place that decodes it.
    pub fn kind(&self) -> FindingKind {
        if self.reason.starts_with(OPEN_WRITER) { FindingKind::OpenWriter } else { FindingKind::Lasting }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    /// What would be done, and why that needs consent.
    pub reason: String,
    /// The value for the annotation `requeen.dev/approve`, or for `--approve`.
    pub token: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LockStatus {
    /// The database or the group, or `database.table`.
    pub key: String,
    /// The site that stores the lock.
    pub site: String,
    /// ACQUIRED, COMMIT_READY or EXPIRED.
    #[schemars(with = "String")]
    pub state: LockState,
    /// The holder: a step's `holder`, or a host and process.
    pub owner: String,
    /// Seconds since the last heartbeat, when it was read.
    pub age_seconds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum LockState {
    Acquired,
    /// It never expires, because its holder may be publishing.
    CommitReady,
    /// It can only be released.
    Expired,
}

impl LockState {
    pub const ALL: [Self; 3] = [Self::Acquired, Self::CommitReady, Self::Expired];

    pub fn name(self) -> &'static str {
        match self {
            Self::Acquired => "ACQUIRED",
            Self::CommitReady => "COMMIT_READY",
            Self::Expired => "EXPIRED",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LockCounts {
    /// Locks that were removed because their holder had gone silent.
    pub expired: u64,
    /// Requests that found a lock held.
    pub contended: u64,
}

impl std::ops::Add for LockCounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { expired: self.expired + other.expired, contended: self.contended + other.contended }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rebuilds {
    /// How many materialized views were rebuilt.
    pub rebuilt: u64,
    /// Those that were not, and why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<Findings>,
}

impl Rebuilds {
    pub fn none_because(reason: String) -> Self {
        Self {
            rebuilt: 0,
            failed: Some(Findings { count: 1, objects: vec![Finding { name: "(all)".into(), reason }] }),
        }
    }

    pub fn failure(&self) -> Option<String> {
        let (count, first) = self.failed.as_ref().and_then(|failed| Some((failed.count, failed.objects.first()?)))?;
        Some(format!("{count} view(s) were not rebuilt, such as {}: {}", first.name, first.reason))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(reason: &str) -> Finding {
        Finding { name: "orders".into(), reason: reason.into() }
    }

    #[test]
    fn what_the_first_release_stored_keeps_its_kind() {
        for (reason, kind) in [
            ("an open writer (write id 2) holds back 1 later write(s)", FindingKind::OpenWriter),
            ("an open writer holds back the end of hdfs://east/f", FindingKind::OpenWriter),
            ("it shares files or a name with t, which is held: an open writer", FindingKind::Lasting),
            ("", FindingKind::Lasting),
        ] {
            assert_eq!(finding(reason).kind(), kind, "{reason}");
        }
    }

    #[test]
    fn open_writers_do_not_crowd_out_what_stops_a_failover() {
        let objects = [OPEN_WRITER, OPEN_WRITER, "it is broken", "it is odd"].map(finding).to_vec();
        for most in 1..=5 {
            let mut findings = Findings { count: 4, objects: objects.clone() };
            findings.truncate(most);
            assert_eq!(findings.objects.len(), most.min(4));
            assert_eq!(findings.lasting().unwrap(), "4 object(s) are unprotected, such as orders: it is broken");
        }
    }
}
