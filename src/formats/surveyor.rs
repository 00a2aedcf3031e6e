//! Reads one table's metadata at the primary, and stages the files that have to be rewritten.

use super::LARGEST_FILE;
use super::extras::Extras;
use super::reached::{Content, Reached};
use super::survey::Node;
use super::survey::{FileId, Survey};
use crate::catalog::objects::Table;
use crate::digest::digest;
use crate::fault::{Fault, Kind, Outcomes, Result};
use crate::site::locations::{Locations, Place, Shape};
use crate::site::{Home, Site};
use crate::storage::{Existing, FileMeta, Storage, Uri};
use bytes::Bytes;
use futures::TryStreamExt;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct Surveyor<'a> {
    pub(super) primary: &'a Site,
    /// This is the policy's name for the table, since a definition has none.
    name: &'a str,
    standby: &'a Home,
    pub(super) locations: &'a Arc<Locations>,
    /// This table's own directory for rewritten files. It has none where nothing will be loaded.
    staging: Option<Uri>,
    /// A file whose name is wanted, since a survey keeps only ids.
    pub(super) sought: Option<FileId>,
    pub(super) found: RefCell<Option<Uri>>,
    /// The files of a past version are not all in their places. This has where each is, by key.
    whereabouts: Option<&'a Whereabouts>,
    /// What a plain table reaches beside its directories.
    pub(super) extras: Option<&'a Extras>,
    /// Makes a view read the databases of the copy.
    pub(super) redirect: &'a dyn Fn(&mut Table) -> Result<()>,
}

pub type Whereabouts = BTreeMap<String, (Uri, FileMeta)>;

/// A file's new bytes, and the files that it names.
pub(super) type Edited = (Vec<u8>, Vec<FileId>);

pub struct Surveyed {
    pub survey: Survey,
    pub reached: Reached,
}

impl<'a> Surveyor<'a> {
    pub fn new(
        (primary, name): (&'a Site, &'a str),
        standby: &'a Home,
        locations: &'a Arc<Locations>,
        staging: Option<Uri>,
    ) -> Self {
        Self {
            primary,
            name,
            standby,
            locations,
            staging,
            sought: None,
            found: RefCell::default(),
            whereabouts: None,
            extras: None,
            redirect: &|_| Ok(()),
        }
    }

    pub fn of_past(self, whereabouts: &'a Whereabouts) -> Self {
        Self { whereabouts: Some(whereabouts), ..self }
    }

    pub fn with_extras(self, extras: Option<&'a Extras>) -> Self {
        Self { extras, ..self }
    }

    pub fn redirecting(self, redirect: &'a dyn Fn(&mut Table) -> Result<()>) -> Self {
        Self { redirect, ..self }
    }

    /// Gives where the file can be read.
    pub(super) fn source(&self, place: &Place) -> Result<Uri> {
        let Some(whereabouts) = self.whereabouts else { return Ok(place.primary.clone()) };
        let missing = || Kind::Missing.because(format!("{} is not part of that version", place.primary));
        Ok(whereabouts.get(&place.tree.key).ok_or_else(missing)?.0.clone())
    }

    /// A file of a past version may be overwritten where it lies, so it is read only in that version.
    pub(super) async fn read_place(&self, place: &Place) -> Result<Bytes> {
        match self.whereabouts.and_then(|all| all.get(&place.tree.key)) {
            Some((file, meta)) => read_version(&self.primary.home.storage, file, meta).await,
            None => self.read(&self.source(place)?).await,
        }
    }

    /// Gives the files below a directory, by their paths from there.
    pub(super) async fn list(&self, directory: &Place) -> Result<BTreeMap<String, FileMeta>> {
        let key = &directory.tree.key;
        if let Some(whereabouts) = self.whereabouts {
            let below = whereabouts
                .range(key.clone()..)
                .map_while(|(own, (_, meta))| Some((own.strip_prefix(key)?.to_owned(), meta.clone())));
            return Ok(below.collect());
        }
        self.primary.home.storage.list(&directory.primary).map_ok(|entry| (entry.path, entry.meta)).try_collect().await
    }

