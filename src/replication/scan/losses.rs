//! Judges the units that lose files, once the listing has shown what each gains.

use super::item::Item;
use crate::fault::Kind;
use crate::formats::transactional::Compacting;
use crate::formats::transactional::cleaned_early;
use crate::replication::dump::deferrals::{Deferral, Deferrals};
use std::collections::{BTreeSet, HashMap, HashSet};

/// Units by their digests. Those that lose have an object that loses files there.
#[derive(Default)]
pub struct Losses {
    pub gaining: HashSet<u64>,
    pub losing: HashMap<u64, usize>,
    /// They lose rows, though no definition says that those have gone.
    pub unexplained: HashMap<u64, usize>,
}

impl Losses {
    /// What these gain has to be swapped in.
    pub fn staged(&self) -> BTreeSet<u64> {
        self.losing.keys().copied().filter(|unit| self.gaining.contains(unit)).collect()
    }

    /// The standby keeps its directories while the primary's listing may lack the only other ones with their rows.
    pub fn hold_compacting(&self, compacting: &Compacting, items: &[Item], deferrals: &Deferrals) {
        for change in compacting.units().iter().filter_map(|unit| Some(&items[*self.losing.get(unit)?].change)) {
            deferrals.add(Deferral::new(change.group, Some(&change.label()), cleaned_early()));
        }
    }

    /// For a scan of a part of the database, which cannot tell a file that moved from one that was deleted.
    pub fn hold_shrunk(&self, items: &mut [Item], deferrals: &Deferrals) {
        for (_, index) in self.unexplained.iter().filter(|(unit, _)| !self.gaining.contains(unit)) {
            let (item, fault) = (&mut items[*index], Kind::Changed.because("it lost files, which may have moved"));
            item.awaits_scan = true;
            deferrals.add(Deferral::new(item.change.group, Some(&item.change.label()), fault));
        }
    }
}
