//! The compact protocol.

use super::pieces::{Field, Head, MessageKind, Unread};
use super::value::{FieldId, Struct, Type, Value};
use bytes::{Buf, BufMut};

const PROTOCOL_ID: u8 = 0x82;
const VERSION: u8 = 1;
const TRUE: u8 = 1;
const FALSE: u8 = 2;
/// In the place of a list's size, this says that the size follows.
const LONG_LIST: u8 = 15;

fn code(kind: Type) -> u8 {
    match kind {
        Type::Bool => TRUE,
        Type::I8 => 3,
        Type::I16 => 4,
        Type::I32 => 5,
        Type::I64 => 6,
        Type::Double => 7,
        Type::Bytes => 8,
        Type::List => 9,
        Type::Set => 10,
        Type::Map => 11,
        Type::Struct => 12,
    }
}

fn kind_of(code: u8) -> Result<Type, Unread> {
    use Type::*;
    let kinds = [Bool, Bool, I8, I16, I32, I64, Double, Bytes, List, Set, Map, Struct];
    kinds.get(usize::from(code.wrapping_sub(1))).copied().ok_or(Unread::UnknownType(code))
}

pub fn envelope(kind: MessageKind, name: &str, sequence: i32) -> Vec<u8> {
    let mut out = vec![PROTOCOL_ID, (kind as u8) << 5 | VERSION];
    put_unsigned(&mut out, sequence.cast_unsigned().into());
    put_bytes(&mut out, name.as_bytes());
    out
}

pub fn fields(out: &mut Vec<u8>, source: &Struct) {
    let mut previous = 0;
    for (id, field) in source.fields() {
        let code = if matches!(field, Value::Bool(false)) { FALSE } else { code(field.kind()) };
        match id.checked_sub(previous) {
            Some(step @ 1..=15) => out.put_u8((step as u8) << 4 | code),
            _ => {
                out.put_u8(code);
                put_signed(out, (*id).into());
            }
        }
        if field.kind() != Type::Bool {
            put_value(out, field);
        }
        previous = *id;
    }
    out.put_u8(0);
}

fn put_value(out: &mut Vec<u8>, source: &Value) {
    match source {
        Value::Bool(flag) => out.put_u8(if *flag { TRUE } else { FALSE }),
        Value::I8(n) => out.put_i8(*n),
        Value::I16(n) => put_signed(out, (*n).into()),
        Value::I32(n) => put_signed(out, (*n).into()),
        Value::I64(n) => put_signed(out, *n),
        Value::Double(bits) => out.put_u64_le(*bits),
        Value::Bytes(source) => put_bytes(out, source),
        Value::Struct(inner) => fields(out, inner),
        Value::List(kind, items) | Value::Set(kind, items) => {
            let size = items.len().min(LONG_LIST.into()) as u8;
            out.put_u8(size << 4 | code(*kind));
            if size == LONG_LIST {
                put_unsigned(out, items.len() as u64);
            }
            items.iter().for_each(|item| put_value(out, item));
        }
        Value::Map(keys, values, pairs) => {
            put_unsigned(out, pairs.len() as u64);
            if !pairs.is_empty() {
                out.put_u8(code(*keys) << 4 | code(*values));
            }
            for (key, item) in pairs {
                put_value(out, key);
                put_value(out, item);
            }
        }
    }
}

fn put_bytes(out: &mut Vec<u8>, source: &[u8]) {
    put_unsigned(out, source.len() as u64);
    out.put_slice(source);
}

fn put_signed(out: &mut Vec<u8>, n: i64) {
    put_unsigned(out, (n << 1 ^ n >> 63).cast_unsigned());
}

fn put_unsigned(out: &mut Vec<u8>, mut n: u64) {
    while n >= 0x80 {
        out.put_u8(n as u8 | 0x80);
        n >>= 7;
    }
    out.put_u8(n as u8);
}

pub fn field(input: &mut &[u8], previous: FieldId) -> Result<Field, Unread> {
    let byte = input.try_get_u8()?;
    let id = match byte >> 4 {
        0 if byte == 0 => return Ok(Field::End),
        0 => signed(input)?,
        step => previous.checked_add(step.into()).ok_or(Unread::BadNumber)?,
    };
    Ok(match byte & 15 {
        flag @ (TRUE | FALSE) => Field::Flag(id, flag == TRUE),
        code => Field::Of(id, kind_of(code)?),
    })
}

pub fn head(input: &mut &[u8], kind: Type) -> Result<Head, Unread> {
    Ok(match kind {
        Type::Bool => Head::Scalar(Value::Bool(input.try_get_u8()? == TRUE)),
        Type::I8 => Head::Scalar(Value::I8(input.try_get_i8()?)),
        Type::I16 => Head::Scalar(Value::I16(signed(input)?)),
        Type::I32 => Head::Scalar(Value::I32(signed(input)?)),
        Type::I64 => Head::Scalar(Value::I64(signed(input)?)),
        Type::Double => Head::Scalar(Value::Double(input.try_get_u64_le()?)),
        Type::Bytes => Head::Bytes(unsigned(input)?),
        Type::Struct => Head::Struct,
        Type::List | Type::Set => {
            let byte = input.try_get_u8()?;
            let size = if byte >> 4 == LONG_LIST { unsigned(input)? } else { (byte >> 4).into() };
            Head::Items(kind_of(byte & 15)?, size)
        }
        Type::Map => match unsigned(input)? {
            0 => Head::Map(Type::Bytes, Type::Bytes, 0),
            size => {
                let kinds = input.try_get_u8()?;
                Head::Map(kind_of(kinds >> 4)?, kind_of(kinds & 15)?, size)
            }
        },
    })
}

fn signed<T: TryFrom<i64>>(input: &mut &[u8]) -> Result<T, Unread> {
    let n: u64 = unsigned(input)?;
    T::try_from((n >> 1).cast_signed() ^ -(n & 1).cast_signed()).map_err(|_| Unread::BadNumber)
}

fn unsigned<T: TryFrom<u128>>(input: &mut &[u8]) -> Result<T, Unread> {
    let mut n = 0;
    for shift in (0..64).step_by(7) {
        let byte = input.try_get_u8()?;
        n |= u128::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return T::try_from(n).map_err(|_| Unread::BadNumber);
        }
    }
    Err(Unread::BadNumber)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected bytes are those that Apache Thrift's Python library writes.
    #[test]
    fn bytes_are_as_apache_thrift_writes_them() {
        let tree = Struct::new()
            .with(1, false)
            .with(2, -300)
            .with(3, Value::Double(1.5f64.to_bits()))
            .with(4, Value::List(Type::Bool, vec![Value::Bool(true), Value::Bool(false)]))
            .with(40, std::collections::BTreeMap::from([("k".to_owned(), "v".to_owned())]));
        let mut out = envelope(MessageKind::Call, "f", 200);
        fields(&mut out, &tree);
        assert_eq!(hex::encode(out), "8221c80101661215d70417000000000000f83f192101020b500188016b017600");
    }
}
