//! What `GAMES` stands for on a command line or in a config: PGN files, or a dataset.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use playlike_core::progress::{Progress, Unit};
use playlike_core::stored::Checksum;

use crate::dataset::Dataset;
use crate::folder::files_of_games;
use crate::passed_over::PassedOver;
use crate::people::People;
use crate::pgn::is_stdin;
use crate::{DataError, Game, Rules, Selection, pgn};

pub enum Games {
    /// With the other files of the folders that were given.
    Pgn {
        files: Vec<PathBuf>,
        passed_over: PassedOver,
        selection: Selection,
        rules: Rules,
    },
    Dataset(Dataset),
}

impl Games {
    /// Finds the files, and reads only the start of those in folders. A dataset keeps the rules that it
    /// was prepared with, and asking for others is an error.
    pub fn open(paths: &[PathBuf], selection: &Selection) -> Result<Self, DataError> {
        if let Some(path) = paths.iter().find(|path| Dataset::is_at(path) || Dataset::is_begun_at(path)) {
            if paths.len() > 1 {
                return Err(DataError::DatasetAmongOthers(path.clone()));
            }
            let dataset = Dataset::open(path)?;
            selection.require_within(dataset.rules(), path)?;
            return Ok(Self::Dataset(dataset));
        }
        let mut passed_over = PassedOver::default();
        let files = paths.iter().map(|path| pgn_files(path, selection, &mut passed_over));
        let files = files.collect::<Result<Vec<_>, _>>()?.concat();
        Ok(Self::Pgn { files, passed_over, selection: selection.clone(), rules: selection.rules() })
    }

    pub fn rules(&self) -> &Rules {
        match self {
            Self::Pgn { rules, .. } => rules,
            Self::Dataset(dataset) => dataset.rules(),
        }
    }

    fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::Pgn { files, .. } => files.clone(),
            Self::Dataset(dataset) => dataset.files().collect(),
        }
    }

    /// Fails if writing to `output` would replace one of the files of games.
    pub fn require_apart_from(&self, output: &Path) -> Result<(), DataError> {
        let is_input =
            |output: PathBuf| self.files().iter().any(|file| file.canonicalize().is_ok_and(|file| file == output));
        if output.canonicalize().is_ok_and(is_input) { Err(DataError::OutputIsInput(output.into())) } else { Ok(()) }
    }

    pub fn can_be_read_twice(&self) -> bool {
        self.files().iter().all(|file| pgn::file_size(file).is_some())
    }

    /// Bytes on disk.
    pub fn size(&self) -> u64 {
        self.files().iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }

    /// Streams every kept game to `visit`, in stored order.
    pub fn for_each(
        &self,
        progress: &dyn Progress,
        visit: &mut dyn FnMut(Game) -> Result<(), DataError>,
    ) -> Result<(), DataError> {
        self.stream(progress, visit).map(drop)
    }

    /// Gives the people whose spellings are yet to be merged. A dataset's games come with that done.
    pub(crate) fn stream(
        &self,
        progress: &dyn Progress,
        visit: &mut dyn FnMut(Game) -> Result<(), DataError>,
    ) -> Result<People, DataError> {
        match self {
            Self::Pgn { .. } => {
                let summary = self.read_pgn(None, progress, visit)?.summary;
                summary.require_kept(&self.to_string())?;
                summary.log();
                Ok(summary.people())
            }
            Self::Dataset(dataset) => {
                dataset.summary().profile.log_mixture();
                let total = dataset.summary().games_kept;
                let task = progress.start("reading games", Unit::Items("games"), 0, Some(total));
                for block in dataset.blocks() {
                    let games = dataset.read_block(block)?;
                    task.advance(games.len() as u64);
                    games.into_iter().try_for_each(&mut *visit)?;
                }
                Ok(People::default())
            }
        }
    }

    /// `players` are the spelling keys of those whose games are wanted; `None` for everyone's.
    pub(crate) fn read_pgn<'a>(
        &'a self,
        players: Option<&'a HashSet<String>>,
        progress: &dyn Progress,
        keep: &mut dyn FnMut(Game) -> Result<(), DataError>,
    ) -> Result<pgn::Reader<'a>, DataError> {
        let Self::Pgn { passed_over, selection, rules, .. } = self else { unreachable!("a dataset has no PGN") };
        let mut reader = pgn::Reader::new(rules, players, selection.encoding);
        reader.summary.passed_over = passed_over.clone();
        reader.read(&self.files(), progress, keep)?;
        Ok(reader)
    }

    /// Identifies the contents and the rules, wherever the files lie. PGN is read through for it.
    pub fn checksum(&self) -> Result<String, DataError> {
        match self {
            Self::Pgn { files, selection, rules, .. } => {
                let encoding = selection.encoding.map(String::from).unwrap_or_default();
                let files: Result<String, _> = files.iter().map(|file| Checksum::of_file(file)).collect();
                Ok(Checksum::of_text(&format!("{rules}{encoding}{}", files?)))
            }
            Self::Dataset(dataset) => Ok(dataset.checksum()),
        }
    }
}

/// The file itself, or the files of games anywhere under a folder.
fn pgn_files(path: &Path, selection: &Selection, passed_over: &mut PassedOver) -> Result<Vec<PathBuf>, DataError> {
    if !is_stdin(path) && !path.exists() {
        return Err(DataError::Missing(path.into()));
    }
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let (files, others) = files_of_games(path, selection.encoding);
    if files.is_empty() {
        let notes = others.notes().map(|note| format!("\nnote: {note}")).collect();
        return Err(DataError::EmptyFolder { path: path.into(), notes });
    }
    passed_over.merge(&others);
    Ok(files)
}

impl fmt::Display for Games {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pgn { files, .. } if files.len() == 1 => files[0].display().fmt(f),
            Self::Pgn { files, .. } => write!(f, "{} files", files.len()),
            Self::Dataset(dataset) => dataset.folder().display().fmt(f),
        }
    }
}
