//! The kinds of mistake that cost a player most.

use std::collections::{BTreeMap, HashSet};

use playlike_chess::shakmaty::{Chess, Move};
use serde::Serialize;

use crate::notation::{evaluation, fen, numbered};
use crate::rate::FEWEST_GAMES;
use crate::reviewed::{Reviewed, Slip};
use crate::{Kind, Rate};

const KINDS_SHOWN: usize = 5;
const EXAMPLES_SHOWN: usize = 3;

/// The costliest of those that recur.
#[derive(Default)]
pub struct Mistakes {
    /// The player makes these more often than their peers. The greatest `excess_cost` comes first.
    pub own: Vec<Mistake>,
    /// Nothing shows that their peers do better. Those that stronger players make less often come first.
    pub usual: Vec<Mistake>,
}

#[derive(Serialize)]
pub struct Mistake {
    pub kind: Kind,
    pub name: &'static str,
    #[serde(flatten)]
    pub rate: Rate,
    /// The points that it gives away in a hundred games.
    pub cost: f64,
    /// The part of that which the stronger players would not give away.
    pub excess_cost: f64,
    pub examples: Vec<Example>,
}

#[derive(Serialize)]
pub struct Example {
    pub fen: String,
    pub played: String,
    pub best: String,
    /// From White's side, after each of the two.
    pub played_evaluation: String,
    pub best_evaluation: String,
    pub opponent: String,
    pub link: Option<String>,
    /// The position, the move played and the best one.
    #[serde(skip)]
    pub board: (Chess, Move, Move),
}

impl Mistakes {
    /// A game's moves must be together.
    pub fn of(moves: &[&Reviewed], by_kind: &BTreeMap<Kind, Rate>) -> Self {
        let recurring = by_kind.iter().filter(|(_, rate)| rate.games >= FEWEST_GAMES);
        let mut all = Vec::from_iter(recurring.map(|(&kind, &rate)| Mistake::of(kind, rate, moves)));
        // By cost alone, everyone's list would begin with misplaced pieces, from which there is least to learn.
        let rank =
            |&Mistake { kind, rate, cost, excess_cost, .. }: &Mistake| match rate.above_peers || rate.above_stronger {
                true => (2 + u8::from(rate.above_peers), excess_cost),
                false => (kind.is_tactical().into(), cost),
            };
        all.sort_by(|a, b| rank(b).partial_cmp(&rank(a)).expect("costs are finite"));
        let (own, usual) = all.into_iter().take(KINDS_SHOWN).partition(|each| each.rate.above_peers);
        Self { own, usual }
    }
}

impl Mistake {
    fn of(kind: Kind, rate: Rate, moves: &[&Reviewed]) -> Self {
        let cost = |slip: &Slip| if slip.kind == kind { slip.cost } else { 0.0 };
        let total: f64 = moves.iter().map(|each| each.made().map_or(0.0, cost)).sum();
        let of_stronger: f64 = moves.iter().map(|each| each.expected(cost).stronger).sum();
        let games = moves.chunk_by(|a, b| a.game.id == b.game.id).count();

        // The plainest lessons: costly, and a stronger player would hardly have erred there.
        let lesson = |each: &Reviewed| each.made().map_or(0.0, cost) * (1.0 - each.expected(|_| 1.0).much_stronger);
        let mut made = Vec::from_iter(moves.iter().filter(|each| each.made().is_some_and(|slip| slip.kind == kind)));
        // The very costliest usually overlook something more than their name says.
        made.sort_by(|a, b| a.made().map_or(0.0, cost).total_cmp(&b.made().map_or(0.0, cost)));
        made.truncate(made.len() - made.len() / 3);
        made.sort_by(|a, b| lesson(b).total_cmp(&lesson(a)));
        let mut seen = HashSet::new();
        made.retain(|each| seen.insert(each.game.id));
        Self {
            kind,
            name: kind.title(),
            rate,
            cost: 100.0 * total / games as f64,
            excess_cost: 100.0 * (total - of_stronger) / games as f64,
            examples: made.into_iter().take(EXAMPLES_SHOWN).map(|each| Example::of(each)).collect(),
        }
    }
}

impl Example {
    fn of(reviewed: &Reviewed) -> Self {
        let (position, moves) = (reviewed.position(), [reviewed.decision.played, reviewed.best()]);
        let [played, best] = moves.map(|legal| numbered(position, legal));
        let [played_evaluation, best_evaluation] = moves.map(|it| evaluation(reviewed.value_of(it), reviewed.side()));
        Self {
            fen: fen(position),
            played,
            best,
            played_evaluation,
            best_evaluation,
            opponent: reviewed.game.players[!reviewed.side()].clone(),
            link: reviewed.game.link_at(reviewed.decision.ply),
            board: (position.clone(), moves[0], moves[1]),
        }
    }
}
