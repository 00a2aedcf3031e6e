//! What bounds a worker's memory: `LANES` batches of small values, and one page of large ones.

use super::resp::Budget;

/// Batches in flight, whatever the parallelism.
pub const LANES: usize = 6;
pub const KEYS_PER_BATCH: usize = 1000;
/// The weight is the source's own estimate. A heavier value is read in pages, so that it blocks neither server.
pub const HEAVIEST_SMALL_VALUE: usize = 256 << 10;
pub const HEAVIEST_GROUP: usize = 384 << 10;
/// Pages grow towards this size.
pub const PAGE_BYTES: usize = 512 << 10;
pub const LONGEST_KEY: usize = 16 << 10;

const ITEMS: usize = 1 << 16;

/// The smallest page of a scan is a bucket of the server's table, which can have some thirty keys.
pub fn for_keys() -> Budget {
    Budget::new(32 * LONGEST_KEY, ITEMS)
}

pub fn for_values() -> Budget {
    Budget::new(2 * HEAVIEST_GROUP, ITEMS)
}

pub fn for_pages() -> Budget {
    Budget::new(8 << 20, ITEMS)
}

/// Bounds answers about a server, and answers to writes.
pub fn for_answers() -> Budget {
    Budget::new(1 << 20, 4 * ITEMS)
}
