//! Opens connections: TCP, then perhaps TLS, then perhaps a login.

use super::connection::{Connection, Link};
use super::frames::Frames;
use super::http::Http;
use super::protocol::Protocol;
use super::sasl;
use super::server::{Address, Login};
use super::socket::{Socket, Stream, broken};
use crate::fault::{Fault, Kind, Result};
use crate::tls::Tls;
use std::time::Duration;
use tokio::net::TcpStream;

/// The connection, the TLS handshake and the login each get this long.
const STEP_TIMEOUT: Duration = Duration::from_secs(10);
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub struct Dialer {
    pub protocol: Protocol,
    pub framed: bool,
    pub tls: Option<Tls>,
    pub login: Login,
}

impl Dialer {
    pub async fn open(&self, address: &Address) -> Result<Connection> {
        let mut stream = self.stream(address).await?;
        if let Some(path) = &address.path {
            let http = Http::open(stream, address, path, &self.login).await?;
            return Ok(Connection::new(self.protocol, Link::Http(Box::new(http))));
        }
        const SILENT: &str = "no answer to the SASL login";
        const REMEDY: &str = "check that auth matches the server";
        let frames = match &self.login {
            Login::Plain { user, password } => {
                Some(bounded(sasl::plain(&mut stream, user, password), SILENT, REMEDY).await?)
            }
            Login::Kerberos { identity, service } => {
                let service = service.at(&address.host);
                let (context, token) = identity.begin(&service).await?;
                let frames = bounded(sasl::kerberos(&mut stream, context, &token), SILENT, REMEDY).await;
                Some(frames.map_err(|fault| fault.within(format_args!("Kerberos login to {service}")))?)
            }
            _ => self.framed.then_some(Frames::Plain),
        };
        Ok(Connection::new(self.protocol, Link::Socket(Socket::new(stream, frames))))
    }

    /// Explains a first call that failed. Where Hive 3 complains of a missing SASL login, Hive 4 hangs up without a
    /// word.
    pub async fn diagnose(&self, address: &Address, fault: Fault) -> Fault {
        if fault.kind != Kind::Unavailable || !matches!(self.login, Login::None) {
            return fault;
        }
        let probe = async { sasl::probe(&mut self.stream(address).await.ok()?).await.err() };
        tokio::time::timeout(PROBE_TIMEOUT, probe).await.ok().flatten().unwrap_or(fault)
    }

    async fn stream(&self, address: &Address) -> Result<Stream> {
        let connect = async {
            let stream = TcpStream::connect(address.authority()).await;
            stream.map_err(|error| {
                Kind::Unavailable.because(format!("{error}")).advise("check the URI, and that the server runs")
            })
        };
        let stream = bounded(connect, "no connection", "check the URI, and the network").await?;
        stream.set_nodelay(true).map_err(broken)?;
        Ok(match &self.tls {
            None => Box::new(stream),
            Some(tls) => {
                let handshake = tls.connect(&address.host, stream);
                Box::new(bounded(handshake, "no TLS handshake", "check that this port speaks TLS").await?)
            }
        })
    }
}

async fn bounded<T>(step: impl Future<Output = Result<T>>, lack: &str, remedy: &str) -> Result<T> {
    let late = |_| Kind::Unavailable.because(format!("{lack} within {STEP_TIMEOUT:?}")).advise(remedy);
    tokio::time::timeout(STEP_TIMEOUT, step).await.map_err(late)?
}
