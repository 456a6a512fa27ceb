//! The three stages that make a model: what each starts from, depends on, and trains.

use std::num::NonZeroU64;
use std::path::PathBuf;

use playlike_data::DataError;
use playlike_data::batches::{Balance, Movers, Stream};
use playlike_data::dataset::Dataset;
use playlike_model::{Frozen, Matcher, Model, Prototype};
use serde::Deserialize;
use serde_json::{Value, json};

use super::settings::require_unchanged;
use super::{Finished, Run, Stage, StageReport};
use crate::TrainError;
use crate::config::{Optimisation, Validation};
use crate::stages::{Examples, Imitation, Matching};
use crate::trainer::{Checkpoints, Objective, Supervisor, Trained, Trainer};

/// One stage's objective, and the settings of the loop around it.
struct Job<'a, O: Objective> {
    stage: Stage,
    objective: &'a O,
    module: O::Module,
    optimisation: Optimisation,
    log_every: NonZeroU64,
    validation: Validation,
    validation_set: Vec<O::Example>,
    as_model: &'a dyn Fn(O::Module) -> Model,
}

impl Run<'_> {
    /// The stage's model: from the folder if it is there, or trained now if `may_train` allows.
    pub(super) fn finish(&self, stage: Stage, may_train: &[Stage]) -> Result<Finished, TrainError> {
        let folder = self.stage_folder(stage);
        let is_done = Model::is_at(&folder);
        if !is_done && !may_train.contains(&stage) {
            return Err(TrainError::StageMissing { folder: self.folder.clone(), stage });
        }
        let mut start = self.starting_model(stage, may_train)?;
        let settings = self.settings(stage, &start);
        let freeze = |model| Frozen::new(model, self.config.cache_bytes());

        if is_done {
            let model = Model::load(&folder, &self.compute.device)?;
            let record = model.provenance.get(&stage.to_string()).cloned().unwrap_or_default();
            require_unchanged(&folder, &record["settings"], &settings)?;
            let report = StageReport::deserialize(&record).map_err(std::io::Error::other)?;
            return Ok(Finished { frozen: freeze(model), report: StageReport { model: folder, ..report } });
        }

        // `adapt` finds its settings here, as the right ones depend on the model.
        start.provenance.insert("adapt".into(), json!(self.config.adapt));
        let (Trained { mut model, steps, loss }, warm) = match stage {
            Stage::Population => (self.train_population(start, &settings)?, None),
            Stage::Enrich => (self.train_enriched(start, &settings)?, None),
            Stage::Matcher => {
                let frozen = freeze(start);
                (self.train_matcher(&frozen, &settings)?, Some(frozen))
            }
        };
        let (version, device) = (env!("CARGO_PKG_VERSION"), self.compute.kind.to_string());
        let record =
            json!({ "steps": steps, "loss": loss, "playlike": version, "device": device, "settings": settings });
        model.provenance.insert(stage.to_string(), record);
        model.save(&folder)?;
        let frozen = match warm {
            Some(frozen) => frozen.with_matcher(model.matcher),
            None => freeze(model),
        };
        Ok(Finished { frozen, report: StageReport { steps, loss, model: folder } })
    }

    fn stage_folder(&self, stage: Stage) -> PathBuf {
        self.folder.join(stage.to_string())
    }

    fn starting_model(&self, stage: Stage, may_train: &[Stage]) -> Result<Model, TrainError> {
        let device = &self.compute.device;
        let earlier = |stage| Ok(self.finish(stage, may_train)?.frozen.model().clone());
        match (stage.init_from(&self.config), stage) {
            (Some(path), _) => Ok(Model::load(path, device)?),
            (None, Stage::Population) => {
                let architecture = self.config.model.clone().unwrap_or_default();
                Ok(Model::random(&architecture, self.seed().named("weights").0, device))
            }
            (None, Stage::Enrich) => earlier(Stage::Population),
            (None, Stage::Matcher) => earlier(Stage::Enrich),
        }
    }

    /// All that the stage's result depends on. Earlier stages count through the start's checksum.
    fn settings(&self, stage: Stage, start: &Model) -> Value {
        let Self { config, players, datasets, .. } = self;
        let (own, games) = match stage {
            Stage::Population => (json!(config.population), &datasets.population),
            Stage::Enrich => (json!(config.enrich), &players.prototype_games),
            Stage::Matcher => (json!(config.matcher), &players.prototype_games),
        };
        let is_random = stage == Stage::Population && config.population.init_from.is_none();
        let data = &config.data;
        json!({
            "seed": config.seed,
            "model": start.architecture,
            "starting model": (!is_random).then(|| start.checksum()),
            "games": games.checksum(),
            "data": { "validation_share": data.validation_share, "openings": data.openings, "shuffle_games": data.shuffle_games },
            "test": { "names": players.test },
            "prototypes": (stage != Stage::Population).then_some(&config.prototypes),
            stage.to_string(): own,
        })
    }

    fn train_population(&self, start: Model, settings: &Value) -> Result<Trained, TrainError> {
        let (stage, config) = (Stage::Population, &self.config.population);
        let start = start.with_prototypes(Vec::new());
        let stream = self.stream(stage, &self.datasets.population, Movers::Population, config.balance);
        let validation_set = stream.validation(config.validation.size)?;
        let objective = Imitation {
            examples: Examples::Streamed(Box::new(stream)),
            weights: config.loss,
            dropout: config.dropout,
            embedding_rate_factor: 1.0,
        };
        self.supervise(
            settings,
            &start,
            Job {
                stage,
                objective: &objective,
                module: start.network.clone(),
                optimisation: config.optimisation(),
                log_every: config.log_every,
                validation: config.validation,
                validation_set,
                as_model: &|network| Model { network, ..start.clone() },
            },
        )
    }

    fn train_enriched(&self, start: Model, settings: &Value) -> Result<Trained, TrainError> {
        self.require_prototypes()?;
        let (stage, config) = (Stage::Enrich, &self.config.enrich);
        // Each prototype starts at their rating's embedding (equation 4), unless the model knows them.
        let (by_rating, known) = (start.rating_embeddings(), start.prototype_embeddings());
        let with_embedding = |prototype: &Prototype| {
            let place = start.prototypes.iter().position(|earlier| earlier.name == prototype.name);
            (prototype.clone(), place.map_or(&by_rating[prototype.rating.bin().index()], |place| &known[place]).clone())
        };
        let prototypes = self.players.prototypes.iter().map(with_embedding).collect();
        let start = start.with_prototypes(prototypes);

        let stream = self.stream(stage, &self.players.prototype_games, self.players.prototypes_as_movers(), None);
        let validation_set = stream.validation(config.validation.size)?;
        let objective = Imitation {
            examples: Examples::Streamed(Box::new(stream)),
            weights: config.loss,
            dropout: config.dropout,
            embedding_rate_factor: config.embedding_learning_rate.map_or(1.0, |rate| rate / config.learning_rate),
        };
        self.supervise(
            settings,
            &start,
            Job {
                stage,
                objective: &objective,
                module: start.network.clone(),
                optimisation: config.optimisation(),
                log_every: config.log_every,
                validation: config.validation,
                validation_set,
                as_model: &|network| Model { network, ..start.clone() },
            },
        )
    }

    fn train_matcher(&self, frozen: &Frozen, settings: &Value) -> Result<Trained, TrainError> {
        let (stage, config, start) = (Stage::Matcher, &self.config.matcher, frozen.model());
        let seed = self.seed().named("matcher");
        let histories = start.prototypes.iter().map(|prototype| self.players.prototype_history(&prototype.name));
        let objective =
            Matching::new(frozen, config, histories, &self.audience(self.players.prototypes_as_movers()), seed)?;
        if !objective.has_examples() {
            return Err(DataError::NothingToTrainOn(self.players.prototype_games.folder().into()).into());
        }
        let fresh = || {
            let (features, classes) = (start.architecture.feature_width(), start.prototypes.len());
            Matcher::new(&config.architecture(), features, classes, seed.named("weights").0, &self.compute.device)
        };
        self.supervise(
            settings,
            start,
            Job {
                stage,
                objective: &objective,
                module: start
                    .matcher
                    .clone()
                    .filter(|old| *old.architecture() == config.architecture())
                    .unwrap_or_else(fresh),
                optimisation: config.optimisation(),
                log_every: config.log_every,
                validation: config.validation,
                validation_set: objective.validation(config.validation.size),
                as_model: &|matcher| Model { matcher: Some(matcher), ..start.clone() },
            },
        )
    }

    fn stream(&self, stage: Stage, dataset: &Dataset, movers: Movers, balance: Option<Balance>) -> Stream {
        Stream {
            dataset: dataset.clone(),
            audience: self.audience(movers),
            balance,
            shuffle_games: self.config.data.shuffle_games,
            seed: self.seed().named(&stage.to_string()),
        }
    }

    /// Trains from the stage's checkpoint, if it has one.
    fn supervise<O: Objective>(&self, settings: &Value, start: &Model, job: Job<O>) -> Result<Trained, TrainError> {
        let Job { stage, objective, module, optimisation, log_every, validation, validation_set, as_model } = job;
        let folder = self.stage_folder(stage);
        let checkpoints = Checkpoints::of_stage(&folder);
        let saved = checkpoints.read()?;
        saved.as_ref().map_or(Ok(()), |saved| require_unchanged(&folder, &saved.header.settings, settings))?;
        if self.config.model.as_ref().is_some_and(|sizes| *sizes != start.architecture) {
            tracing::warn!("{stage}: the sizes of the model in `init_from` are used, not those in `[model]`");
        }
        self.record_config()?;

        let trainer = Trainer::new(objective, module, optimisation, self.seed().named(&stage.to_string()))?;
        let supervisor = Supervisor {
            stage,
            settings,
            checkpoints,
            checkpoint_seconds: self.config.checkpoint_seconds,
            metrics: &self.folder.join("metrics.jsonl"),
            log_every,
            validation,
            validation_set,
            as_model,
            progress: self.progress,
        };
        supervisor.train(trainer, saved)
    }
}
