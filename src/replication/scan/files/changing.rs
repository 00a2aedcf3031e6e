//! Defers what has lost something since the glance: a unit where that can wait by itself, and otherwise its group.

use super::trees::Trees;
use crate::digest::number;
use crate::fault::Outcomes;
use crate::fault::{Fault, Result};
use crate::replication::dump::deferrals::{Deferral, Deferrals, Excuse};
use crate::replication::scan::context::Context;
use crate::replication::scan::examine::Examined;
use crate::replication::scan::glance::{Witness, rows_may_have_moved};
use crate::site::locations::{Place, enclosing};
use crate::tasks::each;
use std::collections::BTreeMap;

pub struct Changing<'a> {
    pub context: &'a Context<'a>,
    pub witness: &'a Witness,
    pub trees: &'a Trees,
    pub deferrals: &'a Deferrals,
}

/// The units that have to wait, each with its object's index and the reason.
type Units = BTreeMap<String, (usize, Fault)>;

impl Changing<'_> {
    pub async fn defer(&self, objects: &mut [Examined]) -> Result<()> {
        let mut units = self.gone_partitions(objects);
        for (key, (place, index)) in &self.trees.places {
            match self.witness.losses(key) {
                _ if self.deferrals.has(objects[*index].group()) => {}
                Ok(directories) => {
                    directories.iter().for_each(|at| self.lost(objects, &mut units, at, (place, *index)))
                }
                Err(fault) => self.deferrals.add(objects[*index].deferral(fault)),
            }
        }
        self.list_busy_directories(objects, &mut units).await?;
        let glance = self.context.glance.as_deref();
        let mut replicated = glance.map(|glance| (glance, glance.lookup(&self.context.shards)));
        for (unit, (index, fault)) in units {
            let mut deferral = objects[index].deferral(fault);
            if let Some((glance, lookup)) = &mut replicated
                && !objects[index].evidence.gaining.contains(&number(&unit))
                && glance.was_replicated(lookup, &unit).await?
            {
                deferral.excuse = Some(Excuse::Replicated);
            }
            deferral.unit = Some(unit);
            self.deferrals.add(deferral);
        }
        Ok(())
    }

    fn gone_partitions(&self, objects: &[Examined]) -> Units {
        let (mut units, fault) = (Units::new(), rows_may_have_moved("a partition was renamed or dropped"));
        for (index, object) in objects.iter().enumerate().filter(|(_, object)| object.change.unit_depth.is_some()) {
            for key in &object.footprint.gone.directories {
                units.insert(object.change.unit_of(key).unwrap_or(key).to_owned(), (index, fault.clone()));
            }
            if object.footprint.gone.may_have_more_rows {
                let mut deferral = object.deferral(fault.clone());
                deferral.unit = Some(String::new());
                self.deferrals.add(deferral);
            }
        }
        units
    }

    /// A listing can show a file that is then deleted, and on a later page the one that replaces it. No version of the
    /// table had both, so a directory that was being written has to keep all its files until it is listed again.
    async fn list_busy_directories(&self, objects: &mut [Examined], units: &mut Units) -> Result<()> {
        let (pair, directories) = (self.context.pair, self.witness.busy_directories());
        let placed = directories.iter().filter_map(|key| Some((key, enclosing(&self.trees.places, key)?)));
        let placed = placed.filter(|(key, ((_, index), _))| {
            !self.deferrals.has(objects[*index].group()) && enclosing(units, key).is_none()
        });
        let looks = each(pair.policy.parallelism, placed, async |(directory, ((place, index), below))| {
            let has_all = self.witness.still_has_all(&pair.primary.home.storage, directory, place.primary.join(below));
            Ok((directory, place, *index, has_all.await.isolate()?))
        });
        for (directory, place, index, has_all) in looks.await? {
            match has_all {
                Ok(true) => {}
                Ok(false) => self.lost(objects, units, directory, (place, index)),
                Err(fault) => self.deferrals.add(objects[index].deferral(fault)),
            }
        }
        Ok(())
    }

    /// The directory lies in `place`, which is the outermost tree of the object at `index`.
    fn lost(&self, objects: &mut [Examined], units: &mut Units, directory: &str, (place, index): (&Place, usize)) {
        let uri = place.primary.join(&directory[place.tree.key.len()..]);
        let (fault, group) =
            (rows_may_have_moved(&format!("a file in {uri} was removed or replaced")), objects[index].group());
        if let Some(unit) = objects[index].change.unit_of(directory) {
            units.entry(unit.to_owned()).or_insert((index, fault));
        } else if enclosing(units, directory).is_none() && !self.deferrals.has(group) {
            let reader = &mut objects[self.trees.owner(directory).map_or(index, |(owner, _)| owner)];
            reader.matched.defer_for_loss(fault.clone());
            self.deferrals.add(Deferral::new(group, Some(&reader.change.label()), fault));
        }
    }
}
