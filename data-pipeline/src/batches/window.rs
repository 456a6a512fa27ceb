//! Some blocks of a dataset in memory, with their positions in a random order.

use std::ops::Range;

use playlike_chess::{Decision, RatingBin};
use playlike_core::seed::Seed;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use shakmaty::{ByColor, Color};

use super::{Balance, Example, Split, Stream};
use crate::dataset::Block;
use crate::game::mover_at;
use crate::{DataError, Game};

pub struct Window {
    games: Vec<(Game, ByColor<Option<[u32; 2]>>)>,
    /// Each position's game and ply.
    order: Vec<(u32, u16)>,
    games_read: usize,
}

impl Window {
    pub fn load(stream: &Stream, blocks: &[Block], split: Split, seed: Seed) -> Result<Self, DataError> {
        let Stream { dataset, split_filter, balance, .. } = stream;
        let mut window = Self { games: Vec::new(), order: Vec::new(), games_read: 0 };
        let mut quota = balance.map(Quota::new);
        let openings = split_filter.openings && split == Split::Training;
        // A few blocks at a time, so that the games that are dropped never pile up.
        for blocks in blocks.chunks(rayon::current_num_threads()) {
            let read: Result<Vec<_>, _> = blocks.par_iter().map(|&block| dataset.read_block(block)).collect();
            for game in read?.into_iter().flatten() {
                window.games_read += 1;
                if !split_filter.admits(&game, split) || quota.as_mut().is_some_and(|quota| !quota.take(&game)) {
                    continue;
                }
                let slots = ByColor::new_with(|side| split_filter.slots(&game, side));
                let plies = dataset.rules().filter.training_plies(&game, None, openings);
                let number = window.games.len() as u32;
                window
                    .order
                    .extend(plies.filter(|&ply| slots[mover_at(ply)].is_some()).map(|ply| (number, ply as u16)));
                window.games.push((game, slots));
            }
        }
        window.order.shuffle(&mut seed.rng());
        Ok(window)
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn games_read(&self) -> usize {
        self.games_read
    }

    pub fn examples(&self, range: Range<usize>) -> Vec<Example> {
        let example = |place: usize| {
            let (game, ply) = self.order[place];
            let slots = self.games[game as usize].1[mover_at(ply.into())];
            Example::new(&self.decision(place), slots.expect("only wanted plies are listed"))
        };
        range.into_par_iter().with_min_len(1024).map(example).collect()
    }

    pub fn decisions(&self, places: impl Iterator<Item = usize>) -> Vec<Decision> {
        Vec::from_iter(places).into_par_iter().with_min_len(256).map(|place| self.decision(place)).collect()
    }

    fn decision(&self, place: usize) -> Decision {
        let (game, ply) = self.order[place];
        self.games[game as usize].0.decisions([ply.into()]).next().expect("one ply gives one decision")
    }
}

/// Counts games by pair of rating bins, and starts afresh after each chunk.
struct Quota {
    balance: Balance,
    offered: usize,
    by_pair: [[usize; RatingBin::COUNT]; RatingBin::COUNT],
}

impl Quota {
    fn new(balance: Balance) -> Self {
        Self { balance, offered: 0, by_pair: Default::default() }
    }

    fn take(&mut self, game: &Game) -> bool {
        if self.offered == self.balance.chunk.get() {
            *self = Self::new(self.balance);
        }
        self.offered += 1;
        let [white, black] = Color::ALL.map(|side| game.ratings[side].bin().index());
        let count = &mut self.by_pair[white.min(black)][white.max(black)];
        *count += 1;
        *count <= self.balance.games_per_pair.get()
    }
}
