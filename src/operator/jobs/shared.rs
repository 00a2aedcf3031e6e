//! The Job whose workers share the copying of a dump's files. Kubernetes replaces a pod that fails.

use super::Jobs;
use super::build::{self, Owner, Workers};
use super::indexed::{by_index, index_variable, make_indexed};
use super::view::{self, Worker};
use crate::steps::step::Step;
use crate::worker::environment::HOLDER;
use jiff::Timestamp;

/// After these, what is left of a worker's share falls to the load.
const RETRIES: i32 = 3;

impl Workers {
    /// The name under which all of a Job's workers hold the lock.
    pub fn group(&self, owner: &Owner, job: &str) -> String {
        format!("job/{}/{}/{job}", self.cluster, owner.namespace)
    }

    pub fn shared_job(&self, owner: &Owner, name: &str, step: Step, count: u32) -> k8s_openapi::api::batch::v1::Job {
        let mut job = self.job(owner, name, step);
        make_indexed(&mut job, count, RETRIES);
        let pod = job.spec.as_mut().and_then(|spec| spec.template.spec.as_mut());
        if let Some(variables) = pod.and_then(|pod| pod.containers.first_mut()?.env.as_mut()) {
            variables.retain(|variable| variable.name != HOLDER && variable.name != index_variable().name);
            variables.extend([index_variable(), build::text_variable(HOLDER, self.group(owner, name))]);
        }
        job
    }
}

impl Jobs {
    /// The Job as one worker, and its running pods' addresses once all have started. Gives `None` if there is no such
    /// Job.
    pub async fn observe_shared(&self, name: &str, workers: &Workers) -> kube::Result<Option<(Worker, Vec<String>)>> {
        let (Some(job), Some(all)) = (self.find(name), self.observe_indexed(name, workers).await?) else {
            return Ok(None);
        };
        let mut conditions = job.status.iter().flat_map(|status| status.conditions.iter().flatten());
        let has_ended = conditions.any(|c| c.status == "True" && ["Complete", "Failed"].contains(&&*c.type_));
        // With a sidecar the Job never ends, and no pod is replaced.
        let is_over = has_ended || self.pods_of(job).any(view::lingers);
        if is_over && by_index(job, self.pods_of(job), Timestamp::now()).iter().all(|(worker, _)| worker.has_ended()) {
            return Ok(Some((Worker::Succeeded, Vec::new())));
        }
        let address = |worker: &Worker| match worker {
            Worker::Running { address } => address.clone(),
            _ => None,
        };
        let addresses: Vec<_> = all.iter().filter_map(address).collect();
        let waiting = all.iter().filter(|worker| matches!(worker, Worker::Waiting(_) | Worker::Outdated));
        Ok(Some(match waiting.max_by_key(|worker| **worker != Worker::Waiting(None)) {
            Some(waiting) if addresses.is_empty() => (waiting.clone(), addresses),
            Some(_) => (Worker::Running { address: None }, Vec::new()),
            None => (Worker::Running { address: None }, addresses),
        }))
    }
}
