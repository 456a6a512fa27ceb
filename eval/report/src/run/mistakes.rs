//! Whether each model errs as often as its people, by Regan's statistics.

use maud::{Markup, html};
use playlike_eval::{Judgement, Row, Statistic};

use super::Sweep;
use crate::methods;
use crate::metric::{NO_FIGURE, fixed, grouped, signed};
use crate::page::Section;
use crate::table::{Table, line, stacked, text};

/// `None` unless the sweep had an engine's analysis.
pub fn section(sweep: &Sweep) -> Option<Section> {
    let tables = sweep.at_each_budget(|budget| table(&sweep.rows_at(budget)))?;
    let body = html! {
        p {
            "What each model's probabilities project for an engine's statistics, above what the players really did. A "
            "blunder loses 1.5 pawns or more, and the IPR is the rating that such play is worth, as a mean over players. "
            "Only the turns that Regan's rules keep are counted."
        }
        (tables)
        p.note {
            "A positive z means that the players did better than the model projects, so that the model errs too much. "
            "It is adjusted by Regan's factors. It judges the model, and says nothing of any player's honesty."
        }
    };
    Some(Section::new("mistakes", "Mistakes", body))
}

fn table(rows: &[&Row]) -> Option<Markup> {
    let judged = Vec::from_iter(rows.iter().filter_map(|row| Some((row.method, row.regan.as_ref()?))));
    let &(_, fullest) = judged.iter().max_by_key(|(_, judgement)| judgement.turns)?;
    let rating = |ipr: Option<f64>| text(ipr.map_or(NO_FIGURE.into(), |ipr| fixed(ipr, 0)));
    let projected = |Judgement { statistics, ipr, .. }: &Judgement| {
        let cells = statistics.iter().map(|(statistic, found)| {
            stacked(&statistic.show(found.projected), &format!("z {}", signed(found.z_adjusted.unwrap_or(f64::NAN), 1)))
        });
        Vec::from_iter(cells.chain([rating(*ipr)]))
    };
    let actual = fullest.statistics.iter().map(|(statistic, found)| text(statistic.show(found.actual)));
    let players = text(format!("the players, in {} turns", grouped(fullest.turns)));
    let table = Table {
        caption: None,
        header: line(text("method"), Statistic::JUDGED.map(text).into_iter().chain([text("IPR")])),
        lines: judged.iter().map(|&(method, judgement)| line(methods::label(method), projected(judgement))).collect(),
        footer: Some(line(players, actual.chain([rating(fullest.actual_ipr)]))),
    };
    Some(table.html())
}
