use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_coach::Estimate;
use playlike_core::progress::Progress;
use playlike_core::text::printable;
use playlike_regan::{CAUTION, Calibration, Performance};
use playlike_train::{models, strength};
use serde_json::json;

use super::turns::TurnOptions;
use crate::commands::Output;
use crate::tables::table;

const RANGES: &str = "A range is two standard deviations each way, and the adjusted one allows for turns that depend on \
                      each other. Neither holds the calibration's own error.";
const BEYOND: &str = "* This lies beyond the ratings that the calibration was made from.";
const HELD: &str = "+ No s and c match both statistics, so c was held at the calibration's mean.";

#[derive(Args)]
pub struct Ipr {
    /// From `regan fit --by-rating` [default: the built-in one for the nearest version of Stockfish, at depth 6]
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// Without --player: list those who have so many turns
    #[arg(long, value_name = "N", default_value_t = 50)]
    min_turns: usize,
    #[command(flatten)]
    turns: TurnOptions,
}

impl Ipr {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let ((games, mut analysis), exclusions) = (self.turns.open(progress)?, self.turns.exclusions());
        let calibration =
            Calibration::load_near(self.calibration.as_deref(), &analysis.settings(), analysis.scaling(), &exclusions)?;
        let sample = self.turns.sample(&games, &mut analysis, progress)?;
        let turns = sample.turns()?;
        let whole = Performance::of(&turns, &calibration);
        let players = whole.player.is_none().then(|| Performance::of_players(&turns, self.min_turns, &calibration));
        let (players, too_few) = (players.unwrap_or_default(), whole.too_few_games());
        let reference = whole.player.as_ref().map(|_| models::reference()).transpose()?;
        let estimate = reference.and_then(|reference| strength::estimate(&*reference, &turns));

        let all = || [&whole].into_iter().chain(&players);
        let header = ["player", "IPR", "range", "adjusted range", "to move 60", "rating", "games", "turns"];
        let text = [
            too_few.as_ref().map(|warning| format!("{warning}\n")),
            Some(table(header, all().map(line)) + "\n"),
            all().any(|each| each.extrapolated).then(|| BEYOND.into()),
            all().any(|each| each.whole.c_was_held).then(|| HELD.into()),
            estimate.map(in_words),
            (!whole.notes.is_empty()).then(|| whole.notes.join("\n")),
            Some(format!("{RANGES}\n\n{CAUTION}")),
        ];
        let output = Output::new(&whole, Vec::from_iter(text.into_iter().flatten()).join("\n"))?;
        Ok(output.with(json!({ "estimate": estimate, "players": players, "notes": Vec::from_iter(too_few.iter().chain(&whole.notes)), "caution": CAUTION })))
    }
}

fn in_words(Estimate { rating, low, high }: Estimate) -> String {
    format!(
        "By a network's estimate, these moves resemble those of people rated {rating:.0} ({low:.0} to {high:.0}). \
         It does not tell tournament players apart."
    )
}

fn line(Performance { player, rating, whole, extrapolated, to_move_60, .. }: &Performance) -> Vec<String> {
    let marks = [(*extrapolated, '*'), (whole.c_was_held, '+')].into_iter().filter_map(|(is, mark)| is.then_some(mark));
    vec![
        player.as_deref().map_or("(everyone)".into(), printable),
        format!("{}{:.0}", String::from_iter(marks), whole.ipr),
        format!("{:.0} to {:.0}", whole.low, whole.high),
        format!("{:.0} to {:.0}", whole.low_adjusted, whole.high_adjusted),
        to_move_60.as_ref().map_or("-".into(), |early| format!("{:.0}", early.ipr)),
        format!("{rating:.0}"),
        whole.games.to_string(),
        whole.turns.to_string(),
    ]
}
