//! The spec of a FailoverRequest. The doc comments become the CRD's descriptions.

use super::failover_rules as rules;
pub use super::failover_state::Hook;
use super::failover_status::FailoverStatus;
use super::pod::{WorkerPod, describe_only_own_fields};
use super::policy_rules::{dns_label, duration};
use super::units::DurationText;
use k8s_openapi::api::core::v1::{EnvFromSource, EnvVar, ResourceRequirements, SecurityContext, VolumeMount};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Makes the standby of a ReplicationPolicy its primary. A request runs once.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "requeen.dev", version = "v1alpha1", kind = "FailoverRequest", namespaced, category = "requeen")]
#[kube(status = "FailoverStatus", doc = "Makes the standby of a ReplicationPolicy its primary, once.")]
#[kube(
    printcolumn = r#"{"name": "Policy", "type": "string", "jsonPath": ".spec.policy"}"#,
    printcolumn = r#"{"name": "Promote", "type": "string", "jsonPath": ".spec.promote"}"#,
    printcolumn = r#"{"name": "Phase", "type": "string", "jsonPath": ".status.phase"}"#,
    printcolumn = r#"{"name": "Reason", "type": "string", "jsonPath": ".status.conditions[?(@.type=='Ready')].reason"}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name": "Mode", "type": "string", "jsonPath": ".spec.mode", "priority": 1}"#,
    printcolumn = r#"{"name": "Message", "type": "string", "priority": 1,
                      "jsonPath": ".status.conditions[?(@.type=='Ready')].message"}"#
)]
#[serde(rename_all = "camelCase")]
#[schemars(transform = rules::spec)]
pub struct FailoverRequestSpec {
    /// The ReplicationPolicy, in this namespace.
    #[schemars(transform = rules::policy_name)]
    pub policy: String,
    /// The site that is to become the primary.
    #[schemars(transform = dns_label)]
    pub promote: String,
    /// Planned (the default) loses no write. Forced needs only the promoted site, `acceptDataLoss` and `expectedEpoch`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<FailoverMode>,
    /// With Forced, promotes the standby as it was at this time: in RFC 3339, or an age such as `24h`. What came later goes to quarantine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 64))]
    pub as_of: Option<String>,
    /// Waits at FailoverReady while true.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<bool>,
    /// Rolls back. Possible until the promotion commits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub abort: Option<bool>,
    /// How long the database's open transactions may finish before they are aborted. Default: 0s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(transform = duration)]
    pub transaction_grace_period: Option<DurationText>,
    /// How long the primary must stay unchanged before the last copy. Default: 2s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(transform = duration)]
    pub quiet_period: Option<DurationText>,
    /// The request is refused unless the policy is at this epoch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_epoch: Option<u64>,
    /// Consents to a forced failover, or to a planned one that leaves unprotected objects behind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accept_data_loss: Option<bool>,
    /// Containers that run at three points. Each may run more than once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hooks: Option<Hooks>,
    /// Settings for the pods of this request, hooks included. Each field defaults to the policy's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pod: Option<WorkerPod>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum FailoverMode {
    #[default]
    Planned,
    Forced,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hooks {
    /// Stops the applications that write to the primary. If it fails, so does the failover.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fence: Option<HookContainer>,
    /// Starts them again, after a roll-back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfence: Option<HookContainer>,
    /// Points them at the new primary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub promoted: Option<HookContainer>,
    /// How long one run of a hook may take before it counts as failed. Default: 10m.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(transform = duration)]
    pub timeout: Option<DurationText>,
}

/// These fields are as in a pod's container.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(transform = describe_only_own_fields)]
pub struct HookContainer {
    /// Default: the hook's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The image to run.
    pub image: String,
    /// As in a container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image_pull_policy: Option<String>,
    /// As in a container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<Vec<String>>,
    /// As in a container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<String>>,
    /// As in a container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub working_dir: Option<String>,
    /// As in a container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub env: Option<Vec<EnvVar>>,
    /// As in a container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub env_from: Option<Vec<EnvFromSource>>,
    /// As in a container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resources: Option<ResourceRequirements>,
    /// As in a container. The volumes are those of `pod`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub volume_mounts: Option<Vec<VolumeMount>>,
    /// As in a container. Default: what the `restricted` Pod Security level asks for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub security_context: Option<SecurityContext>,
}

impl FailoverRequestSpec {
    pub fn is_forced(&self) -> bool {
        self.mode == Some(FailoverMode::Forced)
    }

    pub fn hook_timeout(&self) -> Result<Duration, String> {
        let given = self.hooks.as_ref().and_then(|hooks| hooks.timeout.as_ref());
        let timeout = given.map_or(Ok(Duration::from_secs(600)), DurationText::parse);
        timeout.map_err(|problem| format!("spec.hooks.timeout: {problem}"))
    }

    pub fn hook(&self, hook: Hook) -> Option<&HookContainer> {
        let hooks = self.hooks.as_ref()?;
        match hook {
            Hook::Fence => hooks.fence.as_ref(),
            Hook::Unfence => hooks.unfence.as_ref(),
            Hook::Promoted => hooks.promoted.as_ref(),
        }
    }
}
