//! Decides what becomes of one object's definition and write ids. Pure.

use super::item::Item;
use crate::api::replication_state::Changes;
use crate::catalog::Dialect;
use crate::fault::{Kind, Result};
use crate::replication::definition::{Definition, Fit, Verdict, needs_recreating};
use crate::replication::dump::Action;
use crate::replication::inventory::Class;

impl Item {
    /// For an object that the primary no longer has in scope.
    pub fn decide_drop(&mut self) {
        self.change.action = Action::Drop;
        let Some(present) = &self.present else { return };
        self.change.next.standby = present.sighting();
        let stamp = self.change.next.standby.stamp.clone();
        self.differences.add("only the standby has it".into(), "");
        match &self.known {
            Some(known) if known.standby.stamp.same_shape(&stamp) => {}
            Some(_) => self.foreign.add("its definition was changed".into(), &stamp.meta.version),
            None => self.foreign.add("only the standby has it".into(), &stamp.meta.version),
        }
        self.count();
    }

    /// `wanted` is the definition after the migration rule.
    pub fn decide(&mut self, wanted: &Definition, standby: &Dialect) -> Result<()> {
        if self.is_transactional() && self.views[0].is_none() {
            return Err(Kind::Refused.because("the metastore reports no write ids"));
        }
        self.change.action = self.action(wanted, standby);
        if let [Some(source), present] = &self.views {
            let fresh = matches!(self.change.action, Action::Create | Action::Replace);
            let from = present.as_ref().filter(|_| !fresh).map_or(0, |view| view.mark);
            self.change.next.write_id = source.mark;
            self.change.advance_from = (from < source.mark).then_some(from);
            if !fresh && from < source.mark {
                self.differences
                    .add(format!("its write id is {from} at the standby, and should be {}", source.mark), "");
            }
        }
        self.count();
        Ok(())
    }

    fn action(&mut self, wanted: &Definition, standby: &Dialect) -> Action {
        let Some(present) = &self.present else {
            self.differences.add("the standby lacks it".into(), "");
            return Action::Create;
        };
        let next = &mut self.change.next;
        next.standby = present.sighting();
        let fit = wanted.fit(&present.definition);
        let known = self.known.as_ref().map(|known| (Some(&known.primary.stamp), &known.standby.stamp));
        let verdict = Verdict::new(&fit, [&next.primary.stamp, &next.standby.stamp], known);
        // An empty database that was made ready for the copy is no one's work.
        if verdict.foreign && (next.class != Class::Database || known.is_some()) {
            self.foreign.add("its definition was changed".into(), &next.standby.stamp.meta.version);
        }
        let renamed = self.change.present.as_ref().filter(|name| **name != next.name);
        let difference = match (renamed, fit) {
            (Some(name), _) => Some(format!("the standby has it as {name}")),
            (_, Fit::Differs(gap)) => Some(format!("its definition differs: {gap}")),
            (_, Fit::Covers) if verdict.write => Some("its definition has more at the standby".into()),
            _ => verdict.write.then(|| "its statistics or times differ".into()),
        };
        let tables = wanted.table().zip(present.definition.table());
        let (action, difference) = if tables.is_some_and(|(wanted, present)| needs_recreating(wanted, present)) {
            (Action::Replace, difference)
        } else if let Some(reason) = self.reason_to_replace(standby) {
            (Action::Replace, Some(reason.to_owned()))
        } else {
            (if difference.is_some() { Action::Alter } else { Action::Keep }, difference)
        };
        if let Some(difference) = difference {
            self.differences.add(difference, "");
        }
        action
    }

    fn reason_to_replace(&self, standby: &Dialect) -> Option<&'static str> {
        match &self.known {
            Some(_) if self.successor => return Some("the standby has an earlier table of this name"),
            Some(known) if known.recreate => return Some("the standby refused to alter it"),
            _ if self.loses_source => return Some("a table that it reads is replaced"),
            // It was built at this site, whose metastore knows nothing of the deletes that are replicated.
            _ if self.present.as_ref().is_some_and(|present| present.has_snapshot) => {
                return Some("its next rebuild would miss deletes");
            }
            _ => {}
        }
        let [Some(source), Some(present)] = &self.views else { return None };
        let replicated = self.known.as_ref().map_or(0, |known| known.write_id);
        // An id that was aborted here would hide a base that is later compacted up to it.
        if present.mark > source.mark.min(replicated) || !present.ids.is_clean_after(0) {
            return Some("the standby has write ids of its own");
        }
        standby
            .most_write_id_steps
            .is_some_and(|most| present.mark > 0 && source.mark - present.mark > most)
            .then_some("the standby is far behind in write ids")
    }

    fn count(&mut self) {
        let change = &mut self.change;
        let renamed = change.present.as_ref().is_some_and(|name| *name != change.next.name);
        let none = Changes::default();
        change.changes += match (change.next.class, change.action) {
            (Class::Database, _) | (_, Action::Keep) => none,
            (Class::Function, _) => Changes { functions_changed: 1, ..none },
            (_, Action::Create) => Changes { tables_created: 1, ..none },
            (_, Action::Alter) if renamed => Changes { tables_renamed: 1, ..none },
            (_, Action::Alter) => Changes { tables_altered: 1, ..none },
            (_, Action::Replace) => Changes { tables_created: 1, tables_dropped: 1, ..none },
            (_, Action::Drop) => Changes { tables_dropped: 1, ..none },
        };
    }
}
