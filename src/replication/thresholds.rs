//! The sizes from which a database is worth a short cut. The simulation lowers them, so that its few files take each.

#[derive(Clone, Copy)]
pub struct Thresholds {
    /// A shard has from a quarter to one and a half times this many rows, unless it is the last.
    pub shard_rows: usize,
    /// A page of the inventory's index has about this many entries.
    pub page_entries: usize,
    /// This many neighbouring directories share a listing.
    pub shared_trees: usize,
    /// A directory that spans this many shards is listed in ranges.
    pub split_shards: usize,
    /// Each scan reads at least this many tables in full, whatever the log says.
    pub rotation: usize,
}

const REAL: Thresholds =
    Thresholds { shard_rows: 1000, page_entries: 128, shared_trees: 8, split_shards: 4, rotation: 25 };

pub fn get() -> Thresholds {
    #[cfg(test)]
    if crate::testing::host::is_miniature() {
        return Thresholds { shard_rows: 3, page_entries: 2, shared_trees: 2, split_shards: 1, rotation: 1 };
    }
    REAL
}
