//! Reads a node's XML documents within bounds.

use quick_xml::events::Event;
use serde::de::DeserializeOwned;

const MOST_BYTES: usize = 64 << 20;
const MOST_PARTS: usize = 1_000_000;
const DEEPEST: usize = 32;

pub fn parse<T: DeserializeOwned>(xml: &str) -> Result<T, String> {
    let parts = xml.bytes().filter(|byte| matches!(byte, b'<' | b'='));
    if xml.len() > MOST_BYTES || parts.take(MOST_PARTS + 1).count() > MOST_PARTS {
        return Err(format!("it has more than {} MiB, or {MOST_PARTS} tags and attributes", MOST_BYTES >> 20));
    }
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(xml), 0_usize);
    loop {
        match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(_) if depth == DEEPEST => return Err(format!("it is nested more than {DEEPEST} deep")),
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return quick_xml::de::from_str(xml).map_err(|error| error.to_string()),
            _ => {}
        }
    }
}
