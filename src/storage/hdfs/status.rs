//! What the NameNode's status of a file says. Does no I/O.

use super::access::mode_of;
use crate::storage::store::FileMeta;
use hdfs_native::client::FileStatus;
use jiff::Timestamp;

/// A change of owner or mode counts, so that it is replicated.
pub fn file_meta(status: &FileStatus) -> FileMeta {
    let (FileStatus { owner, group, modification_time: time, .. }, mode) = (status, mode_of(status.permission));
    let meta = FileMeta::unrevised(status.length as u64, format!("{time:x}-{mode:o}-{owner}:{group}"));
    // Under a mode that is only the owner's, no ACL gives anyone anything.
    FileMeta { hides_revision: mode & 0o77 != 0, ..meta }
}

pub fn name_of(status: &FileStatus) -> &str {
    status.path.rsplit('/').next().unwrap_or_default()
}

pub fn modified(status: &FileStatus) -> Timestamp {
    Timestamp::from_millisecond(status.modification_time as i64).unwrap_or(Timestamp::MAX)
}
