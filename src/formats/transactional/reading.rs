//! Turns the listing of a transactional table into what a reader uses, under names that suit both sites.

use super::directory::{Directory, Part};
use super::view::View;
use crate::digest::number;
use crate::fault::Result;
use crate::formats::directory::partition_of;
use crate::storage::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Says whether a base is the work of a compaction, or of a truncation.
const MARKER: &str = "_metadata_acid";

/// At the standby a compaction's marker has this name in its key, so that it comes last in its directory.
pub const LAST_MARKER: &str = "~compacted";

/// It ends the key of an unused file, if a file that is used travels by its name.
const SHADOWED: &str = "~shadowed";

#[derive(Clone)]
pub struct Reading {
    pub view: View,
    /// The write id that is replicated already. The standby's listing has none, so nothing is checked or left out.
    pub replicated: Option<i64>,
    pub for_hive_3: bool,
    pub is_partitioned: bool,
    pub compacting: Compacting,
}

/// The units in which the primary's listing shows a running compaction. Clones share one set.
#[derive(Clone, Default)]
pub struct Compacting(Arc<Mutex<BTreeSet<u64>>>);

impl Compacting {
    pub fn units(&self) -> MutexGuard<'_, BTreeSet<u64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A file or a directory, under the name that it travels by.
pub struct Selected {
    pub entry: Entry,
    /// Its path at its own site, where that is another.
    pub alias: Option<String>,
    /// No reader uses it.
    pub unused: bool,
}

/// A path's parent, its transactional directory, and the rest.
fn split(path: &str) -> Option<(&str, &str, &str)> {
    let mut start = 0;
    for name in path.split_inclusive('/') {
        if let Some(directory) = name.strip_suffix('/').filter(|name| Directory::parse(name).is_some()) {
            return Some((&path[..start], directory, &path[start + name.len()..]));
        }
        start += name.len();
    }
    None
}

impl Reading {
    /// `entries` are those of one partition, below the tree with the key `tree`. The result is in the order of its paths.
    pub fn select(&self, tree: &str, entries: &[Entry]) -> Result<Vec<Selected>> {
        let mut parents = BTreeMap::<&str, BTreeMap<&str, Vec<&str>>>::new();
        for (parent, name, rest) in entries.iter().filter_map(|entry| split(&entry.path)) {
            parents
                .entry(parent)
                .or_default()
                .entry(name)
                .or_default()
                .extend(Some(rest).filter(|rest| !rest.is_empty()));
        }
        let mut listed = BTreeMap::<String, Selected>::new();
        let mut add = |entry: &Entry, path: Option<String>| {
            let unused = path.as_ref().is_none_or(|path| path.ends_with(LAST_MARKER));
            let path = path.unwrap_or_else(|| entry.path.clone());
            if unused && self.replicated.is_some() {
                return;
            }
            let alias = (path != entry.path).then(|| entry.path.clone());
            let selected = Selected { entry: Entry { path: path.clone(), meta: entry.meta.clone() }, alias, unused };
            let Some(other) = listed.insert(path.clone(), selected) else { return };
            // What a compaction has replaced may have the name that its result travels by. It has to go all the same.
            let shadowed = if unused { listed.insert(path.clone(), other) } else { Some(other) };
            if let Some(mut shadowed) = shadowed.filter(|it| it.unused && !path.ends_with('/')) {
                shadowed.alias.get_or_insert_with(|| path.clone());
                shadowed.entry.path = format!("{path}{SHADOWED}");
                listed.insert(shadowed.entry.path.clone(), shadowed);
            }
        };
        let mut used = BTreeMap::new();
        for (parent, contents) in &parents {
            let mut directories: Vec<_> = contents.keys().filter_map(|name| Directory::parse(name)).collect();
            for (directory, files) in directories.iter_mut().zip(contents.values()) {
                directory.compacted |= directory.part == Part::Base && files.len() > 1 && files.contains(&MARKER);
            }
            let selected = self.view.select(&directories);
            if let Some(replicated) = self.replicated {
                self.view.check(&directories, &selected, replicated)?;
                self.view.check_cover(
                    &directories,
                    &selected,
                    replicated,
                    parent.is_empty() && !self.is_partitioned,
                )?;
                if directories.iter().any(|directory| self.view.is_compacting(directory)) {
                    self.compacting.units().insert(number(format!("{tree}{}", partition_of(parent))));
                }
                // Hive 4 fails on a partition whose directory is gone.
                add(&Entry::directory(*parent), Some(parent.to_string()));
            }
            let contents: Vec<_> = contents.iter().collect();
            for index in selected {
                let (name, files) = contents[index];
                let plain_name = directories[index].plain_name.clone();
                add(&Entry::directory(format!("{parent}{plain_name}/")), Some(format!("{parent}{plain_name}/")));
                used.insert((*parent, *name), (plain_name, file_names(files, self)));
            }
        }
        for entry in entries {
            let Some((parent, name, rest)) = split(&entry.path) else {
                add(entry, Some(entry.path.clone()));
                continue;
            };
            match used.get(&(parent, name)) {
                Some(_) if rest.is_empty() => {}
                Some((plain_name, names)) if rest == MARKER && !names.contains_key(rest) => {
                    add(entry, Some(format!("{parent}{plain_name}/{LAST_MARKER}")));
                }
                Some((plain_name, names)) => {
                    add(entry, names.get(rest).map(|name| format!("{parent}{plain_name}/{name}")))
                }
                None => add(entry, None),
            }
        }
        Ok(listed.into_values().collect())
    }
}

/// The name that each file of one directory travels under, if it does.
fn file_names<'a>(files: &[&'a str], reading: &Reading) -> BTreeMap<&'a str, &'a str> {
    let keeps_marker = files.len() == 1 && !reading.for_hive_3;
    let mut taken = BTreeSet::new();
    let mut names = BTreeMap::new();
    // Of several attempts at one bucket, Hive 4 reads the last.
    let mut files: Vec<_> = files.iter().map(|file| (attempt(file).filter(|_| reading.for_hive_3), *file)).collect();
    files.sort();
    for (attempt, file) in files.into_iter().rev().filter(|(_, file)| keeps_marker || *file != MARKER) {
        let name = attempt.map_or(file, |(bucket, _)| bucket);
        if taken.insert(name) {
            names.insert(file, name);
        }
    }
    names
}

