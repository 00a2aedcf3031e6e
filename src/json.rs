//! Reading JSON into types.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// Bounds what parsing can allocate, which the size alone does not: two bytes can become a value of hundreds.
///
/// Never passes more than `most` values. It counts the marks in texts too, which may hold JSON themselves.
pub fn is_within(json: &[u8], most: usize) -> bool {
    json.len() <= most || json.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).nth(most).is_none()
}

/// For documents of a few values, and far above any that is real.
pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Option<T> {
    const MOST_VALUES: usize = 1_000_000;
    is_within(json, MOST_VALUES).then(|| serde_json::from_slice(json).ok()).flatten()
}

/// An error has the path of its field, and `unknown` is told of each field that the type ignores.
///
/// That is not generic, because each type of deserializer compiles to another megabyte of Kubernetes' types.
pub fn decode<T: DeserializeOwned>(
    tree: Value,
    mut unknown: &mut dyn FnMut(serde_ignored::Path),
) -> Result<T, serde_path_to_error::Error<serde_json::Error>> {
    serde_path_to_error::deserialize(serde_ignored::Deserializer::new(tree, &mut unknown))
}
