//! Which recovery points are kept, and which one a time means. Pure.

use crate::api::coverage::Size;
use crate::api::history::Volume;
use crate::api::history::parse_time;
use crate::api::replication_state::Findings;
use crate::fault::invalid;
use crate::site::DumpNumber;
use crate::site::record::Turnover;
use crate::storage::format::Format;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::Duration;

const ALL_KEPT_FOR: SignedDuration = SignedDuration::from_hours(1);
const SECONDS_PER_OLDER_POINT: i64 = 15 * 60;
pub(super) const DAY: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    /// The oldest is first.
    pub points: Vec<Point>,
    /// Each running restore has one, by its id.
    pub holds: BTreeMap<String, Hold>,
    /// When most of the data was last seen to be lost. An episode ends a day after that, or with a release.
    pub alarm: Option<Timestamp>,
    /// A person has released a pin, and so has seen the losses up to this point.
    pub acknowledged: Option<Timestamp>,
    /// Parts of the inventories up to each of these, from the one before it, may have lost their last use.
    pub unswept: Vec<DumpNumber>,
    /// The other site's history is here in full, as it was at the start of this epoch.
    pub carried_epoch: u64,
}

impl Format for History {
    const NAME: &'static str = "history";
    const VERSION: u32 = 1;
    const GZIP: bool = true;
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Point {
    /// This site was the standby then, and the number of the inventory is its own.
    pub site: String,
    pub epoch: u64,
    pub complete_as_of: Timestamp,
    /// It has no write from after this.
    pub read_until: Timestamp,
    pub event_id: Option<i64>,
    pub inventory: DumpNumber,
    pub size: Size,
    /// The files outside the tables in `deletes.allow`.
    pub guarded: Volume,
    /// It is since the point before.
    pub turnover: Turnover,
    pub unprotected: Option<Findings>,
    pub pinned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub point: Timestamp,
    pub until: Timestamp,
}

impl History {
    pub fn add(&mut self, point: Point) {
        if self.exactly(point.complete_as_of).is_none() {
            let at = self
                .points
                .partition_point(|other| (other.epoch, other.complete_as_of) < (point.epoch, point.complete_as_of));
            self.points.insert(at, point);
        }
    }

    pub fn exactly(&self, time: Timestamp) -> Option<&Point> {
        self.points.iter().find(|point| point.complete_as_of == time)
    }

    /// The error names the range that is kept. Reports cut a time to the second, so that names a point too.
    fn at(&self, time: Timestamp, now: Timestamp) -> Result<&Point, String> {
        let (Some(first), Some(last)) = (self.points.first(), self.points.last()) else {
            return Err("no recovery point is kept yet; run a cycle".into());
        };
        let is_named =
            |point: &&Point| time.subsec_nanosecond() == 0 && point.complete_as_of.as_second() == time.as_second();
        let named = self.exactly(time).or_else(|| self.points.iter().find(is_named));
        let found =
            named.or_else(|| self.points.iter().rfind(|point| point.read_until <= time).filter(|_| time <= now));
        found.ok_or_else(|| {
            let why = if time > now { "is in the future" } else { "is before the oldest recovery point had been read" };
            format!("{time} {why}; those that are kept are from {} to {}", first.complete_as_of, last.complete_as_of)
        })
    }

    /// Gives the point that a user's `text` means.
    pub fn named(&self, field: &str, text: &str, now: Timestamp) -> crate::fault::Result<&Point> {
        parse_time(text, now).and_then(|time| self.at(time, now)).map_err(|problem| invalid(field, problem))
    }

    pub fn oldest_pin(&self) -> Option<Timestamp> {
        self.points.iter().find(|point| point.pinned).map(|point| point.complete_as_of)
    }

    pub(super) fn is_in_episode(&self, now: Timestamp) -> bool {
        self.alarm.is_some_and(|alarm| now.duration_since(alarm) < DAY)
    }

    pub(super) fn raise_alarm(&mut self, before: Timestamp, now: Timestamp) {
        let is_new = !self.is_in_episode(now);
        self.points
            .iter_mut()
            .filter(|point| is_new && point.complete_as_of == before)
            .for_each(|point| point.pinned = true);
        self.alarm = Some(now);
    }

    pub fn release(&mut self, time: Timestamp) {
        self.points.iter_mut().filter(|point| point.complete_as_of == time).for_each(|point| point.pinned = false);
        (self.alarm, self.acknowledged) = (None, self.points.last().map(|last| last.complete_as_of));
    }

