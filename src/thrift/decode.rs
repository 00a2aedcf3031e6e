//! Reads either protocol. An unframed message does not tell its length, so the decoder resumes wherever its input ends.

use super::pieces::{Field, Head, Unread};
use super::protocol::Protocol;
use super::value::{FieldId, Struct, Type, Value};

pub const MAX_BYTES: usize = 256 << 20;
/// A container counts twice.
pub const MAX_VALUES: usize = 8_000_000;
pub const MAX_DEPTH: usize = 32;
/// Fields are kept in order, which costs the square of their number if they come backwards.
const MAX_FIELDS: usize = 256;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("unknown Thrift type {0}")]
    UnknownType(u8),
    #[error("a message of more than {} MiB or {MAX_VALUES} values", MAX_BYTES >> 20)]
    TooLarge,
    #[error("a message nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("a struct of more than {MAX_FIELDS} fields")]
    TooWide,
    #[error("a number that is too large for its type")]
    BadNumber,
    #[error("a message that ends early or late")]
    WrongLength,
}

/// A container whose end has not been read.
enum Open {
    Struct { fields: Struct, id: FieldId, next: Option<Type> },
    Items { set: bool, kind: Type, left: usize, items: Vec<Value> },
    Map { keys: Type, values: Type, left: usize, key: Option<Value>, pairs: Vec<(Value, Value)> },
}

enum Step {
    Wait,
    Continue,
    Done(Value),
}

pub struct Decoder {
    protocol: Protocol,
    open: Vec<Open>,
    bytes: usize,
    values: usize,
}

impl Open {
    fn new_struct() -> Self {
        Self::Struct { fields: Struct::new(), id: 0, next: None }
    }
}

impl Decoder {
    pub fn new(protocol: Protocol) -> Self {
        Self { protocol, open: vec![Open::new_struct()], bytes: 0, values: 0 }
    }

    /// Consumes what it can of `input`, and gives the struct once it is whole.
    pub fn feed(&mut self, input: &mut &[u8]) -> Result<Option<Struct>, DecodeError> {
        loop {
            let mut rest = *input;
            let step = self.step(&mut rest)?;
            if !matches!(step, Step::Wait) {
                self.bytes += input.len() - rest.len();
                *input = rest;
            }
            if self.bytes > MAX_BYTES || self.values > MAX_VALUES {
                return Err(DecodeError::TooLarge);
            }
            match step {
                Step::Wait => return Ok(None),
                Step::Continue => {}
                Step::Done(value) if self.open.is_empty() => return Ok(value.into_struct()),
                Step::Done(value) => self.add(value),
            }
        }
    }

    fn step(&mut self, input: &mut &[u8]) -> Result<Step, DecodeError> {
        let kind = match self.open.last_mut() {
            None => return Err(DecodeError::WrongLength),
            Some(Open::Struct { next: Some(kind), .. }) => *kind,
            Some(Open::Struct { fields, .. }) if fields.fields().len() > MAX_FIELDS => {
                return Err(DecodeError::TooWide);
            }
            Some(Open::Struct { id, next, .. }) => {
                return match self.protocol.field(input, *id) {
                    Err(unread) => wait_or_fail(unread),
                    Ok(Field::End) => Ok(self.close()),
                    Ok(Field::Of(field, kind)) => {
                        (*id, *next) = (field, Some(kind));
                        Ok(Step::Continue)
                    }
                    Ok(Field::Flag(field, flag)) => {
                        *id = field;
                        Ok(Step::Done(Value::Bool(flag)))
                    }
                };
            }
            Some(Open::Items { left: 0, .. } | Open::Map { left: 0, .. }) => return Ok(self.close()),
            Some(Open::Items { kind, .. }) => *kind,
            Some(Open::Map { keys, key: None, .. }) => *keys,
            Some(Open::Map { values, .. }) => *values,
        };
        self.begin(kind, input)
    }

