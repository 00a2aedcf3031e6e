//! The `requeen_forklift_*` series, read off status at each scrape.

use crate::api::forklift::ForkLiftJob;
use crate::operator::kind::Watched;
use crate::operator::series::{Series, signed};
use kube::ResourceExt;
use prometheus::Registry;
use std::sync::Arc;

pub fn register(registry: &Registry, jobs: &[Arc<Watched<ForkLiftJob>>]) -> prometheus::Result<()> {
    let series = Series { registry, kind: "forklift" };
    let phase = series.gauge("phase", "1 for the job's phase.", &["phase"])?;
    let keys = series.counter("keys_total", "Keys, over all workers and attempts.", &["result"])?;
    let rate = series.gauge("keys_per_second", "Keys read each second; 0 once the job has ended.", &[])?;
    let seconds_left = series.gauge("remaining_seconds", "An estimate of the time that the copy still needs.", &[])?;
    let partitions = series.gauge("partitions", "The job's partitions.", &["state"])?;
    let differing = series.gauge("differing_keys", "Keys that differ at a destination, after any repair.", &[])?;
    let attempts = series.counter("attempts_total", "Jobs that were started.", &[])?;

    let no_status = Default::default();
    for job in jobs {
        let (namespace, name) = (job.namespace().unwrap_or_default(), job.name_any());
        let id = [namespace.as_str(), name.as_str()];
        let status = job.0.as_ref().ok().and_then(|job| job.status.as_ref()).unwrap_or(&no_status);
        let (state, counts) = (&status.state, status.state.keys);
        phase.with_label_values(&[id[0], id[1], &format!("{:?}", state.phase)]).set(1);
        for (result, count) in [
            ("read", counts.read),
            ("written", counts.written),
            ("yielded", counts.yielded),
            ("vanished", counts.vanished),
            ("failed", counts.failed),
            ("verified", counts.verified),
            ("repaired", counts.repaired),
        ] {
            keys.with_label_values(&[id[0], id[1], result]).inc_by(count);
        }
        rate.with_label_values(&id).set(status.notes.attempt.as_ref().map_or(0, |_| signed(state.keys_per_second)));
        if let Some(seconds) = state.seconds_left {
            seconds_left.with_label_values(&id).set(signed(seconds));
        }
        let (completed, failed) = (state.completed_partitions.len(), state.failed_partitions.len());
        let pending = (state.total_partitions as usize).saturating_sub(completed + failed);
        for (label, count) in [("completed", completed), ("failed", failed), ("pending", pending)] {
            partitions.with_label_values(&[id[0], id[1], label]).set(signed(count as u64));
        }
        differing.with_label_values(&id).set(state.differences.as_ref().map_or(0, |found| signed(found.count)));
        attempts.with_label_values(&id).inc_by(status.attempts.into());
    }
    Ok(())
}
