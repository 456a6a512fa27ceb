use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_core::progress::Progress;
use playlike_data::History;
use playlike_train::identify::{Candidates, Match};
use serde_json::json;

use super::Output;
use crate::games::{GamesOptions, PlayerOption};
use crate::names::read_names;
use crate::playing::ModelOptions;
use crate::tables::table;

const CANDIDATES_SHOWN: usize = 10;
const CAUTION: &str = "These shares assume that the player is one of them, and may be far too sure.";

#[derive(Args)]
pub struct Identify {
    #[command(flatten)]
    games: GamesOptions,
    #[command(flatten)]
    player: PlayerOption,
    /// A file with one name on each line. Each is identified, and gets their ten likeliest candidates
    #[arg(long, value_name = "FILE", conflicts_with = "player")]
    players: Option<PathBuf>,
    /// Galleries from `playlike enrol`, player files from `playlike adapt`, or folders of either
    /// [default: the model's prototypes]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    among: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
    /// How many of the latest positions to go by
    #[arg(long, value_name = "N", default_value = "2000")]
    last: NonZeroUsize,
    /// Leave out the first ten plies of those games. The prototypes' matcher always does
    #[arg(long)]
    no_openings: bool,
}

impl Identify {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let candidates = Candidates::open(&self.among, |player_file| self.model.load_for(player_file).map(Into::into))?;
        let games = self.games.open(progress)?;
        let rank = |history: &mut History| candidates.rank(history, self.last.get(), !self.no_openings, progress);
        let share = |each: &Match| vec![each.name.clone(), format!("{:.1}%", 100.0 * each.probability)];

        let Some(file) = &self.players else {
            let (positions, matches) = rank(&mut self.player.history(&self.games, &games, progress)?)?;
            let text = format!(
                "{}\n\nFrom {positions} positions, among {} candidates. {CAUTION}",
                table(["candidate", "probability"], matches.iter().take(CANDIDATES_SHOWN).map(share)),
                matches.len()
            );
            return Output::new(json!({ "positions": positions, "candidates": matches }), text);
        };
        let (mut entries, mut lines, mut count) = (Vec::new(), Vec::new(), 0);
        for mut history in games.histories(&read_names(file, self.games.encoding)?, progress)? {
            let (positions, mut matches) = rank(&mut history)?;
            count = matches.len();
            matches.truncate(CANDIDATES_SHOWN);
            lines.push([vec![history.name().into()], share(&matches[0])].concat());
            entries.push(json!({ "name": history.name(), "positions": positions, "candidates": matches }));
        }
        let text =
            format!("{}\n\nAmong {count} candidates. {CAUTION}", table(["player", "likeliest", "probability"], lines));
        Output::new(json!({ "players": entries }), text)
    }
}
