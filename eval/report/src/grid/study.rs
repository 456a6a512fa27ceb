//! The effect of one config key: the paper's Figure 5.

use std::collections::BTreeSet;

use maud::{Markup, html};
use playlike_eval::{GridResults, GridRow};
use serde_json::Value;

use super::{Values, distinct, settings, shown};
use crate::methods::{featured, legend_of, look};
use crate::metric::Metric;
use crate::page::{Section, absent, budget_heading, first_open};
use crate::paper;
use crate::plot::{Across, Look, Marks, Plot, Point, Series, Shape};

const MATCHER: Look = Look::solid(0x243B53, Shape::Square);

fn in_the_paper(key: &str) -> Option<&'static str> {
    match key {
        "prototypes.ratings" => Some(
            "Prototypes spread evenly over all ratings gave the best accuracy and perplexity. Taking them only from \
             weak, middling or strong players did worse on both (Figure 5, a and b).",
        ),
        "prototypes.per_bin" => Some(
            "From 10 to 150 prototypes a bin, the matcher grew steadily less accurate; at 100 a bin it was right 89% \
             of the time from 800 positions. Moves were predicted best at a compromise: enough prototypes to cover \
             the ways people play, and few enough to tell apart (Figure 5, c and d).",
        ),
        _ => None,
    }
}

/// Plots for each budget and each choice of the other keys, since a mean over those would hide how they interact.
pub fn section(grid: &GridResults, key: &str, number: usize) -> Section {
    let slice_of = |row: &GridRow| {
        let others = row.values.iter().filter(|(other, _)| *other != key);
        (row.budget, Values::from_iter(others.map(|(other, value)| (other.clone(), value.clone()))))
    };
    let sliced = Vec::from_iter(grid.rows.iter().map(|row| (slice_of(row), row)));
    let mut slices = distinct(sliced.iter().map(|(slice, _)| slice));
    slices.sort_by_key(|(budget, _)| budget);

    let parts = slices.into_iter().map(|slice @ (budget, others)| {
        let rows = sliced.iter().filter(|(own, _)| own == slice).map(|&(_, row)| row);
        let heading = [vec![budget_heading(*budget)], settings(others)].concat();
        (heading.join(", "), Study::new(key, rows.collect()).html())
    });
    let has_spread = grid.rows.iter().any(|row| row.seeds > 1);
    let body = html! {
        p {
            @if has_spread { "Points are means over seeds, and whiskers reach one standard deviation either way." }
            @else { "Each point is of one seed, so nothing here shows how much of a difference is chance." }
        }
        (first_open(parts).unwrap_or_else(|| absent("No test player was scored.")))
        @if let Some(words) = in_the_paper(key) { (paper::finding(words)) }
    };
    Section::new(&format!("key-{number}"), key, body)
}

/// Rows that differ only in their method and in the value of `key`.
struct Study<'a> {
    key: &'a str,
    rows: Vec<&'a GridRow>,
    values: Vec<&'a Value>,
    /// Only numbers have an order for a line to follow.
    marks: Marks,
}

impl<'a> Study<'a> {
    fn new(key: &'a str, rows: Vec<&'a GridRow>) -> Self {
        let mut values = distinct(rows.iter().filter_map(|row| row.values.get(key)));
        let are_numbers = values.iter().all(|value| value.is_number());
        if are_numbers {
            values.sort_by(|a, b| a.as_f64().unwrap_or(0.0).total_cmp(&b.as_f64().unwrap_or(0.0)));
        }
        Self { key, rows, values, marks: if are_numbers { Marks::LineAndMarkers } else { Marks::Markers } }
    }

    fn html(&self) -> Markup {
        let methods = featured(&BTreeSet::from_iter(self.rows.iter().map(|row| row.method)));
        let across = Across::Categories(self.key.into(), self.values.iter().map(|value| shown(value)).collect());
        let of_moves = Metric::BOTH.map(|metric| {
            let series = methods.iter().map(|&method| {
                self.series(look(method), metric, |row| {
                    let figures = metric.either((row.top1, row.top1_sd), (row.perplexity, row.perplexity_sd));
                    (row.method == method).then_some(figures)
                })
            });
            Plot::new(metric.title(), across.clone(), series)
        });
        let matcher = self.series(MATCHER, Metric::Top1, |row| Some((row.matcher_top1?, row.matcher_top1_sd)));
        let matcher = (!matcher.points.is_empty()).then(|| Plot::new("Matcher accuracy, %", across, [matcher]));
        html! {
            (legend_of(&methods))
            div.columns.narrow { @for plot in of_moves.into_iter().chain(matcher) { (plot.html()) } }
        }
    }

    /// `figures` gives a mean and its standard deviation, for the rows that belong to the series.
    fn series(&self, look: Look, metric: Metric, figures: impl Fn(&GridRow) -> Option<(f64, Option<f64>)>) -> Series {
        let points = self.values.iter().enumerate().filter_map(|(place, &value)| {
            let mut rows = self.rows.iter().filter(|row| row.values.get(self.key) == Some(value));
            let (mean, deviation) = rows.find_map(|row| figures(row))?;
            let whisker = deviation.map(|deviation| [mean - deviation, mean + deviation].map(|end| metric.shown(end)));
            Some(Point { x: place as f64, y: metric.shown(mean), whisker })
        });
        Series { look, marks: self.marks, points: points.collect() }
    }
}
