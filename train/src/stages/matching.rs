//! Training the prototype-matching network to tell which prototype made a set of moves.

use std::num::NonZeroUsize;

use playlike_core::Shard;
use playlike_core::batches::{Batch, Cursor};
use playlike_core::progress::{Progress, Unit};
use playlike_core::seed::Seed;
use playlike_data::batches::{Split, SplitFilter};
use playlike_data::{History, Window};
use playlike_engine::{EngineError, Loss, Objective};
use playlike_model::{Frozen, MoveTable};
use playlike_nn::ops::Target;
use playlike_nn::{Dropout, ForwardContext, Matcher, ops};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::TrainError;
use crate::config::{Config, MatcherConfig};

#[derive(Clone)]
pub struct MoveSet {
    prototype: usize,
    /// Rows of the [`MoveTable`].
    moves: Vec<usize>,
}

pub struct Matching<'a> {
    table: MoveTable<'a>,
    config: &'a MatcherConfig,
    seed: Seed,
    /// The prototypes that have moves in each split, with those moves.
    training: Vec<MoveSet>,
    validation: Vec<MoveSet>,
    /// Of each batch.
    pub part: Shard,
}

impl<'a> Matching<'a> {
    /// `histories` are those of the frozen model's prototypes, in its order.
    pub fn new(
        frozen: &'a Frozen,
        Config { matcher: config, precision, .. }: &'a Config,
        histories: impl Iterator<Item = Result<History, TrainError>>,
        split_filter: &SplitFilter,
        seed: Seed,
        progress: &dyn Progress,
    ) -> Result<Self, TrainError> {
        let (mut training, mut validation, mut matcher_inputs) = (Vec::new(), Vec::new(), Vec::new());
        let task =
            progress.start("reading", Unit::Items("prototypes"), 0, Some(frozen.model().prototypes.len() as u64));
        for (prototype, history) in histories.enumerate() {
            let history = history?;
            for (split, pools) in [(Split::Training, &mut training), (Split::Validation, &mut validation)] {
                let mut games = history.clone();
                games.retain(|game| split_filter.admits(game, split));
                let decisions = games.decisions(Window::Recent, config.positions.get());
                let moves = Vec::from_iter(matcher_inputs.len()..matcher_inputs.len() + decisions.len());
                matcher_inputs.extend(frozen.matcher_inputs(&decisions));
                pools.extend((!moves.is_empty()).then_some(MoveSet { prototype, moves }));
            }
            task.advance(1);
        }
        drop(task);
        let task = progress.start("tower features", Unit::Items("moves"), 0, Some(matcher_inputs.len() as u64));
        let table = MoveTable::new(frozen, matcher_inputs, *precision, |moves| task.advance(moves as u64));
        Ok(Self { table, config, seed, training, validation, part: Shard::default() })
    }

    pub fn has_examples(&self) -> bool {
        !self.training.is_empty()
    }

    /// Sets from the validation games, taking the prototypes in turn.
    pub fn validation(&self, size: usize) -> Vec<MoveSet> {
        let pools = self.validation.iter().cycle().take(size);
        pools.zip(0..).map(|(pool, number)| self.draw(pool, Seed(0).nth(number))).collect()
    }

    fn draw(&self, pool: &MoveSet, seed: Seed) -> MoveSet {
        let mut rng = seed.rng();
        let moves = (0..self.config.moves.get()).filter_map(|_| pool.moves.choose(&mut rng).copied()).collect();
        MoveSet { prototype: pool.prototype, moves }
    }
}

impl Objective for Matching<'_> {
    type Module = Matcher;
    type Example = MoveSet;

    fn epoch_size(&self) -> Result<usize, EngineError> {
        Ok(self.training.iter().map(|pool| pool.moves.len()).sum::<usize>().div_ceil(self.config.moves.get()))
    }

    /// Every prototype is drawn equally often, so that the matcher does not favour the prolific.
    fn batches(&self, size: NonZeroUsize, start: Cursor) -> impl Iterator<Item = Result<Batch<MoveSet>, EngineError>> {
        (start.offset..).step_by(size.get()).map(move |first| {
            let set = |number: usize| {
                let seed = self.seed.nth(number as u64);
                self.draw(&self.training[seed.named("prototype").rng().random_range(0..self.training.len())], seed)
            };
            let examples = self.part.range_of(size.get()).map(|place| set(first + place)).collect();
            Ok(Batch { examples, next: Cursor { offset: first + size.get(), ..start } })
        })
    }

    fn loss(&self, matcher: &Matcher, sets: &[MoveSet], ctx: &ForwardContext) -> Loss {
        let moves = self.table.gather(&Vec::from_iter(sets.iter().map(|set| &set.moves[..])));
        let targets: Vec<Target> = sets.iter().map(|set| Target { chosen: set.prototype, among: None }).collect();
        let (total, top1) = ops::cross_entropy(matcher.forward(moves, ctx), &targets);
        Loss { total, parts: vec![("top1", top1)] }
    }

    fn context(&self, seed: Seed) -> ForwardContext {
        ForwardContext::training(Dropout { tower: 0.0, transformer: self.config.dropout }, seed.0)
    }
}
