//! A store's definition in `stores.xml`, and whether two stores read the same bytes alike.

use super::ring::{Routing, ZoneId};
use crate::json;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub name: String,
    pub routing: Routing,
    persistence: String,
    key: Serializer,
    value: Serializer,
}

/// A store is checked only when it is used, so that an odd one does not keep the others from being copied.
#[derive(Deserialize)]
pub struct Definitions {
    #[serde(default)]
    store: Vec<StoreXml>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct StoreXml {
    name: String,
    persistence: String,
    routing_strategy: Option<String>,
    replication_factor: usize,
    #[serde(default)]
    zone_replication_factor: ZonesXml,
    key_serializer: Serializer,
    value_serializer: Serializer,
}

#[derive(Default, Deserialize)]
struct ZonesXml {
    #[serde(default, rename = "replication-factor")]
    factors: Vec<FactorXml>,
}

#[derive(Deserialize)]
struct FactorXml {
    #[serde(rename = "@zone-id")]
    zone: ZoneId,
    #[serde(rename = "$text")]
    factor: usize,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Serializer {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default, rename = "schema-info")]
    schemas: Vec<Schema>,
    compression: Option<Compression>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Schema {
    #[serde(rename = "@version")]
    version: Option<String>,
    #[serde(default, rename = "$text")]
    text: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Compression {
    #[serde(rename = "type")]
    kind: String,
    options: Option<String>,
}

impl Definitions {
    pub fn parse(xml: &str) -> Result<Self, String> {
        super::xml::parse(xml)
    }

    /// Views hold no data, and are left out.
    pub fn names(&self) -> Vec<String> {
        self.store.iter().map(|store| store.name.clone()).collect()
    }

    pub fn store(&self, name: &str) -> Result<Definition, String> {
        let store = self.store.iter().find(|store| store.name == name).ok_or(format!("it has no store {name:?}"))?;
        let zones = store.zone_replication_factor.factors.iter();
        let routing = match store.routing_strategy.as_deref().unwrap_or("consistent-routing") {
            "consistent-routing" => Routing::Consistent { factor: store.replication_factor },
            "zone-routing" => Routing::Zoned { factors: zones.map(|zone| (zone.zone, zone.factor)).collect() },
            "all-routing" | "local-pref-all-routing" => Routing::All,
            other => return Err(format!("its store {name:?} has the unknown routing strategy {other:?}")),
        };
        let (key, value) = (store.key_serializer.clone(), store.value_serializer.clone());
        Ok(Definition { name: name.to_owned(), routing, persistence: store.persistence.clone(), key, value })
    }
}

impl Definition {
    pub fn is_read_only(&self) -> bool {
        self.persistence == "read-only"
    }

    /// Whether a fetch lists a key's versions in the reverse of GET's order.
    pub fn fetches_backwards(&self) -> bool {
        self.persistence == "bdb"
    }

    /// What would make a client of `other` misread this store's bytes.
    pub fn mismatch(&self, other: &Self) -> Option<String> {
        [("key", &self.key, &other.key), ("value", &self.value, &other.value)].into_iter().find_map(
            |(role, ours, theirs)| ours.mismatch(theirs).map(|part| format!("the {role} serializer's {part}")),
        )
    }
}

impl Serializer {
    fn mismatch(&self, other: &Self) -> Option<&'static str> {
        match () {
            () if self.kind != other.kind => Some("type"),
            () if self.compression != other.compression => Some("compression"),
            () if self.meanings() != other.meanings() => Some("schemas"),
            () => None,
        }
    }

    /// Gives one for each version. Spacing and the order of a JSON object's fields mean nothing.
    fn meanings(&self) -> BTreeMap<&str, Value> {
        let meaning = |text: &str| {
            let json = json::parse(text.as_bytes()).or_else(|| json::parse(text.replace('\'', "\"").as_bytes()));
            json.unwrap_or_else(|| Value::from([text.trim()]))
        };
        self.schemas.iter().map(|schema| (schema.version.as_deref().unwrap_or("0"), meaning(&schema.text))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store(value_serializer: &str) -> Definition {
        let store = |name| {
            format!(
                "<store><name>{name}</name><persistence>bdb</persistence><replication-factor>1</replication-factor>\
                 <key-serializer><type>string</type></key-serializer>\
                 <value-serializer>{value_serializer}</value-serializer></store>"
            )
        };
        let xml = format!("<stores>{}<view><name>v</name></view>{}</stores>", store("a"), store("b"));
        let definitions = Definitions::parse(&xml).unwrap();
        assert_eq!(definitions.names(), ["a", "b"]);
        definitions.store("b").unwrap()
    }

    #[test]
    fn only_what_changes_the_meaning_of_bytes_is_a_mismatch() {
        let json = |schemas: &str| format!("<type>json</type>{schemas}");
        let schema = r#"<schema-info>{"a": "int32", "b": "string"}</schema-info>"#;
        let mismatch = |other: &str| store(&json(schema)).mismatch(&store(other));
        assert_eq!(mismatch(&json("<schema-info version='0'>{ 'b':'string','a':'int32' }</schema-info>")), None);
        let cases = [
            (format!("<type>avro-generic</type>{schema}"), "type"),
            (json(schema) + "<compression><type>gzip</type></compression>", "compression"),
            (json(&schema.replace("int32", "int64")), "schemas"),
            (json(&schema.replace("<schema-info>", "<schema-info version='none'>")), "schemas"),
            (json(schema) + "<schema-info version='1'>\"string\"</schema-info>", "schemas"),
        ];
        for (other, part) in cases {
            assert_eq!(mismatch(&other), Some(format!("the value serializer's {part}")));
        }
    }
}
