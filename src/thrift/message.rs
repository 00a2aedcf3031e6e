//! A call's bytes, and a reader of its reply.

use super::decode::Decoder;
use super::pieces::MessageKind;
use super::protocol::Protocol;
use super::value::Struct;
use crate::fault::{Fault, Kind, Result, excerpt};

const UNKNOWN_METHOD: i64 = 1;

pub fn call(protocol: Protocol, name: &str, sequence: i32, arguments: &Struct) -> (Vec<u8>, Reply) {
    let mut request = protocol.envelope(MessageKind::Call, name, sequence);
    protocol.write(&mut request, arguments);
    let envelopes = [MessageKind::Reply, MessageKind::Exception].map(|kind| protocol.envelope(kind, name, sequence));
    (request, Reply { envelopes, failed: None, decoder: Decoder::new(protocol) })
}

pub struct Reply {
    /// A reply repeats the call's name and sequence number, so it begins with one of these.
    envelopes: [Vec<u8>; 2],
    failed: Option<bool>,
    decoder: Decoder,
}

impl Reply {
    /// Consumes what it can of `input`, and gives the result struct once it is whole.
    pub fn feed(&mut self, input: &mut &[u8]) -> Result<Option<Struct>> {
        if self.failed.is_none() {
            let fits = |envelope: &Vec<u8>| envelope.iter().zip(input.iter()).all(|(ours, theirs)| ours == theirs);
            let found = self.envelopes.iter().position(fits).ok_or_else(|| not_thrift("no reply to this call"))?;
            if input.split_off(..self.envelopes[found].len()).is_none() {
                return Ok(None);
            }
            self.failed = Some(found == 1);
        }
        match self.decoder.feed(input).map_err(not_thrift)? {
            Some(body) if self.failed == Some(true) => {
                let kind = if body.int(2) == Some(UNKNOWN_METHOD) { Kind::UnknownCall } else { Kind::Refused };
                Err(kind.because(excerpt(body.text(1).unwrap_or("an error with no message"))))
            }
            body => Ok(body),
        }
    }
}

pub fn not_thrift(what: impl std::fmt::Display) -> Fault {
    Kind::Unavailable.because(format!("the server does not speak this kind of Thrift (it sent {what})"))
}

/// Knows a server that expects something else by the first bytes of its complaint.
pub fn recognise(first: &[u8]) -> Result<()> {
    let (cause, remedy) = match first {
        [3 | 4, 0, 0, ..] => ("the server expects a SASL login, such as Kerberos", "set auth to match it"),
        [21, 3, ..] => ("the server expects TLS", "set tls"),
        [b'H', b'T', b'T', ..] => ("the server speaks HTTP", "for a metastore, write its URI as http://host:port/path"),
        _ => return Ok(()),
    };
    Err(Kind::Unavailable.because(cause).advise(remedy))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reply_to_this_call_is_taken() {
        for protocol in [Protocol::Binary, Protocol::Compact] {
            let body = Struct::new().with(1, "no such call").with(2, 1);
            let read = |kind, name, sequence| {
                let (mut wire, (_, mut reply)) =
                    (protocol.envelope(kind, name, sequence), call(protocol, "f", 7, &body));
                protocol.write(&mut wire, &body);
                assert_eq!(reply.feed(&mut &wire[..1]), Ok(None));
                reply.feed(&mut &wire[..]).map_err(|fault| fault.kind)
            };
            assert_eq!(read(MessageKind::Reply, "f", 7), Ok(Some(body.clone())));
            assert_eq!(read(MessageKind::Exception, "f", 7), Err(Kind::UnknownCall));
            assert_eq!(read(MessageKind::Reply, "f", 6), Err(Kind::Unavailable));
            assert_eq!(read(MessageKind::Reply, "g", 7), Err(Kind::Unavailable));
        }
    }
}
