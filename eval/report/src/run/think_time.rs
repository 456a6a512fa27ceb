//! How well think times and results are predicted.

use maud::{Markup, html};
use playlike_eval::Row;

use super::Sweep;
use crate::methods;
use crate::metric::{NO_FIGURE, fixed, grouped};
use crate::page::Section;
use crate::table::{Table, line, text};

/// `None` if no method predicts either.
pub fn section(sweep: &Sweep) -> Option<Section> {
    let tables = sweep.at_each_budget(|budget| table(&sweep.rows_at(budget)))?;
    let body = html! {
        p {
            "The correlation is between the expected and the real log(1 + seconds) of the timed moves, given the move "
            "played. Only the methods with a memory know the player's pace. The last column is the cross-entropy of "
            "the game's result, for which a guess among win, draw and loss scores 1.099."
        }
        (tables)
    };
    Some(Section::new("think-time", "Think time and result", body))
}

fn table(rows: &[&Row]) -> Option<Markup> {
    let figure = |value: Option<f64>| text(value.map_or(NO_FIGURE.into(), |value| fixed(value, 3)));
    let of_row = |&&Row { method, think_time, result_cross_entropy, .. }: &&Row| {
        let cells = [
            figure(think_time.and_then(|each| each.correlation)),
            figure(think_time.map(|each| each.cross_entropy)),
            text(grouped(think_time.map_or(0, |each| each.moves))),
            figure(result_cross_entropy),
        ];
        (think_time.is_some() || result_cross_entropy.is_some()).then(|| line(methods::label(method), cells))
    };
    let lines = Vec::from_iter(rows.iter().filter_map(of_row));
    let headings = ["time: correlation", "time: cross-entropy", "timed moves", "result: cross-entropy"];
    (!lines.is_empty())
        .then(|| Table { header: line(text("method"), headings.map(text)), lines, ..Table::default() }.html())
}
