use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Result, ensure};
use clap::Args;
use playlike_chess::shakmaty::Position;
use playlike_chess::{Forecast, Line, Predictor, Situation};
use playlike_core::text::printable;
use playlike_regan::Valuer;
use playlike_train::playing::{PlayerPolicy, check, predictor_with};
use serde::Serialize;

use super::Output;
use crate::analysis::{EngineOptions, ValueOptions};
use crate::diagram::diagram;
use crate::playing::PlayingOptions;
use crate::positions::PositionOptions;

/// All that is held of a list, however long it is.
const POSITIONS_AT_ONCE: usize = 256;

#[derive(Args)]
pub struct Predict {
    #[command(flatten)]
    positions: PositionOptions,
    #[command(flatten)]
    playing: PlayingOptions,
    /// How many moves to draw. --json has them all
    #[arg(long, value_name = "N", default_value_t = 8)]
    top: usize,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    values: ValueOptions,
}

#[derive(Serialize)]
struct Answer {
    fen: String,
    #[serde(flatten)]
    forecast: Forecast,
    #[serde(skip_serializing_if = "Option::is_none")]
    population: Option<Forecast>,
}

type Loaded = (PlayerPolicy, Option<Box<dyn Valuer>>);

impl Predict {
    pub fn run(self, json: bool) -> Result<Output> {
        let Some(file) = &self.positions.fens else {
            let lines = self.positions.lines()?.collect::<Result<Vec<_>>>()?;
            let has_move = !lines[0].end().legal_moves().is_empty();
            ensure!(has_move, "the game is over in this position; give one with a legal move");
            let (answer, text) = self.answers(&self.load()?, &lines)?.swap_remove(0);
            return Output::new(answer, text);
        };
        // So that a fault on the last line does not show hours in, after half a document.
        if file.is_file() {
            self.positions.lines()?.try_for_each(|line| line.map(drop))?;
        }
        match self.stream(json, &mut BufWriter::new(io::stdout().lock())) {
            // As when the reader is `head`.
            Err(error)
                if error.downcast_ref().is_none_or(|error: &io::Error| error.kind() != ErrorKind::BrokenPipe) =>
            {
                Err(error)
            }
            _ => Ok(Output::none()),
        }
    }

    fn stream(&self, json: bool, out: &mut impl Write) -> Result<()> {
        let (mut lines, policy) = (self.positions.lines()?.peekable(), self.load()?);
        let (mut before, between, after) =
            if json { ("{\n  \"positions\": [\n    ", ",\n    ", "\n  ]\n}\n") } else { ("", "\n", "") };
        while lines.peek().is_some() {
            let lines = lines.by_ref().take(POSITIONS_AT_ONCE).collect::<Result<Vec<_>>>()?;
            for (answer, diagram) in self.answers(&policy, &lines)? {
                let text = match json {
                    true => serde_json::to_string_pretty(&answer)?.replace('\n', "\n    "),
                    false => printable(&format!("{}\n\n{diagram}", answer.fen)),
                };
                write!(out, "{}{text}", std::mem::replace(&mut before, between))?;
            }
        }
        write!(out, "{after}")?;
        Ok(out.flush()?)
    }

    fn load(&self) -> Result<Loaded> {
        self.values.no_engine.then(|| self.engine.require_unused()).transpose()?;
        let policy = self.playing.load()?;
        let valuer = self.values.valuer(|| Ok(self.engine.start_for(policy.about())?.map(|it| Box::new(it) as _)))?;
        Ok((policy, valuer))
    }

    /// Each with its diagram.
    fn answers(&self, (policy, valuer): &Loaded, lines: &[Line]) -> Result<Vec<(Answer, String)>> {
        let situations = self.positions.situations(lines, policy.player.as_ref(), self.playing.model.timing());
        check(policy, situations.iter())?;
        // Both columns assume the player's usual conditions, so that they differ by the person alone.
        let player = policy.player.as_ref();
        let usual = player.map(|player| player.about.usual).unwrap_or_default();
        let completed = Vec::from_iter(situations.iter().map(|each| each.completed(usual, None)));
        let situations = Vec::from_iter(completed.iter().map(|each| &**each));
        let forecasts = |player| {
            let predictor = predictor_with(&*policy.model, player, valuer.as_deref(), self.values.drawn);
            let predictions = predictor.predict(&situations).into_iter().zip(&situations);
            predictor.verify().map_err(anyhow::Error::msg)?;
            anyhow::Ok(predictions.map(move |(prediction, situation)| prediction.spelt_out(&predictor, situation)))
        };
        let mut of_population = player.map(|_| forecasts(None)).transpose()?;
        let answer = |((line, Situation { rating, .. }), forecast): ((&Line, &&Situation), Forecast)| {
            let (population, rated) = (of_population.as_mut().and_then(Iterator::next), format!("rated {}", rating.0));
            let columns = match player.zip(population.as_ref()) {
                Some((player, population)) => vec![(player.about.name.clone(), &forecast), (rated, population)],
                None => vec![(rated, &forecast)],
            };
            let diagram = diagram(line.end(), &columns, self.top);
            (Answer { fen: line.fen(), forecast, population }, diagram)
        };
        Ok(lines.iter().zip(&situations).zip(forecasts(player)?).map(answer).collect())
    }
}
