//! What the two protocols have in common: the pieces that a message is read in. `decode` joins and bounds them.

use super::value::{FieldId, Type, Value};

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum MessageKind {
    Call = 1,
    Reply = 2,
    Exception = 3,
}

pub enum Field {
    End,
    Of(FieldId, Type),
    /// The compact protocol puts a flag in its field's header.
    Flag(FieldId, bool),
}

/// A whole scalar, or what comes before another value's content.
pub enum Head {
    Scalar(Value),
    Bytes(usize),
    Struct,
    Items(Type, usize),
    Map(Type, Type, usize),
}

/// Why a piece was not read. The input is then left anywhere.
pub enum Unread {
    Short,
    UnknownType(u8),
    BadNumber,
}

impl From<bytes::TryGetError> for Unread {
    fn from(_: bytes::TryGetError) -> Self {
        Self::Short
    }
}
