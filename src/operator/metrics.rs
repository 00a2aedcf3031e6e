//! A scrape. Resources' series are read off their status each time, so they are right after a restart, and vanish with
//! their resource.

use super::context::Context;
use super::kind::{Kind, Watched};
use futures::FutureExt;
use kube::runtime::reflector::Store;
use prometheus::{IntCounter, IntGauge, Opts, Registry, Result, TextEncoder};
use std::sync::atomic::Ordering;

/// One kind's resources, as its watches have seen them.
pub trait Cache: Send + Sync {
    fn is_filled(&self) -> bool;

    fn measure(&self, registry: &Registry) -> Result<()>;
}

/// Each scope has a store.
impl<K: Kind> Cache for Vec<Store<Watched<K>>> {
    fn is_filled(&self) -> bool {
        self.iter().all(|store| matches!(store.wait_until_ready().now_or_never(), Some(Ok(()))))
    }

    fn measure(&self, registry: &Registry) -> Result<()> {
        K::measure(registry, &self.iter().flat_map(Store::state).collect::<Vec<_>>())
    }
}

/// Only the leader tells of resources, so that a sum counts none twice.
pub fn text(context: &Context, caches: &[Box<dyn Cache>]) -> Result<String> {
    let (registry, is_leader) = (Registry::new(), context.tenure.holds());
    let about = Opts::new("requeen_operator_leader", "1 for the replica that acts.");
    let leader = IntGauge::with_opts(about.const_label("version", env!("CARGO_PKG_VERSION")))?;
    leader.set(is_leader.into());
    registry.register(Box::new(leader))?;
    let errors = IntCounter::new("requeen_operator_errors_total", "Watches and reconciliations that failed.")?;
    errors.inc_by(context.errors.load(Ordering::Relaxed));
    registry.register(Box::new(errors))?;
    if is_leader {
        caches.iter().try_for_each(|cache| cache.measure(&registry))?;
    }
    TextEncoder::new().encode_to_string(&registry.gather())
}
