//! How often some mistakes were made, and whether that is more than chance explains.

use serde::Serialize;

use crate::reviewed::{Chances, Reviewed, Slip};

/// About twenty rates are tested in a profile, and chance takes one of them this far in one profile of twenty.
const SURPRISING_Z: f64 = 2.8;
/// That stronger players err less is no surprise, and takes less proof.
const EXPECTED_Z: f64 = 2.0;
/// How far the model's expectation for one kind may be off for everyone, as a factor. More games do not shrink it.
const MODEL_ERROR: f64 = 1.15;
/// In fewer, a mistake does not recur.
pub(crate) const FEWEST_GAMES: usize = 4;

/// The rates are fractions of the moves.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Rate {
    pub moves: usize,
    pub count: usize,
    /// How many games have one.
    pub games: usize,
    pub rate: f64,
    pub peers_rate: f64,
    pub stronger_rate: f64,
    /// Whether the sample supports a rate above the peers'.
    pub above_peers: bool,
    pub above_stronger: bool,
}

impl Rate {
    /// Of the mistakes that `count`. There must be a move, and a game's moves must be together.
    pub(crate) fn of(moves: &[&Reviewed], counts: impl Fn(&Slip) -> bool) -> Self {
        let chances = |each: &Reviewed| each.expected(|slip| counts(slip).into());
        let of_game = |moves: &[&Reviewed]| {
            let made = moves.iter().filter(|each| each.made().is_some_and(&counts)).count();
            (made, Vec::from_iter(moves.iter().map(|each| chances(each))))
        };
        let games = Vec::from_iter(moves.chunk_by(|a, b| a.game.id == b.game.id).map(of_game));
        let count = games.iter().map(|(made, _)| made).sum();
        let with_one = games.iter().filter(|(made, _)| *made > 0).count();
        let against = |whose: fn(&Chances) -> f64, allowance: f64, least_z: f64| {
            let by_game = games.iter().map(|(made, chances)| [*made as f64, chances.iter().map(whose).sum()]);
            let expected: f64 = by_game.clone().map(|[_, expected]| expected).sum();
            let z = excess(count as f64, allowance * expected) / dispersion(by_game, count as f64 / expected).sqrt();
            (expected / moves.len() as f64, with_one >= FEWEST_GAMES && z >= least_z)
        };
        let (peers_rate, above_peers) = against(|it| it.peers, MODEL_ERROR, SURPRISING_Z);
        let (stronger_rate, above_stronger) = against(|it| it.stronger, 1.0, EXPECTED_Z);
        let rate = count as f64 / moves.len() as f64;
        Self {
            moves: moves.len(),
            count,
            games: with_one,
            rate,
            peers_rate,
            stronger_rate,
            above_peers,
            above_stronger,
        }
    }
}

/// In standard deviations of a Poisson count, by Anscombe's transform, which holds for small counts too.
fn excess(count: f64, expected: f64) -> f64 {
    2.0 * ((count + 0.375).sqrt() - (expected + 0.375).sqrt())
}

/// How much more the games' counts vary than independent ones would. A piece may hang for five moves in a row.
fn dispersion(games: impl Iterator<Item = [f64; 2]> + Clone, factor: f64) -> f64 {
    let squares: f64 = games.clone().map(|[made, expected]| (made - factor * expected).powi(2)).sum();
    (squares / games.map(|[made, _]| made).sum::<f64>()).max(1.0)
}
