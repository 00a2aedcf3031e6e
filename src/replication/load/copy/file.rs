//! Decides what one change needs before the commit, given what an earlier attempt may have left.

use super::transfer::Transfer;
use crate::fault::{Fault, Kind, Result};
use crate::replication::dump::deferrals::Group;
use crate::replication::dump::journal::Written;
use crate::replication::dump::{FileAction, FileChange};
use crate::replication::load::context::Load;
use crate::storage::copier::PART_BYTES;
use crate::storage::{Family, FileMeta, Uri};

/// `begun` says that an earlier attempt may have written the file, or a part of it.
pub async fn copy_file(
    load: &Load<'_>,
    change: &FileChange,
    staging: Option<Uri>,
    begun: bool,
) -> Result<Option<Written>> {
    let transfer = Transfer::new(load);
    let written = write(load, transfer, change, staging, begun).await;
    match (make_way(load, change, written).await, transfer) {
        (Err(fault), Some(transfer)) => Err(transfer.blame(fault).await),
        (written, _) => written,
    }
}

async fn write(
    load: &Load<'_>,
    transfer: Option<Transfer<'_>>,
    change: &FileChange,
    staging: Option<Uri>,
    begun: bool,
) -> Result<Option<Written>> {
    load.lease.check()?;
    let (storage, waits) = (load.storage(), waits(load, change.group));
    let copy = match (&change.action, transfer) {
        (FileAction::Copy(copy), _) => copy,
        (FileAction::MakeDirectory { at, .. }, _) if staging.is_none() && !waits => {
            return storage.at(at)?.make_directory(at).await.map(|()| Some(Written::current(FileMeta::default())));
        }
        (FileAction::Amend(amendment), Some(transfer)) if !waits => return transfer.amend(amendment).await.map(Some),
        _ => return Ok(None),
    };
    let to = staging.as_ref().unwrap_or(&copy.to);
    let size = copy.rewritten.as_ref().map_or(&copy.primary.meta, |(_, meta)| meta).size;
    if begun && (size > PART_BYTES || to.scheme.family() == Family::Hdfs) {
        storage.at(to)?.abandon_uploads(to).await?;
    }
    let present = if begun { load.look_for_own(to).await? } else { None };
    match (present, transfer) {
        (Some(meta), Some(transfer)) => transfer.adopt(change.group, copy, to, meta).await.map(Some),
        (Some(meta), None) => Ok(Some(Written { meta, current: false })),
        (None, Some(transfer)) if !waits => transfer.copy(change.group, copy, staging.as_ref()).await.map(Some),
        (None, _) => {
            tracing::debug!(file = %copy.to, group = change.group.0, "not copied: its group is deferred");
            Ok(None)
        }
    }
}

/// One busy file must not keep a first copy from advancing, and no reader sees a table that is not there yet.
fn waits(load: &Load, group: Group) -> bool {
    let goes_on =
        load.new_groups.contains(&group) && load.deferrals.of([group]).iter().all(|deferral| deferral.passing);
    load.deferrals.has(group) && !goes_on
}

/// An empty file in the place of a directory fails every copy below it, or hides them. It has nothing to keep.
async fn make_way<T>(load: &Load<'_>, change: &FileChange, result: Result<T>) -> Result<T> {
    let (FileAction::Copy(copy), Err(Fault { kind: Kind::Changed | Kind::Refused, .. })) = (&change.action, &result)
    else {
        return result;
    };
    let (storage, depth) = (load.storage(), change.key.matches('/').count().saturating_sub(1));
    for above in std::iter::successors(copy.to.parent(), Uri::parent).take(depth) {
        if let Ok(Some(FileMeta { size: 0, .. })) = storage.stat(&above).await {
            load.lease.check()?;
            storage.at(&above)?.delete(&above).await?;
            return Err(Kind::Changed.because(format!("the empty file {above} was in the place of a directory")));
        }
    }
    result
}
