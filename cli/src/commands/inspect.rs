use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use playlike_chess::RatingBin;
use playlike_core::progress::Progress;
use playlike_core::text::printable;
use playlike_data::Overview;
use serde_json::{Value, json};

use super::Output;
use crate::games::GamesOptions;
use crate::skips;
use crate::tables::table;

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    games: GamesOptions,
    /// How many of the most frequent players to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
}

impl Inspect {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let overview = Overview::of(&self.games.open(progress)?, self.top, progress)?;
        Output::new(as_json(&overview), as_text(&overview))
    }
}

/// As PGN writes it.
fn date(digits: u32) -> String {
    format!("{:04}.{:02}.{:02}", digits / 10_000, digits / 100 % 100, digits % 100).replace(".00", ".??")
}

fn speeds(Overview { summary, .. }: &Overview) -> Vec<(String, u64)> {
    let known = &summary.profile.speeds;
    let unknown = summary.games_kept.saturating_sub(known.values().sum());
    let speeds = known.iter().map(|(speed, &games)| (speed.to_string(), games));
    speeds.chain((unknown > 0).then(|| ("unknown".into(), unknown))).collect()
}

/// Each with its sides and its players.
fn bins(overview: &Overview) -> impl Iterator<Item = (RatingBin, u64, u64)> {
    let sides = overview.summary.profile.rating_bins;
    RatingBin::all().map(move |bin| (bin, sides[bin.index()], overview.players_by_bin[bin.index()]))
}

fn as_json(overview: &Overview) -> Value {
    let profile = &overview.summary.profile;
    let bin = |(bin, sides, players): (RatingBin, u64, u64)| json!({ "bin": bin.to_string(), "sides": sides, "players": players });
    let mut all = skips::json(&overview.summary);
    all["dates"] = json!({ "first": profile.first_date.map(date), "last": profile.last_date.map(date), "undated": profile.undated });
    all["with_clocks"] = json!(profile.with_clocks);
    all["speeds"] = Value::from_iter(speeds(overview));
    all["sites"] = json!(profile.sites);
    all["rating_bins"] = Value::from_iter(bins(overview).map(bin));
    all["players"] = json!(overview.players);
    all["top_players"] = json!(overview.top_players);
    all["budgets"] = json!(overview.budgets);
    all
}

fn as_text(overview: &Overview) -> String {
    let (summary, profile) = (&overview.summary, &overview.summary.profile);
    let count = |count: u64| HumanCount(count).to_string();
    let list = |counts: Vec<(String, u64)>| {
        Vec::from_iter(counts.into_iter().map(|(name, games)| format!("{name} {}", count(games)))).join(", ")
    };
    let span =
        profile.first_date.zip(profile.last_date).map(|(first, last)| format!("{} to {}", date(first), date(last)));
    let undated = (profile.undated > 0).then(|| format!("{} undated", count(profile.undated)));
    let facts = [
        (
            "games",
            format!(
                "{} kept of {}, {} with clocks",
                count(summary.games_kept),
                count(summary.games_read),
                count(profile.with_clocks)
            ),
        ),
        ("positions", count(summary.positions)),
        ("players", count(overview.players)),
        ("dates", Vec::from_iter(span.into_iter().chain(undated)).join(", ")),
        ("speeds", list(speeds(overview))),
        ("sites", list(profile.sites.iter().map(|(site, &games)| (site.to_string(), games)).collect())),
    ];
    let share = |sides: u64| format!("{:.1}%", 50.0 * sides as f64 / summary.games_kept as f64);
    let bins = bins(overview).map(|(bin, sides, players)| vec![bin.to_string(), share(sides), count(players)]);
    let players = overview.top_players.iter().map(|player| {
        vec![printable(&player.name), count(player.games), count(player.positions), player.rating.0.to_string()]
    });
    let budgets =
        overview.budgets.iter().map(|budget| [budget.positions, budget.players, budget.test_players].map(count).into());
    let with_test = format!("and {} more to test on", count(Overview::TEST_POSITIONS));
    let parts = [
        facts.map(|(name, value)| format!("{name:<10} {value}\n")).concat(),
        table(["rating", "share of games", "players"], bins),
        table(["player", "games", "positions", "rating"], players),
        table(["budget", "players who have it", &with_test], budgets),
        skips::text(summary),
    ];
    parts.map(|part| part.trim_end().to_string()).join("\n\n")
}
