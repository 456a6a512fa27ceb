//! The kinds of file that playlike writes where a user says, told by their contents. An output may replace
//! only a file of its own kind, since a shell's glob can put any file in its place.

use std::io::Read;
use std::path::Path;

use playlike_core::output::{OutputFile, is_stream};

use crate::TrainError;

/// More than a block of zstd.
const BYTES_TO_TELL_BY: u64 = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Page,
    Drills,
    Predictions,
    PredictionTable,
    Results,
    Positions,
    SimulatedGames,
    Metrics,
    ResolvedConfig,
    /// A JSON document or a safetensors file, with the name of its format.
    Labelled(&'static str),
    Onnx,
    OnnxInputs,
    Maia2Checkpoint,
    Maia2Sizes,
}

impl FileKind {
    pub const PLAYER: Self = Self::Labelled("playlike-player");
    pub const GALLERY: Self = Self::Labelled("playlike-gallery");
    pub const AUTHOR: Self = Self::Labelled("playlike-author");
    pub const EXPORT: Self = Self::Labelled("playlike-export");
    pub const CALIBRATION: Self = Self::Labelled("playlike-calibration");

    /// Parquet or CSV, by the name.
    pub fn of_predictions(path: &Path) -> Self {
        let is_parquet =
            path.extension().is_some_and(|ending| ["parquet", "pq"].iter().any(|own| ending.eq_ignore_ascii_case(own)));
        if is_parquet { Self::PredictionTable } else { Self::Predictions }
    }

    /// Fails unless `path` can be written, and holds nothing that would be lost. With `force`, anything may be.
    pub fn require_room_at(self, path: &Path, force: bool) -> Result<(), TrainError> {
        OutputFile::require_writable(path)?;
        if force || !self.is_in_the_way_at(path)? {
            return Ok(());
        }
        Err(TrainError::OtherKind { path: path.into(), kind: self.description() })
    }

    /// Whether `path` is a file of any other kind.
    pub(crate) fn is_in_the_way_at(self, path: &Path) -> Result<bool, TrainError> {
        if is_stream(path) || !path.is_file() {
            return Ok(false);
        }
        let mut start = Vec::new();
        fs_err::File::open(path)?.take(BYTES_TO_TELL_BY).read_to_end(&mut start)?;
        Ok(!start.is_empty() && !self.is_of(path, &start))
    }

    /// `bytes` are the start of the file.
    fn is_of(self, path: &Path, bytes: &[u8]) -> bool {
        let text = String::from_utf8_lossy(bytes);
        let first_line = text.lines().next().unwrap_or_default();
        let is_safetensors = bytes.get(4..9) == Some(b"\0\0\0\0{");
        match self {
            Self::Page => playlike_report::begins_a_page(&text),
            Self::Drills => first_line == playlike_coach::Drills::EVENT,
            Self::Predictions => first_line.starts_with("game,ply,fen,rating,opponent_rating,played,"),
            Self::PredictionTable => playlike_tables::External::is_playlikes(path),
            Self::Results => [
                "method,budget,authors,loss,",
                "method,budget,players,positions,top1,",
                "method,budget,players,seeds,top1,",
            ]
            .iter()
            .any(|columns| first_line.contains(columns)),
            Self::Positions => first_line == "board,move,active_elo,opponent_elo",
            Self::SimulatedGames => playlike_data::simulate::begins_an_archive(bytes),
            Self::Metrics => first_line.starts_with("{\"format_version\":1,\"stage\":"),
            Self::ResolvedConfig => first_line.starts_with("# Resolved by playlike "),
            Self::Labelled(format) => {
                // In safetensors, the label is JSON inside a string.
                let label = text.replace("\\n", "").replace(['\\', ' ', '\n', '\r'], "");
                let label_at = label.find(&format!("{{\"format\":\"{format}\""));
                label_at.is_some_and(|at| at == 0 || is_safetensors)
            }
            // The IR version, and then the producer's name.
            Self::Onnx => bytes.get(2..12) == Some(b"\x12\x08playlike"),
            Self::OnnxInputs => {
                is_safetensors && ["\"planes\":", "\"embedding\":", "\"moves\":"].iter().all(|name| text.contains(name))
            }
            // PyTorch puts the pickle first, and playlike the tensors.
            Self::Maia2Checkpoint => bytes.starts_with(b"PK") && bytes.get(30..41) == Some(b"model/data/"),
            Self::Maia2Sizes => first_line.starts_with("input_channels: ") && text.lines().count() == 7,
        }
    }

    fn description(self) -> String {
        match self {
            Self::Page => "a page of playlike's",
            Self::Drills => "a file of playlike's drills",
            Self::Predictions => "a sheet of predictions",
            Self::PredictionTable => "a table of playlike's predictions",
            Self::Results => "a sheet of playlike's results",
            Self::Positions => "a benchmark's positions",
            Self::SimulatedGames => "a benchmark's simulated games",
            Self::Metrics => "a run's log",
            Self::ResolvedConfig => "a run's resolved config",
            Self::Labelled(format) => return format!("a {format} file"),
            Self::Onnx => "an ONNX export of playlike's",
            Self::OnnxInputs => "a file of `playlike encode`",
            Self::Maia2Checkpoint => "a `maia2` export of playlike's",
            Self::Maia2Sizes => "the sizes of a `maia2` export",
        }
        .into()
    }
}
