//! Chooses between the binary and the compact protocol.

use super::pieces::{Field, Head, MessageKind, Unread};
use super::value::{FieldId, Struct, Type};
use super::{binary, compact};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    #[default]
    Binary,
    Compact,
}

impl Protocol {
    pub(super) fn field(self, input: &mut &[u8], previous: FieldId) -> Result<Field, Unread> {
        match self {
            Self::Binary => binary::field(input),
            Self::Compact => compact::field(input, previous),
        }
    }

    pub(super) fn head(self, input: &mut &[u8], kind: Type) -> Result<Head, Unread> {
        match self {
            Self::Binary => binary::head(input, kind),
            Self::Compact => compact::head(input, kind),
        }
    }

    pub(super) fn envelope(self, kind: MessageKind, name: &str, sequence: i32) -> Vec<u8> {
        match self {
            Self::Binary => binary::envelope(kind, name, sequence),
            Self::Compact => compact::envelope(kind, name, sequence),
        }
    }

    pub(super) fn write(self, out: &mut Vec<u8>, source: &Struct) {
        match self {
            Self::Binary => binary::fields(out, source),
            Self::Compact => compact::fields(out, source),
        }
    }
}
