//! Registers one kind's series: `requeen_KIND_NAME`, labelled by the resource's namespace and name.

use prometheus::core::Collector;
use prometheus::{IntCounterVec, IntGaugeVec, Opts, Registry, Result};

pub struct Series<'a> {
    pub registry: &'a Registry,
    pub kind: &'static str,
}

impl Series<'_> {
    pub fn gauge(&self, name: &str, help: &str, extra: &[&str]) -> Result<IntGaugeVec> {
        self.register(IntGaugeVec::new, name, help, extra)
    }

    pub fn counter(&self, name: &str, help: &str, extra: &[&str]) -> Result<IntCounterVec> {
        self.register(IntCounterVec::new, name, help, extra)
    }

    fn register<M: Collector + Clone + 'static>(
        &self,
        new: fn(Opts, &[&str]) -> Result<M>,
        name: &str,
        help: &str,
        extra: &[&str],
    ) -> Result<M> {
        let options = Opts::new(format!("requeen_{}_{name}", self.kind), help);
        let metric = new(options, &[&["namespace", "name"], extra].concat())?;
        self.registry.register(Box::new(metric.clone())).map(|()| metric)
    }
}

/// A count as a gauge's value.
pub fn signed(count: u64) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}
