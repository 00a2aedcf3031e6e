//! What INFO says of a server.

use crate::fault::{Kind, Result};
use std::collections::{BTreeMap, HashMap};

/// The rest of `maxmemory` is left to the application's own writes.
const USABLE_PERCENT: u64 = 95;

#[derive(Clone, Debug, Default)]
pub struct Info {
    pub run_id: String,
    pub is_cluster: bool,
    pub is_primary: bool,
    /// Redis 7: PEXPIRETIME, and a stream's counters.
    pub is_seven: bool,
    pub has_field_expiries: bool,
    /// Keys in each database that has some.
    pub keys: BTreeMap<u32, u64>,
    /// This many bytes may still be written, if there is a limit.
    pub room: Option<u64>,
    evicted: u64,
    flushes: u64,
}

fn fields(text: &str) -> HashMap<&str, &str> {
    text.lines().filter_map(|line| line.split_once(':')).collect()
}

/// Takes one number from a text such as `keys=1,expires=0`.
fn part(value: &str, name: &str) -> Option<u64> {
    value.split(',').find_map(|part| part.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
}

/// Whether INFO shows for certain that no key of `database` expires.
pub fn nothing_expires(keyspace: &str, database: u32) -> bool {
    fields(keyspace).get(&*format!("db{database}")).and_then(|value| part(value, "expires")) == Some(0)
}

impl Info {
    pub fn parse(text: &str) -> Result<Self> {
        let fields = fields(text);
        let get = |name: &str| fields.get(name).copied().unwrap_or_default();
        let number = |name: &str| get(name).parse::<u64>().unwrap_or_default();
        let version = |name: &str| {
            let mut numbers = get(name).split('.').map(|number| number.parse::<u32>().unwrap_or_default());
            (numbers.next().unwrap_or_default(), numbers.next().unwrap_or_default())
        };
        if [get("redis_mode"), get("server_mode")].contains(&"sentinel") {
            return Err(Kind::Invalid.because("it is a Sentinel; name the primary itself"));
        }
        if get("run_id").is_empty() || version("redis_version") < (6, 2) {
            return Err(Kind::Invalid.because("it is a proxy, or older than Redis 6.2; name a newer server itself"));
        }
        let keys = |(name, value): (&&str, &&str)| Some((name.strip_prefix("db")?.parse().ok()?, part(value, "keys")?));
        let calls = |command: &str| part(get(&format!("cmdstat_{command}")), "calls").unwrap_or_default();
        let used = number("used_memory").saturating_sub(number("mem_not_counted_for_evict"));
        let limit = Some(number("maxmemory")).filter(|&limit| limit > 0);
        Ok(Self {
            run_id: get("run_id").to_owned(),
            is_cluster: get("cluster_enabled") == "1",
            is_primary: get("role") == "master",
            is_seven: version("redis_version") >= (7, 0),
            has_field_expiries: version("redis_version") >= (7, 4) || version("valkey_version") >= (9, 0),
            keys: fields.iter().filter_map(keys).filter(|(_, keys)| *keys > 0).collect(),
            room: limit.map(|limit| (limit / 100 * USABLE_PERCENT).saturating_sub(used)),
            evicted: number("evicted_keys"),
            flushes: ["flushall", "flushdb", "swapdb"].map(calls).into_iter().fold(0, u64::wrapping_add),
        })
    }

    /// It changes with a restart, and with each `loss` but a failover.
    pub fn continuity(&self) -> String {
        format!("{} {} {}", self.run_id, self.evicted, self.flushes)
    }

    /// Why the same run of a server may lack keys that it has acknowledged since `before`.
    pub fn loss(&self, before: &Self) -> Option<&'static str> {
        if before.is_primary && !self.is_primary {
            Some("it has become a replica, so writes may be lost")
        } else if self.evicted != before.evicted {
            Some("it has evicted keys; raise its maxmemory")
        } else if self.flushes != before.flushes {
            Some("a database was flushed or swapped")
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn info(more: &str) -> Result<Info> {
        Info::parse(&format!("# Server\r\nredis_version:7.2.4\r\nrun_id:a\r\nrole:master\r\n{more}\r\n"))
    }

    #[test]
    fn valkey_is_known_by_its_own_version() {
        assert!(!info("valkey_version:8.1.0").unwrap().has_field_expiries);
        assert!(info("valkey_version:9.0.0").unwrap().has_field_expiries);
        assert!(info("redis_version:10.0.0").unwrap().has_field_expiries);
        assert!(["redis_version:6.0.9", "run_id:", "server_mode:sentinel"].iter().all(|line| info(line).is_err()));
    }

    #[test]
    fn expiries_are_skipped_only_on_evidence() {
        let keyspace = "db0:keys=5,expires=0,avg_ttl=0\r\ndb1:keys=5,expires=2,subexpiry=0\r\n";
        assert_eq!([0, 1, 2].map(|database| nothing_expires(keyspace, database)), [true, false, false]);
    }
}
