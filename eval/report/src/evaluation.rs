//! The page of `eval`: one predictor on some games, perhaps beside a baseline.

use std::collections::BTreeMap;

use maud::{Markup, html};
use playlike_eval::{Evaluated, Metrics, Scored};

use crate::metric::{Metric, counted, fixed, grouped};
use crate::page::{Section, page};
use crate::plot::{Look, Shape, legend};
use crate::run::{CELLS, INTERVALS, LEVELS, calibration};
use crate::table::{Table, difference_cell, line, metrics_cell, name, stacked, text};

const LOOKS: [Look; 2] =
    [Look::solid(0xCC3311, Shape::Circle), Look { colour: 0x808080, shape: Shape::Square, dashed: true }];

type Contestant<'a> = (&'a str, &'a Scored, Look);

/// `names` are the predictor's and the baseline's.
pub fn evaluation_report(names: [&str; 2], found: &Evaluated) -> String {
    let scored = [&found.own].into_iter().chain(&found.baseline);
    let all = Vec::from_iter(scored.zip(names).zip(LOOKS).map(|((scored, name), look)| (name, scored, look)));
    fn named<K: ToString>(parts: &BTreeMap<K, Metrics>) -> Vec<(String, Metrics)> {
        parts.iter().map(|(key, metrics)| (key.to_string(), *metrics)).collect()
    }
    let players = |scored: &Scored| {
        Vec::from_iter(scored.players.iter().map(|each| (format!("{} ({})", each.name, each.rating.0), each.metrics)))
    };
    let parts = html! {
        p { (CELLS) " " (LEVELS) }
        (by_part("phase", &all, |scored| named(&scored.phases)))
        (by_part("level", &all, |scored| named(&scored.categories)))
        (by_part("slice", &all, |scored| named(&scored.slices)))
    };
    let curves = all.iter().map(|&(_, scored, look)| (look, scored.calibration));
    let calibration = html! {
        p { "On the diagonal, the likeliest move is played as often as its probability says. Below it, the model is too sure." }
        (legend(all.iter().map(|(name, _, look)| look.beside(name))))
        div.columns { (calibration::plot(curves).html()) }
    };
    let sections = [
        Section::new("summary", "Summary", summary(&all, found)),
        Section::new("parts", "By phase and level", parts),
        Section::new("players", "By player", html! { p { (CELLS) } (by_part("player (rating)", &all, players)) }),
        Section::new("calibration", "Calibration", calibration),
    ];
    let facts = [counted(found.own.metrics.positions as usize, "position"), counted(found.own.games, "game")];
    page("evaluation", names[0], &facts, false, &sections)
}

fn summary(all: &[Contestant], found: &Evaluated) -> Markup {
    let cell = |scored: &Scored, metric: Metric| {
        let ends = scored.intervals.map(|intervals| metric.interval(&intervals)).map(|each| [each.low, each.high]);
        let range = ends.map(|ends| ends.map(|end| fixed(end, metric.digits())).join(" to "));
        stacked(&fixed(metric.of(scored.metrics), metric.digits()), &range.unwrap_or_default())
    };
    let own = all.iter().map(|(title, scored, _)| line(name(title), Metric::BOTH.map(|metric| cell(scored, metric))));
    let differences = [("difference", found.versus), ("the same, resampling players", found.versus_over_players)];
    let differences =
        differences.into_iter().filter(|(_, difference)| difference.is_some()).map(|(title, difference)| {
            line(text(title), Metric::BOTH.map(|metric| difference_cell(difference.as_ref(), metric)))
        });
    let header = line(text("model"), Metric::BOTH.map(|metric| text(metric.title())));
    html! {
        (Table { header, lines: own.chain(differences).collect(), ..Table::default() }.html())
        p.note { "Under each figure is its 95% interval. " @if found.versus.is_some() { (INTERVALS) } }
    }
}

/// All have scored the same moves, and so have the same parts in the same order.
fn by_part(kind: &str, all: &[Contestant], parts: impl Fn(&Scored) -> Vec<(String, Metrics)>) -> Markup {
    let columns = Vec::from_iter(all.iter().map(|(_, scored, _)| parts(scored)));
    let lines = columns[0].iter().enumerate().map(|(place, (part, metrics))| {
        let cells = columns.iter().map(|column| metrics_cell(Some(column[place].1)));
        line(name(part), [text(grouped(metrics.positions))].into_iter().chain(cells))
    });
    let header = [kind, "positions"].map(text).into_iter().chain(all.iter().map(|(title, ..)| name(title))).collect();
    html! { @if !columns[0].is_empty() { (Table { header, lines: lines.collect(), ..Table::default() }.html()) } }
}
