//! Whether a stage is done in the run folder, what it starts from, and what it depends on.

use std::collections::BTreeSet;

use playlike_data::name_key;
use playlike_engine::Trained;
use playlike_engine::config::Changes;
use playlike_model::{ChessModel, Frozen};
use playlike_nn::Weights;
use serde::Deserialize;
use serde_json::{Value, json};

use super::starting_models::{borrow_heads, remember_prototypes};
use super::{Finished, Run, Stage, StageReport};
use crate::TrainError;
use crate::models::{load_network, load_on_cpu};

impl Run<'_> {
    /// The stage's model: from the folder or another run if it is there, or trained now if `may_train` allows.
    pub(super) fn finish(&self, stage: Stage, may_train: &[Stage]) -> Result<Finished, TrainError> {
        let (folder, trains) = (stage.folder_in(&self.folder), may_train.contains(&stage));
        let missing = || TrainError::StageMissing { folder: self.folder.clone(), stage: stage.to_string() };
        if !trains && self.lenders.is_empty() && !self.has_model_of(stage)? {
            return Err(missing());
        }
        let start =
            self.starting_model(stage, |earlier| Ok(self.finish(earlier, may_train)?.frozen.model().clone()))?;
        start.network.backbone().reserve_cache(self.config.cache_bytes(), self.config.cache_dir.as_deref())?;
        let settings = self.settings(stage, &start);
        let freeze = |model| Frozen::new(model, self.config.cache_bytes());

        if self.is_done(stage, &settings, trains)? || self.ranks.ask_leader(|| self.take_over(stage, &settings))? {
            let mut model = ChessModel::load(&folder, &self.compute.device)?;
            let record = stage.record_in(&self.folder)?;
            if trains && !self.has_precision_of(&record) {
                tracing::warn!("{stage}: the finished model is used, though it was trained in {}", record["precision"]);
            }
            if trains && self.note_settings_for_use(&mut model, start.stated_license()) && self.ranks.is_leader() {
                model.save(&folder)?;
            }
            let report = StageReport::deserialize(&record).map_err(std::io::Error::other)?;
            return Ok(Finished { frozen: freeze(model), report: StageReport { model: folder, ..report } });
        }
        if !trains {
            return Err(missing());
        }

        let (Trained { module: mut model, steps, validated, rank_checksums }, warm) =
            self.train_model(stage, start, &settings)?;
        let (version, device) = (env!("CARGO_PKG_VERSION"), self.compute.kind.to_string());
        let (loss, top1) = (validated.map(|each| each.loss), validated.and_then(|each| each.top1));
        let record = json!({
            "steps": steps, "loss": loss, "top1": top1,
            "playlike": version, "device": device,
            "precision": self.config.precision, "rank_checksums": rank_checksums, "settings": settings,
        });
        model.provenance.insert(stage.to_string(), record);
        model = self.ranks.leader_first(|| match self.ranks.is_leader() {
            true => {
                self.set_aside_outdated(stage, &model)?;
                Ok::<_, TrainError>(model.save(&folder).map(|()| model)?)
            }
            // Even if their own weights have drifted, the next stage starts from the same ones.
            false => Ok(ChessModel::load(&folder, &self.compute.device)?),
        })?;
        let frozen = match warm {
            Some(frozen) => frozen.with_parts_of(model),
            None => freeze(model),
        };
        Ok(Finished { frozen, report: StageReport { steps, loss, top1, model: folder, rank_checksums } })
    }

    /// Also gives the frozen network of a stage that has one, whose cache is then warm.
    pub(super) fn train_model(
        &self,
        stage: Stage,
        mut start: ChessModel,
        settings: &Value,
    ) -> Result<(Trained<ChessModel>, Option<Frozen>), TrainError> {
        if self.config.model.as_ref().is_some_and(|sizes| sizes != start.architecture()) {
            tracing::warn!("{stage}: the sizes of the model in `init_from` are used, not those in `[model]`");
        }
        let inherited = start.stated_license();
        self.note_settings_for_use(&mut start, inherited);
        remember_prototypes(&mut start);
        Ok(match stage {
            Stage::Population => (self.train_population(start, settings)?, None),
            Stage::Enrich => (self.train_enriched(start, settings)?, None),
            Stage::Matcher => {
                let frozen = Frozen::new(start, self.config.cache_bytes());
                (self.train_matcher(&frozen, settings)?, Some(frozen))
            }
            Stage::Episodes => {
                let frozen = Frozen::new(start, self.config.cache_bytes());
                (self.train_episodes(&frozen, settings)?, Some(frozen))
            }
        })
    }

    /// Whether the folder has the stage's model, made with these settings. One of other settings is an error,
    /// unless only its length differs and it `may_go_on`.
    pub(super) fn is_done(&self, stage: Stage, settings: &Value, may_go_on: bool) -> Result<bool, TrainError> {
        if !self.has_model_of(stage)? {
            return Ok(false);
        }
        match self.changes_since(&stage.record_in(&self.folder)?["settings"], settings)? {
            changes if changes.is_empty() => Ok(true),
            changes if may_go_on && changes.are_only_of_length(&stage.to_string()) => Ok(false),
            changes => Err(TrainError::SettingsChanged { run: self.folder.clone(), stage: stage.to_string(), changes }),
        }
    }

    /// Other people may be tested now, as long as the model has seen none of them.
    pub(super) fn changes_since(&self, recorded: &Value, settings: &Value) -> Result<Changes, TrainError> {
        let mut settings = settings.clone();
        let [then, now] = [recorded, &settings]
            .map(|each| BTreeSet::<String>::deserialize(&each["test"]["names"]).unwrap_or_default());
        if !self.datasets.train_on_any(&Vec::from_iter(now.difference(&then).cloned()))? {
            settings["test"] = recorded["test"].clone();
        }
        Ok(Changes::between(recorded, &settings))
    }

    /// The licence, and the settings of `adapt`, as the right ones depend on the model. Tells whether they changed.
    fn note_settings_for_use(&self, model: &mut ChessModel, inherited_license: Option<String>) -> bool {
        let before = model.provenance.clone();
        model.provenance.insert("adapt".into(), json!(self.config.adapt));
        model.set_license(self.config.license.clone().or(inherited_license));
        model.provenance != before
    }

    pub(super) fn has_precision_of(&self, record: &Value) -> bool {
        record.get("precision").is_none_or(|precision| *precision == json!(self.config.precision))
    }

    /// `earlier` gives the model of the stage before.
    pub(super) fn starting_model(
        &self,
        stage: Stage,
        earlier: impl FnOnce(Stage) -> Result<ChessModel, TrainError>,
    ) -> Result<ChessModel, TrainError> {
        let device = &self.compute.device;
        match (stage.init_from(&self.config), stage) {
            (Some(path), _) => load_network(path, device),
            (None, Stage::Population) => {
                let architecture = self.config.model.clone().unwrap_or_default();
                Ok(ChessModel::random(&architecture, self.seed().named("weights").0, device)?)
            }
            (None, Stage::Enrich) => earlier(Stage::Population),
            (None, Stage::Matcher) => earlier(Stage::Enrich),
            (None, Stage::Episodes) => {
                let mut model = earlier(Stage::Matcher)?;
                if let Some(lender) = &self.config.episodes.heads_from {
                    borrow_heads(&mut model, load_on_cpu(lender)?);
                }
                Ok(model)
            }
        }
    }

    /// All that the stage's result depends on. Earlier stages count through the start's checksum.
    pub(super) fn settings(&self, stage: Stage, start: &ChessModel) -> Value {
        let Self { config, players, datasets, .. } = self;
        let (own, games) = match stage {
            Stage::Population => (json!(config.population), &datasets.population),
            Stage::Enrich => (json!(config.enrich), &players.prototype_games),
            Stage::Matcher => (json!(config.matcher), &players.prototype_games),
            Stage::Episodes => (json!(config.episodes), &players.prototype_games),
        };
        let is_random = stage == Stage::Population && config.population.init_from.is_none();
        let data = &config.data;
        let mut settings = json!({
            "seed": config.seed,
            "model": start.architecture(),
            "starting model": (!is_random).then(|| start.checksum()),
            "games": games.checksum(),
            "mixed in": (stage == Stage::Enrich && config.enrich.population_share > 0.0)
                .then(|| json!({ "games": datasets.population.checksum(), "balance": config.population.balance })),
            "data": { "validation_share": data.validation_share, "openings": data.openings, "shuffle_games": data.shuffle_games },
            "test": { "names": BTreeSet::from_iter(players.kept_out.iter().map(|name| name_key(name))) },
            "prototypes": (stage != Stage::Population).then_some(&config.prototypes),
            stage.to_string(): own,
        });
        // A network's checksum leaves out its matcher, which this stage passes on.
        if stage == Stage::Episodes {
            settings["matcher"] = start.provenance.get("matcher").map_or(Value::Null, |its| its["settings"].clone());
        }
        // And its heads.
        if let Some(heads) = &start.heads {
            settings["starting heads"] = Weights::of(heads).checksum().into();
        }
        settings
    }
}
