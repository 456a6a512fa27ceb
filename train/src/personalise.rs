//! From a player's history to a player file: what `playlike adapt` does for each name.

use std::num::NonZeroUsize;
use std::path::Path;

use playlike_chess::Decision;
use playlike_data::{DataError, History};
use playlike_model::{FittedPlayer, PlayerFile};

use crate::TrainError;
use crate::models::built_in_name;
use crate::stages::{Adapter, Init, Prior};

/// The paper's largest low-resource budget.
const DEFAULT_POSITIONS: usize = 20_000;
/// Enough to fill a GPU's batches, and few enough that files appear as the work goes on.
const LARGEST_GROUP: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InitKind {
    Prototype,
    Strength,
}

pub struct Personaliser<'a> {
    adapter: Adapter<'a>,
    init: InitKind,
    prior: Prior,
    model_checksum: String,
    model_path: Option<String>,
}

impl<'a> Personaliser<'a> {
    /// Without `init`, the start is the prototypes' if the model has a matcher.
    pub fn new(adapter: Adapter<'a>, init: Option<InitKind>) -> Result<Self, TrainError> {
        let model = adapter.frozen.model();
        let init = match (init, &model.matcher) {
            (Some(InitKind::Prototype), None) => return Err(TrainError::NoMatcher),
            (Some(init), _) => init,
            (None, Some(_)) => InitKind::Prototype,
            (None, None) => {
                tracing::info!("this model has no prototype matcher, so embeddings start from the rating");
                InitKind::Strength
            }
        };
        let has_prior = adapter.config.learned_prior.enabled && !model.prototypes.is_empty();
        let prior = if has_prior { Prior::Learned } else { Prior::Plain };
        Ok(Self { model_checksum: model.checksum(), model_path: None, adapter, init, prior })
    }

    /// Has the player files say where their model is. `given` is what it was loaded by.
    pub fn of_model_at(self, given: &Path) -> Self {
        Self { model_path: built_in_name(&self.model_checksum).is_none().then(|| given.display().to_string()), ..self }
    }

    /// Sets aside the games of the last `hold_out` positions. Fails if nothing is left.
    pub fn hold_out(history: &mut History, hold_out: usize) -> Result<(), DataError> {
        history.warn_of_undated_games();
        let (available, held) = (history.positions(), history.split_off_last(hold_out).positions());
        if available == held {
            let needed = hold_out.max(held).saturating_add(1);
            return Err(DataError::TooFewPositions { player: history.name().into(), available, needed });
        }
        Ok(())
    }

    /// How many players [`Self::adapt`] should be given at once: as many as the tower's cache has room for.
    pub fn group_size(&self, positions: Option<NonZeroUsize>) -> usize {
        let each = positions.map_or(DEFAULT_POSITIONS, NonZeroUsize::get);
        (self.adapter.frozen.capacity() / each.saturating_mul(2)).clamp(1, LARGEST_GROUP)
    }

    /// Each history must have passed [`Self::hold_out`].
    pub fn adapt(
        &self,
        histories: &[History],
        positions: Option<NonZeroUsize>,
    ) -> Result<Vec<FittedPlayer>, TrainError> {
        let begun: Vec<_> = histories.iter().map(|history| self.begin(history, positions)).collect::<Result<_, _>>()?;
        let players: Vec<_> = begun.iter().map(|(_, start, decisions)| (start, decisions.as_slice())).collect();
        let fitted = self.adapter.fit_all(&players, self.prior)?;
        let finish = |(((about, _, decisions), embedding), history): (((_, _, Vec<_>), _), _)| {
            let memory =
                self.adapter.config.memory.enabled.then(|| self.adapter.memory(&embedding, history, &decisions));
            FittedPlayer { about, embedding, memory }
        };
        Ok(begun.into_iter().zip(fitted).zip(histories).map(finish).collect())
    }

    /// The player's file, their starting embedding, and what it is to be fitted to.
    fn begin(
        &self,
        history: &History,
        positions: Option<NonZeroUsize>,
    ) -> Result<(PlayerFile, Init, Vec<Decision>), TrainError> {
        let decisions =
            history.decisions(self.adapter.config.window, positions.map_or(DEFAULT_POSITIONS, NonZeroUsize::get));
        if let Some(asked) = positions.filter(|asked| asked.get() > decisions.len()) {
            tracing::warn!("{:?} has only {} of the {asked} positions asked for", history.name(), decisions.len());
        }
        let start = match self.init {
            InitKind::Prototype => self.adapter.prototype_start(&decisions)?,
            InitKind::Strength => self.adapter.strength_start(&decisions),
        };
        let mut games: Vec<_> = decisions.iter().map(|decision| decision.game).collect();
        games.dedup();
        let player = PlayerFile {
            name: history.name().into(),
            model: self.model_checksum.clone(),
            model_path: self.model_path.clone(),
            rating: Decision::mean_rating(&decisions),
            positions: decisions.len(),
            prototypes: start.prototypes.clone(),
            games,
        };
        Ok((player, start, decisions))
    }
}
