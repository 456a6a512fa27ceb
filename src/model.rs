use std::collections::HashMap;
use std::fmt;
use std::num::{NonZeroU8, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use playlike_chess::{Forecast, Predictor, Rating, Situation, Timing};
use playlike_core::progress::{Progress, Silent, Unit};
use playlike_data::{Games, Selection};
use playlike_engine::device::{Compute, DeviceChoice};
use playlike_model::{MoveModel, PlayerFile};
use playlike_regan::analysis::{LiveEngine, Wishes};
use playlike_train::engine_choice::engine_for;
use playlike_train::personalise::{AdaptOptions, Personaliser};
use playlike_train::playing::{self, check, predictor_with};
use playlike_train::{TrainError, models};
use rayon::prelude::*;

use crate::{Error, Position};

/// A trained model. Threads can share it.
pub struct Model {
    pub(crate) model: Arc<dyn MoveModel>,
    /// The earlier versions of a built-in model, loaded when a player needs one.
    earlier: Mutex<HashMap<&'static str, Arc<dyn MoveModel>>>,
    pub(crate) compute: Compute,
    /// Maia-1 has none, and no players.
    checksum: Option<String>,
    pub(crate) name_or_path: PathBuf,
    /// A fit or a ranking has the model's cache to itself, and uses every core in any case.
    pub(crate) adapting: Mutex<()>,
    wishes: Wishes,
    /// By the depth that a player needs, each started when it is first needed.
    engines: Mutex<HashMap<Option<NonZeroU8>, Arc<LiveEngine>>>,
}

/// What a [`Model`] has learned of one person. It works with that model only.
#[derive(Clone, Debug)]
pub struct Player(pub(crate) playlike_model::FittedPlayer);

/// Settings for [`Model::adapt`]. Start from the default, and change its fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Adapting {
    /// How many of the latest positions to learn from. By default all, up to 20,000.
    pub positions: Option<NonZeroUsize>,
    /// The rating of anyone who has none in a game. By default such games are skipped.
    pub assume_rating: Option<u16>,
}

/// All that `playlike adapt` can be told.
pub(crate) struct Fit {
    pub options: AdaptOptions,
    pub hold_out: usize,
    /// Whether the weights of values are fitted too.
    pub search: bool,
}

/// What costs a forecast more time.
#[derive(Clone, Copy)]
pub(crate) struct Extras {
    /// That of the model, or of the player.
    pub engine: bool,
    pub think_times: bool,
}

