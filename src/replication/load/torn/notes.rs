//! Notes the groups that a load leaves half old and half new, so that a promotion can make them whole.

use super::{TornGroup, TornTables, WholeFile};
use crate::fault::Result;
use crate::replication::dump::deferrals::Group;
use crate::replication::dump::{FileAction, FileChange};
use crate::replication::load::context::Load;
use crate::replication::load::trash::Trash;
use crate::storage::FileMeta;
use std::collections::{BTreeMap, BTreeSet};

/// Notes the groups that were deferred in the middle of the swap.
pub async fn note_swaps(load: &Load<'_>, deferred_before: &BTreeSet<Group>, trash: &Trash) -> Result<()> {
    let before = TornTables::open(&load.standby().home).await?;
    let (mut others, mut groups) = (before.groups.clone(), BTreeMap::new());
    let mut newly_deferred = &load.deferrals.groups() - deferred_before;
    // No reader sees a table that is not there yet.
    newly_deferred.retain(|group| !load.new_groups.contains(group));
    for (group, labels) in labels(load) {
        let earlier: Vec<_> = others.extract_if(.., |torn| !torn.objects.is_disjoint(&labels)).collect();
        let goes_on = !earlier.is_empty()
            && (load.deferrals.has(group) || load.deferrals.has_units(group) || load.manifest.is_partial);
        if goes_on || newly_deferred.contains(&group) {
            groups
                .insert(group, earlier.into_iter().fold(TornGroup { objects: labels, ..TornGroup::default() }, merged));
        }
    }
    let undo = |torn: &mut TornGroup, change: FileChange| match whole_before(&change) {
        _ if load.deferrals.has_unit(change.group, &change.key) => {}
        // A load of some partitions has made just those whole.
        _ if !load.deferrals.has(change.group) => torn.files.retain(|_, whole| whole.unit != change.unit),
        Some(whole) => drop(torn.files.entry(change.key).or_insert(whole)),
        None => {}
    };
    fill(load, &mut groups, undo).await?;
    for torn in groups.values_mut() {
        let new = [&trash.own, &trash.foreign].map(|directory| directory.file(""));
        let new: Vec<_> = new.into_iter().filter(|uri| !torn.trash_directories.contains(uri)).collect();
        torn.trash_directories.extend(new);
    }
    others.extend(groups.into_values().filter(|torn| !torn.files.is_empty()));
    if others == before.groups { Ok(()) } else { TornTables { groups: others }.save(&load.standby().home).await }
}

/// A group that was deferred in the middle of the last removals has all its new files, so the rest have to go too.
pub async fn note_removals(load: &Load<'_>, deferred_before: &BTreeSet<Group>) -> Result<()> {
    let deferred = &load.deferrals.groups() - deferred_before;
    let labels = labels(load).into_iter().filter(|(group, _)| deferred.contains(group));
    let mut groups: BTreeMap<_, _> =
        labels.map(|(group, objects)| (group, TornGroup { objects, ..TornGroup::default() })).collect();
    if groups.is_empty() {
        return Ok(());
    }
    let finish = |torn: &mut TornGroup, FileChange { key, unit, action, .. }| {
        if let FileAction::Remove { file, .. } = action {
            torn.files.insert(key, WholeFile { uri: file.uri, unit, meta: None });
        }
    };
    fill(load, &mut groups, finish).await?;
    let mut all = TornTables::open(&load.standby().home).await?;
    all.groups.extend(groups.into_values());
    all.save(&load.standby().home).await
}

/// Gives each group's objects, under their old names too.
fn labels(load: &Load<'_>) -> BTreeMap<Group, BTreeSet<String>> {
    let mut labels = BTreeMap::<_, BTreeSet<_>>::new();
    for change in &load.manifest.objects {
        let names = change.known.iter().chain([&change.next.name]);
        labels.entry(change.group).or_default().extend(names.map(|name| change.next.class.label(name)));
    }
    labels
}

async fn fill(
    load: &Load<'_>,
    groups: &mut BTreeMap<Group, TornGroup>,
    note: impl Fn(&mut TornGroup, FileChange),
) -> Result<()> {
    for batch in 0..if groups.is_empty() { 0 } else { load.manifest.file_batches } {
        for change in load.file_changes(batch).await? {
            if let Some(torn) = groups.get_mut(&change.group) {
                note(torn, change);
            }
        }
    }
    Ok(())
}

fn merged(mut all: TornGroup, torn: TornGroup) -> TornGroup {
    all.objects.extend(torn.objects);
    all.trash_directories.extend(torn.trash_directories);
    all.files.extend(torn.files);
    all
}

fn whole_before(change: &FileChange) -> Option<WholeFile> {
    let (uri, meta): (_, Option<&FileMeta>) = match &change.action {
        FileAction::Copy(copy) => (&copy.to, copy.replaces.as_ref().map(|old| &old.stamp.meta)),
        FileAction::MakeDirectory { at, .. } => (at, None),
        FileAction::Remove { file, .. } => (&file.uri, Some(&file.stamp.meta)),
        FileAction::Note(_) | FileAction::Amend(_) | FileAction::Mirror(_) => return None,
    };
    Some(WholeFile { uri: uri.clone(), unit: change.unit, meta: meta.cloned() })
}
