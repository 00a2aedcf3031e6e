//! The plugin's calls to the API server.

use super::args::Access;
use super::resource::{Name, Resource, Sort};
use crate::api::text::is_resource_name;
use crate::cli::output;
use crate::fault::{Kind, Outcomes, Result, invalid};
use kube::api::{DynamicObject, ListParams, Patch, PatchParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};
use std::time::{Duration, Instant};

const TIMEOUT: Duration = Duration::from_secs(30);
pub const PAUSE: Duration = Duration::from_millis(500);

pub struct Cluster {
    pub client: Client,
    pub namespace: String,
}

pub async fn call<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T> {
    let too_slow = |_| Kind::Unavailable.because(format!("the API server did not answer in {} s", TIMEOUT.as_secs()));
    tokio::time::timeout(TIMEOUT, request).await.map_err(too_slow)?.map_err(|error| match error {
        kube::Error::Api(status) => match status.code {
            404 => Kind::Missing.because(format!("{}; is Requeen installed in this cluster?", status.message.trim())),
            409 => Kind::Changed.because(format!("{}; look again, and repeat the command", status.message)),
            422 => Kind::Invalid.because(status.message),
            401 | 403 => Kind::Refused.because(status.message),
            _ => Kind::Unavailable.because(format!("the API server: {}", status.message)),
        },
        error => Kind::Unavailable.because(format!("cannot reach the API server: {error}; check the context")),
    })
}

impl Cluster {
    pub async fn connect(access: &Access) -> Result<Self> {
        let unusable = |error: &dyn std::fmt::Display| {
            invalid("the kubeconfig", format_args!("{error}; check --kubeconfig and --context"))
        };
        let options = KubeConfigOptions { context: access.context.clone(), ..Default::default() };
        let config = match (&access.kubeconfig, &access.context) {
            (Some(file), _) => {
                let file = Kubeconfig::read_from(file).map_err(|error| unusable(&error))?;
                Config::from_custom_kubeconfig(file, &options).await.map_err(|error| unusable(&error))?
            }
            (None, Some(_)) => Config::from_kubeconfig(&options).await.map_err(|error| unusable(&error))?,
            (None, None) => Config::infer().await.map_err(|error| unusable(&error))?,
        };
        let namespace = access
            .namespace
            .clone()
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| config.default_namespace.clone());
        if !is_resource_name(&namespace) {
            return Err(invalid("--namespace", format_args!("{namespace:?} is not a name; write one in lower case")));
        }
        Ok(Self { client: Client::try_from(config).map_err(|error| unusable(&error))?, namespace })
    }

    fn api(&self, sort: Sort) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), &self.namespace, &sort.api())
    }

    async fn get(&self, sort: Sort, name: &str) -> Result<Option<Resource>> {
        call(self.api(sort).get(name)).await.found()?.map(|object| read(sort, object)).transpose()
    }

    /// One resource that cannot be read hides no other.
    pub async fn list(&self, sort: Sort, everywhere: bool) -> Result<Vec<Result<Resource>>> {
        let api = if everywhere { Api::all_with(self.client.clone(), &sort.api()) } else { self.api(sort) };
        Ok(call(api.list(&ListParams::default())).await?.into_iter().map(|object| read(sort, object)).collect())
    }

    /// The one resource of that name among the `sorts` that the command takes.
    pub async fn find(&self, Name { sort: given, name }: &Name, sorts: &[Sort]) -> Result<Resource> {
        let kinds = |sorts: &[Sort]| sorts.iter().map(|sort| sort.singular()).collect::<Vec<_>>().join(" or ");
        let meant: Vec<_> = sorts.iter().copied().filter(|sort| given.is_none_or(|given| given == *sort)).collect();
        if meant.is_empty() {
            return Err(invalid(name, format_args!("this command takes a {}", kinds(sorts))));
        }
        let mut found = Vec::new();
        for sort in &meant {
            found.extend(self.get(*sort, name).await?);
        }
        match (found.pop(), found.pop()) {
            (Some(only), None) => Ok(only),
            (Some(one), Some(other)) => {
                Err(invalid(name, format_args!("both {other} and {one} exist; write KIND/NAME")))
            }
            (None, _) => Err(invalid(
                name,
                format_args!("the namespace {} has no such {}; check --namespace", self.namespace, kinds(&meant)),
            )),
        }
    }

    pub async fn patch(&self, resource: &Resource, change: serde_json::Value) -> Result<Resource> {
        let (sort, how) = (resource.sort(), PatchParams::default());
        read(sort, call(self.api(sort).patch(resource.name(), &how, &Patch::Merge(change))).await?)
    }

    /// Tells of each change until `is_over`. The API server may be away meanwhile: the work does not need us.
    pub async fn follow(
        &self,
        mut resource: Resource,
        limit: Option<Duration>,
        is_over: impl Fn(&Resource) -> bool,
    ) -> Result<Resource> {
        let (began, mut told) = (Instant::now(), String::new());
        while !is_over(&resource) {
            if limit.is_some_and(|limit| began.elapsed() >= limit) {
                return Err(Kind::Interrupted.because(format!(
                    "--timeout has passed, and {resource} goes on; see `kubectl requeen status {resource}`"
                )));
            }
            tokio::time::sleep(PAUSE).await;
            let news = match self.get(resource.sort(), resource.name()).await {
                Ok(Some(later)) if later.meta().uid == resource.meta().uid => {
                    resource = later;
                    resource.news()
                }
                Ok(_) => return Err(Kind::Missing.because(format!("{resource} was deleted"))),
                Err(fault) if fault.kind == Kind::Unavailable => fault.message,
                Err(fault) => return Err(fault),
            };
            if news != told && !is_over(&resource) {
                output::remark(&format!("{news}\n"));
                told = news;
            }
        }
        Ok(resource)
    }
}

fn read(sort: Sort, object: DynamicObject) -> Result<Resource> {
    Resource::read(sort, object).map_err(|problem| Kind::Format.because(problem))
}
