//! The one reconcile loop: read, observe, decide, write status, publish Events, tidy up.

use super::context::{Context, Scope};
use super::decision::{Decision, Then};
use super::jobs::{Jobs, WORKER_SELECTOR};
use super::kind::{Kind, Watched, Workplace, this_second};
use super::metrics::Cache;
use super::resource::Live;
use super::{API_TIMEOUT, Error};
use futures::future::{LocalBoxFuture, join_all};
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use k8s_openapi::api::batch::v1::Job;
use kube::ResourceExt;
use kube::runtime::controller::{self, Action, Controller};
use kube::runtime::watcher;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

const AFTER_ERROR: Duration = Duration::from_secs(10);
/// Timers stand still while a machine is suspended, so the clock is read again at least this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(600);

/// One kind's controllers, of which each scope has one, and the resources that they have seen.
pub fn controllers<K: Kind>(context: &Arc<Context>, scopes: &[Scope]) -> (LocalBoxFuture<'static, ()>, Box<dyn Cache>) {
    let start = |scope: &Scope| {
        let controller = Controller::new(scope.api::<Watched<K>>(&context.client), watcher::Config::default());
        let controller = K::watch(controller, &context.client, scope)
            .owns(scope.api::<Job>(&context.client), watcher::Config::default().labels(WORKER_SELECTOR));
        (controller.store(), run(controller, context.clone()))
    };
    let (stores, running): (Vec<_>, Vec<_>) = scopes.iter().map(start).unzip();
    (join_all(running).map(drop).boxed_local(), Box::new(stores))
}

/// Reconciles only while this replica leads.
fn run<K: Kind>(controller: Controller<Watched<K>>, context: Arc<Context>) -> impl Future<Output = ()> {
    let as_leader = |watched: Arc<Watched<K>>, context: Arc<Context>| async move {
        let pass = tokio::time::timeout(API_TIMEOUT, reconcile::<K>(&watched, &context));
        context.tenure.during(pass).await.unwrap_or(Ok(Ok(Action::await_change())))?
    };
    let results = controller
        .with_config(controller::Config::default().concurrency(16))
        .reconcile_all_on(context.tenure.beginnings())
        .graceful_shutdown_on(context.stop.clone().cancelled_owned())
        .run(as_leader, |_, _: &Error, _| Action::requeue(AFTER_ERROR), context.clone());
    results.for_each(move |result| {
        match result {
            Ok(_) | Err(controller::Error::ObjectNotFound(_)) => return std::future::ready(()),
            Err(controller::Error::ReconcilerFailed(error, resource)) => tracing::warn!(%resource, "{error}"),
            Err(controller::Error::QueueError(error)) => tracing::warn!("cannot watch resources and Jobs: {error}"),
            Err(error) => tracing::warn!("{error}"),
        }
        context.errors.fetch_add(1, Ordering::Relaxed);
        std::future::ready(())
    })
}

/// A step is written to status before its Job is created, by the next pass. So after a crash at any point, a Job's
/// report is never taken to answer a request that came after the Job began.
async fn reconcile<K: Kind>(watched: &Watched<K>, context: &Context) -> Result<Action, Error> {
    let (client, namespace) = (&context.client, watched.namespace().unwrap_or_default());
    let Some(mut live) = Live::get::<K>(client, &namespace, &watched.name_any()).await? else {
        return Ok(Action::await_change());
    };
    let (owner, old) = (&live.owner(K::NAME_LABEL), live.status::<K::Status>()?);
    let desired = K::read(client, &live).await?;
    let jobs = &Jobs::list(client, owner).await?;
    let observed = K::observe(&Workplace { context, owner, jobs }, &desired, &old).await?;

    let Decision { status, events, then } = K::decide(&desired, &old, observed, this_second());

    if status != old && !live.write_status(&status).await? {
        return Ok(Action::requeue(AFTER_ERROR));
    }
    for verdict in &events {
        live.publish(verdict).await;
    }
    if let Then::Stop { job, .. } = &then {
        jobs.stop(job).await?;
    }
    Ok(match then {
        Then::Run { job, look_again } | Then::Stop { job, look_again } => {
            jobs.clean_up(Some(&job)).await?;
            Action::requeue(look_again)
        }
        Then::Rest { until } => {
            jobs.clean_up(None).await?;
            wake_at(until)
        }
    })
}

fn wake_at(time: Option<Timestamp>) -> Action {
    time.map_or_else(Action::await_change, |time| {
        let left = Duration::try_from(Timestamp::now().duration_until(time)).unwrap_or_default();
        Action::requeue(left.min(LONGEST_SLEEP))
    })
}
