//! A diagnostic's curves, as a plot with its table folded under it.

use maud::{Markup, html};
use playlike_regan::diagnostics::{self, Curve, Estimate, Figure};

use crate::metric::{NO_FIGURE, fixed, grouped};
use crate::page::collapsed;
use crate::plot::{Across, Look, Marks, Plot, Point, Series, Shape, legend};
use crate::table::{Table, line, stacked, text};

/// From Okabe and Ito's palette.
const LOOKS: [Look; 5] = [
    Look::solid(0x0072B2, Shape::Circle),
    Look::solid(0xD55E00, Shape::Square),
    Look::solid(0x009E73, Shape::Triangle),
    Look::solid(0xCC79A7, Shape::Diamond),
    Look::solid(0x000000, Shape::Circle),
];
/// A mean of fewer turns is left to the table, since its whisker would set the plot's scale.
const FEWEST_TURNS_PLOTTED: usize = 10;
/// More markers than this hide their line.
const MOST_MARKERS: usize = 45;

pub fn html(figure: &Figure) -> Markup {
    if figure.look == diagnostics::Look::Table {
        return html! { figure { figcaption { (figure.title) } (table(figure)) } };
    }
    let curves = || figure.curves.iter().zip(LOOKS.into_iter().cycle());
    let series = |(curve, look): (&Curve, Look)| {
        let marks = match figure.look {
            diagnostics::Look::Points => Marks::Markers,
            _ if curve.points.len() > MOST_MARKERS => Marks::Line,
            _ => Marks::LineAndMarkers,
        };
        let point = |&(x, Estimate { value, error, count }): &(f64, Estimate)| {
            let whisker = error.map(|error| [value - error, value + error]);
            count.is_none_or(|count| count >= FEWEST_TURNS_PLOTTED).then_some(Point { x, y: value, whisker })
        };
        Series { look, marks, points: curve.points.iter().filter_map(point).collect() }
    };
    let across = match figure.categories.is_empty() {
        true => Across::Numbers(figure.across),
        false => Across::Categories(figure.across.into(), figure.categories.clone()),
    };
    html! {
        div {
            (Plot::new(&figure.title, across, curves().map(series)).html())
            @if figure.curves.len() > 1 { (legend(curves().map(|(curve, look)| look.beside(&curve.name)))) }
            (collapsed("The table", table(figure)))
        }
    }
}

fn table(figure: &Figure) -> Markup {
    let mut places = Vec::from_iter(figure.curves.iter().flat_map(|curve| &curve.points).map(|&(place, _)| place));
    places.sort_by(f64::total_cmp);
    places.dedup();
    let cell = |estimate: Option<Estimate>| {
        let Some(Estimate { value, error, count }) = estimate else { return text(NO_FIGURE) };
        let error = error.map(|error| format!("± {}", fixed(error, figure.digits)));
        let below = Vec::from_iter(error.into_iter().chain(count.map(|count| format!("n = {}", grouped(count)))));
        stacked(&fixed(value, figure.digits), &below.join(", "))
    };
    let row = |&place: &f64| {
        let number = || fixed(place, 3).trim_end_matches('0').trim_end_matches('.').into();
        let heading = figure.categories.get(place as usize).cloned().unwrap_or_else(number);
        line(text(heading), figure.curves.iter().map(|curve| cell(curve.at(place))))
    };
    let header = line(text(figure.across), figure.curves.iter().map(|curve| text(&curve.name)));
    Table { header, lines: places.iter().map(row).collect(), ..Table::default() }.html()
}
