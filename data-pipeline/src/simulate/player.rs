//! How a simulated player picks a move: a softmax over `skill × soundness + style · traits`.

use playlike_chess::Rating;
use playlike_core::seed::Seed;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use shakmaty::{Chess, Color, KnownOutcome, Move, Position, Role};

const TRAITS: usize = 4;
/// The spread of each taste across players, in logits. Far wider than among people, so that a
/// network can find it in a minute.
const STYLE_SPREAD: f32 = 1.0;

pub struct SimulatedPlayer {
    pub name: String,
    pub rating: Rating,
    /// How much the player likes each of a move's [`traits`].
    style: [f32; TRAITS],
}

impl SimulatedPlayer {
    pub fn new(name: String, rating: Rating, seed: Seed) -> Self {
        let mut rng = seed.named("style").rng();
        let style = std::array::from_fn(|_| STYLE_SPREAD * rng.sample::<f32, _>(StandardNormal));
        Self { name, rating, style }
    }

    /// Someone who plays one game only.
    pub fn guest(rating: Rating, seed: Seed) -> Self {
        Self::new(format!("simulated-guest-{:08x}", seed.0 >> 32), rating, seed)
    }

    /// `None` if the game is over.
    pub fn choose(&self, position: &Chess, rng: &mut impl Rng) -> Option<Move> {
        let skill = f32::from(self.rating.0) / 3000.0;
        let appeal = |&candidate: &Move| {
            let taste: f32 = traits(position.turn(), candidate).iter().zip(self.style).map(|(t, s)| t * s).sum();
            (skill * soundness(position, candidate) + taste).exp()
        };
        position.legal_moves().choose_weighted(rng, appeal).ok().copied()
    }
}

/// What sets styles apart, each from about -1 to 1: the wing played on, advancing or
/// retreating, long moves or short, and pawns or knights.
fn traits(mover: Color, candidate: Move) -> [f32; TRAITS] {
    let to = candidate.to();
    let from = candidate.from().unwrap_or(to);
    let advance = (to.rank() - from.rank()) * mover.fold_wb(1, -1);
    let piece = match candidate.role() {
        Role::Pawn => 1.0,
        Role::Knight => -1.0,
        _ => 0.0,
    };
    [
        (to.file() as u8 as f32 - 3.5) / 3.0,
        advance.clamp(-2, 2) as f32 / 2.0,
        from.distance(to).min(3) as f32 - 2.0,
        piece,
    ]
}

/// Material won, minus material put where it can be taken, in pawns.
fn soundness(position: &Chess, candidate: Move) -> f32 {
    let board = position.board();
    let exposed = board.attacks_to(candidate.to(), !position.turn(), board.occupied()).any();
    let won = candidate.capture().map_or(0.0, value) + candidate.promotion().map_or(0.0, value);
    won - if exposed { value(candidate.role()) / 2.0 } else { 0.0 }
}

fn value(role: Role) -> f32 {
    match role {
        Role::Pawn => 1.0,
        Role::Knight | Role::Bishop => 3.0,
        Role::Rook => 5.0,
        Role::Queen => 9.0,
        Role::King => 0.0,
    }
}

/// A lead of a piece wins.
pub fn adjudicate(position: &Chess) -> KnownOutcome {
    let lead: f32 = position.board().iter().map(|(_, piece)| piece.color.fold_wb(1.0, -1.0) * value(piece.role)).sum();
    KnownOutcome::from_winner((lead.abs() >= 3.0).then(|| Color::from_white(lead > 0.0)))
}
