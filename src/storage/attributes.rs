//! What an object store keeps beside a file's bytes: content headers and user metadata. Does no I/O.

use super::uri::{Family, Uri};
use crate::fault::{Kind, Result};
use http::HeaderMap;
use std::collections::BTreeMap;

const TYPE: &str = "content-type";
const ENCODING: &str = "content-encoding";
const EXPIRES: &str = "expires";
const CACHING: &str = "cache-control";
const CONTENT_HEADERS: [&str; 6] = [TYPE, ENCODING, EXPIRES, CACHING, "content-disposition", "content-language"];
/// The three generations of AWS's encryption client, and Azure's, keep a file's wrapped key under these names.
const KEYS: [&str; 4] = ["x-amz-key", "x-amz-key-v2", "x-amz-3", "encryptiondata"];
/// MinIO discards these, and decryption does without them.
const DISCARDED: [&str; 2] = ["x-amz-unencrypted-content-length", "x-amz-unencrypted-content-md5"];
/// It would turn an empty file into a directory on Azure.
const IS_FOLDER: &str = "hdi_isfolder";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    content: BTreeMap<&'static str, String>,
    user: BTreeMap<String, String>,
}

fn user_prefix(family: Family) -> &'static str {
    match family {
        Family::Azure => "x-ms-meta-",
        Family::Gcs => "x-goog-meta-",
        _ => "x-amz-meta-",
    }
}

/// What a store answers for a file that was given no such header.
fn is_default(name: &str, value: &str) -> bool {
    matches!(
        (name, value),
        (_, "")
            | (TYPE, "application/octet-stream" | "binary/octet-stream")
            | (ENCODING, "identity")
            | (CACHING, "private, max-age=0")
    )
}

/// Bytes that are not UTF-8 are Latin-1, as HTTP once said.
fn text(headers: &HeaderMap, name: &str) -> String {
    let decoded = |bytes: &[u8]| match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => bytes.iter().copied().map(char::from).collect(),
    };
    headers.get_all(name).iter().map(|value| decoded(value.as_bytes())).collect::<Vec<_>>().join(",")
}

/// Azure takes only the names that C# takes.
fn azure_name(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| !c.is_ascii_digit()) { name } else { format!("_{name}") }
}

impl Attributes {
    /// Takes them from the reply to a read.
    pub(super) fn of(family: Family, headers: &HeaderMap) -> Self {
        let content = CONTENT_HEADERS.into_iter().filter_map(|name| {
            let mut value = text(headers, name);
            if name == ENCODING {
                // That one tells how the file was sent, not how it is stored.
                value = value.split(',').filter(|part| part.trim() != "aws-chunked").collect::<Vec<_>>().join(",");
            }
            let is_made_up = family == Family::Gcs && name == EXPIRES;
            (!is_default(name, &value) && !is_made_up).then(|| (name, value.trim().to_owned()))
        });
        let user = headers.keys().filter_map(|header| {
            let name = header.as_str().strip_prefix(user_prefix(family)).filter(|name| *name != IS_FOLDER)?;
            Some((name.to_owned(), text(headers, header.as_str())))
        });
        Self { content: content.collect(), user: user.collect() }
    }

    /// Gives the headers of a write.
    pub(super) fn headers(&self, family: Family) -> impl Iterator<Item = (String, &str)> {
        let prefix = if family == Family::Azure { "x-ms-blob-" } else { "" };
        let content = self.content.iter().map(move |(name, value)| (format!("{prefix}{name}"), value.as_str()));
        let user = self.user.iter().map(move |(name, value)| (format!("{}{name}", user_prefix(family)), &**value));
        content.chain(user)
    }

    /// The user metadata, and the content headers.
    pub(super) fn split(&self) -> [Self; 2] {
        [Self { user: self.user.clone(), ..Self::default() }, Self { content: self.content.clone(), ..Self::default() }]
    }

    pub(super) fn is_empty(&self) -> bool {
        self.content.is_empty() && self.user.is_empty()
    }

    pub(super) fn has_key(&self) -> bool {
        KEYS.iter().any(|name| self.user.contains_key(*name))
    }

    /// What the store of `copy` can hold of them. It fails if `original` cannot be read without the rest.
    pub(super) fn carried(&self, original: &Uri, copy: &Uri) -> Result<Self> {
        let family = copy.scheme.family();
        let held = self.held_by(family);
        // Engines choose a codec by the file's name.
        let is_told = |encoding: &String| encoding == "gzip" && original.path().ends_with(".gz");
        let lost = if self.has_key() && held.user != self.user {
            "the key of its client-side encryption"
        } else if self.content.get(ENCODING).is_some_and(|own| !is_told(own) && !held.content.contains_key(ENCODING)) {
            "its Content-Encoding"
        } else {
            return Ok(held);
        };
        let problem =
            format!("{original} cannot be read without {lost}, which is in metadata that {family} cannot hold");
        let own = original.scheme.family();
        Err(Kind::Refused
            .because(problem)
            .advise(format!("put the standby's roots and replicationDir on {own}, or exclude the table")))
    }

