//! Sends and retries the requests of an object store, whichever protocol it speaks.

use super::attributes::Attributes;
use super::retry::{Failure, pauses_when_throttled, retrying};
use super::store::{Existing, FileMeta, Generation, MAX_OBJECT_BYTES, Properties};
use super::throttle::Throttle;
use super::uri::Uri;
use crate::fault::{Fault, Kind, Result, excerpt};
use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{Bytes, BytesMut};
use futures::TryStreamExt;
use http::{HeaderMap, Method, StatusCode};
use jiff::Timestamp;
use md5::{Digest, Md5};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpRequestBody, ReqwestConnector,
};
use object_store::{Certificate, ClientOptions, PutPayload};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::error::Error;
use std::ops::Range;
use std::time::Duration;
use tokio_rustls::rustls;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Each request gets this long, plus a second for each `SLOWEST` bytes that it moves.
const TIMEOUT: Duration = Duration::from_secs(30);
const SLOWEST: u64 = 64 << 10;
/// No retry starts later than this after the first try.
const RETRY_WINDOW: Duration = Duration::from_secs(25);
/// Callers have limits of their own, so this one matters only once a store has asked for fewer.
const MOST_REQUESTS: usize = 4096;
/// Sets the timeout of a read whose size is not known.
const LIKELY_OBJECT_BYTES: u64 = 256 << 10;
pub const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
pub const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

const BAD_LOGINS: [&str; 8] = [
    "InvalidAccessKeyId",
    "SignatureDoesNotMatch",
    "ExpiredToken",
    "InvalidToken",
    "InvalidTokenId",
    "AuthenticationRequired",
    "AuthenticationFailed",
    "InvalidAuthenticationInfo",
];

pub const ARCHIVED: &str = "the file is archived, so restore it, and keep lifecycle rules off these files";

/// What messages call a kind of store, and the fields that they point to.
#[derive(Clone, Copy)]
pub struct Names {
    pub store: &'static str,
    pub endpoint: &'static str,
    pub trust: &'static str,
}

#[async_trait]
pub trait Protocol: Send + Sync {
    fn names(&self) -> Names;

    /// The URL of the subject's bucket or container.
    fn base(&self, subject: &Uri) -> Result<String>;

    async fn authorize(&self, subject: &Uri, message: &mut HttpRequest) -> Result<(), Failure>;

    fn refusal(&self, method: &Method, status: StatusCode, headers: &HeaderMap, body: ErrorBody) -> Failure;
}

pub struct Client<P> {
    site: String,
    http: HttpClient,
    throttle: Throttle,
    pub protocol: P,
}

enum Answer {
    Served(Response),
    SlowDown(Fault),
}

pub enum Trust {
    /// For plain HTTP, where loading the machine's certificates would only cost time.
    Nothing,
    System,
    /// The authorities in this PEM text, and no others.
    Only(String),
}

pub struct Request<'a> {
    method: Method,
    /// Messages name this.
    subject: &'a Uri,
    /// `None` addresses the bucket or container itself.
    key: Option<String>,
    query: Vec<String>,
    headers: Vec<(Cow<'static, str>, String)>,
    body: PutPayload,
    /// The bytes that it moves in either direction, or on the server.
    weight: u64,
    /// A heartbeat must not queue behind copies.
    is_urgent: bool,
}

