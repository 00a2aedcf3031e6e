//! Builds the Job for a step.

use crate::api::pod::{CONTAINER, CONTAINER_ANNOTATION, OWNER_LABEL, WorkerPod};
use crate::digest::digest;
use crate::secrets::Origin;
use crate::steps::step::Step;
use crate::worker::environment::{self, SecretFile};
use crate::worker::{PROGRESS_PORT, TERMINATION_LOG};
use k8s_openapi::api::batch::v1::{Job, JobSpec};
use k8s_openapi::api::core::v1::{
    Capabilities, ConfigMapProjection, Container, ContainerPort, EnvVar, EnvVarSource, KeyToPath, ObjectFieldSelector,
    PodSecurityContext, PodSpec, PodTemplateSpec, ProjectedVolumeSource, ResourceRequirements, SeccompProfile,
    SecretProjection, SecurityContext, Volume, VolumeMount, VolumeProjection,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;

pub const WORKER_SELECTOR: &str = "app.kubernetes.io/name=requeen,app.kubernetes.io/component=worker";
/// The image that the operator asked for. Admission may rewrite the container's, as to add a digest.
pub(super) const IMAGE_ANNOTATION: &str = "requeen.dev/image";
/// The longest label value, and so the longest name of a Job.
pub(super) const LABEL_BYTES: usize = 63;

/// What a worker needs beside the files' contents.
const OWN_MIB: u64 = 64;

/// What all workers of this operator have in common.
pub struct Workers {
    pub image: String,
    pub pull_policy: String,
    /// Tells this cluster's lock holders from another's.
    pub cluster: String,
}

/// The name under which a pod holds a lock.
#[derive(Debug, PartialEq, Eq)]
pub struct Holder<'a> {
    pub cluster: &'a str,
    pub namespace: &'a str,
    pub pod: &'a str,
    pub uid: &'a str,
}

impl fmt::Display for Holder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pod/{}/{}/{}/{}", self.cluster, self.namespace, self.pod, self.uid)
    }
}

/// The resource that a Job works for.
pub struct Owner {
    pub namespace: String,
    pub reference: OwnerReference,
    /// The label under which people find the resource's Jobs and pods by its name.
    pub name_label: &'static str,
}

impl Owner {
    pub fn selector(&self) -> String {
        format!("{OWNER_LABEL}={}", self.reference.uid)
    }

    fn labels(&self) -> BTreeMap<String, String> {
        let own = [(OWNER_LABEL, &*self.reference.uid), (self.name_label, stem(&self.reference.name, LABEL_BYTES))];
        let common = WORKER_SELECTOR.split(',').filter_map(|label| label.split_once('='));
        common.chain(own).map(|(key, value)| (key.into(), value.into())).collect()
    }
}

/// `seed` must differ for each Job of the owner, and of an earlier owner of the same name.
pub fn job_name(owner: &str, step: &str, seed: &str) -> String {
    name_within(LABEL_BYTES, owner, step, seed)
}

pub(super) fn name_within(bytes: usize, owner: &str, step: &str, seed: &str) -> String {
    let suffix = format!("-{step}-{}", short_digest(seed));
    format!("{}{suffix}", stem(owner, bytes - suffix.len()).replace('.', "-"))
}

pub fn short_digest(text: &str) -> String {
    digest(text)[..10].to_owned()
}

fn stem(name: &str, bytes: usize) -> &str {
    name[..name.floor_char_boundary(bytes)].trim_end_matches(['-', '.'])
}

impl Workers {
    pub fn job(&self, owner: &Owner, name: &str, mut step: Step) -> Job {
        let mut pod = step.policy.pod.take().unwrap_or_default();
        if let Ok(bytes) = step.policy.files_memory() {
            pod.resources.get_or_insert_with(|| requesting(bytes.div_ceil(1 << 20) + OWN_MIB));
        }
        mount_files(&mut pod, &environment::secret_files(&step));
        let container = self.container(environment(self, owner, &step), &pod);
        job(owner, name, pod, container)
    }

