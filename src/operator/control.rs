//! How every controller runs.

use super::jobs::{ProgressReader, WORKER_SELECTOR, Workers};
use super::tenure::Tenure;
use super::{API_TIMEOUT, Error};
use futures::future::LocalBoxFuture;
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::batch::v1::Job;
use kube::runtime::controller::{self, Action, Controller};
use kube::runtime::watcher;
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use tokio_util::sync::CancellationToken;

pub const AFTER_ERROR: Duration = Duration::from_secs(10);
/// Timers stand still while a machine is suspended, so the clock is read again at least this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(600);

pub struct Context {
    pub client: Client,
    pub workers: Workers,
    pub progress: ProgressReader,
    pub tenure: Tenure,
    /// Watches and reconciliations that failed, which no status can tell of.
    pub errors: AtomicU64,
    stop: CancellationToken,
}

impl Context {
    pub fn new(client: Client, workers: Workers, tenure: Tenure, stop: CancellationToken) -> Self {
        Self { client, workers, tenure, stop, progress: Default::default(), errors: Default::default() }
    }
}

/// What one set of controllers watches. A watch covers one namespace or all.
pub enum Scope {
    Cluster,
    Namespace(String),
}

impl Scope {
    pub fn of(namespaces: BTreeSet<String>) -> Vec<Self> {
        if namespaces.is_empty() { vec![Self::Cluster] } else { namespaces.into_iter().map(Self::Namespace).collect() }
    }

    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self, client: &Client) -> Api<K> {
        match self {
            Self::Cluster => Api::all(client.clone()),
            Self::Namespace(name) => Api::namespaced(client.clone(), name),
        }
    }
}

pub type Running = LocalBoxFuture<'static, ()>;

/// Reconciles only while this replica leads. Also wakes a resource when one of its Jobs changes.
pub fn run<K, F>(
    controller: Controller<K>,
    context: &Arc<Context>,
    scope: &Scope,
    reconcile: fn(Arc<K>, Arc<Context>) -> F,
) -> Running
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + Sync + 'static,
    F: Future<Output = Result<Action, Error>> + Send + 'static,
{
    let as_leader = move |resource, context: Arc<Context>| async move {
        let pass = tokio::time::timeout(API_TIMEOUT, reconcile(resource, context.clone()));
        context.tenure.during(pass).await.unwrap_or(Ok(Ok(Action::await_change())))?
    };
    let results = controller
        .owns(scope.api::<Job>(&context.client), watcher::Config::default().labels(WORKER_SELECTOR))
        .with_config(controller::Config::default().concurrency(16))
        .reconcile_all_on(context.tenure.beginnings())
        .graceful_shutdown_on(context.stop.clone().cancelled_owned())
        .run(as_leader, |_, _: &Error, _| Action::requeue(AFTER_ERROR), context.clone());
    let context = context.clone();
    let logged = results.for_each(move |result| {
        match result {
            Ok(_) | Err(controller::Error::ObjectNotFound(_)) => return std::future::ready(()),
            Err(controller::Error::ReconcilerFailed(error, resource)) => tracing::warn!(%resource, "{error}"),
            Err(controller::Error::QueueError(error)) => tracing::warn!("cannot watch resources and Jobs: {error}"),
            Err(error) => tracing::warn!("{error}"),
        }
        context.errors.fetch_add(1, Ordering::Relaxed);
        std::future::ready(())
    });
    logged.boxed_local()
}

/// Status holds whole seconds.
pub fn this_second() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_second(now.as_second()).unwrap_or(now)
}

pub fn wake_at(time: Option<Timestamp>) -> Action {
    time.map_or_else(Action::await_change, |time| {
        let left = Duration::try_from(Timestamp::now().duration_until(time)).unwrap_or_default();
        Action::requeue(left.min(LONGEST_SLEEP))
    })
}
