//! Whether a prediction uses a chess engine, and which.

use playlike_model::{EngineFit, PlayerFile};
use playlike_regan::analysis::{LiveEngine, Settings, Wishes};

use crate::TrainError;

/// The engine that `wishes` name. If they name none, Stockfish for a player who was fitted with an engine.
pub fn engine_for(player: Option<&PlayerFile>, wishes: &Wishes) -> Result<Option<LiveEngine>, TrainError> {
    let Some((player, fit)) = player.and_then(|player| Some((player, player.engine.as_ref()?))) else {
        return Ok(wishes
            .engine
            .program
            .is_some()
            .then(|| LiveEngine::start(&wishes.engine, wishes.depth))
            .transpose()?);
    };
    let engine =
        LiveEngine::start(&wishes.engine, wishes.depth.or(Some(fit.depth.get().into()))).map_err(|problem| {
            TrainError::NeedsEngine { player: player.name.clone(), engine: fit.name.clone(), problem: problem.into() }
        })?;
    if !suits(fit, engine.settings()) {
        let (Settings { engine, depth, .. }, name) = (engine.settings(), &player.name);
        tracing::warn!(
            "{name:?} was fitted with {} at depth {}, and this is {engine} at depth {depth}; adapt again for an exact fit",
            fit.name,
            fit.depth
        );
    }
    Ok(Some(engine))
}

/// Whether these are the values that the weights were fitted to.
pub fn suits(fit: &EngineFit, settings: &Settings) -> bool {
    fit.name == settings.engine && usize::from(fit.depth.get()) == settings.depth && settings.is_cleared_each_time()
}
