//! Copies the units that will not stand still for a whole scan, in a short cycle between its glance and the rest.
//!
//! What changes in them afterwards then costs the recovery point nothing. `docs/architecture.md` has the argument.

use super::locking::interruptible;
use super::{Cycle, CycleKind, Ending};
use crate::fault::{Outcomes, Result};
use crate::replication::dump::deferrals::Fresh;
use crate::replication::scan::Glance;
use crate::replication::scan::focus::Focus;
use crate::site::record::{Position, Record};
use std::collections::BTreeMap;
use std::sync::Arc;

const TRIES: usize = 4;

impl Cycle<'_> {
    /// Gives this cycle with a glance, if there are restless units to copy first.
    pub async fn prepared(&self, position: &Position) -> Result<Self> {
        if position.restless.is_empty() || position.pending.is_some() {
            return Ok(self.clone());
        }
        let prepare = async {
            let mut glance = interruptible(self.holder.stop, Glance::take(self.pair, position, true)).await?;
            glance.fresh = self.refresh(position, &|_| ()).await?;
            Ok(Arc::new(glance))
        };
        // The cycle itself mends damaged bookkeeping.
        Ok(Self { glance: Box::pin(prepare).await.sound()?.ok(), ..self.clone() })
    }

    /// Gives what the standby now has of the restless units. `loaded` is given the record after each load.
    ///
    /// Rows can move among them, so only those of the last try count.
    pub async fn refresh(&self, position: &Position, loaded: &dyn Fn(&Record)) -> Result<BTreeMap<String, Fresh>> {
        let focus = Focus::of_units(self.pair, &*self.pair.inventory(position).await?, &position.restless);
        let cycle = Cycle { kind: CycleKind::Sync, approve: None, focus: Some(&focus), glance: None, ..self.clone() };
        let mut fresh = BTreeMap::new();
        for _ in 0..TRIES {
            let (Ending::Loaded { left_over: false, unsettled, skips, touched }, record) = cycle.run().await? else {
                return Ok(BTreeMap::new());
            };
            loaded(&record);
            // A dump that is damaged is given up, with no word on its tables.
            let was_loaded =
                record.position.last_load.as_ref().is_some_and(|load| load.number == record.position.dumps.0);
            fresh = if was_loaded { touched.compared } else { BTreeMap::new() };
            skips.iter().filter_map(|(target, _)| target.table()).for_each(|table| drop(fresh.remove(table)));
            if !unsettled {
                break;
            }
        }
        Ok(fresh)
    }
}
