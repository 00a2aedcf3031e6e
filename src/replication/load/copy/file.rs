//! Decides what one change needs before the commit, given what an earlier attempt may have left.

use super::transfer::Transfer;
use crate::digest::digest;
use crate::fault::Outcomes;
use crate::fault::{Fault, Kind, Result};
use crate::replication::dump::journal::Written;
use crate::replication::dump::{FileAction, FileChange};
use crate::replication::load::context::Load;
use crate::storage::copier::{CopyOptions, LARGE_BYTES, PART_BYTES};
use crate::storage::{Family, FileMeta, Uri};

/// `begun` says that an earlier attempt may have written the file, or a part of it.
pub async fn copy_file(
    load: &Load<'_>,
    change: &FileChange,
    staging: Option<Uri>,
    begun: bool,
) -> Result<Option<Written>> {
    let transfer = Transfer::new(load);
    let mut written = write(load, transfer, change, staging.clone(), begun).await;
    // A site that answers now may have been down until a moment ago, so the file is not yet to blame.
    if let (Err(fault), Some(transfer)) = (&written, transfer)
        && fault.kind == Kind::Unavailable
    {
        written = match transfer.blame(fault.clone()).await.is_local() {
            true => write(load, Some(transfer), change, staging.clone(), true).await,
            false => return written,
        };
    }
    match (make_way(load, change, written).await, &change.action, transfer) {
        (Err(Fault { kind: Kind::Missing, .. }), FileAction::Copy(copy), _) if copy.may_expire => Ok(None),
        (Err(fault), FileAction::Copy(copy), Some(transfer)) if fault.kind == Kind::Unavailable => {
            let fault = transfer.blame(fault).await;
            // The copier has kept its parts for a next attempt, and none follows a deferral.
            if fault.is_local() && copy.primary.meta.size >= LARGE_BYTES {
                let to = staging.as_ref().unwrap_or(&copy.to);
                load.storage().at(to)?.abandon_uploads(to).await?;
            }
            Err(fault)
        }
        (Err(fault), _, Some(transfer)) => Err(transfer.blame(fault).await),
        (written, ..) => written,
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
    let (storage, waits) = (load.storage(), waits(load, change));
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
    let present = if begun { load.look_for_own(to).await? } else { None };
    let note = format!("uploads/{}", digest(&change.key));
    let may_resume = begun && size >= LARGE_BYTES && present.is_none() && transfer.is_some() && !waits;
    let earlier_note = if may_resume { load.directory.find(&note).await.sound()?.ok().flatten() } else { None };
    if begun && earlier_note.is_none() && (size > PART_BYTES || to.scheme.family() == Family::Hdfs) {
        storage.at(to)?.abandon_uploads(to).await?;
    }
    match (present, transfer) {
        (Some(meta), Some(transfer)) => {
            let adopted = transfer.adopt(change, copy, to, meta).await?;
            transfer.keep_time(change, (copy, to), adopted).await.map(Some)
        }
        (Some(meta), None) => Ok(Some(Written { meta, current: false })),
        (None, Some(transfer)) if !waits => {
            let options = CopyOptions { note_at: Some(load.directory.uri.join(note)), earlier_note, properties: None };
            let copied = transfer.copy(change, copy, staging.as_ref(), options).await?;
            transfer.keep_time(change, (copy, to), copied).await.map(Some)
        }
        (None, _) => {
            tracing::debug!(file = %copy.to, group = change.group.0, "not copied: its group is deferred");
            Ok(None)
        }
    }
}

/// One busy file must not keep the others from arriving. They go on wherever no reader is misled by them: to a table
/// that is not there yet, to the staging directory, or to a plain directory that only gains files.
fn waits(load: &Load, change: &FileChange) -> bool {
    let is_hidden = load.new_groups.contains(&change.group) || load.is_staged(change);
    let is_passing = || load.deferrals.of([change.group]).iter().all(|deferral| deferral.passing);
    load.scan_deferrals.covers(change.group, &change.key)
        || (load.deferrals.has(change.group) && !(is_hidden && is_passing()))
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
