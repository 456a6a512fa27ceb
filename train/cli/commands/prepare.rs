use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use playlike_data::progress::Progress;

use super::Output;
use crate::options::GamesOptions;

#[derive(Args)]
pub struct Prepare {
    #[command(flatten)]
    games: GamesOptions,
    /// A new or empty folder for the dataset
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Prepare {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let dataset = self.games.open()?.prepare(&self.out, progress)?;
        let summary = dataset.summary();
        let [kept, read, positions] = [summary.games_kept, summary.games_read, summary.positions].map(HumanCount);
        let mut text = format!("Kept {kept} of {read} games, with {positions} positions, in {}\n", self.out.display());
        for (&cause, &count) in &summary.skipped {
            text += &format!("  skipped {} as `{cause}`: {}\n", HumanCount(count), cause.advice());
            for example in summary.examples.iter().filter(|example| example.cause == cause && cause.is_fault()) {
                text += &format!("    {example}\n");
            }
        }
        Output::new(summary, text)
    }
}
