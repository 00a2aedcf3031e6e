//! A site's stores, behind one handle that picks the store by a URI's scheme.

use super::markers::without_markers;
use super::store::{Entry, Existing, FileMeta, Store};
use super::uri::{Family, Uri};
use crate::fault::{Kind, Outcomes, Result};
use crate::tasks::{each, unique_id};
use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone)]
pub struct Storage {
    pub site: String,
    pub local: Arc<dyn Store>,
    remote: BTreeMap<Family, Arc<dyn Store>>,
}

impl Storage {
    pub fn new(site: &str, local: impl Store + 'static) -> Self {
        Self { site: site.to_owned(), local: Arc::new(local), remote: BTreeMap::new() }
    }

    pub fn add(&mut self, family: Family, store: impl Store + 'static) {
        self.remote.insert(family, Arc::new(store));
    }

    pub fn at(&self, uri: &Uri) -> Result<Arc<dyn Store>> {
        let family = uri.scheme.family();
        let unset = || {
            let section = family.to_string().to_lowercase();
            Kind::Refused
                .because(format!("site {}: {uri} is on {family}", self.site))
                .advise(format!("add the section {section} to the site"))
        };
        if family == Family::Local {
            Ok(self.local.clone())
        } else {
            self.remote.get(&family).cloned().ok_or_else(unset)
        }
    }

    /// Whether two sites' directories overlap on one HDFS, by whichever names they reach it.
    pub fn meets(&self, own: &Uri, other: &Self, theirs: &Uri) -> bool {
        let servers = |storage: &Self, uri| storage.at(uri).map(|store| store.servers(uri)).unwrap_or_default();
        let [first, second] = [own, theirs].map(|uri| std::path::Path::new(uri.path()));
        (first.starts_with(second) || second.starts_with(first))
            && servers(self, own).iter().any(|server| servers(other, theirs).contains(server))
    }

    /// A key that only marks a directory is no file.
    pub fn list(&self, directory: &Uri) -> BoxStream<'static, Result<Entry>> {
        match self.at(directory) {
            Ok(store) => self.without_markers(directory, store.list(directory)),
            Err(fault) => futures::stream::iter([Err(fault)]).boxed(),
        }
    }

    pub(super) fn without_markers(
        &self,
        directory: &Uri,
        entries: BoxStream<'static, Result<Entry>>,
    ) -> BoxStream<'static, Result<Entry>> {
        without_markers(format!("site {}: {directory}", self.site), entries)
    }

    pub async fn stat(&self, file: &Uri) -> Result<Option<FileMeta>> {
        Ok(self.at(file)?.stat(file).await.found()?.map(|(meta, _)| meta))
    }

    /// The time by the store's clock, read from a fresh object in `scratch`.
    pub async fn now(&self, scratch: &Uri) -> Result<Timestamp> {
        let (store, probe) = (self.at(scratch)?, scratch.join(unique_id()?));
        store.put(&probe, Bytes::new(), Existing::Replace).await?;
        let (_, now) = store.stat(&probe).await?;
        store.delete(&probe).await?;
        Ok(now)
    }

    /// Use it only on directories of Requeen's own.
    pub async fn delete_all(&self, directory: &Uri) -> Result<()> {
        let store = &self.at(directory)?;
        let mut pages = store.clone().list(directory).try_chunks(1000);
        let mut directories = Vec::new();
        while let Some(page) = pages.try_next().await.map_err(|error| error.1)? {
            let (more, files): (Vec<_>, Vec<_>) = page.into_iter().partition(Entry::is_directory);
            each(32, files, |file| async move { store.delete(&directory.join(file.path)).await }).await?;
            directories.extend(more);
        }
        for entry in directories.into_iter().rev() {
            store.remove_directory(&directory.join(entry.path)).await?;
        }
        Ok(())
    }

    /// Closes a directory to all but its owner, and makes it if need be. An object store has its own rules.
    pub async fn make_private(&self, directory: &Uri) -> Result<()> {
        let Some(owners) = self.at(directory)?.owners() else { return Ok(()) };
        let Some(present) = owners.access(directory).await.found()? else {
            return owners.make_closed_directory(directory).await;
        };
        if present.mode & 0o77 == 0 {
            return Ok(());
        }
        owners.set_access(directory, &present, &present.private()).await
    }
}
