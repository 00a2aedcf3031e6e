//! How many pods share a dump's files, and how far they are together. Does no I/O.

use crate::api::progress::ProgressStatus;
use crate::api::replication_state::Changes;

/// A pod is worth starting for this much.
const FILES_EACH: u64 = 256;
const BYTES_EACH: u64 = 256 << 20;

pub fn workers(most: u32, dump: Changes) -> u32 {
    (dump.files_copied / FILES_EACH).max(dump.bytes_copied / BYTES_EACH).clamp(1, most.max(1).into()) as u32
}

/// `running` has each pod that has not finished its share.
pub fn progress(dump: Changes, running: &[ProgressStatus]) -> Option<ProgressStatus> {
    let first = running.first().filter(|_| running.iter().all(|pod| pod.files_total > 0))?;
    let left = |of: fn(&ProgressStatus) -> u64| running.iter().map(of).fold(0, u64::saturating_add);
    let (files_total, bytes_total) = (dump.files_copied + dump.files_moved, dump.bytes_copied);
    Some(ProgressStatus {
        files_done: files_total.saturating_sub(left(|pod| pod.files_total.saturating_sub(pod.files_done))),
        bytes_done: bytes_total.saturating_sub(left(|pod| pod.bytes_total.saturating_sub(pod.bytes_done))),
        files_total,
        bytes_total,
        ..first.clone()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_copy_is_shared_and_a_finished_pods_files_count_as_done() {
        let dump = |files_copied, bytes_copied| Changes { files_copied, bytes_copied, ..Changes::default() };
        assert_eq!([dump(511, 1), dump(800, 1), dump(9, 1 << 40)].map(|dump| workers(4, dump)), [1, 3, 4]);
        let pod = ProgressStatus { files_total: 400, files_done: 100, ..ProgressStatus::default() };
        assert_eq!(progress(dump(800, 1), &[pod]).map(|all| all.files_done), Some(500));
    }
}
