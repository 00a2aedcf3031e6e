//! Defers the objects whose listing shows that they cannot be copied rightly, or not just now.

use super::trees::Trees;
use crate::fault::{Kind, Outcomes, PROTECT_OTHERWISE, Result};
use crate::formats::directory::side_file;
use crate::formats::{FileId, Surveyor};
use crate::replication::dump::deferrals::{Deferral, Deferrals, Group};
use crate::replication::scan::context::Context;
use crate::replication::scan::examine::Examined;
use crate::replication::scan::glance::{Witness, rows_may_have_moved};
use crate::replication::scan::listing::Listed;
use crate::site::locations::{Place, enclosing};
use crate::tasks::each;

/// Defers a table that is registered as a directory of files, and whose listing shows that it is something else.
///
/// It has the group and the name of each object that has no survey.
pub struct SideFiles(Vec<Option<(Group, String)>>);

impl SideFiles {
    pub fn new(objects: &[Examined]) -> Self {
        Self(
            objects
                .iter()
                .map(|object| object.reached.is_none().then(|| (object.group(), object.change.label())))
                .collect(),
        )
    }

    /// Takes each file of the primary's listing.
    pub fn check(&self, trees: &Trees, file: &Listed, deferrals: &Deferrals) {
        let nearest = || trees.owner(&file.key).map(|(_, below)| below);
        let Some(what) = nearest().and_then(side_file) else { return };
        // Where a surveyed table reaches the file too, its survey says what becomes of it.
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

/// `missing` has, for some objects, a file that their metadata requires and that the primary's listing lacked.
pub async fn defer_incomplete(
    context: &Context<'_>,
    objects: &[Examined],
    missing: Vec<(usize, FileId)>,
    deferrals: &Deferrals,
) -> Result<()> {
    let (pair, locations) = (context.pair, &context.translator.locations);
    for (object, file) in missing.into_iter().map(|(index, file)| (&objects[index], file)) {
        if !deferrals.has(object.group()) {
            let why =
                Surveyor::new(&pair.primary, &pair.standby.home, locations, None).explain(object.name(), file).await;
            if let Some(fault) = deferrals.absorb(object.group(), Some(&object.change.label()), why)? {
                deferrals.add(object.deferral(fault));
            }
        }
    }
    Ok(())
}

/// Defers each table of which the listing lacked a file that the glance saw.
pub fn check_glance(witness: &Witness, objects: &mut [Examined], trees: &Trees, deferrals: &Deferrals) {
    for (key, (place, index)) in &trees.places {
        let group = objects[*index].group();
        if deferrals.has(group) {
            continue;
        }
        match witness.first_loss(key) {
            Ok(None) => {}
            Ok(Some(directory)) => defer_for_loss(objects, trees, deferrals, &directory, (place, *index)),
            Err(fault) => deferrals.add(objects[*index].deferral(fault)),
        }
    }
}

/// A listing can show a file that is then deleted, and on a later page the one that replaces it. No version of the
/// table had both, so a directory that was being written has to keep all its files until it is listed again.
pub async fn check_busy_directories(
    context: &Context<'_>,
    witness: &Witness,
    objects: &mut [Examined],
    trees: &Trees,
    deferrals: &Deferrals,
) -> Result<()> {
    let (pair, directories) = (context.pair, witness.busy_directories());
    let placed = directories.iter().filter_map(|key| Some((key, enclosing(&trees.places, key)?)));
    let placed = placed.filter(|(_, ((_, index), _))| !deferrals.has(objects[*index].group()));
    let looks = each(pair.policy.parallelism, placed, async |(directory, ((place, index), below))| {
        let has_all = witness.still_has_all(&pair.primary.home.storage, directory, place.primary.join(below)).await;
        Ok((directory, place, *index, has_all.isolate()?))
    });
    for (directory, place, index, has_all) in looks.await? {
        match has_all {
            Ok(true) => {}
            Ok(false) => defer_for_loss(objects, trees, deferrals, directory, (place, index)),
            Err(fault) => deferrals.add(objects[index].deferral(fault)),
        }
    }
    Ok(())
}

/// The directory lies in `place`, which is the outermost tree of the object at `index`.
fn defer_for_loss(
    objects: &mut [Examined],
    trees: &Trees,
    deferrals: &Deferrals,
    directory: &str,
    (place, index): (&Place, usize),
) {
    let what = format!("a file in {} was removed or replaced", place.primary.join(&directory[place.tree.key.len()..]));
    let group = objects[index].group();
    let reader = &mut objects[trees.owner(directory).map_or(index, |(owner, _)| owner)];
    reader.matched.defer_for_loss(rows_may_have_moved(&what));
    deferrals.add(Deferral::new(group, Some(&reader.change.label()), rows_may_have_moved(&what)));
}
