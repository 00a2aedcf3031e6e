//! A ForkLiftJob's spec, checked.

use super::pattern::Pattern;
use super::shelf::is_receipt;
use crate::api::IntOrString;
use crate::api::forklift::{EndSpec, ForkLiftJobSpec, Mode, Verify};
use crate::api::partitions::Partitions;
use crate::api::tls::TlsSpec;
use crate::fault::{Result, invalid};

const MOST_DESTINATIONS: usize = 16;
const MOST_AT_ONCE: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Voldemort,
    Redis,
}

#[derive(Clone, Debug)]
pub struct End {
    /// Messages name it by this path in the spec.
    pub field: String,
    pub family: Family,
    /// An IPv6 address keeps its brackets.
    pub host: String,
    pub port: u16,
    /// The name of the Secret with its login.
    pub credentials: Option<String>,
    pub tls: Option<TlsSpec>,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub source: End,
    pub destinations: Vec<End>,
    /// An empty one means all.
    pub stores: Vec<String>,
    /// An empty one means all.
    pub partitions: Partitions,
    pub mode: Mode,
    pub overwrite: bool,
    /// 0 for no limit.
    pub puts_per_second: u32,
    pub parallelism: usize,
    pub progress_ops: u64,
    pub workers: u32,
    pub pattern: Option<Pattern>,
    pub ignore_schema_mismatch: bool,
    /// Without it, only what the copy could have got wrong is looked at again.
    pub verify: Option<Verify>,
    pub copies: bool,
    pub delete_extra_keys: Option<bool>,
    pub fixed_fields: serde_json::Map<String, serde_json::Value>,
}

fn text(value: &IntOrString) -> String {
    match value {
        IntOrString::Int(number) => number.to_string(),
        IntOrString::String(text) => text.trim().to_owned(),
    }
}

fn count(field: &str, given: Option<u32>, default: u32) -> Result<u32> {
    match given.unwrap_or(default) {
        count @ 1..=MOST_AT_ONCE => Ok(count),
        count => Err(invalid(field, format_args!("{count} is out of range; use 1 to {MOST_AT_ONCE}"))),
    }
}

impl End {
    /// No message repeats the URL, which may have a password.
    fn new(field: String, spec: &EndSpec) -> Result<Self> {
        let refuse = |problem: &str| invalid(&format!("{field}.url"), problem);
        let malformed = || refuse("write tcp://host:port for Voldemort, or redis://host:port or rediss://host:port");
        if spec.url.contains('@') {
            return Err(refuse("it has a login; put that in a Secret, and name it in credentialsSecretRef"));
        }
        let url = url::Url::parse(&spec.url).map_err(|_| malformed())?;
        let (family, default_port, secure) = match url.scheme() {
            "tcp" => (Family::Voldemort, 6666, false),
            "redis" | "valkey" => (Family::Redis, 6379, false),
            "rediss" | "valkeys" => (Family::Redis, 6379, true),
            _ => return Err(malformed()),
        };
        let host = url.host_str().filter(|host| !host.is_empty()).ok_or_else(malformed)?.to_lowercase();
        if !matches!(url.path(), "" | "/") || url.query().is_some() || url.fragment().is_some() {
            return Err(refuse("it has more than a host and a port; choose databases with stores"));
        }
        if spec.tls.is_some() && !secure {
            return Err(invalid(&format!("{field}.tls"), "only a rediss:// URL uses it; change the URL, or remove it"));
        }
        if spec.credentials_secret_ref.is_some() && family == Family::Voldemort {
            return Err(invalid(&format!("{field}.credentialsSecretRef"), "Voldemort has no logins; remove it"));
        }
        let credentials = spec.credentials_secret_ref.as_ref().map(|secret| secret.name.clone());
        let tls = secure.then(|| spec.tls.clone().unwrap_or_default());
        Ok(Self { field, family, host, port: url.port().unwrap_or(default_port), credentials, tls })
    }

    pub fn address(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }
}

impl Settings {
    /// Refuses what no store could run, naming the field, the cause and the remedy. Does no I/O.
    pub fn new(spec: &ForkLiftJobSpec) -> Result<Self> {
        if !(1..=MOST_DESTINATIONS).contains(&spec.destinations.len()) {
            return Err(invalid("spec.destinations", format_args!("give 1 to {MOST_DESTINATIONS} of them")));
        }
        let mut ends = Vec::<End>::new();
        for (field, end) in spec.ends() {
            let (url, end) = (format!("{field}.url"), End::new(field, end)?);
            if let Some(first) = ends.first().filter(|first| first.family != end.family) {
                let (theirs, ours) = (first.family, end.family);
                return Err(invalid(&url, format_args!("it is {ours:?}, but the source is {theirs:?}; use one kind")));
            }
            if let Some(twin) = ends.iter().find(|earlier| earlier.address() == end.address()) {
                return Err(invalid(&url, format_args!("it is the same as {}; name another cluster", twin.field)));
            }
            ends.push(end);
        }
        let (source, mode, verify) = (ends.remove(0), spec.mode.unwrap_or_default(), spec.verify);
        let is_redis = source.family == Family::Redis;
        if is_redis && mode != Mode::PrimaryResolution {
            return Err(invalid("spec.mode", format_args!("Redis has no versions, so no {mode:?}; remove the mode")));
        }
        let copies = spec.verify_only != Some(true);
        if !copies && verify.unwrap_or_default() == Verify::None {
            return Err(invalid("spec.verifyOnly", "nothing would be done; set verify to Report or Repair"));
        }
        Ok(Self {
            source,
            destinations: ends,
            stores: stores(&spec.stores, is_redis)?,
            partitions: partitions(&spec.partitions)?,
            mode,
            overwrite: spec.overwrite == Some(true),
            puts_per_second: spec.max_puts_per_second.unwrap_or(if is_redis { 20_000 } else { 500 }),
            parallelism: count("spec.partitionParallelism", spec.partition_parallelism, 8)? as usize,
            progress_ops: spec.progress_ops.unwrap_or(100_000),
            workers: count("spec.workers", spec.workers, 1)?,
            pattern: spec.key_pattern.as_deref().map(pattern).transpose()?,
            ignore_schema_mismatch: spec.ignore_schema_mismatch == Some(true),
            verify,
            copies,
            delete_extra_keys: spec.delete_extra_keys,
            fixed_fields: spec.fixed_fields(),
        })
    }

