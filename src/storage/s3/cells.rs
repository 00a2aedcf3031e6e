//! Compare-and-set on stores that each do it in their own way.

use super::client::S3Store;
use super::habits::Quoting;
use crate::fault::{Kind, Outcomes, Result};
use crate::storage::http::{Request, Response, quoted, unquoted};
use crate::storage::uri::Uri;
use bytes::Bytes;
use http::Method;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tokio::time::Instant;

/// A write that has succeeded waits no longer than this for its old version to go.
const TIDYING: Duration = Duration::from_secs(2);
const VERSION: &str = "x-amz-version-id";

impl S3Store {
    pub(super) async fn swap_cell(&self, cell: &Uri, tag: Option<&str>, bytes: Bytes) -> Result<String> {
        // A version that was known before this write was sent cannot be newer than it.
        let earlier = self.cells.last_version(cell);
        let response = match tag.filter(|_| !self.is_gcs()) {
            Some(tag) => self.replace(cell, tag, bytes).await?,
            None => self.write_over(cell, tag, bytes).await?,
        };
        if let Ok(version) = self.client.header(cell, &response, VERSION) {
            self.cells.note_version(cell, version);

            if let Some(old) = earlier.filter(|old| is_superseded(old, version)) {
                self.tidy(cell, &old, &response).await;
            }
        }
        self.client.header(cell, &response, self.tag_header()).map(unquoted)
    }

    pub(super) async fn await_turn_to_write(&self, object: &Uri) {
        if self.is_gcs() {
            tokio::time::sleep_until(self.cells.book(object, Instant::now())).await;
        }
    }

    async fn write_over(&self, cell: &Uri, tag: Option<&str>, bytes: Bytes) -> Result<Response> {
        self.await_turn_to_write(cell).await;
        let response =
            self.client.write_cell(self.only_over(self.creating(Method::PUT, cell).body(bytes).await?, tag)).await?;
        if self.is_gcs() {
            // A write that had to wait has used a later moment than the one that it booked.
            self.cells.wrote(cell, Instant::now());
        }
        Ok(response)
    }

    /// Ceph compares the header with a bare ETag. That form is sent only to a store that has refused a tag that was
    /// right, because another might take it for malformed, and write on no condition.
    async fn replace(&self, cell: &Uri, tag: &str, bytes: Bytes) -> Result<Response> {
        let write = async |quoting| {
            let tag = if quoting == Quoting::Bare { tag.to_owned() } else { quoted(tag) };
            let response = self.write_over(cell, Some(&tag), bytes.clone()).await?;
            self.cells.quoting.get_or_init(|| quoting);
            Result::Ok(response)
        };
        if let Some(known) = self.cells.quoting.get() {
            return write(*known).await;
        }
        match write(Quoting::Quoted).await {
            Err(fault) if fault.kind == Kind::Changed => match self.client.latest(cell, "etag").await.found()? {
                Some(latest) if latest.tag == tag => write(Quoting::Bare).await,
                _ => Err(fault),
            },
            written => written,
        }
    }

    /// A versioned bucket slows down when one object has millions of versions, as a follower's record soon would.
    async fn tidy(&self, cell: &Uri, old: &str, written: &Response) {
        if !self.cells.keeps_versions.load(Relaxed)
            && let Ok(Err(fault)) = tokio::time::timeout(TIDYING, self.drop_version(cell, old, written)).await
            && matches!(fault.kind, Kind::Refused | Kind::Unsupported)
        {
            tracing::info!("old versions stay until a lifecycle rule removes them: {fault}");
            self.cells.keeps_versions.store(true, Relaxed);
        }
    }

    /// Some stores give version ids and keep no versions. One that ignored the id would delete the object itself.
    async fn drop_version(&self, cell: &Uri, old: &str, written: &Response) -> Result<()> {
        let of_old = |method| Request::new(method, cell).query("versionId", old).urgent();
        if !self.cells.heeds_versions.load(Relaxed) {
            let found = self.client.send(of_old(Method::HEAD)).await?;
            if self.client.header(cell, &found, VERSION).ok() != Some(old) {
                return Err(Kind::Unsupported.because("the store does not give the version that is asked for"));
            }
            if self.client.version(cell, &found)? == self.client.version(cell, written)? {
                return Ok(());
            }
            self.cells.heeds_versions.store(true, Relaxed);
        }
        self.client.send(of_old(Method::DELETE)).await.map(drop)
    }
}

/// While versioning is suspended, each write has the id `null`.
fn is_superseded(old: &str, written: &str) -> bool {
    ![written, "null", ""].contains(&old)
}

#[cfg(test)]
mod tests {
    use crate::storage::s3::scripted::ScriptedS3;
    use crate::testing::uri;
    use http::Method;

    #[test]
    fn only_a_version_that_cannot_be_the_current_one_is_superseded() {
        let writes = [("1", "2"), ("2", "2"), ("2", "null"), ("null", "null"), ("null", "3")];
        assert_eq!(writes.map(|(old, written)| super::is_superseded(old, written)), [true, false, true, false, false]);
    }

    #[tokio::test]
    async fn a_store_that_gives_version_ids_and_ignores_them_keeps_its_cell() {
        let (s3, cell, mut tag) = (ScriptedS3::start().await, uri("s3a://b/cell"), None::<String>);
        s3.give_version_ids();
        for value in ["1", "2", "3"] {
            tag = Some(s3.storage.at(&cell).unwrap().swap(&cell, tag.as_deref(), value.into()).await.unwrap());
        }
        assert_eq!(s3.requests(), [Method::PUT, Method::PUT, Method::HEAD, Method::PUT]);
    }
}
