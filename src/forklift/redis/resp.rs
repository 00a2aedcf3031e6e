//! Decodes RESP2. It is our own because the `redis` crate cannot bound the size of a reply.

use super::reply::Reply;
use crate::fault::{Fault, Kind, Result};
use bytes::{Buf, Bytes, BytesMut};
use sha2::{Digest, Sha256};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const DEEPEST: usize = 8;
const LONGEST_LINE: usize = 4096;
const LONGEST_ERROR: usize = 320;
const LONGEST_VALUE: i64 = 1 << 36;
/// Cursors, ids and names are kept whatever is left of the budget's bytes. Its items bound them.
const SHORT: usize = 64;

/// What the replies to one batch may take together. The rest is read, but not kept.
pub struct Budget {
    bytes: AtomicUsize,
    /// It counts the elements of arrays.
    items: AtomicUsize,
}

impl Budget {
    pub fn new(bytes: usize, items: usize) -> Self {
        Self { bytes: bytes.into(), items: items.into() }
    }
}

fn spend(left: &AtomicUsize, amount: usize) -> bool {
    left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(amount)).is_ok()
}

enum Body {
    Kept(usize),
    Hashed(usize, Box<Sha256>),
}

pub struct Decoder<'a> {
    server: &'a Arc<str>,
    budget: &'a Budget,
    /// The arrays that have begun, each with the number of elements that it still lacks.
    open: Vec<(usize, Vec<Reply>)>,
    body: Option<Body>,
    is_too_long: bool,
    /// From then on values are copied: a slice would keep a buffer alive that holds little else of use.
    has_dropped: bool,
}

impl<'a> Decoder<'a> {
    pub fn new(server: &'a Arc<str>, budget: &'a Budget) -> Self {
        Self { server, budget, open: Vec::new(), body: None, is_too_long: false, has_dropped: false }
    }

    /// How many bytes the input must hold before `next` can go on, where that is known.
    pub fn needs(&self) -> usize {
        if let Some(Body::Kept(length)) = self.body { length + 2 } else { 0 }
    }

