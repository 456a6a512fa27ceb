//! One of the player's moves, beside what else could have been played and by whom.

use playlike_chess::shakmaty::{Chess, Color, Move, Position};
use playlike_chess::{Decision, Prediction};
use playlike_data::Game;
use playlike_regan::policy::expected_score;
use playlike_regan::{MoveValues, Source};

use crate::Kind;

/// A move is a mistake if it gives away this much of a point, as on Lichess.
pub const MISTAKE: f64 = 0.1;
/// In rating points: the next step, to compare with.
pub const STRONGER: u16 = 200;
/// Enough to get right most of what can be drilled.
pub const MUCH_STRONGER: u16 = 500;

/// Of the same thing, by who is to move.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chances<T = f64> {
    pub own: T,
    pub peers: T,
    pub stronger: T,
    pub much_stronger: T,
}

impl<T> Chances<T> {
    fn map<U>(&self, change: impl Fn(&T) -> U) -> Chances<U> {
        let [own, peers, stronger, much_stronger] =
            [&self.own, &self.peers, &self.stronger, &self.much_stronger].map(change);
        Chances { own, peers, stronger, much_stronger }
    }
}

/// A legal move that would be a mistake.
pub(crate) struct Slip {
    pub legal: Move,
    pub kind: Kind,
    /// In points.
    pub cost: f64,
    pub chances: Chances,
}

pub struct Reviewed<'a> {
    pub decision: &'a Decision,
    pub game: &'a Game,
    pub(crate) values: MoveValues,
    pub(crate) slips: Vec<Slip>,
}

impl<'a> Reviewed<'a> {
    pub fn new(
        decision: &'a Decision,
        game: &'a Game,
        (values, source): (MoveValues, Source),
        predictions: &Chances<Prediction>,
    ) -> Self {
        let valued = || values.moves.iter().copied().zip(values.values.last().iter().copied());
        let best = valued().next().expect("a move was played");
        let slip = |(legal, value)| {
            let cost = Some(expected_score(best.1) - expected_score(value)).filter(|&cost| cost >= MISTAKE)?;
            let kind = Kind::of(&decision.situation.position, (legal, value), best);
            let chances = predictions.map(|prediction| prediction.probability_of(legal));
            (source == Source::Engine || kind.is_tactical()).then_some(Slip { legal, kind, cost, chances })
        };
        Self { decision, game, slips: valued().filter_map(slip).collect(), values }
    }

    pub(crate) fn position(&self) -> &Chess {
        &self.decision.situation.position
    }

    pub(crate) fn side(&self) -> Color {
        self.position().turn()
    }

    pub(crate) fn best(&self) -> Move {
        self.values.moves[0]
    }

    pub(crate) fn value_of(&self, legal: Move) -> i16 {
        self.values.values.last()[self.values.place_of(legal)]
    }

    /// The move played, if it was a mistake.
    pub(crate) fn made(&self) -> Option<&Slip> {
        self.slips.iter().find(|slip| slip.legal == self.decision.played)
    }

    /// The expected `worth` of the mistake, counting 0 for a sound move.
    pub(crate) fn expected(&self, worth: impl Fn(&Slip) -> f64) -> Chances {
        let of = |whose: fn(&Chances) -> f64| self.slips.iter().map(|slip| worth(slip) * whose(&slip.chances)).sum();
        Chances {
            own: of(|it| it.own),
            peers: of(|it| it.peers),
            stronger: of(|it| it.stronger),
            much_stronger: of(|it| it.much_stronger),
        }
    }
}
