//! List Blobs, one directory at a time: under a hierarchical namespace a whole tree does not come in byte order.

use super::client::AzureStore;
use crate::fault::{Kind, Result};
use crate::storage::http::{Request, directory_key, unquoted};
use crate::storage::store::{Entry, FileMeta};
use crate::storage::uri::Uri;
use crate::storage::walk::{Directories, Visitor};
use async_trait::async_trait;
use http::Method;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    /// It is required, so that no other XML passes for an empty listing.
    blobs: Blobs,
    #[serde(default)]
    next_marker: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Blobs {
    #[serde(default)]
    blob: Vec<Blob>,
    #[serde(default)]
    blob_prefix: Vec<Prefix>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Blob {
    name: Name,
    properties: Properties,
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Prefix {
    name: Name,
}

#[derive(Deserialize)]
struct Name {
    #[serde(rename = "@Encoded", default)]
    encoded: bool,
    #[serde(rename = "$text")]
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Properties {
    etag: String,
    #[serde(rename = "Content-Length")]
    size: u64,
    #[serde(default)]
    resource_type: String,
    #[serde(default)]
    access_tier: String,
}

#[derive(Default, Deserialize)]
struct Metadata {
    #[serde(default, alias = "Hdi_isfolder")]
    hdi_isfolder: String,
}

impl Name {
    fn below(&self, prefix: &str) -> Result<String> {
        let name = match self.encoded {
            true => percent_encoding::percent_decode_str(&self.text).decode_utf8().ok(),
            false => Some(self.text.as_str().into()),
        };
        let name = name.as_deref().and_then(|name| name.strip_prefix(prefix));
        let is_child = |name: &&str| !name.strip_suffix('/').unwrap_or(name).contains('/');
        let stray = || Kind::Refused.because(format!("the blob {:?} does not belong in this listing", self.text));
        name.filter(is_child).map(str::to_owned).ok_or_else(stray)
    }
}

impl Page {
    /// A directory may come as a prefix, as an empty blob that is marked as one, or as both.
    fn entries(&self, prefix: &str) -> Result<Vec<Entry>> {
        let blob = |Blob { name, properties, metadata }: &Blob| {
            let path = name.below(prefix)?;
            let is_marked =
                properties.resource_type == "directory" || metadata.hdi_isfolder.eq_ignore_ascii_case("true");
            Ok(match path.as_str() {
                _ if path.is_empty() || path.ends_with('/') => Entry::directory(path),
                name if is_marked && properties.size == 0 => Entry::directory(format!("{name}/")),
                _ => {
                    let meta = FileMeta::unrevised(properties.size, unquoted(&properties.etag));
                    Entry { path, meta: FileMeta { is_archived: properties.access_tier == "Archive", ..meta } }
                }
            })
        };
        let directories = self.blobs.blob_prefix.iter().map(|found| found.name.below(prefix).map(Entry::directory));
        self.blobs.blob.iter().map(blob).chain(directories).collect()
    }
}

#[async_trait]
impl Directories for AzureStore {
    async fn visit(&self, directory: &Uri, visitor: &Visitor<'_>) -> Result<()> {
        let (client, prefix) = (&self.client, directory_key(directory));
        let (mut marker, mut exists) = (String::new(), prefix.is_empty());
        loop {
            let request = Request::new(Method::GET, directory).keyless().query("restype", "container");
            let mut request = request.query("comp", "list").query("delimiter", "/").query("include", "metadata");
            for (name, value) in [("prefix", &prefix), ("marker", &marker)] {
                request = if value.is_empty() { request } else { request.query(name, value) };
            }
            let page: Page = client.parse(directory, &client.send(request).await?)?;
            for entry in page.entries(&prefix).map_err(|fault| client.about(directory, fault))? {
                exists = true;
                if !entry.path.is_empty() && visitor(entry).is_break() {
                    return Ok(());
                }
            }
            if page.next_marker.is_empty() {
                break;
            }
            if std::mem::replace(&mut marker, page.next_marker) == marker {
                return Err(client.malformed(directory, "a listing goes round in circles"));
            }
        }
        if exists || self.directory_marker(directory).await?.is_some() {
            return Ok(());
        }
        Err(client.about(directory, Kind::Missing.because("there is no such directory")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(blobs: &str) -> Result<Vec<String>> {
        let xml = format!("\u{feff}<?xml version=\"1.0\"?><R><Blobs>{blobs}</Blobs><NextMarker /></R>");
        let page: Page = quick_xml::de::from_reader(xml.as_bytes()).unwrap();
        Ok(page.entries("t/")?.into_iter().map(|entry| entry.path).collect())
    }

    fn blob(name: &str, size: u64, properties: &str, metadata: &str) -> String {
        let properties = format!("<Etag>0x1</Etag><Content-Length>{size}</Content-Length>{properties}");
        format!("<Blob>{name}<Properties>{properties}</Properties><Metadata>{metadata}</Metadata></Blob>")
    }

    #[test]
    fn directories_are_told_from_files_in_either_kind_of_namespace() {
        const FOLDER: &str = "<hdi_isfolder>true</hdi_isfolder>";
        let blobs = [
            blob("<Name>t/marked</Name>", 0, "", FOLDER),
            "<BlobPrefix><Name>t/prefix/</Name><Properties /></BlobPrefix>".into(),
            blob("<Name>t/typed</Name>", 0, "<ResourceType>directory</ResourceType>", ""),
            blob("<Name>t/has data</Name>", 1, "", FOLDER),
            blob("<Name>t/ %41&amp; </Name>", 0, "", ""),
            blob("<Name Encoded=\"true\">t%2F%EF%BF%BE</Name>", 0, "", ""),
        ];
        assert_eq!(paths(&blobs.concat()).unwrap(), ["marked/", "typed/", "has data", " %41& ", "\u{fffe}", "prefix/"]);
    }

    #[test]
    fn what_is_not_this_directorys_listing_fails() {
        for name in ["u/x", "t/x/y"] {
            assert!(paths(&blob(&format!("<Name>{name}</Name>"), 0, "", "")).is_err(), "{name}");
        }
        assert!(quick_xml::de::from_str::<Page>("<html></html>").is_err());
    }
}