/// Reads `bucket_00000_1`.
fn attempt(file: &str) -> Option<(&str, u32)> {
    let (bucket, attempt) = file.rsplit_once('_')?;
    bucket.strip_prefix("bucket_")?.parse::<u32>().ok()?;
    Some((bucket, attempt.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::transactions::ValidIds;
    use crate::storage::FileMeta;

    fn keys(paths: &[&str], replicated: Option<i64>, for_hive_3: bool) -> Vec<String> {
        let ids = ValidIds { mark: 3, aborted: [3].into(), ..ValidIds::default() };
        let view = View::whole(ids, Arc::new(ValidIds { mark: 100, ..ValidIds::default() }));
        let reading = Reading { view, replicated, for_hive_3, is_partitioned: false, compacting: Default::default() };
        let entries: Vec<_> =
            paths.iter().map(|path| Entry { path: path.to_string(), meta: FileMeta::default() }).collect();
        let shown = |file: Selected| format!("{}{}", file.entry.path, if file.unused { " unused" } else { "" });
        reading.select("t/", &entries).unwrap().into_iter().map(shown).collect()
    }

    const COMPACTED: [&str; 5] = [
        "base_0000001_v0000009/_metadata_acid",
        "base_0000001_v0000009/bucket_00000",
        "delta_0000001_0000001_0000/bucket_00000_0",
        "delta_0000002_0000002_0000/bucket_00000_0",
        "delta_0000003_0000003_0000/bucket_00000_0",
    ];

    #[test]
    fn only_what_a_reader_uses_travels_and_hive_3_gets_names_that_it_can_read() {
        let expected = ["", "base_0000001/", "base_0000001/bucket_00000", "delta_0000002_0000002_0000/"];
        assert_eq!(
            keys(&COMPACTED, Some(0), true),
            [&expected[..], &["delta_0000002_0000002_0000/bucket_00000"]].concat()
        );
        assert_eq!(
            keys(&COMPACTED, Some(0), false),
            [&expected[..], &["delta_0000002_0000002_0000/bucket_00000_0"]].concat()
        );
    }

    #[test]
    fn the_standby_shows_what_no_reader_uses() {
        let unused = keys(&COMPACTED, None, false).into_iter().filter(|key| key.ends_with("unused")).count();
        assert_eq!(unused, 3);
    }

    #[test]
    fn the_standby_shows_a_file_whose_name_its_successor_travels_by() {
        let both = ["delta_0000001_0000002/bucket_00000", "delta_0000001_0000002_v0000009/bucket_00000"];
        let shown = ["delta_0000001_0000002/", both[0], "delta_0000001_0000002/bucket_00000~shadowed unused"];
        assert_eq!(keys(&both, None, true), shown);
    }

    #[test]
    fn a_truncation_is_an_empty_base_for_hive_3() {
        let truncated = ["p=1/base_0000002/_metadata_acid", "p=1/delta_0000001_0000001_0000/bucket_00000"];
        assert_eq!(keys(&truncated, Some(0), true), ["p=1/", "p=1/base_0000002/"]);
        assert_eq!(keys(&truncated, Some(0), false), ["p=1/", "p=1/base_0000002/", truncated[0]]);
    }
}
