//! A part of a value in a form that no version changes, and the commands that write it.

use super::batch::Transaction;
use super::expiry::{Dialect, Expiry};
use super::reply::{Reply, oversized};
use crate::fault::{Kind, Result};
use bytes::Bytes;

/// A `Reply` here is a string, or the hash of one that was too large to keep.
#[derive(Debug)]
pub enum Piece {
    Type(String),
    Text {
        offset: usize,
        text: Reply,
    },
    Items {
        offset: usize,
        items: Vec<Reply>,
    },
    Members(Vec<Reply>),
    /// Members and scores in turn.
    Scored(Vec<Reply>),
    /// Fields and values in turn.
    Fields(Vec<Reply>),
    FieldExpiries(Vec<(Bytes, Expiry)>),
    Entries(Vec<(Bytes, Vec<Reply>)>),
    /// `counters` are the entries ever added, and the last id that was deleted.
    StreamEnd {
        last: Bytes,
        counters: Option<(i64, Bytes)>,
        is_empty: bool,
    },
    Groups(Vec<ConsumerGroup>),
    Consumers {
        group: Bytes,
        names: Vec<Bytes>,
    },
    Pending {
        group: Bytes,
        deliveries: Vec<Delivery>,
    },
    /// All that can be had of a module's type.
    Dump(Reply),
    /// It is always the last.
    End(Expiry),
}

#[derive(Debug)]
pub struct ConsumerGroup {
    pub name: Bytes,
    pub last: Bytes,
    pub read: Option<i64>,
}

#[derive(Debug)]
pub struct Delivery {
    pub id: Bytes,
    pub consumer: Bytes,
    pub idle_ms: i64,
    pub count: i64,
}

fn texts<'a>(replies: impl IntoIterator<Item = &'a Reply>) -> Result<Vec<&'a [u8]>> {
    let text = |reply: &'a Reply| if let Reply::Text(text) = reply { Ok(&text[..]) } else { Err(oversized()) };
    replies.into_iter().map(text).collect()
}

impl Piece {
    pub fn writes_nothing(&self) -> bool {
        match self {
            Self::Type(_) | Self::End(_) => true,
            Self::Items { items, .. } | Self::Members(items) | Self::Scored(items) | Self::Fields(items) => {
                items.is_empty()
            }
            Self::FieldExpiries(fields) => fields.is_empty(),
            Self::Entries(entries) => entries.is_empty(),
            Self::Groups(groups) => groups.is_empty(),
            Self::Consumers { names, .. } => names.is_empty(),
            Self::Pending { deliveries, .. } => deliveries.is_empty(),
            Self::Text { .. } | Self::StreamEnd { .. } | Self::Dump(_) => false,
        }
    }

    /// Adds it to the value at `key`. `Kind::Format` says that only a dump can carry the value.
    pub fn write(&self, to: &mut Transaction, key: &[u8], dialect: Dialect) -> Result<()> {
        match self {
            Self::Type(_) | Self::End(_) => {}
            Self::Dump(_) => return Err(Kind::Format.because("it has a type that cannot be read in parts")),
            Self::Text { text, .. } => to.add(&["APPEND"], key, &texts([text])?),
            Self::Items { items, .. } => to.add(&["RPUSH"], key, &texts(items)?),
            Self::Members(members) => to.add(&["SADD"], key, &texts(members)?),
            Self::Scored(pairs) => to.add(&["ZADD"], key, &texts(pairs.iter().rev())?),
            Self::Fields(pairs) => to.add(&["HSET"], key, &texts(pairs)?),
            Self::FieldExpiries(_) if !dialect.has_field_expiries => {
                return Err(Kind::Refused.because("its fields expire, which needs Redis 7.4 or Valkey 9 there"));
            }
            Self::FieldExpiries(fields) => {
                for (field, time) in fields.iter().filter_map(|(field, at)| Some((field, dialect.time(*at)?))) {
                    to.add(&["HPEXPIREAT"], key, &[time.as_bytes(), b"FIELDS", b"1", field]);
                }
            }
            Self::Entries(entries) => {
                for (id, pairs) in entries {
                    to.add(&["XADD"], key, &[vec![&id[..]], texts(pairs)?].concat());
                }
            }
            Self::StreamEnd { last, counters, is_empty } => {
                if *is_empty {
                    to.add(&["XGROUP", "CREATE"], key, &[b"requeen", b"0", b"MKSTREAM"]);
                    to.add(&["XGROUP", "DESTROY"], key, &[b"requeen"]);
                }
                match counters.as_ref().filter(|_| dialect.is_seven) {
                    Some((added, deleted)) => {
                        let added = added.to_string();
                        to.add(&["XSETID"], key, &[last, b"ENTRIESADDED", added.as_bytes(), b"MAXDELETEDID", deleted]);
                    }
                    None => to.add(&["XSETID"], key, &[last]),
                }
            }
            Self::Groups(groups) => {
                for ConsumerGroup { name, last, read } in groups {
                    match read.filter(|_| dialect.is_seven).map(|read| read.to_string()) {
                        Some(read) => {
                            to.add(&["XGROUP", "CREATE"], key, &[name, last, b"ENTRIESREAD", read.as_bytes()])
                        }
                        None => to.add(&["XGROUP", "CREATE"], key, &[name, last]),
                    }
                }
            }
            Self::Consumers { group, names } => {
                names.iter().for_each(|name| to.add(&["XGROUP", "CREATECONSUMER"], key, &[group, name]));
            }
            Self::Pending { group, deliveries } => {
                for Delivery { id, consumer, idle_ms, count } in deliveries {
                    let (idle, count) = (idle_ms.to_string(), count.to_string());
                    let how: [&[u8]; 6] =
                        [b"IDLE", idle.as_bytes(), b"RETRYCOUNT", count.as_bytes(), b"FORCE", b"JUSTID"];
                    to.add(&["XCLAIM"], key, &[&[&group[..], consumer, b"0", id][..], &how].concat());
                }
            }
        }
        Ok(())
    }
}
