//! Takes a load through its stages, and records each in the journal.

mod tears;

use super::trash::Bin;
use super::{Bins, Load};
use crate::catalog::CONNECTIONS;
use crate::clock;
use crate::fault::Result;
use crate::formats::{self, PublishedLast};
use crate::replication::dump::journal::{JOURNAL, Journal, Stage, Standing};
use crate::replication::dump::{Action, ObjectChange};
use crate::replication::inventory::{Class, Inventory};
use crate::tasks::each;
use std::collections::BTreeSet;

impl Load<'_> {
    pub(super) async fn begin_journal(&self, given_up: bool) -> Result<Journal> {
        let standing =
            |change: &ObjectChange| (change.number, Standing { name: change.present.clone(), ..Standing::default() });
        let (began, objects) = (clock::now(), self.undeferred().map(standing).collect());
        let mut journal = Journal {
            stage: Stage::Keep,
            began,
            objects,
            given_up,
            deferrals: Vec::new(),
            shortfalls: Default::default(),
        };
        self.record(&mut journal, Stage::Keep).await.map(|()| journal)
    }

    async fn record(&self, journal: &mut Journal, stage: Stage) -> Result<()> {
        (journal.stage, journal.deferrals, journal.shortfalls) =
            (stage, self.deferrals.all(), self.shortfalls.borrow().clone());
        self.lease.check()?;
        self.directory.save(JOURNAL, journal).await
    }

    pub(super) async fn commit(&self, mut journal: Journal) -> Result<Inventory> {
        let bin = |quarantine| Bin::new(&self.target.standby.home, quarantine, self.number, journal.began);
        let bins = &Bins { trash: bin(self.excludes_unprotected().await?), quarantine: bin(true) };
        self.target.progress.begin("Publishing", journal.objects.len() as u64, 0, 0);
        loop {
            let next = match journal.stage {
                Stage::Keep => {
                    self.for_each(&mut journal, CONNECTIONS, async |change, _| {
                        self.try_replacement(change).await?;
                        self.keep_definitions(change, bins).await
                    })
                    .await?;
                    Stage::Clear
                }
                Stage::Clear => {
                    let wanted = &self.wanted_names();
                    for depth in self.depths().into_iter().rev() {
                        let clear = async |change: &ObjectChange, standing: &mut _| {
                            if change.depth == depth { self.clear(change, standing, wanted).await } else { Ok(()) }
                        };
                        self.for_each(&mut journal, 1, clear).await?;
                    }
                    Stage::Reshape
                }
                Stage::Reshape => self.reshape_all(&mut journal, false).await.map(|()| Stage::Publish)?,
                Stage::Publish => {
                    let held = self.held();
                    self.publish(bins).await?;
                    self.note_swaps(&held, bins).await?;
                    self.reshape_all(&mut journal, true).await.map(|()| Stage::Define)?
                }
                Stage::Define => self.define_all(&mut journal).await.map(|()| Stage::Settle)?,
                Stage::Settle => {
                    let held = self.held();
                    let inventory = self.settle(&journal, bins).await?;
                    self.note_removals(&held).await?;
                    if self.resumed {
                        bins.trash.renew().await?;
                    }
                    return Ok(inventory);
                }
            };
            // A stage that has nothing to do can be repeated at any time.
            if self.has_work(journal.stage) {
                self.record(&mut journal, next).await?;
            }
            journal.stage = next;
        }
    }

    /// A table that is excluded because it is broken at the primary may have its last good copy here, which must not expire.
    async fn excludes_unprotected(&self) -> Result<bool> {
        let is_excluded = |change: &&ObjectChange| {
            (change.action, change.next.class) == (Action::Drop, Class::Table)
                && !self.target.policy.scope.contains(&change.next.name)
        };
        let excluded: Vec<_> = self.manifest.objects.iter().filter(is_excluded).collect();
        if excluded.is_empty() {
            return Ok(false);
        }
        let unprotected = self.target.standby.home.read_record().await?.and_then(|record| record.position.unprotected);
        Ok(unprotected.is_some_and(|all| excluded.iter().any(|change| all.may_include(&change.label()))))
    }

    fn has_work(&self, stage: Stage) -> bool {
        let only_adds = self.manifest.objects.iter().all(|change| {
            matches!(change.action, Action::Create | Action::Keep) && !change.trashes && !change.quarantines
        });
        !only_adds || stage == Stage::Define || (stage == Stage::Publish && !self.manifest.staged.is_empty())
    }

    /// An Iceberg or Delta table's definition points at its metadata, so it changes after that is published.
    async fn reshape_all(&self, journal: &mut Journal, pointers: bool) -> Result<()> {
        let reshape = async |change: &ObjectChange, standing: &mut _| {
            let last = change.wanted.as_ref().and_then(|wanted| Some(formats::of(wanted.table()?).published_last()));
            if (last == Some(PublishedLast::Definition)) == pointers {
                self.reshape(change, standing).await
            } else {
                Ok(())
            }
        };
        self.for_each(journal, CONNECTIONS, reshape).await
    }

    fn depths(&self) -> BTreeSet<usize> {
        self.manifest.objects.iter().map(|change| change.depth).collect()
    }

    async fn define_all(&self, journal: &mut Journal) -> Result<()> {
        for depth in self.depths() {
            let define = async |change: &ObjectChange, _: &mut _| {
                if change.depth == depth {
                    self.define(change).await?;
                    self.target.progress.update(|status| status.tables_done += 1);
                }
                Ok(())
            };
            self.for_each(journal, CONNECTIONS, define).await?;
        }
        let read = self.read_back_new().await?;
        let conclude = async |change: &ObjectChange, standing: &mut _| {
            self.conclude(change, standing, read.get(&change.number)).await
        };
        self.for_each(journal, CONNECTIONS, conclude).await?;
        let standings = self
            .manifest
            .objects
            .iter()
            .filter_map(|c| Some((c.next.class, journal.objects.get(&c.number)?.name.clone()?)));
        let taken: BTreeSet<_> = standings.collect();
        for change in self.manifest.objects.iter().filter(|change| self.deferrals.has(change.group)) {
            if let Some(standing) =
                journal.objects.get_mut(&change.number).filter(|standing| standing.outcome.is_none())
            {
                let is_taken = taken.contains(&(change.next.class, change.next.name.clone()));
                standing.outcome = self.salvage(change, standing, is_taken).await?;
            }
        }
        Ok(())
    }

    /// Works on each object whose group is not held, and holds the group if that fails.
    async fn for_each(
        &self,
        journal: &mut Journal,
        width: usize,
        work: impl AsyncFn(&ObjectChange, &mut Standing) -> Result<()>,
    ) -> Result<()> {
        let (work, objects) = (&work, &self.manifest.objects);
        let standings = journal.objects.iter_mut().filter_map(|(number, standing)| {
            Some((&objects[objects.binary_search_by_key(number, |change| change.number).ok()?], standing))
        });
        let done = each(width, standings, |(change, standing)| async move {
            self.lease.check()?;
            if !self.deferrals.has(change.group) {
                self.deferrals.absorb(change.group, Some(&change.label()), work(change, standing).await)?;
            }
            Ok(())
        });
        done.await.map(drop)
    }
}
