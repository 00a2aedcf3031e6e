//! Finds what, in a definition for the standby, would lead an engine to the primary or to files that are not copied. Pure.

use super::Subject;
use super::mentions::{Mention, mentions};
use crate::catalog::objects::field::{storage, table};
use crate::catalog::objects::{Object, Stored};
use crate::fault::PROTECT_OTHERWISE;
use crate::fault::{Fault, Kind, excerpt};
use crate::replication::policy::Trust;
use crate::site::locations::Locations;
use crate::storage::{Family, Uri};
use crate::thrift::{Struct, Value};

/// Engines read or write files at these, on whichever store that is.
const PLACE_KEYS: [&str; 3] = ["storage.location.template", "flink.path", "flink.connector.path"];
/// How the keys of schemas, statistics and caches begin. They quote comments and values, which nothing follows.
const QUOTING_KEYS: [&str; 11] = [
    "avro.schema.literal",
    "column.xpath.",
    "current-schema",
    "current-snapshot-summary",
    "delta.constraints.",
    "spark.sql.sources.schema",
    "spark.sql.statistics.",
    "trino_metadata_schema_string",
    "trino_table_metadata_info_valid_for",
    "view.query.",
    "view.sqlconfig.",
];
/// How the keys of texts for people end.
const PROSE_KEYS: [&str; 8] = ["comment", "comments", "description", "doc", "docs", "documentation", "note", "notes"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    /// It belongs to a database, table or partition. People and tools keep their own notes there too.
    Parameter,
    /// It belongs to a SerDe or a storage descriptor. These are for the engine alone.
    Option,
}

/// It tells the root or store that is meant and never the text, which may hold a password.
#[derive(Debug, PartialEq, Eq)]
pub enum Pointer {
    Property { key: String, target: String },
    ViewText { target: String },
    Location { target: String },
}

impl std::fmt::Display for Pointer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Property { key, target } => write!(f, "the property {key:?} names a place in {target}"),
            Self::ViewText { target } => write!(f, "the view's text reads files in {target}"),
            Self::Location { target } => write!(f, "a location lies in {target}"),
        }
    }
}

impl Pointer {
    pub fn refusal(&self) -> Fault {
        let remedy = match self {
            Self::Property { .. } => "if no engine follows it, name it in trust.properties, or else",
            Self::ViewText { .. } => "make the view read a table instead, or",
            Self::Location { .. } => "move it, or",
        };
        Kind::Unsupported.because(format!("{self}, which is not mapped to the standby; {remedy} {PROTECT_OTHERWISE}"))
    }
}

pub struct Search<'a> {
    pub locations: &'a Locations,
    pub trust: &'a Trust,
    /// The table's directory at the primary, which may be on a store that has no root.
    pub home: Option<&'a Uri>,
}

