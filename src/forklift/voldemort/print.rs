//! A key's versions on each replica, with hashes in place of values, and when two sides count as equal.

use super::messages::Versioned;
use super::ring::NodeId;
use super::store::Row;
use super::versions::{latest, survivors};
use crate::forklift::suspect::Fingerprint;
use bytes::Bytes;
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;

#[derive(Debug)]
pub struct Print {
    row: Row,
    keeps_siblings: bool,
    /// A replica did not answer.
    pub is_partial: bool,
}

impl Print {
    pub fn new(row: &Row, keeps_siblings: bool) -> Self {
        let mut row = Row { key: Bytes::new(), copies: row.copies.clone() };
        for version in row.copies.values_mut().flatten() {
            version.value = Sha256::digest(&version.value).to_vec().into();
        }
        Self { row, keeps_siblings, is_partial: false }
    }
}

impl Fingerprint for Print {
    fn is_absent(&self) -> bool {
        self.row.is_absent()
    }

    /// Ignores timestamps, since a read-only store makes them up.
    fn matches(&self, other: &Self) -> bool {
        let outline = |print: &Self| -> Vec<_> {
            let version = |version: &Versioned| (version.value.clone(), version.clock.entries.clone());
            print.row.copies.iter().map(|(node, all)| (*node, all.iter().map(version).collect::<Vec<_>>())).collect()
        };
        outline(self) == outline(other)
    }

    fn difference(&self, copy: &Self) -> Option<&'static str> {
        if self.is_partial && self.is_absent() && !copy.is_absent() {
            return Some("only a replica of the source that does not answer may have it");
        }
        difference(&self.row, &copy.row, self.keeps_siblings)
    }
}

/// The replicas of `copy` from which a client would not read what it reads from `source`.
pub fn wrong_replicas(source: &Row, copy: &Row, keeps_siblings: bool) -> Vec<NodeId> {
    let values = |versions: Vec<&Versioned>| versions.iter().map(|it| it.value.clone()).collect::<BTreeSet<_>>();
    let is_right = |versions: &[Versioned]| match () {
        () if source.is_absent() || versions.is_empty() => source.is_absent() == versions.is_empty(),
        () if keeps_siblings => values(survivors(versions)) == values(survivors(source.versions())),
        // A tie is won by whichever replica answers first.
        () => values(latest(versions)).is_subset(&values(latest(source.versions()))),
    };
    copy.copies.iter().filter(|(_, versions)| !is_right(versions)).map(|(node, _)| *node).collect()
}

pub fn difference(source: &Row, copy: &Row, keeps_siblings: bool) -> Option<&'static str> {
    let wrong = wrong_replicas(source, copy, keeps_siblings);
    match () {
        () if wrong.is_empty() => None,
        () if source.is_absent() => Some("the source does not have it"),
        () if copy.is_absent() => Some("it is missing"),
        () if wrong.iter().all(|node| copy.copies[node].is_empty()) => Some("a replica lacks it"),
        () if wrong.len() < copy.copies.len() => Some("its value differs on a replica"),
        () => Some("its value differs"),
    }
}

#[cfg(test)]
mod tests {
    use super::super::versions::tests::version;
    use super::*;

    fn row(replicas: &[&[Versioned]]) -> Row {
        Row { key: "k".into(), copies: (0..).map(NodeId).zip(replicas.iter().map(|all| all.to_vec())).collect() }
    }

    #[test]
    fn each_replica_must_give_what_a_reader_of_the_source_gets() {
        let (old, new, rival) =
            (version("old", &[(0, 1)], 9), version("new", &[(0, 2)], 5), version("rival", &[(1, 1)], 4));
        let source = row(&[&[old], &[new.clone(), rival.clone()]]);
        let (right, wrong) = (&[version("new", &[], 5)][..], &[version("old", &[], 9)][..]);
        let differs = |copy: &[&[Versioned]]| Print::new(&source, false).difference(&Print::new(&row(copy), false));
        assert_eq!(differs(&[right, &[version("new", &[(7, 1)], 6)]]), None);
        assert_eq!(differs(&[right, &[]]), Some("a replica lacks it"));
        assert_eq!(differs(&[right, wrong]), Some("its value differs on a replica"));
        assert_eq!(differs(&[wrong, wrong]), Some("its value differs"));
        assert_eq!(differs(&[&[], &[]]), Some("it is missing"));
        assert_eq!(difference(&row(&[&[]]), &row(&[&[], right]), false), Some("the source does not have it"));
        assert_eq!(difference(&source, &row(&[right]), true), Some("its value differs"));
        assert_eq!(difference(&source, &row(&[&[rival, new]]), true), None);
    }

    #[test]
    fn either_side_of_a_tie_is_right_and_a_rewrite_is_a_change() {
        let source = row(&[&[version("a", &[(0, 1)], 5), version("b", &[(1, 1)], 5)]]);
        assert_eq!(difference(&source, &row(&[&[version("a", &[], 5)], &[version("b", &[], 5)]]), false), None);
        let print = |counter, time| Print::new(&row(&[&[version("a", &[(0, counter)], time)]]), false);
        assert!(print(1, 5).matches(&print(1, 6)) && !print(1, 5).matches(&print(2, 5)));
    }
}
