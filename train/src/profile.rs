//! Adapting to a player's earlier games, and describing them on their latest, for `playlike profile`.

use std::num::NonZeroUsize;
use std::path::Path;

use playlike_chess::{Decision, Predictor};
use playlike_data::{History, Window};
use playlike_eval::{Contrast, EmbeddingKind, PhaseGain, PlacedEmbedding, Profile};
use playlike_model::{MoveModel, PrototypeShare};
use playlike_nn::Embedding;

use crate::TrainError;
use crate::personalise::{AdaptOptions, Personaliser};
use crate::playing::{check, predictor};

const MOST_HELD_OUT: usize = 2048;
/// The model has a small part in the page, and more would take most of a second run's time.
const MOST_LEARNED: usize = 4000;

/// With the embedding that it describes.
pub fn profile(
    model: &dyn MoveModel,
    mut history: History,
    positions: Option<NonZeroUsize>,
) -> Result<(Profile, Embedding), TrainError> {
    if history.games().count() == 1 {
        return Err(TrainError::OneGame(history.name().into()));
    }
    let held_out = (history.positions() / 4).clamp(1, MOST_HELD_OUT);
    let latest = history.clone().split_off_last(held_out);
    Personaliser::hold_out(&mut history, held_out)?;
    let positions = positions.or(NonZeroUsize::new(history.positions().min(MOST_LEARNED)));
    let personaliser = Personaliser::new(model, Path::new(""), &AdaptOptions { positions, ..AdaptOptions::default() })?;
    let player = personaliser.adapt(&[history])?.swap_remove(0);

    let (personal, population) = (predictor(model, Some(&player)), predictor(model, None));
    let (predictors, later): ([&dyn Predictor; 2], _) =
        ([&personal, &population], latest.decisions(Window::Recent, usize::MAX));
    check(&population, later.iter().map(|each| &each.situation))?;
    let (about, prototypes) = (&player.about, model.adaptable()?.prototypes());
    let with_rating = |PrototypeShare { name, weight }: &PrototypeShare| {
        Some((name.clone(), prototypes.iter().find(|(each, _)| each.name == *name)?.0.rating, *weight))
    };
    let place =
        |name: &String, rating, kind, Embedding(values)| PlacedEmbedding { name: name.clone(), rating, kind, values };
    let placed =
        prototypes.iter().map(|(each, own)| place(&each.name, each.rating, EmbeddingKind::Prototype, own.clone()));
    let own = place(&about.name, about.rating, EmbeddingKind::Fitted, player.embedding.clone());
    let (first_plies, other_plies): (Vec<_>, Vec<_>) =
        latest.with_openings(&later).into_iter().partition(|each| each.ply < Decision::FIRST_PLIES);
    let profile = Profile {
        prototypes: about.prototypes.iter().filter_map(with_rating).collect(),
        embeddings: placed.chain([own]).collect(),
        gains: PhaseGain::all(predictors, &later),
        in_openings: Contrast::strongest(predictors, &first_plies),
        later: Contrast::strongest(predictors, &other_plies),
        name: about.name.clone(),
        rating: about.rating,
        positions: about.positions,
    };
    Ok((profile, player.embedding.clone()))
}
