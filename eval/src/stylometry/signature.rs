//! One history as counts of patterns. Stored galleries depend on every family of patterns, and on their order.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use playlike_chess::Decision;
use playlike_chess::shakmaty::{Bitboard, Move, Position};
use xxhash_rust::xxh3::xxh3_64;

/// A game so many games back counts half, since repertoires drift.
const GAMES_TO_HALF_WEIGHT: f32 = 10.0;
/// The files from c to f.
const CENTRE: u64 = 0x3c3c_3c3c_3c3c_3c3c;
/// A pattern is its family and so many bits of a hash, which keep the patterns of a million people apart.
pub(super) const HASH_BITS: u32 = 2 * EXACT_BITS;
/// What an f32 holds exactly.
const EXACT_BITS: u32 = 24;

pub(super) struct Family {
    plies: Range<u16>,
    /// What a standard deviation of its scores adds to a candidate's logit.
    pub(super) weight: f64,
}

/// In the order of [`patterns`]. The first plies' weights were fitted by logistic regression. The later families share
/// one, which serves them better when they are on their own.
pub(super) const FAMILIES: [Family; 12] = {
    const fn later(end: u16) -> Family {
        Family { plies: Decision::FIRST_PLIES..end, weight: 0.15 }
    }
    const fn first(weight: f64) -> Family {
        Family { plies: 0..Decision::FIRST_PLIES, weight }
    }
    [
        first(0.9),
        first(0.9),
        first(0.2),
        first(0.5),
        later(24),
        later(20),
        later(20),
        later(20),
        later(20),
        later(30),
        later(40),
        later(40),
    ]
};

/// By pattern, the number of games that have it, with older games counting less.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signature(pub(super) BTreeMap<u64, f32>);

impl Signature {
    /// Of decisions in the order that they were made.
    pub fn of(decisions: &[Decision]) -> Self {
        let mut counts = BTreeMap::new();
        for (games_ago, game) in decisions.chunk_by(|a, b| a.game == b.game).rev().enumerate() {
            for pattern in HashSet::<u64>::from_iter(game.iter().flat_map(patterns)) {
                *counts.entry(pattern).or_default() += 1.0 / (1.0 + games_ago as f32 / GAMES_TO_HALF_WEIGHT);
            }
        }
        Self(counts)
    }

    /// A row for each pattern: its family, the high and the low half of its hash, and its count.
    pub fn to_rows(&self) -> Vec<[f32; 4]> {
        let row = |(&pattern, &count): (&u64, &f32)| {
            let part = |shift: u32| ((pattern >> shift) % (1 << EXACT_BITS)) as f32;
            [part(HASH_BITS), part(EXACT_BITS), part(0), count]
        };
        self.0.iter().map(row).collect()
    }

    pub fn from_rows(rows: &[[f32; 4]]) -> Option<Self> {
        let entry = |&[family, high, low, count]: &[f32; 4]| {
            let [family, high, low] = [family, high, low].map(|part| part as u64);
            let is_sound =
                family < FAMILIES.len() as u64 && high.max(low) < 1 << EXACT_BITS && (1e-9..1e9).contains(&count);
            is_sound.then_some((family << HASH_BITS | high << EXACT_BITS | low, count))
        };
        rows.iter().map(entry).collect::<Option<_>>().map(Self)
    }
}

/// All are of the mover's colour alone, since a repertoire is.
fn patterns(&Decision { ref situation, played, ply, .. }: &Decision) -> Vec<u64> {
    let (board, mover) = (situation.position.board(), situation.position.turn());
    let own = |Bitboard(squares): Bitboard| squares & board.by_color(mover).0;
    let (pawns, knights, bishops) = (own(board.pawns()), own(board.knights()), own(board.bishops()));
    let other_pawns = board.pawns().0 & !pawns;
    let arrival_of = |each: Move| 64 * u64::from(each.role()) + u64::from(each.to());
    let (arrival, follows) = (arrival_of(played), situation.past.move_before(2).map_or(0, arrival_of));
    let path = 64 * arrival + played.from().map_or(0, u64::from);
    let pieces =
        [board.white(), board.pawns(), board.knights(), board.bishops(), board.rooks(), board.queens(), board.kings()];
    let exact = [&pieces.map(|Bitboard(squares)| squares)[..], &[board.occupied().0, path]].concat();
    let families: [&[u64]; FAMILIES.len()] = [
        &exact,
        &[pawns, knights, bishops, path],
        &[other_pawns, arrival],
        &[u64::from(ply / 4), arrival],
        &exact,
        &[pawns, knights, bishops],
        &[pawns, other_pawns],
        &[pawns & CENTRE, knights],
        &[pawns & CENTRE, bishops],
        &[pawns, path],
        &[path, u64::from(ply < 22)],
        &[follows, arrival],
    ];
    let pattern = |(family, parts): (u64, &[u64])| {
        let bytes = Vec::from_iter(parts.iter().flat_map(|part| part.to_le_bytes()).chain([mover.is_white().into()]));
        family << HASH_BITS | xxh3_64(&bytes) >> (64 - HASH_BITS)
    };
    (0..).zip(families).filter(|&(family, _)| FAMILIES[family as usize].plies.contains(&ply)).map(pattern).collect()
}
