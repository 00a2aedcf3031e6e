//! Compares a wanted definition with the standby's, and decides what to do about it.

use super::markers::{self, Converter};
use super::{Definition, Subject};
use crate::digest::digest;
use crate::fault::excerpt;
use crate::replication::inventory::Stamp;
use crate::storage::FileMeta;
use crate::thrift::{Struct, Value};

pub const ACCURATE: &str = "COLUMN_STATS_ACCURATE";
/// Parameters that a metastore rewrites by itself. They travel, but a change in them is no one's work.
const SOFT: [&str; 8] = [
    ACCURATE,
    "numFiles",
    "numFilesErasureCoded",
    "numPartitions",
    "numRows",
    "rawDataSize",
    "totalSize",
    "transient_lastDdlTime",
];

/// How near the standby's definition is to the wanted one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fit {
    Exact,
    /// Only statistics and times differ.
    SameShape,
    /// It has all that is wanted, and more, as when a metastore adds a parameter.
    Covers,
    Differs(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub write: bool,
    /// The write would undo someone else's change.
    pub foreign: bool,
}

impl Verdict {
    /// `now` and `recorded` are the stamps at the primary and the standby.
    pub fn new(fit: &Fit, now: [&Stamp; 2], recorded: Option<(Option<&Stamp>, &Stamp)>) -> Self {
        let write = match fit {
            Fit::Exact => false,
            // What was read back after the last write is accepted, or a translation would be fought for ever.
            Fit::SameShape | Fit::Covers => recorded != Some((Some(now[0]), now[1])),
            Fit::Differs(_) => true,
        };
        Self {
            write,
            foreign: write && *fit != Fit::SameShape && recorded.is_none_or(|(_, standby)| !standby.same_shape(now[1])),
        }
    }
}

impl Stamp {
    pub fn same_shape(&self, other: &Stamp) -> bool {
        self.meta.version.split('.').next() == other.meta.version.split('.').next()
    }
}

fn shape(subject: &Subject) -> Subject {
    let mut shape = subject.clone();
    shape.retain_parameters(|key| !SOFT.contains(&key));
    shape
}

impl Definition {
    /// A digest of its shape and one of all of it. Neither changes when its site changes role.
    pub fn stamp(&self) -> Stamp {
        let mut subject = self.subject.clone().timeless();
        markers::unmark(&mut subject);
        let mut whole = subject.tree().to_bytes();
        whole.extend(serde_json::to_vec(&(&self.constraints, &self.statistics)).unwrap_or_default());
        FileMeta::new(0, format!("{}.{}", digest(shape(&subject).tree().to_bytes()), digest(whole))).into()
    }

    pub fn fit(&self, standby: &Definition) -> Fit {
        let (wanted, mut actual) = (self.subject.clone().timeless(), standby.subject.clone().timeless());
        if let Subject::Table(table) = &mut actual
            && markers::is_converted(table, Converter::Metastore)
        {
            markers::unconvert(table);
        }
        if self.constraints != standby.constraints {
            return Fit::Differs("its constraints differ".into());
        }
        if wanted == actual && self.statistics == standby.statistics {
            return Fit::Exact;
        }
        let (wanted_shape, actual_shape) = (shape(&wanted), shape(&actual));
        if let Some(gap) = missing(wanted_shape.tree(), actual_shape.tree()) {
            return Fit::Differs(excerpt(&gap));
        }
        match missing(actual_shape.tree(), wanted_shape.tree()) {
            Some(_) => Fit::Covers,
            None => Fit::SameShape,
        }
    }
}

/// The first thing in `wanted` that `actual` lacks. Servers do not tell an unset field from an empty one.
fn missing(wanted: &Struct, actual: &Struct) -> Option<String> {
    wanted.fields().iter().find_map(|(id, value)| gap(value, actual.get(*id)))
}

fn gap(wanted: &Value, actual: Option<&Value>) -> Option<String> {
    match (wanted, actual) {
        (Value::Struct(wanted), actual) => missing(wanted, actual.and_then(Value::as_struct).unwrap_or(&Struct::new())),
        (Value::Map(_, _, wanted), actual) => wanted.iter().find_map(|(key, value)| {
            let pairs = if let Some(Value::Map(_, _, pairs)) = actual { &pairs[..] } else { &[] };
            let actual = pairs.iter().find(|(name, _)| name == key).map(|(_, value)| value);
            // Its value is not shown, since it may be a password.
            (actual != Some(value)).then(|| format!("the parameter {} differs", shown(Some(key))))
        }),
        (Value::List(_, wanted), Some(Value::List(_, actual))) if wanted.len() == actual.len() => {
            wanted.iter().zip(actual).find_map(|(wanted, actual)| gap(wanted, Some(actual)))
        }
        (wanted, None) if is_blank(wanted) => None,
        (wanted, actual) => (actual != Some(wanted))
            .then(|| format!("it should have {}, and has {}", shown(Some(wanted)), shown(actual))),
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Bytes(bytes) => bytes.is_empty(),
        Value::List(_, items) | Value::Set(_, items) => items.is_empty(),
        other => *other == Value::Bool(false) || other.as_int() == Some(0),
    }
}

fn shown(value: Option<&Value>) -> String {
    match value {
        None => "unset".into(),
        Some(Value::List(_, items) | Value::Set(_, items)) => format!("{} items", items.len()),
        Some(Value::Bool(flag)) => flag.to_string(),
        Some(value) => match (value.as_text(), value.as_int()) {
            (Some(text), _) => format!("{text:?}"),
            (_, Some(number)) => number.to_string(),
            _ => "another value".into(),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::table;

    fn with(parameters: &[(&str, &str)]) -> Definition {
        Definition::new(Subject::Table(table("s3a://b/t", parameters)))
    }

    #[test]
    fn fit_tells_statistics_from_additions_from_differences() {
        let wanted = with(&[("password", "hunter2"), ("numRows", "1")]);
        assert_eq!(wanted.fit(&wanted), Fit::Exact);
        assert_eq!(wanted.fit(&with(&[("password", "hunter2"), ("numRows", "2")])), Fit::SameShape);
        assert_eq!(wanted.fit(&with(&[("password", "hunter2"), ("added", "x")])), Fit::Covers);
        assert_eq!(
            wanted.fit(&with(&[("password", "other")])),
            Fit::Differs("the parameter \"password\" differs".into())
        );
    }

    #[test]
    fn a_translation_is_accepted_until_either_site_changes() {
        let [primary, standby, edited, analysed] =
            [&[][..], &[("added", "x")], &[("added", "y")], &[("added", "x"), ("numRows", "1")]]
                .map(|p| with(p).stamp());
        let verdict = |now| Verdict::new(&Fit::Covers, now, Some((Some(&primary), &standby)));
        assert_eq!(verdict([&primary, &standby]), Verdict { write: false, foreign: false });
        assert_eq!(verdict([&edited, &standby]), Verdict { write: true, foreign: false });
        assert_eq!(verdict([&primary, &analysed]), Verdict { write: true, foreign: false });
        assert_eq!(verdict([&primary, &edited]), Verdict { write: true, foreign: true });
    }
}
