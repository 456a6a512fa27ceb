//! Whether a stage is done in the run folder, what it starts from, and what it depends on.

use std::collections::BTreeSet;
use std::path::PathBuf;

use playlike_data::name_key;
use playlike_model::{Frozen, Model};
use serde::Deserialize;
use serde_json::{Value, json};

use super::settings::require_unchanged;
use super::starting_models::remember_prototypes;
use super::{Finished, Run, Stage, StageReport};
use crate::TrainError;
use crate::trainer::Trained;

impl Run<'_> {
    /// The stage's model: from the folder if it is there, or trained now if `may_train` allows.
    pub(super) fn finish(&self, stage: Stage, may_train: &[Stage]) -> Result<Finished, TrainError> {
        let folder = self.stage_folder(stage);
        let is_done = Model::is_at(&folder);
        if !is_done && !may_train.contains(&stage) {
            return Err(TrainError::StageMissing { folder: self.folder.clone(), stage });
        }
        let mut start = self.starting_model(stage, may_train)?;
        let mut settings = self.settings(stage, &start);
        let freeze = |model| Frozen::new(model, self.config.cache_bytes());

        if is_done {
            let model = Model::load(&folder, &self.compute.device)?;
            let record = model.provenance.get(&stage.to_string()).cloned().unwrap_or_default();
            // A model that was kept from more players than are tested now has still seen none of them.
            let held_out = &record["settings"]["test"];
            let [then, now] = [held_out, &settings["test"]]
                .map(|test| BTreeSet::<String>::deserialize(&test["names"]).unwrap_or_default());
            if now.is_subset(&then) {
                settings["test"] = held_out.clone();
            }
            require_unchanged(&folder, &record["settings"], &settings)?;
            let report = StageReport::deserialize(&record).map_err(std::io::Error::other)?;
            return Ok(Finished { frozen: freeze(model), report: StageReport { model: folder, ..report } });
        }

        if self.config.model.as_ref().is_some_and(|sizes| *sizes != start.architecture) {
            tracing::warn!("{stage}: the sizes of the model in `init_from` are used, not those in `[model]`");
        }
        // `adapt` finds its settings here, as the right ones depend on the model.
        start.provenance.insert("adapt".into(), json!(self.config.adapt));
        remember_prototypes(&mut start);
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

    pub(super) fn stage_folder(&self, stage: Stage) -> PathBuf {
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
            "test": { "names": BTreeSet::from_iter(players.test.iter().map(|name| name_key(name))) },
            "prototypes": (stage != Stage::Population).then_some(&config.prototypes),
            stage.to_string(): own,
        })
    }
}
