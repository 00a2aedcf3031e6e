//! Timeouts on a store's connection, and what is said when it is lost.

use crate::fault::{Fault, Kind, Result};
use std::time::Duration;

pub const CONNECTING: Duration = Duration::from_secs(10);

pub struct Line {
    /// What to check when this kind of store does not answer.
    pub remedy: &'static str,
}

impl Line {
    pub fn lost(&self, server: &str, cause: impl std::fmt::Display) -> Fault {
        Kind::Unavailable.because(format!("{server}: {cause}; {}", self.remedy))
    }

    pub fn too_slow(&self, server: &str, limit: Duration) -> Fault {
        self.lost(server, format_args!("no answer in {} s", limit.as_secs()))
    }

    pub async fn within<T>(
        &self,
        limit: Duration,
        server: &str,
        work: impl Future<Output = std::io::Result<T>>,
    ) -> Result<T> {
        let ended = tokio::time::timeout(limit, work).await.map_err(|_| self.too_slow(server, limit))?;
        ended.map_err(|error| self.lost(server, error))
    }
}
