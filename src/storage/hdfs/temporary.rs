//! A file on HDFS that appears whole, or not at all: it is written under a hidden name, and then renamed.

use super::access;
use super::cluster::{Cluster, Reply, ask, path, transfer};
use super::errors::{is_missing, sorted};
use super::status::{file_meta, name_of};
use crate::digest::digest;
use crate::fault::{Kind, Result};
use crate::storage::access::Access;
use crate::storage::local_listing::TEMPORARY_PREFIX;
use crate::storage::store::{Existing, FileMeta, Upload};
use crate::storage::uri::Uri;
use crate::tasks::unique_id;
use async_trait::async_trait;
use hdfs_native::file::FileWriter;
use hdfs_native::{Client, HdfsError, WriteOptions};
use object_store::PutPayload;
use std::sync::Arc;
use tokio::sync::Mutex;

/// A new file or directory gets these when it has no source to take its mode from.
#[derive(Clone, Copy)]
pub struct Modes {
    pub file: u32,
    pub directory: u32,
}

pub struct TemporaryFile {
    cluster: Arc<Cluster>,
    target: Uri,
    hidden: Uri,
    modes: Modes,
    access: Option<Access>,
    writer: Mutex<FileWriter>,
}

/// How the names of a file's temporary files begin.
pub fn prefix(target: &Uri) -> String {
    format!("{TEMPORARY_PREFIX}{}-", digest(target.path()))
}

impl TemporaryFile {
    /// It lies in `above` while the target's directory is missing, since an empty base would hide a table's rows.
    pub async fn start(
        cluster: Arc<Cluster>,
        target: &Uri,
        [directory, above]: &[Uri; 2],
        modes: Modes,
        access: Option<Access>,
    ) -> Result<Self> {
        let mode = if access.is_some() { 0o600 } else { modes.file };
        // A repeated try replaces only itself, since the name is unique.
        let options = &WriteOptions::default().permission(mode).create_parent(false).overwrite(true);
        let name = &format!("{}{}", prefix(target), unique_id()?);
        let create = |client: Client| async move {
            match ask(client.create(&path(&directory.join(name)), options)).await {
                Err(error) if is_missing(&error) => {}
                writer => return Ok((directory.join(name), writer?)),
            }
            make_directories(&client, above, modes).await?;
            Ok((above.join(name), ask(client.create(&path(&above.join(name)), options)).await?))
        };
        let (hidden, writer) = cluster.call(target, create).await?;
        Ok(Self { cluster, target: target.clone(), hidden, modes, access, writer: Mutex::new(writer) })
    }

    fn outcome<T>(&self, reply: Reply<T>) -> Result<T> {
        reply.map_err(|error| self.cluster.about(&self.target, sorted(&error).fault))
    }
}

#[async_trait]
impl Upload for TemporaryFile {
    fn is_sequential(&self) -> bool {
        true
    }

    async fn part(&self, _: usize, _: u64, bytes: PutPayload) -> Result<()> {
        let mut writer = self.writer.lock().await;
        self.outcome(transfer(bytes.content_length() as u64, writer.write_bytes(bytes.into())).await).map(drop)
    }

    async fn finish(&self, size: u64, existing: Existing) -> Result<FileMeta> {
        let Self { cluster, target, hidden, .. } = self;
        let mut writer = self.writer.lock().await;
        self.outcome(transfer(size.min(crate::storage::copier::PART_BYTES), writer.close()).await)?;
        let status = || cluster.call(target, |client| async move { ask(client.get_file_info(&path(hidden))).await });
        if let Some(source) = &self.access {
            let present = access::read(cluster, hidden, status().await?).await?;
            if let Some(wanted) = source.due(&present, &access::terms(cluster, source, &present)) {
                access::write(cluster, hidden, &present, &wanted).await?;
            }
        }
        let meta = file_meta(&status().await?);
        if meta.size != size {
            let problem = format!("HDFS holds {} of its {size} bytes", meta.size);
            return Err(cluster.about(target, Kind::Unavailable.because(problem).advise("check its health")));
        }
        rename(cluster, (hidden, &meta), target, existing, self.modes).await.map(|()| meta)
    }

    async fn abort(&self) {
        let hidden = &path(&self.hidden);
        let removed = self.cluster.call(&self.hidden, |client| async move { ask(client.delete(hidden, false)).await });
        if let Err(fault) = removed.await {
            tracing::warn!("a hidden, unfinished file stays: {fault}");
        }
    }
}

/// A file in the way must not pass for `Changed`, which invites another try.
pub async fn make_directories(client: &Client, directory: &Uri, modes: Modes) -> Reply<()> {
    ask(client.mkdirs(&path(directory), modes.directory, true)).await.map_err(|error| match error {
        HdfsError::AlreadyExists(message) => HdfsError::InvalidPath(message),
        other => other,
    })
}

pub async fn rename(
    cluster: &Cluster,
    (from, meta): (&Uri, &FileMeta),
    to: &Uri,
    existing: Existing,
    modes: Modes,
) -> Result<()> {
    let work = |client: Client| async move {
        if let Some(directory) = to.parent().filter(|directory| Some(directory) != from.parent().as_ref()) {
            make_directories(&client, &directory, modes).await?;
        }
        match ask(client.rename(&path(from), &path(to), existing == Existing::Replace)).await {
            // A try whose reply was lost may have moved it.
            Err(error) if is_missing(&error) => {
                let moved = ask(client.get_file_info(&path(to))).await?;
                if file_meta(&moved) == *meta { Ok(()) } else { Err(error) }
            }
            reply => reply,
        }
    };
    cluster.call(to, work).await
}

/// Deletes the temporary files in a directory whose names start with `prefix`.
pub async fn sweep(client: &Client, directory: &Uri, prefix: &str) -> Reply<()> {
    let listing = client.list_status_iter(&path(directory), false);
    while let Some(status) = ask(async { listing.next().await.transpose() }).await? {
        let name = name_of(&status);
        if name.starts_with(prefix) {
            ask(client.delete(&status.path, false)).await?;
        // HDFS sorts by signed bytes, so that only what is not ASCII can come before a temporary file.
        } else if name.is_ascii() && name > prefix {
            break;
        }
    }
    Ok(())
}
