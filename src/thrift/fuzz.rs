//! A reply as it comes off a socket. The first byte chooses protocol and framing.

use super::frames::{Frames, frame};
use super::pieces::MessageKind;
use super::protocol::Protocol;
use super::{Struct, Value, message};
use crate::parser::{Parser, repeated};
use bytes::BytesMut;

const PROTOCOLS: [Protocol; 2] = [Protocol::Binary, Protocol::Compact];
const FRAMED: u8 = 2;

pub const PARSER: Parser = Parser {
    name: "thrift",
    read,
    samples,
    monsters: &[
        (|| vec![FRAMED, 0x7f, 0, 0, 0], "256 MiB"),
        (|| repeated(envelope(0), [11, 0, 1, 0x7f, 0, 0, 0], 1, ""), "256 MiB"),
        (|| repeated(envelope(0), [12, 0, 1], 1 << 20, ""), "32 deep"),
        (|| repeated(envelope(1), [0x19], 1 << 20, ""), "32 deep"),
        (|| repeated(envelope(1), [0x11], 1 << 14, ""), "256 fields"),
        // Millions of structs that each hold one other: the most memory for the fewest bytes.
        (
            || {
                repeated(
                    [envelope(1), vec![0x19, 0xfc, 0x80, 0x80, 0x40]].concat(),
                    [[0x1c; 20].as_slice(), &[0; 21]].concat(),
                    1 << 20,
                    "",
                )
            },
            "8000000 values",
        ),
    ],
};

fn envelope(choice: u8) -> Vec<u8> {
    [vec![choice], PROTOCOLS[usize::from(choice)].envelope(MessageKind::Reply, "f", 1)].concat()
}

fn read(input: &[u8]) -> Result<(), String> {
    let (choice, wire) = input.split_first().ok_or("empty")?;
    let (mut raw, mut plain) = (BytesMut::from(wire), BytesMut::new());
    match choice & FRAMED {
        0 => plain = raw,
        _ => Frames::Plain.unpack(&mut raw, &mut plain).map_err(|fault| fault.message)?,
    }
    let (_, mut reply) = message::call(PROTOCOLS[usize::from(choice & 1)], "f", 1, &Struct::new());
    let tree = reply.feed(&mut &plain[..]).map_err(|fault| fault.message)?.ok_or("it ends early")?;
    assert_eq!(Struct::from_bytes(&tree.to_bytes()), Ok(tree), "a stored definition would change");
    Ok(())
}

fn samples() -> Vec<Vec<u8>> {
    let inner = Struct::new().with(1, "name").with(2, 7).with(40, true).with(3, Value::longs([1, -1]));
    let map = std::collections::BTreeMap::from([("key".to_owned(), "value".to_owned())]);
    let tree = Struct::new().with(0, Value::structs([inner])).with(1, map).with(2, Value::text_set(["a".into()]));
    let written = |choice: u8| {
        let mut plain = envelope(choice);
        PROTOCOLS[usize::from(choice)].write(&mut plain, &tree);
        [[vec![choice | FRAMED], frame(&plain[1..])].concat(), plain]
    };
    [0, 1].into_iter().flat_map(written).collect()
}
