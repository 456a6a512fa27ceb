use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_core::output::write_output;
use playlike_core::progress::Progress;
use playlike_core::seed::Seed;
use playlike_data::players::Roster;
use playlike_regan::analysis::Mode;
use playlike_regan::diagnostics::{Place, Reanalysis, Study};
use playlike_regan::{CAUTION, Calibration};
use playlike_report::diagnosis_report;
use playlike_train::outputs::FileKind;
use serde_json::json;

use super::turns::TurnOptions;
use crate::commands::Output;
use crate::outputs::ForceOption;

#[derive(Args)]
pub struct Diagnose {
    /// Where to write diagnosis.html
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// From `regan fit --by-rating` [default: a built-in one, for Stockfish 15.1 or 17.1 at depth 6]
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// Repeat the diagnostics for each band of ratings
    #[arg(long)]
    by_rating: bool,
    /// The position to show in full, as in 5:29w for White's 29th move in the fifth game [default: the worst trap]
    #[arg(long, value_name = "GAME:MOVE")]
    turn: Option<Place>,
    /// A player who is an engine. May be given many times
    #[arg(long, value_name = "NAME")]
    computer: Vec<String>,
    /// How many games to analyse again in the other two modes, into files beside the analysis
    #[arg(long, value_name = "N", default_value_t = 30)]
    bias_games: usize,
    #[command(flatten)]
    force: ForceOption,
    #[command(flatten)]
    turns: TurnOptions,
}

impl Diagnose {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let report = self.out.join("diagnosis.html");
        self.force.check(&report, FileKind::Page, [&self.turns.analysis])?;
        let (games, mut analysis) = self.turns.open(progress)?;
        games.require_apart_from(&report)?;
        let calibration = match Calibration::load_for(self.calibration.as_deref(), &analysis, &self.turns.exclusions())
        {
            Err(problem) if self.calibration.is_some() => return Err(problem.into()),
            found => found,
        };
        let sample = self.turns.sample(&games, &mut analysis, progress)?;
        let again = |mode: Mode| {
            if self.bias_games == 0 || analysis.settings().mode != Mode::MultiPv {
                return Err("it takes a multi-pv analysis, and some `--bias-games`".into());
            }
            let (path, wishes) = (self.turns.analysis.with_extension(format!("{mode}.jsonl")), self.turns.wishes());
            let found = Reanalysis::of(&sample, self.bias_games, (&analysis, &wishes), (mode, &path), progress);
            found.map_err(|problem| problem.to_string()).inspect_err(|why| tracing::warn!("no {mode} bias: {why}"))
        };
        sample.turns()?;
        let study = Study {
            sample: &sample,
            calibration: calibration.as_ref().map_err(ToString::to_string),
            single_pv: again(Mode::SinglePv),
            retained_hash: again(Mode::RetainedHash),
            example: self.turn,
            computers: Roster::new(&self.computer),
            band_width: self.turns.band_width,
            by_rating: self.by_rating,
            seed: Seed(0),
        };
        let diagnosis = study.diagnose()?;
        write_output(&report, diagnosis_report(&games.to_string(), &analysis.settings(), &diagnosis).as_bytes())?;
        let findings = diagnosis.diagnostics.iter().map(|each| format!("{}: {}\n", each.title, each.ours));
        let text =
            format!("{}\nThe tables and plots are in {}\n\n{CAUTION}", String::from_iter(findings), report.display());
        Ok(Output::new(&diagnosis, text)?.with(json!({ "report": report.to_string_lossy(), "caution": CAUTION })))
    }
}
