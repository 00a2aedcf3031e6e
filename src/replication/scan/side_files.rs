//! Holds a table that is registered as a directory of files, and whose listing shows that it is something else.

use super::item::Item;
use super::listing::Listed;
use super::trees::Trees;
use crate::fault::Kind;
use crate::fault::PROTECT_OTHERWISE;
use crate::formats::directory::side_file;
use crate::replication::dump::deferrals::{Deferral, Deferrals, Group};

/// For each object that has no survey, its group and its name.
pub struct SideFiles(Vec<Option<(Group, String)>>);

impl SideFiles {
    pub fn new(items: &[Item]) -> Self {
        Self(
            items.iter().map(|item| item.reached.is_none().then(|| (item.change.group, item.change.label()))).collect(),
        )
    }

    /// Takes each file of the primary's listing.
    pub fn check(&self, trees: &Trees, file: &Listed, deferrals: &Deferrals) {
        let nearest = || trees.owner(&file.key).map(|(_, below)| below);
        let Some(what) = nearest().and_then(side_file) else { return };
        // Where an Iceberg or Delta table reaches the file too, its survey says what becomes of it.
        let readers: Option<Vec<_>> = trees.readers(&file.key).map(|reader| self.0[reader].as_ref()).collect();
        for (group, name) in readers.into_iter().flatten() {
            let fault = Kind::Unsupported.because(format!(
                "it is not just a directory of files, since {} is {what}; register an Iceberg or Delta table as one, or {PROTECT_OTHERWISE}",
                file.uri()
            ));
            deferrals.add(Deferral::new(*group, Some(name), fault));
        }
    }
}
