//! Results by phase of the game.

use maud::{Markup, html};
use playlike_eval::{Phase, Row};

use super::{CELLS, Sweep};
use crate::methods;
use crate::metric::grouped;
use crate::page::Section;
use crate::table::{Table, line, metrics_cell, text};

pub fn section(sweep: &Sweep) -> Section {
    let body = sweep.at_each_budget(|budget| table(&sweep.rows_at(budget))).map(|tables| {
        html! {
            p {
                "An endgame has at most " (Phase::ENDGAME_PIECES) " queens, rooks, bishops and knights on the board. "
                "Otherwise the opening runs from ply 10 to ply " (Phase::OPENING_PLIES) ", and the rest is the middlegame. "
                "The first ten plies count in no total, unless the filter was opened. "
                (CELLS)
            }
            (tables)
        }
    });
    Section::or_absent("phases", "By phase", body, "These results hold no scores by phase.")
}

fn table(rows: &[&Row]) -> Option<Markup> {
    let cells = |row: &Row| Phase::ALL.map(|phase| metrics_cell(row.phases.get(&phase).copied()));
    let positions = Phase::ALL.map(|phase| rows.iter().filter_map(|row| Some(row.phases.get(&phase)?.positions)).max());
    let table = Table {
        caption: None,
        header: line(text("phase"), Phase::ALL.map(text)),
        lines: rows.iter().map(|row| line(methods::label(row.method), cells(row))).collect(),
        footer: Some(line(text("test positions"), positions.map(|count| text(grouped(count.unwrap_or(0)))))),
    };
    positions.iter().any(Option::is_some).then(|| table.html())
}
