//! Looks often at the units that changed lately, since that is where writes with no event land. It only adds hints.

use crate::fault::Result;
use crate::formats::directory::{is_scratch, with_rows};
use crate::replication::inventory::{Lookup, ShardStore, Stamp};
use crate::replication::pair::Pair;
use crate::site::locations::Place;
use futures::{StreamExt, TryStreamExt};
use std::collections::VecDeque;
use std::time::Duration;
use tokio::time::Instant;

pub const POLL: Duration = Duration::from_secs(4);
const COOLING: Duration = Duration::from_secs(600);
const MOST_UNITS: usize = 32;
/// A unit that takes more than one request is left to the scans.
const MOST_ENTRIES: usize = 1000;

#[derive(Clone)]
pub struct HotUnit {
    pub table: String,
    pub place: Place,
    since: Instant,
    /// A sum over its files at the last look.
    seen: Option<u64>,
}

/// The hottest is last.
#[derive(Default)]
pub struct HotUnits(VecDeque<HotUnit>);

pub enum Look {
    /// It has nothing to copy, and its files have this sum.
    Replicated(u64),
    Written(u64),
    TooLarge,
}

impl HotUnits {
    pub fn add(&mut self, units: Vec<(String, Place)>, now: Instant) {
        for (table, place) in units.into_iter().rev() {
            self.0.retain(|unit| unit.place != place);
            self.0.push_back(HotUnit { table, place, since: now, seen: None });
        }
        self.0.drain(..self.0.len().saturating_sub(MOST_UNITS));
    }

    pub fn due(&mut self, now: Instant) -> Vec<HotUnit> {
        self.0.retain(|unit| now < unit.since + COOLING);
        self.0.iter().cloned().collect()
    }

    pub fn note(&mut self, place: &Place, look: &Look) {
        let Some(index) = self.0.iter().position(|unit| unit.place == *place) else { return };
        match look {
            Look::Replicated(sum) | Look::Written(sum) => self.0[index].seen = Some(*sum),
            Look::TooLarge => drop(self.0.remove(index)),
        }
    }
}

impl HotUnit {
    /// A unit that has only lost files is not `Written`, since only a scan can tell where they went.
    pub async fn look(&self, pair: &Pair) -> Result<Look> {
        let entries: Vec<_> =
            pair.primary.home.storage.list(&self.place.primary).take(MOST_ENTRIES).try_collect().await?;
        if entries.len() == MOST_ENTRIES {
            return Ok(Look::TooLarge);
        }
        let files = entries.into_iter().filter(|entry| !is_scratch(&entry.path));
        let files = files.map(|entry| (format!("{}{}", self.place.tree.key, entry.path), Stamp::from(entry.meta)));
        let files: Vec<_> = files.filter(|(key, stamp)| with_rows(key, &stamp.meta).is_some()).collect();
        let sum = files.iter().fold(0, |sum, (key, stamp)| stamp.number(key).wrapping_add(sum));
        let (store, inventory) = (ShardStore::at(&pair.standby.home), pair.inventories.latest());
        let mut rows = Lookup::new(&store, &inventory.files);
        for (key, stamp) in files.iter().filter(|_| self.seen != Some(sum)) {
            if rows.get(key).await?.and_then(|row| row.primary.as_ref()).is_none_or(|known| known.meta != stamp.meta) {
                return Ok(Look::Written(sum));
            }
        }
        Ok(Look::Replicated(sum))
    }
}
