//! From players' histories to player files: what `playlike adapt` and the library's `Model::adapt` do.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroUsize};
use std::path::Path;

use playlike_chess::{Conditions, Decision, Rating};
use playlike_core::progress::Progress;
use playlike_data::{DataError, History, Window};
use playlike_model::{EngineFit, FittedPlayer, MatcherKind, MoveModel, PlayerFile};
use playlike_nn::Embedding;
use playlike_regan::Valuer;
use playlike_regan::analysis::{BuiltInSearch, LiveEngine, Settings};
use serde::Deserialize;

use crate::TrainError;
use crate::config::{Assignment, Config};
use crate::models::built_in_name;
use crate::stages::{Init, PlayerFitter, Prior};

/// The paper's largest low-resource budget.
const DEFAULT_POSITIONS: usize = 20_000;
/// Enough to fill a GPU's batches, and few enough that files appear as the work goes on.
const LARGEST_GROUP: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InitKind {
    Prototype,
    Strength,
}

/// What a user may change of the settings that a model came with.
#[derive(Default)]
pub struct AdaptOptions {
    pub positions: Option<NonZeroUsize>,
    pub window: Option<Window>,
    /// By default the prototypes', if the model has a matcher.
    pub init: Option<InitKind>,
    pub no_prior: bool,
    pub no_memory: bool,
    pub set: Vec<Assignment>,
}

/// While one lives, its model caches positions.
pub struct Personaliser<'a> {
    fitter: PlayerFitter<'a>,
    positions: Option<NonZeroUsize>,
    init: InitKind,
    prior: Prior,
    positions_cached: usize,
    model: ModelIdentity,
}

/// What a player file says of its model.
pub struct ModelIdentity {
    checksum: String,
    path: Option<String>,
}

impl ModelIdentity {
    /// `given` is what the model was loaded by.
    pub fn new(checksum: String, given: &Path) -> Self {
        Self { path: built_in_name(&checksum).is_none().then(|| given.display().to_string()), checksum }
    }

    /// Of someone of whom nothing more is known.
    pub fn player_file(&self, name: &str, rating: Rating) -> PlayerFile {
        let (positions, prototypes, games, usual, pace, search, engine) = Default::default();
        let (name, model, model_path) = (name.into(), self.checksum.clone(), self.path.clone());
        PlayerFile { name, model, model_path, rating, positions, prototypes, games, usual, pace, search, engine }
    }
}

impl Drop for Personaliser<'_> {
    fn drop(&mut self) {
        self.fitter.model.resize_cache(0);
    }
}

