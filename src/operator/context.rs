//! What all controllers share.

use super::jobs::{ProgressReader, Workers};
use super::tenure::Tenure;
use k8s_openapi::NamespaceResourceScope;
use kube::{Api, Client, Resource};
use std::collections::BTreeSet;
use std::sync::atomic::AtomicU64;
use tokio_util::sync::CancellationToken;

pub struct Context {
    pub client: Client,
    pub workers: Workers,
    pub progress: ProgressReader,
    pub tenure: Tenure,
    /// Watches and reconciliations that failed, which no status can tell of.
    pub errors: AtomicU64,
    pub stop: CancellationToken,
}

impl Context {
    pub fn new(client: Client, workers: Workers, tenure: Tenure, stop: CancellationToken) -> Self {
        Self { client, workers, tenure, stop, progress: Default::default(), errors: Default::default() }
    }
}

/// What one set of controllers watches. A watch covers one namespace or all.
pub enum Scope {
    Cluster,
    Namespace(String),
}

impl Scope {
    pub fn of(namespaces: BTreeSet<String>) -> Vec<Self> {
        if namespaces.is_empty() { vec![Self::Cluster] } else { namespaces.into_iter().map(Self::Namespace).collect() }
    }

    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self, client: &Client) -> Api<K> {
        match self {
            Self::Cluster => Api::all(client.clone()),
            Self::Namespace(name) => Api::namespaced(client.clone(), name),
        }
    }
}
