//! The ReplicationPolicy controller: observe, decide, write status, tidy up.

mod decide;
mod ending;
mod failovers;
pub mod metrics;
mod sharing;
#[cfg(test)]
mod tests;
mod totals;

use super::Error;
use super::control::{self, AFTER_ERROR, Context, Running, Scope};
use super::failover;
use super::jobs::{Jobs, Owner, Worker};
use super::metrics::Cache;
use super::resource::Live;
use crate::api::policy::{APPROVE, ReplicationPolicy, ReplicationPolicySpec, SYNC_NOW};
use crate::api::policy_status::{PolicyStatus, Request, Task};
use crate::steps::{self, step, step::Step};
use crate::worker::Sighting;
use decide::{Heard, Policy, Timing, decide};
use failovers::Failovers;
use kube::api::ListParams;
use kube::core::DeserializeGuard;
use kube::runtime::controller::{Action, Controller};
use kube::runtime::reflector::ObjectRef;
use kube::runtime::watcher;
use kube::{Api, ResourceExt};
use std::sync::Arc;
use std::time::Duration;

/// One policy that cannot be parsed must not stop the watch of the others.
pub type Watched = DeserializeGuard<ReplicationPolicy>;

/// The Job's changes wake the controller too. Progress, and why a pod cannot start, have to be asked for.
const WHILE_RUNNING: Duration = Duration::from_secs(5);

/// There is no finalizer: deleting a policy asks nothing of the sites.
pub fn controller(context: &Arc<Context>, scope: &Scope, cache: &mut Cache<Watched>) -> Running {
    let policy_of = |request: failover::Watched| {
        let request = request.0.ok()?;
        Some(ObjectRef::new(&request.spec.policy).within(&request.namespace()?))
    };
    let controller = Controller::new(scope.api::<Watched>(&context.client), watcher::Config::default()).watches(
        scope.api(&context.client),
        watcher::Config::default(),
        policy_of,
    );
    cache.add(controller.store());
    control::run(controller, context, scope, reconcile)
}

/// A step is written to status before its Job is created, by the next pass. So after a crash at any point, a Job's
/// report is never taken to answer a request that came after the Job began.
async fn reconcile(watched: Arc<Watched>, context: Arc<Context>) -> Result<Action, Error> {
    let (client, namespace) = (&context.client, watched.namespace().unwrap_or_default());
    let Some(mut live) = Live::get::<ReplicationPolicy>(client, &namespace, &watched.name_any()).await? else {
        return Ok(Action::await_change());
    };
    let (owner, old) = (live.owner("requeen.dev/policy"), live.status::<PolicyStatus>()?);
    let requests =
        Api::<failover::Watched>::namespaced(client.clone(), &namespace).list(&ListParams::default()).await?;
    let requests: Vec<_> = requests.into_iter().filter_map(|request| request.0.ok()).collect();
    let (policy, spec) = read(&live, Failovers::of(&live.uid(), &requests));

    let jobs = Jobs::list(client, &owner).await?;
    let (worker, sharers) = ensure_worker(&context, &owner, &jobs, &policy, spec, &old).await?.unzip();
    let heard = listen(&context, worker.as_ref(), &sharers.unwrap_or_default(), &old).await;
    let decision = decide(&policy, &old, worker.as_ref(), heard, control::this_second());

    if decision.status != old && !live.write_status(&decision.status).await? {
        return Ok(Action::requeue(AFTER_ERROR));
    }
    if let Some(verdict) = &decision.event {
        live.publish(verdict).await;
    }
    let running = decision.status.running_step();
    jobs.clean_up(running.map(|step| step.job.as_str())).await?;

    Ok(match running {
        Some(_) => Action::requeue(WHILE_RUNNING),
        None => control::wake_at(decision.status.next_sync_time.map(|time| time.0)),
    })
}

/// What deciding needs, and the spec if it is valid.
fn read(live: &Live, failovers: Failovers) -> (Policy, Option<ReplicationPolicySpec>) {
    let valid = live.spec().and_then(|spec: ReplicationPolicySpec| {
        steps::check(&spec)?;
        Ok((Timing::of(&spec)?, spec))
    });
    let (timing, spec) = match valid {
        Ok((timing, spec)) => (Ok(timing), Some(spec)),
        Err(message) => (Err(message), None),
    };
    let request = Request {
        generation: live.generation(),
        sync_now: live.annotation(SYNC_NOW),
        approve: live.annotation(APPROVE),
        failover: failovers.last_ended.as_ref().map(|ended| ended.uid.clone()),
    };
    let policy = Policy { name: live.name(), revision: live.revision(), request, timing, failovers };
    (policy, spec)
}

/// The state of the running step's worker, and the addresses of a shared copy's pods. Its Job is created if there is
/// none, also after someone deleted it.
async fn ensure_worker(
    context: &Context,
    owner: &Owner,
    jobs: &Jobs,
    policy: &Policy,
    spec: Option<ReplicationPolicySpec>,
    status: &PolicyStatus,
) -> kube::Result<Option<(Worker, Vec<String>)>> {
    let (Some(running), workers) = (status.running_step(), &context.workers) else { return Ok(None) };
    let (worker, sharers) = match running.action {
        Task::Copy => jobs.observe_shared(&running.job, workers).await?.unzip(),
        // It would never end by itself.
        Task::Follow if jobs.has_other_image(&running.job, workers) => (Some(Worker::Outdated), None),
        _ => (jobs.observe(&running.job, workers).await?, None),
    };
    let worker = match (worker, spec.filter(|_| running.generation == policy.request.generation)) {
        (None | Some(Worker::Waiting(_)), None) => Worker::Outdated,
        (Some(worker), _) => worker,
        (None, Some(spec)) => {
            let count = sharing::workers(policy.timing.as_ref().map_or(1, |timing| timing.workers), status.dumped());
            let action = match running.action {
                Task::Dump => step::Action::Dump,
                Task::Copy => step::Action::Copy(step::Share { index: 0, workers: count }),
                Task::Load => step::Action::Load,
                Task::Follow => step::Action::Follow,
            };
            let mut dead_holders = jobs.dead_holders(&workers.cluster, &status.state.locks, &spec).await?;
            dead_holders
                .extend(status.cycle.iter().flat_map(|cycle| &cycle.copy_job).map(|job| workers.group(owner, job)));
            let step = Step { approve: policy.request.approve.clone(), dead_holders, ..Step::new(action, spec) };
            let job = match running.action {
                Task::Copy => workers.shared_job(owner, &running.job, step, count),
                _ => workers.job(owner, &running.job, step),
            };
            jobs.create(&job).await?
        }
    };
    Ok(Some((worker, sharers.unwrap_or_default())))
}

async fn listen(context: &Context, worker: Option<&Worker>, sharers: &[String], status: &PolicyStatus) -> Heard {
    let Some(Worker::Running { address: Some(address) }) = worker else {
        let answers = futures::future::join_all(sharers.iter().map(|address| context.progress.read(address))).await;
        let progress =
            answers.into_iter().collect::<Option<Vec<_>>>().and_then(|all| sharing::progress(status.dumped(), &all));
        return progress.map_or(Heard::Nothing, |progress| Heard::Sighting(Sighting { progress, report: None }));
    };
    match context.progress.read(address).await {
        Some(sighting) => Heard::Sighting(sighting),
        None if context.progress.is_silent(address) => Heard::LongSilence,
        None => Heard::Nothing,
    }
}
