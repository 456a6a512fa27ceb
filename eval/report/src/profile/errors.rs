//! Mistakes by phase and by the clock, and where the time goes.

use maud::{Markup, html};
use playlike_coach::{Breakdown, Errors, Rate, STRONGER, TimeUse};

use super::percent;
use crate::metric::{counted, fixed, grouped};
use crate::table::{Table, line, text};

pub fn by_situation(errors: &Breakdown) -> Markup {
    html! {
        p {
            "Mistakes in 100 moves, beside those expected of peers and of players " (STRONGER) " points stronger. "
            "A rate is bold if these games support that it is above the peers'."
        }
        div.columns { (rates("phase", &errors.by_phase, Some(&errors.all))) (rates("time left", &errors.by_time_left, None)) }
    }
}

fn rates(heading: &str, groups: &[Errors], all: Option<&Rate>) -> Markup {
    let row = |when: &str, rate: &Rate| {
        let own = html! { @if rate.above_peers { strong { (fixed(100.0 * rate.rate, 1)) } } @else { (fixed(100.0 * rate.rate, 1)) } };
        let [peers, stronger] = [rate.peers_rate, rate.stronger_rate].map(|rate| text(fixed(100.0 * rate, 1)));
        line(text(when), [text(grouped(rate.moves)), own, peers, stronger])
    };
    let table = Table {
        header: line(text(heading), ["moves", "player", "peers", "stronger"].map(text)),
        lines: groups.iter().map(|Errors { when, rate }| row(when, rate)).collect(),
        footer: all.map(|all| row("all", all)),
        caption: None,
    };
    html! { @if !groups.is_empty() { (table.html()) } }
}

pub fn time(time: &TimeUse, errors: &Breakdown) -> Markup {
    let lines =
        time.phases.iter().map(|it| line(text(it.phase), [fixed(it.median_seconds, 1), percent(it.share)].map(text)));
    let header = line(text("phase"), ["seconds for a typical move", "share of their time"].map(text));
    html! {
        p {
            "Of " (counted(time.games, "game")) " with clocks, " (grouped(time.games_in_time_trouble)) " got into time trouble: "
            "under 30 seconds, and under a fifth of the starting time."
            @if let (Some(short), Some(others)) = (time.score_in_time_trouble, time.score_otherwise) {
                " They score " (percent(short)) " in those, and " (percent(others)) " in the others."
            }
        }
        div.columns {
            (Table { header, lines: lines.collect(), ..Table::default() }.html())
            (rates("mistakes in 100 moves, by time taken", &errors.by_time_taken, None))
        }
        p.note { "People think longest where it is hardest, so long thinks go with more mistakes for nearly everyone." }
    }
}
