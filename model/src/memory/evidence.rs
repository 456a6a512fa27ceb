//! What a player's history says about the moves of new positions, as the memory network's inputs.
//! Shapes: N moves that are weighed, P pairs of such a move and a remembered one.

use std::collections::HashMap;

use playlike_chess::shakmaty::{Square, attacks};

use super::board::Board;
use super::classes::{GROUPINGS, classes};
use super::observation::{Choice, MoveKey, Observation};

/// A move is compared with at most so many remembered ones, so the network's work does not grow with the history.
const NEIGHBOURS: usize = 16;
/// A move that the network thinks rarer than this is compared only where the player made it in a like position.
const RARE: f32 = 0.01;
const LIKE_POSITION: u32 = 16;
/// Below this, and without such a neighbour, a move is left as it is.
const NEGLIGIBLE: f32 = 0.003;
/// A move that was not played, and was expected less than this, says next to nothing.
const EXPECTED_AT_LEAST: f32 = 0.03;

pub const PAIR_FEATURES: usize = 18;
pub const MOVE_FEATURES: usize = 3;

/// A history, indexed.
#[derive(Clone, Debug)]
pub struct Support {
    /// By class: how often it was played, and how often expected.
    counts: HashMap<u64, [f32; 2]>,
    /// By piece and target square.
    arrivals: Vec<Vec<Remembered>>,
    positions: usize,
    latest_game: u32,
}

#[derive(Clone, Copy, Debug)]
struct Remembered {
    /// Its observation's place in the history.
    place: u32,
    choice: Choice,
    was_played: bool,
}

/// Of any number of positions, perhaps of several players.
#[derive(Default)]
pub struct Evidence {
    /// For each position, its options' log-probabilities.
    pub(super) logits: Vec<Vec<f32>>,
    /// `[N]`: each move's position, and its place among the options.
    pub(super) places: Vec<[usize; 2]>,
    /// `[N]`.
    pub(super) probabilities: Vec<f32>,
    /// `[N, MOVE_FEATURES]`.
    pub(super) moves: Vec<f32>,
    /// Played, and expected: each `[N, GROUPINGS]`.
    pub(super) counts: [Vec<f32>; 2],
    /// `[P]`: which of the N each pair is about.
    pub(super) owners: Vec<usize>,
    /// `[P, PAIR_FEATURES]`.
    pub(super) pairs: Vec<f32>,
    /// Played, and expected: each `[P]`.
    pub(super) values: [Vec<f32>; 2],
}

impl Support {
    pub fn new(history: &[Observation]) -> Self {
        let (mut counts, mut arrivals) = (HashMap::<_, [f32; 2]>::new(), vec![Vec::new(); MoveKey::ARRIVALS]);
        for (place, seen) in (0..).zip(history) {
            for (choice, was_played) in
                seen.remembered().filter(|(each, played)| *played || each.probability > NEGLIGIBLE)
            {
                for class in classes(seen, &choice) {
                    let [played, expected] = counts.entry(class).or_default();
                    (*played, *expected) = (*played + f32::from(was_played), *expected + choice.probability);
                }
                if was_played || choice.probability > EXPECTED_AT_LEAST {
                    arrivals[choice.key.arrival() as usize].push(Remembered { place, choice, was_played });
                }
            }
        }
        let latest_game = history.iter().map(|seen| seen.game).max().unwrap_or(0);
        Self { counts, arrivals, positions: history.len(), latest_game }
    }

