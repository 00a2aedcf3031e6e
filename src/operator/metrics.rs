//! A scrape. Resources' series are read off their status each time, so they are right after a restart, and vanish with
//! their resource.

use super::control::Context;
use super::{failover, forklift, policy};
use futures::FutureExt;
use kube::Resource;
use kube::runtime::reflector::Store;
use prometheus::{IntCounter, IntGauge, Opts, Registry, Result, TextEncoder};
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// One kind's resources: a store for each scope.
pub struct Cache<K: Resource<DynamicType = ()> + 'static>(Vec<Store<K>>);

impl<K: Resource<DynamicType = ()>> Default for Cache<K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Resource<DynamicType = ()> + Clone> Cache<K> {
    pub fn add(&mut self, store: Store<K>) {
        self.0.push(store);
    }

    fn all(&self) -> Vec<Arc<K>> {
        self.0.iter().flat_map(Store::state).collect()
    }

    fn is_filled(&self) -> bool {
        self.0.iter().all(|store| matches!(store.wait_until_ready().now_or_never(), Some(Ok(()))))
    }
}

#[derive(Default)]
pub struct Caches {
    pub policies: Cache<policy::Watched>,
    pub requests: Cache<failover::Watched>,
    pub forklifts: Cache<forklift::Watched>,
}

impl Caches {
    pub fn are_filled(&self) -> bool {
        self.policies.is_filled() && self.requests.is_filled() && self.forklifts.is_filled()
    }
}

/// Only the leader tells of resources, so that a sum counts none twice.
pub fn text(context: &Context, caches: &Caches) -> Result<String> {
    let (registry, is_leader) = (Registry::new(), context.tenure.holds());
    let about = Opts::new("requeen_operator_leader", "1 for the replica that acts.");
    let leader = IntGauge::with_opts(about.const_label("version", env!("CARGO_PKG_VERSION")))?;
    leader.set(is_leader.into());
    registry.register(Box::new(leader))?;
    let errors = IntCounter::new("requeen_operator_errors_total", "Watches and reconciliations that failed.")?;
    errors.inc_by(context.errors.load(Ordering::Relaxed));
    registry.register(Box::new(errors))?;
    if is_leader {
        policy::metrics::register(&registry, &caches.policies.all())?;
        failover::metrics::register(&registry, &caches.requests.all())?;
        forklift::metrics::register(&registry, &caches.forklifts.all())?;
    }
    TextEncoder::new().encode_to_string(&registry.gather())
}
