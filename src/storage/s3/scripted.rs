//! For tests: an S3 server on loopback that holds one object, and fails as it is told to.

use super::client::Dialect;
use super::{S3Config, S3Store};
use crate::storage::http::Trust;
use crate::storage::identity::{AwsKeys, Identity};
use crate::storage::{Family, LocalStore, Storage};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use object_store::StaticCredentialProvider;
use object_store::gcp::GcpCredential;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use tokio_util::task::AbortOnDropHandle;

/// What becomes of one write.
#[derive(Clone, Copy)]
pub enum Mishap {
    /// None: it is a later write that fails.
    Pass,
    /// It takes effect, and the reply is an error.
    Unconfirmed,
    /// It has no effect, and the reply is the same error.
    Rejected,
    /// The reply is a conflict, and it takes effect just before the next write.
    Late,
    /// No reply ever comes.
    Stall,
}

#[derive(Default)]
struct State {
    /// It heeds the conditions of GCS, and not those of S3.
    gcs: bool,
    gives_version_ids: bool,

    object: Option<Bytes>,
    late: Option<Bytes>,
    mishaps: VecDeque<Mishap>,
    requests: Vec<Method>,
}

pub struct ScriptedS3 {
    pub storage: Storage,
    state: Arc<Mutex<State>>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

impl ScriptedS3 {
    pub async fn start() -> Self {
        Self::serve(Family::S3, |endpoint| {
            let identity = Identity::Secret(AwsKeys { id: "key".into(), secret: "secret".into(), session_token: None });
            let (endpoint, region) = (Some(endpoint), "us-east-1".into());
            S3Store::new(
                "test",
                S3Config { endpoint, region, identity, authorities: None, encryption: None, requester_pays: false },
            )
            .unwrap()
        })
        .await
    }

    pub async fn start_gcs() -> Self {
        Self::serve(Family::Gcs, |endpoint| {
            let credentials = Arc::new(StaticCredentialProvider::new(GcpCredential { bearer: "token".into() }));
            S3Store::speaking("test", Dialect::Gcs { endpoint, credentials }, &Trust::Nothing).unwrap()
        })
        .await
    }

    async fn serve(family: Family, client: impl FnOnce(String) -> S3Store) -> Self {
        let state = Arc::new(Mutex::new(State { gcs: family == Family::Gcs, ..State::default() }));
        let shared = state.clone();
        let router = axum::Router::new().fallback(move |method: Method, headers: HeaderMap, body: Bytes| async move {
            let reply = shared.lock().unwrap().answer(method, &headers, body);
            match reply {
                Some(reply) => reply,
                None => std::future::pending().await,
            }
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut storage = Storage::new("test", LocalStore::new("test", &[]));
        storage.add(family, client(format!("http://{}", listener.local_addr().unwrap())));
        Self {
            storage,
            state,
            _server: AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, router).into_future())),
        }
    }

    pub fn next_write(&self, mishap: Mishap) {
        self.state.lock().unwrap().mishaps.push_back(mishap);
    }

    /// It keeps no versions all the same.
    pub fn give_version_ids(&self) {
        self.state.lock().unwrap().gives_version_ids = true;
    }

    pub fn requests(&self) -> Vec<Method> {
        self.state.lock().unwrap().requests.clone()
    }
}

impl State {
    fn answer(&mut self, method: Method, headers: &HeaderMap, body: Bytes) -> Option<Response> {
        self.requests.push(method.clone());
        let mut reply = match method {
            Method::PUT => self.write(headers, body),
            Method::DELETE => {
                self.object = None;
                Some(StatusCode::NO_CONTENT.into_response())
            }
            _ => Some(self.object.as_ref().map_or_else(|| error(404, "NoSuchKey"), found)),
        }?;
        if let Some(object) = self.object.as_ref().filter(|_| self.gives_version_ids) {
            reply.headers_mut().insert("x-amz-version-id", generation(object).parse().unwrap());
        }
        Some(reply)
    }

    fn write(&mut self, headers: &HeaderMap, body: Bytes) -> Option<Response> {
        self.object = self.late.take().or(self.object.take());
        let current = self.object.as_ref().map(etag);
        let differs =
            |name, actual: Option<&str>| headers.get(name).is_some_and(|wanted| wanted.to_str().ok() != actual);
        let unmet = match self.gcs {
            true => differs("x-goog-if-generation-match", Some(&self.object.as_ref().map_or("0".into(), generation))),
            false => {
                differs("if-match", current.as_deref()) || headers.contains_key("if-none-match") && current.is_some()
            }
        };
        if unmet {
            return Some(error(412, "PreconditionFailed"));
        }
        Some(match self.mishaps.pop_front() {
            None | Some(Mishap::Pass) => found(self.object.insert(body)),
            Some(Mishap::Unconfirmed) => {
                self.object = Some(body);
                error(507, "InsufficientStorage")
            }
            Some(Mishap::Rejected) => error(507, "InsufficientStorage"),
            Some(Mishap::Late) => {
                self.late = Some(body);
                error(409, "ConditionalRequestConflict")
            }
            Some(Mishap::Stall) => return None,
        })
    }
}

fn etag(object: &Bytes) -> String {
    format!("\"{}\"", crate::digest::digest(object))
}

fn generation(object: &Bytes) -> String {
    object.iter().map(u8::to_string).collect()
}

fn found(object: &Bytes) -> Response {
    let (etag, generation) = (etag(object), generation(object));
    let headers =
        [("etag", &*etag), ("x-goog-generation", &generation), ("last-modified", "Thu, 01 Jan 2026 00:00:00 GMT")];
    (headers, object.clone()).into_response()
}

fn error(status: u16, code: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), format!("<Error><Code>{code}</Code></Error>")).into_response()
}
