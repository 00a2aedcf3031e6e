//! The commands that set one annotation or field.

use super::args::Following;
use super::cluster::Cluster;
use super::resource::{Name, Resource, Sort};
use super::{ask, status};
use crate::api::conditions::Standing;
use crate::api::policy::{APPROVE, SYNC_NOW};
use crate::api::policy_status::Task;
use crate::api::reasons::{Cause, Reason};
use crate::api::replication_state::PolicyPhase;
use crate::cli::output;
use crate::fault::{Result, invalid};
use crate::steps::report::Outcome;
use kube::ResourceExt;
use serde_json::json;
use std::process::ExitCode;

pub async fn sync(cluster: &Cluster, name: &Name, following: &Following) -> Result<ExitCode> {
    let policy = cluster.find(name, &[Sort::Policy]).await?;
    if matches!(&policy, Resource::Policy(policy) if policy.spec.suspend == Some(true)) {
        return Err(invalid(&policy.to_string(), "it is suspended; run `kubectl requeen resume` first"));
    }
    let policy =
        cluster.patch(&policy, json!({"metadata": {"annotations": {SYNC_NOW: jiff::Timestamp::now()}}})).await?;
    if following.no_wait {
        return Ok(status::print_as(&policy, following.output, Outcome::Done));
    }
    let policy = cluster.follow(policy, following.timeout, has_answered).await?;
    Ok(status::print(&policy, following.output))
}

/// Whether a cycle that began after the request has ended. Someone's later request stands for ours.
fn has_answered(resource: &Resource) -> bool {
    let Resource::Policy(policy) = resource else { return true };
    let (Some(status), Some(asked)) = (&policy.status, policy.annotations().get(SYNC_NOW)) else { return false };
    let verdict = resource.verdict();
    // A follower outlives its failures. Its phase, unlike the verdict, is never its predecessor's.
    let has_failed = matches!(status.phase, Some(PolicyPhase::Failed | PolicyPhase::AwaitingApproval))
        || verdict.reason == Cause::WorkerUnreachable;
    let is_resting = status.running_step().is_none_or(|step| step.action == Task::Follow && has_failed);
    let has_tried = status.cycle.as_ref().is_some_and(|cycle| cycle.request.sync_now.as_ref() == Some(asked));
    let starts_none = matches!(verdict.reason, Cause::Step(Reason::InvalidSpec) | Cause::Suspended)
        && status.next_sync_time.is_none();
    status.last_handled_sync_now.as_ref() == Some(asked)
        || is_resting && verdict.standing != Standing::Ready && (has_tried || starts_none)
}

pub async fn approve(cluster: &Cluster, name: &Name, token: Option<&str>) -> Result<ExitCode> {
    let resource = cluster.find(name, &[Sort::Policy, Sort::Request]).await?;
    let Some(approval) = resource.approval() else {
        return Err(invalid(&resource.to_string(), "it waits for no approval; see `kubectl requeen status`"));
    };
    match token {
        Some(token) if token == approval.token => {}
        Some(_) => return Err(invalid("--token", format_args!("another step waits: {}", approval.reason))),
        None => {
            ask(
                &format!("{resource} waits for approval: {}\n", approval.reason),
                &format!("--token {}", approval.token),
            )
            .await?
        }
    }
    cluster.patch(&resource, json!({"metadata": {"annotations": {APPROVE: approval.token}}})).await?;
    Ok(output::print(&format!("{resource} approved\n")))
}

pub async fn suspend(cluster: &Cluster, name: &Name, suspend: bool) -> Result<ExitCode> {
    let resource = cluster.find(name, &[Sort::Policy, Sort::ForkLift]).await?;
    cluster.patch(&resource, json!({"spec": {"suspend": suspend.then_some(true)}})).await?;
    Ok(output::print(&format!("{resource} {}\n", if suspend { "suspended" } else { "resumed" })))
}