    pub(super) fn container(&self, own: Vec<EnvVar>, pod: &WorkerPod) -> Container {
        let extra = pod.env.iter().flatten().filter(|extra| own.iter().all(|ours| ours.name != extra.name));
        Container {
            name: CONTAINER.into(),
            image: Some(self.image.clone()),
            image_pull_policy: Some(self.pull_policy.clone()),
            args: Some(vec!["worker".into()]),
            env: Some(extra.chain(&own).cloned().collect()),
            ports: Some(vec![ContainerPort {
                name: Some("progress".into()),
                container_port: PROGRESS_PORT.into(),
                ..Default::default()
            }]),
            resources: Some(pod.resources.clone().unwrap_or_else(modest)),
            volume_mounts: pod.volume_mounts.clone(),
            termination_message_path: Some(TERMINATION_LOG.into()),
            termination_message_policy: Some("FallbackToLogsOnError".into()),
            security_context: Some(unprivileged(SecurityContext {
                read_only_root_filesystem: Some(true),
                ..Default::default()
            })),
            ..Default::default()
        }
    }
}

pub(super) fn job(owner: &Owner, name: &str, pod: WorkerPod, container: Container) -> Job {
    let mut pod_labels = pod.labels.unwrap_or_default();
    pod_labels.extend(owner.labels());
    let mut annotations = pod.annotations.unwrap_or_default();
    annotations.insert(CONTAINER_ANNOTATION.into(), container.name.clone());
    let image = container.image.clone().map(|image| [(IMAGE_ANNOTATION.into(), image)].into());
    let template = PodTemplateSpec {
        metadata: Some(ObjectMeta { labels: Some(pod_labels), annotations: Some(annotations), ..Default::default() }),
        spec: Some(PodSpec {
            containers: vec![container],
            // One process for each pod, so that a pod's UID can name a lock's holder.
            restart_policy: Some("Never".into()),
            automount_service_account_token: Some(false),
            enable_service_links: Some(false),
            security_context: Some(restricted(pod.security_context.unwrap_or_default())),
            volumes: pod.volumes,
            service_account_name: pod.service_account_name,
            image_pull_secrets: pod.image_pull_secrets,
            node_selector: pod.node_selector,
            tolerations: pod.tolerations,
            affinity: pod.affinity,
            ..Default::default()
        }),
    };
    Job {
        metadata: ObjectMeta {
            name: Some(name.into()),
            namespace: Some(owner.namespace.clone()),
            labels: Some(owner.labels()),
            annotations: image,
            owner_references: Some(vec![owner.reference.clone()]),
            ..Default::default()
        },
        // The operator retries, because it knows which failures are worth it and whose lock is dead.
        spec: Some(JobSpec { backoff_limit: Some(0), template, ..Default::default() }),
        status: None,
    }
}

pub(super) fn modest() -> ResourceRequirements {
    requesting(128)
}

fn requesting(mib: u64) -> ResourceRequirements {
    let requests =
        [("cpu", "100m".into()), ("memory", format!("{mib}Mi"))].map(|(name, size)| (name.into(), Quantity(size)));
    ResourceRequirements { requests: Some(requests.into()), ..Default::default() }
}

pub(super) fn unprivileged(mut context: SecurityContext) -> SecurityContext {
    context.allow_privilege_escalation.get_or_insert(context.privileged == Some(true));
    context.capabilities.get_or_insert(Capabilities { drop: Some(vec!["ALL".into()]), add: None });
    context
}

fn restricted(mut context: PodSecurityContext) -> PodSecurityContext {
    context.run_as_non_root.get_or_insert(context.run_as_user != Some(0));
    context.seccomp_profile.get_or_insert(SeccompProfile { type_: "RuntimeDefault".into(), localhost_profile: None });
    context
}

fn environment(workers: &Workers, owner: &Owner, step: &Step) -> Vec<EnvVar> {
    let holder = Holder {
        cluster: &workers.cluster,
        namespace: &owner.namespace,
        pod: "$(REQUEEN_POD_NAME)",
        uid: "$(REQUEEN_POD_UID)",
    };
    let identity = [
        field_variable("REQUEEN_POD_NAME", "metadata.name"),
        field_variable("REQUEEN_POD_UID", "metadata.uid"),
        text_variable(environment::HOLDER, holder.to_string()),
    ];
    identity.into_iter().chain([step_variable(step)]).collect()
}

pub(super) fn step_variable(step: &impl Serialize) -> EnvVar {
    text_variable(environment::STEP, environment::encode(step))
}

