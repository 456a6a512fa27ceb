use anyhow::Result;
use clap::Args;
use playlike_core::progress::Progress;
use playlike_regan::analysis::Analysis;
use playlike_regan::{ReganError, Rule, Selection};
use serde_json::json;

use super::turns::TurnOptions;
use crate::commands::Output;
use crate::options::{ShardOption, how_to_merge};

#[derive(Args)]
pub struct Analyse {
    /// Analyse the excluded turns too, as a sweep's `regan` needs
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    shard: ShardOption,
    #[command(flatten)]
    turns: TurnOptions,
}

impl Analyse {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let (games, shard) = (self.turns.games.open(progress)?, self.shard.get()?);
        let mut analysis = Analysis::open_shard(&self.turns.analysis, shard, &self.turns.wishes())?;
        let counts =
            Selection { shard, ..self.turns.selection() }.analyse(&games, self.all, &mut analysis, progress)?;
        let failed = counts.excluded.contains_key(&Rule::Failed);
        if failed {
            tracing::warn!("{}", ReganError::EngineFailed);
        }
        let (path, searched, settings) = (analysis.path().to_string_lossy(), analysis.searched(), analysis.settings());
        let text = format!(
            "Kept {} of {} turns; excluded: {}\n{searched} searches were added to {path}, by {settings}",
            counts.kept,
            counts.turns,
            counts.causes()
        );
        let text = if shard.is_whole() || failed { text } else { format!("{text}\n{}", how_to_merge(shard)) };
        let output = Output::new(counts, text)?;
        Ok(Output { failed, ..output.with(json!({ "searched": searched, "analysis": settings, "path": path })) })
    }
}
