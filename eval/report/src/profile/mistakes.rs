//! The costliest kinds of mistake, each with boards.

use std::ops::RangeInclusive;

use maud::{Markup, html};
use playlike_coach::{Example, MISTAKE, Mistake, Review, STRONGER};

use super::percent;
use crate::board::board;
use crate::metric::{counted, fixed};
use crate::page::absent;
use crate::table::name;

const RATINGS_TOLD_APART: RangeInclusive<u16> = 800..=2600;

pub fn body(Review { mistakes, rating, .. }: &Review) -> Markup {
    html! {
        p {
            "A mistake gives away " (percent(MISTAKE)) " of a point or more: about a pawn, in a level position. Each rate is set beside "
            "what a model expects, in the same positions, of peers rated " (rating.0) " and of players rated " (rating.0 + STRONGER) ". "
            "Evaluations are from White's side."
        }
        @if !RATINGS_TOLD_APART.contains(&rating.0) {
            p.warning { "The model hardly tells players of this rating from stronger ones, so their rates say little here, and so do the drills' odds." }
        }
        @if mistakes.own.is_empty() && !mistakes.usual.is_empty() {
            p { strong { "None of these is shown to be more common than at this rating. " } "They are where the points go." }
        }
        @for (mistake, number) in mistakes.own.iter().chain(&mistakes.usual).zip(1..) { (kind(mistake, number)) }
        @if mistakes.own.is_empty() && mistakes.usual.is_empty() { (absent("No kind of mistake recurs in these games.")) }
    }
}

fn kind(Mistake { kind, name, rate, cost, excess_cost, examples }: &Mistake, number: usize) -> Markup {
    let rates = [("this player", rate.rate), ("peers", rate.peers_rate), ("stronger", rate.stronger_rate)];
    let highest = rates.iter().map(|&(_, rate)| rate).fold(0.0, f64::max);
    html! {
        h3 { (number) ". " (name) }
        p {
            (kind.meaning()) " It happened " (counted(rate.count, "time")) ", and costs " (fixed(*cost, 1)) " points in 100 games. "
            @if rate.above_peers { strong { "That is more often than is usual at this rating. " } }
            @if rate.above_stronger {
                "Stronger players do it less often"
                @if *excess_cost >= 0.05 { ", and would save " (fixed(*excess_cost, 1)) " of those points" } "."
            } @else { "These games do not show that stronger players do it less." }
        }
        div.bars {
            span.label { "Times in 100 moves" }
            @for (who, rate) in rates {
                span { (who) } span.bar style={ "width:" (percent(rate / highest)) } {} span { (fixed(100.0 * rate, 2)) }
            }
        }
        div.columns.cards { @for each in examples { (example(each)) } }
    }
}

fn example(example: &Example) -> Markup {
    let Example { board: (position, played, best), .. } = example;
    html! {
        div.card {
            (board(position, &[(*best, "best"), (*played, "played")]))
            p { "Played: " span.played { (example.played) "?" } " (" (example.played_evaluation) ")" }
            p { "Better: " span.best { (example.best) } " (" (example.best_evaluation) ")" }
            p.note {
                "Against " (name(&example.opponent))
                @if let Some(link) = &example.link { " · " a href=(link) rel="noreferrer" { "the game" } }
            }
            code.fen { (example.fen) }
        }
    }
}
