//! Takes a request from move to move, until it ends or has to wait.

use super::ops::Op;
use super::promotion::check_metastore;
use super::protocol::{Move, Repair, next};
use super::repairs::{self, carry_out};
use super::request::Request;
use crate::api::Time;
use crate::api::failover::Hook;
use crate::api::failover_state::{FailoverPhase, FailoverState, StepTimes};
use crate::api::replication_state::Approval;
use crate::clock;
use crate::fault::{Kind, Result};
use crate::replication::cycle::locking::{Holder, interruptible};
use crate::replication::pair::{Pair, Pairing, Target};
use crate::replication::policy::Policy;
use crate::replication::progress::Progress;
use crate::site::claim::{End, Stage};
use crate::site::record::Record;
use crate::site::{Home, Site};
use jiff::Timestamp;
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use tokio::sync::OnceCell;

/// Several times what the longest failover takes; only others' writes can use them up.
const MOST_MOVES: usize = 100;

pub enum Pause {
    Ended,
    Held,
    Hook(Hook),
    Approval(Approval),
}

pub struct Run<'a> {
    pub policy: &'a Policy,
    pub request: &'a Request,
    pub home: Home,
    /// `None` for a forced request, which never calls the other site.
    pub peer: Option<Home>,
    pub holder: Holder<'a>,
    pub progress: &'a Progress,
    /// How the hook that the last run waited for has ended.
    pub hook: Option<(Hook, Result<(), String>)>,
    pub state: State,
}

#[derive(Default)]
pub struct State {
    pair: OnceCell<Arc<Pair>>,
    pub(super) drains: Cell<u32>,
    move_began: Cell<Timestamp>,
    /// The target's, as it was last read.
    pub record: RefCell<Option<Record>>,
}

impl std::ops::Deref for Run<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

/// What a record says about a request. `ended`: nothing is left to do for it.
pub fn state_of(record: Option<&Record>, name: &str, ended: bool) -> FailoverState {
    use FailoverPhase as Phase;
    let claim = record.and_then(|record| record.claim.as_ref()).filter(|claim| claim.name == name);
    let (phase, details) = match (record.and_then(|record| record.past(name)), claim) {
        (Some(past), _) => match (past.end, ended) {
            (End::Committed, false) => (Phase::Promoting, Some(&past.details)),
            (End::Committed, true) => (Phase::Completed, Some(&past.details)),
            (_, false) => (Phase::RollingBack, Some(&past.details)),
            (End::Aborted, true) => (Phase::RolledBack, Some(&past.details)),
            (End::Failed, true) => (Phase::Failed, Some(&past.details)),
        },
        (None, Some(claim)) => match claim.stage {
            Stage::Ready { .. } => (Phase::FailoverReady, Some(&claim.details)),
            Stage::Claimed | Stage::CaughtUp if !claim.forced => (Phase::Fencing, Some(&claim.details)),
            _ => (Phase::Draining, Some(&claim.details)),
        },
        (None, None) => (Phase::Pending, None),
    };
    let details = details.cloned().unwrap_or_default();
    let failover_ready = details.metadata_location.is_some()
        && matches!(phase, Phase::FailoverReady | Phase::Promoting | Phase::Completed);
    FailoverState { request: name.to_owned(), phase, failover_ready, ..details }
}

pub fn unpaired(site: &Home) -> crate::fault::Fault {
    Kind::NotReady.because(format!(
        "site {} has no record of this policy; check its replicationDir, or let a cycle finish first",
        site.name()
    ))
}

