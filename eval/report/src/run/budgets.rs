//! Accuracy and perplexity against the number of positions adapted on.

use maud::{Markup, html};
use playlike_eval::{Intervals, Method, Row};

use super::Sweep;
use crate::methods::{featured, legend_of, look};
use crate::metric::{Metric, counted, grouped};
use crate::page::Section;
use crate::plot::{Across, Guide, Marks, Plot, Point, Series};

pub fn section(sweep: &Sweep) -> Section {
    Section::or_absent("budgets", "By budget", body(sweep), "There are no scores of players who have every budget.")
}

fn body(sweep: &Sweep) -> Option<Markup> {
    let rows = &sweep.results.rows;
    let players = rows.iter().filter_map(|row| Some(row.common_intervals.and(row.common)?.players)).max()?;
    let featured = featured(&sweep.methods);
    let level = |metric: Metric| plot(sweep, metric.title(), &featured, metric, |row| row.common_intervals);

    let gain_of = |row: &Row| row.common_versus.get(&Method::Population).copied();
    // Maia-1 is not adapted, and its distance from the population model would flatten the rest.
    let has_gain = |&method: &Method| {
        !matches!(method, Method::Maia1 | Method::Maia3)
            && rows.iter().any(|row| row.method == method && gain_of(row).is_some())
    };
    let adapted = Vec::from_iter(sweep.methods.iter().copied().filter(has_gain));
    let gain = |metric: Metric| {
        let title = metric.either("Top-1 minus population, in points", "Perplexity minus population");
        Plot { guide: Some(Guide::Zero), ..plot(sweep, title, &adapted, metric, gain_of) }
    };
    Some(html! {
        p {
            "Over the " (counted(players, "player")) " with enough games for every budget, so that each point of a "
            "line is of the same moves. Whiskers are 95% intervals from a bootstrap over games."
        }
        (legend_of(&featured))
        div.columns { @for metric in Metric::BOTH { (level(metric).html()) } }
        @if !adapted.is_empty() {
            h3 { "Against the population model" }
            p { "Some games are harder to predict than others. Pairing cancels that, so judge differences here." }
            (legend_of(&adapted))
            div.columns { @for metric in Metric::BOTH { (gain(metric).html()) } }
        }
    })
}

fn plot(
    sweep: &Sweep,
    title: &str,
    methods: &[Method],
    metric: Metric,
    intervals: fn(&Row) -> Option<Intervals>,
) -> Plot {
    let series = |&method: &Method| {
        let points = sweep.budgets.iter().enumerate().filter_map(|(place, &budget)| {
            let intervals = intervals(sweep.results.row(budget, method)?)?;
            Some(Point::within(place as f64, metric.interval(&intervals)))
        });
        Series { look: look(method), marks: Marks::LineAndMarkers, points: points.collect() }
    };
    let across = Across::Categories("positions adapted on".into(), sweep.budgets.iter().map(grouped).collect());
    Plot::new(title, across, methods.iter().map(series))
}
