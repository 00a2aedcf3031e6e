//! The FailoverRequest controller: observe, decide, write status, tidy up.

mod decide;
mod ending;
mod job;
pub mod metrics;
mod request;
#[cfg(test)]
mod tests;

use super::Error;
use super::control::{self, AFTER_ERROR, Context, Running, Scope};
use super::jobs::{Jobs, Owner, Worker};
use super::metrics::Cache;
use super::resource::Live;
use crate::api::failover::{FailoverRequest, FailoverRequestSpec};
use crate::api::failover_status::FailoverStatus;
use crate::api::policy::{APPROVE, ReplicationPolicy, ReplicationPolicySpec};
use crate::steps;
use decide::decide;
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use kube::core::DeserializeGuard;
use kube::runtime::controller::{Action, Controller};
use kube::runtime::reflector::ObjectRef;
use kube::runtime::watcher;
use request::{Policy, Request};
use std::sync::Arc;
use std::time::Duration;

pub type Watched = DeserializeGuard<FailoverRequest>;

/// A container's end shows in its pod a second or two before its Job changes, and the primary may be fenced.
const WHILE_RUNNING: Duration = Duration::from_secs(1);
/// A Job that cannot start may wait for days.
const WHILE_BLOCKED: Duration = Duration::from_secs(5);
/// How long a Job waits for the pod of a stopped one, which on a lost node never ends.
const HANDOVER: SignedDuration = SignedDuration::from_secs(45);

/// There is no finalizer: deleting a request asks nothing of the sites, which may be gone.
pub fn controller(context: &Arc<Context>, scope: &Scope, cache: &mut Cache<Watched>) -> Running {
    let controller = Controller::new(scope.api::<Watched>(&context.client), watcher::Config::default());
    let requests = controller.store();
    cache.add(requests.clone());
    let waiting_for = move |policy: DeserializeGuard<ReplicationPolicy>| {
        let is_open = |request: &FailoverRequest| {
            (request.namespace(), &request.spec.policy) == (policy.namespace(), &policy.name_any())
                && request.status.as_ref().is_none_or(|status| status.completion_time.is_none())
        };
        let open = requests.state().into_iter().filter(|request| request.0.as_ref().is_ok_and(is_open));
        open.map(|request| ObjectRef::from_obj(&*request)).collect::<Vec<_>>()
    };
    let controller = controller.watches(scope.api(&context.client), watcher::Config::default(), waiting_for);
    control::run(controller, context, scope, reconcile)
}

/// As for a policy, a Job is written to status before the next pass creates it.
async fn reconcile(watched: Arc<Watched>, context: Arc<Context>) -> Result<Action, Error> {
    let (client, namespace) = (&context.client, watched.namespace().unwrap_or_default());
    let Some(mut live) = Live::get::<FailoverRequest>(client, &namespace, &watched.name_any()).await? else {
        return Ok(Action::await_change());
    };
    let (owner, old) = (live.owner("requeen.dev/failover"), live.status::<FailoverStatus>()?);
    let request = read(&context, &namespace, &live).await?;

    let jobs = Jobs::list(client, &owner).await?;
    let worker = ensure_worker(&context, &owner, &jobs, &request, &old).await?;
    let progress = match (&worker, old.notes.awaited_hook) {
        (Some(Worker::Running { address: Some(address) }), None) => context.progress.read(address).await,
        _ => None,
    };
    let decision = decide(&request, &old, worker.as_ref(), progress, control::this_second());

    if decision.status != old && !live.write_status(&decision.status).await? {
        return Ok(Action::requeue(AFTER_ERROR));
    }
    if let Some(verdict) = &decision.event {
        live.publish(verdict).await;
    }
    let notes = decision.status.notes;
    jobs.clean_up(notes.job.as_ref().map(|job| job.name.as_str())).await?;

    Ok(match (notes.job, worker) {
        (Some(_), Some(Worker::Waiting(Some(_)))) => Action::requeue(WHILE_BLOCKED),
        (Some(_), _) => Action::requeue(WHILE_RUNNING),
        (None, _) => control::wake_at(notes.retry_time.map(|time| time.0)),
    })
}

async fn read(context: &Context, namespace: &str, live: &Live) -> Result<Request, Error> {
    let spec = live.spec::<FailoverRequestSpec>().and_then(|spec| spec.hook_timeout().map(|_| spec));
    let policy = match &spec {
        Ok(spec) => Live::get::<ReplicationPolicy>(&context.client, namespace, &spec.policy).await?,
        Err(_) => None,
    };
    let read_policy = |policy: &Live| -> Result<Policy, Error> {
        Ok(Policy {
            uid: policy.uid(),
            generation: policy.generation(),
            spec: policy.spec().and_then(|spec: ReplicationPolicySpec| steps::check(&spec).map(|()| spec)),
            status: policy.status()?,
        })
    };
    Ok(Request {
        name: live.name(),
        revision: live.revision(),
        generation: live.generation(),
        approve: live.annotation(APPROVE).or_else(|| policy.as_ref()?.annotation(APPROVE)),
        policy: policy.as_ref().map(read_policy).transpose()?,
        spec,
    })
}

/// The state of the running Job. It is created if there is none, also after someone deleted it.
async fn ensure_worker(
    context: &Context,
    owner: &Owner,
    jobs: &Jobs,
    request: &Request,
    status: &FailoverStatus,
) -> kube::Result<Option<Worker>> {
    let Some(running) = &status.notes.job else { return Ok(None) };
    let current = request.specs().filter(|_| request.has_specs_of(&status.notes.inputs));
    Ok(Some(match (jobs.observe(&running.name, &context.workers).await?, current) {
        (None | Some(Worker::Waiting(_)), None) => Worker::Outdated,
        (Some(worker), _) => worker,
        // A stopped step gives up its lock, and a stopped fence hook must not outlast `unfence`.
        (None, Some(_)) if jobs.has_busy_pod() && Timestamp::now().duration_since(running.start_time.0) < HANDOVER => {
            Worker::Waiting(None)
        }
        (None, Some((spec, policy))) => {
            let (workers, blueprint) = (&context.workers, job::Blueprint { name: &request.name, spec, policy });
            let job = match status.notes.awaited_hook.and_then(|hook| blueprint.hook(hook)) {
                Some(hook) => hook.build(owner, &running.name),
                None => {
                    let mut step = blueprint.step(status);
                    step.dead_holders = jobs.dead_holders(&workers.cluster, &status.locks, policy).await?;
                    workers.job(owner, &running.name, step)
                }
            };
            jobs.create(&job).await?
        }
    }))
}
