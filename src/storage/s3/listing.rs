//! ListObjectsV2.

use super::client::S3Store;
use crate::fault::{Kind, Result};
use crate::storage::http::{Request, directory_key, unquoted};
use crate::storage::store::{Entry, FileMeta};
use crate::storage::uri::{Uri, is_plain};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use http::Method;
use serde::Deserialize;
use std::sync::Arc;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    /// It is required, so that no other XML passes for an empty listing.
    is_truncated: bool,
    next_continuation_token: Option<String>,
    encoding_type: Option<String>,
    #[serde(default)]
    contents: Vec<Object>,
    #[serde(default)]
    common_prefixes: Vec<CommonPrefix>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Object {
    key: String,
    size: u64,
    #[serde(default)]
    e_tag: String,
    #[serde(default)]
    last_modified: String,
    #[serde(default)]
    storage_class: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct CommonPrefix {
    prefix: String,
}

impl Page {
    /// A key's path below `prefix`.
    fn relative(&self, key: &str, prefix: &str) -> Result<String> {
        let decoded = match self.encoding_type {
            Some(_) => {
                percent_encoding::percent_decode_str(&key.replace('+', " ")).decode_utf8().ok().map(String::from)
            }
            None => Some(key.to_owned()),
        };
        let path = decoded.as_deref().and_then(|key| key.strip_prefix(prefix));
        let usable = path.filter(|path| path.is_empty() || is_plain(path.strip_suffix('/').unwrap_or(path)));
        usable
            .map(str::to_owned)
            .ok_or_else(|| Kind::Refused.because(format!("the key {key:?} is not a plain path")).advise("rename it"))
    }

    fn entries(&self, prefix: &str) -> Result<Vec<Entry>> {
        let entry = |object: &Object| {
            let mut entry = Entry::directory(self.relative(&object.key, prefix)?);
            if !entry.is_directory() {
                if object.e_tag.is_empty() {
                    return Err(Kind::Refused.because("the store lists no ETags, so a rewrite could not be noticed"));
                }
                entry.meta = FileMeta {
                    // New metadata takes a copy of the object onto itself, which keeps its ETag.
                    revision: Some(object.last_modified.clone()),
                    is_archived: S3Store::is_archive(&object.storage_class),
                    ..FileMeta::new(object.size, unquoted(&object.e_tag))
                };
            }
            Ok(entry)
        };
        let mut entries = self.contents.iter().map(entry).collect::<Result<Vec<_>>>()?;
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }
}

/// How much of a directory is listed.
#[derive(Clone)]
pub(super) enum Span {
    All,
    After(String),
    Children,
}

impl S3Store {
    async fn page(&self, directory: &Uri, token: Option<&str>, span: &Span) -> Result<Page> {
        let mut request = Request::new(Method::GET, directory).key(String::new()).query("list-type", "2");
        request = request.query("encoding-type", "url").query("prefix", &directory_key(directory));
        if let Some(token) = token {
            request = request.query("continuation-token", token);
        }
        request = match span {
            Span::Children => request.query("delimiter", "/"),
            Span::After(path) if token.is_none() => request.query("start-after", &(directory_key(directory) + path)),
            Span::All | Span::After(_) => request,
        };
        let mut page: Page = self.client.parse(directory, &self.client.send(request).await?)?;
        page.next_continuation_token
            .take_if(|next| !page.is_truncated || next.is_empty() || Some(next.as_str()) == token);
        if page.is_truncated && page.next_continuation_token.is_none() {
            return Err(self.client.malformed(directory, "a listing breaks off"));
        }
        Ok(page)
    }

    pub(super) fn entries(self: Arc<Self>, directory: Uri, span: Span) -> BoxStream<'static, Result<Entry>> {
        let start = ((self, directory, span), Some(None), None);
        let pages = futures::stream::try_unfold(
            start,
            |((store, directory, span), next, last): (_, Option<Option<String>>, Option<String>)| async move {
                let Some(token) = next else { return Result::Ok(None) };
                let page = store.page(&directory, token.as_deref(), &span).await?;
                let entries =
                    page.entries(&directory_key(&directory)).map_err(|fault| store.client.about(&directory, fault))?;
                // Comparisons rest on the order: a file out of place would look deleted.
                if entries.first().zip(last.as_ref()).is_some_and(|(first, last)| first.path <= *last) {
                    return Err(store.client.about(
                        &directory,
                        Kind::Refused
                            .because("the store does not list keys in order")
                            .advise("use a general-purpose bucket"),
                    ));
                }
                let last = entries.last().map(|entry| entry.path.clone()).or(last);
                Ok(Some((
                    futures::stream::iter(entries).map(Ok),
                    ((store, directory, span), page.next_continuation_token.map(Some), last),
                )))
            },
        );
        pages.try_flatten().boxed()
    }

    pub(super) async fn prefixes(&self, directory: &Uri) -> Result<Vec<String>> {
        let (mut names, mut token) = (Vec::new(), None);
        loop {
            let page = self.page(directory, token.as_deref(), &Span::Children).await?;
            for common in &page.common_prefixes {
                names.push(page.relative(&common.prefix, &directory_key(directory))?.trim_end_matches('/').to_owned());
            }
            token = page.next_continuation_token;
            if token.is_none() {
                return Ok(names);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(keys: &[&str]) -> Result<Vec<String>> {
        let objects: String = keys
            .iter()
            .map(|key| format!("<Contents><Key>{key}</Key><Size>0</Size><ETag>\"e\"</ETag></Contents>"))
            .collect();
        let xml = format!("<R><IsTruncated>false</IsTruncated>{objects}<EncodingType>url</EncodingType></R>");
        Ok(quick_xml::de::from_str::<Page>(&xml).unwrap().entries("t/")?.into_iter().map(|entry| entry.path).collect())
    }

    #[test]
    fn keys_are_decoded_once_and_markers_stay_apart_from_files() {
        assert_eq!(paths(&["t/", "t/a", "t/a/", "t/p%3D%253A+%2B%C3%A9"]).unwrap(), ["", "a", "a/", "p=%3A +é"]);
    }

    #[test]
    fn a_key_that_could_escape_fails_the_listing() {
        for key in ["t/../x", "t//x", "t/./x", "u/x"] {
            assert!(paths(&[key]).is_err(), "{key}");
        }
        assert!(quick_xml::de::from_str::<Page>("<html></html>").is_err());
    }
}
