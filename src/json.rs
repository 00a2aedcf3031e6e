//! A bound on what parsing JSON can allocate. Its size alone is none: two bytes can become a value of hundreds.

/// Never passes more than `most` values. It counts the marks in texts too, which may hold JSON themselves.
pub fn is_within(json: &[u8], most: usize) -> bool {
    json.len() <= most || json.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).nth(most).is_none()
}

/// For documents of a few values, and far above any that is real.
pub fn parse<T: serde::de::DeserializeOwned>(json: &[u8]) -> Option<T> {
    const MOST_VALUES: usize = 1_000_000;
    is_within(json, MOST_VALUES).then(|| serde_json::from_slice(json).ok()).flatten()
}