    /// The nearest moves of the same piece to the same square. Of equally near ones, the latest.
    fn neighbours(&self, history: &[Observation], query: &Observation, choice: &Choice) -> Vec<Remembered> {
        let is_rare = choice.probability < RARE;
        let ranked = |&each: &Remembered| {
            if is_rare && !each.was_played {
                return None;
            }
            let seen = &history[each.place as usize];
            let changes = query.board.changes(seen.board);
            // A set-up is a matter of one's own pieces, so those count twice.
            let distance = changes.count_ones()
                + (changes & (query.board.own() | seen.board.own())).count_ones()
                + 4 * u32::from(each.choice.key.from() != choice.key.from())
                + 2 * u32::from(query.ply % 2 != seen.ply % 2);
            (!is_rare || distance <= LIKE_POSITION).then_some(((distance, !each.place, each.choice.key.0), each))
        };
        let mut nearest = Vec::from_iter(self.arrivals[choice.key.arrival() as usize].iter().filter_map(ranked));
        if nearest.len() > NEIGHBOURS {
            nearest.select_nth_unstable_by_key(NEIGHBOURS, |&(rank, _)| rank);
        }
        nearest.into_iter().take(NEIGHBOURS).map(|(_, each)| each).collect()
    }
}

impl Evidence {
    /// Adds a position. `support` is the index of `history`.
    pub fn add(&mut self, support: &Support, history: &[Observation], query: &Observation) {
        // Bounded, since the network knows only the lengths of history that it was trained on.
        let length = (support.positions as f32 / 1000.0).ln().clamp(-3.0, 1.25);
        for (place, choice) in query.options.iter().enumerate() {
            let neighbours = support.neighbours(history, query, choice);
            if choice.probability < NEGLIGIBLE && neighbours.is_empty() {
                continue;
            }
            for other in neighbours {
                let seen = &history[other.place as usize];
                self.owners.push(self.places.len());
                self.pairs.extend(pair([query, seen], [choice, &other.choice], support.latest_game - seen.game));
                self.values[0].push(other.was_played.into());
                self.values[1].push(other.choice.probability);
            }
            let counts: [_; GROUPINGS] =
                classes(query, choice).map(|class| support.counts.get(&class).copied().unwrap_or_default());
            (0..2).for_each(|side| self.counts[side].extend(counts.map(|both| both[side])));
            self.moves.extend([(choice.probability + 1e-3).ln() / 2.0 + 1.0, lateness(query), length]);
            self.probabilities.push(choice.probability);
            self.places.push([self.logits.len(), place]);
        }
        self.logits.push(query.options.iter().map(|each| each.probability.max(f32::MIN_POSITIVE).ln()).collect());
    }
}

fn lateness(seen: &Observation) -> f32 {
    (f32::from(seen.ply.min(200)) + 2.0).ln() - 2.5
}

/// How a move and a remembered one differ. The first four are distances between their boards.
fn pair([new, old]: [&Observation; 2], [asked, known]: [&Choice; 2], games_ago: u32) -> [f32; PAIR_FEATURES] {
    let (changes, size) = (new.board.changes(old.board), |squares: u64| (squares.count_ones() as f32).ln_1p());
    let pawns = |side: fn(_) -> u64| (side(new.board) & new.board.pawns()) ^ (side(old.board) & old.board.pawns());
    let (own_pawns, other_pawns) = (pawns(Board::own), pawns(Board::others));
    let own = changes & (new.board.own() | old.board.own());
    let others = changes & (new.board.others() | old.board.others());
    let around = |square: u32| attacks::king_attacks(Square::new(square)).0 | 1 << square;
    let [asked_log, known_log] = [asked, known].map(|each| (each.probability + 0.01).ln());
    [
        size(own_pawns),
        size(own & !own_pawns),
        size(other_pawns),
        size(others & !other_pawns),
        size(changes & (around(asked.key.from()) | around(asked.key.to()))),
        (changes == 0).into(),
        (own == 0).into(),
        f32::from(new.ply.abs_diff(old.ply)).ln_1p() / 2.0,
        lateness(new),
        (new.ply % 2 != old.ply % 2).into(),
        (asked.key.from() != known.key.from()).into(),
        (asked.key.captured() != known.key.captured()).into(),
        (new.recent[0].path() == old.recent[0].path()).into(),
        (new.recent[1].path() == old.recent[1].path()).into(),
        (games_ago.min(300) as f32).ln_1p() / 2.0 - 1.0,
        (asked.traits.0 ^ known.traits.0).count_ones() as f32 / 2.0,
        (asked_log - known_log).abs(),
        known_log / 2.0 + 1.0,
    ]
}
