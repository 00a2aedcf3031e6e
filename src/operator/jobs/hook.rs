//! Builds the Job for a hook or a check: a user's container, in a pod like a worker's.

use super::build::{Owner, job, modest, unprivileged};
use super::view::Blocker;
use crate::api::failover::HookContainer;
use crate::api::pod::{HOOK_LABEL, WorkerPod};
use crate::api::reasons::Obstacle;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Container, EnvVar};
use kube::ResourceExt;
use kube::api::ObjectMeta;
use std::time::Duration;

/// How long something may keep a hook from starting before it counts as failed.
pub const HOOK_PATIENCE: jiff::SignedDuration = jiff::SignedDuration::from_mins(2);
/// Why a hook failed is stored at a site.
pub const FAILURE_BYTES: usize = 400;
/// Most images default to root, which the `restricted` level refuses.
const DEFAULT_USER: i64 = 65532;
const HAS_DEFAULT_USER: &str = "requeen.dev/default-user";
/// A shell that is process 1 ignores SIGTERM, and a roll-back waits for it.
const GRACE_SECONDS: i64 = 5;

pub struct HookJob<'a> {
    pub hook: &'a str,
    pub container: &'a HookContainer,
    pub pod: WorkerPod,
    pub variables: Vec<(&'static str, String)>,
    pub timeout: Duration,
    pub mounts_token: bool,
}

impl HookJob<'_> {
    pub fn build(mut self, owner: &Owner, name: &str) -> Job {
        let container = self.container();
        let user = &mut self.pod.security_context.get_or_insert_default().run_as_user;
        let is_default = user.is_none();
        user.get_or_insert(DEFAULT_USER);
        let mut job = job(owner, name, self.pod, container);
        job.annotations_mut().extend(is_default.then(|| (HAS_DEFAULT_USER.into(), "true".into())));
        let label = [(HOOK_LABEL.to_owned(), self.hook.to_owned())];
        job.metadata.labels.get_or_insert_default().extend(label.clone());
        let spec = job.spec.get_or_insert_default();
        spec.active_deadline_seconds = Some(self.timeout.as_secs().max(1).try_into().unwrap_or(i64::MAX));
        spec.template.metadata.get_or_insert_default().labels.get_or_insert_default().extend(label);
        let pod = spec.template.spec.get_or_insert_default();
        pod.termination_grace_period_seconds = Some(GRACE_SECONDS);
        pod.automount_service_account_token = Some(self.mounts_token);
        job
    }

    fn container(&self) -> Container {
        let (given, pod) = (self.container.clone(), &self.pod);
        // Ours come first, so that `$(NAME)` in the user's can refer to them.
        let ours = self.variables.iter().map(|(name, value)| EnvVar {
            name: (*name).into(),
            value: Some(value.clone()),
            value_from: None,
        });
        let own = given.env.unwrap_or_default();
        let shared = pod.env.iter().flatten().filter(|shared| own.iter().all(|own| own.name != shared.name));
        let theirs = shared.chain(&own).filter(|theirs| self.variables.iter().all(|(name, _)| *name != theirs.name));
        let mut security = unprivileged(given.security_context.unwrap_or_default());
        if security.run_as_user == Some(0) {
            security.run_as_non_root.get_or_insert(false);
        }
        Container {
            name: given.name.unwrap_or_else(|| self.hook.into()),
            image: Some(given.image),
            image_pull_policy: given.image_pull_policy,
            command: given.command,
            args: given.args,
            working_dir: given.working_dir,
            env: Some(ours.chain(theirs.cloned()).collect()),
            env_from: given.env_from,
            resources: Some(given.resources.or(pod.resources.clone()).unwrap_or_else(modest)),
            volume_mounts: given.volume_mounts.or(pod.volume_mounts.clone()),
            termination_message_policy: Some("FallbackToLogsOnError".into()),
            security_context: Some(security),
            ..Default::default()
        }
    }
}

/// A cluster that assigns user ids, as OpenShift does, refuses ours. This gives the same Job with the choice left to it.
pub(super) fn with_assigned_user(refused: &Job, blocker: &Blocker) -> Option<Job> {
    let mut annotations = refused.annotations().clone();
    annotations.remove(HAS_DEFAULT_USER)?;
    let is_about_user = blocker.obstacle == Obstacle::PodRefused && blocker.message.contains("runAsUser");
    let mut spec = refused.spec.clone().filter(|_| is_about_user)?;
    spec.template.spec.as_mut()?.security_context.as_mut()?.run_as_user = None;
    // The API server gives the new Job its own selector.
    spec.selector = None;
    spec.template.metadata.as_mut()?.labels.as_mut()?.retain(|key, _| !key.ends_with("controller-uid"));
    let ObjectMeta { name, labels, owner_references, .. } = refused.metadata.clone();
    let metadata = ObjectMeta { name, labels, owner_references, annotations: Some(annotations), ..Default::default() };
    Some(Job { metadata, spec: Some(spec), status: None })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{from_value, json};

    #[test]
    fn a_hook_is_restricted_bounded_and_cannot_replace_the_operators_variables() {
        let env = json!([{"name": "REQUEEN_POLICY", "value": "other"}, {"name": "A", "value": "own"}]);
        let hook = HookJob {
            hook: "fence",
            container: &from_value(json!({"image": "tools", "env": env})).unwrap(),
            pod: from_value(json!({"env": [{"name": "A", "value": "pod"}, {"name": "B", "value": "pod"}]})).unwrap(),
            variables: vec![("REQUEEN_POLICY", "sales".into())],
            timeout: Duration::from_secs(90),
            mounts_token: false,
        };
        let owner = Owner { namespace: "data".into(), reference: Default::default(), name_label: "name" };
        let spec = json!(hook.build(&owner, "job"))["spec"].take();
        let (pod, container) = (&spec["template"]["spec"], &spec["template"]["spec"]["containers"][0]);
        let expected = [("REQUEEN_POLICY", "sales"), ("B", "pod"), ("A", "own")];
        assert_eq!(container["env"], json!(expected.map(|(name, value)| json!({"name": name, "value": value}))));
        assert_eq!(spec["activeDeadlineSeconds"], 90);
        assert_eq!(pod["automountServiceAccountToken"], false);
        assert_eq!(pod["securityContext"]["runAsUser"], DEFAULT_USER);
        assert_eq!(container["securityContext"]["capabilities"]["drop"], json!(["ALL"]));
    }
}
