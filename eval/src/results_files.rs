//! The files that hold a sweep's results in its run folder.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use playlike_core::output::write_output;
use playlike_core::stored::{Format, StoredError};
use serde::{Deserialize, Serialize};

use crate::{PlacedEmbedding, PlayerScores, Results, rows_as_csv};

pub const REPORT_FILE: &str = "report.html";
const RESULTS_FILE: &str = "results.json";
const SHEET_FILE: &str = "results.csv";
const SCORES_FILE: &str = "scores.json";

/// Each file, and what its name ends in once it is set aside.
const SET: [(&str, &str); 4] =
    [(RESULTS_FILE, "json"), (SHEET_FILE, "csv"), (SCORES_FILE, "scores.json"), (REPORT_FILE, "html")];

const RESULTS: Format = Format { name: "playlike-results", version: 2 };
const SCORES: Format = Format { name: "playlike-scores", version: 1 };

#[derive(Serialize, Deserialize)]
struct Bulk<'a> {
    players: Cow<'a, [PlayerScores]>,
    embeddings: Cow<'a, [PlacedEmbedding]>,
}

impl Results {
    pub fn is_at(folder: &Path) -> bool {
        folder.join(RESULTS_FILE).exists()
    }

    /// `results.json` comes last, so that where it is, the others are too.
    pub fn save(&self, folder: &Path) -> io::Result<()> {
        let bulk = Bulk { players: Cow::from(&self.scores), embeddings: Cow::from(&self.embeddings) };
        SCORES.write_sealed(&folder.join(SCORES_FILE), &bulk)?;
        write_output(&folder.join(SHEET_FILE), &rows_as_csv(&self.rows)?)?;
        RESULTS.write(&folder.join(RESULTS_FILE), self)
    }

    /// Results of version 1 have no `scores.json`, and come back without scores or embeddings.
    pub fn load(folder: &Path) -> Result<Self, StoredError> {
        let results: Self = RESULTS.read(&folder.join(RESULTS_FILE))?;
        let scores_path = folder.join(SCORES_FILE);
        if !scores_path.exists() {
            return Ok(results);
        }
        let Bulk { players, embeddings } = SCORES.read(&scores_path)?;
        Ok(Self { scores: players.into_owned(), embeddings: embeddings.into_owned(), ..results })
    }

    /// Renames the folder's results, if it has any, to `results.N.*` for the first free N.
    pub fn set_aside(folder: &Path) -> io::Result<()> {
        if !Self::is_at(folder) {
            return Ok(());
        }
        let mut names =
            (1_u64..).map(|number| SET.map(|(_, ending)| folder.join(format!("results.{number}.{ending}"))));
        let is_free = |paths: &[PathBuf; 4]| !paths.iter().any(|path| path.exists());
        let free = names.find(is_free).expect("there is no last number");
        tracing::info!("the results of the earlier settings move to {}", free[0].display());
        let present = SET.map(|(name, _)| folder.join(name));
        for (old, new) in present.iter().zip(&free).filter(|(old, _)| old.exists()) {
            fs_err::rename(old, new)?;
        }
        Ok(())
    }
}
