//! Judges the units that lose files, once the listing has shown what each gains.

use crate::formats::transactional::Compacting;
use std::collections::BTreeMap;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Units go by their digests. Each that loses files has the index of an object that loses them there.
#[derive(Default)]
pub struct Losses {
    pub(super) gaining: HashSet<u64>,
    pub(super) losing: HashMap<u64, usize>,
    /// They lose rows, though no definition says that those have gone. Each has the key of one such file.
    pub(super) unexplained: BTreeMap<u64, (usize, String)>,
}

impl Losses {
    /// The units whose new files have to be swapped in.
    pub fn staged(&self) -> BTreeSet<u64> {
        self.losing.keys().copied().filter(|unit| self.gaining.contains(unit)).collect()
    }

    /// The objects that would lose directories while the primary's listing may lack the only others with their rows.
    pub fn during_compaction(&self, compacting: &Compacting) -> Vec<usize> {
        compacting.units().iter().filter_map(|unit| self.losing.get(unit).copied()).collect()
    }

    /// The units that lose rows, each as its object and a key in it.
    pub fn removing(&self) -> impl Iterator<Item = (usize, &str)> {
        self.unexplained.values().map(|(index, key)| (*index, key.as_str()))
    }

    /// The units that lose rows and gain none, each as its object and a key in it.
    pub fn shrunk(&self) -> impl Iterator<Item = (usize, &str)> {
        let shrunk = self.unexplained.iter().filter(|(unit, _)| !self.gaining.contains(unit));
        shrunk.map(|(_, (index, key))| (*index, key.as_str()))
    }
}
