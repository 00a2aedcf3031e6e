//! Position deletes, which name the data files whose rows they delete. Pure.

use crate::fault::Result;
use crate::formats::{damaged, unsupported};
use bytes::Bytes;
use parquet::basic::{Compression, ZstdLevel};
use parquet::column::reader::ColumnReader;
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use serde_json::Value;

const ROWS_AT_ONCE: usize = 8192;
const PUFFIN: &[u8; 4] = b"PFA1";

type Map<'a> = &'a dyn Fn(&str) -> Result<String>;

/// Writes the column `file_path` anew, and copies the others' bytes.
pub fn parquet(file: &Bytes, map: Map) -> Result<Vec<u8>> {
    let reader = SerializedFileReader::new(file.clone()).map_err(damaged)?;
    let footer = reader.metadata().file_metadata();
    let paths = footer.schema_descr().columns().iter().position(|column| column.path().parts() == ["file_path"]);
    let paths = paths.ok_or_else(|| damaged("it has no column file_path"))?;
    let properties = WriterProperties::builder()
        .set_key_value_metadata(footer.key_value_metadata().cloned())
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_statistics_truncate_length(None)
        .set_offset_index_disabled(true);
    let schema = footer.schema_descr().root_schema_ptr();
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, properties.build().into()).map_err(damaged)?;
    for index in 0..reader.num_row_groups() {
        let (from, mut to) = (reader.get_row_group(index).map_err(damaged)?, writer.next_row_group().map_err(damaged)?);
        for (index, chunk) in from.metadata().columns().iter().enumerate() {
            if index == paths {
                let column = to.next_column().map_err(damaged)?.ok_or_else(|| damaged("it has too many columns"))?;
                map_column(from.get_column_reader(index).map_err(damaged)?, column, map)?;
                continue;
            }
            let whole = ColumnCloseResult {
                bytes_written: chunk.compressed_size() as u64,
                rows_written: from.metadata().num_rows() as u64,
                metadata: chunk.clone(),
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            to.append_column(file, whole).map_err(damaged)?;
        }
        to.close().map_err(damaged)?;
    }
    writer.into_inner().map_err(damaged)
}

fn map_column(from: ColumnReader, mut to: SerializedColumnWriter, map: Map) -> Result<()> {
    let ColumnReader::ByteArrayColumnReader(mut from) = from else { return Err(damaged("file_path is not text")) };
    // The rows are sorted by path, so most repeat the one before.
    let mut last: Option<(ByteArray, ByteArray)> = None;
    loop {
        let (mut levels, mut paths) = (Vec::new(), Vec::<ByteArray>::new());
        let (rows, ..) = from.read_records(ROWS_AT_ONCE, Some(&mut levels), None, &mut paths).map_err(damaged)?;
        if rows == 0 {
            return to.close().map_err(damaged);
        }
        for path in &mut paths {
            let mapped = match last.take().filter(|(before, _)| before == path) {
                Some((_, mapped)) => mapped,
                None => map(path.as_utf8().map_err(damaged)?)?.into_bytes().into(),
            };
            last = Some((std::mem::replace(path, mapped.clone()), mapped));
        }
        let levels = Some(&levels[..]).filter(|levels| !levels.is_empty());
        to.typed::<ByteArrayType>().write_batch(&paths, levels, None).map_err(damaged)?;
    }
}

/// Only the footer has paths, so the vectors stay at the offsets that the manifests give.
pub fn puffin(file: &[u8], map: Map) -> Result<Vec<u8>> {
    let parts = || {
        let (rest, flags) = file.strip_suffix(PUFFIN)?.split_last_chunk::<4>()?;
        let (rest, length) = rest.split_last_chunk::<4>()?;
        let (blobs, footer) = rest.split_at_checked(rest.len().checked_sub(u32::from_le_bytes(*length) as usize)?)?;
        blobs.ends_with(PUFFIN).then_some((blobs, footer, flags))
    };
    let (blobs, footer, flags) = parts().ok_or_else(|| damaged("it is not a Puffin file"))?;
    if *flags != [0; 4] {
        return Err(unsupported("Iceberg deletion vectors with a compressed footer"));
    }
    let mut footer: Value = serde_json::from_slice(footer).map_err(damaged)?;
    for blob in footer.get_mut("blobs").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(Value::String(path)) = blob.pointer_mut("/properties/referenced-data-file") {
            *path = map(path)?;
        }
    }
    let footer = footer.to_string();
    Ok([blobs, footer.as_bytes(), &(footer.len() as u32).to_le_bytes(), flags, PUFFIN].concat())
}
