//! Requeen's stored objects: JSON that names its format and version, gzipped where it is bulky.

use super::store::{Existing, MAX_OBJECT_BYTES};
use super::stores::Storage;
use super::uri::Uri;
use crate::fault::{Kind, Outcomes, Result, excerpt};
use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io::Read;

const MOST_VALUES: usize = 16_000_000;

pub trait Format: Serialize + DeserializeOwned {
    const NAME: &'static str;
    const VERSION: u32;
    const GZIP: bool = false;
}

#[derive(Serialize)]
struct Labelled<'a, T> {
    format: &'a str,
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

#[derive(Deserialize)]
struct Label {
    format: String,
    version: u32,
}

pub fn encode<T: Format>(content: &T) -> Result<Bytes> {
    let failed = |error: &dyn std::fmt::Display| Kind::Format.because(format!("cannot write a {}: {error}", T::NAME));
    let json =
        serde_json::to_vec(&Labelled { format: T::NAME, version: T::VERSION, content }).map_err(|e| failed(&e))?;
    fits(&json).map_err(|excess| failed(&excess).advise("split the database between policies"))?;
    if !T::GZIP {
        return Ok(json.into());
    }
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(&json[..], flate2::Compression::fast())
        .read_to_end(&mut packed)
        .map_err(|e| failed(&e))?;
    Ok(packed.into())
}

pub fn decode<T: Format>(bytes: &[u8]) -> Result<T> {
    let damaged = |error: &dyn std::fmt::Display| {
        Kind::Damaged.because(format!("this {} is damaged ({})", T::NAME, excerpt(&error.to_string())))
    };
    let mut json = Cow::Borrowed(bytes);
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let mut plain = Vec::new();
        flate2::read::GzDecoder::new(bytes)
            .take(MAX_OBJECT_BYTES as u64 + 1)
            .read_to_end(&mut plain)
            .map_err(|e| damaged(&e))?;
        json = plain.into();
    }
    fits(&json).map_err(|excess| damaged(&excess))?;
    let label: Label = serde_json::from_slice(&json).map_err(|e| damaged(&e))?;
    if label.format != T::NAME {
        return Err(damaged(&format_args!("it says that it is a {}", label.format)));
    }
    if label.version > T::VERSION {
        return Err(Kind::Format
            .because(format!(
                "this {} has version {}, and this release reads up to {}",
                T::NAME,
                label.version,
                T::VERSION
            ))
            .advise("upgrade Requeen"));
    }
    serde_json::from_slice(&json).map_err(|e| damaged(&e))
}

/// Nothing is written that could not be read.
fn fits(json: &[u8]) -> Result<(), String> {
    match json.len() <= MAX_OBJECT_BYTES && crate::json::is_within(json, MOST_VALUES) {
        true => Ok(()),
        false => Err(format!("it exceeds {} MiB or {MOST_VALUES} values", MAX_OBJECT_BYTES >> 20)),
    }
}

impl Storage {
    pub async fn save<T: Format>(&self, file: &Uri, content: &T) -> Result<()> {
        self.save_bytes(file, encode(content)?).await
    }

    pub async fn save_bytes(&self, file: &Uri, bytes: Bytes) -> Result<()> {
        self.at(file)?.put(file, bytes, Existing::Replace).await.map(drop).essential()
    }

    pub async fn find<T: Format>(&self, file: &Uri) -> Result<Option<T>> {
        let bytes = self.at(file)?.get(file).await.found().essential()?;
        bytes
            .map(|bytes| decode(&bytes))
            .transpose()
            .map_err(|fault| fault.within(format_args!("site {}: {file}", self.site)))
    }

    pub async fn open<T: Format>(&self, file: &Uri) -> Result<T> {
        let missing = || Kind::Damaged.because(format!("site {}: the {} {file} is missing", self.site, T::NAME));
        self.find(file).await?.ok_or_else(missing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Sample {
        n: u32,
    }

    impl Format for Sample {
        const NAME: &'static str = "sample";
        const VERSION: u32 = 1;
        const GZIP: bool = true;
    }

    #[test]
    fn newer_foreign_and_damaged_objects_are_refused_by_name() {
        let bytes = encode(&Sample { n: 7 }).unwrap();
        assert_eq!(decode(&bytes), Ok(Sample { n: 7 }));
        let refusal = |bytes: &[u8]| decode::<Sample>(bytes).unwrap_err().message;
        assert!(refusal(br#"{"format":"sample","version":2}"#).contains("sample has version 2"));
        assert!(refusal(br#"{"format":"other","version":1,"n":7}"#).contains("it is a other"));
        assert!(refusal(&bytes[..bytes.len() - 3]).contains("sample is damaged"));
    }
}
