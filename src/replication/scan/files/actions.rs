//! Turns a decision on a file into the action that a load carries out.

use super::decide::{Case, Step, prunable};
use super::trees::Trees;
use crate::digest::digest;
use crate::fault::{Kind, Outcomes, Result};
use crate::formats::Content;
use crate::formats::FileId;
use crate::formats::FileRole;
use crate::formats::Reached;
use crate::replication::dump::{FileAction, FileAmendment, FileCopy, Present};
use crate::replication::inventory::{Lookup, Shard};
use crate::replication::scan::context::Context;
use crate::replication::scan::examine::Examined;
use crate::replication::scan::listing::Listed;
use crate::storage::{Existing, FileMeta, Uri};
use std::sync::Arc;

pub enum Planned {
    Nothing,
    Action(FileAction),
    /// The standby has lost this rewritten file, and only a new survey can make it again.
    LostRewritten(Uri),
}

/// It has to be given the cases in the order of their keys.
pub struct Planner<'a> {
    context: &'a Context<'a>,
    trees: &'a Trees,
    twins: Lookup<'a>,
    /// The last empty directory that the primary has.
    kept: String,
}

impl<'a> Planner<'a> {
    pub fn new(context: &'a Context<'a>, trees: &'a Trees, shards: &'a [Shard]) -> Self {
        Self { context, trees, twins: Lookup::new(&context.shards, shards), kept: String::new() }
    }

    pub async fn plan(&mut self, object: &Examined, case: &Case<'_>) -> Result<Planned> {
        if case.is_directory() && case.source.is_some() {
            self.kept.clone_from(&case.key);
        }
        Ok(Planned::Action(match (case.step, &case.source) {
            (Step::Copy, Some(source)) => return self.copy(object, case, source).await,
            (Step::Amend(likeness), Some(source)) => {
                let Some(file) = case.at_standby() else { return Ok(Planned::Nothing) };
                let (from, primary) = (source.uri(), source.stamp.clone());
                FileAction::Amend(Box::new(FileAmendment { from, primary, file, likeness }))
            }
            (Step::Remove, _) => self.remove(case),
            _ => match case.sides().settled(&case.key) {
                row if row == case.row && case.sides().has_revision() => return Ok(Planned::Nothing),
                row => FileAction::Note(row),
            },
        }))
    }

    async fn copy(&mut self, object: &Examined, case: &Case<'_>, source: &Listed) -> Result<Planned> {
        let unplaced = || Kind::Invalid.because(format!("{} has no place at the standby", source.uri()));
        let (place, _) = self.trees.places.get(&source.tree.key).ok_or_else(unplaced)?;
        let (to, primary) = (place.standby.join(&case.key[source.tree.key.len()..]), source.stamp.clone());
        if case.is_directory() {
            return Ok(Planned::Action(FileAction::MakeDirectory { at: to, primary, from: Some(source.uri()) }));
        }
        let (twin, rewritten) = match case.role.rewritten().map(|rewritten| &rewritten.content) {
            None => {
                let spare = self.context.spares.of(&case.key, &source.stamp.meta);
                (self.twin(object, case, source).await?.or(spare), None)
            }
            Some(Some(content)) => (None, self.staged(case, content).await?),
            Some(None) => return Ok(Planned::LostRewritten(to)),
        };
        let replaces = case.at_standby();
        let to = replaces.as_ref().map_or(to, |present| present.uri.clone());
        let is_spare = |reached: &Arc<Reached>| object.is_alone && reached.can_do_without(FileId::of(&case.key));
        let may_expire = matches!(case.role, FileRole::Data(_))
            && replaces.is_none()
            && object.reached.as_ref().is_some_and(is_spare);
        let copy = FileCopy { from: source.uri(), primary, to, replaces, twin, rewritten, may_expire };
        Ok(Planned::Action(FileAction::Copy(copy.into())))
    }

    fn remove(&self, case: &Case<'_>) -> FileAction {
        let locations = &self.context.translator.locations;
        let listed = case.present.as_ref().map(|listed| prunable(&case.key, &listed.tree.key, &self.kept));
        let stray = || {
            let (uri, stamp) = (locations.at_standby(&case.key)?, case.row.as_ref()?.standby.clone());
            Some(Present { uri, stamp, foreign: false })
        };
        match case.at_standby().or_else(stray) {
            Some(file) => FileAction::Remove { file, prune: listed.unwrap_or_default() },
            None => FileAction::Note(None),
        }
    }

    async fn staged(&self, case: &Case<'_>, content: &Content) -> Result<Option<(Uri, FileMeta)>> {
        let (bytes, file) = match (content, self.context.staging(case.owner)) {
            (Content::Staged(file, meta), _) => return Ok(Some((file.clone(), meta.clone()))),
            (Content::InMemory(bytes), Some(staging)) => (bytes.clone(), staging.join(digest(&case.key))),
            (Content::InMemory(_), None) => return Ok(None),
        };
        let meta = self.context.pair.standby.home.storage.at(&file)?.put(&file, bytes, Existing::Replace).await;
        Ok(Some((file, meta.essential()?)))
    }

    /// The standby's copy of this file from before its table's directory moved.
    async fn twin(&mut self, object: &Examined, case: &Case<'_>, source: &Listed) -> Result<Option<(Uri, FileMeta)>> {
        let (Some((old, uri)), Some(new)) = (object.footprint.old_trees.first(), object.footprint.places.first())
        else {
            return Ok(None);
        };
        let Some(below) = case.key.strip_prefix(&new.tree.key).filter(|_| *old != new.tree.key) else {
            return Ok(None);
        };
        let row = self.twins.get(&format!("{old}{below}")).await?;
        let row = row.filter(|row| row.primary.as_ref().is_some_and(|primary| primary.meta == source.stamp.meta));
        Ok(row.map(|row| (uri.join(row.standby.alias.as_deref().unwrap_or(below)), row.standby.meta.clone())))
    }
}
