//! Fitting a copy of the whole network to one player: the paper's "Optimized".

use playlike_chess::Decision;
use playlike_core::seed::Seed;
use playlike_data::batches::Example;
use playlike_engine::{Trainer, memory};
use playlike_model::{ChessModel, Prototype};
use playlike_nn::{Dropout, Embedding};

use super::imitation::{Examples, Imitation};
use crate::TrainError;
use crate::config::{Config, LossWeights};

const STAGE: &str = "unfrozen";

/// The player is the result's one prototype.
pub fn fit_unfrozen(
    model: &ChessModel,
    start: &Embedding,
    decisions: &[Decision],
    Config { unfrozen: config, precision, seed, .. }: &Config,
) -> Result<ChessModel, TrainError> {
    let (player, seed) =
        (Prototype { name: "player".into(), rating: Decision::mean_rating(decisions) }, Seed(*seed).named("adapt"));
    let model = model.clone().with_prototypes(vec![(player, start.clone())]);
    let row = model.architecture().rating_bins.count() as u32;
    let examples = decisions.iter().map(|each| Example::new(each, [row; 2])).collect();
    let weights = LossWeights { side_info: 0.0, value: 0.0, mask_illegal: true, label_smoothing: None };
    let objective = Imitation {
        embedding_rate_factor: config.embedding_learning_rate / config.learning_rate,
        ..Imitation::new(Examples::InMemory(examples, seed), weights, Dropout::default())
    };
    let at_once = config.optimisation().examples_at_once(1).min(decisions.len());
    let floats = model.architecture().activations() * at_once as u128;
    let train = || {
        Trainer::new(&objective, model.network.clone(), config.optimisation(), seed)?
            .in_precision(*precision)
            .fit(STAGE)
    };
    Ok(ChessModel { network: memory::guard(STAGE, &model.network.device(), floats, train)?, ..model })
}
