//! A server's reply, and what its errors mean for the job.

use crate::fault::{Fault, Kind, Result, excerpt};
use bytes::Bytes;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Nil,
    Integer(i64),
    Text(Bytes),
    Error {
        text: String,
        server: Arc<str>,
    },
    Array(Vec<Reply>),
    /// The SHA-256 of a string that the budget had no room for.
    Hashed([u8; 32]),
    /// A whole reply with more elements than the budget had room for.
    TooLong,
}

pub fn unexpected() -> Fault {
    Kind::Unavailable.because("a server's reply has an unknown shape; name a Redis or Valkey server, not a proxy")
}

pub fn oversized() -> Fault {
    Kind::Format.because("it has elements that are too large to read by type")
}

/// `Unavailable` concerns the whole server; the other kinds concern one key.
fn refusal(text: &str, server: &str) -> Fault {
    let (kind, remedy) = match text.split(' ').next().unwrap_or_default() {
        "WRONGTYPE" | "NOGROUP" | "MOVED" | "ASK" | "TRYAGAIN" => (Kind::Changed, ""),
        "ERR" if text.contains("no such key") => (Kind::Changed, ""),
        "ERR" if text.contains("payload version") || text.contains("Bad data format") => (Kind::Format, ""),
        "ERR" => (Kind::Refused, ""),
        "NOPERM" if text.contains("to access") => (Kind::Refused, "; grant it, or set keyPattern"),
        "NOPERM" => (Kind::Unavailable, "; grant it"),
        "OOM" => (Kind::Unavailable, "; it is full, so raise its maxmemory"),
        _ => (Kind::Unavailable, ""),
    };
    // The arguments would be a user's data.
    let text = excerpt(text.split(", with args").next().unwrap_or_default());
    kind.because(format!("{server}: {}{remedy}", text.trim_end_matches('.')))
}

impl Reply {
    pub fn ok(self) -> Result<Self> {
        match self {
            Self::Error { text, server } => Err(refusal(&text, &server)),
            other => Ok(other),
        }
    }

    pub fn error(&self) -> Option<&str> {
        if let Self::Error { text, .. } = self { Some(text) } else { None }
    }

    pub fn is_error(&self, beginning: &str) -> bool {
        self.error().is_some_and(|text| text.starts_with(beginning))
    }

    pub fn text(self) -> Result<Bytes> {
        match self.ok()? {
            Self::Text(text) => Ok(text),
            Self::Hashed(_) => Err(oversized()),
            _ => Err(unexpected()),
        }
    }

    /// Copies what is kept longer than the buffer that it came in.
    pub fn owned_text(self) -> Result<Bytes> {
        Ok(Bytes::copy_from_slice(&self.text()?))
    }

    pub fn string(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.text()?).into_owned())
    }

    pub fn integer(self) -> Result<i64> {
        if let Self::Integer(number) = self.ok()? { Ok(number) } else { Err(unexpected()) }
    }

    pub fn array(self) -> Result<Vec<Self>> {
        match self.ok()? {
            Self::Array(items) => Ok(items),
            Self::TooLong => Err(oversized()),
            _ => Err(unexpected()),
        }
    }

    /// The first `N` elements. Newer servers add more.
    pub fn tuple<const N: usize>(self) -> Result<[Self; N]> {
        first(self.array()?)
    }

    /// Looks it up in an array of names and values.
    pub fn field(&self, name: &str) -> Self {
        let Self::Array(items) = self else { return Self::Nil };
        let is_named = |pair: &&[Self]| matches!(&pair[0], Self::Text(text) if text == name);
        items.chunks_exact(2).find(is_named).map_or(Self::Nil, |pair| pair[1].clone())
    }

    /// The replies of a transaction's commands, if none of them failed.
    pub fn executed(self) -> Result<Vec<Self>> {
        match self {
            Self::Nil => Err(Kind::Changed.because("it was written meanwhile")),
            other => other.array()?.into_iter().map(Self::ok).collect(),
        }
    }

    pub fn is_whole(&self) -> bool {
        match self {
            Self::Hashed(_) | Self::TooLong => false,
            Self::Array(items) => items.iter().all(Self::is_whole),
            _ => true,
        }
    }

    /// The bytes of its strings.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Array(items) => items.iter().map(Self::size).sum(),
            _ => 0,
        }
    }
}

pub fn first<const N: usize>(mut replies: Vec<Reply>) -> Result<[Reply; N]> {
    replies.truncate(N);
    replies.try_into().map_err(|_| unexpected())
}

/// The outer error ends the work on a server; the inner one concerns one key.
pub fn of_key<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(fault) if matches!(fault.kind, Kind::Unavailable | Kind::Invalid | Kind::Interrupted) => Err(fault),
        other => Ok(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_error_stops_the_work_and_none_repeats_data() {
        assert!(of_key::<()>(Err(refusal("MISCONF no disk", "a"))).is_err());
        let unknown = refusal("ERR unknown command 'HSET', with args beginning with: 'card' '4111'", "a");
        assert_eq!(unknown, Kind::Refused.because("a: ERR unknown command 'HSET'"));
    }
}
