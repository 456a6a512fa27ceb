//! One position in full: each move's value at each depth, and what the model makes of them.

use std::fmt;
use std::str::FromStr;

use playlike_chess::shakmaty::san::SanPlus;
use playlike_chess::shakmaty::{Chess, Color, Move};

use super::{Curve, Diagnostic, Estimate, Figure, Look, View};
use crate::{ReganError, Turn};

const MOVES_SHOWN: usize = 4;

/// A turn, as in `5:29w`: the fifth game that was read, before White's 29th move.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    game: usize,
    number: u16,
    side: Color,
}

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (game, turn) = text.split_once(':')?;
            let side = Color::from_char(turn.chars().last()?.to_ascii_lowercase())?;
            Some(Self { game: game.parse().ok()?, number: turn[..turn.len() - 1].parse().ok()?, side })
        };
        read().ok_or("write the game's number, the move's, and w or b, such as 5:29w")
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "move {} of {} in game {}", self.number, self.side, self.game)
    }
}

pub struct Example {
    pub position: Chess,
    pub played: Move,
    pub best: Move,
}

pub(super) fn depth_table(view: &View) -> Result<(Example, Diagnostic), ReganError> {
    let games = &view.study.sample.games;
    let turn: &Turn = match view.study.example {
        Some(place) => {
            let game = games.get(place.game.wrapping_sub(1)).map(|game| game.id);
            let is_it =
                |turn: &&&Turn| (Some(turn.game), turn.move_number(), turn.mover()) == (game, place.number, place.side);
            view.all.iter().find(is_it).ok_or_else(|| ReganError::NoSuchTurn(place.to_string()))?
        }
        None => view
            .kept
            .iter()
            .min_by(|a, b| a.values.swing[a.played].total_cmp(&b.values.swing[b.played]))
            .expect("there is a turn"),
    };
    let game = turn.source.as_ref().expect("a sample's turns have their games");
    let position = game.decisions([turn.ply.into()]).next().expect("the game has the ply").situation.position;

    let options = Vec::from_iter((0..turn.moves.len()).filter(|&option| option < MOVES_SHOWN || option == turn.played));
    let name = |option: usize| SanPlus::from_move(position.clone(), turn.moves[option]).to_string();
    let by_depth = |&option: &usize| {
        let at = |depth: usize| (depth as f64, Estimate::exact(turn.values.at_depth(depth)[option].into()));
        Curve::new(name(option), (1..=turn.values.depth()).map(at))
    };
    let column = |title, values: &[f64]| {
        Curve::in_order(title, options.iter().map(|&each| values.get(each).copied().map(Estimate::exact)))
    };
    let log_p = view.fit.map(|fit| fit.form.log_probabilities(&turn.values, fit.parameters)).unwrap_or_default();
    let p = Vec::from_iter(log_p.into_iter().map(f64::exp));
    let columns = [column("δ", &turn.values.delta), column("swing", &turn.values.swing), column("probability", &p)];
    let diagnostic = Diagnostic {
        id: "depth-table",
        title: "Depth table",
        definition: "The engine's value of each move at each depth is all that the model knows of chess. δ is the scaled \
                     difference from the best at the last depth, and a negative swing marks a trap.",
        regan: "In game 5 of the 2008 title match, Kramnik's 29.Nxd4 looks best at depths 9 to 14 and loses from depth 15.",
        ours: format!(
            "In {} against {}, {} played {} at move {}, with a swing of {:.2}. The engine's first move is {}.",
            game.players.white,
            game.players.black,
            turn.player(),
            name(turn.played),
            turn.move_number(),
            turn.values.swing[turn.played],
            name(0)
        ),
        figures: vec![
            Figure::new("Value, centipawns", "depth", 0, options.iter().map(by_depth)),
            Figure::new("What the model makes of them", "move", 3, columns)
                .over(options.iter().map(|&each| name(each)))
                .shown_as(Look::Table),
        ],
    };
    Ok((Example { played: turn.moves[turn.played], best: turn.moves[0], position }, diagnostic))
}
