//! Where a server is, and how to log in to it.

use crate::kerberos::{Identity, Principal};
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub host: String,
    pub port: u16,
    pub is_tls: bool,
    /// It is set for the HTTP transport.
    pub path: Option<String>,
}

impl Address {
    pub fn authority(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }

    #[cfg(test)]
    pub fn of(listener: &tokio::net::TcpListener) -> Self {
        let own = listener.local_addr().unwrap();
        Self { host: own.ip().to_string(), port: own.port(), is_tls: false, path: None }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            None => write!(f, "thrift://{}", self.authority()),
            Some(path) => write!(f, "http{}://{}{path}", if self.is_tls { "s" } else { "" }, self.authority()),
        }
    }
}

/// Has no `Debug`, so it cannot reach a log.
#[derive(Clone, Default)]
pub enum Login {
    #[default]
    None,
    Plain {
        user: String,
        password: String,
    },
    Kerberos {
        identity: Arc<Identity>,
        service: Principal,
    },
    /// Over HTTP, the server takes this name on trust.
    Actor(String),
    /// Only HTTP can carry this token.
    Bearer(String),
}
