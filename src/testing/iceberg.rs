//! Reads and writes Iceberg's metadata, with only the fields that lead to files.

use super::reader::{Reading, Row, lines};
use super::site::Site;
use apache_avro::types::Value;
use apache_avro::{Reader, Schema, Writer};
use bytes::Bytes;
use serde_json::{Value as Json, json};
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

fn record(name: &str, fields: &[(&str, Json)]) -> Json {
    let fields: Vec<_> = fields.iter().map(|(name, kind)| json!({"name": name, "type": kind})).collect();
    json!({"type": "record", "name": name, "fields": fields})
}

static LIST: LazyLock<Schema> = LazyLock::new(|| {
    let fields = [("manifest_path", json!("string")), ("manifest_length", json!("long"))];
    Schema::parse(record("manifest_file", &fields)).unwrap()
});

static MANIFEST: LazyLock<Schema> = LazyLock::new(|| {
    let file = record("r2", &[("file_path", json!("string")), ("file_size_in_bytes", json!("long"))]);
    Schema::parse(record("manifest_entry", &[("status", json!("int")), ("data_file", file)])).unwrap()
});

/// A file that another one names. Readers trust the size.
#[derive(Clone, Debug)]
pub struct Named {
    pub path: String,
    pub size: usize,
}

impl Named {
    fn record(&self, [path, size]: [&str; 2]) -> Value {
        Value::Record(vec![(path.into(), self.path.as_str().into()), (size.into(), (self.size as i64).into())])
    }

    fn of(entry: &Value) -> Option<Self> {
        let Value::Record(fields) = entry else { return None };
        match &fields[..] {
            [(_, Value::String(path)), (_, Value::Long(size))] => {
                Some(Self { path: path.clone(), size: *size as usize })
            }
            [_, (_, file)] => Self::of(file),
            _ => None,
        }
    }

    fn read(&self, site: &Site) -> Reading<Bytes> {
        let bytes = get(site, &self.path)?;
        if bytes.len() == self.size {
            Ok(bytes)
        } else {
            Err(format!("{} is not of the size that is recorded", self.path))
        }
    }
}

fn get(site: &Site, path: &str) -> Reading<Bytes> {
    site.check_own(path)?;
    site.bucket.get(path).ok_or_else(|| format!("{path} is missing"))
}

fn avro(schema: &Schema, entries: impl Iterator<Item = Value>) -> Bytes {
    // The marker is random otherwise.
    let mut writer = Writer::builder().schema(schema).writer(Vec::new()).marker([7; 16]).build().unwrap();
    writer.extend(entries).unwrap();
    writer.into_inner().unwrap().into()
}

/// The simulation reads a table after each of its steps, and most of that time would go to Avro's schemas.
fn entries(bytes: Bytes) -> Vec<Named> {
    thread_local!(static PARSED: RefCell<HashMap<Bytes, Vec<Named>>> = RefCell::default());
    let parse = |bytes: &Bytes| Reader::new(&bytes[..]).unwrap().map(|it| Named::of(&it.unwrap()).unwrap()).collect();
    PARSED.with_borrow_mut(|parsed| {
        if parsed.len() > 1000 {
            parsed.clear();
        }
        parsed.entry(bytes).or_insert_with_key(parse).clone()
    })
}

/// A table's current snapshot, which is the last in its metadata.
pub struct Snapshot {
    pointer: Option<String>,
    metadata: Json,
    pub manifests: Vec<Named>,
    pub data: Vec<Named>,
}

/// What a commit does with the earlier snapshots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum History {
    Keep,
    Expire,
}

impl Snapshot {
    pub fn empty(location: &str) -> Self {
        let metadata = json!({"format-version": 2, "location": location, "snapshots": [], "metadata-log": []});
        Self { pointer: None, metadata, manifests: Vec::new(), data: Vec::new() }
    }

    pub fn read(site: &Site, pointer: &str) -> Reading<Self> {
        let metadata: Json = serde_json::from_slice(&get(site, pointer)?).map_err(|error| error.to_string())?;
        site.check_own(metadata["location"].as_str().unwrap_or_default())?;
        let list = metadata["snapshots"].as_array().and_then(|all| all.last()?["manifest-list"].as_str());
        let manifests = entries(get(site, list.ok_or("it has no snapshot")?)?);
        let data: Reading<Vec<_>> = manifests.iter().map(|manifest| manifest.read(site).map(entries)).collect();
        Ok(Self { pointer: Some(pointer.to_owned()), metadata, manifests, data: data?.concat() })
    }

    pub fn rows(&self, site: &Site) -> Reading<Vec<Row>> {
        let files: Reading<Vec<_>> = self.data.iter().map(|file| file.read(site)).collect();
        Ok(files?.iter().flat_map(|bytes| lines(bytes)).map(Row::from).collect())
    }

    /// Gives the files of a snapshot with these manifests and one new data file. The last is the new pointer.
    pub fn commit(&self, id: u64, kept: &[Named], data: Bytes, history: History) -> [(String, Bytes); 4] {
        let (mut metadata, location) = (self.metadata.clone(), self.metadata["location"].as_str().unwrap());
        let file = Named { path: format!("{location}/data/{id}.parquet"), size: data.len() };
        let added = [("status", Value::Int(1)), ("data_file", file.record(["file_path", "file_size_in_bytes"]))];
        let manifest =
            avro(&MANIFEST, [Value::Record(added.map(|(name, value)| (name.into(), value)).into())].into_iter());
        let new = Named { path: format!("{location}/metadata/{id}-m0.avro"), size: manifest.len() };
        let list = avro(&LIST, kept.iter().chain([&new]).map(|it| it.record(["manifest_path", "manifest_length"])));
        let list_path = format!("{location}/metadata/snap-{id}.avro");
        let mut append = |key: &str, item: Option<Json>| {
            let all = metadata[key].as_array_mut().unwrap();
            all.retain(|_| history == History::Keep);
            all.extend(item);
        };
        append("snapshots", Some(json!({"snapshot-id": id, "manifest-list": list_path})));
        append("metadata-log", self.pointer.as_ref().map(|pointer| json!({"metadata-file": pointer})));
        metadata["current-snapshot-id"] = id.into();
        let pointer = format!("{location}/metadata/{id:05}-00000000-0000-0000-0000-000000000000.metadata.json");
        [(file.path, data), (new.path, manifest), (list_path, list), (pointer, metadata.to_string().into())]
    }
}
