use anyhow::{Result, ensure};
use clap::Args;
use playlike_encoding::shakmaty::Position;
use playlike_encoding::{Forecast, Situation};
use serde::Serialize;
use serde_json::json;

use super::Output;
use crate::diagram::diagram;
use crate::playing::PlayingOptions;
use crate::positions::PositionOptions;

/// The output is held whole, at up to 30 kB a position.
const MOST_POSITIONS: usize = 100_000;

#[derive(Args)]
pub struct Predict {
    #[command(flatten)]
    positions: PositionOptions,
    #[command(flatten)]
    playing: PlayingOptions,
    /// How many moves to draw. --json has them all
    #[arg(long, value_name = "N", default_value_t = 8)]
    top: usize,
}

#[derive(Serialize)]
struct Answer {
    fen: String,
    #[serde(flatten)]
    forecast: Forecast,
    #[serde(skip_serializing_if = "Option::is_none")]
    population: Option<Forecast>,
}

impl Predict {
    pub fn run(self) -> Result<Output> {
        let (lines, is_list) = (self.positions.lines(MOST_POSITIONS)?, self.positions.fens.is_some());
        let has_move = is_list || !lines[0].end().legal_moves().is_empty();
        ensure!(has_move, "the game is over in this position; give one with a legal move");
        let mimic = self.playing.load()?;
        let situations = self.positions.situations(&lines, mimic.rating());
        let (player, situations) = (mimic.player.as_ref(), Vec::from_iter(&situations));
        let forecasts = |player| {
            let predictions = mimic.model.predict_as(player, &situations).into_iter().zip(&lines);
            predictions.map(|(prediction, line)| prediction.spelt_out(line.end()))
        };

        let (mut of_population, mut answers, mut text) = (player.map(|_| forecasts(None)), Vec::new(), String::new());
        for ((line, Situation { rating, .. }), forecast) in lines.iter().zip(&situations).zip(forecasts(player)) {
            let (population, rated) = (of_population.as_mut().and_then(Iterator::next), format!("rated {}", rating.0));
            let columns = match player.zip(population.as_ref()) {
                Some((player, population)) => vec![(player.about.name.clone(), &forecast), (rated, population)],
                None => vec![(rated, &forecast)],
            };
            text.extend(is_list.then(|| format!("{}\n\n", line.fen())));
            text += &(diagram(line.end(), &columns, self.top) + "\n");
            answers.push(Answer { fen: line.fen(), forecast, population });
        }
        Output::new(if is_list { json!({ "positions": answers }) } else { json!(answers[0]) }, text)
    }
}
