//! A server's replies.

use super::limits;
use super::reply::Reply;
use super::resp::Decoder;
use crate::parser::{Parser, repeated};

pub const PARSER: Parser = Parser {
    name: "redis",
    read,
    samples: || vec![b"*3\r\n$1\r\na\r\n*2\r\n:-7\r\n$-1\r\n-MOVED 1 a:1\r\n+OK\r\n".into()],
    monsters: &[
        (|| b"*1\r\n".repeat(100_000), "server"),
        (|| repeated("+", "a", 1 << 20, ""), "server"),
        (|| repeated("*4000000\r\n", "+\r\n", 4_000_000, ""), "too long"),
    ],
};

fn read(input: &[u8]) -> Result<(), String> {
    let (server, budget, mut input) = ("server".into(), limits::for_values(), input.into());
    let mut decoder = Decoder::new(&server, &budget);
    while let Some(reply) = decoder.next(&mut input).map_err(|fault| fault.message)? {
        if matches!(reply, Reply::TooLong) {
            return Err("too long".into());
        }
    }
    Ok(())
}
