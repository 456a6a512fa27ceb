//! The stages that make a model: each one's objective, and the loop around it.

use std::path::Path;

use playlike_core::seed::Seed;
use playlike_data::DataError;
use playlike_data::batches::{Conditioning, Example, SplitFilter, Stream};
use playlike_data::dataset::Dataset;
use playlike_engine::{Callbacks, Checkpoints, Objective, Trained, Trainer, memory};
use playlike_model::backbone::maia1::Teacher;
use playlike_model::{ChessModel, EpisodeHeads, Frozen, ModelError, Prototype};
use playlike_nn::Matcher;
use serde_json::Value;

use super::{Run, Stage};
use crate::TrainError;
use crate::stages::{Episodes, Examples, Imitation, matching};

impl Run<'_> {
    pub(super) fn train_population(
        &self,
        start: ChessModel,
        settings: &Value,
    ) -> Result<Trained<ChessModel>, TrainError> {
        let (stage, config) = (Stage::Population, &self.config.population);
        let stream = self.population_stream(&start);
        let validation_set = stream.validation(config.validation.size)?;
        require_inputs(&start, &validation_set)?;
        let start = start.with_prototypes(Vec::new());
        let objective = Imitation {
            freeze_tower: config.freeze_tower,
            optimiser: config.optimiser,
            teacher: self.teacher(&start, config.distil)?,
            hides_conditions: start.architecture().conditions,
            ..Imitation::new(Examples::Streamed(stream.into()), config.loss, config.dropout)
        };
        let as_model = |network| ChessModel { network, ..start.clone() };
        self.train_stage(stage, settings, &objective, start.network.clone(), validation_set, &as_model)
    }

    pub(super) fn train_enriched(
        &self,
        start: ChessModel,
        settings: &Value,
    ) -> Result<Trained<ChessModel>, TrainError> {
        self.require_prototypes()?;
        let (stage, config) = (Stage::Enrich, &self.config.enrich);
        let stream =
            self.stream(stage, &start, &self.players.prototype_games, self.players.prototypes_as_conditioning());
        let validation_set = stream.validation(config.validation.size)?;
        require_inputs(&start, &validation_set)?;
        let start = with_starting_embeddings(start, &self.players.prototypes);
        let examples = match config.population_share {
            0.0 => Examples::Streamed(stream.into()),
            share => Examples::Mixed([stream, self.population_stream(&start)].into(), share),
        };
        let objective = Imitation {
            embedding_rate_factor: config.embedding_learning_rate.map_or(1.0, |rate| rate / config.learning_rate),
            freeze_tower: config.freeze_tower,
            optimiser: config.optimiser,
            teacher: self.teacher(&start, config.distil)?,
            hides_conditions: start.architecture().conditions,
            ..Imitation::new(examples, config.loss, config.dropout)
        };
        let as_model = |network| ChessModel { network, ..start.clone() };
        self.train_stage(stage, settings, &objective, start.network.clone(), validation_set, &as_model)
    }

    pub(super) fn train_matcher(&self, frozen: &Frozen, settings: &Value) -> Result<Trained<ChessModel>, TrainError> {
        let (stage, config, start) = (Stage::Matcher, &self.config.matcher, frozen.model());
        let seed = self.seed_of(stage);
        let histories = self.prototype_histories(stage, start);
        let split_filter = self.split_filter(self.players.prototypes_as_conditioning());
        let mut objective = matching(frozen, &self.config, histories, &split_filter, seed, self.progress)?;
        objective.part = self.ranks.part;
        if objective.training.is_empty() {
            return Err(DataError::NothingToTrainOn(self.players.prototype_games.folder().into()).into());
        }
        let sizes = config.architecture();
        let matcher = start.matcher.clone().filter(|old| *old.architecture() == sizes).unwrap_or_else(|| {
            let (features, classes) = (start.architecture().matcher_input_width(), start.prototypes.len());
            Matcher::new(&sizes, features, classes, seed.named("weights").0, &self.compute.device)
        });
        let as_model = |matcher| ChessModel { matcher: Some(matcher), ..start.clone() };
        self.train_stage(
            stage,
            settings,
            &objective,
            matcher,
            objective.validation_sets(config.validation.size),
            &as_model,
        )
    }

    pub(super) fn train_episodes(&self, frozen: &Frozen, settings: &Value) -> Result<Trained<ChessModel>, TrainError> {
        let (stage, config, start) = (Stage::Episodes, &self.config.episodes, frozen.model());
        let (seed, embeddings) = (self.seed_of(stage), start.prototype_embeddings());
        let with_predictor =
            |(history, embedding): (Result<_, TrainError>, _)| Ok((history?, frozen.predictor(Some(embedding))));
        let prototypes = self.prototype_histories(stage, start).zip(&embeddings).map(with_predictor);
        let split_filter = self.split_filter(self.players.prototypes_as_conditioning());
        let mut objective = Episodes::read(prototypes, config, &split_filter, seed, self.progress)?;
        objective.part = self.ranks.part;
        if objective.people.is_empty() {
            return Err(self
                .layers
                .error("episodes.positions", "no prototype has two games in so many; raise it")
                .into());
        }
        if objective.timed[0].is_empty() {
            tracing::warn!(
                "{stage}: no move is timed, so think times are not trained. They need clocks and a time control, \
                 which a dataset of version 1 lacks until it is prepared again"
            );
        }
        let fresh = EpisodeHeads::new(!objective.timed[0].is_empty(), seed.named("weights").0);
        let heads = match start.heads.clone() {
            Some(given) => EpisodeHeads { think_time: given.think_time.or(fresh.think_time), ..given },
            None => fresh,
        };
        let as_model = |heads| ChessModel { heads: Some(heads), ..start.clone() };
        self.train_stage(
            stage,
            settings,
            &objective,
            heads,
            objective.validation_episodes(config.validation.size),
            &as_model,
        )
    }

    /// With two examples for each rank, even a batch that is mixed from two streams has something for everyone.
    pub(super) fn require_enough_for_all_ranks(&self, stage: Stage) -> Result<(), TrainError> {
        let least = 2 * self.ranks.part.count();
        if self.ranks.is_alone() || stage.loop_settings(&self.config).0.batch_size.get() >= least {
            return Ok(());
        }
        let problem = format!("is divided between the ranks, so it must be at least {least}");
        Err(self.layers.error(&format!("{stage}.batch_size"), problem).into())
    }

    /// The ensemble of `[model.maia1]`, with its share of the targets.
    fn teacher(&self, student: &ChessModel, share: Option<f64>) -> Result<Option<(Teacher, f64)>, ModelError> {
        let open = |share| Ok((Teacher::installed(&student.architecture().maia1, &self.compute.device)?, share));
        share.filter(|&share| share > 0.0).map(open).transpose()
    }

    fn seed_of(&self, stage: Stage) -> Seed {
        self.seed().named(&stage.to_string())
    }

    /// Enrichment mixes in the same positions again, for which Maia-1's outputs may still be cached.
    fn population_stream(&self, model: &ChessModel) -> Stream {
        let stream = self.stream(Stage::Population, model, &self.datasets.population, Conditioning::Population);
        Stream { balance: self.config.population.balance, ..stream }
    }

    fn stream(&self, stage: Stage, model: &ChessModel, dataset: &Dataset, conditioning: Conditioning) -> Stream {
        let rating_bins = model.architecture().rating_bins.clone();
        Stream {
            dataset: dataset.clone(),
            split_filter: SplitFilter { rating_bins, ..self.split_filter(conditioning) },
            balance: None,
            shuffle_games: self.config.data.shuffle_games,
            seed: self.seed_of(stage),
            part: self.ranks.part,
        }
    }

    pub(super) fn checkpoints(&self, stage: Stage, run: &Path) -> Checkpoints {
        Checkpoints {
            folder: stage.folder_in(run).join("checkpoints"),
            seconds: self.config.checkpoint_seconds,
            steps: self.config.checkpoint_steps,
            kept: self.config.checkpoints_kept,
        }
    }

    /// Trains `module`, or goes on from the stage's checkpoint if it has one. A trial only times a few steps.
    fn train_stage<O: Objective>(
        &self,
        stage: Stage,
        settings: &Value,
        objective: &O,
        module: O::Module,
        validation_set: Vec<O::Example>,
        as_model: &dyn Fn(O::Module) -> ChessModel,
    ) -> Result<Trained<ChessModel>, TrainError> {
        let (optimisation, log_every, validation) = stage.loop_settings(&self.config);
        let (name, checkpoints, model) =
            (stage.to_string(), self.checkpoints(stage, &self.folder), as_model(module.clone()));
        let floats_each = match model.matcher.as_ref().filter(|_| stage == Stage::Matcher) {
            Some(matcher) => matcher.architecture().activations(model.architecture().matcher_input_width()),
            None => model.architecture().activations(),
        };
        let floats = floats_each * optimisation.examples_at_once(self.ranks.part.count()) as u128;
        let trainer = Trainer::new(objective, module, optimisation.clone(), self.seed_of(stage))?;
        let mut trainer = trainer.in_precision(self.config.precision).among(self.ranks);

        if let Some(trial) = self.trial.get() {
            let saved = trial.is_start_known.then(|| checkpoints.newest_state()).transpose()?.flatten();
            if trial.is_start_known {
                self.require_resumable(stage, settings, saved.as_ref(), || trial.epoch_size(objective))?;
            }
            let steps = [saved.map_or(0, |saved| saved.step), optimisation.length(|| trial.epoch_size(objective))?];
            let time = || self.time_steps(stage, &mut trainer, steps, validation_set.len());
            memory::guard(&name, &self.compute.device, floats, time)?;
            return Ok(Trained { module: model, steps: 0, validated: None, rank_checksums: Vec::new() });
        }

        let saved = self.ranks.leader_first(|| checkpoints.newest())?;
        self.require_resumable(stage, settings, saved.as_ref().map(|saved| &saved.state), || {
            Ok(objective.epoch_size()?)
        })?;
        self.record()?;
        let callbacks = Callbacks {
            stage: &name,
            examples: match stage {
                Stage::Population | Stage::Enrich => "positions",
                Stage::Matcher => "sets",
                Stage::Episodes => "episodes",
            },
            settings,
            checkpoints,
            run_folder: &self.folder,
            log_every,
            validation,
            validation_set,
            accepts: self.accepts(stage, saved.as_ref().map(|saved| saved.state.step))?,
            save_model: &|module, folder| as_model(module).save(folder),
            progress: self.progress,
        };
        let Trained { module, steps, validated, rank_checksums } =
            memory::guard(&name, &self.compute.device, floats, || callbacks.train(trainer, saved))?;
        Ok(Trained { module: as_model(module), steps, validated, rank_checksums })
    }
}

/// The validation examples stand for all, so that a missing input shows before training.
fn require_inputs(model: &ChessModel, examples: &[Example]) -> Result<(), ModelError> {
    examples.iter().try_for_each(|each| model.network.backbone().check(&each.situation))
}

/// Each prototype starts at their rating's embedding (equation 4), unless the model knows them.
fn with_starting_embeddings(model: ChessModel, prototypes: &[Prototype]) -> ChessModel {
    let known = model.prototype_embeddings();
    let with_embedding = |prototype: &Prototype| {
        let place = model.prototypes.iter().position(|earlier| earlier.name == prototype.name);
        let embedding = place.map_or_else(|| model.rating_embedding(prototype.rating), |place| known[place].clone());
        (prototype.clone(), embedding)
    };
    let prototypes = prototypes.iter().map(with_embedding).collect();
    model.with_prototypes(prototypes)
}
