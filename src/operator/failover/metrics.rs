//! The `requeen_failover_*` series, read off status at each scrape.

use crate::api::failover::FailoverRequest;
use crate::operator::kind::Watched;
use crate::operator::series::Series;
use kube::ResourceExt;
use prometheus::Registry;
use std::sync::Arc;

pub fn register(registry: &Registry, requests: &[Arc<Watched<FailoverRequest>>]) -> prometheus::Result<()> {
    let series = Series { registry, kind: "failover" };
    let phase = series.gauge("phase", "1 for the request's phase.", &["phase", "policy"])?;
    let ready = series.gauge("ready", "1 if the last dump is marked ready, and loaded.", &[])?;
    let event_id = series.gauge("event_id", "The primary's notification id when the last copy was read.", &[])?;
    let approval = series.gauge("awaiting_approval", "1 if a load waits for approval.", &[])?;
    for request in requests {
        let (namespace, name) = (request.namespace().unwrap_or_default(), request.name_any());
        let id = [namespace.as_str(), name.as_str()];
        let status = request.0.as_ref().ok().and_then(|request| request.status.as_ref());
        let state = status.map(|status| status.state.clone()).unwrap_or_default();
        let policy = request.0.as_ref().map_or("", |request| &request.spec.policy);
        phase.with_label_values(&[id[0], id[1], &format!("{:?}", state.phase), policy]).set(1);
        ready.with_label_values(&id).set(state.failover_ready.into());
        approval.with_label_values(&id).set(status.is_some_and(|status| status.approval.is_some()).into());
        if let Some(cut) = state.failover_event_id {
            event_id.with_label_values(&id).set(cut);
        }
    }
    Ok(())
}