    /// Consumes what it can. `None` asks for more input.
    pub fn next(&mut self, input: &mut BytesMut) -> Result<Option<Reply>> {
        'values: while let Some(mut value) = self.value(input)? {
            while let Some((lacking, items)) = self.open.last_mut() {
                if !self.is_too_long {
                    items.push(value);
                }
                *lacking -= 1;
                if *lacking > 0 {
                    continue 'values;
                }
                value = Reply::Array(std::mem::take(items));
                self.open.pop();
            }
            return Ok(Some(if std::mem::take(&mut self.is_too_long) { Reply::TooLong } else { value }));
        }
        Ok(None)
    }

    /// The next value that has no elements.
    fn value(&mut self, input: &mut BytesMut) -> Result<Option<Reply>> {
        while self.body.is_none() {
            let Some(end) = input.iter().take(LONGEST_LINE).position(|&byte| byte == b'\n') else {
                let may_begin = input.first().is_none_or(|byte| b"+-:$*".contains(byte));
                return if may_begin && input.len() < LONGEST_LINE { Ok(None) } else { Err(self.garbage()) };
            };
            let [kind, line @ .., b'\r'] = &input[..end] else { return Err(self.garbage()) };
            if *kind == b'+' {
                self.begin_body(line.len());
                input.advance(1);
                break;
            }
            let value = self.header(*kind, line)?;
            input.advance(end + 1);
            if value.is_some() {
                return Ok(value);
            }
        }
        self.rest_of_body(input)
    }

    /// Gives `None` if a body or elements follow.
    fn header(&mut self, kind: u8, line: &[u8]) -> Result<Option<Reply>> {
        if kind == b'-' {
            if !self.open.is_empty() {
                self.take_items(LONGEST_ERROR / size_of::<Reply>());
            }
            let text = String::from_utf8_lossy(&line[..line.len().min(LONGEST_ERROR)]).into_owned();
            return Ok(Some(Reply::Error { text, server: self.server.clone() }));
        }
        match (kind, str::from_utf8(line).ok().and_then(|line| line.parse::<i64>().ok())) {
            (b':', Some(number)) => return Ok(Some(Reply::Integer(number))),
            (b'$' | b'*', Some(-1)) => return Ok(Some(Reply::Nil)),
            (b'*', Some(0)) => return Ok(Some(Reply::Array(Vec::new()))),
            (b'$', Some(length @ 0..=LONGEST_VALUE)) => self.begin_body(length as usize),
            (b'*', Some(length @ 1..=LONGEST_VALUE)) if self.open.len() < DEEPEST => {
                let length = length as usize;
                self.take_items(length);
                self.open.push((length, Vec::with_capacity(if self.is_too_long { 0 } else { length })));
            }
            _ => return Err(self.garbage()),
        }
        Ok(None)
    }

    fn take_items(&mut self, count: usize) {
        self.is_too_long = self.is_too_long || !spend(&self.budget.items, count);
        self.has_dropped |= self.is_too_long;
    }

    fn begin_body(&mut self, length: usize) {
        let is_kept = length <= SHORT || (!self.is_too_long && spend(&self.budget.bytes, length));
        self.has_dropped |= !is_kept;
        self.body = Some(if is_kept { Body::Kept(length) } else { Body::Hashed(length, Box::default()) });
    }

    fn rest_of_body(&mut self, input: &mut BytesMut) -> Result<Option<Reply>> {
        let value = match &mut self.body {
            Some(Body::Kept(length)) if input.len() >= *length + 2 => Reply::Text(match self.has_dropped {
                true => Bytes::copy_from_slice(&input.split_to(*length)),
                false => input.split_to(*length).freeze(),
            }),
            Some(Body::Hashed(left, hasher)) => {
                let part = input.len().min(*left);
                hasher.update(&input[..part]);
                input.advance(part);
                *left -= part;
                if *left > 0 || input.len() < 2 {
                    return Ok(None);
                }
                Reply::Hashed(std::mem::take(&mut **hasher).finalize().into())
            }
            _ => return Ok(None),
        };
        self.body = None;
        if input.get_u16().to_be_bytes() == *b"\r\n" { Ok(Some(value)) } else { Err(self.garbage()) }
    }

    fn garbage(&self) -> Fault {
        let problem = "its answer is not Redis's protocol; check the port, and whether it needs rediss://";
        Kind::Unavailable.because(problem).within(self.server)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn encode(reply: &Reply) -> Vec<u8> {
        match reply {
            Reply::Integer(number) => format!(":{number}\r\n").into(),
            Reply::Text(text) => [format!("${}\r\n", text.len()).as_bytes(), text, b"\r\n"].concat(),
            Reply::Error { text, .. } => format!("-{text}\r\n").into(),
            Reply::Array(items) => {
                format!("*{}\r\n", items.len()).bytes().chain(items.iter().flat_map(encode)).collect()
            }
            _ => b"$-1\r\n".into(),
        }
    }

    /// Also gives the most that the input had to hold.
    fn decode(wire: &[u8], step: usize, budget: Budget) -> Result<(Vec<Reply>, usize)> {
        let server = "server".into();
        let (mut decoder, mut input) = (Decoder::new(&server, &budget), BytesMut::new());
        let (mut replies, mut most) = (Vec::new(), 0);
        for part in wire.chunks(step) {
            input.extend_from_slice(part);
            while let Some(reply) = decoder.next(&mut input)? {
                replies.push(reply);
            }
            most = most.max(input.len()).max(decoder.needs());
        }
        Ok((replies, most))
    }

    fn replies() -> impl Strategy<Value = Vec<Reply>> {
        let leaf = prop_oneof![
            Just(Reply::Nil),
            any::<i64>().prop_map(Reply::Integer),
            prop::collection::vec(any::<u8>(), 0..200).prop_map(|bytes| Reply::Text(bytes.into())),
            "[A-Z ]{0,20}".prop_map(|text| Reply::Error { text, server: "server".into() }),
        ];
        let reply = leaf.prop_recursive(4, 30, 5, |inner| prop::collection::vec(inner, 0..5).prop_map(Reply::Array));
        prop::collection::vec(reply, 1..5)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn replies_arrive_however_they_are_cut(sent in replies(), step in 1..50_usize) {
            let wire: Vec<_> = sent.iter().flat_map(encode).collect();
            prop_assert_eq!(decode(&wire, step, Budget::new(1 << 20, 1 << 20)).unwrap().0, sent);
        }

        #[test]
        fn a_small_budget_loses_content_but_never_the_place(sent in replies(), bytes in 0..300_usize, items in 0..9_usize) {
            let wire: Vec<_> = sent.iter().flat_map(encode).collect();
            let (read, _) = decode(&wire, 7, Budget::new(bytes, items)).unwrap();
            prop_assert_eq!(read.len(), sent.len());
            prop_assert!(read.iter().zip(&sent).all(|(read, sent)| read == sent || !read.is_whole()));
            prop_assert!(read.iter().map(Reply::size).sum::<usize>() <= bytes + SHORT * (items + sent.len()));
        }

        #[test]
        fn damaged_input_neither_panics_nor_takes_memory(sent in replies(), at: usize, damage in "[-+:$*0-9\r\nx]{1,14}") {
            let mut wire: Vec<_> = sent.iter().flat_map(encode).collect();
            let at = at % wire.len();
            wire.splice(at..at, damage.bytes());
            prop_assert!(decode(&wire, 5, Budget::new(999, 99)).map_or(0, |(_, most)| most) <= LONGEST_LINE);
        }
    }

    #[test]
    fn an_oversized_value_is_hashed_as_it_passes() {
        let value = vec![7; 1 << 20];
        let wire = [encode(&Reply::Text(value.clone().into())), b"+OK\r\n".into()].concat();
        let (replies, most) = decode(&wire, 1000, Budget::new(1000, 10)).unwrap();
        assert_eq!(replies, [Reply::Hashed(Sha256::digest(value).into()), Reply::Text("OK".into())]);
        assert!(most <= 1000);
    }

    #[test]
    fn garbage_is_refused() {
        let (deep, endless) = ("*1\r\n".repeat(DEEPEST + 1), "+".repeat(LONGEST_LINE));
        for wire in ["HTTP/1.1 400", "\r\n", "$-2\r\n", "$1\r\nabc", ":1\n", "*99999999999999\r\n", &deep, &endless] {
            assert!(decode(wire.as_bytes(), 3, Budget::new(99, 99)).is_err(), "{wire:?}");
        }
    }
}
