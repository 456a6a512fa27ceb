//! Predictions as a Parquet file.

use std::io::{self, Write};
use std::path::Path;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use playlike_chess::{Attributed, Forecast};
use playlike_core::stored::Format;
use serde_json::{Value, json};

use crate::write::{forecast_columns, position_columns, table_of};
use crate::{External, RecordBatch, Table, TableError};

const FORMAT: Format = Format { name: "playlike-predictions", version: 1 };
const LABEL: &str = "playlike";
/// pyarrow hands a file's label on to the tables that users make from it, so this is what marks our own.
const WRITER: &str = "playlike";
const ROWS_A_GROUP: usize = 1 << 16;

/// A row for each position, with the columns of a table of positions and those of a table of predictions.
pub struct PredictionFile<W: Write + Send>(ArrowWriter<W>);

fn rows(positions: &Attributed, forecasts: &[Forecast]) -> RecordBatch {
    let situations = positions.decisions.iter().map(|each| &each.situation);
    table_of([position_columns(positions), forecast_columns(&Vec::from_iter(situations.zip(forecasts)))].concat())
}

impl<W: Write + Send> PredictionFile<W> {
    pub fn new(file: W) -> io::Result<Self> {
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(Default::default()))
            .set_max_row_group_row_count(Some(ROWS_A_GROUP))
            .set_created_by(WRITER.into())
            .set_key_value_metadata(Some(vec![KeyValue::new(LABEL.into(), FORMAT.to_json(&json!({})))]));
        Ok(Self(ArrowWriter::try_new(file, rows(&Attributed::default(), &[]).schema(), Some(properties.build()))?))
    }

    pub fn add(&mut self, positions: &Attributed, forecasts: &[Forecast]) -> io::Result<()> {
        Ok(self.0.write(&rows(positions, forecasts))?)
    }

    pub fn finish(self) -> io::Result<W> {
        Ok(self.0.into_inner()?)
    }
}

impl External {
    /// Whether [`PredictionFile`] wrote it.
    pub fn is_playlikes(path: &Path) -> bool {
        let reader =
            std::fs::File::open(path).ok().and_then(|file| ParquetRecordBatchReaderBuilder::try_new(file).ok());
        reader.is_some_and(|reader| reader.metadata().file_metadata().created_by() == Some(WRITER))
    }

    /// Any Parquet file with the columns that [`Self::by_key`] needs.
    pub fn open(path: &Path) -> Result<Self, TableError> {
        let mut table = Table { name: path.display().to_string(), batches: Vec::new() };
        let unreadable = |cause: &dyn std::fmt::Display| {
            table.error(format!("it cannot be read as Parquet ({cause}); write it with `to_parquet` or `write_table`"))
        };
        let file = fs_err::File::open(path)?.into_parts().0;
        let reader = ParquetRecordBatchReaderBuilder::try_new(file).map_err(|cause| unreadable(&cause))?;
        let labels = reader.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        for label in labels.filter(|entry| entry.key == LABEL).filter_map(|entry| entry.value.as_ref()) {
            FORMAT.parse::<Value>(label.as_bytes(), path)?;
        }
        let fields = reader.schema().fields().iter().enumerate();
        let wanted = fields.filter(|(_, field)| Self::COLUMNS.contains(&field.name().as_str())).map(|(place, _)| place);
        let wanted = ProjectionMask::roots(reader.parquet_schema(), wanted);
        let batches = reader.with_projection(wanted).build().map_err(|cause| unreadable(&cause))?;
        table.batches = batches.collect::<Result<_, _>>().map_err(|cause| unreadable(&cause))?;
        Self::by_key(&table)
    }
}
