//! Plain features about a situation and each of its legal moves, for networks that score moves one by one.
//! A small network would spend most of its training on rediscovering these. Each is scaled to about 1.
//!
//! Stored models depend on every value and on their order.

use shakmaty::{Bitboard, Board, CastlingSide, Chess, Color, Move, Position, Role, Square};

use crate::moves::{endpoints, mirrored_squares};
use crate::tactics::{self, attacked_by, booty, exchange, hanging, material, worth};
use crate::{Planes, Situation};

pub struct PositionFeatures {
    pub context: [f32; Self::OF_CONTEXT],
    /// In the order of [`Position::legal_moves`].
    pub moves: Vec<MoveFeatures>,
}

pub struct MoveFeatures {
    /// Origin and target, on the mirrored board.
    pub squares: [u8; 2],
    pub values: [f32; PositionFeatures::OF_MOVE],
}

impl PositionFeatures {
    pub const OF_CONTEXT: usize = 11;
    pub const OF_MOVE: usize = 44;
    /// The places among a move's features of giving mate and stalemate.
    pub const ENDINGS: [usize; 2] = [16, 17];
    /// How many [`Self::planes`] there are.
    pub const PLANES: usize = Planes::COUNT + 10;

    pub fn of(situation: &Situation) -> Self {
        let position = &situation.position;
        let outcomes: Vec<Outcome> = position.legal_moves().into_iter().map(|m| Outcome::of(position, m)).collect();
        let scene = Scene {
            situation,
            danger: most_at_stake(position.board(), position.turn()),
            threat: most_at_stake(position.board(), !position.turn()),
            best: outcomes.iter().map(|outcome| outcome.settled).max().unwrap_or(0),
        };
        Self {
            context: scene.context(outcomes.len()),
            moves: outcomes.iter().map(|each| scene.move_features(each)).collect(),
        }
    }

    /// Maia-2's planes, then the last two moves' squares, and for each side what it attacks, what its
    /// pawns attack, and which of its pieces hang.
    pub fn planes(situation: &Situation) -> Vec<u64> {
        let (board, mover) = (situation.position.board(), situation.position.turn());
        let recent = [1, 2].map(|ago| situation.past.move_before(ago).map(endpoints).unzip());
        let recent = recent.into_iter().flat_map(|(from, to)| [from, to]).map(Bitboard::from_iter);
        let pressure = [mover, !mover].into_iter().flat_map(|side| {
            let loose = hanging(board, side).map(|(square, _)| square).collect();
            [attacked_by(board, board.by_color(side)), attacked_by(board, board.by_piece(side.pawn())), loose]
        });
        let more = recent.chain(pressure).map(|plane| mover.fold_wb(plane, plane.flip_vertical()).0);
        Planes::new(&situation.position).0.into_iter().chain(more).collect()
    }
}

/// A legal move, and where it leads.
struct Outcome {
    played: Move,
    after: Chess,
    /// The mover's gain once the captures have died down.
    settled: i32,
}

impl Outcome {
    fn of(position: &Chess, played: Move) -> Self {
        let after = tactics::after(position, played);
        Self { played, settled: booty(played) - tactics::settle(&after), after }
    }
}

/// What all of a situation's moves are measured against.
struct Scene<'a> {
    situation: &'a Situation,
    /// The most that the mover, and the opponent, stand to lose on one square.
    danger: i32,
    threat: i32,
    best: i32,
}

impl Scene<'_> {
    fn context(&self, legal_moves: usize) -> [f32; PositionFeatures::OF_CONTEXT] {
        let Situation { position, rating, opponent_rating, .. } = self.situation;
        let [rating, opponent] = [rating, opponent_rating].map(|rating| f32::from(rating.0.clamp(600, 3200)));
        let [own, other] = [position.turn(), !position.turn()].map(|side| material(position.board(), side));
        let move_number = position.fullmoves().get().min(100) as f32;
        [
            (rating - 1600.0) / 500.0,
            (rating.clamp(1100.0, 2000.0) - 1550.0) / 300.0,
            ((opponent - rating) / 300.0).clamp(-2.0, 2.0),
            move_number.ln() - 3.0,
            (-move_number / 5.0).exp() * 2.0,
            (own + other) as f32 / 25.0 - 2.0,
            pawns(own - other),
            pawns(self.best),
            pawns(self.danger),
            legal_moves as f32 / 15.0 - 2.0,
            position.turn().is_black().into(),
        ]
    }

    fn move_features(&self, Outcome { played, after, settled }: &Outcome) -> MoveFeatures {
        let Situation { position, past, .. } = self.situation;
        let (board, next, mover) = (position.board(), after.board(), position.turn());
        let (from, to) = endpoints(*played);
        let [theirs, own] = [1, 2].map(|ago| past.move_before(ago).map(endpoints));
        let attackers = |board: &Board, square, side| board.attacks_to(square, side, board.occupied());
        let targets = next.attacks_from(to) & next.by_color(!mover);
        let outranks = |square| next.role_at(square).is_some_and(|role| worth(role) > worth(played.role()));
        let traded = booty(*played) - exchange(next, to, !mover);
        let danger = most_at_stake(next, mover);
        let to_king = |side, square: Square| board.king_of(side).map_or(0.0, |king| king.distance(square) as f32);

        let roles = Role::ALL.map(|role| played.role() == role);
        let captures = Role::ALL[..5].iter().map(|&role| played.capture() == Some(role));
        let flags = [
            played.promotion() == Some(Role::Queen),
            played.promotion().is_some_and(|role| role != Role::Queen),
            played.castling_side() == Some(CastlingSide::KingSide),
            played.castling_side() == Some(CastlingSide::QueenSide),
            after.is_check(),
            after.is_checkmate(),
            after.is_stalemate(),
            tactics::can_mate(after),
            traded > 0,
            traded < 0,
            *settled == self.best,
            *settled + 2 <= self.best,
            attackers(board, from, !mover).any(),
            exchange(board, from, !mover) > 0,
            attackers(next, to, !mover).any(),
            attackers(next, to, mover).any(),
            targets.into_iter().any(outranks),
            theirs.is_some_and(|(_, landed)| landed == to),
            theirs.is_some_and(|(_, landed)| targets.contains(landed)),
            theirs.is_some_and(|(_, landed)| board.attacks_from(landed).contains(from)),
            own.is_some_and(|(_, landed)| landed == from),
            own == Some((to, from)),
        ];
        let [origin, target] = mirrored_squares(*played, mover);
        let amounts = [
            pawns(traded),
            pawns(settled - self.best),
            pawns(danger),
            pawns(self.danger - danger),
            pawns(most_at_stake(next, !mover) - self.threat),
            targets.count() as f32 / 2.0,
            (next.attacks_from(to).count() as f32 - board.attacks_from(from).count() as f32) / 4.0,
            (target.rank() - origin.rank()) as f32 / 2.0,
            from.distance(to) as f32 / 2.0 - 1.0,
            to_king(!mover, to) / 2.0 - 2.0,
            (to_king(!mover, from) - to_king(!mover, to)) / 2.0,
        ];
        let values: Vec<f32> = roles.into_iter().chain(captures).chain(flags).map(f32::from).chain(amounts).collect();
        MoveFeatures { squares: [origin as u8, target as u8], values: values.try_into().expect("OF_MOVE counts them") }
    }
}

fn most_at_stake(board: &Board, side: Color) -> i32 {
    hanging(board, side).map(|(_, gain)| gain).max().unwrap_or(0)
}

/// The first pawn matters more than the ninth.
fn pawns(amount: i32) -> f32 {
    (amount.abs() as f32).ln_1p().copysign(amount as f32)
}
