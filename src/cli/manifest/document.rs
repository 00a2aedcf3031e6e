//! One resource of any kind, not yet checked.

use super::syntax;
use serde_json::Value;

#[cfg_attr(test, derive(Debug))]
pub struct Document {
    /// Errors say that it came from here.
    pub origin: String,
    pub api_version: String,
    pub kind: String,
    pub tree: Value,
}

impl Document {
    pub fn name(&self) -> &str {
        self.tree["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub fn namespace(&self) -> Option<&str> {
        self.tree["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty())
    }

    /// Gives `NAME`, or `NAMESPACE/NAME`.
    pub fn full_name(&self) -> String {
        self.namespace().map_or_else(|| self.name().to_owned(), |namespace| format!("{namespace}/{}", self.name()))
    }
}

/// The resources in one file, with lists unpacked.
pub fn parse(file: &str, text: &str) -> Result<Vec<Document>, String> {
    let trees = syntax::parse(text).map_err(|error| format!("{file}: {error}"))?;
    let several = trees.len() > 1;
    let mut documents = Vec::new();
    for (number, tree) in (1..).zip(trees).filter(|(_, tree)| !tree.is_null()) {
        unpack(if several { format!("{file}, document {number}") } else { file.to_owned() }, tree, &mut documents)?;
    }
    Ok(documents)
}

fn unpack(origin: String, mut tree: Value, documents: &mut Vec<Document>) -> Result<(), String> {
    // It is not ignored like other kinds: it may be the rest of a policy, cut off by a stray `---`.
    let required = |field: &str| {
        let text = tree[field].as_str().map(str::to_owned);
        text.ok_or_else(|| format!("{origin}: {field} is missing; each document must be a Kubernetes resource"))
    };
    let (kind, api_version) = (required("kind")?, required("apiVersion")?);
    match tree.get_mut("items") {
        Some(Value::Array(items)) if kind.ends_with("List") => {
            for (index, mut item) in items.drain(..).enumerate() {
                // The API server leaves these two out of the items of a SecretList.
                if let (Some(item), Some(kind)) =
                    (item.as_object_mut(), kind.strip_suffix("List").filter(|k| !k.is_empty()))
                {
                    item.entry("kind").or_insert(kind.into());
                    item.entry("apiVersion").or_insert(api_version.as_str().into());
                }
                unpack(format!("{origin}, items[{index}]"), item, documents)?;
            }
        }
        _ => documents.push(Document { origin, api_version, kind, tree }),
    }
    Ok(())
}
