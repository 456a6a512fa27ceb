//! Tables, and the cells that they are made of.

use maud::{Markup, html};
use playlike_eval::{Difference, Interval, Metrics};

use crate::metric::{Metric, NO_FIGURE, bounds, fixed, percent, signed};

/// The first cell of a line is its heading. With no other cell, it heads the lines below.
pub type Line = Vec<Markup>;

#[derive(Default)]
pub struct Table {
    pub caption: Option<String>,
    pub header: Line,
    pub lines: Vec<Line>,
    pub footer: Option<Line>,
}

impl Table {
    pub fn html(&self) -> Markup {
        let row = |line: &Line| {
            html! {
                tr { @for (place, cell) in line.iter().enumerate() {
                    @if line.len() == 1 { th colspan=(self.header.len()) { (cell) } }
                    @else if place == 0 { th scope="row" { (cell) } }
                    @else { td { (cell) } }
                } }
            }
        };
        html! {
            div.scroll { table {
                @if let Some(caption) = &self.caption { caption { (caption) } }
                thead { tr { @for cell in &self.header { th scope="col" { (cell) } } } }
                tbody { @for line in &self.lines { (row(line)) } }
                @if let Some(footer) = &self.footer { tfoot { (row(footer)) } }
            } }
        }
    }
}

pub fn line(heading: Markup, cells: impl IntoIterator<Item = Markup>) -> Line {
    [heading].into_iter().chain(cells).collect()
}

pub fn text(text: impl ToString) -> Markup {
    html! { (text.to_string()) }
}

/// A user's text, which may be of any length and have no spaces.
pub fn name(name: &str) -> Markup {
    html! { bdi.name { (name) } }
}

pub fn stacked(above: &str, below: &str) -> Markup {
    html! { (above) small { (below) } }
}

pub fn metrics_cell(metrics: Option<Metrics>) -> Markup {
    let Some(Metrics { top1, perplexity, .. }) = metrics else { return text(NO_FIGURE) };
    stacked(&percent(top1), &fixed(perplexity, Metric::Perplexity.digits()))
}

pub fn excludes_zero(interval: Interval) -> bool {
    interval.estimate.is_finite() && (interval.low > 0.0 || interval.high < 0.0)
}

pub fn difference_cell(difference: Option<&Difference>, metric: Metric) -> Markup {
    interval_cell(difference.map(|difference| metric.interval(difference)), metric.digits())
}

/// Bold where the interval excludes zero.
pub fn interval_cell(interval: Option<Interval>, digits: usize) -> Markup {
    let Some(interval) = interval else { return text(NO_FIGURE) };
    let estimate = signed(interval.estimate, digits);
    html! {
        @if excludes_zero(interval) { strong { (estimate) } } @else { (estimate) }
        small { (bounds(interval, digits)) }
    }
}
