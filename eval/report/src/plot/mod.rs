//! Plots as inline SVG. Titles and legends are HTML, so that they wrap on a narrow screen.

mod axis;
mod draw;
mod look;

pub use look::{Look, Shape, legend};
use maud::{Markup, PreEscaped, html};
use playlike_eval::Interval;

/// Larger values come only from broken runs, and would overflow the arithmetic of ticks.
const LARGEST_VALUE: f64 = 1e15;

/// What the horizontal axis is.
#[derive(Clone)]
pub enum Across {
    Numbers(&'static str),
    /// A title, and the names of the places 0, 1, 2 and so on.
    Categories(String, Vec<String>),
    /// Neither axis means anything, and neither is drawn.
    Map,
}

pub struct Plot {
    pub title: String,
    pub across: Across,
    pub series: Vec<Series>,
    pub guide: Option<Guide>,
    pub labels: Vec<(Point, String)>,
}

#[derive(Clone, Copy)]
pub enum Guide {
    Zero,
    /// Where both axes agree, from 0 to 100.
    Diagonal,
}

pub struct Series {
    pub look: Look,
    pub marks: Marks,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Marks {
    Line,
    LineAndMarkers,
    Markers,
    /// Small and pale, for a crowd.
    Specks,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub whisker: Option<[f64; 2]>,
}

impl Point {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, whisker: None }
    }

    pub fn within(x: f64, Interval { estimate, low, high }: Interval) -> Self {
        Self { x, y: estimate, whisker: Some([low, high]) }
    }
}

impl Plot {
    pub fn new(title: &str, across: Across, series: impl IntoIterator<Item = Series>) -> Self {
        Self { title: title.into(), across, series: series.into_iter().collect(), guide: None, labels: Vec::new() }
    }

    pub fn html(mut self) -> Markup {
        self.drop_what_cannot_be_drawn();
        self.set_series_side_by_side();
        let svg = (!self.series.is_empty()).then(|| draw::svg(&self));
        html! {
            figure.wide[matches!(self.across, Across::Map)] {
                figcaption { (self.title) }
                // plotters escapes the text that it writes.
                @if let Some(svg) = svg { (PreEscaped(svg)) } @else { p.absent { "There is nothing to plot." } }
            }
        }
    }

    fn drop_what_cannot_be_drawn(&mut self) {
        let is_drawable = |values: &[f64; 2]| values.iter().all(|value| value.abs() < LARGEST_VALUE);
        for series in &mut self.series {
            series.points.retain(|point| is_drawable(&[point.x, point.y]));
            series.points.iter_mut().for_each(|point| point.whisker = point.whisker.filter(is_drawable));
        }
        self.series.retain(|series| !series.points.is_empty());
    }

    /// In a category, whiskers would otherwise hide each other.
    fn set_series_side_by_side(&mut self) {
        if let Across::Categories(..) = self.across {
            let count = self.series.len() as f64;
            let step = (0.6 / count).min(0.08);
            for (place, series) in self.series.iter_mut().enumerate() {
                series.points.iter_mut().for_each(|point| point.x += step * (place as f64 - (count - 1.0) / 2.0));
            }
        }
    }
}