pub struct Response {
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Response {
    pub fn says(&self, header: &str, value: &str) -> bool {
        self.headers.get(header).is_some_and(|actual| actual.as_bytes().eq_ignore_ascii_case(value.as_bytes()))
    }

    fn properties(&self, file: &Uri) -> Properties {
        Properties { attributes: Attributes::of(file.scheme.family(), &self.headers), access: None }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct ErrorBody {
    pub code: String,
    pub message: String,
}

impl ErrorBody {
    pub fn failure(
        &self,
        store: &str,
        status: StatusCode,
        (kind, transient, remedy): (Kind, bool, Option<&str>),
    ) -> Failure {
        let detail = excerpt(format!("{} {}", self.code, self.message).trim());
        let message = format!("{store} answered {} {}", status.as_u16(), detail.trim_end_matches('.'));
        let fault = kind.because(message).advise_if_any(remedy);
        Failure { fault: if BAD_LOGINS.contains(&&*self.code) { fault.of_login() } else { fault }, transient }
    }

    /// A bare 503 may be a proxy's, whose store is down. A reply to HEAD has no code, but only S3's has a request id.
    fn asks_to_slow_down(&self, method: &Method, status: StatusCode, headers: &HeaderMap) -> bool {
        let is_busy = headers.get("x-ms-error-code").is_some_and(|code| code == "ServerBusy")
            || method == Method::HEAD && status == 503 && headers.contains_key("x-amz-request-id");
        is_busy || status == 429 || self.code == "SlowDown" || self.code.contains("Throttl")
    }
}

impl<'a> Request<'a> {
    pub fn new(method: Method, subject: &'a Uri) -> Self {
        let key = Some(subject.path().to_owned());
        Self {
            method,
            subject,
            key,
            query: Vec::new(),
            headers: Vec::new(),
            body: PutPayload::new(),
            weight: 0,
            is_urgent: false,
        }
    }

    pub fn key(self, key: String) -> Self {
        Self { key: Some(key), ..self }
    }

    pub fn keyless(self) -> Self {
        Self { key: None, ..self }
    }

    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.query.push(format!("{name}={}", utf8_percent_encode(value, IN_QUERY)));
        self
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn attributes(mut self, attributes: &Attributes) -> Self {
        let headers = attributes.headers(self.subject.scheme.family());
        self.headers.extend(headers.map(|(name, value)| (name.into(), value.to_owned())));
        self
    }

    pub fn unless(self, existing: Existing) -> Self {
        if existing == Existing::Refuse { self.header("if-none-match", "*") } else { self }
    }

    pub fn urgent(self) -> Self {
        Self { is_urgent: true, ..self }
    }

    pub fn weight(self, weight: u64) -> Self {
        Self { weight, ..self }
    }

    /// Adds a checksum too, so that the server refuses a damaged upload.
    pub async fn body(self, body: impl Into<PutPayload>) -> Result<Self> {
        let body = body.into();
        let md5 = |body: &PutPayload| body.iter().fold(Md5::new(), Md5::chain_update).finalize();
        let digest = if body.content_length() < 256 << 10 {
            md5(&body)
        } else {
            let body = body.clone();
            crate::tasks::blocking(move || Ok(md5(&body))).await?
        };
        Ok(self.checked_body(body, "content-md5", BASE64_STANDARD.encode(digest)))
    }

    pub fn checked_body(self, body: PutPayload, header: &'static str, checksum: String) -> Self {
        let request = self.weight(body.content_length() as u64).header(header, checksum);
        Self { body, ..request }
    }

    fn url(&self, base: &str) -> String {
        let path = self.key.as_ref().map(|key| format!("/{}", utf8_percent_encode(key, IN_PATH))).unwrap_or_default();
        format!("{base}{path}{}{}", if self.query.is_empty() { "" } else { "?" }, self.query.join("&"))
    }
}

pub fn quoted(version: &str) -> String {
    format!("\"{version}\"")
}

pub fn unquoted(etag: &str) -> String {
    etag.trim_matches('"').to_owned()
}

pub fn directory_key(directory: &Uri) -> String {
    if directory.path().is_empty() { String::new() } else { format!("{}/", directory.path()) }
}

pub fn unsendable(error: impl ToString) -> Failure {
    lasting(Kind::Refused.because(error.to_string()))
}

fn lasting(fault: Fault) -> Failure {
    Failure { fault, transient: false }
}

pub fn connect(site: &str, names: Names, trust: &Trust) -> Result<HttpClient> {
    let mut options = ClientOptions::new()
        .with_allow_http(true)
        .with_timeout_disabled()
        .with_connect_timeout(CONNECT_TIMEOUT)
        .with_no_system_certificates(!matches!(trust, Trust::System));
    if let Trust::Only(pem) = trust {
        let problem = format!("site {site}: ca.crt in the Secret of {} is not valid PEM", names.trust);
        let found = Certificate::from_pem_bundle(pem.as_bytes()).ok().filter(|found| !found.is_empty());
        let found = found.ok_or_else(|| Kind::Invalid.because(problem).advise("replace it"))?;
        options = found.into_iter().fold(options, ClientOptions::with_root_certificate);
    }
    ReqwestConnector::default().connect(&options).map_err(|error| {
        Kind::Unavailable.because(format!("site {site}: cannot set up HTTP: {error}")).advise("install CA certificates")
    })
}

impl<P: Protocol> Client<P> {
    pub fn new(site: &str, protocol: P, trust: &Trust) -> Result<Self> {
        let http = connect(site, protocol.names(), trust)?;
        Ok(Self { site: site.to_owned(), http, throttle: Throttle::new(MOST_REQUESTS), protocol })
    }

    /// Every request is safe to repeat. A conditional write whose first try took effect then fails with `Changed`.
    pub async fn send(&self, request: Request<'_>) -> Result<Response> {
        let limit = TIMEOUT + Duration::from_secs(request.weight / SLOWEST);
        let (window, mut pauses) = (RETRY_WINDOW + (limit - TIMEOUT) * 2, pauses_when_throttled());
        let fault = loop {
            match self.attempts_in_turn(&request, limit, window).await {
                Ok(Answer::Served(response)) => return Ok(response),
                Ok(Answer::SlowDown(fault)) => match pauses.next() {
                    Some(pause) => tokio::time::sleep(pause).await,
                    None => break fault.into_kind(Kind::Unavailable),
                },
                Err(fault) => break fault,
            }
        };
        Err(self.about(request.subject, fault))
    }

    /// The `window` for retries opens with the turn, since the wait for that can be longer.
    async fn attempts_in_turn(&self, request: &Request<'_>, limit: Duration, window: Duration) -> Result<Answer> {
        let turn = if request.is_urgent { None } else { Some(self.throttle.turn().await) };
        let late = |_| Failure {
            fault: Kind::Unavailable.because(format!("no answer within {limit:?}")).advise("check the store's health"),
            transient: true,
        };
        let attempt = || async { tokio::time::timeout(limit, self.attempt(request)).await.map_err(late)? };
        let answer = retrying(window, attempt).await?;
        match (turn, &answer) {
            (Some(turn), Answer::Served(_)) => turn.served(),
            (Some(turn), Answer::SlowDown(_)) => turn.refused(),
            (None, _) => {}
        }
        Ok(answer)
    }

    async fn attempt(&self, request: &Request<'_>) -> Result<Answer, Failure> {
        let url = request.url(&self.protocol.base(request.subject).map_err(lasting)?);
        let mut builder = http::Request::builder().method(request.method.clone()).uri(url);
        if matches!(request.method, Method::PUT | Method::POST) {
            builder = builder.header("content-length", request.body.content_length());
        }
        let builder = request.headers.iter().fold(builder, |builder, (name, value)| builder.header(&**name, value));
        // An empty payload would go in chunks, which S3 does not implement.
        let body =
            if request.body.content_length() == 0 { HttpRequestBody::empty() } else { request.body.clone().into() };
        let mut message = builder.body(body).map_err(unsendable)?;
        self.protocol.authorize(request.subject, &mut message).await?;

        let unreachable = |error| unreachable(self.protocol.names(), &error);
        let (head, body) = self.http.execute(message).await.map_err(unreachable)?.into_parts();
        let reading = request.method == Method::GET;
        let most = (request.weight as usize).max(MAX_OBJECT_BYTES);
        let mut bytes = BytesMut::with_capacity(if reading { request.weight as usize } else { 0 });
        let mut chunks = body.bytes_stream();
        while let Some(chunk) = chunks.try_next().await.map_err(unreachable)? {
            if bytes.len() + chunk.len() > most {
                return Err(unsendable(format!("the reply exceeds {} MiB", most >> 20)));
            }
            bytes.extend_from_slice(&chunk);
        }
        // A copy or a completion can fail after it has answered 200.
        let late_error = !reading && bytes.windows(7).any(|window| window == b"<Error>");
        if head.status.is_success() && !late_error {
            return Ok(Answer::Served(Response { headers: head.headers, body: bytes.freeze() }));
        }
        let error: ErrorBody = quick_xml::de::from_reader(&bytes[..]).unwrap_or_default();
        let is_throttled = error.asks_to_slow_down(&request.method, head.status, &head.headers);
        let failure = self.protocol.refusal(&request.method, head.status, &head.headers, error);
        if is_throttled { Ok(Answer::SlowDown(failure.fault)) } else { Err(failure) }
    }

    pub fn about(&self, subject: &Uri, fault: Fault) -> Fault {
        fault.within(format_args!("site {}: {subject}", self.site))
    }

    pub fn changed(&self, subject: &Uri) -> Fault {
        self.about(subject, Kind::Changed.because("it changed after it was listed"))
    }

    pub fn malformed(&self, subject: &Uri, what: &str) -> Fault {
        let Names { store, endpoint, .. } = self.protocol.names();
        self.about(
            subject,
            Kind::Unavailable
                .because(format!("the reply is not {store}'s ({what})"))
                .advise(format!("check {endpoint}")),
        )
    }

    pub fn parse<T: DeserializeOwned>(&self, subject: &Uri, response: &Response) -> Result<T> {
        quick_xml::de::from_reader(&response.body[..])
            .map_err(|error| self.malformed(subject, &excerpt(&error.to_string())))
    }

    pub fn header<'a>(&self, subject: &Uri, response: &'a Response, name: &str) -> Result<&'a str> {
        let value = response.headers.get(name).and_then(|value| value.to_str().ok());
        value.ok_or_else(|| self.malformed(subject, &format!("it has no {name} header")))
    }

    pub fn version(&self, file: &Uri, response: &Response) -> Result<String> {
        self.header(file, response, "etag").map(unquoted)
    }

    fn modified(&self, file: &Uri, response: &Response) -> Result<Timestamp> {
        let date = self.header(file, response, "last-modified")?;
        jiff::fmt::rfc2822::DateTimeParser::new()
            .parse_timestamp(date)
            .map_err(|_| self.malformed(file, "a date cannot be read"))
    }

    pub async fn head(&self, file: &Uri) -> Result<Response> {
        if file.path().is_empty() {
            return Err(self.about(file, Kind::Missing.because("a bucket is not a file")));
        }
        self.send(Request::new(Method::HEAD, file)).await
    }

    /// What the reply to `head` says.
    pub fn status(&self, file: &Uri, response: &Response) -> Result<(FileMeta, Timestamp)> {
        let size = self.header(file, response, "content-length")?.parse();
        let size = size.map_err(|_| self.malformed(file, "a size cannot be read"))?;
        Ok((FileMeta::unrevised(size, self.version(file, response)?), self.modified(file, response)?))
    }

    pub async fn properties(&self, file: &Uri, meta: &FileMeta) -> Result<Properties> {
        let response = self.head(file).await?;
        if self.version(file, &response)? != meta.version {
            return Err(self.changed(file));
        }
        Ok(response.properties(file))
    }

    pub async fn get(&self, file: &Uri) -> Result<Bytes> {
        Ok(self.send(Request::new(Method::GET, file).weight(LIKELY_OBJECT_BYTES)).await?.body)
    }

    pub async fn read(&self, file: &Uri, meta: &FileMeta, range: Range<u64>) -> Result<(Bytes, Properties)> {
        let length = range.end - range.start;
        let mut request = Request::new(Method::GET, file).header("if-match", quoted(&meta.version)).weight(length);
        if length < meta.size {
            request = request.header("range", format!("bytes={}-{}", range.start, range.end - 1));
        }
        let response = self.send(request).await?;
        // This is checked here too, since not every store honours the condition.
        if self.version(file, &response)? != meta.version || response.body.len() as u64 != length {
            return Err(self.changed(file));
        }
        let properties = response.properties(file);
        Ok((response.body, properties))
    }

    /// Its tag is the value of the header `tag`.
    pub async fn latest(&self, cell: &Uri, tag: &str) -> Result<Generation> {
        let response = self.send(Request::new(Method::GET, cell).urgent()).await?;
        let tag = unquoted(self.header(cell, &response, tag)?);
        Ok(Generation { tag, written: self.modified(cell, &response)?, bytes: response.body })
    }

    /// Sends a conditional write to a cell.
    pub async fn write_cell(&self, request: Request<'_>) -> Result<Response> {
        let cell = request.subject;
        match self.send(request.urgent()).await {
            Err(fault) if fault.kind == Kind::Missing => Err(self.about(cell, Kind::Changed.because("it was deleted"))),
            response => response,
        }
    }

    pub async fn delete(&self, file: &Uri) -> Result<()> {
        // With no key, this request would delete the bucket.
        if file.path().is_empty() {
            return Ok(());
        }
        match self.send(Request::new(Method::DELETE, file)).await {
            Err(fault) if fault.kind != Kind::Missing => Err(fault),
            _ => Ok(()),
        }
    }
}

pub fn unreachable(Names { store, endpoint, trust }: Names, error: &HttpError) -> Failure {
    if let Some(rustls::Error::InvalidCertificate(why)) = tls_error(error) {
        let problem = format!("the certificate of {store} is not trusted ({why})");
        return lasting(Kind::Unavailable.because(problem).advise(format!("check {trust} and {endpoint}")));
    }
    let cause = std::iter::successors(Some(error as &dyn Error), |error| (*error).source()).last();
    let cause = cause.map(ToString::to_string).unwrap_or_default();
    let fault = Kind::Unavailable
        .because(format!("cannot reach {store} ({cause})"))
        .advise(format!("check that it runs, and {endpoint}"));
    Failure { fault, transient: error.kind() != HttpErrorKind::Decode }
}

fn tls_error<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a rustls::Error> {
    match error.downcast_ref::<std::io::Error>() {
        // Its `source` would pass over the error that it wraps.
        Some(wrapper) => tls_error(wrapper.get_ref()?),
        None => error.downcast_ref().or_else(|| tls_error(error.source()?)),
    }
}
