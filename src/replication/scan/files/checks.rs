//! Defers the objects whose listing shows that they cannot be copied rightly, or not just now.

use super::trees::Trees;
use crate::fault::{Kind, PROTECT_OTHERWISE, Result};
use crate::formats::directory::side_file;
use crate::formats::directory::sink_log;
use crate::formats::{FileId, Surveyor};
use crate::formats::{FileRole, Reached};
use crate::replication::dump::deferrals::{Deferral, Deferrals, Group};
use crate::replication::scan::context::Context;
use crate::replication::scan::examine::Examined;
use crate::replication::scan::listing::Listed;
use futures::future::OptionFuture;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Defers a table that is registered as a directory of files, and whose listing shows that it is something else.
///
pub struct SideFiles {
    /// It has each object that is registered so.
    readers: Vec<Option<Reader>>,
    /// A closer look would not help these.
    hopeless: RefCell<BTreeSet<usize>>,
}

struct Reader {
    group: Group,
    name: String,
    reached: Option<Arc<Reached>>,
}

impl SideFiles {
    pub fn new(objects: &[Examined]) -> Self {
        let reader = |object: &Examined| {
            let reader = Reader { group: object.group(), name: object.change.label(), reached: object.reached.clone() };
            reader.reached.as_ref().is_none_or(|reached| reached.bounds.is_some()).then_some(reader)
        };
        Self { readers: objects.iter().map(reader).collect(), hopeless: RefCell::default() }
    }

    /// Takes each file of the primary's listing.
    pub fn check(&self, trees: &Trees, file: &Listed, deferrals: &Deferrals) {
        // The copy would be recorded as one of a version whose contents it lacks.
        for Reader { group, name, reached } in trees.readers(&file.key).filter_map(|index| self.readers[index].as_ref())
        {
            if reached.as_ref().is_some_and(|reached| reached.is_overwritten(&file.key, &file.stamp.meta)) {
                let fault = Kind::Changed.because(format!("{} was replaced during the scan", file.uri()));
                deferrals.add(Deferral::new(*group, Some(name), fault));
            }
        }
        let Some((path, what)) = trees.owner(&file.key).and_then(|(_, path)| Some((path, side_file(path)?))) else {
            return;
        };
        // Where a survey covers the file, that says what becomes of it.
        let is_uncovered = |reader: &&Reader| {
            reader.reached.iter().flat_map(|it| &it.bounds).all(|bounds| !bounds.is_in_list(&file.key))
        };
        let readers: Option<Vec<_>> = trees
            .readers(&file.key)
            .map(|index| Some((index, self.readers[index].as_ref().filter(is_uncovered)?)))
            .collect();
        let takes_it = |(_, reader): &(usize, &Reader)| {
            reader.reached.as_ref().is_none_or(|it| matches!(it.role(&file.key), FileRole::Plain))
        };
        for (index, Reader { group, name, .. }) in readers.into_iter().flatten().filter(takes_it) {
            let fault = Kind::Unsupported.because(format!(
                "it is not just a directory of files, since {} is {what}; register an Iceberg, Delta or Hudi table as one, or {PROTECT_OTHERWISE}",
                file.uri()
            ));
            self.hopeless.borrow_mut().extend(sink_log(path).is_none().then_some(index));
            deferrals.add(Deferral::new(*group, Some(name), fault));
        }
    }

    /// Gives the tables in whose listing a sink's log or a single file has come up.
    pub fn worth_a_closer_look(&self, objects: &[Examined], deferrals: &Deferrals) -> BTreeSet<String> {
        let refused =
            BTreeSet::from_iter(deferrals.all().into_iter().filter(|it| it.is_unsupported).filter_map(|it| it.culprit));
        let is_suspect = |(index, object): &(usize, &Examined)| {
            object.is_plain_by_definition()
                && !object.matched.is_deferred()
                && refused.contains(&object.change.label())
                && !self.hopeless.borrow().contains(index)
        };
        objects.iter().enumerate().filter(is_suspect).map(|(_, object)| object.name().to_owned()).collect()
    }
}

/// `missing` has, for some objects, the files that their metadata requires and that the primary's listing lacked.
///
/// It gives a warning for each table that can do without them.
pub async fn defer_incomplete(
    context: &Context<'_>,
    objects: &[Examined],
    missing: BTreeMap<usize, Vec<FileId>>,
    deferrals: &Deferrals,
) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for (object, files) in missing.into_iter().map(|(index, files)| (&objects[index], files)) {
        let Some(reached) = object.reached.as_ref().filter(|_| !deferrals.has(object.group())) else { continue };
        let lost = count_lost(context, object, reached, &files).await;
        if let Some(count @ 1..) = deferrals.absorb(object.group(), Some(&object.change.label()), lost)? {
            let harm = if reached.bounds.is_some() {
                "its manifests name"
            } else {
                "its metadata names, and that its current rows do not need"
            };
            warnings.push(format!(
                "{}: site {} lacks {count} file(s) that {harm}; the rest is copied",
                object.name(),
                context.pair.primary.name()
            ));
        }
    }
    Ok(warnings)
}

/// Counts those that the table still names. It fails if the standby's version would not be whole without one of them.
async fn count_lost(context: &Context<'_>, object: &Examined, reached: &Reached, missing: &[FileId]) -> Result<usize> {
    let (pair, extras) = (context.pair, reached.bounds.as_ref().map(|bounds| &bounds.extras));
    let surveyor =
        Surveyor::new((&pair.primary, object.name()), &pair.standby.home, &context.translator.locations, None)
            .with_extras(extras);
    if let Some(needed) = missing.iter().find(|file| extras.is_none() && !reached.can_do_without(**file)) {
        return Err(surveyor.explain(*needed).await?);
    }
    let name = object.change.next.survey.as_ref().or(object.matched.own_entry().and_then(|it| it.survey.as_ref()));
    let earlier = OptionFuture::from(name.map(|name| context.shards.find(name))).await.transpose()?.flatten();
    // A manifest that goes on naming a lost file is as wrong at the primary.
    let is_whole = |named: &usize| {
        extras.is_none() || (*named == missing.len() && !missing.iter().any(|file| reached.rewrites(*file)))
    };
    let named = surveyor.still_named(missing, earlier).await?.filter(is_whole);
    named.ok_or_else(|| Kind::Changed.because("its files were cleaned up during the scan"))
}
