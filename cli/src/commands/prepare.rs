use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use playlike_core::progress::Progress;
use playlike_data::{Preparation, PreparedDataset};

use super::Output;
use crate::games::GamesOptions;
use crate::options::{ShardOption, how_to_merge};
use crate::skips;

#[derive(Args)]
pub struct Prepare {
    #[command(flatten)]
    games: GamesOptions,
    /// The dataset's folder. If an earlier `prepare` was interrupted there, it goes on
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Add the games to the dataset that the folder holds
    #[arg(long)]
    append: bool,
    #[command(flatten)]
    shard: ShardOption,
}

impl Prepare {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let shard = self.shard.get()?;
        let preparation = Preparation { append: self.append, shard, ..Preparation::default() };
        let PreparedDataset { dataset, added } = preparation.run(&self.games.open(progress)?, &self.out, progress)?;
        let summary = dataset.summary();
        let [kept, read, positions] = [summary.games_kept, summary.games_read, summary.positions].map(HumanCount);
        let mut text =
            format!("Kept {kept} of {read} games, with {positions} positions, in {}\n", dataset.folder().display());
        if (1..summary.games_read).contains(&added.games_read) {
            text = format!(
                "Added {} of {} games. In all:\n{text}",
                HumanCount(added.games_kept),
                HumanCount(added.games_read)
            );
        }
        if !shard.is_whole() {
            text += &(how_to_merge(shard) + "\n");
        }
        let mut json = skips::json(summary);
        json["games_added"] = added.games_kept.into();
        Output::new(json, text + &skips::text(summary))
    }
}