    pub fn writes(&self) -> bool {
        self.copies || self.verify == Some(Verify::Repair)
    }

    /// Whether all keys are compared after the copy.
    pub fn verifies(&self) -> bool {
        matches!(self.verify, Some(Verify::Report | Verify::Repair))
    }

    pub fn selects(&self, key: &[u8]) -> bool {
        !is_receipt(key) && self.pattern.as_ref().is_none_or(|pattern| pattern.matches(key))
    }
}

fn pattern(text: &str) -> Result<Pattern> {
    let pattern =
        if text.is_empty() { Err("it is empty; remove it to copy every key".into()) } else { Pattern::new(text) };
    pattern.map_err(|problem| invalid("spec.keyPattern", problem))
}

fn stores(given: &[IntOrString], is_redis: bool) -> Result<Vec<String>> {
    let mut stores = Vec::new();
    for name in given.iter().map(text) {
        let not_a_number = |_| invalid("spec.stores", format_args!("{name:?} is not a database's number, such as 0"));
        let name = if is_redis { name.parse::<u32>().map_err(not_a_number)?.to_string() } else { name };
        if !stores.contains(&name) {
            stores.push(name);
        }
    }
    Ok(stores)
}

/// An empty entry must not come to mean all partitions.
fn partitions(given: &[IntOrString]) -> Result<Partitions> {
    match given.iter().map(text).collect::<Vec<_>>().join(",").parse::<Partitions>() {
        Ok(none) if none.is_empty() && !given.is_empty() => Err("it names none; remove it to copy all".into()),
        parsed => parsed,
    }
    .map_err(|problem| invalid("spec.partitions", problem))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn settings(changes: Value) -> Result<Settings> {
        let mut spec = json!({"source": {"url": "redis://old"}, "destinations": [{"url": "rediss://new:7000"}]});
        spec.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        Settings::new(&serde_json::from_value(spec).unwrap())
    }

    #[test]
    fn each_kind_of_store_has_its_defaults() {
        let redis = settings(json!({"stores": [0, "00", "3"], "partitions": [7, "1-2"]})).unwrap();
        assert_eq!((redis.source.address(), redis.puts_per_second), ("old:6379".into(), 20_000));
        assert_eq!((redis.stores, redis.partitions.to_string()), (vec!["0".into(), "3".into()], "1-2,7".into()));
        let voldemort = settings(json!({"source": {"url": "tcp://a"}, "destinations": [{"url": "tcp://b"}]})).unwrap();
        assert_eq!((voldemort.source.port, voldemort.puts_per_second, voldemort.parallelism), (6666, 500, 8));
    }

    #[test]
    fn bad_input_is_refused_by_field_and_never_repeats_a_password() {
        let cases = [
            (json!({"source": {"url": "redis://:hunter2@old"}}), "spec.source.url: it has a login"),
            (json!({"source": {"url": "redis://old?password=hunter2"}}), "spec.source.url: it has more"),
            (json!({"source": {"url": "old:6379"}}), "spec.source.url: write"),
            (json!({"source": {"url": "tcp://old"}}), "spec.destinations[0].url: it is Redis"),
            (json!({"source": {"url": "redis://NEW:7000/"}}), "spec.destinations[0].url: it is the same"),
            (json!({"source": {"url": "redis://old", "tls": {}}}), "spec.source.tls"),
            (json!({"destinations": []}), "spec.destinations"),
            (json!({"mode": "GlobalResolution"}), "spec.mode"),
            (json!({"stores": ["users"]}), "spec.stores"),
            (json!({"partitions": [-1]}), "spec.partitions"),
            (json!({"partitions": [""]}), "spec.partitions"),
            (json!({"workers": 0}), "spec.workers"),
            (json!({"keyPattern": ""}), "spec.keyPattern"),
            (json!({"verifyOnly": true}), "spec.verifyOnly"),
        ];
        for (changes, beginning) in cases {
            let message = settings(changes).unwrap_err().message;
            assert!(message.starts_with(beginning) && !message.contains("hunter2"), "{message}");
        }
    }
}
