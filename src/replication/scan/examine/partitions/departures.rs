//! Notices the partitions that go between the glance and the reading of their table.

use super::read::{LivePartition, Presence};
use crate::fault::Result;
use crate::replication::scan::context::Context;
use crate::replication::scan::examine::examined::Examined;
use crate::replication::scan::glance::{Names, rows_may_have_moved};

/// A partition that claims to be this much older than a glance which lacks it has been renamed, whatever the clocks.
const CLOCK_SLACK_SECONDS: i64 = 60;

pub struct Departures {
    /// The partitions that the glance saw.
    seen: Names,
    /// Those that the table's list lacked.
    unlisted: Names,
    /// Those that the standby has, and that stay there for now.
    kept: Vec<String>,
    glanced_at: i64,
    has_renamed: bool,
}

fn refuse<T>(object: &mut Examined) -> Result<T> {
    let fault = rows_may_have_moved("a partition was renamed or dropped");
    object.matched.defer_for_loss(fault.clone());
    Err(fault)
}

impl Departures {
    /// `names` are all that the primary has now. Only a plain table can lose a partition and go on, so no other has any.
    pub async fn watch(context: &Context<'_>, object: &mut Examined, names: &[String]) -> Result<Option<Self>> {
        let Some(glance) = context.glance.as_ref().filter(|_| object.matched.primary().is_some()) else {
            return Ok(None);
        };
        let Some(seen) = glance.partitions(&context.shards, object.name()).await? else { return Ok(None) };
        let unlisted = seen.without(&Names::of(names));
        if object.is_plain() && context.pair.policy.copies_files {
            let glanced_at = glance.as_of.0.as_second();
            return Ok(Some(Self { seen, unlisted, kept: Vec::new(), glanced_at, has_renamed: false }));
        }
        if unlisted.is_empty() { Ok(None) } else { refuse(object) }
    }

    /// `was_listed` says that the primary was thought to have it. `directory` is the key of the one that it has.
    pub fn meet(
        &mut self,
        object: &mut Examined,
        live: &LivePartition,
        was_listed: bool,
        directory: Option<&String>,
    ) -> Result<()> {
        match &live.presence {
            Presence::OnlyStandby(_) if was_listed || self.seen.has(&live.name) => {
                let Some(directory) = directory else { return refuse(object) };
                object.footprint.gone.directories.push(directory.clone());
                self.kept.push(live.name.clone());
                // It may have just got a name that is not in the list, and lie in another directory than the standby's.
                object.footprint.gone.may_have_more_rows |= was_listed;
            }
            Presence::OnlyPrimary(source) if !self.seen.has(&live.name) => {
                self.has_renamed |= (1..self.glanced_at - CLOCK_SLACK_SECONDS).contains(&source.create_time);
            }
            _ => {}
        }
        Ok(())
    }

    /// The primary did not have the `unread` ones when it was asked for them.
    pub async fn finish(self, context: &Context<'_>, object: &mut Examined, unread: &[String]) -> Result<()> {
        // The standby would show the rows under both names.
        if self.has_renamed && !self.kept.is_empty() {
            return refuse(object);
        }
        let unread = Names::of(unread.iter().filter(|name| self.seen.has(name)));
        let lost = Names::from_iter([self.unlisted, unread]).without(&Names::of(&self.kept));
        if let Some(glance) = context.glance.as_ref().filter(|_| !lost.is_empty()) {
            // One that a cycle on events has dropped since is in the trash.
            let replicated = glance.replicated_partitions(&context.shards, object.name()).await?;
            object.footprint.gone.may_have_more_rows |= !lost.without(&replicated).is_empty();
        }
        Ok(())
    }
}