impl Search<'_> {
    /// Searches all but the object's own locations.
    pub fn in_properties(&self, subject: &Subject) -> Option<Pointer> {
        match subject {
            Subject::Database(database) => self.in_parameters(database),
            Subject::Table(table) => self.in_stored(table).or_else(|| self.in_view(&table.0)),
            Subject::Partition(partition) => self.in_stored(partition),
            Subject::Function(_) => None,
        }
    }

    pub fn in_locations<'l>(&self, mut locations: impl Iterator<Item = &'l String>) -> Option<Pointer> {
        locations.find_map(|location| self.in_text(location, false)).map(|target| Pointer::Location { target })
    }

    fn in_stored(&self, object: &impl Stored) -> Option<Pointer> {
        self.in_parameters(object).or_else(|| {
            let descriptor = object.storage()?;
            let serde =
                descriptor.child(storage::SERDE).map_or(&[][..], |serde| serde.pairs(storage::SERDE_PARAMETERS));
            [serde, descriptor.pairs(storage::PARAMETERS)].iter().find_map(|map| self.in_map(map, Source::Option))
        })
    }

    fn in_parameters<T: Object>(&self, object: &T) -> Option<Pointer> {
        self.in_map(object.tree().pairs(T::PARAMETERS), Source::Parameter)
    }

    fn in_map(&self, map: &[(Value, Value)], source: Source) -> Option<Pointer> {
        map.iter().find_map(|(key, value)| {
            let (key, value) = (key.as_text()?, value.as_text()?);
            if !value.contains(['/', '%']) || is_inert(key, value, source) || self.trust.has_property(key) {
                return None;
            }
            let holds_data = PLACE_KEYS.iter().any(|place| place.eq_ignore_ascii_case(key));
            let target = self.in_text(value, holds_data || source == Source::Option);
            let target = target.or_else(|| holds_data.then(|| self.beyond_home(value))?)?;
            Some(Pointer::Property { key: excerpt(key), target })
        })
    }

    /// Where both sites have the same names, a place needs no mapping, but only the table's directory is copied.
    fn beyond_home(&self, text: &str) -> Option<String> {
        let home = self.home?;
        let beyond = mentions(text).into_iter().find(|mention| !mention.may_lie_in(home))?;
        self.root(|root| beyond.may_lie_in(root))
    }

    /// Spark reads files that are named as ``parquet.`PATH` ``. A path in a string is only a value.
    fn in_view(&self, view: &Struct) -> Option<Pointer> {
        let texts = [table::EXPANDED_TEXT, table::ORIGINAL_TEXT].into_iter().filter_map(|id| view.text(id));
        let mut names = texts.flat_map(|text| text.split(".`").skip(1)).filter_map(|rest| rest.split('`').next());
        names.find_map(|name| self.in_text(name, true)).map(|target| Pointer::ViewText { target })
    }

    /// `is_followed`: an engine is known to use it, so a place on any store counts.
    fn in_text(&self, text: &str, is_followed: bool) -> Option<String> {
        // Taken whole, a place may have spaces and commas in its path.
        let whole = Uri::parse(text).ok().filter(|_| text.matches(":/").count() == 1);
        if whole.as_ref().is_some_and(|uri| self.locations.is_standbys(uri)) {
            return None;
        }
        let root = whole.and_then(|uri| self.root(|root| uri.below(root).is_some()));
        root.or_else(|| mentions(text).iter().find_map(|mention| self.target(mention, is_followed)))
    }

    fn target(&self, mention: &Mention, is_followed: bool) -> Option<String> {
        let ([primary, standby], uri) = (self.locations.sites(), mention.uri());
        let is_standbys = match &uri {
            Some(uri) => self.locations.is_standbys(uri),
            None => mention.is_relative_to_site() && standby.roots.iter().any(|root| mention.may_lie_in(&root.uri)),
        };
        if is_standbys {
            return None;
        }
        self.root(|root| mention.may_lie_in(root)).or_else(|| {
            // A local path outside the roots is a part of each machine's installation, such as a keytab.
            let uri = uri.filter(|uri| uri.scheme.family() != Family::Local)?;
            let is_beside = |own: &Uri| own.scheme.family() == uri.scheme.family() && own.place() == uri.place();
            let store = format!("{} on {}", uri.place(), uri.scheme.family());
            match primary.directories().map(|root| &root.uri).chain(self.home).any(is_beside) {
                true => Some(format!("the primary's {store}")),
                false => is_followed.then_some(store),
            }
        })
    }

    fn root(&self, is_meant: impl Fn(&Uri) -> bool) -> Option<String> {
        let [primary, _] = self.locations.sites();
        primary.directories().find(|root| is_meant(&root.uri)).map(|root| format!("the primary's {}", root.uri))
    }
}

fn is_inert(key: &str, value: &str, source: Source) -> bool {
    let key = key.to_lowercase();
    QUOTING_KEYS.iter().any(|start| key.starts_with(start))
        || key.rsplit(['.', '_', '-', ':', ' ']).next().is_some_and(|last| PROSE_KEYS.contains(&last))
        || (source == Source::Parameter && is_sentence(value))
}