    fn begin(&mut self, kind: Type, input: &mut &[u8]) -> Result<Step, DecodeError> {
        let container = match self.protocol.head(input, kind) {
            Err(unread) => return wait_or_fail(unread),
            Ok(Head::Scalar(value)) => return Ok(Step::Done(value)),
            Ok(Head::Bytes(length)) => {
                let bytes = input.split_off(..at_most(length, MAX_BYTES - self.bytes)?);
                return Ok(bytes.map_or(Step::Wait, |bytes| Step::Done(Value::Bytes(bytes.to_vec()))));
            }
            Ok(Head::Struct) => Open::new_struct(),
            Ok(Head::Items(items, length)) => Open::Items {
                set: kind == Type::Set,
                kind: items,
                left: at_most(length, MAX_VALUES)?,
                items: Vec::new(),
            },
            Ok(Head::Map(keys, values, length)) => {
                Open::Map { keys, values, left: at_most(length, MAX_VALUES)?, key: None, pairs: Vec::new() }
            }
        };
        if self.open.len() == MAX_DEPTH {
            return Err(DecodeError::TooDeep);
        }
        self.open.push(container);
        // Its first allocation has room for more than it may come to hold.
        self.values += 1;
        Ok(Step::Continue)
    }

    fn add(&mut self, value: Value) {
        self.values += 1;
        match self.open.last_mut() {
            Some(Open::Struct { fields, id, next }) => {
                *next = None;
                fields.set(*id, value);
            }
            Some(Open::Items { left, items, .. }) => {
                *left -= 1;
                items.push(value);
            }
            Some(Open::Map { left, key, pairs, .. }) => match key.take() {
                None => *key = Some(value),
                Some(key) => {
                    *left -= 1;
                    pairs.push((key, value));
                }
            },
            None => {}
        }
    }

    fn close(&mut self) -> Step {
        Step::Done(match self.open.pop() {
            None => return Step::Wait,
            Some(Open::Struct { fields, .. }) => Value::Struct(fields),
            Some(Open::Items { set: false, kind, items, .. }) => Value::List(kind, items),
            Some(Open::Items { kind, mut items, .. }) => {
                items.sort();
                Value::Set(kind, items)
            }
            // The compact protocol does not tell an empty map's types, and two sites may differ in their protocol.
            Some(Open::Map { pairs, .. }) if pairs.is_empty() => Value::Map(Type::Bytes, Type::Bytes, pairs),
            Some(Open::Map { keys, values, mut pairs, .. }) => {
                pairs.sort();
                Value::Map(keys, values, pairs)
            }
        })
    }
}

fn wait_or_fail(unread: Unread) -> Result<Step, DecodeError> {
    match unread {
        Unread::Short => Ok(Step::Wait),
        Unread::UnknownType(code) => Err(DecodeError::UnknownType(code)),
        Unread::BadNumber => Err(DecodeError::BadNumber),
    }
}

fn at_most(length: usize, most: usize) -> Result<usize, DecodeError> {
    if length <= most { Ok(length) } else { Err(DecodeError::TooLarge) }
}

impl Struct {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        whole(Protocol::Binary, bytes)
    }
}

