//! How well the enriched model knows the players that it was trained on: the paper's Figure 3.

use maud::html;
use playlike_eval::{Results, Row};

use super::{CELLS, LEVELS, by_level, level_names, levels_of};
use crate::methods::{legend_of, look};
use crate::metric::{Metric, percent};
use crate::page::{Section, absent};
use crate::paper;
use crate::plot::{Across, Marks, Plot, Point, Series};

const IN_THE_PAPER: &str = "On its prototypes, with up to 100,000 positions of each, the enriched model is ahead of \
    Maia-1 and of Maia-2 in both accuracy and perplexity (Figure 3).";

pub fn section(results: &Results) -> Section {
    let rows = Vec::from_iter(&results.prototypes);
    let body = html! {
        @if rows.is_empty() { (absent("The prototype players were not scored.")) } @else {
            p {
                "The prototypes, on their validation games. Here " code { "prototype" } " is the enriched model with "
                "each one's own embedding. " (LEVELS)
            }
            (legend_of(&Vec::from_iter(rows.iter().map(|row| row.method))))
            div.columns { @for metric in Metric::BOTH { (plot(&rows, metric).html()) } }
            (by_level(&rows).html())
            p.note { (CELLS) }
            (paper::finding(IN_THE_PAPER))
        }
        @if let Some(top1) = results.matcher_top1 {
            p { "The matcher names the right prototype " strong { (percent(top1)) } " of the time." }
        }
        @if let Some((found, likelihood)) = results.identification.and_then(|found| Some((found, found.likelihood?))) {
            p {
                "From about " (found.mean_positions.round()) " validation positions each, the likelihood under each "
                "embedding names the right one of " (found.prototypes) " prototypes " strong { (percent(likelihood)) } " of the time"
                @if let Some(network) = found.network { ", and the matcher " (percent(network)) } "."
            }
        }
    };
    Section::new("prototypes", "Prototype players", body)
}

fn plot(rows: &[&Row], metric: Metric) -> Plot {
    let series = |row: &&Row| {
        let levels = levels_of(row).into_iter().enumerate();
        let points = levels.filter_map(|(place, level)| Some(Point::at(place as f64, metric.of(level?.1))));
        Series { look: look(row.method), marks: Marks::Markers, points: points.collect() }
    };
    Plot::new(metric.title(), Across::Categories("level".into(), level_names()), rows.iter().map(series))
}
