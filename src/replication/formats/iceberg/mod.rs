//! Iceberg, formats 1 to 3. Its files name each other by absolute path and size, so they are rewritten leaves first.

mod avro;
mod deletes;
mod manifests;
mod metadata;
mod walk;

pub use walk::survey;

use crate::fault::Result;
use bytes::Bytes;
use std::collections::HashMap;

/// A kind of file that holds paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layer {
    Metadata,
    /// From the metadata log. Its snapshots may be gone, so it is not followed.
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
    /// `None`: it is copied as it is.
    layer: Option<Layer>,
}

struct Rewriter<'a> {
    map: &'a dyn Fn(&str) -> Result<String>,
    map_directory: &'a dyn Fn(&str) -> Result<String>,
    /// Of rewritten files at the standby, by their paths at the primary.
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
