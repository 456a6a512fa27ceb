//! The opening trees.

use maud::{Markup, html};
use playlike_coach::{Repertoire, Side, Variation};

use super::percent;
use crate::metric::{counted, grouped};
use crate::page::absent;
use crate::table::{Line, Table, line, text};

pub fn body(Repertoire { white, black }: &Repertoire) -> Markup {
    html! {
        div.columns { (side("As White", white)) (side("As Black", black)) }
        p.note {
            "Scores are the player's own. A game leaves the repertoire with the move after its last position that "
            "three or more of these games have; the column gives the median. Rare lines are left out."
        }
    }
}

fn side(heading: &str, Side { all, left_by_player }: &Side) -> Markup {
    let header = line(text("line"), ["games", "score", "leaves at move"].map(text));
    html! {
        div.tree {
            h3 { (heading) }
            @match all.left_at_move.filter(|_| !all.variations.is_empty()) {
                Some(number) => {
                    p {
                        (counted(all.games, "game")) ", scoring " (percent(all.score)) ". They leave their repertoire at about move "
                        (number) ", and in " (percent(*left_by_player as f64 / all.games as f64)) " of the games by their own move."
                    }
                    (Table { header, lines: lines(&all.variations, 0), ..Table::default() }.html())
                }
                None => (absent("No first move was played in three games.")),
            }
        }
    }
}

fn lines(variations: &[Variation], depth: usize) -> Vec<Line> {
    let with_branches = |Variation { moves, games, score, left_at_move, variations }: &Variation| {
        // A move stays on one line with its number.
        let moves = html! { span.branch[depth > 0] style={ "--depth:" (depth) } { (moves.replace(". ", ".\u{a0}")) } };
        let figures = [grouped(games), percent(*score), grouped(left_at_move.unwrap_or_default())];
        [line(moves, figures.map(text))].into_iter().chain(lines(variations, depth + 1))
    };
    variations.iter().flat_map(with_branches).collect()
}
