//! Commands, encoded to be sent together.

use crate::fault::Result;
use std::ops::Range;

#[derive(Default)]
pub struct Batch {
    pub bytes: Vec<u8>,
    pub requests: Vec<Request>,
    /// Commands since the last request ended.
    commands: usize,
}

/// Commands that go to one node and have one answer: the first error, else the last reply.
pub struct Request {
    bytes: Range<usize>,
    /// The key that decides the node is here in the batch.
    key: Range<usize>,
    pub commands: usize,
}

pub fn header(bytes: &mut Vec<u8>, kind: u8, length: usize) {
    fn digits(bytes: &mut Vec<u8>, number: usize) {
        if number >= 10 {
            digits(bytes, number / 10);
        }
        bytes.push(b'0' + (number % 10) as u8);
    }
    bytes.push(kind);
    digits(bytes, length);
    bytes.extend_from_slice(b"\r\n");
}

/// Returns where the argument is.
pub fn argument(bytes: &mut Vec<u8>, argument: &[u8]) -> Range<usize> {
    header(bytes, b'$', argument.len());
    let start = bytes.len();
    bytes.extend_from_slice(argument);
    bytes.extend_from_slice(b"\r\n");
    start..start + argument.len()
}

impl Batch {
    /// Commands for a node that the caller chooses.
    pub fn of(commands: &[&[&[u8]]]) -> Self {
        let mut batch = Self::default();
        for words in commands {
            let start = batch.bytes.len();
            header(&mut batch.bytes, b'*', words.len());
            words.iter().for_each(|word| _ = argument(&mut batch.bytes, word));
            batch.commands = 1;
            batch.end_request(start, 0..0);
        }
        batch
    }

    /// A request of one command. `name` may have a subcommand.
    pub fn add(&mut self, name: &[&str], key: &[u8], arguments: &[&[u8]]) {
        let start = self.bytes.len();
        let key = self.command(name, key, arguments);
        self.end_request(start, key);
    }

    /// A request that runs as a whole or not at all, on keys in the slot of `key`. An error adds nothing.
    pub fn transaction(&mut self, key: &[u8], fill: impl FnOnce(&mut Transaction) -> Result<()>) -> Result<()> {
        let start = self.bytes.len();
        self.bare("MULTI");
        // It gives a cluster the key, and the caller proof that a half-built value is still there.
        let key = self.command(&["EXISTS"], key, &[]);
        if let Err(fault) = fill(&mut Transaction(self)) {
            self.bytes.truncate(start);
            self.commands = 0;
            return Err(fault);
        }
        self.bare("EXEC");
        self.end_request(start, key);
        Ok(())
    }

    pub fn key(&self, index: usize) -> &[u8] {
        &self.bytes[self.requests[index].key.clone()]
    }

    /// Repeats a request of `other`. `is_asked` is for a node that imports its slot.
    pub fn repeat(&mut self, other: &Self, index: usize, is_asked: bool) {
        let (start, request) = (self.bytes.len(), &other.requests[index]);
        if is_asked {
            self.bare("ASKING");
        }
        self.bytes.extend_from_slice(&other.bytes[request.bytes.clone()]);
        self.commands += request.commands;
        self.end_request(start, 0..0);
    }

    fn bare(&mut self, name: &str) {
        header(&mut self.bytes, b'*', 1);
        argument(&mut self.bytes, name.as_bytes());
        self.commands += 1;
    }

    fn command(&mut self, name: &[&str], key: &[u8], arguments: &[&[u8]]) -> Range<usize> {
        header(&mut self.bytes, b'*', name.len() + 1 + arguments.len());
        name.iter().for_each(|word| _ = argument(&mut self.bytes, word.as_bytes()));
        let key = argument(&mut self.bytes, key);
        arguments.iter().for_each(|word| _ = argument(&mut self.bytes, word));
        self.commands += 1;
        key
    }

    fn end_request(&mut self, start: usize, key: Range<usize>) {
        let commands = std::mem::take(&mut self.commands);
        self.requests.push(Request { bytes: start..self.bytes.len(), key, commands });
    }
}

pub struct Transaction<'a>(&'a mut Batch);

impl Transaction<'_> {
    pub fn add(&mut self, name: &[&str], key: &[u8], arguments: &[&[u8]]) {
        self.0.command(name, key, arguments);
    }
}

#[cfg(test)]
mod tests {
    use super::super::reply::oversized;
    use super::*;

    #[test]
    fn a_key_stays_one_argument_and_a_failed_transaction_leaves_nothing() {
        let mut batch = Batch::default();
        assert!(batch.transaction(b"k", |_| Err(oversized())).is_err());
        batch.add(&["GET"], b"a\r\nDEL b\r\n\0", &[]);
        assert_eq!(batch.bytes, b"*2\r\n$3\r\nGET\r\n$11\r\na\r\nDEL b\r\n\0\r\n");
        assert_eq!((batch.key(0), batch.requests[0].commands), (&b"a\r\nDEL b\r\n\0"[..], 1));
    }
}
