//! Counts a protobuf message's parts before it is decoded, because two bytes can become a struct of eighty.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

const MOST_PARTS: usize = 1_000_000;

/// The tags of the fields that are messages themselves, each with its own shape.
pub struct Shape(pub &'static [(u32, Shape)]);

impl Shape {
    pub fn check(&self, message: &[u8]) -> Result<(), String> {
        match message.len() <= MOST_PARTS || self.parts(message).is_some_and(|parts| parts <= MOST_PARTS) {
            true => Ok(()),
            false => Err(format!("a message is damaged, or has more than {MOST_PARTS} versions and clock entries")),
        }
    }

    fn parts(&self, mut message: &[u8]) -> Option<usize> {
        let mut parts = 0;
        while !message.is_empty() && parts <= MOST_PARTS {
            let (tag, wire) = decode_key(&mut message).ok()?;
            match self.0.iter().find(|(known, _)| *known == tag && wire == WireType::LengthDelimited) {
                Some((_, inner)) => {
                    let length = decode_varint(&mut message).ok()?.try_into().ok()?;
                    parts += 1 + inner.parts(message.split_off(..length)?)?;
                }
                None => skip_field(wire, tag, &mut message, DecodeContext::default()).ok()?,
            }
        }
        Some(parts)
    }
}
