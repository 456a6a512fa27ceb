//! Ways to group moves, from the exact position to a kind of move. The memory counts, for each class, how often
//! the player made such a move and how often that was expected.
//!
//! Stored models depend on every grouping and on their order.

use playlike_chess::MoveTrait::{self, *};

use super::observation::{Choice, Observation};

pub const GROUPINGS: usize = 15;
/// The files from c to f.
const CENTRE: u64 = 0x3c3c_3c3c_3c3c_3c3c;
const KINGSIDE: u64 = 0xf0f0_f0f0_f0f0_f0f0;

/// A move's class in each grouping, as a hash. The first is the move in this very position.
pub fn classes(seen: &Observation, &Choice { key, traits, probability }: &Choice) -> [u64; GROUPINGS] {
    let (board, black) = (seen.board, u64::from(seen.ply % 2));
    let [role, from, to, path, arrival, captured] =
        [key.role(), key.from(), key.to(), key.path(), key.arrival(), key.captured()].map(u64::from);
    let [reply_to, follows] = seen.recent.map(|each| u64::from(each.arrival()));
    let phase = [10, 22, 40].into_iter().filter(|&start| seen.ply >= start).count() as u64;
    let pieces_left = u64::from(((board.own() | board.others()) & !board.pawns()).count_ones() / 4);
    let (own_pawns, advance) = (board.own() & board.pawns(), (to / 8).cmp(&(from / 8)) as u64);
    let (takes, rarity) = (u64::from(captured > 0), -probability.max(1e-3).log2() as u64);
    let with = |wanted: &[MoveTrait]| u64::from(traits.among(wanted).0);
    let groupings: [&[u64]; GROUPINGS] = [
        &[hash(0, &board.0), path, black, with(&[Promotes])],
        &[own_pawns, path, black],
        &[own_pawns & CENTRE, path],
        &[path, phase, black],
        &[path],
        &[arrival, phase],
        &[arrival, follows],
        &[arrival, reply_to],
        &[role, from, phase, with(&[RescuesPiece])],
        &[role, from % 8, to % 8, advance, u64::from(board.own_king() & KINGSIDE != 0)],
        &[role, captured, u64::from(phase < 2), with(&[Checks, WinsExchange, LosesExchange])],
        &[role, advance, takes, with(&[AttacksBiggerPiece, AttacksLastMoved, LandsAttacked, LandsDefended])],
        &[takes, with(&[Checks, DropsMaterial, MovesPieceAgain, TakesLastMoved, LeavesPieceHanging, Threatens])],
        &[role, pieces_left, takes],
        &[rarity, takes, with(&[KeepsMostMaterial])],
    ];
    std::array::from_fn(|grouping| hash(grouping as u64, groupings[grouping]))
}

/// Never stored, so it only has to keep classes apart.
fn hash(seed: u64, parts: &[u64]) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::cast_slice(parts), seed)
}
