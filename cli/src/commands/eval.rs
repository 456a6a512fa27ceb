use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use indicatif::HumanCount;
use playlike_chess::Predictor;
use playlike_core::progress::Progress;
use playlike_data::{DataError, Games, History, name_key};
use playlike_eval::{Judgement, Metrics, ThinkMetrics};
use playlike_train::evaluate::{Evaluated, Evaluation};
use playlike_train::outputs::FileKind;
use playlike_train::playing::{PlayerPolicy, predictor_with};

use super::Output;
use crate::analysis::{JudgeOptions, ValueOptions};
use crate::games::GamesOptions;
use crate::outputs::ForceOption;
use crate::playing::PlayingOptions;
use crate::tables;

#[derive(Args)]
pub struct Eval {
    #[command(flatten)]
    games: GamesOptions,
    #[command(flatten)]
    playing: PlayingOptions,
    /// Score only this person's moves. Repeat it if they have several names
    /// [default: with --as, the one name that is in every game; otherwise both sides']
    #[arg(long, value_name = "NAME")]
    player: Vec<String>,
    /// Score only the last N positions, by date
    #[arg(long, value_name = "N")]
    last: Option<NonZeroUsize>,
    /// Write a CSV line for each position
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    force: ForceOption,
    #[command(flatten)]
    judge: JudgeOptions,
    #[command(flatten)]
    values: ValueOptions,
}

impl Eval {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let games = self.games.open(progress)?;
        if let Some(out) = &self.predictions {
            games.require_apart_from(out)?;
            self.force.check(out, FileKind::Predictions, self.playing.files().chain(self.judge.files()))?;
        }
        let is_regan =
            self.playing.model.model.as_ref().is_some_and(|name| name.as_os_str().eq_ignore_ascii_case("regan"));
        ensure!(!is_regan || !self.values.drawn, "--drawn is for the networks that `uci` plays with; drop it");
        self.values.no_engine.then(|| self.judge.require_engine_unused()).transpose()?;
        let policy = (!is_regan).then(|| self.playing.load()).transpose()?;
        let judge = self.judge.open(is_regan, progress)?;
        let player = policy.as_ref().and_then(PlayerPolicy::about);
        let valuer = self.values.valuer(|| self.judge.engine_for(player, judge.as_ref(), self.values.drawn))?;
        let predictor: &dyn Predictor = match (&policy, &judge) {
            (Some(policy), _) => {
                &predictor_with(&*policy.model, policy.player.as_ref(), valuer.as_deref(), self.values.drawn)
            }
            (None, Some(judge)) if self.playing.player_file.is_none() => &judge.at_rating(),
            (None, _) => bail!("Regan's model needs `--analysis FILE`, and plays by rating alone, without `--as`"),
        };

        let history = self.history(&games, progress)?;
        if let Some(name) = player.map(|player| &player.name).filter(|_| history.is_none()) {
            tracing::warn!("everyone's moves are scored as if {name:?} had made them; `--player` picks whose");
        }
        if let Some((player, history)) = player.zip(history.as_ref()).filter(|_| self.player.is_empty())
            && name_key(&player.name) != name_key(history.name())
        {
            tracing::warn!(
                "{:?}'s moves are scored as if {:?} had made them; `--player` picks whose",
                history.name(),
                player.name
            );
        }
        let fitted_to = player.map_or(&[][..], |player| &player.games);
        let evaluation = Evaluation::new(predictor, fitted_to, self.predictions.as_deref(), judge.as_ref())?;
        let found = evaluation.run(&games, history, self.last, progress)?;
        Output::new(&found, summary(&found) + &found.regan.as_ref().map(describe).unwrap_or_default())
    }

    /// `None` if both sides' moves are to be scored.
    fn history(&self, games: &Games, progress: &dyn Progress) -> Result<Option<History>> {
        // Looking for the one name reads the games, and a pipe would have none left to score.
        if self.player.is_empty() && (self.playing.player_file.is_none() || !games.can_be_read_twice()) {
            return Ok(None);
        }
        match games.history(&self.games.names_or_accounts(&self.player), progress) {
            Err(DataError::WhichPlayer { .. }) => Ok(None),
            found => Ok(Some(found?)),
        }
    }
}

fn summary(Evaluated { metrics, phases, think_time, result_cross_entropy, .. }: &Evaluated) -> String {
    let figures = |Metrics { positions, top1, perplexity }: &Metrics| {
        format!("{} positions: top-1 {:.2}%, perplexity {perplexity:.3}", HumanCount(*positions), 100.0 * top1)
    };
    let mut lines = vec![figures(metrics)];
    lines.extend(phases.iter().map(|(phase, metrics)| format!("  {phase}, {}", figures(metrics))));
    if let Some(ThinkMetrics { moves, correlation: Some(correlation), .. }) = *think_time {
        lines.push(format!(
            "Think time: a correlation of {correlation:.3} in log(1 + seconds), over {} moves",
            HumanCount(moves)
        ));
    }
    lines.extend(result_cross_entropy.map(|nats| format!("Win, draw or loss: a cross-entropy of {nats:.3}")));
    lines.join("\n")
}

fn describe(Judgement { turns, statistics, ipr, actual_ipr }: &Judgement) -> String {
    format!(
        "\n\nOn the {turns} turns that Regan's rules keep, the model's probabilities are worth an IPR of {}, and the moves made {}\n\n{}\n\n\
         A positive z means that the model errs more than the player did. It judges the model, and says nothing of \
         anyone's honesty.",
        tables::ipr(*ipr),
        tables::ipr(*actual_ipr),
        tables::projections(statistics)
    )
}
