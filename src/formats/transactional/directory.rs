//! The names of base and delta directories. Pure.

use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Base,
    Delta,
    DeleteDelta,
}

/// `base_W`, `delta_A_B[_statement]` or `delete_delta_A_B[_statement]`, each perhaps with `_v<transaction>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directory {
    pub part: Part,
    /// Its name without the transaction, which means nothing at another site.
    pub plain_name: String,
    pub(super) first: i64,
    pub last: i64,
    pub(super) statement: Option<i64>,
    pub(super) transaction: Option<i64>,
    /// It is known to be the compactor's work, which holds no aborted row.
    pub compacted: bool,
}

impl Directory {
    pub fn parse(name: &str) -> Option<Self> {
        let (plain, transaction) = match name.rsplit_once("_v") {
            Some((plain, transaction)) => (plain, Some(transaction.parse().ok()?)),
            None => (name, None),
        };
        let prefixes = [("base_", Part::Base), ("delta_", Part::Delta), ("delete_delta_", Part::DeleteDelta)];
        let (part, ids) = prefixes.into_iter().find_map(|(prefix, part)| Some((part, plain.strip_prefix(prefix)?)))?;
        let ids: Vec<i64> = ids.split('_').map(|id| id.parse().ok()).collect::<Option<_>>()?;
        let (first, last, statement) = match (part, &ids[..]) {
            (Part::Base, &[id]) => (id, id, None),
            (Part::Delta | Part::DeleteDelta, &[first, last]) if first <= last => (first, last, None),
            (Part::Delta | Part::DeleteDelta, &[first, last, statement]) if first <= last => {
                (first, last, Some(statement))
            }
            _ => return None,
        };
        Some(Self {
            part,
            plain_name: plain.to_owned(),
            first,
            last,
            statement,
            transaction,
            compacted: transaction.is_some(),
        })
    }

    /// The write ids whose rows it holds.
    pub(super) fn ids(&self) -> RangeInclusive<i64> {
        (if self.part == Part::Base { 1 } else { self.first })..=self.last
    }

    /// The one that holds a path.
    pub fn above(path: &str) -> Option<Self> {
        path.rsplit('/').skip(1).find_map(Self::parse)
    }

    /// Whether it would change what a reader at `mark` sees, or make the read fail, while it is half there.
    pub fn disturbs(&self, mark: i64) -> bool {
        self.part == Part::Base || self.first <= mark
    }

    /// A streaming writer's batch, or the output of Hive 3's minor compaction: their names are alike.
    pub fn is_wide_and_uncompacted(&self) -> bool {
        self.first < self.last && !self.compacted
    }
}
