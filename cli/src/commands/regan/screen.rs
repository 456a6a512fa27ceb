use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_core::output::write_output;
use playlike_core::progress::Progress;
use playlike_core::text::printable;
use playlike_regan::analysis::{Analysis, Mode, Wishes};
use playlike_regan::{CAUTION, Outlier, screen};
use playlike_report::screening_report;
use playlike_train::outputs::FileKind;
use serde_json::json;

use super::turns::TurnOptions;
use crate::commands::Output;
use crate::outputs::ForceOption;
use crate::tables::table;

#[derive(Args)]
#[command(after_help = "A new analysis is made in the quick single-pv mode, which serves no other command.")]
pub struct Screen {
    /// List only those who have so many turns
    #[arg(long, value_name = "N", default_value_t = 50)]
    min_turns: usize,
    /// Also write the list there, as screening.html
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    force: ForceOption,
    #[command(flatten)]
    turns: TurnOptions,
}

impl Screen {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let report = self.out.map(|folder| folder.join("screening.html"));
        report.iter().try_for_each(|report| self.force.check(report, FileKind::Page, [&self.turns.analysis]))?;
        let (games, path) = (self.turns.games.open(progress)?, &self.turns.analysis);
        report.iter().try_for_each(|report| games.require_apart_from(report))?;
        let mode = self.turns.mode.or((!Analysis::is_begun_at(path)?).then_some(Mode::SinglePv));
        let mut analysis = Analysis::open(path, &Wishes { mode, ..self.turns.wishes() })?;
        let sample = self.turns.sample(&games, &mut analysis, progress)?;
        let players = screen(&sample.turns()?, self.min_turns)?;
        let page = screening_report(&games.to_string(), &analysis.settings(), &players);
        report.as_ref().map_or(Ok(()), |report| write_output(report, page.as_bytes()))?;

        let line = |&Outlier { ref name, rating, games, turns, mm, asd, roi }: &Outlier| {
            let figures =
                [format!("{roi:.1}"), format!("{:.1}%", 100.0 * mm), format!("{asd:.4}"), format!("{rating:.0}")];
            [printable(name)].into_iter().chain(figures).chain([games, turns].map(|count| count.to_string())).collect()
        };
        let header = ["player", "index", "move match", "scaled difference", "rating", "games", "turns"];
        let text = format!(
            "{} players were screened, by {}\n\n{}\n\n{}\n\n{CAUTION}",
            players.len(),
            analysis.settings(),
            table(header, players.iter().map(line)),
            Outlier::MEANING
        );
        let (tested, report) = (players.len(), report.as_ref().map(|report| report.to_string_lossy()));
        Output::new(json!({ "players": players, "players_tested": tested, "report": report, "caution": CAUTION }), text)
    }
}
