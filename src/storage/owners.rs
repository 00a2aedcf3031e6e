//! The stores whose files have owners, modes and ACLs.

use super::access::{Access, Terms};
use super::uri::Uri;
use crate::fault::Result;
use async_trait::async_trait;

#[async_trait]
pub trait Owners: Send + Sync {
    async fn access(&self, uri: &Uri) -> Result<Access>;

    /// For a copy of `source` that is at `uri`, and has `present`.
    async fn terms(&self, uri: &Uri, source: &Access, present: &Access) -> Result<Terms>;

    async fn set_access(&self, uri: &Uri, present: &Access, wanted: &Access) -> Result<()>;

    /// A new one is only Requeen's own. One that is there stays as it is.
    async fn make_closed_directory(&self, directory: &Uri) -> Result<()>;

    /// What the copy of `source` at `uri` must be given, if anything.
    async fn due(&self, uri: &Uri, source: &Access, present: &Access) -> Result<Option<Access>> {
        Ok(source.due(present, &self.terms(uri, source, present).await?))
    }

    /// Makes a copy of a directory.
    async fn make_like(&self, directory: &Uri, source: &Access) -> Result<()> {
        self.make_closed_directory(directory).await?;
        let present = self.access(directory).await?;
        let Some(wanted) = self.due(directory, source, &present).await? else { return Ok(()) };
        self.set_access(directory, &present, &wanted).await
    }
}
