//! Each test player's results.

use maud::{Markup, html};
use playlike_eval::Method::{self, Maia1, OtherPlayer, Population};
use playlike_eval::{Difference, PlayerScores, paired_difference, paired_games};

use super::{CELLS, INTERVALS, Sweep};
use crate::methods::{featured, look};
use crate::metric::{Metric, counted};
use crate::page::Section;
use crate::plot::{Across, Guide, Marks, Plot, Point, Series};
use crate::table::{Table, difference_cell, line, metrics_cell, name, text};

pub fn section(sweep: &Sweep) -> Section {
    let body = sweep.at_each_budget(|budget| at(sweep, budget));
    let body = body.map(|body| html! { (body) p.note { (CELLS) " " (INTERVALS) } });
    Section::or_absent("players", "By player", body, "These results hold no scores by player.")
}

fn at(sweep: &Sweep, budget: usize) -> Option<Markup> {
    let has_budget = |player: &&PlayerScores| player.scores.keys().any(|&(own_budget, _)| own_budget == budget);
    let mut players = Vec::from_iter(sweep.results.scores.iter().filter(has_budget));
    players.sort_by_key(|player| player.rating);
    if players.is_empty() {
        return None;
    }
    let baseline = sweep.among(&[Population, Maia1, OtherPlayer]).first().copied();
    let pair = sweep.own.zip(baseline).map(<[Method; 2]>::from);
    let gains = Vec::from_iter(players.iter().map(|&player| paired_difference(&paired_games([player], budget, pair?))));
    let pair = pair.filter(|_| gains.iter().any(Option::is_some));

    let methods = featured(&sweep.methods);
    let gain_metrics = if pair.is_some() { &Metric::BOTH[..] } else { &[] };
    let gain_headings = gain_metrics.iter().map(|metric| text(metric.either("top-1 gain", "perplexity change")));
    let headings = methods.iter().map(text).chain(gain_headings);
    let lines = players.iter().zip(&gains).map(|(player, gain)| {
        let scores = methods.iter().map(|&method| player.scores.get(&(budget, method)));
        let cells = scores.map(|scores| metrics_cell(scores.map(|scores| scores.total().metrics())));
        let gain_cells = gain_metrics.iter().map(|&metric| difference_cell(gain.as_ref(), metric));
        line(html! { (name(&player.name)) small { "rated " (player.rating.0) } }, cells.chain(gain_cells))
    });
    let who = if sweep.results.simulated { "simulated player" } else { "player" };
    let table = Table { header: line(text(who), headings), lines: lines.collect(), ..Table::default() };

    Some(html! {
        @if let Some([own, baseline]) = pair {
            @let helped = gains.iter().flatten().filter(|gain| gain.perplexity.estimate < 0.0).count();
            p {
                code { (own) } " has a lower perplexity than " code { (baseline) } " for " (helped) " of "
                (counted(gains.iter().flatten().count(), who)) ". "
                "The plots and the last two columns are that difference."
            }
            div.columns { @for metric in Metric::BOTH { (plot(&players, &gains, own, metric).html()) } }
        }
        (table.html())
    })
}

fn plot(players: &[&PlayerScores], gains: &[Option<Difference>], own: Method, metric: Metric) -> Plot {
    let points = players
        .iter()
        .zip(gains)
        .filter_map(|(player, gain)| Some(Point::within(player.rating.0.into(), metric.interval(gain.as_ref()?))));
    let series = Series { look: look(own), marks: Marks::Markers, points: points.collect() };
    let title = metric.either("Top-1 gain, in points", "Perplexity change (below zero is better)");
    Plot { guide: Some(Guide::Zero), ..Plot::new(title, Across::Numbers("rating"), [series]) }
}
