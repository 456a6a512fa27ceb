use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use playlike_core::output::OutputFile;
use playlike_text::{AuthorsModel, DEFAULT_MODEL, ModelChoice, RECORD_FILE};
use serde_json::json;

use crate::commands::Output;
use crate::outputs::ForceOption;

#[derive(Args)]
pub struct Export {
    /// The built-in model, or a run
    #[arg(long, default_value = DEFAULT_MODEL)]
    model: String,
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    force: ForceOption,
}

impl Export {
    pub fn run(self) -> Result<Output> {
        let is_of_a_run = self.out.ancestors().take(2).any(|folder| folder.join(RECORD_FILE).is_file());
        ensure!(
            self.force.force || !is_of_a_run || !self.out.exists(),
            "{} is part of a run, whose model would be lost or hidden; give another `--out`, or `--force`",
            self.out.display()
        );
        require_room_for_model(&self.out, self.force.force)?;
        let choice = ModelChoice { model: self.model, adapter: None, base: None, assignments: Vec::new() };
        choice.require_enriched()?.save(&self.out)?;
        let out = self.out.display().to_string();
        Output::new(
            json!({ "out": out, "files": AuthorsModel::FILES }),
            format!("Wrote {} to {out}", AuthorsModel::FILES.join(", ")),
        )
    }
}

/// Fails if the folder holds an adapter that playlike did not write.
pub fn require_room_for_model(folder: &Path, force: bool) -> Result<()> {
    for path in AuthorsModel::FILES.map(|name| folder.join(name)) {
        OutputFile::require_writable(&path)?;
        let is_free = force || !path.exists() || AuthorsModel::is_at(folder);
        ensure!(
            is_free,
            "{} is not of a playlike model, and would be lost; give another `--out`, or `--force`",
            path.display()
        );
    }
    Ok(())
}
