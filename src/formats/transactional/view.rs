//! Which directories of a transactional table a reader uses, and up to which write id the table can be copied.

use super::directory::{Directory, Part};
use crate::api::replication_state::OPEN_WRITER;
use crate::catalog::transactions::ValidIds;
use crate::fault::{Fault, Kind, Result};
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

/// The highest write id up to which every id is final, and that splits none of the `wide` deltas.
pub fn cut(ids: &ValidIds, wide: &[Directory]) -> i64 {
    let mut mark = ids.open.first().map_or(ids.mark, |open| ids.mark.min(open - 1));
    while let Some(split) = wide.iter().find(|delta| delta.first <= mark && mark < delta.last) {
        mark = split.first - 1;
    }
    mark
}

pub fn cleaned_early() -> Fault {
    Kind::Changed
        .because("a compaction is replacing files that its write ids need; it follows when the compaction ends")
}

/// How many committed writes lie above the cut.
pub fn held_back(ids: &ValidIds, cut: i64) -> i64 {
    ids.mark - cut - ids.open.iter().chain(&ids.aborted).filter(|id| (cut + 1..=ids.mark).contains(id)).count() as i64
}

/// A table as a reader at one site sees it, up to `mark`.
#[derive(Clone, Debug)]
pub struct View {
    pub mark: i64,
    pub ids: ValidIds,
    pub transactions: Arc<ValidIds>,
}

impl View {
    pub fn whole(ids: ValidIds, transactions: Arc<ValidIds>) -> Self {
        Self { mark: ids.mark, ids, transactions }
    }

    fn is_usable(&self, directory: &Directory) -> bool {
        let invalid = self.ids.aborted.range(directory.first..=directory.last).count() as i64;
        directory.transaction.is_none_or(|transaction| self.transactions.is_committed(transaction))
            && (directory.compacted || invalid <= directory.last - directory.first)
    }

    /// The directories of one partition that a reader uses, by index. It follows Hive's own choice.
    pub fn select(&self, directories: &[Directory]) -> Vec<usize> {
        let usable = directories.iter().enumerate().filter(|(_, d)| d.last <= self.mark && self.is_usable(d));
        let (bases, mut deltas): (Vec<_>, Vec<_>) = usable.partition(|(_, directory)| directory.part == Part::Base);
        let base = bases.into_iter().max_by_key(|(_, base)| (base.last, base.transaction));
        deltas
            .sort_by_key(|(_, delta)| (delta.first, Reverse(delta.last), delta.statement, Reverse(delta.transaction)));

        let mut covered = base.map_or(0, |(_, base)| base.last);
        let mut chosen: Vec<(usize, &Directory)> = Vec::new();
        for (index, delta) in deltas {
            // Several statements of one write, or a delta and its delete delta.
            let beside = |(_, last): &(usize, &Directory)| {
                last.last == delta.last
                    && (last.statement.is_some() || (last.first, last.statement) == (delta.first, delta.statement))
            };
            let repeated = chosen
                .iter()
                .rev()
                .take_while(|(_, d)| d.last == delta.last)
                .any(|(_, d)| d.plain_name == delta.plain_name);
            if !repeated && (delta.last > covered || chosen.last().is_some_and(beside)) {
                covered = delta.last;
                chosen.push((index, delta));
            }
        }
        base.into_iter().chain(chosen).map(|(index, _)| index).collect()
    }

    /// The work of a compaction that had not ended at the snapshot. Once it commits, the cleaner removes what it replaces.
    pub fn is_compacting(&self, directory: &Directory) -> bool {
        let is_running = |id| !self.transactions.is_committed(id) && !self.transactions.aborted.contains(&id);
        directory.transaction.is_some_and(is_running)
    }

    /// Refuses a partition in which the selection lacks what a running compaction merges.
    ///
    /// Write ids belong to the table, so only where it has no partitions must each be here. Ids up to `replicated` are
    /// judged by what the standby would lose, since some never had a directory.
    pub fn check_cover(
        &self,
        directories: &[Directory],
        selected: &[usize],
        replicated: i64,
        is_table: bool,
    ) -> Result<()> {
        let chosen: Vec<_> = selected.iter().map(|index| directories[*index].ids()).collect();
        for merged in directories.iter().filter(|directory| self.is_compacting(directory)) {
            let (first, last) = (*merged.ids().start(), merged.last.min(self.mark));
            let mut next = first.max(replicated + 1);
            let is_written = |mut ids: Range<i64>| ids.any(|id| id <= last && !self.ids.aborted.contains(&id));
            let mut has_gap = false;
            for ids in &chosen {
                has_gap |= is_written(next..*ids.start());
                next = next.max(ids.end() + 1);
            }
            has_gap |= is_written(next..last + 1);
            let has_any = chosen.iter().any(|ids| *ids.start() <= last && first <= *ids.end());
            if has_gap && (is_table || !has_any) {
                return Err(cleaned_early());
            }
        }
        Ok(())
    }