impl Model {
    /// Opens `"starter"`, `"maia1-plus"`, `"maia1"`, `"maia3-5m"`, or any path that the command's `--model` takes, on the CPU.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_on(name_or_path, "cpu")
    }

    /// `device` is `"auto"`, `"cpu"`, `"cuda"`, `"cuda:N"` or `"wgpu"`.
    pub fn load_on(name_or_path: impl AsRef<Path>, device: &str) -> Result<Self, Error> {
        let compute = DeviceChoice::open_named(device).map_err(Error::new)?;
        let model = models::load(name_or_path.as_ref(), Timing::default(), &compute.device).map_err(Error::new)?;
        let checksum = model.adaptable().ok().map(|model| model.checksum());
        let (earlier, adapting, wishes, engines) = Default::default();
        Ok(Self {
            checksum,
            model: model.into(),
            earlier,
            compute,
            name_or_path: name_or_path.as_ref().into(),
            adapting,
            wishes,
            engines,
        })
    }

    /// Has a UCI engine, such as `"stockfish"`, value the moves in every fit and prediction, as `--engine` does.
    /// Without this, only a player who was fitted with an engine gets one, and it is Stockfish.
    pub fn with_engine(mut self, program: impl AsRef<Path>) -> Result<Self, Error> {
        (self.wishes.engine.program, self.engines) = (Some(program.as_ref().into()), Mutex::default());
        self.engine_for(None).map_err(Error::new)?;
        Ok(self)
    }

    fn engine_for(&self, player: Option<&PlayerFile>) -> Result<Option<Arc<LiveEngine>>, TrainError> {
        let depth = player.and_then(|player| Some(player.engine.as_ref()?.depth));
        let mut engines = self.engines.lock().expect("starting an engine does not panic");
        if !engines.contains_key(&depth) {
            engines.extend(engine_for(player, &self.wishes)?.map(|engine| (depth, engine.into())));
        }
        Ok(engines.get(&depth).cloned())
    }

    /// This model, or the earlier version of it that has this checksum.
    fn version_with(&self, checksum: &str) -> Result<Option<Arc<dyn MoveModel>>, Error> {
        if self.checksum.as_deref() == Some(checksum) {
            return Ok(Some(self.model.clone()));
        }
        let Some(name) = models::earlier_version(&self.name_or_path, checksum) else { return Ok(None) };
        let mut earlier = self.earlier.lock().expect("loading does not panic");
        if !earlier.contains_key(name) {
            let model = models::load(Path::new(name), Timing::default(), &self.compute.device).map_err(Error::new)?;
            earlier.insert(name, model.into());
        }
        Ok(earlier.get(name).cloned())
    }

    /// Learns the person called `name`, as `playlike adapt` does. `games` are PGN files, folders of them, or a dataset.
    pub fn adapt(&self, games: &[impl AsRef<Path>], name: &str, settings: &Adapting) -> Result<Player, Error> {
        let selection = Selection { assume_rating: settings.assume_rating.map(Rating), ..Selection::default() };
        let games = Games::open(&Vec::from_iter(games.iter().map(|path| path.as_ref().into())), &selection);
        let options = AdaptOptions { positions: settings.positions, ..AdaptOptions::default() };
        let fit = Fit { options, hold_out: 0, search: true };
        self.fit(&games.map_err(Error::new)?, &[name.into()], &fit, &Silent).map_err(Error::new)
    }

    pub(crate) fn fit(
        &self,
        games: &Games,
        names: &[String],
        fit: &Fit,
        progress: &dyn Progress,
    ) -> Result<Player, TrainError> {
        let _turn = self.adapting.lock();
        let personaliser = Personaliser::new(&*self.model, &self.name_or_path, &fit.options)?;
        let mut history = games.history(names, progress)?;
        Personaliser::hold_out(&mut history, fit.hold_out)?;
        let task = progress.start("adapting", Unit::Items("players"), 0, Some(1));
        let (mut player, engine) =
            (personaliser.adapt(std::slice::from_ref(&history))?.swap_remove(0), self.engine_for(None)?);
        if fit.search || engine.is_some() {
            personaliser.weigh(&mut player, &history, engine.as_deref(), progress)?;
        }
        task.advance(1);
        Ok(Player(player))
    }

    /// Opens a file of [`Player::save`] or of `playlike adapt`. One that was fitted to an earlier version of a built-in
    /// model is predicted by that version.
    pub fn load_player(&self, path: impl AsRef<Path>) -> Result<Player, Error> {
        let version = self.version_of_file(Some(path.as_ref()))?;
        models::load_player(path.as_ref(), version.adaptable().map_err(Error::new)?).map(Player).map_err(Error::new)
    }

    /// The version that a player file was fitted to, and otherwise this one.
    pub(crate) fn version_of_file(&self, path: Option<&Path>) -> Result<Arc<dyn MoveModel>, Error> {
        // A pipe could not be read again.
        let about = path.filter(|path| path.is_file()).map(PlayerFile::read).transpose().map_err(Error::new)?;
        Ok(about
            .map(|about| self.version_with(&about.model))
            .transpose()?
            .flatten()
            .unwrap_or_else(|| self.model.clone()))
    }

    /// A forecast for each position: of `player`, or of anyone with the position's rating.
    pub fn predict(&self, positions: &[Position], player: Option<&Player>) -> Result<Vec<Forecast>, Error> {
        let rating = player.map_or(Rating::TYPICAL, |Player(player)| player.about.rating);
        self.forecast(
            &Vec::from_iter(positions.iter().map(|position| position.situation(rating))),
            player,
            Extras { engine: true, think_times: true },
        )
    }

    pub(crate) fn version_for(&self, player: Option<&Player>) -> Result<Arc<dyn MoveModel>, Error> {
        let Some(Player(player)) = player else { return Ok(self.model.clone()) };
        let other = || Error::new(format!("{:?} was fitted to another model; adapt this one", player.about.name));
        self.version_with(&player.about.model)?.ok_or_else(other)
    }

    pub(crate) fn forecast(
        &self,
        situations: &[Situation],
        player: Option<&Player>,
        extras: Extras,
    ) -> Result<Vec<Forecast>, Error> {
        let (model, player) = (self.version_for(player)?, player.map(|Player(player)| player));
        let engine = extras.engine.then(|| self.engine_for(player.map(|player| &player.about))).transpose();
        let engine = engine.map_err(Error::new)?.flatten();
        let predictor = predictor_with(&*model, player, engine.as_ref().map(|engine| engine as _), false);
        check(&predictor, situations.iter()).map_err(Error::new)?;
        let predictions = predictor.predict(&Vec::from_iter(situations));
        predictor.verify().map_err(|problem| Error::new(TrainError::Prediction(problem)))?;
        // Think times do not depend on the values, whose engine threads cannot share.
        let predictor = playing::predictor(&*model, player);
        Ok(predictions
            .par_iter()
            .zip(situations)
            .map(|(each, situation)| match extras.think_times {
                true => each.spelt_out(&predictor, situation),
                false => each.spelt_out_with(None, situation),
            })
            .collect())
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("checksum", &self.checksum).finish_non_exhaustive()
    }
}

impl Player {
    /// As their latest game spells it.
    pub fn name(&self) -> &str {
        &self.0.about.name
    }

    /// Their mean rating over the positions that were learned from.
    pub fn rating(&self) -> u16 {
        self.0.about.rating.0
    }

    /// Writes a file for [`Model::load_player`], and for the command's `--as`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.0.save(path.as_ref()).map_err(Error::new)
    }
}
