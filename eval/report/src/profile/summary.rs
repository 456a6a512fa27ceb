//! The few sentences that a coach reads first.

use maud::{Markup, html};
use playlike_coach::{Errors, Review, Side};

use super::percent;
use crate::metric::{counted, fixed};

/// Fewer seldom show a kind of mistake to be more than chance.
const ENOUGH_GAMES: usize = 50;

pub fn body(review: &Review) -> Markup {
    let Review { games, repertoire, mistakes, errors, time, strength, .. } = review;
    let standing_out = [&errors.by_phase, &errors.by_time_left].map(|groups| {
        Vec::from_iter(groups.iter().filter(|group| group.rate.above_peers).map(|&Errors { when, .. }| when))
    });
    html! {
        @if *games < ENOUGH_GAMES {
            p.warning { strong { "Too few games. " } "From " (counted(*games, "game")) ", only a glaring habit can be told from chance. Bring " (ENOUGH_GAMES) " or more." }
        }
        @if review.engine.is_none() {
            p.warning {
                strong { "Made without an engine. " }
                "A short search finds hanging pieces, captures, forks and quick mates. This page lacks positional mistakes, "
                "deeper tactics and a rating of the moves, and its evaluations count little but material. "
                "For all of these, install Stockfish or give " code { "--engine" } "."
            }
        }
        ul {
            li {
                @match (mistakes.own.first(), mistakes.usual.first().filter(|first| first.rate.above_stronger)) {
                    (Some(first), _) => {
                        "To work on first: " a href="#mistakes" { (first.name.to_lowercase()) } ". It happens "
                        (fixed(first.rate.rate / first.rate.peers_rate, 1)) " times as often as is usual at this rating."
                    }
                    (None, Some(first)) => {
                        "No kind of mistake stands out for this rating. The one that most separates them from stronger players is "
                        a href="#mistakes" { (first.name.to_lowercase()) } "."
                    }
                    (None, None) => "No kind of mistake stands out for this rating.",
                }
            }
            @for (groups, before, after) in [(&standing_out[0], "in the ", ""), (&standing_out[1], "with ", " left")] {
                @if !groups.is_empty() { li { "They err more than their peers " (before) (groups.join(&format!("{after} and {before}"))) (after) "." } }
            }
            (opening("White", &repertoire.white)) (opening("Black", &repertoire.black))
            @if let Some(time) = time {
                li { "They get into time trouble in " (percent(time.games_in_time_trouble as f64 / time.games as f64)) " of their games." }
            }
            @if let Some(strength) = strength.as_ref().ok().filter(|it| it.performance.too_few_games().is_none()) {
                li { (super::strength::in_a_sentence(&strength.performance)) }
            }
        }
    }
}

fn opening(colour: &str, Side { all, .. }: &Side) -> Markup {
    html! {
        @if all.games > 0 {
            li {
                "With " (colour) " they score " (percent(all.score)) " in " (counted(all.games, "game"))
                @if let Some(main) = all.variations.first() { ", most often after " (main.moves) } "."
            }
        }
    }
}
