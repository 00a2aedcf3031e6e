//! Kubernetes Events.

use crate::api::conditions::{Standing, Verdict};
use crate::api::text::clip;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::Client;
use kube::runtime::events::{Event, EventType, Recorder};

/// Status already has the verdict, so an Event that cannot be sent is only logged.
pub async fn publish(client: &Client, about: &ObjectReference, verdict: &Verdict) {
    tracing::info!(reason = %verdict.reason, "{}", verdict.message);
    let event = Event {
        type_: if verdict.standing == Standing::Ready { EventType::Normal } else { EventType::Warning },
        reason: verdict.reason.to_string(),
        note: Some(clip(&verdict.message, 1024)),
        action: "Reconcile".into(),
        secondary: None,
    };
    // A recorder that is kept would fold a new message into an older Event of the same reason.
    if let Err(error) = Recorder::new(client.clone(), "requeen".into()).publish(&event, about).await {
        tracing::warn!("cannot publish an Event: {error}");
    }
}
