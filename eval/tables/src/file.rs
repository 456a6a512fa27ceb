//! Predictions as a Parquet file.

use std::io::{self, Write};
use std::path::Path;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use playlike_chess::{Attributed, Forecast};
use playlike_core::panics::quietly;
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
        let reader = quietly(|| ParquetRecordBatchReaderBuilder::try_new(std::fs::File::open(path).ok()?).ok());
        reader.ok().flatten().is_some_and(|reader| reader.metadata().file_metadata().created_by() == Some(WRITER))
    }

    /// Any Parquet file with the columns that [`Self::by_key`] needs.
    pub fn open(path: &Path) -> Result<Self, TableError> {
        let (file, name) = (fs_err::File::open(path)?.into_parts().0, path.display().to_string());
        // The reader panics at some kinds of damage.
        let (label, batches) =
            quietly(|| read(file).map_err(|cause| cause.to_string())).flatten().map_err(|cause| {
                let problem =
                    format!("it cannot be read as Parquet ({cause}); write it with `to_parquet` or `write_table`");
                TableError::Table { table: name.clone(), problem }
            })?;
        label.map(|label| FORMAT.parse::<Value>(label.as_bytes(), path)).transpose()?;
        Self::by_key(&Table { name, batches })
    }
}

/// playlike's label if it has one, and the columns that are scored.
fn read(file: std::fs::File) -> Result<(Option<String>, Vec<RecordBatch>), ParquetError> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(file)?;
    let mut labels = reader.metadata().file_metadata().key_value_metadata().into_iter().flatten();
    let label = labels.find(|entry| entry.key == LABEL).and_then(|entry| entry.value.clone());
    let fields = reader.schema().fields().iter().enumerate();
    let wanted = fields.filter(|(_, field)| External::COLUMNS.contains(&field.name().as_str())).map(|(place, _)| place);
    let wanted = ProjectionMask::roots(reader.parquet_schema(), wanted);
    Ok((label, reader.with_projection(wanted).build()?.collect::<Result<_, _>>()?))
}
