//! The Jobs that run a resource's steps. Nothing here depends on the resource's kind.

mod build;
mod holder;
mod hook;
mod indexed;
mod logs;
mod progress;
mod shared;
mod view;

pub use build::{Owner, WORKER_SELECTOR, Workers, job_name, short_digest};
pub use hook::{FAILURE_BYTES, HOOK_PATIENCE, HookJob};
pub use indexed::{IndexedJob, indexed_job_name};
pub use progress::ProgressReader;
pub use view::{Blocker, Worker};

use crate::api::reasons::Obstacle;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::api::{DeleteParams, ListParams, Patch, PatchParams, PostParams};
use kube::{Api, Client, ResourceExt};

/// This many ended Jobs are kept for their logs.
const HISTORY: usize = 4;
/// On a Job whose work has ended, and whose sidecars the operator has stopped. It names the pod, which is then
/// gone, and may have died with a lock.
const RETIRED: &str = "requeen.dev/retired";
/// How long a Job waits for the pod of a stopped one, which on a lost node never ends.
const HANDOVER: jiff::SignedDuration = jiff::SignedDuration::from_secs(45);

/// One resource's Jobs and pods, read from the API server: a cache could lack a Job that was just created.
pub struct Jobs {
    client: Client,
    namespace: String,
    jobs: Vec<Job>,
    pods: Vec<Pod>,
}

impl Jobs {
    pub async fn list(client: &Client, owner: &Owner) -> kube::Result<Self> {
        let selector = ListParams::default().labels(&owner.selector());
        // Jobs first: the pod of a Job that is seen to have ended is then seen with its report.
        let jobs = Api::namespaced(client.clone(), &owner.namespace).list(&selector).await?.items;
        let pods = Api::namespaced(client.clone(), &owner.namespace).list(&selector).await?.items;
        Ok(Self { client: client.clone(), namespace: owner.namespace.clone(), jobs, pods })
    }

    /// Whether a Job that has been due `since` then should still wait for an earlier one's pod.
    pub fn waits_for_handover(&self, since: jiff::Timestamp) -> bool {
        self.has_busy_pod() && jiff::Timestamp::now().duration_since(since) < HANDOVER
    }

    pub fn has_busy_pod(&self) -> bool {
        self.pods.iter().any(view::is_busy)
    }

    /// Gives `None` if there is no such Job.
    pub async fn observe(&self, name: &str, workers: &Workers) -> kube::Result<Option<Worker>> {
        let Some(job) = self.find(name) else { return Ok(None) };
        let pods = self.with_whole_reports(self.pod_of(job).into_iter()).await;
        let (pod, worker) = (pods.first(), view::worker(job, pods.first()));
        Ok(Some(match worker {
            Worker::Waiting(_) if !view::is_hook(job) && view::image(job) != Some(&workers.image) => Worker::Outdated,
            Worker::Waiting(None) => {
                let blocker = self.blocker_in_events(job, pod).await?;
                match blocker.as_ref().and_then(|blocker| hook::with_assigned_user(job, blocker)) {
                    Some(again) if pod.is_none() => {
                        self.delete(job).await?;
                        self.create(&again).await?
                    }
                    _ => Worker::Waiting(blocker),
                }
            }
            worker => worker,
        }))
    }

    pub fn is_hook(&self, name: &str) -> bool {
        self.find(name).is_some_and(view::is_hook)
    }

    pub fn has_other_image(&self, name: &str, workers: &Workers) -> bool {
        self.find(name).is_some_and(|job| view::image(job) != Some(&workers.image))
    }

    /// A refused pod, or a volume that cannot be mounted, is explained only in an Event.
    async fn blocker_in_events(&self, job: &Job, pod: Option<&Pod>) -> kube::Result<Option<Blocker>> {
        let uid = pod.map_or(job.uid(), Pod::uid).unwrap_or_default();
        let warnings = ListParams::default().fields(&format!("involvedObject.uid={uid},type=Warning"));
        let events = Api::<Event>::namespaced(self.client.clone(), &self.namespace).list(&warnings).await?;
        Ok(view::blocker_in_events(&events.items).or_else(|| view::overdue(job, pod, jiff::Timestamp::now())))
    }

    /// A refusal is the worker's state, not an error, so that it reaches status.
    pub async fn create(&self, job: &Job) -> kube::Result<Worker> {
        match self.api().create(&PostParams::default(), job).await {
            Ok(_) => Ok(Worker::Waiting(None)),
            Err(kube::Error::Api(status)) if status.is_already_exists() => Ok(Worker::Waiting(None)),
            Err(kube::Error::Api(status)) => {
                Ok(Worker::Waiting(Some(Blocker { obstacle: Obstacle::JobRefused, message: status.message })))
            }
            Err(error) => Err(error),
        }
    }

    /// Deletes every Job but the wanted one and the last few that ended.
    pub async fn clean_up(&self, wanted: Option<&str>) -> kube::Result<()> {
        let others = self.jobs.iter().filter(|job| Some(job.name_any().as_str()) != wanted);
        let (mut ended, abandoned): (Vec<_>, Vec<_>) = others.partition(|job| self.has_ended(job));
        ended.sort_by_key(|job| std::cmp::Reverse(job.creation_timestamp()));
        let (kept, old) = ended.split_at(ended.len().min(HISTORY));
        for job in old.iter().chain(&abandoned) {
            self.delete(job).await?;
        }
        // Suspending removes the pods, and unlike a deadline it does not make the Job a failed one.
        for job in kept.iter().filter(|job| !is_retired(job) && self.pods_of(job).any(view::lingers)) {
            let pod = self.pod_of(job).and_then(holder::ended_pod).unwrap_or_default();
            let retire = Patch::Merge(
                serde_json::json!({"metadata": {"annotations": {RETIRED: pod}}, "spec": {"suspend": true}}),
            );
            unless_gone(self.api().patch(&job.name_any(), &PatchParams::default(), &retire).await)?;
        }
        Ok(())
    }

    async fn delete(&self, job: &Job) -> kube::Result<()> {
        unless_gone(self.api().delete(&job.name_any(), &DeleteParams::background()).await)
    }

    fn find(&self, name: &str) -> Option<&Job> {
        self.jobs.iter().find(|job| job.name_any() == name)
    }

    fn has_ended(&self, job: &Job) -> bool {
        if is_retired(job) {
            return true;
        }
        if !indexed::is_indexed(job) {
            return view::worker(job, self.pod_of(job)).has_ended();
        }
        indexed::by_index(job, self.pods_of(job), jiff::Timestamp::now()).iter().all(|(worker, _)| worker.has_ended())
    }

    fn pods_of(&self, job: &Job) -> impl Iterator<Item = &Pod> + use<'_> {
        let uid = job.uid();
        self.pods.iter().filter(move |pod| pod.owner_references().iter().any(|owner| Some(&owner.uid) == uid.as_ref()))
    }

    fn pod_of(&self, job: &Job) -> Option<&Pod> {
        self.pods_of(job).max_by_key(|pod| pod.creation_timestamp())
    }

    fn api(&self) -> Api<Job> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }
}

fn is_retired(job: &Job) -> bool {
    job.annotations().contains_key(RETIRED)
}

fn unless_gone<T>(result: kube::Result<T>) -> kube::Result<()> {
    match result {
        Err(kube::Error::Api(status)) if status.is_not_found() => Ok(()),
        other => other.map(drop),
    }
}
