//! `spec.pod`, which every kind has.

use k8s_openapi::api::core::v1::{
    Affinity, EnvVar, LocalObjectReference, PodSecurityContext, ResourceRequirements, Toleration, Volume, VolumeMount,
};
use k8s_openapi::api::core::v1::{Container, PodSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::transform::transform_subschemas;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// On each Job and pod: the UID of the resource that it works for.
pub const OWNER_LABEL: &str = "requeen.dev/owner-uid";

/// On each pod: the container that does the work. A mesh may put others before it.
pub const CONTAINER_ANNOTATION: &str = "kubectl.kubernetes.io/default-container";

/// On a hook's Job and pod: which hook it is.
pub const HOOK_LABEL: &str = "requeen.dev/hook";
pub const CONTAINER: &str = "worker";

/// A pod that was made before an upgrade has no annotation, so the usual names are tried too.
pub fn working_container<'a>(metadata: Option<&ObjectMeta>, spec: Option<&'a PodSpec>) -> Option<&'a Container> {
    let annotated = metadata.and_then(|it| it.annotations.as_ref()?.get(CONTAINER_ANNOTATION));
    let hook = metadata.and_then(|it| it.labels.as_ref()?.get(HOOK_LABEL));
    let (name, all) = (annotated.or(hook).map_or(CONTAINER, String::as_str), &spec?.containers);
    all.iter().find(|container| container.name == name).or(all.first())
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(transform = describe_only_own_fields)]
pub struct WorkerPod {
    /// Added to each pod's labels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<BTreeMap<String, String>>,
    /// Added to each pod's annotations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub annotations: Option<BTreeMap<String, String>>,
    /// As in a container. Default: requests of 100m CPU and 128Mi of memory, and no limits. A policy's workers request `files.memory` and 64Mi more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resources: Option<ResourceRequirements>,
    /// As in a container. A variable that the operator sets cannot be replaced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub env: Option<Vec<EnvVar>>,
    /// As in a container. Mount a `file:` root at the path that its metastore uses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub volume_mounts: Option<Vec<VolumeMount>>,
    /// As in a pod.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub volumes: Option<Vec<Volume>>,
    /// As in a pod. Default: the image's user (65532), `runAsNonRoot` and the RuntimeDefault seccomp profile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub security_context: Option<PodSecurityContext>,
    /// As in a pod. Its Kubernetes token is mounted only in the hooks of a FailoverRequest that names it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// As in a pod.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image_pull_secrets: Option<Vec<LocalObjectReference>>,
    /// As in a pod.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_selector: Option<BTreeMap<String, String>>,
    /// As in a pod.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerations: Option<Vec<Toleration>>,
    /// As in a pod.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub affinity: Option<Affinity>,
}

impl WorkerPod {
    /// Takes each field that is absent from `defaults`.
    pub fn or(self, defaults: Self) -> Self {
        Self {
            labels: self.labels.or(defaults.labels),
            annotations: self.annotations.or(defaults.annotations),
            resources: self.resources.or(defaults.resources),
            env: self.env.or(defaults.env),
            volume_mounts: self.volume_mounts.or(defaults.volume_mounts),
            volumes: self.volumes.or(defaults.volumes),
            security_context: self.security_context.or(defaults.security_context),
            service_account_name: self.service_account_name.or(defaults.service_account_name),
            image_pull_secrets: self.image_pull_secrets.or(defaults.image_pull_secrets),
            node_selector: self.node_selector.or(defaults.node_selector),
            tolerations: self.tolerations.or(defaults.tolerations),
            affinity: self.affinity.or(defaults.affinity),
        }
    }
}

/// Kubernetes' own descriptions would be most of the CRD, and bring it near the size that `kubectl apply` can store.
pub(super) fn describe_only_own_fields(schema: &mut Schema) {
    fn undescribe(schema: &mut Schema) {
        schema.remove("description");
        transform_subschemas(&mut undescribe, schema);
    }
    transform_subschemas(&mut |field: &mut Schema| transform_subschemas(&mut undescribe, field), schema);
}
