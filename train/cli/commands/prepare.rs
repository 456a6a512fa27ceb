use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use playlike_data::progress::Progress;
use playlike_data::{Preparation, Prepared};

use super::Output;
use crate::games::GamesOptions;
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
}

impl Prepare {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let preparation = Preparation { append: self.append, ..Preparation::default() };
        let Prepared { dataset, added } = preparation.run(&self.games.open(progress)?, &self.out, progress)?;
        let summary = dataset.summary();
        let [kept, read, positions] = [summary.games_kept, summary.games_read, summary.positions].map(HumanCount);
        let mut text = format!("Kept {kept} of {read} games, with {positions} positions, in {}\n", self.out.display());
        if (1..summary.games_read).contains(&added.games_read) {
            text = format!(
                "Added {} of {} games. In all:\n{text}",
                HumanCount(added.games_kept),
                HumanCount(added.games_read)
            );
        }
        let mut json = skips::json(summary);
        json["games_added"] = added.games_kept.into();
        Output::new(json, text + &skips::text(summary))
    }
}
