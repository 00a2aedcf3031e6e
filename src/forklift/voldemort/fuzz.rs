//! A node's frame, or one of its XML documents. The first byte chooses which.

use super::connection::length;
use super::definition::Definitions;
use super::messages::{Deleted, Fetched, Got, GotAll, Reply, Updated};
use super::ring::{Ring, Routing};
use super::versions::{latest, survivors};
use crate::parser::{Parser, files, repeated};
use bytes::{Buf, Bytes};

const XML: u8 = b'x';

pub const PARSER: Parser = Parser {
    name: "voldemort",
    read,
    samples,
    monsters: &[
        (|| vec![0, 0x7f, 0, 0, 0], "128 MiB"),
        (|| framed(0, [0x0a, 0].repeat(64 << 20)), "1000000 versions"),
        (|| framed(1, [0x0a, 2, 0x12, 0].repeat(32 << 20)), "1000000 versions"),
        (|| framed(0, [0x7b].repeat(100_000)), "recursion limit"),
        (|| repeated([XML], "<a>", 100_000, ""), "32 deep"),
        (|| repeated("x<stores>", "<a/>", 8 << 20, "</stores>"), "1000000 tags"),
    ],
};

fn framed(choice: u8, message: Vec<u8>) -> Vec<u8> {
    [&[choice][..], &(message.len() as u32).to_be_bytes(), &message].concat()
}

fn read(input: &[u8]) -> Result<(), String> {
    let (choice, mut wire) = input.split_first().ok_or("empty")?;
    if *choice == XML {
        return document(&String::from_utf8_lossy(wire));
    }
    let announced = length(wire.try_get_i32().map_err(|error| error.to_string())?).map_err(|fault| fault.message)?;
    let frame = Bytes::copy_from_slice(wire.get(..announced.ok_or("the end")?).ok_or("it ends early")?);
    match choice % 5 {
        0 => Got::read(frame).map(|got| assert!(latest(&got.versions).len() <= survivors(&got.versions).len())),
        1 => GotAll::read(frame).map(drop),
        2 => Deleted::read(frame).map(drop),
        3 => Updated::read(frame).map(drop),
        _ => Fetched::read(frame).map(drop),
    }
}

fn document(xml: &str) -> Result<(), String> {
    if let Ok(ring) = Ring::parse(xml) {
        let routing = Routing::Consistent { factor: 2 };
        assert!(!ring.replicas(&routing, ring.master(&routing, xml.as_bytes())).is_empty());
    }
    let definitions = Definitions::parse(xml)?;
    definitions.names().first().map_or(Ok(()), |name| definitions.store(name).map(|it| drop(it.mismatch(&it))))
}

/// Each recorded frame as each kind of reply, and the documents in them.
fn samples() -> Vec<Vec<u8>> {
    let mut samples = Vec::new();
    for transcript in files("e2e/forklift/voldemort/recorded/wire") {
        let transcript: serde_json::Value = serde_json::from_slice(&transcript).expect("a transcript is JSON");
        let steps = transcript["steps"].as_array().into_iter().flatten();
        for frame in steps.filter_map(|step| hex::decode(step["hex"].as_str()?).ok()) {
            samples.extend((0..5).map(|choice| [&[choice][..], &frame].concat()));
            let values =
                Got::read(Bytes::from(frame.get(4..).unwrap_or_default().to_vec())).unwrap_or_default().versions;
            samples.extend(values.iter().map(|version| [&[XML][..], &version.value].concat()));
        }
    }
    samples
}
