//! What a policy's author vouches for, where Requeen cannot tell by itself.

use super::scope::whole_name;
use crate::api::policy::TrustSpec;
use crate::fault::Result;
use regex::Regex;

#[derive(Clone, Debug, Default)]
pub struct Trust {
    input_formats: Option<Regex>,
    properties: Option<Regex>,
}

impl Trust {
    pub fn new(spec: &TrustSpec) -> Result<Self> {
        let pattern = |field, text: &Option<String>| text.as_deref().map(|text| whole_name(field, text)).transpose();
        Ok(Self {
            input_formats: pattern("spec.trust.inputFormats", &spec.input_formats)?,
            properties: pattern("spec.trust.properties", &spec.properties)?,
        })
    }

    /// Whether the class reads just the files in its table's directory.
    pub fn has_input_format(&self, class: &str) -> bool {
        self.input_formats.as_ref().is_some_and(|pattern| pattern.is_match(class))
    }

    /// Whether no engine follows the places in the property.
    pub fn has_property(&self, key: &str) -> bool {
        self.properties.as_ref().is_some_and(|pattern| pattern.is_match(key))
    }
}