/// What an engine parses begins with a place, a bracket or `key=`, and not with a word and a space.
fn is_sentence(text: &str) -> bool {
    text.trim().split_once(char::is_whitespace).is_some_and(|(first, rest)| {
        let word = first.trim_end_matches([':', ',', '.']);
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-'".contains(c)) && !rest.starts_with('=')
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::policy::TrustSpec;
    use crate::replication::policy::Policy;
    use crate::testing::{spec, table, uri};

    fn found(subject: Subject) -> Option<String> {
        let [east, west] = Policy::new(&spec()).unwrap().sites;
        let trust = Trust::new(&TrustSpec { properties: Some("lineage\\..*".into()), ..Default::default() }).unwrap();
        let (locations, home) = (&Locations::new(&east, &west, true, [].iter()), uri("s3a://lake/raw/t"));
        Search { locations, trust: &trust, home: Some(&home) }.in_properties(&subject).map(|found| found.to_string())
    }

    fn parameter(key: &str, value: &str) -> Option<String> {
        found(Subject::Table(table("s3a://west/external/t", &[(key, value)])))
    }

    fn option(key: &str, value: &str) -> Option<String> {
        let mut table = table("s3a://west/external/t", &[]);
        let serde = table.storage_mut().unwrap().child_mut(storage::SERDE).unwrap();
        serde.set_entry(storage::SERDE_PARAMETERS, key, value);
        found(Subject::Table(table))
    }

    #[test]
    fn a_property_that_leads_away_from_the_standby_is_named_without_its_value() {
        for (found, target) in [
            (parameter("lookup.file", "s3://key:hunter2@east/external/x"), "s3a://east/external"),
            (parameter("x", "https://east.s3.amazonaws.com/managed/x?sig=hunter2"), "s3a://east/managed"),
            (parameter("x", "s3a://east/landing/hunter2"), "the primary's east"),
            (parameter("x", "s3a://lake/beside"), "the primary's lake"),
            (parameter("x", "s3a://west/external/a,s3a://east/external/b"), "s3a://east/external"),
            (parameter("x", "path = /data/x"), "file:/data"),
            (parameter("storage.location.template", "s3://third/${day}"), "third"),
            (option("paths", r#"["s3a://third/a"]"#), "third"),
            (option("basePath", "s3a://east/external/t"), "s3a://east/external"),
        ] {
            let found = found.expect(target);
            assert!(found.contains(target) && !found.contains("hunter2"), "{found}");
        }
    }

    #[test]
    fn notes_schemas_and_ordinary_options_lead_nowhere() {
        let path = "s3a://east/external/x";
        for (key, value) in [
            ("comment", path),
            ("flink.schema.0.comment", path),
            ("history", &format!("Moved from {path} in May")),
            ("spark.sql.sources.schema.part.0", &format!(r#"{{"comment":"{path}"}}"#)),
            ("lineage.source", path),
            ("upstream", "s3://vendor/feed"),
            ("wiki", "https://wiki.example.com/external/t"),
        ] {
            assert_eq!(parameter(key, value), None, "{key}");
        }
        for (key, value) in [
            ("path", "s3a://west/external/a b,/data/c"),
            ("paths", "id,name"),
            ("timestamp.formats", "yyyy/MM/dd"),
            ("field.delim", "/"),
            ("input.regex", r"^(\S+) (/[^ ]*) (https?://.*)$"),
            ("column.xpath.id", "/data/id/text()"),
            ("keytab", "file:/etc/hive.keytab"),
        ] {
            assert_eq!(option(key, value), None, "{key}");
        }
    }

    #[test]
    fn under_roots_of_the_same_name_only_data_outside_the_table_is_named() {
        let [east, _] = Policy::new(&spec()).unwrap().sites;
        let (locations, home) = (&Locations::new(&east, &east, true, [].iter()), uri("s3a://east/external/t"));
        let search = Search { locations, trust: &Trust::default(), home: Some(&home) };
        let is_named = |place| search.in_properties(&Subject::Table(table("", &[(PLACE_KEYS[0], place)]))).is_some();
        assert!(is_named("s3://east/external/days/${day}"));
        assert!(!is_named("s3://east/external/t/${day}"));
    }

    #[test]
    fn a_view_may_compare_with_a_path_but_not_read_one() {
        let view = |text: &str| {
            let mut view = table("", &[]);
            view.0.set(table::EXPANDED_TEXT, text);
            found(Subject::Table(view))
        };
        assert!(view("select * from parquet.`s3a://east/external/x`").is_some());
        assert_eq!(view("select `t`.`a/b` from `d`.`t` where `t`.`f` = 's3a://east/external/x'"), None);
    }
}