    /// Refuses a partition whose selection might lack rows, or show aborted ones. Ids up to `replicated` were checked before.
    pub fn check(&self, directories: &[Directory], selected: &[usize], replicated: i64) -> Result<()> {
        // The cleaner may already have removed what such a directory replaces.
        let replaces =
            |d: &&Directory| d.last > self.mark && (d.part == Part::Base || d.first <= self.mark) && self.is_usable(d);
        if let Some(newer) = directories.iter().find(replaces) {
            return Err(match self.ids.open.first() {
                None => Kind::Changed.because(format!("{} was written during the scan", newer.plain_name)),
                Some(open) => Kind::Refused.because(format!(
                    "{OPEN_WRITER} (write id {open}) holds back {}; it follows when that transaction ends",
                    newer.plain_name
                )),
            });
        }
        for delta in selected.iter().map(|index| &directories[*index]).filter(|delta| delta.is_wide_and_uncompacted()) {
            let aborted = self.ids.aborted.range(delta.first..=delta.last).find(|id| **id > replicated);
            // A write id has one writer, so a narrower delta within its range shows that the compactor made it.
            let within = |d: &Directory| {
                d.part != Part::Base
                    && delta.first <= d.first
                    && d.last <= delta.last
                    && d.last - d.first < delta.last - delta.first
            };
            if let Some(id) = aborted.filter(|_| !directories.iter().any(within)) {
                return Err(Kind::Refused.because(format!(
                    "{} may hold rows of the aborted write id {id}; run a major compaction at the primary",
                    delta.plain_name
                )));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(mark: i64, open: &[i64], aborted: &[i64]) -> ValidIds {
        ValidIds { mark, open: open.iter().copied().collect(), aborted: aborted.iter().copied().collect() }
    }

    fn parsed(names: &str) -> Vec<Directory> {
        names.split_whitespace().map(|name| Directory::parse(name).unwrap()).collect()
    }

    /// Transaction 90 is open.
    fn chosen(ids: ValidIds, names: &str) -> Result<String> {
        let (view, all) =
            (View { mark: cut(&ids, &[]), ids, transactions: self::ids(99, &[90], &[]).into() }, parsed(names));
        let selected = view.select(&all);
        view.check(&all, &selected, 0)?;
        Ok(selected.iter().map(|index| names.split_whitespace().nth(*index).unwrap()).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn the_selection_is_a_readers() {
        let cases = [
            (ids(4, &[], &[]), "base_1 base_3_v9 delta_2_2_0 delta_3_3_0 delta_4_4_0", "base_3_v9 delta_4_4_0"),
            (ids(2, &[], &[]), "base_2_v90 delta_1_1_0 delta_2_2_0", "delta_1_1_0 delta_2_2_0"),
            (
                ids(2, &[], &[]),
                "delete_delta_1_2_v9 delete_delta_2_2_0 delta_1_1_0 delta_1_2_v8 delta_1_2_v9",
                "delete_delta_1_2_v9 delta_1_2_v9",
            ),
            (
                ids(1, &[], &[]),
                "delete_delta_1_1_1 delta_1_1_0 delta_1_1_2",
                "delta_1_1_0 delete_delta_1_1_1 delta_1_1_2",
            ),
            (ids(3, &[], &[2, 3]), "base_3 delta_1_1_0 delta_2_2_0", "delta_1_1_0"),
            (ids(3, &[], &[3]), "base_3_v9 delta_1_1_0", "base_3_v9"),
            (ids(3, &[2], &[]), "delta_1_1_0 delta_2_2_0 delta_3_3_0", "delta_1_1_0"),
            (ids(3, &[], &[2]), "delta_1_1_0 delta_1_3", "delta_1_3"),
        ];
        for (ids, all, expected) in cases {
            assert_eq!(chosen(ids, all).unwrap(), expected, "{all}");
        }
    }

    #[test]
    fn what_might_lose_rows_or_show_aborted_ones_is_refused() {
        assert_eq!(chosen(ids(1, &[], &[]), "base_2").unwrap_err().kind, Kind::Changed);
        assert!(
            chosen(ids(3, &[2], &[]), "base_3 delta_1_1_0").unwrap_err().message.contains("open writer (write id 2)")
        );
        assert!(chosen(ids(3, &[], &[2]), "delta_1_3").unwrap_err().message.contains("aborted write id 2"));
    }

    #[test]
    fn a_selection_that_lacks_what_a_running_compaction_merges_is_refused() {
        let view = View::whole(ids(4, &[], &[3]), ids(99, &[90], &[91]).into());
        let passes = |names: &str, replicated, is_table| {
            let all = parsed(names);
            view.check_cover(&all, &view.select(&all), replicated, is_table).is_ok()
        };
        let cases = [
            ("base_4_v90 delta_1_1_0 delta_2_2_0 delta_4_4_0", [true, true]),
            ("base_2_v9 base_4_v100 delta_4_4_0", [true, true]),
            ("base_2_v91", [true, true]),
            ("base_2_v90", [false, false]),
            ("base_2_v100 delta_4_4_0", [false, false]),
            ("base_1 delta_2_4_v90", [false, false]),
            ("base_2_v90 delta_1_1_0", [false, true]),
            ("base_4_v90 delta_2_2_0 delta_4_4_0", [false, true]),
        ];
        for (names, expected) in cases {
            assert_eq!([true, false].map(|is_table| passes(names, 0, is_table)), expected, "{names}");
        }
        assert!(passes("base_4_v90 delta_2_2_0 delta_4_4_0", 1, true));
    }

    #[test]
    fn the_cut_stops_below_open_ids_and_the_batches_that_they_are_in() {
        let streaming = ids(9, &[7, 8], &[9]);
        assert_eq!((cut(&streaming, &[]), held_back(&streaming, 6)), (6, 0));
        assert_eq!((cut(&streaming, &parsed("delta_1_2 delta_3_5 delta_5_8")), held_back(&streaming, 2)), (2, 4));
    }
}
