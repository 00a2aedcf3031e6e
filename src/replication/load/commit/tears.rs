//! Notes the groups that a load leaves half old and half new, so that a promotion can make them whole.

use super::super::{Bins, Load};
use crate::fault::Result;
use crate::replication::dump::deferrals::Group;
use crate::replication::dump::{FileAction, FileChange};
use crate::replication::load::torn::{Tear, Torn, Whole};
use crate::storage::FileMeta;
use std::collections::{BTreeMap, BTreeSet};

impl Load<'_> {
    /// After the swap. `held` are the groups that were held before it.
    pub(super) async fn note_swaps(&self, held: &BTreeSet<Group>, bins: &Bins) -> Result<()> {
        let before = Torn::open(&self.target.standby.home).await?;
        let (mut others, mut tears) = (before.tears.clone(), BTreeMap::new());
        let mut torn = &self.held() - held;
        // No reader sees a table that is not there yet.
        torn.retain(|group| !self.unseen.contains(group));
        for (group, labels) in self.labels() {
            let earlier: Vec<_> = others.extract_if(.., |tear| !tear.objects.is_disjoint(&labels)).collect();
            let goes_on = !earlier.is_empty() && (self.deferrals.has(group) || self.manifest.is_partial);
            if goes_on || torn.contains(&group) {
                tears.insert(group, earlier.into_iter().fold(Tear { objects: labels, ..Tear::default() }, merged));
            }
        }
        let undo = |tear: &mut Tear, change: FileChange| match whole_before(&change) {
            // A load of some partitions has made just those whole.
            _ if !self.deferrals.has(change.group) => tear.files.retain(|_, whole| whole.unit != change.unit),
            Some(whole) => drop(tear.files.entry(change.key).or_insert(whole)),
            None => {}
        };
        self.fill(&mut tears, undo).await?;
        for tear in tears.values_mut() {
            let new = [&bins.trash, &bins.quarantine].map(|bin| bin.file(""));
            let new: Vec<_> = new.into_iter().filter(|bin| !tear.bins.contains(bin)).collect();
            tear.bins.extend(new);
        }
        others.extend(tears.into_values().filter(|tear| !tear.files.is_empty()));
        if others == before.tears { Ok(()) } else { Torn { tears: others }.save(&self.target.standby.home).await }
    }

    /// After the last removals. A group that was held in them has all its new files, so the rest have to go too.
    pub(super) async fn note_removals(&self, held: &BTreeSet<Group>) -> Result<()> {
        let held = &self.held() - held;
        let labels = self.labels().into_iter().filter(|(group, _)| held.contains(group));
        let mut tears: BTreeMap<_, _> =
            labels.map(|(group, objects)| (group, Tear { objects, ..Tear::default() })).collect();
        if tears.is_empty() {
            return Ok(());
        }
        let finish = |tear: &mut Tear, FileChange { key, unit, action, .. }| {
            if let FileAction::Remove { file, .. } = action {
                tear.files.insert(key, Whole { uri: file.uri, unit, meta: None });
            }
        };
        self.fill(&mut tears, finish).await?;
        let mut torn = Torn::open(&self.target.standby.home).await?;
        torn.tears.extend(tears.into_values());
        torn.save(&self.target.standby.home).await
    }

    pub(super) fn held(&self) -> BTreeSet<Group> {
        self.deferrals.all().iter().map(|deferral| deferral.group).collect()
    }

    /// Each group's objects, under their old names too.
    fn labels(&self) -> BTreeMap<Group, BTreeSet<String>> {
        let mut labels = BTreeMap::<_, BTreeSet<_>>::new();
        for change in &self.manifest.objects {
            let names = change.known.iter().chain([&change.next.name]);
            labels.entry(change.group).or_default().extend(names.map(|name| change.next.class.label(name)));
        }
        labels
    }

    async fn fill(&self, tears: &mut BTreeMap<Group, Tear>, note: impl Fn(&mut Tear, FileChange)) -> Result<()> {
        for batch in 0..if tears.is_empty() { 0 } else { self.manifest.file_batches } {
            for change in self.file_changes(batch).await? {
                if let Some(tear) = tears.get_mut(&change.group) {
                    note(tear, change);
                }
            }
        }
        Ok(())
    }
}

fn merged(mut all: Tear, tear: Tear) -> Tear {
    all.objects.extend(tear.objects);
    all.bins.extend(tear.bins);
    all.files.extend(tear.files);
    all
}

fn whole_before(change: &FileChange) -> Option<Whole> {
    let (uri, meta): (_, Option<&FileMeta>) = match &change.action {
        FileAction::Copy(copy) => (&copy.to, copy.replaces.as_ref().map(|old| &old.stamp.meta)),
        FileAction::MakeDirectory { at, .. } => (at, None),
        FileAction::Remove { file, .. } => (&file.uri, Some(&file.stamp.meta)),
        FileAction::Note(_) | FileAction::Amend(_) | FileAction::Mirror(_) => return None,
    };
    Some(Whole { uri: uri.clone(), unit: change.unit, meta: meta.cloned() })
}
