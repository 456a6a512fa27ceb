use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use indicatif::HumanCount;
use playlike_chess::Predictor;
use playlike_core::output::write_output;
use playlike_core::progress::Progress;
use playlike_data::{DataError, Games, History, name_key};
use playlike_eval::{Difference, Evaluated, Intervals, Judgement, Metrics, Scored, ThinkMetrics};
use playlike_model::PlayerFile;
use playlike_tables::External;
use playlike_train::evaluate::{Contestant, Evaluation};
use playlike_train::models;
use playlike_train::outputs::FileKind;
use playlike_train::playing::{PlayerPolicy, predictor_with};
use playlike_train::test_positions::TestPositions;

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
    /// Write a row for each position: CSV, or if the name ends in .parquet, a table with every legal move's probability
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    /// Score the predictions in this Parquet file. A model that --model or --as names is scored beside them
    #[arg(long, value_name = "FILE")]
    external: Option<PathBuf>,
    /// Write the results as an HTML page
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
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
        let inputs = || self.playing.files().chain(self.judge.files()).chain(&self.external);
        let predictions = self.predictions.iter().map(|out| (out, FileKind::of_predictions(out), None));
        for (out, kind, other) in
            predictions.chain(self.report.iter().map(|out| (out, FileKind::Page, self.predictions.as_ref())))
        {
            games.require_apart_from(out)?;
            self.force.check(out, kind, inputs().chain(other))?;
        }
        let external = self.external.as_deref().map(External::open).transpose()?;
        let is_regan =
            self.playing.model.model.as_ref().is_some_and(|name| name.as_os_str().eq_ignore_ascii_case("regan"));
        ensure!(!is_regan || !self.values.drawn, "--drawn is for the networks that `uci` plays with; drop it");
        self.values.no_engine.then(|| self.judge.require_engine_unused()).transpose()?;
        let has_model = external.is_none() || self.playing.files().next().is_some();
        let policy = (has_model && !is_regan).then(|| self.playing.load()).transpose()?;
        let judge = self.judge.open(is_regan, progress)?;
        let player = policy.as_ref().and_then(PlayerPolicy::about);
        let valuer = self.values.valuer(|| self.judge.engine_for(player, judge.as_ref(), self.values.drawn))?;
        let predictor: Option<&dyn Predictor> = match (&policy, &judge) {
            _ if !has_model => None,
            (Some(policy), _) => {
                Some(&predictor_with(&*policy.model, policy.player.as_ref(), valuer.as_deref(), self.values.drawn))
            }
            (None, Some(judge)) if self.playing.player_file.is_none() => Some(&judge.at_rating()),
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
        let mut contestants = external.iter().map(Contestant::External).chain(predictor.map(Contestant::Model));
        let mut evaluation =
            Evaluation::new(contestants.next().expect("there is a model or a file"), contestants.next())
                .fitted_to(player.map_or(&[][..], |player| &player.games))
                .judged_by(judge.as_ref())
                .recorded_in(self.predictions.as_deref())?;
        TestPositions { games: &games, player: history, last: self.last }
            .for_each(progress, &mut |part| evaluation.add(part))?;
        self.show(&evaluation.finish()?, player)
    }

    fn show(&self, found: &Evaluated, player: Option<&PlayerFile>) -> Result<Output> {
        let model = self.playing.model.model.as_deref().map(|path| path.display().to_string());
        let model = match player {
            Some(player) => format!("{}'s model", player.name),
            None => model.unwrap_or(models::DEFAULT.into()),
        };
        let mut text = summary(&found.own);
        if let Some(baseline) = &found.baseline {
            text += &format!("\n\n{model}, on the same {}", figures(&baseline.metrics));
        }
        if let Some(Difference { top1, perplexity }) = found.versus {
            let (top1, perplexity) = (tables::interval(top1, 100.0, 2), tables::interval(perplexity, 1.0, 3));
            text += &format!(
                "\nThe file minus that, with paired 95% intervals: top-1 {top1} points, perplexity {perplexity}"
            );
        }
        text.extend(found.regan.as_ref().map(describe));
        if let Some(path) = &self.report {
            let own = self.external.as_ref().map_or(model.clone(), |path| path.display().to_string());
            write_output(path, playlike_report::evaluation_report([&own, &model], found).as_bytes())?;
            text += &format!("\n\nThe report is in {}", path.display());
        }
        Output::new(found, text)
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

fn figures(Metrics { positions, top1, perplexity }: &Metrics) -> String {
    format!("{} positions: top-1 {:.2}%, perplexity {perplexity:.3}", HumanCount(*positions), 100.0 * top1)
}

fn summary(Scored { metrics, phases, think_time, result_cross_entropy, intervals, games, .. }: &Scored) -> String {
    let mut lines = vec![figures(metrics)];
    lines.extend(phases.iter().map(|(phase, metrics)| format!("  {phase}, {}", figures(metrics))));
    if let Some(Intervals { top1, perplexity }) = intervals {
        lines.push(format!(
            "95% intervals over {} games: top-1 {:.2}% to {:.2}%, perplexity {:.3} to {:.3}",
            HumanCount(*games as u64),
            100.0 * top1.low,
            100.0 * top1.high,
            perplexity.low,
            perplexity.high
        ));
    }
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