    fn held_by(&self, family: Family) -> Self {
        let mut held = self.clone();
        let most_bytes = match family {
            Family::Local | Family::Hdfs => return Self::default(),
            Family::S3 => 2 << 10,
            Family::Gcs | Family::Azure => 8 << 10,
        };
        held.content.retain(|name, _| family == Family::S3 || *name != EXPIRES);
        if family == Family::Azure {
            held.content.retain(|_, value| value.is_ascii());
            let plain = self.user.iter().filter(|(_, value)| value.is_ascii() && !value.is_empty());
            held.user = plain.map(|(name, value)| (azure_name(name), value.clone())).collect();
        }
        let mut bytes = 0;
        held.user.retain(|name, value| {
            let fits = bytes + name.len() + value.len() <= most_bytes;
            bytes += if fits { name.len() + value.len() } else { 0 };
            fits
        });
        held
    }

    /// What a copy that has these needs, to have all that is `wanted`. Gives `None` if it has.
    ///
    /// Nothing is taken away but for a new key: after a failover, the copy may be the only one that has the key.
    pub(super) fn amended(&self, wanted: &Self) -> Option<Self> {
        let has_content = wanted.content.iter().all(|(name, value)| self.content.get(name) == Some(value));
        let has = |(name, value): (&String, &String)| {
            self.user.get(name).map_or("", String::as_str) == value || DISCARDED.contains(&name.as_str())
        };
        if has_content && wanted.user.iter().all(has) {
            return None;
        }
        let mut all = if wanted.has_key() { Self::default() } else { self.clone() };
        all.content.extend(wanted.content.clone());
        all.user.extend(wanted.user.clone());
        Some(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::uri;

    const AZURE: &str = "abfss://c@a.dfs.core.windows.net/f";
    const KEY: (&str, &str) = ("x-amz-meta-x-amz-key-v2", "secret");

    fn of(headers: &[(&str, &str)]) -> Attributes {
        let pair = |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
        Attributes::of(Family::S3, &headers.iter().map(pair).collect())
    }

    fn sent(headers: &[(&str, &str)], original: &str, copy: &str) -> Result<Vec<String>> {
        let held = of(headers).carried(&uri(original), &uri(copy))?;
        Ok(held.headers(uri(copy).scheme.family()).map(|(name, value)| format!("{name}: {value}")).collect())
    }

    #[test]
    fn each_store_gets_them_in_its_own_spelling() {
        let headers = [(TYPE, "text/csv"), (ENCODING, "aws-chunked"), ("x-amz-meta-1st-job", "7"), ("etag", "e")];
        let sent = |copy| sent(&headers, "s3a://b/f", copy).unwrap();
        assert_eq!(sent("s3a://c/f"), ["content-type: text/csv", "x-amz-meta-1st-job: 7"]);
        assert_eq!(sent("gs://c/f"), ["content-type: text/csv", "x-goog-meta-1st-job: 7"]);
        assert_eq!(sent(AZURE), ["x-ms-blob-content-type: text/csv", "x-ms-meta-_1st_job: 7"]);
        assert!(sent("file:/f").is_empty());
    }

    #[test]
    fn what_a_reader_needs_is_never_left_behind() {
        for copy in ["file:/f", "hdfs://nn/f", AZURE] {
            let fault = sent(&[KEY], "s3a://b/f", copy).unwrap_err();
            assert!(fault.message.contains("client-side encryption") && !fault.message.contains(KEY.1), "{fault}");
        }
        let long = "x".repeat(3000);
        assert!(sent(&[KEY, ("x-amz-meta-x-amz-matdesc", &long)], "gs://b/f", "s3a://c/f").is_err());
        assert_eq!(sent(&[("x-amz-meta-a", &long), ("x-amz-meta-b", "1")], "gs://b/f", "s3a://c/f").unwrap().len(), 1);
        assert!(sent(&[(ENCODING, "gzip")], "s3a://b/f.json", "file:/f.json").is_err());
        assert!(sent(&[(ENCODING, "gzip")], "s3a://b/f.gz", "file:/f.gz").is_ok());
    }

    #[test]
    fn amending_adds_what_is_missing_and_never_removes_the_only_key() {
        assert_eq!(of(&[(TYPE, "binary/octet-stream")]).amended(&of(&[(TYPE, "application/octet-stream")])), None);
        assert_eq!(of(&[KEY]).amended(&of(&[])), None);
        assert_eq!(of(&[KEY]).amended(&of(&[(TYPE, "text/csv")])), Some(of(&[KEY, (TYPE, "text/csv")])));
        assert_eq!(of(&[("x-amz-meta-x-amz-key", "old")]).amended(&of(&[KEY])), Some(of(&[KEY])));
    }
}
