//! Adapting to a player's earlier games, and describing them on their latest: what `playlike profile` does.

use std::num::NonZeroUsize;

use playlike_chess::Predictor;
use playlike_data::{History, Window};
use playlike_eval::{Contrast, EmbeddingKind, PhaseGain, PlacedEmbedding, Profile};
use playlike_model::{FittedPlayer, Frozen, PrototypeShare, WithMemory};
use playlike_nn::Embedding;

use crate::TrainError;
use crate::config::Config;
use crate::personalise::Personaliser;
use crate::stages::Adapter;

const MOST_HELD_OUT: usize = 2048;

pub fn profile(
    frozen: &Frozen,
    config: &Config,
    mut history: History,
    positions: Option<NonZeroUsize>,
) -> Result<Profile, TrainError> {
    let held_out = (history.positions() / 4).clamp(1, MOST_HELD_OUT);
    let latest = history.clone().split_off_last(held_out);
    Personaliser::hold_out(&mut history, held_out)?;
    let FittedPlayer { about, embedding, memory } =
        Personaliser::new(Adapter::new(frozen, config), None)?.adapt(&[history], positions)?.swap_remove(0);

    let (personal, population) =
        (WithMemory(frozen.predictor(Some(&embedding)), memory.as_ref()), frozen.predictor(None));
    let (predictors, later): ([&dyn Predictor; 2], _) =
        ([&personal, &population], latest.decisions(Window::Recent, usize::MAX));
    let model = frozen.model();
    let with_rating = |PrototypeShare { name, weight }: &PrototypeShare| {
        Some((name.clone(), model.prototypes.iter().find(|each| each.name == *name)?.rating, *weight))
    };
    let place =
        |name: &String, rating, kind, Embedding(values)| PlacedEmbedding { name: name.clone(), rating, kind, values };
    let prototypes = model.prototypes.iter().zip(model.prototype_embeddings());
    let prototypes = prototypes.map(|(each, own)| place(&each.name, each.rating, EmbeddingKind::Prototype, own));
    let own = place(&about.name, about.rating, EmbeddingKind::Fitted, embedding.clone());
    Ok(Profile {
        prototypes: about.prototypes.iter().filter_map(with_rating).collect(),
        embeddings: prototypes.chain([own]).collect(),
        gains: PhaseGain::all(predictors, &later),
        in_openings: Contrast::strongest(predictors, &latest.openings_before(&later)),
        later: Contrast::strongest(predictors, &later),
        name: about.name,
        rating: about.rating,
        positions: about.positions,
    })
}
