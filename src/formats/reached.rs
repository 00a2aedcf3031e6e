//! A survey, in the shape that the comparison of files asks for.

use super::TableFormat;
use super::extras::Bounds;
use super::survey::{FileId, Node, Survey};
use crate::storage::{FileMeta, Uri};
use bytes::Bytes;
use std::collections::BTreeSet;
use std::collections::HashMap;

/// The files that one version of a table reaches.
pub struct Reached {
    format: &'static dyn TableFormat,
    /// They are sorted, and the table is whole only with all of them.
    pub required: Vec<FileId>,
    /// Those of them that the current snapshots need, unless that is all.
    essential: Option<Vec<FileId>>,
    pub(super) rewritten: HashMap<FileId, Rewritten>,
    pub(super) log: Option<Log>,
    pub(super) lost: BTreeSet<FileId>,
    /// A plain table has them.
    pub bounds: Option<Bounds>,
}

/// A directory in which each file shows to readers as soon as it is there.
pub(super) struct Log {
    pub key: String,
    /// The newest version that is replicated.
    pub version: u64,
    pub is_rewritten: bool,
}

/// A file whose bytes at the standby are not simply the primary's.
pub struct Rewritten {
    pub size: u64,
    pub digest: String,
    /// It is `None` if an earlier load wrote the file.
    pub content: Option<Content>,
    /// The version that it was made from, where a file of its name can be overwritten.
    pub(super) source: String,
}

pub enum Content {
    /// It waits in the standby's staging directory.
    Staged(Uri, FileMeta),
    /// It is staged only if the standby turns out to need it.
    InMemory(Bytes),
}

/// What a file is to a table whose trees hold it.
#[derive(Clone, Copy)]
pub enum FileRole<'a> {
    /// It is part of a table because it lies in the table's directory.
    Plain,
    /// No reader finds it before the metadata names it.
    Data(Option<&'a Rewritten>),
    /// It is in a log, where it shows as soon as it is there.
    Log(Option<&'a Rewritten>),
    /// It is in a log, after the version that is replicated.
    Ahead,
    /// It is not committed, or no longer kept. The standby loses it once the new version is there.
    Withheld,
    /// No snapshot reaches it. It is not copied, and at the standby it stays unless it was.
    Unreached,
    /// It sums up other files, whose bytes may change under it, and readers can do without it.
    Checksum,
}

impl<'a> FileRole<'a> {
    pub fn rewritten(self) -> Option<&'a Rewritten> {
        match self {
            Self::Data(rewritten) | Self::Log(rewritten) => rewritten,
            _ => None,
        }
    }
}

impl Reached {
    /// `contents` are those of the files that were rewritten just now.
    pub(super) fn new(
        format: &'static dyn TableFormat,
        survey: &Survey,
        mut contents: HashMap<FileId, Content>,
    ) -> Self {
        let below = survey.rewritten.values().flat_map(|node| &node.needs);
        let mut required: Vec<_> = survey.needs.iter().chain(&survey.optional).chain(below).copied().collect();
        required.sort_unstable();
        required.dedup();
        let rewritten = |(id, node): (&FileId, &Node)| {
            let (digest, source) = (node.digest.clone(), node.source.clone());
            (*id, Rewritten { size: node.size, digest, content: contents.remove(id), source })
        };
        let rewritten = survey.rewritten.iter().map(rewritten).collect();
        Self {
            format,
            required,
            essential: survey.essential(),
            rewritten,
            log: None,
            lost: survey.lost.clone(),
            bounds: None,
        }
    }

    /// Gives what a table reaches whose two kinds of metadata reach these.
    pub(super) fn joined(mut self, other: Self, format: &'static dyn TableFormat) -> Self {
        let union = |first: &[FileId], second: &[FileId]| {
            Vec::from_iter(BTreeSet::from_iter(first.iter().chain(second).copied()))
        };
        let essential = Some(union(
            self.essential.as_ref().unwrap_or(&self.required),
            other.essential.as_ref().unwrap_or(&other.required),
        ));
        self.rewritten.extend(other.rewritten);
        self.lost.extend(other.lost);
        Self { format, required: union(&self.required, &other.required), essential, ..self }
    }

    /// Whether the file is one that holds paths.
    pub fn rewrites(&self, file: FileId) -> bool {
        self.rewritten.contains_key(&file)
    }

    /// Whether this is another version of the file than the one that was rewritten.
    pub fn is_overwritten(&self, key: &str, meta: &FileMeta) -> bool {
        self.rewritten(key).is_some_and(|it| !it.source.is_empty() && it.source != Node::source_of(meta))
    }

    /// Whether the key is that of Hadoop's checksum of a file that is rewritten.
    pub(super) fn is_stale_checksum(&self, key: &str) -> bool {
        let (directory, name) = key.rsplit_once('/').unwrap_or_default();
        let checked = name.strip_prefix('.').and_then(|name| name.strip_suffix(".crc"));
        checked.is_some_and(|name| self.rewritten(&format!("{directory}/{name}")).is_some())
    }

    pub fn role(&self, key: &str) -> FileRole<'_> {
        self.format.role(self, key)
    }

    /// Whether routine clean-up may remove the file, and leave the current rows whole.
    pub fn can_do_without(&self, file: FileId) -> bool {
        self.essential.as_ref().unwrap_or(&self.required).binary_search(&file).is_err()
    }

    pub fn requires(&self, key: &str) -> bool {
        self.required.binary_search(&FileId::of(key)).is_ok()
    }

    pub(super) fn rewritten(&self, key: &str) -> Option<&Rewritten> {
        self.rewritten.get(&FileId::of(key))
    }
}
