//! The protobuf messages of the `pb0` and `ad1` protocols, as far as a fork-lift needs them.
//!
//! They are proto2: a required field is written even when it is zero or empty, or the server hangs up.

use super::shape::Shape;
use bytes::Bytes;
use prost::Message;

#[derive(Clone, PartialEq, Message)]
pub struct ClockEntry {
    #[prost(int32, required, tag = "1")]
    pub node: i32,
    #[prost(int64, required, tag = "2")]
    pub counter: i64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Clock {
    #[prost(message, repeated, tag = "1")]
    pub entries: Vec<ClockEntry>,
    /// It counts milliseconds since the epoch.
    #[prost(int64, optional, tag = "2")]
    pub timestamp: Option<i64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Versioned {
    #[prost(bytes = "bytes", required, tag = "1")]
    pub value: Bytes,
    #[prost(message, required, tag = "2")]
    pub clock: Clock,
}

#[derive(Clone, PartialEq, Message)]
pub struct Entry {
    #[prost(bytes = "bytes", required, tag = "1")]
    pub key: Bytes,
    #[prost(message, required, tag = "2")]
    pub versioned: Versioned,
}

#[derive(Clone, PartialEq, Message)]
pub struct Failure {
    #[prost(int32, required, tag = "1")]
    pub code: i32,
    #[prost(bytes = "bytes", required, tag = "2")]
    pub message: Bytes,
}

/// The body of GET, GET_ALL and GET_METADATA.
#[derive(Clone, PartialEq, Message)]
pub struct Keys {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    pub keys: Vec<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Delete {
    #[prost(bytes = "bytes", required, tag = "1")]
    pub key: Bytes,
    #[prost(message, required, tag = "2")]
    pub clock: Clock,
}

#[derive(Clone, PartialEq, Message)]
pub struct ClientRequest {
    #[prost(int32, required, tag = "1")]
    kind: i32,
    #[prost(bool, required, tag = "2")]
    should_route: bool,
    #[prost(string, required, tag = "3")]
    store: String,
    #[prost(message, optional, tag = "4")]
    get: Option<Keys>,
    #[prost(message, optional, tag = "5")]
    get_all: Option<Keys>,
    #[prost(message, optional, tag = "7")]
    delete: Option<Delete>,
    #[prost(int32, optional, tag = "8")]
    route: Option<i32>,
}

impl ClientRequest {
    /// The node answers from its own copy, and charges no quota.
    fn direct(kind: i32, store: &str) -> Self {
        Self { kind, store: store.to_owned(), route: Some(2), ..Default::default() }
    }

    pub fn metadata(key: &str) -> Self {
        let get = Some(Keys { keys: vec![key.to_owned().into()] });
        Self { get, route: Some(0), ..Self::direct(0, "metadata") }
    }

    pub fn get_all(store: &str, keys: Vec<Bytes>) -> Self {
        Self { get_all: Some(Keys { keys }), ..Self::direct(1, store) }
    }

    /// Removes the versions that `clock` equals or follows, and so spares a later write.
    pub fn delete(store: &str, key: Bytes, clock: Clock) -> Self {
        Self { delete: Some(Delete { key, clock }), ..Self::direct(3, store) }
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Update {
    #[prost(string, required, tag = "1")]
    pub store: String,
    #[prost(message, required, tag = "2")]
    pub entry: Entry,
}

#[derive(Clone, PartialEq, Message)]
pub struct Fetch {
    #[prost(int32, repeated, packed = "false", tag = "1")]
    partitions: Vec<i32>,
    #[prost(string, required, tag = "2")]
    store: String,
    #[prost(bool, optional, tag = "4")]
    values: Option<bool>,
    #[prost(int64, optional, tag = "8")]
    records_per_partition: Option<i64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct AdminRequest {
    #[prost(int32, required, tag = "1")]
    kind: i32,
    #[prost(message, optional, tag = "4")]
    update: Option<Update>,
    #[prost(message, optional, tag = "5")]
    fetch: Option<Fetch>,
}

impl AdminRequest {
    /// Opens an update stream. The later entries follow bare.
    pub fn update(first: Update) -> Self {
        Self { kind: 2, update: Some(first), fetch: None }
    }

    pub fn fetch(store: &str, partition: u16, values: bool) -> Self {
        let (partitions, store) = (vec![partition.into()], store.to_owned());
        let fetch = Some(Fetch { partitions, store, values: Some(values), records_per_partition: Some(0) });
        Self { kind: 3, update: None, fetch }
    }
}

pub trait Reply: Message + Default {
    const SHAPE: Shape;

    fn failure(&self) -> Option<&Failure>;

    fn read(frame: Bytes) -> Result<Self, String> {
        Self::SHAPE.check(&frame)?;
        Self::decode(frame).map_err(|error| error.to_string())
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Got {
    #[prost(message, repeated, tag = "1")]
    pub versions: Vec<Versioned>,
    #[prost(message, optional, tag = "2")]
    failure: Option<Failure>,
}

#[derive(Clone, PartialEq, Message)]
pub struct KeyedVersions {
    #[prost(bytes = "bytes", required, tag = "1")]
    pub key: Bytes,
    #[prost(message, repeated, tag = "2")]
    pub versions: Vec<Versioned>,
}

#[derive(Clone, PartialEq, Message)]
pub struct GotAll {
    #[prost(message, repeated, tag = "1")]
    pub found: Vec<KeyedVersions>,
    #[prost(message, optional, tag = "2")]
    failure: Option<Failure>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Deleted {
    #[prost(message, optional, tag = "2")]
    failure: Option<Failure>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Updated {
    #[prost(message, optional, tag = "1")]
    failure: Option<Failure>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Fetched {
    #[prost(message, optional, tag = "1")]
    pub entry: Option<Entry>,
    #[prost(bytes = "bytes", optional, tag = "2")]
    pub key: Option<Bytes>,
    #[prost(message, optional, tag = "3")]
    failure: Option<Failure>,
}

macro_rules! replies {
    ($($reply:ty: $shape:expr,)*) => {$(
        impl Reply for $reply {
            const SHAPE: Shape = $shape;

            fn failure(&self) -> Option<&Failure> {
                self.failure.as_ref()
            }
        }
    )*};
}

const FLAT: Shape = Shape(&[]);
const VERSIONED: Shape = Shape(&[(2, Shape(&[(1, FLAT)]))]);
const KEYED: Shape = Shape(&[(2, VERSIONED)]);

replies! {
    Got: Shape(&[(1, VERSIONED)]),
    GotAll: Shape(&[(1, KEYED)]),
    Deleted: FLAT,
    Updated: FLAT,
    Fetched: Shape(&[(1, KEYED)]),
}

#[cfg(test)]
mod tests {
    use super::super::recorded;
    use super::*;

    /// The message of a transcript's step, without its length.
    fn step(transcript: &str, index: usize) -> Bytes {
        let transcript = recorded(&format!("wire/{transcript}.json"));
        Bytes::from(hex::decode(transcript["steps"][index]["hex"].as_str().unwrap()).unwrap()).slice(4..)
    }

    #[test]
    fn requests_are_those_of_the_java_client() {
        assert_eq!(ClientRequest::metadata("cluster.xml").encode_to_vec(), step("bootstrap_pb0", 2));
        let keys = ["user:17", "user:26", "user:75"].map(Bytes::from).to_vec();
        assert_eq!(ClientRequest::get_all("users", keys).encode_to_vec(), step("get_all_and_get_version", 2));
        assert_eq!(AdminRequest::fetch("users", 0, true).encode_to_vec(), step("fetch_entries", 2));
        assert_eq!(AdminRequest::fetch("users", 0, false).encode_to_vec(), step("fetch_keys", 2));
        let clock = Clock { entries: Vec::new(), timestamp: Some(1_500_000_005_000) };
        let entry = Entry { key: "user:53".into(), versioned: Versioned { value: "new-1".into(), clock } };
        let update = AdminRequest::update(Update { store: "users".into(), entry });
        assert_eq!(update.encode_to_vec(), step("update_new_keys", 2));
    }

    #[test]
    fn an_empty_value_and_node_zero_are_written_out() {
        let bytes = step("fetch_entries", 6);
        let fetched = Fetched::decode(bytes.clone()).unwrap();
        let versioned = &fetched.entry.as_ref().unwrap().versioned;
        assert_eq!((versioned.value.len(), versioned.clock.entries[0].node), (0, 0));
        assert_eq!(fetched.encode_to_vec(), bytes);
    }
}
