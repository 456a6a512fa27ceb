//! The pages of Regan's diagnostics and of a screening.

mod figure;

use maud::{Markup, html};
use playlike_regan::analysis::Settings;
use playlike_regan::diagnostics::{Diagnosis, Diagnostic, Example};
use playlike_regan::{CAUTION, Outlier};

use crate::board::board;
use crate::metric::{counted, fixed, grouped, percent};
use crate::page::{Section, collapsed, page};
use crate::table::{Table, line, name, text};

pub fn diagnosis_report(title: &str, analysis: &Settings, diagnosis: &Diagnosis) -> String {
    let Diagnosis { games, turns, players, example, diagnostics, bands } = diagnosis;
    let introduction = html! {
        p {
            "Kenneth Regan's findings come from tournament games, and from deeper searches by other engines. They stand "
            "beside these to be compared in kind, not in size. Whiskers and ± are one standard error, with turns taken "
            "as independent."
        }
        p.note { (CAUTION) }
    };
    let section = |(place, diagnostic): (usize, &Diagnostic)| {
        let of_bands =
            bands.iter().filter_map(|(band, all)| Some((band, all.iter().find(|its| its.id == diagnostic.id)?)));
        let body = html! {
            p { (diagnostic.definition) }
            div.columns {
                div.card { h3 { "These games" } p { (diagnostic.ours) } }
                div.card { h3 { "Regan" } p { (diagnostic.regan) } }
            }
            (figures(diagnostic, (place == 0).then_some(example)))
            @for (band, its) in of_bands { (collapsed(band, html! { p { (its.ours) } (figures(its, None)) })) }
        };
        Section::new(diagnostic.id, diagnostic.title, body)
    };
    let sections = [Section::new("reading", "Reading this page", introduction)];
    let sections = Vec::from_iter(sections.into_iter().chain(diagnostics.iter().enumerate().map(section)));
    let facts = [counted(*turns, "turn"), counted(*games, "game"), counted(*players, "player"), analysis.to_string()];
    page("Regan's diagnostics", title, &facts, false, &sections)
}

fn figures(diagnostic: &Diagnostic, example: Option<&Example>) -> Markup {
    html! {
        div.columns {
            @if let Some(Example { position, played, best }) = example {
                div {
                    (board(position, &[(*best, "own"), (*played, "usual")]))
                    p.note { span.own { "Blue" } " is the engine's first move, and " span.usual { "orange" } " the one played." }
                }
            }
            @for each in diagnostic.figures.iter().filter(|each| !each.curves.is_empty()) { (figure::html(each)) }
        }
    }
}

pub fn screening_report(title: &str, analysis: &Settings, players: &[Outlier]) -> String {
    let row = |&Outlier { name: ref who, rating, games, turns, mm, asd, roi }: &Outlier| {
        line(
            name(who),
            [fixed(roi, 1), percent(mm), fixed(asd, 4), fixed(rating, 0), grouped(games), grouped(turns)].map(text),
        )
    };
    let header =
        line(text("player"), ["index", "move match", "scaled difference", "rating", "games", "turns"].map(text));
    let table = Table { header, lines: players.iter().map(row).collect(), ..Table::default() };
    let body = html! { p { (Outlier::MEANING) } p { strong { (CAUTION) } } (table.html()) };
    let facts = [counted(players.len(), "player"), analysis.to_string()];
    page("screening", title, &facts, false, &[Section::new("players", "Raw Outlier Index", body)])
}
