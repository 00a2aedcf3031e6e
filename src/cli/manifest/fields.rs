//! Holds a tree against a type: refuses unknown fields by path, and reads scalars as YAML 1.1 does.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// The error may quote a value, so this is not for Secrets.
pub fn decode<T: DeserializeOwned + JsonSchema>(mut tree: Value) -> Result<T, String> {
    conform::<T>(&mut tree)?;
    // Finds unknown fields where the schema is left open but the type is not.
    let mut unknown = None;
    let mut note = |path: serde_ignored::Path| {
        unknown.get_or_insert_with(|| path.to_string().replace(".?", ""));
    };
    let decoded = crate::json::decode(tree, &mut note);
    match unknown {
        Some(path) => Err(format!("{path}: unknown field; correct or remove it")),
        None => decoded.map_err(|error| explain(&error.path().to_string(), &error.inner().to_string())),
    }
}

/// Its error never quotes a value.
pub fn conform<T: JsonSchema>(tree: &mut Value) -> Result<(), String> {
    let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    walk(tree, generator.into_root_schema_for::<T>().as_value(), "")
}

pub fn join(path: &str, field: &str) -> String {
    if path.is_empty() { field.to_owned() } else { format!("{path}.{field}") }
}

/// The known name that this one is most likely a slip for.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let scored = known.into_iter().map(|known| (strsim::jaro_winkler(&plain(name), &plain(known)), known));
    scored.filter(|(score, _)| *score > 0.85).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, known)| known)
}

fn walk(tree: &mut Value, schema: &Value, path: &str) -> Result<(), String> {
    let schema = unwrapped(schema);
    match tree {
        Value::Object(fields) => {
            let open = schema["x-kubernetes-preserve-unknown-fields"] == true;
            for (name, value) in fields {
                let path = join(path, name);
                match schema["properties"].as_object().filter(|_| !open) {
                    Some(known) => walk(value, known.get(name).ok_or_else(|| unknown(&path, name, known))?, &path)?,
                    None => walk(value, &schema["additionalProperties"], &path)?,
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                walk(item, &schema["items"], &format!("{path}[{index}]"))?;
            }
        }
        Value::String(text) => {
            if let Some(value) = yaml_1_1(text, schema) {
                *tree = value;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Looks through the wrappers that an `Option` or a description puts round a schema.
fn unwrapped(schema: &Value) -> &Value {
    let branches = ["allOf", "anyOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
    match branches.filter(|branch| branch["type"] != "null").collect::<Vec<_>>()[..] {
        [only] => unwrapped(only),
        _ => schema,
    }
}

/// kubectl reads `yes` as true, `0440` as octal and `1_000` as a number. Our parser leaves them as text.
fn yaml_1_1(text: &str, schema: &Value) -> Option<Value> {
    let is = |name: &str| schema["type"] == name || schema["type"].as_array().is_some_and(|t| t.contains(&name.into()));
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" if is("boolean") => Some(true.into()),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" if is("boolean") => Some(false.into()),
        _ if is("integer") && text.len() > 1 && text.starts_with('0') => {
            u64::from_str_radix(text, 8).ok().map(Into::into)
        }
        _ if is("integer") && text.contains('_') => text.replace('_', "").parse::<u64>().ok().map(Into::into),
        _ => None,
    }
}

fn unknown(path: &str, name: &str, known: &Map<String, Value>) -> String {
    let names = || known.keys().map(String::as_str);
    match closest(name, names()) {
        Some(suggestion) => format!("{path}: unknown field; did you mean {suggestion}?"),
        None => format!("{path}: unknown field; the fields here are {}", names().collect::<Vec<_>>().join(", ")),
    }
}

/// Puts serde's message in a user's words.
fn explain(path: &str, message: &str) -> String {
    let path = path.trim_matches('.');
    if let Some(field) = message.strip_prefix("missing field ") {
        return format!("{}: this field is required", join(path, field.trim_matches('`')));
    }
    let Some((found, expected)) = message.split_once(": ").and_then(|(_, rest)| rest.rsplit_once(", expected ")) else {
        return format!("{path}: {}", message.replace("unknown variant", "unknown value"));
    };
    let found = found.replace("sequence", "a list");
    let expected = match expected {
        "a string" if !matches!(found.as_str(), "map" | "a list") => "text; put it in quotes",
        "a boolean" => "true or false, without quotes",
        "a sequence" => "a list",
        "u32" | "u64" => "a whole number that is not negative, without quotes",
        "i32" | "i64" => "a whole number, without quotes",
        _ if expected.starts_with("struct ") => "a mapping of fields",
        _ => expected,
    };
    format!("{path}: found {found}, but expected {expected}")
}
