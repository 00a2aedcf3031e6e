//! Reads one value by its type, a page at a time. It does no I/O, so many can share a round trip.

use super::batch::Batch;
use super::expiry::{Dialect, Expiry};
use super::limits::PAGE_BYTES;
use super::piece::{ConsumerGroup, Delivery, Piece};
use super::reply::{Reply, unexpected};
use crate::fault::{Kind, Result};
use bytes::Bytes;

const MOST_PER_PAGE: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
enum Scanned {
    Set,
    SortedSet,
    Hash,
}

/// What is still to be read about one page of a hash.
struct HashPage {
    fields: Vec<Bytes>,
    /// The values of these found no room: even the smallest page can have several.
    late: Vec<Bytes>,
    cursor: Bytes,
}

enum Stage {
    Type,
    Text(usize),
    List(usize),
    Scan(Scanned, Bytes),
    /// The last of the page's `late` fields.
    Field(HashPage),
    FieldExpiries(HashPage),
    /// Reading goes on after this id.
    Entries(Option<Bytes>),
    StreamEnd {
        is_empty: bool,
    },
    Groups,
    Consumers(Bytes),
    Pending(Bytes, Option<Bytes>),
    Dump,
    Expiry,
    Done,
}

pub struct Pager {
    key: Bytes,
    dialect: Dialect,
    stage: Stage,
    /// Elements in the next page.
    count: usize,
    /// It needs a whole budget to itself.
    pub is_alone: bool,
    /// A stream's groups that are still to be read.
    groups: Vec<Bytes>,
}

fn after(id: &Option<Bytes>) -> Vec<u8> {
    id.as_ref().map_or(b"-".into(), |id| [b"(", &id[..]].concat())
}

fn scan_on(kind: Scanned, cursor: Bytes) -> Stage {
    if cursor == "0" { Stage::Expiry } else { Stage::Scan(kind, cursor) }
}

impl Pager {
    /// The pages of a large value start small, since each element may be large too.
    pub fn new(key: Bytes, dialect: Dialect, is_large: bool) -> Self {
        let count = if is_large { 1 } else { MOST_PER_PAGE };
        Self { key, dialect, stage: Stage::Type, count, is_alone: is_large, groups: Vec::new() }
    }

