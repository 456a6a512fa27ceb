//! Parquet files in which every byte is checked before it is decoded.
//!
//! Parquet does not notice a flipped bit, and a checksum of the whole file would make each read a
//! scan. So the manifest vouches for a file's footer, and the footer for each row group.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::metadata::{KeyValue, RowGroupMetaData};
use parquet::file::properties::WriterPropertiesBuilder;
use parquet::file::writer::SerializedFileWriter;
use playlike_core::stored::{Checksum, Format, PendingFile};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::Damage;
use crate::DataError;

pub const FORMAT: Format = Format { name: "playlike-dataset", version: 2 };

const CHECKSUMS_KEY: &str = "playlike.row_groups";

/// A range of a file's bytes: its start, its end and its XXH3.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Piece(u64, u64, u64);

/// What a file must be.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seal {
    pub sha256: String,
    footer: Piece,
}

pub struct CheckedWriter {
    file: SerializedFileWriter<Hashing>,
    encoders: ArrowRowGroupWriterFactory,
    row_groups: Vec<Piece>,
}

impl CheckedWriter {
    /// For batches with the columns of `like`.
    pub fn create(path: &Path, like: &RecordBatch, properties: WriterPropertiesBuilder) -> io::Result<Self> {
        let properties =
            properties.set_compression(Compression::ZSTD(ZstdLevel::default())).set_offset_index_disabled(true);
        let file = Hashing {
            file: PendingFile::create(path)?,
            whole: Checksum::default(),
            piece: Xxh3Default::new(),
            start: 0,
            end: 0,
        };
        let (file, encoders) =
            ArrowWriter::try_new(file, like.schema(), Some(properties.build()))?.into_serialized_writer()?;
        Ok(Self { file, encoders, row_groups: Vec::new() })
    }

    /// Each batch becomes a row group. They are made and encoded in parallel.
    pub fn write(&mut self, batches: impl IndexedParallelIterator<Item = RecordBatch>) -> io::Result<()> {
        let encoded: Vec<_> = batches.map(|batch| encode(&self.encoders, &batch)).collect();
        for columns in encoded {
            let mut group = self.file.next_row_group()?;
            columns?.into_iter().try_for_each(|column| column.append_to_row_group(&mut group))?;
            group.close()?;
            self.file.flush()?;
            self.row_groups.push(self.file.inner_mut().end_piece());
        }
        Ok(())
    }

    pub fn commit(mut self) -> io::Result<Seal> {
        self.file
            .append_key_value_metadata(KeyValue::new(CHECKSUMS_KEY.into(), serde_json::to_string(&self.row_groups)?));
        let mut file = self.file.into_inner()?;
        let footer = file.end_piece();
        file.file.commit()?;
        Ok(Seal { sha256: file.whole.hex(), footer })
    }
}

/// Every column is one leaf in Parquet's terms.
fn encode(encoders: &ArrowRowGroupWriterFactory, batch: &RecordBatch) -> io::Result<Vec<ArrowColumnChunk>> {
    let mut chunks = Vec::new();
    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
    for (mut encoder, (field, column)) in encoders.create_column_writers(0)?.into_iter().zip(columns) {
        compute_leaves(field, column)?.iter().try_for_each(|leaf| encoder.write(leaf))?;
        chunks.push(encoder.close()?);
    }
    Ok(chunks)
}

struct Hashing {
    file: PendingFile,
    whole: Checksum,
    piece: Xxh3Default,
    start: u64,
    end: u64,
}

impl Hashing {
    fn end_piece(&mut self) -> Piece {
        let piece = Piece(std::mem::replace(&mut self.start, self.end), self.end, self.piece.digest());
        self.piece.reset();
        piece
    }
}

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = &bytes[..self.file.write(bytes)?];
        self.whole.update(written);
        self.piece.update(written);
        self.end += written.len() as u64;
        Ok(written.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

pub struct CheckedFile {
    pub path: PathBuf,
    pub seal: Seal,
}

impl CheckedFile {
    /// Looks at its length only.
    pub(super) fn require_whole(&self) -> Result<(), DataError> {
        let (length, Piece(_, expected, _)) = (fs_err::metadata(&self.path)?.len(), self.seal.footer);
        let problem =
            || FORMAT.unreadable(&self.path, format!("it has {length} bytes, and the manifest says {expected}"));
        if length == expected { Ok(()) } else { Err(problem().into()) }
    }

    /// Whatever goes wrong in `read` is put down to the file.
    pub(super) fn read<T>(&self, read: impl FnOnce(&Opened) -> Result<T, Damage>) -> Result<T, DataError> {
        self.require_whole()?;
        let file = fs_err::File::open(&self.path)?.into_parts().0;
        let contents = Opened::new(file, self.seal.footer).and_then(|opened| read(&opened));
        Ok(contents.map_err(|damage| FORMAT.unreadable(&self.path, damage))?)
    }
}

pub struct Opened {
    file: File,
    metadata: ArrowReaderMetadata,
    row_groups: Vec<Piece>,
}

impl Opened {
    fn new(file: File, footer: Piece) -> Result<Self, Damage> {
        verify(&file, footer)?;
        let metadata = ArrowReaderMetadata::load(&file, Default::default())?;
        let mut entries = metadata.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        let checksums = entries.find(|entry| entry.key == CHECKSUMS_KEY).and_then(|entry| entry.value.as_ref());
        let row_groups = serde_json::from_str(checksums.ok_or("another program wrote it")?)?;
        Ok(Self { file, metadata, row_groups })
    }

    pub fn row_groups(&self) -> &[RowGroupMetaData] {
        self.metadata.metadata().row_groups()
    }

    /// The named columns of a row group, or with no names all of them.
    pub fn row_group(&self, number: usize, columns: &[&str]) -> Result<RecordBatch, Damage> {
        let found = self.row_groups.get(number).zip(self.row_groups().get(number));
        let (&piece, about) = found.ok_or("it is shorter than the manifest says")?;
        verify(&self.file, piece)?;
        let columns = match columns {
            [] => ProjectionMask::all(),
            names => ProjectionMask::columns(self.metadata.parquet_schema(), names.iter().copied()),
        };
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.try_clone()?, self.metadata.clone());
        let reader = reader.with_row_groups(vec![number]).with_projection(columns);
        Ok(reader.with_batch_size(about.num_rows() as usize).build()?.next().ok_or("a row group is empty")??)
    }
}

fn verify(mut file: &File, Piece(start, end, checksum): Piece) -> Result<(), Damage> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(end.saturating_sub(start)).read_to_end(&mut bytes)?;
    match xxh3_64(&bytes) == checksum {
        true => Ok(()),
        false => Err(format!("bytes {start} to {end} do not match their checksum").into()),
    }
}
