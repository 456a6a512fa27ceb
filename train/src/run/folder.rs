//! Whether someone else's files are in a run's way.

use std::path::{Path, PathBuf};

use playlike_engine::ranks::Ranks;
use playlike_eval::REPORT_FILE;

use super::{Launch, Stage};
use crate::TrainError;
use crate::outputs::FileKind::{self, Labelled, Metrics, Page, ResolvedConfig, Results};

pub(super) const REPORT_BESIDE_A_RUNS: &str = "grid.html";

const RECORD: (&str, FileKind) = ("run.json", Labelled("playlike-run"));
/// Made for people, who may have put their own in their place since.
const SHOWN: [(&str, FileKind); 5] = [
    (REPORT_FILE, Page),
    (REPORT_BESIDE_A_RUNS, Page),
    ("results.csv", Results),
    ("grid.csv", Results),
    ("config.resolved.toml", ResolvedConfig),
];
/// In a folder with a run's record these are its own, however damaged.
const KEPT: [(&str, FileKind); 5] = [
    RECORD,
    ("results.json", Labelled("playlike-results")),
    ("scores.json", Labelled("playlike-scores")),
    ("grid.json", Labelled("playlike-grid")),
    ("metrics.jsonl", Metrics),
];
const MODEL: FileKind = Labelled("playlike-model");

impl Launch {
    /// Fails if the run would replace a file that no run wrote. `force` gives such files up.
    pub fn make_room(&self, force: bool) -> Result<(), TrainError> {
        if !Ranks::current().is_leader() {
            return Ok(());
        }
        // Those for people are replaced only once there is something to put in their place.
        let is_shown = |path: &PathBuf| SHOWN.iter().any(|(name, _)| path.ends_with(name));
        Ok(self.require_room(force)?.into_iter().filter(|path| !is_shown(path)).try_for_each(fs_err::remove_file)?)
    }

    /// Gives the files that `force` would give up.
    pub(super) fn require_room(&self, force: bool) -> Result<Vec<PathBuf>, TrainError> {
        let files = files_in_the_way(&self.folder()?)?.into_iter();
        files.map(|(path, kind)| kind.require_room_at(&path, force).map(|()| path)).collect()
    }
}

fn files_in_the_way(folder: &Path) -> Result<Vec<(PathBuf, FileKind)>, TrainError> {
    let in_folder = |(name, kind): (&str, FileKind)| (folder.join(name), kind);
    let (mut files, (record, kind)) = (Vec::from(SHOWN.map(in_folder)), in_folder(RECORD));
    if !record.is_file() || kind.is_in_the_way_at(&record)? {
        let stages = Stage::ALL.map(|stage| stage.folder_in(folder));
        let models = stages.iter().flat_map(|stage| ["config.json", "model.safetensors"].map(|name| stage.join(name)));
        files.extend(KEPT.map(in_folder).into_iter().chain(models.map(|path| (path, MODEL))));
    }
    let mut in_the_way = Vec::new();
    for (path, kind) in files {
        if path.is_dir() || kind.is_in_the_way_at(&path)? {
            in_the_way.push((path, kind));
        }
    }
    Ok(in_the_way)
}