    pub fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Done)
    }

    pub fn abandon(&mut self) {
        self.stage = Stage::Done;
    }

    /// Adds one request.
    pub fn ask(&self, batch: &mut Batch) {
        let (key, count) = (&self.key, self.count.to_string());
        let mut range = |name, first: usize, length: usize| {
            batch.add(&[name], key, &[first.to_string().as_bytes(), (first + length - 1).to_string().as_bytes()]);
        };
        match &self.stage {
            Stage::Text(offset) => range("GETRANGE", *offset, PAGE_BYTES),
            Stage::List(offset) => range("LRANGE", *offset, self.count),
            Stage::Type | Stage::Done => batch.add(&["TYPE"], key, &[]),
            Stage::Scan(kind, cursor) => {
                let name = match kind {
                    Scanned::Set => "SSCAN",
                    Scanned::SortedSet => "ZSCAN",
                    Scanned::Hash => "HSCAN",
                };
                batch.add(&[name], key, &[cursor, b"COUNT", count.as_bytes()]);
            }
            Stage::Field(page) => batch.add(&["HGET"], key, &[page.late.last().map_or(&[], |field| field)]),
            Stage::FieldExpiries(HashPage { fields, .. }) => {
                let count = fields.len().to_string();
                let mut arguments = vec![b"FIELDS", count.as_bytes()];
                arguments.extend(fields.iter().map(|field| &field[..]));
                batch.add(&["HPEXPIRETIME"], key, &arguments);
            }
            Stage::Entries(last) => batch.add(&["XRANGE"], key, &[&after(last), b"+", b"COUNT", count.as_bytes()]),
            Stage::StreamEnd { .. } => batch.add(&["XINFO", "STREAM"], key, &[]),
            Stage::Groups => batch.add(&["XINFO", "GROUPS"], key, &[]),
            Stage::Consumers(group) => batch.add(&["XINFO", "CONSUMERS"], key, &[group]),
            Stage::Pending(group, last) => {
                batch.add(&["XPENDING"], key, &[group, &after(last), b"+", count.as_bytes()])
            }
            Stage::Dump => batch.add(&["DUMP"], key, &[]),
            Stage::Expiry => self.dialect.ask_expiry(batch, key),
        }
    }

    /// Gives `None` if the page was too large, and is to be asked for again. An error ends the reading.
    pub fn take(&mut self, reply: Reply) -> Result<Option<Piece>> {
        let (asked, is_whole) = (self.count, reply.is_whole());
        let hashes_will_do = matches!(self.stage, Stage::Dump | Stage::StreamEnd { .. }) && reply != Reply::TooLong;
        if !is_whole && !hashes_will_do && (!self.is_alone || asked > 1) {
            (self.is_alone, self.count) = (true, asked.div_ceil(8));
            return Ok(None);
        }
        match reply.size() {
            _ if !matches!(self.stage, Stage::List(_) | Stage::Scan(..) | Stage::Entries(_) | Stage::Pending(..)) => {}
            size if is_whole && size <= PAGE_BYTES / 4 => self.count = (asked * 4).min(MOST_PER_PAGE),
            size if size > PAGE_BYTES * 2 => self.count = asked.div_ceil(2),
            _ => {}
        }
        let stage = std::mem::replace(&mut self.stage, Stage::Done);
        let (piece, next) = self.step(stage, reply.ok()?, asked)?;
        self.stage = next;
        Ok(Some(piece))
    }

    fn step(&mut self, stage: Stage, reply: Reply, asked: usize) -> Result<(Piece, Stage)> {
        Ok(match stage {
            Stage::Type => {
                let name = reply.string()?;
                let next = match &*name {
                    "none" => return Ok((Piece::End(Expiry::Gone), Stage::Done)),
                    "string" => Stage::Text(0),
                    "list" => Stage::List(0),
                    "set" => Stage::Scan(Scanned::Set, "0".into()),
                    "zset" => Stage::Scan(Scanned::SortedSet, "0".into()),
                    "hash" => Stage::Scan(Scanned::Hash, "0".into()),
                    "stream" => Stage::Entries(None),
                    _ => Stage::Dump,
                };
                (Piece::Type(name), next)
            }
            Stage::Text(offset) => {
                let text = reply.text()?;
                let next = if text.len() < PAGE_BYTES { Stage::Expiry } else { Stage::Text(offset + PAGE_BYTES) };
                (Piece::Text { offset, text: Reply::Text(text) }, next)
            }
            Stage::List(offset) => {
                let items = reply.array()?;
                let next = if items.len() < asked { Stage::Expiry } else { Stage::List(offset + items.len()) };
                (Piece::Items { offset, items }, next)
            }
            Stage::Scan(kind, _) => {
                let [cursor, items] = reply.tuple()?;
                let (cursor, items) = (cursor.owned_text()?, items.array()?);
                match kind {
                    Scanned::Set => (Piece::Members(items), scan_on(kind, cursor)),
                    _ if items.len() % 2 == 1 => return Err(unexpected()),
                    Scanned::SortedSet => (Piece::Scored(items), scan_on(kind, cursor)),
                    Scanned::Hash => {
                        let (mut page, mut kept) =
                            (HashPage { fields: Vec::new(), late: Vec::new(), cursor }, Vec::new());
                        for pair in items.chunks_exact(2) {
                            let field = pair[0].clone().owned_text()?;
                            if pair[1].is_whole() {
                                kept.extend_from_slice(pair)
                            } else {
                                page.late.push(field.clone())
                            }
                            page.fields.push(field);
                        }
                        (Piece::Fields(kept), self.rest_of(page))
                    }
                }
            }
            Stage::Field(mut page) => {
                let field = page.late.pop().filter(|_| reply != Reply::Nil);
                (Piece::Fields(field.map_or(Vec::new(), |field| vec![Reply::Text(field), reply])), self.rest_of(page))
            }
            Stage::FieldExpiries(HashPage { fields, cursor, .. }) => {
                let times = reply.array().ok().filter(|times| times.len() == fields.len());
                let times = times.ok_or_else(|| Kind::Changed.because("it was deleted meanwhile"))?;
                let dialect = Dialect { is_seven: true, ..self.dialect };
                let expiries = times.into_iter().map(|time| dialect.expiry(time)).collect::<Result<Vec<_>>>()?;
                let expiring = fields.into_iter().zip(expiries).filter(|(_, expiry)| *expiry != Expiry::Never);
                (Piece::FieldExpiries(expiring.collect()), scan_on(Scanned::Hash, cursor))
            }
            Stage::Dump => (Piece::Dump(reply), Stage::Expiry),
            Stage::Expiry => (Piece::End(self.dialect.expiry(reply)?), Stage::Done),
            of_stream => return self.step_in_stream(of_stream, reply, asked),
        })
    }

    fn step_in_stream(&mut self, stage: Stage, reply: Reply, asked: usize) -> Result<(Piece, Stage)> {
        Ok(match stage {
            Stage::Entries(last) => {
                let entry = |entry: Reply| entry.tuple().and_then(|[id, pairs]| Ok((id.owned_text()?, pairs.array()?)));
                let entries = reply.array()?.into_iter().map(entry).collect::<Result<Vec<_>>>()?;
                let last = entries.last().map(|(id, _)| id.clone()).or(last);
                let is_empty = last.is_none();
                let next = if entries.len() < asked { Stage::StreamEnd { is_empty } } else { Stage::Entries(last) };
                (Piece::Entries(entries), next)
            }
            Stage::StreamEnd { is_empty } => {
                let reply = Reply::Array(reply.array()?);
                let (added, deleted) = (reply.field("entries-added"), reply.field("max-deleted-entry-id"));
                let counters = added.integer().ok().zip(deleted.text().ok());
                (Piece::StreamEnd { last: reply.field("last-generated-id").text()?, counters, is_empty }, Stage::Groups)
            }
            Stage::Groups => {
                let group = |group: Reply| {
                    let (name, last) = (group.field("name").owned_text()?, group.field("last-delivered-id").text()?);
                    Ok(ConsumerGroup { name, last, read: group.field("entries-read").integer().ok() })
                };
                let groups = reply.array()?.into_iter().map(group).collect::<Result<Vec<_>>>()?;
                self.groups = groups.iter().map(|group| group.name.clone()).collect();
                (Piece::Groups(groups), self.next_group())
            }
            Stage::Consumers(group) => {
                let names =
                    reply.array()?.iter().map(|consumer| consumer.field("name").text()).collect::<Result<_>>()?;
                (Piece::Consumers { group: group.clone(), names }, Stage::Pending(group, None))
            }
            Stage::Pending(group, _) => {
                let delivery = |delivery: Reply| {
                    let [id, consumer, idle, count] = delivery.tuple()?;
                    let (id, consumer) = (id.owned_text()?, consumer.text()?);
                    Ok(Delivery { id, consumer, idle_ms: idle.integer()?, count: count.integer()? })
                };
                let deliveries = reply.array()?.into_iter().map(delivery).collect::<Result<Vec<_>>>()?;
                let next = match deliveries.last() {
                    Some(last) if deliveries.len() >= asked => Stage::Pending(group.clone(), Some(last.id.clone())),
                    _ => self.next_group(),
                };
                (Piece::Pending { group, deliveries }, next)
            }
            _ => return Err(unexpected()),
        })
    }

    fn rest_of(&self, page: HashPage) -> Stage {
        if !page.late.is_empty() {
            Stage::Field(page)
        } else if self.dialect.has_field_expiries && !page.fields.is_empty() {
            Stage::FieldExpiries(page)
        } else {
            scan_on(Scanned::Hash, page.cursor)
        }
    }

    fn next_group(&mut self) -> Stage {
        self.groups.pop().map_or(Stage::Expiry, Stage::Consumers)
    }
}
