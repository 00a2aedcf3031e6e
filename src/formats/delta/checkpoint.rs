//! Reads the few columns of a Parquet checkpoint that name files. Most of its bytes are statistics, and are not fetched.

use super::actions::Action;
use crate::fault::Result;
use crate::formats::surveyor::too_large;
use crate::formats::{LARGEST_FILE, damaged, parse};
use crate::storage::{Storage, Uri};
use crate::tasks::each;
use bytes::{Buf, Bytes};
use parquet::errors::ParquetError;
use parquet::file::metadata::{FooterTail, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length, SerializedFileReader};
use parquet::record::reader::RowIter;
use parquet::record::{Field, Row};
use parquet::schema::types::{Type, TypePtr};
use serde_json::Value;
use std::ops::Range;
use std::sync::Arc;

const COLUMNS: [&[&str]; 5] = [
    &["add", "path"],
    &["add", "deletionVector", "storageType"],
    &["add", "deletionVector", "pathOrInlineDv"],
    &["sidecar", "path"],
    &["protocol"],
];
/// Holds the footer of most checkpoints, and the whole of small ones.
const TAIL_BYTES: u64 = 256 << 10;
const FETCHES_IN_FLIGHT: usize = 4;

/// Some ranges of a file, each with its offset.
pub struct Pieces {
    size: u64,
    pieces: Vec<(u64, Bytes)>,
}

fn is_wanted(path: &[impl AsRef<str>]) -> bool {
    COLUMNS.iter().any(|column| column.iter().zip(path).all(|(wanted, name)| *wanted == name.as_ref()))
}

pub async fn fetch(storage: &Storage, file: &Uri) -> Result<Pieces> {
    let store = storage.at(file)?;
    let (meta, _) = store.stat(file).await?;
    let read = async |range: Range<u64>| Result::Ok((range.start, store.read(file, &meta, range).await?));
    let mut tail = read(meta.size.saturating_sub(TAIL_BYTES)..meta.size).await?;
    let end = tail.1.last_chunk::<8>().ok_or_else(|| damaged("it ends too soon"))?;
    let length = FooterTail::try_new(end).map_err(damaged)?.metadata_length() as u64 + 8;
    let start = meta.size.checked_sub(length).ok_or_else(|| damaged("its footer is longer than itself"))?;
    if length > LARGEST_FILE {
        return Err(too_large(file));
    } else if start < tail.0 {
        tail = read(start..meta.size).await?;
    }
    let footer = tail.1.slice((start - tail.0) as usize..tail.1.len() - 8);
    let mut ranges = parse(move || {
        let footer = ParquetMetaDataReader::decode_metadata(&footer).map_err(damaged)?;
        let chunks = footer.row_groups().iter().flat_map(|group| group.columns());
        Ok(chunks
            .filter(|chunk| is_wanted(chunk.column_path().parts()))
            .map(|chunk| chunk.byte_range())
            .collect::<Vec<_>>())
    })
    .await?;
    ranges.retain(|(start, length)| *start < tail.0 && *length > 0);
    if ranges.iter().any(|(start, length)| start.saturating_add(*length) > meta.size) {
        return Err(damaged("a column ends after the file"));
    } else if ranges.iter().map(|(_, length)| length).sum::<u64>() > LARGEST_FILE {
        return Err(too_large(file));
    }
    let mut pieces = each(FETCHES_IN_FLIGHT, ranges, |(start, length)| read(start..start + length)).await?;
    pieces.push(tail);
    Ok(Pieces { size: meta.size, pieces })
}

pub fn rows(file: Pieces) -> Result<impl Iterator<Item = Result<Action>>> {
    use parquet::file::reader::FileReader;
    let reader = SerializedFileReader::new(file).map_err(damaged)?;
    let projection = project(reader.metadata().file_metadata().schema(), &[]).map_err(damaged)?;
    let rows = RowIter::from_file_into(Box::new(reader)).project(Some(projection)).map_err(damaged)?;
    Ok(rows.map(|row| serde_json::from_value(object(&row.map_err(damaged)?)).map_err(damaged)))
}

fn project(group: &Type, path: &[&str]) -> Result<Type, ParquetError> {
    let mut fields: Vec<TypePtr> = Vec::new();
    for field in group.get_fields() {
        let path = [path, &[field.name()]].concat();
        match COLUMNS.contains(&&path[..]) {
            true => fields.push(field.clone()),
            false if field.is_group() && is_wanted(&path) => fields.push(Arc::new(project(field, &path)?)),
            false => {}
        }
    }
    let (builder, info) = (Type::group_type_builder(group.name()).with_fields(fields), group.get_basic_info());
    let builder = builder.with_id(info.has_id().then(|| info.id()));
    if info.has_repetition() { builder.with_repetition(info.repetition()) } else { builder }.build()
}

fn object(row: &Row) -> Value {
    row.get_column_iter().map(|(name, field)| (name.clone(), json(field))).collect()
}

fn json(field: &Field) -> Value {
    match field {
        Field::Str(text) => text.as_str().into(),
        Field::Int(number) => (*number).into(),
        Field::Long(number) => (*number).into(),
        Field::Group(row) => object(row),
        Field::ListInternal(list) => list.elements().iter().map(json).collect(),
        _ => Value::Null,
    }
}

impl Pieces {
    /// From `start` to the end of a piece that has `length` bytes there.
    fn at(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let rests = self.pieces.iter().filter_map(|(offset, bytes)| {
            let skipped = start.checked_sub(*offset)? as usize;
            (skipped.checked_add(length)? <= bytes.len()).then(|| bytes.slice(skipped..))
        });
        rests.max_by_key(Bytes::len).ok_or_else(|| ParquetError::EOF("a page lies outside its column".into()))
    }
}

impl Length for Pieces {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for Pieces {
    type T = bytes::buf::Reader<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        self.at(start, 0).map(Buf::reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        self.at(start, length).map(|bytes| bytes.slice(..length))
    }
}
