//! Calls over one connection, of any transport.

use super::http::Http;
use super::message;
use super::protocol::Protocol;
use super::socket::{MISMATCH, Socket};
use super::value::Struct;
use crate::fault::{Kind, Result};
use std::time::{Duration, Instant};
use tokio::time::timeout;

/// Load balancers forget an idle connection without a word, some after a minute.
const LONGEST_IDLE: Duration = Duration::from_secs(45);
/// The metastore's web server closes one after 30 s.
const LONGEST_HTTP_IDLE: Duration = Duration::from_secs(20);

pub(super) enum Link {
    Socket(Socket),
    Http(Box<Http>),
}

pub struct Connection {
    protocol: Protocol,
    link: Link,
    sequence: i32,
    used: Instant,
}

impl Connection {
    pub(super) fn new(protocol: Protocol, link: Link) -> Self {
        Self { protocol, link, sequence: 0, used: Instant::now() }
    }

    /// A write cannot be repeated, so it must not go to a connection that has died while idle.
    pub fn is_reusable(&mut self) -> bool {
        match &mut self.link {
            Link::Socket(socket) => socket.is_silent() && self.used.elapsed() < LONGEST_IDLE,
            Link::Http(http) => http.is_open() && self.used.elapsed() < LONGEST_HTTP_IDLE,
        }
    }

    /// Gives the result struct: field 0, or a declared exception. After `Unavailable` the connection is of no further use.
    pub async fn call(&mut self, name: &str, arguments: &Struct, limit: Duration) -> Result<Struct> {
        self.sequence = self.sequence.wrapping_add(1);
        let (request, reply) = message::call(self.protocol, name, self.sequence, arguments);
        let result = match &mut self.link {
            Link::Socket(socket) => timeout(limit, socket.exchange(request, reply)).await,
            Link::Http(http) => timeout(limit, http.exchange(request, reply)).await,
        };
        self.used = Instant::now();
        result.map_err(|_| match self.sequence {
            1 => {
                Kind::Unavailable.because(format!("the server gave no first answer within {limit:?}")).advise(MISMATCH)
            }
            _ => Kind::Unavailable.because(format!("no answer within {limit:?}")),
        })?
    }
}
