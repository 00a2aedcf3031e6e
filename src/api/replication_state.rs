//! What the sites say about a policy. It is part of a policy's status and of a step's report.

pub use super::progress::ProgressStatus;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Begins the reason of a finding that a failover's fence and aborts can put right.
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
    /// What is amiss in the metastores' settings, though cycles go on: a filter, or a root that disagrees.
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

    /// For unprotected objects.
    pub fn summary(&self) -> Option<String> {
        self.objects.first().map(|first| self.told_by(first))
    }

    /// The same, if one of them would stop a planned failover.
    pub fn lasting(&self) -> Option<String> {
        self.objects.iter().find(|finding| !finding.reason.starts_with(OPEN_WRITER)).map(|first| self.told_by(first))
    }

    pub fn may_include(&self, name: &str) -> bool {
        self.count > self.objects.len() as u64 || self.objects.iter().any(|finding| finding.name == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// A table's name, or another object's kind and name.
    pub name: String,
    /// The cause, and the way out.
    pub reason: String,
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
    /// The database, or `database.table`.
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
