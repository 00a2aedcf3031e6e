//! Reads from a worker's log what could not come the usual way.

use super::Jobs;
use crate::api::pod::CONTAINER;
use jiff::{SignedDuration, Timestamp};

use super::view::{container_state, is_busy};
use crate::worker::Logged;
use k8s_openapi::api::core::v1::{ContainerState, Pod};
use kube::api::LogParams;
use kube::{Api, ResourceExt};
use serde::de::{DeserializeOwned, IgnoredAny};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(10);
const MOST_LINES: i64 = 200;
const MOST_BYTES: i64 = 1 << 20;
/// An older line no longer says how the worker stands.
const FRESH_SECONDS: i64 = 15;
/// For so long after its end, a worker whose log cannot be read is not yet taken for lost.
const LOG_PATIENCE: SignedDuration = SignedDuration::from_mins(2);

impl Jobs {
    /// The kubelet gives each of a pod's containers an equal part of 12 KiB, so sidecars can cut a report short.
    pub(super) async fn with_whole_reports(&self, pods: impl Iterator<Item = &Pod>) -> Vec<Pod> {
        let mended = pods.cloned().map(|mut pod| async move {
            if cut_report(&pod).is_some() {
                let log = self.log(&pod, None).await;
                mend(&mut pod, log.as_deref(), Timestamp::now());
            }
            pod
        });
        futures::future::join_all(Vec::from_iter(mended)).await
    }

    /// What the pod with this address would answer on its port, which a mesh or a NetworkPolicy may block.
    pub async fn logged_sighting<T: DeserializeOwned>(&self, address: &str) -> Option<T> {
        let has_it = |pod: &&Pod| pod.status.as_ref().is_some_and(|status| status.pod_ip.as_deref() == Some(address));
        let log = self.log(self.pods.iter().filter(|pod| is_busy(pod)).find(has_it)?, Some(FRESH_SECONDS)).await?;
        log.lines().rev().find_map(|line| serde_json::from_str::<Logged<T>>(line).ok()).map(|line| line.sighting)
    }

    async fn log(&self, pod: &Pod, since_seconds: Option<i64>) -> Option<String> {
        let (container, tail_lines, limit_bytes) = (Some(CONTAINER.into()), Some(MOST_LINES), Some(MOST_BYTES));
        let how = LogParams { container, since_seconds, tail_lines, limit_bytes, ..Default::default() };
        let (api, name) = (Api::<Pod>::namespaced(self.client.clone(), &self.namespace), pod.name_any());
        let log = tokio::time::timeout(TIMEOUT, api.logs(&name, &how)).await.ok()?;
        log.inspect_err(|error| tracing::warn!("cannot read the log of {name}: {error}")).ok()
    }
}

fn cut_report(pod: &Pod) -> Option<&str> {
    let message = container_state(pod, CONTAINER)?.terminated.as_ref()?.message.as_deref()?;
    serde_json::from_str::<IgnoredAny>(message).err().filter(|error| error.is_eof() && !message.is_empty())?;
    // The cut may have split a character.
    Some(message.trim_end_matches(char::REPLACEMENT_CHARACTER))
}

fn mend(pod: &mut Pod, log: Option<&str>, now: Timestamp) -> Option<()> {
    let beginning = cut_report(pod)?.to_owned();
    let mut statuses = pod.status.as_mut()?.container_statuses.iter_mut().flatten();
    let state = statuses.find(|status| status.name == CONTAINER)?.state.as_mut()?;
    let ended = state.terminated.as_mut()?;
    match log {
        Some(log) => ended.message = Some(log.lines().rfind(|line| line.starts_with(&beginning))?.to_owned()),
        None if now.duration_since(ended.finished_at.as_ref()?.0) < LOG_PATIENCE => {
            *state = ContainerState { running: Some(Default::default()), ..Default::default() }
        }
        None => {}
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_cut_report_is_completed_from_the_log_which_is_waited_for_a_while() {
        let mended = |log, time: &str| {
            let ended = json!({"message": "{\"a\":", "finishedAt": "2026-01-01T00:00:00Z"});
            let status = json!({"containerStatuses": [{"name": "worker", "state": {"terminated": ended}}]});
            let mut pod = serde_json::from_value(json!({"status": status})).unwrap();
            mend(&mut pod, log, format!("2026-01-01T00:{time}Z").parse().unwrap());
            container_state(&pod, CONTAINER).unwrap().terminated.clone().and_then(|ended| ended.message)
        };
        assert_eq!(mended(Some("noise\n{\"a\":1}\n"), "00:01").unwrap(), "{\"a\":1}");
        assert_eq!(mended(None, "01:00"), None);
        assert_eq!(mended(None, "03:00").unwrap(), "{\"a\":");
    }
}
