//! The rating that the moves are worth.

use maud::{Markup, html};
use playlike_coach::{Estimate, Strength};
use playlike_regan::Performance;

use crate::metric::{counted, fixed};
use crate::page::absent;

pub fn in_a_sentence(Performance { whole, extrapolated, .. }: &Performance) -> String {
    let [ipr, low, high] = [whole.ipr, whole.low_adjusted, whole.high_adjusted].map(|rating| fixed(rating, 0));
    let caveat = if *extrapolated {
        " That is beyond the ratings that it was calibrated on, and so only a rough guide."
    } else {
        ""
    };
    format!("Their moves have an Intrinsic Performance Rating of {ipr}, with a range from {low} to {high}.{caveat}")
}

pub fn body(strength: &Result<Strength, String>) -> Markup {
    match strength {
        Err(reason) => absent(&format!("There is no rating of the moves, since {reason}.")),
        Ok(Strength { performance, estimate }) => html! {
            @if let Some(warning) = performance.too_few_games() { p.warning { (warning) } }
            p {
                strong { (in_a_sentence(performance)) } " It is the Lichess blitz rating of people whose moves lose as much, "
                "by Kenneth Regan's method. It counts " (counted(performance.whole.turns, "move")) " after the opening, in undecided "
                "positions, and ignores results. It is no evidence of anyone's honesty."
            }
            @if let Some(Estimate { rating, low, high }) = *estimate {
                p {
                    "The same moves most resemble those of people rated " strong { (fixed(rating, 0)) } ", with a range from "
                    (fixed(low, 0)) " to " (fixed(high, 0)) ". This is a network's estimate, which also counts the choice among sound moves. It does not tell tournament players apart."
                }
            }
            @for note in &performance.notes { p.note { (note) } }
        },
    }
}
