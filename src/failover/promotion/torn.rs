//! Puts the old files back in the tables that a load left half old and half new. It needs no primary.

use crate::api::replication_state::Finding;
use crate::clock;
use crate::fault::{Kind, Outcomes, Result};
use crate::formats::transactional::Directory;
use crate::lock::Guard;
use crate::replication::dump::numbers::reserve_number;
use crate::replication::inventory::{Inventory, Lookup, Rewrite, Row, ShardStore, Stamp};
use crate::replication::load::torn::{TornGroup, TornTables, WholeFile};
use crate::replication::load::trash::{Area, Mover, TrashDirectory};
use crate::replication::pair::Target;
use crate::site::record::{Position, Record};
use crate::storage::{FileMeta, Uri};
use crate::tasks::each;
use std::collections::{BTreeMap, BTreeSet};

/// Gives the position afterwards. A table that cannot be put back stays as it is, and `unprotected` says so.
pub async fn put_back(target: Target<'_>, guard: &Guard<Record>, position: &Position) -> Result<Position> {
    let standby = target.standby;
    let TornTables { groups } = TornTables::open(&standby.home).await?;
    if groups.is_empty() {
        return Ok(position.clone());
    }
    let number = reserve_number(&standby.home, guard, position).await?;
    let (mut inventory, store) =
        (Inventory::open(&standby.home, position.inventory).await?, ShardStore::at(&standby.home));
    // What is taken out may be the last copy of the primary's newer files, so it never expires.
    let rollback = Rollback {
        target,
        guard,
        mover: Mover::new(&standby.home),
        quarantine: TrashDirectory::new(&standby.home, Area::Quarantine, number, clock::now()),
    };
    let is_unprotected = |name: &String| position.unprotected.as_ref().is_some_and(|all| all.may_include(name));
    let (mut changed, mut told) = (BTreeMap::new(), Vec::new());
    for group in groups.iter().filter(|group| group.objects.iter().any(is_unprotected)) {
        let reason = match rollback.roll_back(group).await.isolate()? {
            Ok(files) => {
                changed.extend(files);
                "a load was refused half way through its files, so it was brought back to a whole version".into()
            }
            Err(fault) => format!("it has some old files and some new ones, and cannot be made whole: {fault}"),
        };
        told.extend(group.objects.iter().map(|name| Finding { name: name.clone(), reason: reason.clone() }));
    }
    let (mut rows, mut files) = (Lookup::new(&store, &inventory.files), Rewrite::new(&store, number, &inventory.files));
    for (key, meta) in changed {
        // A file with no row was someone else's.
        let row = rows
            .get(key)
            .await?
            .zip(meta)
            .map(|(row, meta)| Row::new(key, None, Stamp { meta, alias: row.standby.alias.clone() }));
        files.set(key, row).await?;
    }
    inventory.files = files.finish().await?;
    inventory.save(&standby.home, number).await?;
    let record = guard.update(|Record { position, .. }| {
        position.inventory = Some(number);
        position.note_unprotected(&told);
    });
    let position = record.await?.position;
    TornTables::default().save(&standby.home).await.map(|()| position)
}

/// Whether a directory is a base or a delta.
pub fn is_transactional(directory: &Uri) -> bool {
    directory.path().rsplit('/').next().and_then(Directory::parse).is_some()
}

struct Rollback<'a> {
    target: Target<'a>,
    guard: &'a Guard<Record>,
    mover: Mover,
    quarantine: TrashDirectory,
}

/// A file that is not as the whole version has it.
struct WrongFile<'t> {
    key: &'t str,
    uri: &'t Uri,
    present: Option<FileMeta>,
    /// The right one, in the trash.
    kept: Option<(Uri, FileMeta)>,
}

impl Rollback<'_> {
    /// Gives the keys that it changed, each with its version now. It changes nothing unless it finds every old file.
    async fn roll_back<'t>(&self, group: &'t TornGroup) -> Result<Vec<(&'t str, Option<FileMeta>)>> {
        let (storage, width) = (self.target.standby.storage(), self.target.policy.parallelism);
        let (directories, files): (Vec<_>, Vec<_>) = group.files.iter().partition(|(key, _)| key.ends_with('/'));
        let wrong = each(width, files, |(key, whole)| self.inspect(group, key, whole)).await?;
        let (old, new): (Vec<_>, Vec<_>) = wrong.into_iter().flatten().partition(|wrong| wrong.kept.is_some());
        let mut emptied: BTreeSet<_> = new.iter().filter_map(|wrong| wrong.uri.parent()).collect();
        // An empty base would hide rows.
        emptied.retain(is_transactional);
        let mut changed = each(width, old, |wrong| self.replace(wrong)).await?;
        changed.extend(each(width, new, |wrong| self.replace(wrong)).await?);
        for (key, WholeFile { uri, meta, .. }) in directories {
            if meta.is_some() {
                storage.at(uri)?.make_directory(uri).await?;
            } else {
                emptied.insert(uri.clone());
                changed.push((key, None));
            }
        }
        for uri in emptied.iter().rev() {
            storage.at(uri)?.remove_directory(uri).await?;
        }
        Ok(changed)
    }

    async fn inspect<'t>(
        &self,
        group: &TornGroup,
        key: &'t str,
        whole: &'t WholeFile,
    ) -> Result<Option<WrongFile<'t>>> {
        let (storage, uri) = (self.target.standby.storage(), &whole.uri);
        let present = storage.stat(uri).await?;
        let Some(old) = &whole.meta else {
            return Ok(present.is_some().then_some(WrongFile { key, uri, present, kept: None }));
        };
        if present.as_ref() == Some(old) {
            return Ok(None);
        }
        for file in group.trash_directories.iter().map(|directory| directory.join(key)) {
            if let Some(meta) = storage.stat(&file).await?.filter(|meta| meta.size == old.size) {
                return Ok(Some(WrongFile { key, uri, present, kept: Some((file, meta)) }));
            }
        }
        Err(Kind::Refused.because(format!("the old {uri} is no longer in the trash")))
    }

    async fn replace<'t>(
        &self,
        WrongFile { key, uri, present, kept }: WrongFile<'t>,
    ) -> Result<(&'t str, Option<FileMeta>)> {
        self.guard.lease().check()?;
        tracing::debug!(file = %uri, restored = kept.is_some(), quarantined = present.is_some(), "rolling back half a swap");
        if let Some(present) = present {
            match kept {
                Some(_) => self.mover.copy(uri, &present, &self.quarantine.file(key)).await?,
                None => self.mover.rename(uri, &present, &self.quarantine.file(key)).await?,
            };
        }
        match kept {
            Some((file, meta)) => Ok((key, Some(self.mover.copy(&file, &meta, uri).await?))),
            None => Ok((key, None)),
        }
    }
}
