//! The notification log, whose events are kept as what they would tell.

use crate::catalog::events::{Hint, NameEvent};
use std::collections::BTreeMap;

const EVENTS_PER_CALL: usize = 500;

struct Event {
    /// The end of a transaction names none.
    database: Option<String>,
    hints: Vec<Hint>,
    name: Option<NameEvent>,
}

#[derive(Default)]
pub struct Log {
    pub is_on: bool,
    last: i64,
    events: BTreeMap<i64, Event>,
}

impl Log {
    pub(super) fn add(&mut self, database: Option<&str>, hints: Vec<Hint>, name: Option<NameEvent>) {
        if self.is_on {
            self.last += 1;
            self.events.insert(self.last, Event { database: database.map(str::to_owned), hints, name });
        }
    }

    pub(super) fn hint(&mut self, database: &str, hint: Hint) {
        self.add(Some(database), vec![hint], None);
    }

    pub fn expire(&mut self) {
        self.events.clear();
    }

    pub fn last_id(&self) -> Option<i64> {
        Some(self.last).filter(|id| *id > 0)
    }

    /// It gives `None` at a gap.
    fn between(&self, database: &str, after: i64, until: i64) -> Option<impl Iterator<Item = &Event>> {
        let events: Vec<_> = (after + 1..=until).map(|id| self.events.get(&id)).collect::<Option<_>>()?;
        Some(events.into_iter().filter(move |event| event.database.as_ref().is_none_or(|name| name == database)))
    }

    pub(super) fn hints_after(&self, database: &str, after: i64) -> Option<(Vec<Hint>, i64)> {
        let until = Some(self.last.min(after + EVENTS_PER_CALL as i64)).filter(|until| *until > after)?;
        Some((self.between(database, after, until)?.flat_map(|event| event.hints.clone()).collect(), until))
    }

    pub(super) fn name_events(&self, database: &str, after: i64, until: i64) -> Option<Vec<NameEvent>> {
        let events = self.between(database, after, until).filter(|_| after <= until)?;
        Some(events.filter_map(|event| event.name.clone()).collect())
    }
}