    /// Stages the file as `edit` leaves it, unless the `earlier` node was made from this version.
    pub(super) async fn rewritten(
        &self,
        (place, meta): (&Place, &FileMeta),
        earlier: Option<&Node>,
        edit: impl AsyncFnOnce(Bytes) -> Result<Edited>,
    ) -> Result<(Node, Option<Content>)> {
        let source = Node::source_of(meta);
        if let Some(node) = earlier.filter(|node| node.source == source) {
            return Ok((node.clone(), None));
        }
        let original = self.read_place(place).await.found()?;
        let original =
            original.ok_or_else(|| Kind::Changed.because(format!("{} was removed during the scan", place.primary)))?;
        let (bytes, needs) = edit(original).await.map_err(|fault| fault.within(&place.primary))?;
        let node = Node { size: bytes.len() as u64, digest: digest(&bytes), needs, source };
        Ok((node, Some(self.stage(place, bytes.into()).await?)))
    }

    /// `places` are those that the table's definition names. What `earlier` has is not read again.
    pub async fn survey(&self, table: &Table, places: &[Place], earlier: Option<Survey>) -> Result<Surveyed> {
        let roots = [&self.primary.home, self.standby].map(|home| {
            home.config.roots.iter().map(|root| format!("{}={}", root.name, root.uri)).collect::<Vec<_>>().join(" ")
        });
        let basis = digest(roots.join("\n"));
        let earlier = earlier.filter(|earlier| earlier.basis == basis).unwrap_or(Survey { basis, ..Survey::default() });
        super::of(table).survey(self, table, places, earlier).await
    }

    pub fn places(&self, survey: &Survey) -> Result<Vec<Place>> {
        let shape = |text: &str| if text.ends_with('/') { Shape::Directory } else { Shape::File };
        survey
            .places
            .iter()
            .chain(survey.companion.iter().flat_map(|it| &it.places))
            .map(|text| self.locations.place(text, shape(text)))
            .collect()
    }

    pub(super) async fn table_now(&self) -> Result<Option<Table>> {
        self.primary.table(self.name).await
    }

    /// Counts those of the files that the table still names. It gives `None` if the table has gone.
    pub async fn still_named(&self, files: &[FileId], earlier: Option<Survey>) -> Result<Option<usize>> {
        let Some(table) = self.table_now().await? else { return Ok(None) };
        let required = self.survey(&table, &[], earlier).await?.reached.required;
        Ok(Some(files.iter().filter(|file| required.binary_search(file).is_ok()).count()))
    }

    /// Why a required file was not in the listing: it is lost, or the table has moved on.
    pub async fn explain(self, missing: FileId) -> Result<Fault> {
        let moved = Kind::Changed.because("its files were cleaned up during the scan");
        let Some(table) = self.table_now().await? else { return Ok(moved) };
        let seeker = Self { staging: None, sought: Some(missing), ..self };
        let required = seeker.survey(&table, &[], None).await?.reached.required;
        Ok(seeker
            .found
            .take()
            .filter(|_| required.binary_search(&missing).is_ok())
            .map_or(moved, |uri| seeker.lost(&uri)))
    }

    pub(super) fn lost(&self, file: &Uri) -> Fault {
        Kind::Refused.because(format!(
            "site {}: its metadata names {file}, which is missing; restore that file, which the standby may have, \
             or remove it from the table",
            self.primary.name()
        ))
    }

    pub(super) async fn read(&self, file: &Uri) -> Result<Bytes> {
        read(&self.primary.home.storage, file).await
    }

    pub(super) async fn stage(&self, place: &Place, bytes: Bytes) -> Result<Content> {
        let Some(staging) = &self.staging else {
            return Ok(Content::Staged(place.standby.clone(), FileMeta::default()));
        };
        let file = staging.join(digest(&place.tree.key));
        let meta = self.standby.storage.at(&file)?.put(&file, bytes, Existing::Replace).await.essential()?;
        Ok(Content::Staged(file, meta))
    }
}

pub(super) async fn read(storage: &Storage, file: &Uri) -> Result<Bytes> {
    read_version(storage, file, &storage.at(file)?.stat(file).await?.0).await
}

async fn read_version(storage: &Storage, file: &Uri, meta: &FileMeta) -> Result<Bytes> {
    if meta.size > LARGEST_FILE {
        return Err(too_large(file));
    }
    storage.at(file)?.read(file, meta, 0..meta.size).await
}

pub(super) fn too_large(file: &Uri) -> Fault {
    Kind::Refused.because(format!(
        "{file} has over {} MiB of metadata; compact the table's metadata, or exclude the table",
        LARGEST_FILE >> 20
    ))
}
