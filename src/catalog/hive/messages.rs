//! Unpacks the message of one of Hive's events. Pure.

use crate::json;
use crate::thrift::Struct;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::io::Read;

const MAX_MESSAGE_BYTES: u64 = 64 << 20;

/// A message is JSON, or Base64 of gzip of JSON.
pub(super) fn message<T: DeserializeOwned>(event: &Struct) -> Option<T> {
    let (message, format) = (event.text(6)?, event.text(7).unwrap_or_default());
    if !format.starts_with("gzip") {
        return json::parse(message.as_bytes());
    }
    let packed = BASE64_STANDARD.decode(message).ok()?;
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(&packed[..]).take(MAX_MESSAGE_BYTES).read_to_end(&mut plain).ok()?;
    json::parse(&plain)
}

pub(super) fn parsed(json: &str) -> Option<Value> {
    json::parse(json.as_bytes())
}
