//! Addresses and signs requests to Azure, and sorts their failures.

use crate::fault::{Kind, Result};
use crate::storage::copier::Copier;
use crate::storage::http::{ARCHIVED, Client, ErrorBody, Names, Protocol, Trust, unsendable};
use crate::storage::identity::{AzureSecret, Identity, no_token};
use crate::storage::retry::Failure;
use crate::storage::uri::{Container, Uri};
use async_trait::async_trait;
use http::{HeaderMap, Method, StatusCode};
use object_store::azure::{AzureAuthorizer, AzureCredentialProvider};
use object_store::client::HttpRequest;
use std::collections::BTreeMap;

pub struct AzureConfig {
    /// The account's Blob service. `None` is the host in the roots' URIs.
    pub endpoint: Option<String>,
    pub identity: Identity<AzureSecret>,
}

pub struct AzureStore {
    pub(super) client: Client<Azure>,
    /// Azure's own copy can leave a target empty while it is pending.
    pub(super) copier: Copier,
}

pub(super) struct Azure {
    /// Only an account that holds a root has one, so that a table's location cannot lead our credentials elsewhere.
    endpoints: BTreeMap<String, String>,
    credentials: AzureCredentialProvider,
}

impl AzureStore {
    pub fn new(site: &str, roots: &[Uri], config: AzureConfig) -> Result<Self> {
        let endpoint = |container: Container| {
            let own = format!("https://{}.blob.{}", container.account, container.domain);
            (container.account.to_owned(), config.endpoint.clone().unwrap_or(own))
        };
        let endpoints = roots.iter().filter_map(Uri::container).map(endpoint).collect();
        let is_plain = config.endpoint.as_ref().is_some_and(|endpoint| endpoint.starts_with("http:"));
        let credentials = config.identity.provider().map_err(|fault| fault.within(format_args!("site {site}")))?;
        let trust = if is_plain { Trust::Nothing } else { Trust::System };
        Ok(Self { client: Client::new(site, Azure { endpoints, credentials }, &trust)?, copier: Copier::default() })
    }
}

#[async_trait]
impl Protocol for Azure {
    fn names(&self) -> Names {
        Names { store: "Azure", endpoint: "azure.endpoint", trust: "this machine's CA certificates" }
    }

    fn base(&self, subject: &Uri) -> Result<String> {
        let url = |container: Container| Some(format!("{}/{}", self.endpoints.get(container.account)?, container.name));
        let unknown =
            || Kind::Refused.because("it is in a storage account that holds no root").advise("add it to locations");
        subject.container().and_then(url).ok_or_else(unknown)
    }

    async fn authorize(&self, subject: &Uri, message: &mut HttpRequest) -> Result<(), Failure> {
        let credential = self.credentials.get_credential().await.map_err(no_token)?;
        let account = subject.container().map_or("", |container| container.account);
        AzureAuthorizer::new(&credential, account).try_authorize(message).map_err(unsendable)
    }

    fn refusal(&self, _: &Method, status: StatusCode, headers: &HeaderMap, mut body: ErrorBody) -> Failure {
        // A reply to HEAD has no body.
        if let Some(code) = headers.get("x-ms-error-code").and_then(|code| code.to_str().ok()) {
            body.code = code.to_owned();
        }
        body.failure("Azure", status, sorted(status.as_u16(), &body.code))
    }
}

fn sorted(status: u16, code: &str) -> (Kind, bool, Option<&'static str>) {
    match (status, code) {
        (_, "AuthenticationFailed" | "InvalidAuthenticationInfo" | "AuthorizationFailure") | (401, _) => {
            (Kind::Unavailable, false, Some("check the site's Secret, its expiry, and the account's firewall"))
        }
        (_, "BlobArchived" | "BlobBeingRehydrated") => (Kind::Archived, false, Some(ARCHIVED)),
        (_, "ContainerNotFound") => (Kind::Refused, false, Some("create the container, or correct its name")),
        (404, "BlobNotFound" | "PathNotFound") => (Kind::Missing, false, None),
        (404, _) => (Kind::Unavailable, false, Some("check azure.endpoint and any proxy")),
        (412 | 416, _) | (409, "BlobAlreadyExists" | "PathAlreadyExists" | "DirectoryIsNotEmpty") => {
            (Kind::Changed, false, None)
        }
        (403, _) => (Kind::Refused, false, Some("grant the site's credentials this right")),
        (408 | 429 | 500.., _) | (_, "Md5Mismatch") => (Kind::Unavailable, true, Some("check the store's health")),
        _ => (Kind::Refused, false, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::uri;

    #[test]
    fn only_a_missing_blob_counts_as_missing() {
        assert_eq!(sorted(404, "BlobNotFound").0, Kind::Missing);
        assert_eq!(sorted(404, "ContainerNotFound").0, Kind::Refused);
        assert_eq!(sorted(404, "").0, Kind::Unavailable, "a proxy's own page");
        assert_eq!(sorted(409, "BlobAlreadyExists").0, Kind::Changed);
    }

    #[test]
    fn a_location_cannot_choose_where_credentials_go() {
        let config = AzureConfig { endpoint: None, identity: Identity::Secret(AzureSecret::AccountKey("a2V5".into())) };
        let store = AzureStore::new("east", &[uri("abfss://c@own.dfs.core.windows.net/w")], config).unwrap();
        let base = |text| store.client.protocol.base(&uri(text)).map_err(|fault| fault.kind);
        assert_eq!(base("wasbs://d@own.blob.example.com/t"), Ok("https://own.blob.core.windows.net/d".into()));
        assert_eq!(base("abfss://c@other.dfs.core.windows.net/t"), Err(Kind::Refused));
    }
}
