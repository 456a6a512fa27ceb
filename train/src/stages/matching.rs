//! The matcher's examples: sets of one prototype's moves.

use burn::tensor::Tensor;
use playlike_core::Shard;
use playlike_core::progress::{Progress, Unit};
use playlike_core::seed::Seed;
use playlike_data::batches::{Split, SplitFilter};
use playlike_data::{History, Window};
use playlike_model::MoveModel;
use playlike_model::{Frozen, MoveTable};
use playlike_nn::Matcher;
use playlike_recipe::{FeatureTable, Matching, ObservationSet};

use crate::TrainError;
use crate::config::Config;

pub struct Moves<'a>(MoveTable<'a>);

impl FeatureTable for Moves<'_> {
    type Matcher = Matcher;

    fn gather(&self, sets: &[&[usize]]) -> Tensor<3> {
        self.0.gather(sets)
    }
}

/// `histories` are those of the frozen model's prototypes, in its order.
pub fn matching<'a>(
    frozen: &'a Frozen,
    Config { matcher: config, precision, .. }: &Config,
    histories: impl Iterator<Item = Result<History, TrainError>>,
    split_filter: &SplitFilter,
    seed: Seed,
    progress: &dyn Progress,
) -> Result<Matching<Moves<'a>>, TrainError> {
    let (mut training, mut validation, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
    let task = progress.start("reading", Unit::Items("prototypes"), 0, Some(frozen.model().prototypes.len() as u64));
    for (prototype, history) in histories.enumerate() {
        let history = history?;
        for (split, pools) in [(Split::Training, &mut training), (Split::Validation, &mut validation)] {
            let mut games = history.clone();
            games.retain(|game| split_filter.admits(game, split));
            let decisions = games.decisions(Window::Recent, config.positions.get());
            decisions.iter().try_for_each(|each| frozen.check(&each.situation))?;
            let rows = Vec::from_iter(inputs.len()..inputs.len() + decisions.len());
            inputs.extend(frozen.matcher_inputs(&decisions));
            pools.extend((!rows.is_empty()).then_some(ObservationSet { prototype, rows }));
        }
        task.advance(1);
    }
    drop(task);
    let task = progress.start("tower features", Unit::Items("moves"), 0, Some(inputs.len() as u64));
    let table = Moves(MoveTable::new(frozen, inputs, *precision, |moves| task.advance(moves as u64)));
    let (set_size, dropout) = (config.moves.get(), config.dropout);
    Ok(Matching { table, training, validation, set_size, dropout, seed, part: Shard::default() })
}
