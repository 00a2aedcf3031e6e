//! Hash slots: which one a key is in, and which node has it.

use super::reply::{Reply, unexpected};
use crate::api::partitions::{Partition, Partitions};
use crate::fault::Result;
use bytes::Bytes;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

pub const SLOTS: Partition = 16384;
const TEMPORARY: &str = ":requeen-temporary:";
const ID_LENGTH: usize = 32;

/// This is the table of CRC-16/XMODEM.
static CRC: [u16; 256] = {
    let (mut table, mut step) = ([0_u16; 256], 0);
    while step < 256 * 8 {
        let crc = if step % 8 == 0 { (step as u16 / 8) << 8 } else { table[step / 8] };
        table[step / 8] = (crc << 1) ^ if crc & 0x8000 == 0 { 0 } else { 0x1021 };
        step += 1;
    }
    table
};

/// Each slot has a number whose digits hash to it.
static TAGS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mut tags = vec![0; SLOTS.into()];
    (0..110_000_u32).for_each(|tag| tags[usize::from(slot(tag.to_string().as_bytes()))] = tag);
    tags
});

pub fn slot(key: &[u8]) -> Partition {
    let inside = key.iter().position(|&byte| byte == b'{').map(|open| &key[open + 1..]);
    let tag = inside.and_then(|inside| Some(&inside[..inside.iter().position(|&byte| byte == b'}')?]));
    let hashed = tag.filter(|tag| !tag.is_empty()).unwrap_or(key);
    hashed.iter().fold(0, |crc: u16, &byte| (crc << 8) ^ CRC[usize::from((crc >> 8) as u8 ^ byte)]) % SLOTS
}

/// A name in the slot of `key`. Where it can, it begins with `key`, which an ACL's key pattern then allows.
pub fn temporary(key: &[u8], id: &str) -> Bytes {
    let own = format!("{{{}}}{TEMPORARY}{id}", TAGS[usize::from(slot(key))]);
    let longer = [key, own.as_bytes()].concat();
    if slot(&longer) == slot(key) { longer.into() } else { own.into() }
}

pub fn is_temporary(key: &[u8]) -> bool {
    key.len().checked_sub(ID_LENGTH).is_some_and(|end| key[..end].ends_with(TEMPORARY.as_bytes()))
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

impl Address {
    pub fn new(host: &str, port: u16) -> Self {
        Self { host: host.trim_matches(['[', ']']).to_owned(), port }
    }

    /// An address that this node gave. One with no host is on its own.
    fn neighbour(&self, host: &str, port: u16) -> Self {
        Self::new(if matches!(host, "" | "?") { &self.host } else { host }, port)
    }

    pub fn parse_neighbour(&self, text: &str) -> Option<Self> {
        let (host, port) = text.rsplit_once(':')?;
        Some(self.neighbour(host, port.parse().ok()?))
    }
}

/// Reads CLUSTER SLOTS, which gives the endpoints that the cluster wants clients to use.
pub fn owners(reply: Reply, asked: &Address) -> Result<Vec<(RangeInclusive<Partition>, Address)>> {
    let number = |reply: Reply| u16::try_from(reply.integer()?).map_err(|_| unexpected());
    let range = |range: Reply| {
        let [first, last, primary] = range.tuple()?;
        let [host, port] = primary.tuple()?;
        let address = asked.neighbour(&host.string().unwrap_or_default(), number(port)?);
        Ok((number(first)?..=number(last)?.min(SLOTS - 1), address))
    };
    reply.array()?.into_iter().map(range).collect()
}

/// It tells where a slot's keys are. While this stays the same, they can only move from `owner` to `importer`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Placement {
    pub owner: Address,
    /// It rises when a slot that was given away comes back.
    epoch: u64,
    pub importer: Option<Address>,
}

pub type Placements = BTreeMap<Placement, Partitions>;

/// Finds those of `wanted` that `owner` claims in its own line of CLUSTER NODES. No other node knows of its migrations.
pub fn placements(nodes: &str, owner: &Address, wanted: &Partitions) -> Option<Placements> {
    let lines: Vec<Vec<&str>> = nodes.lines().map(|line| line.split(' ').collect()).collect();
    let own = lines.iter().find(|words| words.get(2).is_some_and(|flags| flags.contains("myself")))?;
    let (mut claimed, mut importers) = (Partitions::default(), BTreeMap::new());
    for word in own.get(8..)? {
        if let Some((slot, id)) = word.trim_matches(['[', ']']).split_once("->-") {
            let address = lines.iter().find(|words| words[0] == id)?.get(1)?.split('@').next()?;
            importers.insert(slot.parse::<Partition>().ok()?, owner.parse_neighbour(address)?);
        } else if !word.starts_with('[') {
            claimed.add(word.parse::<Partitions>().ok()?.iter());
        }
    }
    let mut by_importer = BTreeMap::<_, Partitions>::new();
    for slot in wanted.iter().filter(|&slot| claimed.contains(slot)) {
        by_importer.entry(importers.remove(&slot)).or_default().add([slot]);
    }
    let epoch = own[6].parse().ok()?;
    let place = |(importer, slots)| (Placement { owner: owner.clone(), epoch, importer }, slots);
    Some(by_importer.into_iter().map(place).collect())
}

/// The slots whose keys a scan between the two surveys cannot have missed.
pub fn unmoved(before: &Placements, after: &Placements) -> Partitions {
    let stays = |place, slot| after.get(place).is_some_and(|slots: &Partitions| slots.contains(slot));
    before.iter().flat_map(|(place, slots)| slots.iter().filter(move |&slot| stays(place, slot))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn slots_are_those_of_a_server() {
        assert_eq!([&b"123456789"[..], b"foo", b"a{foo}{b}", b""].map(slot), [0x31c3, 12182, 12182, 0]);
        assert_ne!(slot(b"{}{foo}"), 12182);
        assert!((0..SLOTS).all(|wanted| slot(TAGS[usize::from(wanted)].to_string().as_bytes()) == wanted));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_temporary_key_shares_its_slot_whatever_the_braces(key in "[{}ab\0]{0,6}") {
            let name = temporary(key.as_bytes(), &"0".repeat(ID_LENGTH));
            prop_assert_eq!(slot(&name), slot(key.as_bytes()));
            prop_assert!(is_temporary(&name) && !is_temporary(key.as_bytes()));
        }
    }

    #[test]
    fn a_slot_is_unmoved_only_if_its_owner_epoch_and_migration_are() {
        let survey = |own: &str| {
            let nodes = format!("b ::1:2@3,name master - 0 0 9 connected 7\na :1@2 myself,master - 0 0 {own}\n");
            placements(&nodes, &Address::new("old", 1), &"0-2,7".parse().unwrap()).unwrap()
        };
        let since = |before, after| unmoved(&survey(before), &survey(after)).to_string();
        assert_eq!(since("1 connected 0-5", "1 connected 0 2-5 [7-<-b]"), "0,2");
        assert_eq!(since("1 connected 0-5", "1 connected 0-5 [2->-b]"), "0-1");
        assert_eq!(since("1 connected 0-5 [2->-b]", "1 connected 0-5 [2->-b]"), "0-2");
        assert_eq!(since("1 connected 0-5", "10 connected 0-5"), "");
        let importers: Vec<_> = survey("1 connected 2 [2->-b]").into_keys().map(|place| place.importer).collect();
        assert_eq!(importers, [Some(Address::new("::1", 2))]);
    }
}
