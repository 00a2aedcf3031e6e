//! Iceberg, formats 1 to 3. Its files name each other by absolute path and size, so they are rewritten leaves first.

mod avro;
mod deletes;
mod manifests;
mod metadata;
mod walk;

use super::{
    FileRole, FileSource, KeptCopy, PublishedLast, Reached, Survey, Surveyed, Surveyor, TableFormat, UnneededFile,
};
use crate::catalog::objects::{Object, Stored, Table};
use crate::fault::Result;
use crate::site::locations::{Place, Shape};
use crate::storage::Uri;
use async_trait::async_trait;
use bytes::Bytes;
use std::collections::HashMap;

/// The parameter that points at the current metadata file.
pub const METADATA_LOCATION: &str = "metadata_location";
/// Where a table's writers put new files, if not in its directory.
const WRITE_PATHS: [&str; 4] =
    ["write.data.path", "write.metadata.path", "write.object-storage.path", "write.folder-storage.path"];

pub struct Iceberg;

#[async_trait(?Send)]
impl TableFormat for Iceberg {
    fn name(&self) -> &'static str {
        "Iceberg"
    }

    fn recognizes(&self, table: &Table) -> bool {
        table.parameter_is("table_type", "iceberg") && table.parameter(METADATA_LOCATION).is_some()
    }

    fn file_source(&self) -> FileSource {
        FileSource::Metadata
    }

    async fn survey(
        &self,
        surveyor: &Surveyor<'_>,
        table: &Table,
        places: &[Place],
        earlier: Survey,
    ) -> Result<Surveyed> {
        walk::survey(surveyor, table, places, earlier).await
    }

    fn role<'a>(&self, reached: &'a Reached, key: &str) -> FileRole<'a> {
        let (directory, name) = key.rsplit_once('/').unwrap_or_default();
        let checked = name.strip_prefix('.').and_then(|name| name.strip_suffix(".crc"));
        let is_rewritten = |name: &str| reached.rewritten(&format!("{directory}/{name}")).is_some();
        match reached.rewritten(key) {
            Some(rewritten) => FileRole::Data(Some(rewritten)),
            None if reached.requires(key) => FileRole::Data(None),
            None if checked.is_some_and(is_rewritten) => FileRole::Checksum,
            None => FileRole::Unreached,
        }
    }

    fn may_be_anothers(&self, table: &Table, file: &UnneededFile) -> bool {
        let lies_in = |location: Option<&str>| {
            location.is_some_and(|text| Uri::parse(text).is_ok_and(|directory| file.uri.below(&directory).is_some()))
        };
        if lies_in(table.location()) {
            return false;
        }
        // Tables share write paths. A file elsewhere was imported, and an old primary has the original.
        !file.is_in_inventory || (file.has_failed_over && !WRITE_PATHS.iter().any(|key| lies_in(table.parameter(key))))
    }

    fn has_absolute_paths(&self) -> bool {
        true
    }

    fn location_parameters(&self) -> Vec<(&'static str, Shape)> {
        let pointers = [METADATA_LOCATION, "previous_metadata_location"].map(|key| (key, Shape::File));
        WRITE_PATHS.map(|key| (key, Shape::Directory)).into_iter().chain(pointers).collect()
    }

    async fn flaw_in_copy(&self, _copy: &KeptCopy<'_>) -> Result<Option<String>> {
        Ok(Some("is an Iceberg table, whose files work only at their own paths".into()))
    }

    fn published_last(&self) -> PublishedLast {
        PublishedLast::Definition
    }
}

/// A kind of file that holds paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layer {
    Metadata,
    /// It is from the metadata log. Its snapshots may be gone, so it is not followed.
    EarlierMetadata,
    ManifestList,
    Manifest,
    ParquetDeletes,
    AvroDeletes,
    DeletionVectors,
}

/// A live file that another names.
#[derive(Debug, PartialEq, Eq)]
struct Named {
    path: String,
    /// A file with none is copied as it is.
    layer: Option<Layer>,
}

struct Rewriter<'a> {
    map: &'a dyn Fn(&str) -> Result<String>,
    map_directory: &'a dyn Fn(&str) -> Result<String>,
    /// The sizes of rewritten files at the standby, by their paths at the primary.
    sizes: &'a HashMap<String, u64>,
    named: Vec<Named>,
}

impl Rewriter<'_> {
    /// The same input always gives the same bytes.
    fn rewrite(&mut self, layer: Layer, bytes: &Bytes) -> Result<Vec<u8>> {
        match layer {
            Layer::Metadata => metadata::rewrite(bytes, self),
            Layer::EarlierMetadata => metadata::rewrite(bytes, self).inspect(|_| self.named.clear()),
            Layer::ManifestList => avro::edit(bytes, |record| manifests::list_entry(record, self)),
            Layer::Manifest => avro::edit(bytes, |record| manifests::manifest_entry(record, self)),
            Layer::ParquetDeletes => deletes::parquet(bytes, self.map),
            Layer::AvroDeletes => avro::edit(bytes, |record| avro::map_text(record, "file_path", self.map).map(drop)),
            Layer::DeletionVectors => deletes::puffin(bytes, self.map),
        }
    }
}

#[cfg(test)]
mod tests;
