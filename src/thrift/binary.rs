//! The binary protocol.

use super::pieces::{Field, Head, MessageKind, Unread};
use super::value::{Struct, Type, Value};
use bytes::{Buf, BufMut};

const VERSION_1: u32 = 0x8001_0000;

pub fn envelope(kind: MessageKind, name: &str, sequence: i32) -> Vec<u8> {
    let mut out = Vec::new();
    out.put_u32(VERSION_1 | kind as u32);
    bytes(&mut out, name.as_bytes());
    out.put_i32(sequence);
    out
}

impl Struct {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        fields(&mut out, self);
        out
    }
}

pub fn fields(out: &mut Vec<u8>, source: &Struct) {
    for (id, field) in source.fields() {
        out.put_u8(field.kind() as u8);
        out.put_i16(*id);
        value(out, field);
    }
    out.put_u8(0);
}

fn bytes(out: &mut Vec<u8>, source: &[u8]) {
    out.put_u32(source.len() as u32);
    out.put_slice(source);
}

fn value(out: &mut Vec<u8>, source: &Value) {
    match source {
        Value::Bool(flag) => out.put_u8(u8::from(*flag)),
        Value::I8(n) => out.put_i8(*n),
        Value::I16(n) => out.put_i16(*n),
        Value::I32(n) => out.put_i32(*n),
        Value::I64(n) => out.put_i64(*n),
        Value::Double(bits) => out.put_u64(*bits),
        Value::Bytes(source) => bytes(out, source),
        Value::Struct(inner) => fields(out, inner),
        Value::List(kind, items) | Value::Set(kind, items) => {
            out.put_u8(*kind as u8);
            out.put_u32(items.len() as u32);
            items.iter().for_each(|item| value(out, item));
        }
        Value::Map(keys, values, pairs) => {
            out.put_slice(&[*keys as u8, *values as u8]);
            out.put_u32(pairs.len() as u32);
            for (key, item) in pairs {
                value(out, key);
                value(out, item);
            }
        }
    }
}

pub fn field(input: &mut &[u8]) -> Result<Field, Unread> {
    Ok(match input.try_get_u8()? {
        0 => Field::End,
        code => Field::Of(input.try_get_i16()?, kind_of(code)?),
    })
}

pub fn head(input: &mut &[u8], kind: Type) -> Result<Head, Unread> {
    Ok(match kind {
        Type::Bool => Head::Scalar(Value::Bool(input.try_get_u8()? != 0)),
        Type::I8 => Head::Scalar(Value::I8(input.try_get_i8()?)),
        Type::I16 => Head::Scalar(Value::I16(input.try_get_i16()?)),
        Type::I32 => Head::Scalar(Value::I32(input.try_get_i32()?)),
        Type::I64 => Head::Scalar(Value::I64(input.try_get_i64()?)),
        Type::Double => Head::Scalar(Value::Double(input.try_get_u64()?)),
        Type::Bytes => Head::Bytes(input.try_get_u32()? as usize),
        Type::Struct => Head::Struct,
        Type::List | Type::Set => Head::Items(kind_of(input.try_get_u8()?)?, input.try_get_u32()? as usize),
        Type::Map => {
            Head::Map(kind_of(input.try_get_u8()?)?, kind_of(input.try_get_u8()?)?, input.try_get_u32()? as usize)
        }
    })
}

fn kind_of(code: u8) -> Result<Type, Unread> {
    Type::from_code(code).ok_or(Unread::UnknownType(code))
}