pub(super) fn mount_files(pod: &mut WorkerPod, secrets: &[SecretFile]) {
    const VOLUME: &str = "requeen-secrets";
    let source = |SecretFile { name, need }: &SecretFile| {
        let items = Some(vec![KeyToPath { key: need.key.into(), path: name.clone(), mode: None }]);
        let (name, optional) = (need.name.clone(), need.optional.then_some(true));
        match need.origin {
            Origin::ConfigMap => VolumeProjection {
                config_map: Some(ConfigMapProjection { name, items, optional }),
                ..Default::default()
            },
            _ => VolumeProjection { secret: Some(SecretProjection { name, items, optional }), ..Default::default() },
        }
    };
    let sources: Vec<_> = secrets.iter().map(source).collect();
    if !sources.is_empty() {
        let projected = Some(ProjectedVolumeSource { sources: Some(sources), ..Default::default() });
        pod.volumes.get_or_insert_default().push(Volume { name: VOLUME.into(), projected, ..Default::default() });
        let (name, mount_path) = (VOLUME.into(), environment::FILES.into());
        pod.volume_mounts.get_or_insert_default().push(VolumeMount {
            name,
            mount_path,
            read_only: Some(true),
            ..Default::default()
        });
    }
}

pub(super) fn text_variable(name: &str, value: String) -> EnvVar {
    EnvVar { name: name.into(), value: Some(value), value_from: None }
}

pub(super) fn field_variable(name: &str, path: &str) -> EnvVar {
    let field_ref = Some(ObjectFieldSelector { field_path: path.into(), api_version: None });
    EnvVar { name: name.into(), value: None, value_from: Some(EnvVarSource { field_ref, ..Default::default() }) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::policy::ReplicationPolicySpec;
    use crate::steps::step::Action;
    use serde_json::{Value, json};

    fn template(pod: Value) -> Value {
        let workers = Workers { image: "requeen:1".into(), pull_policy: "Never".into(), cluster: "c1".into() };
        let reference = OwnerReference { name: "sales".into(), uid: "u1".into(), ..Default::default() };
        let owner = Owner { namespace: "data".into(), reference, name_label: "requeen.dev/policy" };
        let policy = ReplicationPolicySpec { pod: serde_json::from_value(pod).unwrap(), ..Default::default() };
        json!(workers.job(&owner, "job", Step::new(Action::Dump, policy)))["spec"]["template"].take()
    }

    #[test]
    fn pod_settings_cannot_replace_the_operators_labels_or_variables() {
        let template = template(json!({
            "labels": {"team": "data", OWNER_LABEL: "other"},
            "env": [{"name": "REQUEEN_HOLDER", "value": "me"}, {"name": "RUST_LOG", "value": "debug"}],
        }));
        assert_eq!(template["metadata"]["labels"]["team"], "data");
        assert_eq!(template["metadata"]["labels"][OWNER_LABEL], "u1");
        let env = template["spec"]["containers"][0]["env"].as_array().unwrap();
        let values = |name: &str| env.iter().filter(|v| v["name"] == name).map(|v| &v["value"]).collect::<Vec<_>>();
        assert_eq!(values("RUST_LOG"), ["debug"]);
        assert_eq!(values("REQUEEN_HOLDER"), ["pod/c1/data/$(REQUEEN_POD_NAME)/$(REQUEEN_POD_UID)"]);
    }

    #[test]
    fn a_chosen_user_keeps_the_restricted_defaults() {
        let context =
            |user| template(json!({"securityContext": {"runAsUser": user}}))["spec"]["securityContext"].take();
        let expected = json!({"runAsUser": 1000, "runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}});
        assert_eq!(context(1000), expected);
        assert_eq!(context(0)["runAsNonRoot"], false);
    }

    #[test]
    fn any_owners_name_gives_a_dns_label() {
        let label = regex::Regex::new("^[a-z0-9][-a-z0-9]{0,61}[a-z0-9]$").unwrap();
        for owner in ["a".to_owned(), "a.b".repeat(80), "a-".repeat(100) + "a"] {
            assert!(label.is_match(&job_name(&owner, "dump", "1")), "{owner}");
            assert_ne!(job_name(&owner, "dump", "1"), job_name(&owner, "dump", "2"));
        }
    }
}
