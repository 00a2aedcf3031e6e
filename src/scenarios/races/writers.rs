//! Finds the requests of a scan at which a writer acts, and reads rows whichever table has them.

use crate::scenarios::support::*;
use std::collections::BTreeMap;

/// Matches the first page of a listing.
pub fn lists(directory: &str) -> impl Fn(&Request) -> bool + use<> {
    let prefix = format!("{directory}/");
    move |request| request.call == "list" && request.subject == prefix
}

/// Matches only once a request has matched `first`.
pub fn after(first: impl Fn(&Request) -> bool, then: impl Fn(&Request) -> bool) -> impl FnMut(&Request) -> bool {
    let mut has_seen = false;
    move |request| {
        has_seen |= first(request);
        has_seen && then(request)
    }
}

pub fn move_file(site: &Site, source: &str, target: &str) {
    site.bucket.put(target, site.bucket.get(source).unwrap());
    site.bucket.delete(source);
}

/// Gives each row that a reader finds through the catalog, with its table.
pub fn rows(site: &Site) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for (table, rows) in site.read() {
        found.extend(rows.unwrap().all().map(|row| (row.clone(), table.clone())));
    }
    found
}