impl<'a> Personaliser<'a> {
    /// `given` is what the model was loaded by.
    pub fn new(model: &'a dyn MoveModel, given: &Path, options: &AdaptOptions) -> Result<Self, TrainError> {
        let model = model.adaptable()?;
        let mut config = Config::for_model(model, &options.set)?;
        config.adapt.window = options.window.unwrap_or(config.adapt.window);
        config.adapt.memory.enabled &= !options.no_memory;
        if !options.set.is_empty()
            && config.adapt.memory.learned
            && model.memory_network().is_some()
            && config.adapt.memory.config() != Config::for_model(model, &[])?.adapt.memory.config()
        {
            tracing::warn!(
                "this model's memory is a network, so `adapt.memory.bandwidth`, `pseudo_count` and `book_prior` have no \
                 effect; `--set adapt.memory.learned=false` uses the memory that they belong to"
            );
        }
        let matcher = config.adapt.matcher();
        let init = match (options.init, model.has_matcher(matcher)) {
            (None | Some(InitKind::Prototype), false)
                if matcher == MatcherKind::Likelihood && model.has_matcher(MatcherKind::Network) =>
            {
                return Err(TrainError::NoLikelihoodMatcher);
            }
            (Some(InitKind::Prototype), false) => return Err(TrainError::NoMatcher),
            (Some(init), _) => init,
            (None, true) => InitKind::Prototype,
            (None, false) => {
                tracing::info!("this model has no prototype matcher, so embeddings start from the rating");
                InitKind::Strength
            }
        };
        let fitter = PlayerFitter::new(model, &config);
        let has_prior = config.adapt.learned_prior.enabled && !options.no_prior && fitter.has_prototypes();
        Ok(Self {
            fitter,
            positions: options.positions,
            init,
            prior: if has_prior { Prior::Learned } else { Prior::Plain },
            positions_cached: model.resize_cache(config.cache_bytes()),
            model: ModelIdentity::new(model.checksum(), given),
        })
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

    /// How many players [`Self::adapt`] should be given at once: as many as the backbone's cache has room for.
    pub fn group_size(&self) -> usize {
        let each = self.positions.map_or(DEFAULT_POSITIONS, NonZeroUsize::get);
        (self.positions_cached / each.saturating_mul(2)).clamp(1, LARGEST_GROUP)
    }

    /// Each history must have passed [`Self::hold_out`].
    pub fn adapt(&self, histories: &[History]) -> Result<Vec<FittedPlayer>, TrainError> {
        let begun: Vec<_> = histories.iter().map(|history| self.begin(history)).collect::<Result<_, _>>()?;
        let players: Vec<_> = begun.iter().map(|(start, decisions)| (start, decisions.as_slice())).collect();
        let fitted = self.fitter.fit_all(&players, self.prior)?;
        let finish = |(((start, decisions), embedding), history): (((Init, Vec<_>), _), &History)| {
            self.fitter.player_of(&self.model, history, &decisions, &start, embedding)
        };
        Ok(begun.into_iter().zip(fitted).zip(histories).map(finish).collect())
    }

    /// Adds to a player of [`Self::adapt`] the weights of the built-in search's values, and of an engine's.
    pub fn weigh(
        &self,
        player: &mut FittedPlayer,
        history: &History,
        engine: Option<&LiveEngine>,
        progress: &dyn Progress,
    ) -> Result<(), TrainError> {
        let played = history.with_openings(&self.decisions(history));
        let weights = |valuer: &dyn Valuer| {
            let fitted = self.fitter.weigh(
                &player.embedding,
                self.fitter.config.memory.kind_if_enabled(),
                &played,
                valuer,
                progress,
            )?;
            Ok::<_, TrainError>(fitted.at(player.about.rating))
        };
        let search = Some(weights(&BuiltInSearch::default())?);
        let fit = |engine: &LiveEngine| {
            let Settings { engine: name, depth, .. } = engine.settings().clone();
            let depth = NonZeroU8::new(depth as u8).expect("depths run from 1 to 64");
            weights(engine).map(|weights| EngineFit { name, depth, weights })
        };
        (player.about.engine, player.about.search) = (engine.map(fit).transpose()?, search);
        Ok(())
    }

    fn decisions(&self, history: &History) -> Vec<Decision> {
        history.decisions(self.fitter.config.window, self.positions.map_or(DEFAULT_POSITIONS, NonZeroUsize::get))
    }

    /// The player's starting embedding, and what it is to be fitted to.
    fn begin(&self, history: &History) -> Result<(Init, Vec<Decision>), TrainError> {
        let decisions = self.decisions(history);
        if let Some(asked) = self.positions.filter(|asked| asked.get() > decisions.len()) {
            tracing::warn!("{:?} has only {} of the {asked} positions asked for", history.name(), decisions.len());
        }
        let start = match self.init {
            InitKind::Prototype => self.fitter.prototype_start(self.fitter.config.matcher(), &decisions)?,
            InitKind::Strength => self.fitter.strength_start(&decisions),
        };
        Ok((start, decisions))
    }
}

impl PlayerFitter<'_> {
    /// All that is kept of someone whose `embedding` was fitted to `decisions` of their `history`, from `start`.
    pub(crate) fn player_of(
        &self,
        model: &ModelIdentity,
        history: &History,
        decisions: &[Decision],
        start: &Init,
        embedding: Embedding,
    ) -> FittedPlayer {
        let (memory, pace) =
            self.remember(&embedding, self.config.memory.kind_if_enabled(), &history.with_openings(decisions));
        let mut games: Vec<_> = decisions.iter().map(|decision| decision.game).collect();
        games.dedup();
        let about = PlayerFile {
            positions: decisions.len(),
            prototypes: self.shares_in(start),
            games,
            usual: usual_conditions(decisions),
            pace,
            ..model.player_file(history.name(), Decision::mean_rating(decisions))
        };
        FittedPlayer { about, embedding, memory }
    }
}

/// The commonest site and speed. A time control is not among them, since it would pass for that of a given clock.
fn usual_conditions(decisions: &[Decision]) -> Conditions {
    let mut counts = BTreeMap::<_, usize>::new();
    for Conditions { site, speed, .. } in decisions.iter().map(|each| each.situation.conditions) {
        *counts.entry((site, speed)).or_default() += 1;
    }
    let (site, speed) = counts.into_iter().max_by_key(|&(_, count)| count).map(|(usual, _)| usual).unwrap_or_default();
    Conditions { site, speed, time_control: None }
}
