//! Values that are read and written whole, many to a round trip: strings as they are, the rest as dumps.

use super::batch::Batch;
use super::cluster::Database;
use super::expiry::{Dialect, Expiry};
use super::info::nothing_expires;
use super::limits::{self, HEAVIEST_GROUP, HEAVIEST_SMALL_VALUE};
use super::reply::{Reply, first, of_key, unexpected};
use super::resp::Budget;
use crate::fault::Result;
use bytes::Bytes;

/// It serves for a server that does not tell. The budget still holds if it is wrong.
const GUESSED_WEIGHT: usize = 4 << 10;
/// A dump ends with its version and a checksum.
const FOOTER: usize = 10;

/// Keys whose values fit in memory together, or one whose value does not.
#[derive(Clone, Debug, Default)]
pub struct Group {
    pub keys: Vec<Bytes>,
    pub weight: usize,
}

impl Group {
    pub fn is_large(&self) -> bool {
        self.keys.len() == 1 && self.weight > HEAVIEST_SMALL_VALUE
    }
}

/// Weighs first, so that no server is made to build a huge reply. A group has at most `most` keys.
pub async fn groups(database: Database<'_>, keys: Vec<Bytes>, most: usize) -> Result<Vec<Group>> {
    let weights = database.each(&["MEMORY", "USAGE"], &keys, &limits::for_answers()).await?;
    let weights = weights.into_iter().map(|reply| match reply {
        Reply::Integer(weight) => usize::try_from(weight).unwrap_or(GUESSED_WEIGHT),
        Reply::Nil => 0,
        _ => GUESSED_WEIGHT,
    });
    Ok(pack(keys.into_iter().zip(weights), most))
}

fn pack(weighed: impl Iterator<Item = (Bytes, usize)>, most: usize) -> Vec<Group> {
    let (mut small, mut large) = (Vec::<Group>::new(), Vec::new());
    for (key, weight) in weighed {
        match small.last_mut() {
            _ if weight > HEAVIEST_SMALL_VALUE => large.push(Group { keys: vec![key], weight }),
            Some(group) if group.keys.len() < most && group.weight + weight <= HEAVIEST_GROUP => {
                group.keys.push(key);
                group.weight += weight;
            }
            _ => small.push(Group { keys: vec![key], weight }),
        }
    }
    small.append(&mut large);
    small
}

#[derive(Clone, Debug)]
pub enum Value {
    Absent,
    Text(Bytes, Expiry),
    Dump(Bytes, Expiry),
    /// It is heavier than was thought, or cannot be dumped. Reading it by type will tell.
    Unread,
}

impl Value {
    /// False may only mean that two servers dump one value differently.
    pub fn is_surely(&self, other: &Self) -> bool {
        let body = |dump: &Bytes| dump.len().saturating_sub(FOOTER);
        match (self, other) {
            (Self::Absent, Self::Absent) => true,
            (Self::Text(one, ends), Self::Text(other, also)) => one == other && ends.matches(*also),
            (Self::Dump(one, ends), Self::Dump(other, also)) => {
                one[..body(one)] == other[..body(other)] && ends.matches(*also)
            }
            _ => false,
        }
    }

    /// Adds the one command that creates it, unless there is nothing to write.
    pub fn put(&self, batch: &mut Batch, key: &[u8], dialect: Dialect, overwrite: bool) -> bool {
        match self {
            Self::Text(text, expiry) => match (dialect.time(*expiry), overwrite) {
                (None, false) => batch.add(&["SET"], key, &[text, b"NX"]),
                (None, true) => batch.add(&["SET"], key, &[text]),
                (Some(time), false) => batch.add(&["SET"], key, &[text, b"PXAT", time.as_bytes(), b"NX"]),
                (Some(time), true) => batch.add(&["SET"], key, &[text, b"PXAT", time.as_bytes()]),
            },
            Self::Dump(dump, expiry) => {
                let time = dialect.time(*expiry);
                let arguments: [&[u8]; 4] = [time.as_deref().unwrap_or("0").as_bytes(), dump, b"ABSTTL", b"REPLACE"];
                batch.add(&["RESTORE"], key, &arguments[..if overwrite { 4 } else { 3 }]);
            }
            Self::Absent | Self::Unread => return false,
        }
        true
    }
}

/// A value and its expiry are read at two moments. What changes between them shows at the next reading.
pub async fn read(database: Database<'_>, keys: &[Bytes]) -> Result<Vec<Value>> {
    let (budget, dialect) = (limits::for_values(), database.cluster.dialect);
    let (strings, may_expire) = strings(database, keys, &budget).await?;
    let needs_dump = |reply: &Reply| matches!(reply, Reply::Nil | Reply::Error { .. });
    let mut batch = Batch::default();
    for (key, string) in keys.iter().zip(&strings) {
        if needs_dump(string) {
            batch.add(&["DUMP"], key, &[]);
        }
        if may_expire || needs_dump(string) {
            dialect.ask_expiry(&mut batch, key);
        }
    }
    let mut more = database.send(&batch, &budget).await?.into_iter();
    let value = |string: Reply| {
        let is_dump = needs_dump(&string);
        let content = if is_dump { more.next().ok_or_else(unexpected)? } else { string };
        let expiry = match may_expire || is_dump {
            true => dialect.expiry(more.next().ok_or_else(unexpected)?),
            false => Ok(Expiry::Never),
        };
        Ok(match (of_key(content.ok())?, of_key(expiry)?) {
            (Ok(Reply::Nil), _) | (_, Ok(Expiry::Gone)) => Value::Absent,
            (Ok(Reply::Text(dump)), Ok(expiry)) if is_dump => Value::Dump(dump, expiry),
            (Ok(Reply::Text(text)), Ok(expiry)) => Value::Text(text, expiry),
            _ => Value::Unread,
        })
    };
    strings.into_iter().map(value).collect()
}

/// Also tells whether any may expire. Where two commands can tell both, the server is spared two for each key.
async fn strings(database: Database<'_>, keys: &[Bytes], budget: &Budget) -> Result<(Vec<Reply>, bool)> {
    if !database.cluster.is_cluster() && !keys.is_empty() {
        let get: Vec<&[u8]> = [&b"MGET"[..]].into_iter().chain(keys.iter().map(|key| &key[..])).collect();
        let batch = Batch::of(&[&[b"INFO", b"keyspace"], &get]);
        if let [Reply::Text(keyspace), Reply::Array(strings)] = first(database.send(&batch, budget).await?)?
            && strings.len() == keys.len()
        {
            return Ok((strings, !nothing_expires(&String::from_utf8_lossy(&keyspace), database.number)));
        }
    }
    Ok((database.each(&["GET"], keys, budget).await?, true))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn groups_hold_each_key_once_and_stay_light(weights in prop::collection::vec(0..400_000_usize, 0..30), most in 1..5_usize) {
            let groups = pack(weights.iter().enumerate().map(|(n, &weight)| (vec![n as u8].into(), weight)), most);
            let mut packed: Vec<_> = groups.iter().flat_map(|group| &group.keys).map(|key| usize::from(key[0])).collect();
            packed.sort();
            prop_assert_eq!(packed, (0..weights.len()).collect::<Vec<_>>());
            prop_assert!(groups.iter().all(|group| group.is_large() || (group.weight <= HEAVIEST_GROUP && group.keys.len() <= most)));
        }
    }
}
