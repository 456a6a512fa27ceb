//! Results as CSV. Only a grid's sheet holds text from a user's file, which [`as_text`] guards.

use std::io::{self, Write};

use playlike_chess::shakmaty::fen::Fen;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{EnPassantMode, Move};
use playlike_chess::{Clock, Decision, Prediction, ThinkTime};
use serde::Serialize;
use serde_json::json;

use crate::table::BASELINES;
use crate::{Category, Group, Interval, Row, Statistic};

/// One line for each row. A cell that does not apply is empty.
pub fn rows_as_csv(rows: &[Row]) -> io::Result<Vec<u8>> {
    let mut sheet = csv::Writer::from_writer(Vec::new());
    for (number, row) in rows.iter().enumerate() {
        let (names, values): (Vec<String>, Vec<String>) = cells(row).into_iter().unzip();
        if number == 0 {
            sheet.write_record(names)?;
        }
        sheet.write_record(values)?;
    }
    sheet.into_inner().map_err(|failure| failure.into_error())
}

fn cells(row: &Row) -> Vec<(String, String)> {
    let mut cells = vec![("method".into(), row.method.to_string()), ("budget".into(), row.budget.to_string())];
    let mut add =
        |name: String, value: Option<f64>| cells.push((name, value.map(|v| v.to_string()).unwrap_or_default()));

    let categories = Category::ALL.map(|category| (format!("{category}_"), row.categories.get(&category)));
    for (prefix, group) in [(String::new(), Some(&row.overall))].into_iter().chain(categories) {
        let of = |value: fn(&Group) -> f64| group.map(value);
        add(format!("{prefix}players"), of(|group| group.players as f64));
        add(format!("{prefix}positions"), of(|group| group.metrics.positions as f64));
        add(format!("{prefix}top1"), of(|group| group.metrics.top1));
        add(format!("{prefix}perplexity"), of(|group| group.metrics.perplexity));
    }
    for baseline in BASELINES {
        let difference = row.versus.get(&baseline);
        for (metric, interval) in
            [("top1", difference.map(|d| d.top1)), ("perplexity", difference.map(|d| d.perplexity))]
        {
            let name = format!("{metric}_vs_{baseline}").replace('-', "_");
            add(name.clone(), interval.map(|Interval { estimate, .. }| estimate));
            add(format!("{name}_low"), interval.map(|Interval { low, .. }| low));
            add(format!("{name}_high"), interval.map(|Interval { high, .. }| high));
        }
    }
    for statistic in Statistic::JUDGED {
        let (name, found) = (json!(statistic), row.regan.as_ref().and_then(|judged| judged.statistics.get(&statistic)));
        let name = name.as_str().unwrap_or_default();
        add(format!("{name}_actual"), found.map(|found| found.actual));
        add(format!("{name}_projected"), found.map(|found| found.projected));
    }
    add("ipr_actual".into(), row.regan.as_ref().and_then(|judged| judged.actual_ipr));
    add("ipr_projected".into(), row.regan.as_ref().and_then(|judged| judged.ipr));
    add("think_time_correlation".into(), row.think_time.and_then(|timed| timed.correlation));
    add("result_cross_entropy".into(), row.result_cross_entropy);
    // Columns keep their places from release to release.
    let added_later = ["_vs_maia3", "_vs_maia1_blend", "_vs_other_player_memory", "think_time", "result_"];
    cells.sort_by_key(|(name, _)| added_later.iter().position(|part| name.contains(part)));
    cells
}

/// Spreadsheets run a cell that starts like a formula, even in quotes, but not after an apostrophe.
pub(crate) fn as_text(text: &str) -> String {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into() }
}

/// One line for each scored position.
pub struct PredictionSheet<W: Write>(csv::Writer<W>);

#[derive(Serialize)]
struct Line {
    game: String,
    ply: u16,
    fen: String,
    rating: u16,
    opponent_rating: u16,
    played: String,
    probability: f64,
    predicted: Option<String>,
    clock: Option<f64>,
    think_seconds: Option<f64>,
    predicted_think_seconds: Option<f64>,
    game_id: u64,
}

impl<W: Write> PredictionSheet<W> {
    pub fn new(file: W) -> Self {
        Self(csv::Writer::from_writer(file))
    }

    pub fn add(
        &mut self,
        decision: &Decision,
        prediction: &Prediction,
        think_time: Option<&ThinkTime>,
    ) -> io::Result<()> {
        let uci = |played: Move| UciMove::from_standard(played).to_string();
        Ok(self.0.serialize(Line {
            game: decision.game.to_string(),
            ply: decision.ply,
            fen: Fen::from_position(&decision.situation.position, EnPassantMode::Legal).to_string(),
            rating: decision.situation.rating.0,
            opponent_rating: decision.situation.opponent_rating.0,
            played: uci(decision.played),
            probability: prediction.probability_of(decision.played),
            predicted: prediction.likeliest().map(uci),
            clock: decision.situation.clock.map(Clock::seconds),
            think_seconds: decision.think_time.map(Clock::seconds),
            predicted_think_seconds: think_time.map(ThinkTime::typical_seconds),
            game_id: decision.game.0,
        })?)
    }

    pub fn finish(self) -> io::Result<W> {
        self.0.into_inner().map_err(|failure| failure.into_error())
    }
}