fn whole(protocol: Protocol, mut bytes: &[u8]) -> Result<Struct, DecodeError> {
    Decoder::new(protocol).feed(&mut bytes)?.filter(|_| bytes.is_empty()).ok_or(DecodeError::WrongLength)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;

    fn structs() -> impl Strategy<Value = Struct> {
        let leaf = prop_oneof![
            any::<bool>().prop_map(Value::Bool),
            any::<i8>().prop_map(Value::I8),
            any::<i16>().prop_map(Value::I16),
            any::<i32>().prop_map(Value::I32),
            any::<u64>().prop_map(Value::Double),
            vec(any::<u8>(), 0..9).prop_map(Value::Bytes),
            vec(any::<i64>(), 0..20).prop_map(Value::longs),
            vec(any::<bool>().prop_map(Value::Bool), 0..4).prop_map(|flags| Value::List(Type::Bool, flags)),
            btree_map(".{0,3}", ".{0,3}", 0..4).prop_map(Value::from),
        ];
        let fields = |values| vec((prop_oneof![any::<i16>(), 0i16..40], values), 0..5).prop_map(collect);
        fields(leaf.prop_recursive(3, 24, 4, move |inner| vec(fields(inner), 0..3).prop_map(Value::structs)).boxed())
    }

    fn collect(fields: Vec<(i16, Value)>) -> Struct {
        fields.into_iter().fold(Struct::new(), |all, (id, value)| all.with(id, value))
    }

    fn protocols() -> impl Strategy<Value = Protocol> {
        prop_oneof![Just(Protocol::Binary), Just(Protocol::Compact)]
    }

    fn written(protocol: Protocol, tree: &Struct) -> Vec<u8> {
        let mut out = Vec::new();
        protocol.write(&mut out, tree);
        out
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_tree_survives_however_the_bytes_arrive(protocol in protocols(), tree in structs(), chunk in 1usize..20) {
            let (mut decoder, mut buffer, mut result) = (Decoder::new(protocol), Vec::new(), None);
            for piece in written(protocol, &tree).chunks(chunk) {
                buffer.extend_from_slice(piece);
                let mut input = &buffer[..];
                result = decoder.feed(&mut input).unwrap();
                buffer = input.to_vec();
            }
            prop_assert_eq!(result, Some(tree));
        }

        #[test]
        fn a_cut_message_is_refused(protocol in protocols(), tree in structs(), cut in any::<prop::sample::Index>()) {
            let bytes = written(protocol, &tree);
            prop_assert_eq!(whole(protocol, &bytes[..cut.index(bytes.len())]), Err(DecodeError::WrongLength));
        }

        #[test]
        fn damaged_bytes_are_refused_or_give_a_sound_tree(
            protocol in protocols(), tree in structs(), at in any::<prop::sample::Index>(), byte: u8
        ) {
            let mut bytes = written(protocol, &tree);
            *at.get_mut(&mut bytes) = byte;
            if let Ok(other) = whole(protocol, &bytes) {
                prop_assert_eq!(whole(protocol, &written(protocol, &other)), Ok(other));
            }
        }
    }

    #[test]
    fn oversized_and_deep_input_is_refused_before_it_arrives() {
        assert_eq!(Struct::from_bytes(&[11, 0, 1, 0x7f, 0, 0, 0]), Err(DecodeError::TooLarge));
        assert_eq!(Struct::from_bytes(&[15, 0, 1, 2, 0xff, 0xff, 0xff, 0xff]), Err(DecodeError::TooLarge));
        assert_eq!(Struct::from_bytes(&[12, 0, 1].repeat(MAX_DEPTH + 1)), Err(DecodeError::TooDeep));
        assert_eq!(Struct::from_bytes(b"HTTP/1.1"), Err(DecodeError::UnknownType(b'H')));
    }

    #[test]
    fn the_compact_protocol_has_the_same_bounds() {
        let compact = |bytes: &[u8]| whole(Protocol::Compact, bytes);
        let huge = [0xff, 0xff, 0xff, 0xff, 7];
        assert_eq!(compact(&[&[0x18][..], &huge].concat()), Err(DecodeError::TooLarge));
        assert_eq!(compact(&[&[0x19, 0xf1][..], &huge].concat()), Err(DecodeError::TooLarge));
        assert_eq!(compact(&[&[0x1b][..], &huge, &[0x88]].concat()), Err(DecodeError::TooLarge));
        assert_eq!(compact(&[0x1c].repeat(MAX_DEPTH + 1)), Err(DecodeError::TooDeep));
        assert_eq!(compact(&[&[0x16][..], &[0x80; 11]].concat()), Err(DecodeError::BadNumber));
        assert_eq!(compact(&[0x14, 0xff, 0xff, 0x7f, 0]), Err(DecodeError::BadNumber));
    }

    #[test]
    fn an_empty_map_is_the_same_in_both_protocols() {
        let tree = Struct::new().with(3, Value::Map(Type::List, Type::Bytes, Vec::new()));
        let [binary, compact] = [Protocol::Binary, Protocol::Compact].map(|each| whole(each, &written(each, &tree)));
        assert_eq!(binary.unwrap(), compact.unwrap());
    }
}