impl Run<'_> {
    pub async fn go(&self) -> Result<Pause> {
        let mut peer_home = self.peer.as_ref();
        for _ in 0..MOST_MOVES {
            let (record, peer) = self.or_stop(self.read(peer_home)).await?;
            self.move_began.set(clock::now());
            let pause = match next(&self.request.intent, &record, peer.as_ref()) {
                Move::Refuse(fault) => return Err(fault),
                Move::Write(op @ Op::Close { .. }) => self.write(&op, "RollBack", |_| ()).await.map(|()| None)?,
                Move::Write(op) => repairs::write(&self.home, &op, |_| ()).await.map(|_| None)?,
                Move::Fence(op) => match peer_home {
                    Some(primary) => repairs::write(primary, &op, |_| ()).await.map(|_| None)?,
                    None => None,
                },
                Move::Repair { at_target, repair } => {
                    let (own, other) = (Some((&self.home, &record)), peer_home.zip(peer.as_ref()));
                    let (Some(own), other) = (if at_target { (own, other) } else { (other, own) }) else { continue };
                    match self.or_stop(carry_out(self.policy, repair, own, other)).await {
                        // The promotion stands, and the first cycle that reaches the old primary tells it.
                        Err(fault) if fault.kind == Kind::Unavailable && !at_target && self.has_committed(&record) => {
                            tracing::warn!("the old primary is not a standby yet: {fault}");
                            peer_home = None;
                        }
                        result => result?,
                    }
                    self.time_repair(repair, &record).await.map(|()| None)?
                }
                Move::CatchUp => self.catch_up().await?,
                Move::Silence => self.silence().await?,
                Move::Drain => self.drain(&record).await?,
                Move::Settle => self.settle(&record).await?,
                Move::Check(ready) => self.check(&record, ready).await?,
                Move::Hook(hook) if self.hook_result(hook) == Some(&Ok(())) => {
                    repairs::write(&self.home, &Op::HookRan { name: self.name().to_owned() }, |_| ())
                        .await
                        .map(|_| None)?
                }
                Move::Hook(hook) => Some(Pause::Hook(hook)),
                Move::Hold => Some(Pause::Held),
                Move::LookAgain => None,
                Move::Done => Some(Pause::Ended),
            };
            if let Some(pause) = pause {
                return Ok(pause);
            }
        }
        Err(Kind::RecordConflict
            .because("the site records keep changing, or do not fit each other; `requeen status` shows them"))
    }

    /// The other site is not needed to abort, nor once the request has committed.
    async fn read(&self, peer: Option<&Home>) -> Result<(Record, Option<Record>)> {
        let record = self.home.read_record().await?.ok_or_else(|| unpaired(&self.home))?;
        if record.site != self.home.name() {
            return Err(Kind::RecordConflict.because(format!(
                "site {}: its replicationDir has the record of site {}",
                self.home.name(),
                record.site
            )));
        }
        self.record.replace(Some(record.clone()));
        let phase = state_of(Some(&record), self.name(), false).phase;
        self.progress.update(|status| status.failover_phase = Some(phase));
        let aborts = self.request.intent.abort && record.claim.as_ref().is_some_and(|claim| claim.name == self.name());
        let Some(peer) = peer.filter(|_| !aborts) else { return Ok((record, None)) };
        let theirs = peer
            .read_record()
            .await
            .and_then(|theirs| theirs.filter(|theirs| theirs.pair_id == record.pair_id).ok_or_else(|| unpaired(peer)));
        match theirs {
            Err(_) if self.has_committed(&record) => Ok((record, None)),
            theirs => Ok((record, Some(theirs?))),
        }
    }

    fn has_committed(&self, record: &Record) -> bool {
        record.past(self.name()).is_some_and(|past| past.end == End::Committed)
    }

    pub(super) fn name(&self) -> &str {
        &self.request.intent.name
    }

    pub(super) fn hook_result(&self, hook: Hook) -> Option<&Result<(), String>> {
        self.hook.as_ref().filter(|(ran, _)| *ran == hook).map(|(_, result)| result)
    }

    pub(super) async fn or_stop<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        interruptible(self.holder.stop, work).await
    }

    /// Both sites, in the roles that they have before the commit.
    pub(super) async fn pair(&self) -> Result<&Pair> {
        let connect = async || {
            let mut homes = [self.home.clone(), self.peer.clone().ok_or_else(|| unpaired(&self.home))?];
            homes.sort_by(|first, second| first.name().cmp(second.name()));
            match self.or_stop(Pair::connect(self.policy, homes, Pairing::Look, self.progress)).await? {
                (_, Some(approval)) => {
                    Err(Kind::NotReady.because(format!("{}; abort this request, and run a cycle", approval.reason)))
                }
                (pair, None) if pair.standby.name() == self.home.name() => Ok(pair),
                _ => Err(Kind::RecordConflict.because("the roles have just changed; run the request again")),
            }
        };
        Ok(self.pair.get_or_try_init(connect).await?)
    }

    pub(super) async fn target(&self) -> Result<Target> {
        let standby = self.or_stop(Site::connect(self.home.clone())).await?;
        self.record.borrow().iter().try_for_each(|record| check_metastore(&standby, record))?;
        // No cycle may follow for a long time, and nothing may keep a surviving site from being promoted.
        if let Err(fault) = standby.home.make_private().await {
            tracing::warn!("other users may be able to read the trash: {fault}");
        }
        Ok(Target { policy: self.policy.clone(), standby, progress: self.progress.clone() })
    }

    /// Writes `op` at the target, with the times of the step that led to it.
    pub(super) async fn write(&self, op: &Op, step: &str, note: impl Fn(&mut FailoverState)) -> Result<()> {
        let note = |record: &mut Record| {
            record.details(self.name(), |details| {
                note(details);
                self.time(details, step);
            });
        };
        repairs::write(&self.home, op, note).await.map(drop)
    }

    fn time(&self, details: &mut FailoverState, step: &str) {
        let earlier = details.steps.iter().position(|times| times.name == step).map(|at| details.steps.remove(at));
        let start_time = earlier.map_or(Time(self.move_began.get()), |earlier| earlier.start_time);
        details.steps.push(StepTimes { name: step.to_owned(), start_time, completion_time: Time(clock::now()) });
    }

    async fn time_repair(&self, repair: Repair, record: &Record) -> Result<()> {
        // A request keeps its times once it has ended long ago, or the other site has been given a copy of them.
        if repair != Repair::Promote || record.history.last().is_none_or(|past| past.name != self.name()) {
            return Ok(());
        }
        let timed = self.home.record.update(|record| {
            let mut record = record.ok_or_else(|| unpaired(&self.home))?;
            record.details(self.name(), |details| self.time(details, "Promote"));
            Ok(record)
        });
        timed.await.map(drop)
    }
}
