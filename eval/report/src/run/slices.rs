//! The gains where the total hides them: in the first plies, from ply 30 on, and in time trouble.

use maud::{Markup, html};
use playlike_eval::{Method, Row, Slice, SliceRow};

use super::Sweep;
use crate::metric::{Metric, grouped};
use crate::page::Section;
use crate::table::{Line, Table, difference_cell, line, stacked, text};

pub fn section(sweep: &Sweep) -> Section {
    let body = sweep.at_each_budget(|budget| table(sweep, budget)).map(|tables| {
        html! {
            p {
                "Each line sets a method against the simplest one that could explain its gain there. The total leaves "
                "out the first ten plies and time trouble, unless the filter was opened."
            }
            (tables)
            p.note {
                "Brackets hold paired 95% intervals. One over games holds for these players. One over players also "
                "holds for others like them, and needs five at least. Bold: zero lies outside."
            }
        }
    });
    Section::or_absent("slices", "Where the gain lies", body, "These results hold no scores for parts of a game.")
}

fn title(slice: Slice) -> &'static str {
    match slice {
        Slice::FirstPlies => "The first ten plies",
        Slice::FromPly30 => "From ply 30 on",
        Slice::TimeTrouble => "Under 30 seconds on the clock",
    }
}

fn table(sweep: &Sweep, budget: usize) -> Option<Markup> {
    let mut lines: Vec<Line> = Vec::new();
    for slice in Slice::ALL {
        // What the clock adds is a matter of the population model.
        let method_against =
            |baseline| if baseline == Method::NoClock { Some(Method::StrengthInit) } else { sweep.own };
        let of_baseline = |&baseline: &Method| {
            let Row { method, slices, .. } = sweep.results.row(budget, method_against(baseline)?)?;
            let SliceRow { metrics, versus, versus_over_players } = slices.get(&slice)?;
            let (over_games, over_players) = (versus.get(&baseline)?, versus_over_players.get(&baseline));
            let cells = [
                difference_cell(Some(over_games), Metric::Top1),
                difference_cell(Some(over_games), Metric::Perplexity),
                difference_cell(over_players, Metric::Perplexity),
                text(grouped(metrics.positions)),
            ];
            Some(line(stacked(title(slice), &format!("{method} minus {baseline}")), cells))
        };
        lines.extend(slice.baselines().iter().filter_map(of_baseline));
    }
    let headings = ["top-1, in points", "perplexity, over games", "perplexity, over players", "positions"];
    (!lines.is_empty())
        .then(|| Table { header: line(text("moves"), headings.map(text)), lines, ..Table::default() }.html())
}