    /// The day after a pin stays with it, since the damage may have begun anywhere in that, and its files stay anyway.
    pub(super) fn thin(&mut self, now: Timestamp, retention: Duration) {
        self.holds.retain(|_, hold| hold.until > now);
        let slot = |point: &Point| point.read_until.as_second() / SECONDS_PER_OLDER_POINT;
        let (mut kept, mut pin) = (Vec::<Point>::new(), None);
        let (mut passed, mut is_unswept) = (Turnover::default(), false);
        // The other site may have pinned one of the points from before the failover.
        let undecided_before = self.awaited_epoch();
        let mut points = std::mem::take(&mut self.points).into_iter().peekable();
        self.unswept.clear();
        while let Some(mut point) = points.next() {
            let age = now.duration_since(point.read_until);
            pin = point.pinned.then_some(point.read_until).or(pin);
            let is_due =
                age.unsigned_abs() <= retention || pin.is_some_and(|pin| point.read_until.duration_since(pin) <= DAY);
            let is_wanted =
                points.peek().is_none_or(|next| is_due && (age <= ALL_KEPT_FOR || slot(next) != slot(&point)));
            point.turnover += std::mem::take(&mut passed);
            let is_held = self.holds.values().any(|hold| hold.point == point.complete_as_of);
            if is_wanted || point.pinned || is_held || Some(point.epoch) < undecided_before {
                self.unswept.extend(std::mem::take(&mut is_unswept).then_some(point.inventory));
                kept.push(point);
            } else {
                let is_shared =
                    points.peek().into_iter().chain(kept.last()).any(|other| other.inventory == point.inventory);
                (passed, is_unswept) = (point.turnover, is_unswept || !is_shared);
            }
        }
        self.points = kept;
    }

    /// No point needs what this site's loads up to this number have put away. Without a point, there is no such bound.
    pub fn spent(&self, site: &str) -> Option<DumpNumber> {
        self.points.first().map(|oldest| if oldest.site == site { oldest.inventory } else { DumpNumber::default() })
    }

    /// Likewise, but the other site's points may need anything until they have been carried here.
    pub fn spent_here(&self, site: &str) -> Option<DumpNumber> {
        if self.awaited_epoch().is_some() { Some(DumpNumber::default()) } else { self.spent(site) }
    }

    /// Gives this epoch, until the other site's history has been carried here.
    fn awaited_epoch(&self) -> Option<u64> {
        self.points.last().map(|last| last.epoch).filter(|epoch| *epoch > self.carried_epoch.max(1))
    }

    /// They are in order.
    pub fn inventories(&self, site: &str) -> Vec<DumpNumber> {
        let own = self.points.iter().filter(|point| point.site == site).map(|point| point.inventory);
        Vec::from_iter(std::collections::BTreeSet::from_iter(own))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn minute(number: i64) -> Timestamp {
        Timestamp::from_second(number * 60).unwrap()
    }

    /// A scan ends each minute, and takes half of one.
    fn after_minutes(count: i64, history: &mut History) {
        for number in 0..count {
            let read_until = minute(number) + SignedDuration::from_secs(30);
            let turnover = Turnover { lost: Volume::of_file(1), ..Turnover::default() };
            history.add(Point { complete_as_of: minute(number), read_until, turnover, ..Point::default() });
            history.thin(read_until, Duration::from_secs(3 * 3600));
        }
    }

    #[test]
    fn the_last_hour_is_kept_whole_and_before_it_one_point_in_fifteen_minutes() {
        let mut history = History::default();
        history.holds.insert("restore".into(), Hold { point: minute(7), until: minute(1000) });
        after_minutes(300, &mut history);
        let kept = Vec::from_iter(history.points.iter().map(|point| point.complete_as_of.as_second() / 60));
        assert_eq!(kept, Vec::from_iter([7, 119, 134, 149, 164, 179, 194, 209, 224].into_iter().chain(239..300)));
        assert_eq!(history.points.iter().map(|point| point.turnover.lost.files).sum::<u64>(), 300);
    }

    #[test]
    fn a_time_means_a_point_that_has_nothing_from_after_it() {
        let mut history = History::default();
        after_minutes(3, &mut history);
        let at = |seconds| history.at(Timestamp::from_second(seconds).unwrap(), minute(5)).map(|it| it.complete_as_of);
        assert_eq!([60, 61, 90, 300].map(at), [1, 0, 1, 2].map(|number| Ok(minute(number))));
        for (seconds, words) in [(29, "before the oldest"), (301, "in the future")] {
            let refusal = at(seconds).unwrap_err();
            assert!(refusal.contains(words) && refusal.ends_with("T00:00:00Z to 1970-01-01T00:02:00Z"), "{refusal}");
        }
    }
}
