//! What a kind of resource supplies to the reconcile loop.

use super::Error;
use super::context::{Context, Scope};
use super::decision::Decision;
use super::jobs::{Jobs, Owner};
use super::resource::Live;
use jiff::Timestamp;
use k8s_openapi::NamespaceResourceScope;
use kube::core::DeserializeGuard;
use kube::runtime::controller::Controller;
use kube::{Client, Resource};
use prometheus::Registry;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt::Debug;
use std::sync::Arc;

/// One resource that cannot be parsed must not stop the watch of the others.
pub type Watched<K> = DeserializeGuard<K>;

/// No kind has a finalizer. Deleting a resource deletes its pods, and asks nothing of the sites, which may be gone.
pub trait Kind:
    Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
    /// The label that has the resource's name on its Jobs and pods.
    const NAME_LABEL: &'static str;

    type Status: Default + PartialEq + Serialize + DeserializeOwned + Send + Sync;
    /// What the resource asks for, with what it needs to know of other resources.
    type Desired: Send + Sync;
    /// The state of its workers.
    type Observed: Send;

    /// Adds what wakes a resource, other than its own changes and those of its Jobs.
    fn watch(controller: Controller<Watched<Self>>, _: &Client, _: &Scope) -> Controller<Watched<Self>> {
        controller
    }

    fn read(client: &Client, live: &Live) -> impl Future<Output = Result<Self::Desired, Error>> + Send;

    /// Looks at the Job that `status` names, and creates it if there is none. It creates no other.
    fn observe(
        workplace: &Workplace<'_>,
        desired: &Self::Desired,
        status: &Self::Status,
    ) -> impl Future<Output = kube::Result<Self::Observed>> + Send;

    /// Does no I/O.
    fn decide(
        desired: &Self::Desired,
        status: &Self::Status,
        observed: Self::Observed,
        now: Timestamp,
    ) -> Decision<Self::Status>;

    /// Registers the kind's series for one scrape.
    fn measure(registry: &Registry, all: &[Arc<Watched<Self>>]) -> prometheus::Result<()>;
}

/// One resource's Jobs, and what it takes to make another.
pub struct Workplace<'a> {
    pub context: &'a Context,
    pub owner: &'a Owner,
    pub jobs: &'a Jobs,
}

/// Status holds whole seconds.
pub fn this_second() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_second(now.as_second()).unwrap_or(now)
}
