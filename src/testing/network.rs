//! Carries each request of a worker to a server in memory. A test's rules see it first, and decide its fate.

use crate::fault::{Fault, Kind, Result};
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Server {
    Store,
    Catalog,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub worker: Arc<str>,
    pub site: Arc<str>,
    pub server: Server,
    pub effect: Effect,
    /// It is named after the trait's method. Each page of a listing is a `list`.
    pub call: &'static str,
    /// It is a URI, a database, or `database.table`. A copy has its target's, and a later page its last key's.
    pub subject: String,
}

#[derive(Clone, Debug)]
pub enum Fate {
    /// The server does not act on it.
    Fail(Fault),
    /// The server acts, and the worker is not told.
    LoseReply,
    Delay(Duration),
    /// The worker dies before the server acts.
    Kill,
    KillAfter,
}

type Rule = Box<dyn FnMut(&Request) -> Option<Fate> + Send>;

/// Clones share one network.
#[derive(Clone)]
pub struct Network(Arc<Wires>);

struct Wires {
    rules: Mutex<Vec<Rule>>,
    requests: Mutex<Vec<Request>>,
    latency: Mutex<Box<dyn FnMut() -> Duration + Send>>,
}

impl Default for Network {
    fn default() -> Self {
        let latency = Mutex::new(Box::new(|| Duration::from_millis(2)) as _);
        Self(Arc::new(Wires { rules: Mutex::default(), requests: Mutex::default(), latency }))
    }
}

impl Network {
    /// Every rule sees every request just before the server does, and may act as a writer. The first fate counts.
    pub fn rule(&self, rule: impl FnMut(&Request) -> Option<Fate> + Send + 'static) {
        self.0.rules.lock().unwrap().push(Box::new(rule));
    }

    pub fn clear_rules(&self) {
        self.0.rules.lock().unwrap().clear();
    }

    /// It is asked once for the way there and once for the way back, which decides the order of requests.
    pub fn set_latency(&self, latency: impl FnMut() -> Duration + Send + 'static) {
        *self.0.latency.lock().unwrap() = Box::new(latency);
    }

    /// Gives the requests that have reached a server since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.0.requests.lock().unwrap())
    }

    async fn travel(&self) {
        let latency = self.0.latency.lock().unwrap()();
        sleep(latency).await;
    }

    fn fate(&self, request: Request) -> Option<Fate> {
        let fate = self.0.rules.lock().unwrap().iter_mut().fold(None, |fate, rule| fate.or(rule(&request)));
        self.0.requests.lock().unwrap().push(request);
        fate
    }
}

/// One worker's way to one site.
#[derive(Clone)]
pub struct Link {
    pub network: Network,
    pub worker: Arc<str>,
    pub site: Arc<str>,
    /// Once it is cancelled, nothing more of this worker's reaches a server.
    pub killed: CancellationToken,
}

impl Link {
    /// For a test of one server, with no rules.
    pub fn direct(site: &str) -> Self {
        Self { network: Network::default(), worker: "test".into(), site: site.into(), killed: CancellationToken::new() }
    }

    pub async fn send<T>(
        &self,
        (server, effect, call): (Server, Effect, &'static str),
        subject: String,
        serve: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.network.travel().await;
        self.stop_if_killed().await;
        let request = Request { worker: self.worker.clone(), site: self.site.clone(), server, effect, call, subject };
        let fate = self.network.fate(request);
        match fate {
            Some(Fate::Delay(delay)) => sleep(delay).await,
            Some(Fate::Kill) => self.killed.cancel(),
            _ => {}
        }
        self.stop_if_killed().await;
        let reply = match &fate {
            Some(Fate::Fail(fault)) => Err(fault.clone()),
            Some(Fate::LoseReply) => serve().and(Err(Kind::Unavailable.because("the connection was lost"))),
            _ => serve(),
        };
        if let Some(Fate::KillAfter) = fate {
            self.killed.cancel();
        }
        self.network.travel().await;
        self.stop_if_killed().await;
        reply.map_err(|fault| fault.within(format_args!("site {}: {call}", self.site)))
    }

    async fn stop_if_killed(&self) {
        if self.killed.is_cancelled() {
            std::future::pending().await
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}: {} {}", self.worker, self.site, self.call, self.subject)
    }
}
