//! From YAML or JSON text to trees, with merge keys applied and null fields dropped.

use super::source::MAX_BYTES;
use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde_json::{Map, Value};
use std::cell::Cell;
use std::fmt;

const MERGE_KEY: &str = "<<";
const MAX_OPEN_BRACKETS: usize = 1000;

/// One tree for each document.
pub fn parse(text: &str) -> Result<Vec<Value>, String> {
    // YAML's flow style also starts with a brace, but YAML cannot read every JSON escape, nor objects in a row.
    match text.trim_start().starts_with('{').then(|| parse_json(text)) {
        Some(Ok(trees)) => Ok(trees),
        Some(Err(error)) if error.is_data() => Err(error.to_string()),
        Some(Err(error)) => parse_yaml(text).map_err(|_| format!("not valid JSON: {error}")),
        None => parse_yaml(text),
    }
}

fn parse_json(text: &str) -> Result<Vec<Value>, serde_json::Error> {
    let budget = Cell::new(MAX_BYTES);
    let mut stream = serde_json::Deserializer::from_str(text);
    let mut trees = Vec::new();
    while stream.end().is_err() {
        trees.push(Tree { path: Some(""), budget: &budget }.deserialize(&mut stream)?);
    }
    Ok(trees)
}

fn parse_yaml(text: &str) -> Result<Vec<Value>, String> {
    // The parser has a limit of its own, but takes quadratic time over open brackets before it checks.
    if most_open_brackets(text) > MAX_OPEN_BRACKETS {
        return Err(format!("more than {MAX_OPEN_BRACKETS} brackets are open at once; is this a manifest?"));
    }
    let budget = Cell::new(MAX_BYTES);
    let documents = serde_yaml::Deserializer::from_str(text);
    documents
        .map(|document| Tree { path: None, budget: &budget }.deserialize(document).map_err(|e| describe(&e, text)))
        .collect()
}

fn most_open_brackets(text: &str) -> usize {
    let depths = text.bytes().scan(0_usize, |open, byte| {
        match byte {
            b'[' | b'{' => *open += 1,
            b']' | b'}' => *open = open.saturating_sub(1),
            _ => {}
        }
        Some(*open)
    });
    depths.max().unwrap_or(0)
}

fn describe(error: &serde_yaml::Error, text: &str) -> String {
    let message = error.to_string();
    // These two quote the value, which may be a secret.
    if message.contains("invalid value: ") || message.contains("invalid type: ") {
        let line = error.location().map_or(0, |location| location.line());
        return format!(
            "the value at line {line} does not fit its tag or its place; remove the tag, or quote the value"
        );
    }
    format!("not valid YAML: {message}{}", likely_cause(text).map(|cause| format!("; {cause}")).unwrap_or_default())
}

/// What pasting from a web page or a chat leaves behind, mostly unseen.
fn likely_cause(text: &str) -> Option<String> {
    (1..).zip(text.lines()).find_map(|(number, line)| {
        let cause = match line.trim_start_matches(' ') {
            line if line.starts_with('\t') => "is indented with a tab; use spaces",
            line if line.starts_with("```") => "is a Markdown fence; remove it",
            line if line.contains('\u{a0}') => "has a no-break space; use a plain one",
            _ => return None,
        };
        Some(format!("line {number} {cause}"))
    })
}

#[derive(Clone, Copy)]
struct Tree<'a> {
    /// It is kept for JSON only: the YAML parser puts the path in its errors itself.
    path: Option<&'a str>,
    /// What the trees may still grow by, so that aliases cannot multiply a small file without bound.
    budget: &'a Cell<usize>,
}

impl Tree<'_> {
    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        let left = self.budget.get().checked_sub(bytes);
        self.budget
            .set(left.ok_or_else(|| E::custom("too large once expanded; give only the policy and its Secrets"))?);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Tree<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.spend(8)?;
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Tree<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a manifest")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64);

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        if value.fract() == 0.0 && value.abs() < 1e15 {
            return Ok((value as i64).into());
        }
        // JSON has no infinity, and null in its place would drop the field in silence.
        serde_json::Number::from_f64(value).map(Value::Number).ok_or_else(|| E::custom("not a finite number"))
    }

    fn visit_u128<E: de::Error>(self, value: u128) -> Result<Value, E> {
        self.visit_f64(value as f64)
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.spend(text.len())?;
        Ok(text.into())
    }

    /// A value with a `!tag`, which kubectl ignores.
    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Value, A::Error> {
        tagged.variant::<de::IgnoredAny>()?.1.newtype_variant_seed(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        loop {
            let path = self.path.map(|path| format!("{path}[{}]", items.len()));
            match sequence.next_element_seed(Tree { path: path.as_deref(), ..self })? {
                Some(item) => items.push(item),
                None => return Ok(Value::Array(items)),
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            self.spend(key.len())?;
            let path = self.path.map(|path| super::fields::join(path, &key));
            if fields.contains_key(&key) {
                let name = path.unwrap_or(key);
                return Err(de::Error::custom(format!("the field {name} is given twice; keep one")));
            }
            fields.insert(key, entries.next_value_seed(Tree { path: path.as_deref(), ..self })?);
        }
        merge(&mut fields).map_err(de::Error::custom)?;
        fields.retain(|_, value| !value.is_null());
        Ok(Value::Object(fields))
    }
}

/// A mapping's own fields win over merged ones, and earlier merged mappings over later ones.
fn merge(fields: &mut Map<String, Value>) -> Result<(), &'static str> {
    let sources = match fields.remove(MERGE_KEY) {
        Some(Value::Array(sources)) => sources,
        other => Vec::from_iter(other),
    };
    for source in sources {
        let Value::Object(source) = source else { return Err("<< needs a mapping, or a list of mappings") };
        for (key, value) in source {
            fields.entry(key).or_insert(value);
        }
    }
    Ok(())
}
