//! Keeps a load from counting on files that another policy is removing.
//!
//! Each side first shows what it is doing, by its pending dump or its journal, and then looks at the other. So at least
//! one of two that run at once sees the other. `settle/sparing.rs` is the other side.

use crate::fault::{Kind, Result};
use crate::replication::dump::deferrals::Deferral;
use crate::replication::dump::{FileAction, ObjectChange};
use crate::replication::load::context::Load;
use crate::replication::neighbours;
use crate::site::locations::{Locations, enclosing};
use crate::storage::Uri;
use crate::tasks::each;
use std::collections::{BTreeMap, BTreeSet};

/// Files that the scan found at the standby already, in a place that is new to this database, may be another
/// policy's. That one may have begun to remove them before it could see this dump.
pub async fn defer_vanishing(load: &Load<'_>) -> Result<()> {
    let old_trees: BTreeSet<_> = load.inventory.objects.iter().flat_map(|entry| &entry.trees).collect();
    let adopts = |change: &&ObjectChange| {
        change.next.totals.files > change.changes.files_copied + change.changes.files_moved
            && change.next.trees.iter().any(|tree| !old_trees.contains(tree))
    };
    let trees = || load.undeferred().filter(adopts).flat_map(|change| &change.next.trees);
    let new: BTreeMap<_, _> = trees().filter(|tree| !old_trees.contains(tree)).map(|t| (t.key.clone(), t)).collect();
    let (standby, mut samples) = (load.standby(), Vec::new());
    let locations = Locations::new(load.target().policy.peer(standby.name()), &standby.home.config, true, trees());
    for batch in (0..load.manifest.file_batches).filter(|_| !new.is_empty()) {
        // A policy lets go of a whole tree at once, so one file tells for its neighbours.
        let mut first = BTreeMap::<&str, (_, Uri)>::new();
        for change in load.file_changes(batch).await?.iter().filter(|change| !change.key.ends_with('/')) {
            if let (FileAction::Note(Some(row)), Some((tree, below))) = (&change.action, enclosing(&new, &change.key))
                && let Some(uri) = locations.at_standby(&tree.key)
            {
                first
                    .entry(&tree.key)
                    .or_insert((change.group, uri.join(row.standby.alias.as_deref().unwrap_or(below))));
            }
        }
        samples.extend(first.into_values());
    }
    if samples.is_empty() {
        return Ok(());
    }
    let clearing = neighbours::being_cleared(load.target()).await?;
    let checked = each(load.parallelism(), samples, async |(group, file)| {
        let meta = load.deferrals.absorb(group, None, standby.storage().stat(&file).await)?;
        if clearing.has(&file) || meta.is_some_and(|meta| meta.is_none()) {
            let problem =
                format!("{file} is being removed from the standby, perhaps by another policy; it is copied again");
            load.deferrals.add(Deferral::new(group, None, Kind::Changed.because(problem)));
        } else if let Some(fault) = clearing.unread() {
            let problem = format!("another policy may be removing {file} from the standby, and {fault}");
            load.deferrals.add(Deferral::new(group, None, Kind::Changed.because(problem)));
        }
        Ok(())
    });
    checked.await.map(drop)
}
