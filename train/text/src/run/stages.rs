//! The two stages that train: each is found done in the run folder, or trained from its checkpoint on.

use std::num::NonZeroU64;

use playlike_core::seed::Seed;
use playlike_engine::config::require_unchanged;
use playlike_engine::settings::{Optimisation, Validation};
use playlike_engine::{Callbacks, Checkpoints, Objective, Trained, Trainer, memory};
use playlike_llama::Llama;
use rand::seq::SliceRandom;
use serde_json::{Map, Value, json};

use super::{Run, STAGES};
use crate::enrich::{Enrichment, Trainable, windows};
use crate::footprint::Footprint;
use crate::matcher::{Encoder, MatcherData};
use crate::model::{About, adapter_checksum};
use crate::{AuthorsModel, Config, TextError};

struct Stage {
    name: &'static str,
    /// What to call its examples.
    examples: &'static str,
    /// All that its result depends on.
    settings: Value,
    optimisation: Optimisation,
    validation: Validation,
    log_every: NonZeroU64,
    /// A step's memory on the CPU, at least.
    bytes: u128,
}

impl Run<'_> {
    pub(super) fn enriched(&self, llama: &Llama) -> Result<AuthorsModel, TextError> {
        let (Config { enrich: own, data, .. }, name) = (&self.config, STAGES[0]);
        let start = json!({ "base": llama.fingerprint, "window": data.window, "steering": self.config.steering });
        let stage = Stage {
            name,
            examples: "windows",
            settings: self.settings(name, json!(own), start),
            optimisation: own.optimisation(),
            validation: own.validation,
            log_every: own.log_every,
            bytes: Footprint::of(&self.config, &llama.config, true).activations / 2,
        };
        let done = self.finished(&stage)?;
        // A matcher of other settings is refused now, and not hours later.
        self.finished(&self.matcher_stage(done.as_ref()))?;
        if let Some(done) = done {
            return Ok(done);
        }
        let ([windows, mut validation_set], seed) = (windows(&self.corpus, data.window), self.seed_of(name));
        if windows.len() < own.batch_size.get() {
            let problem = format!("is more than the {} windows that the prototypes' books have", windows.len());
            return Err(self.layers.error("enrich.batch_size", problem).into());
        }
        validation_set.shuffle(&mut seed.named("validation").rng());
        validation_set.truncate(own.validation.size);
        let about = About {
            base: self.base.name.clone(),
            base_fingerprint: llama.fingerprint.clone(),
            prototypes: self.corpus.prototypes.iter().map(|author| author.name.clone()).collect(),
            license: self.config.license.clone(),
            settings: self.settings_for_use(),
            provenance: Map::new(),
        };
        let as_model = |module: Trainable| AuthorsModel {
            about: about.clone(),
            adapter: module.lora.to_adapter(),
            tokens: module.tokens(),
            matcher: None,
        };
        let module = Trainable::new(llama, about.prototypes.len(), &own.lora, seed.named("weights"));
        let objective = Enrichment { llama, windows, config: &self.config, seed, part: self.ranks.part };
        self.keep(name, self.train(&stage, &objective, module, validation_set, &as_model)?)
    }

    fn matcher_stage(&self, enriched: Option<&AuthorsModel>) -> Stage {
        let (own, name) = (&self.config.matcher, STAGES[1]);
        let start = json!({ "adapter": enriched.map(|model| adapter_checksum(&model.adapter)) });
        Stage {
            name,
            examples: "chunks",
            settings: self.settings(name, json!(own), start),
            optimisation: own.optimisation(),
            validation: own.validation,
            log_every: own.log_every,
            bytes: 4 * own.optimisation().examples_at_once(1) as u128 * (own.passages * own.features.counts) as u128,
        }
    }

    pub(super) fn with_matcher(&self, enriched: AuthorsModel, encoder: &Encoder) -> Result<AuthorsModel, TextError> {
        let (own, name, stage) = (&self.config.matcher, STAGES[1], self.matcher_stage(Some(&enriched)));
        if let Some(done) = self.finished(&stage)? {
            return Ok(done);
        }
        let data = MatcherData::new(&self.corpus, own, encoder, &self.compute.device, self.progress)?;
        let objective = data.objective(self.seed_of(name), self.ranks.part);
        let as_model = |module| AuthorsModel { matcher: Some(data.matcher(module)), ..enriched.clone() };
        let mut model = self.train(
            &stage,
            &objective,
            data.untrained(),
            objective.validation_sets(own.validation.size),
            &as_model,
        )?;
        model.about.provenance[name]["accuracy"] = json!(model.matcher.as_ref().map(|matcher| data.accuracy(matcher)));
        self.keep(name, model)
    }

    fn seed_of(&self, stage: &str) -> Seed {
        Seed(self.config.seed).named(stage)
    }

    fn settings(&self, stage: &str, own: Value, start: Value) -> Value {
        let data = json!({ "books": self.corpus.prototypes_checksum(), "validation_share": self.config.data.validation_share });
        json!({ "seed": self.config.seed, "start": start, "data": data, stage: own })
    }

    /// `text adapt` finds its settings in the model, as the right ones depend on it.
    fn settings_for_use(&self) -> Value {
        let Config { adapt, data, recompute, steering, .. } = &self.config;
        let mut adapt = json!(adapt);
        adapt.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
        json!({ "recompute": recompute, "steering": steering, "data": { "window": data.window }, "adapt": adapt })
    }

    fn finished(&self, stage: &Stage) -> Result<Option<AuthorsModel>, TextError> {
        let folder = self.folder.join(stage.name);
        if !self.ranks.ask_leader(|| Ok::<_, TextError>(folder.join(AuthorsModel::FILE).exists()))? {
            return Ok(None);
        }
        self.ranks.leader_first(|| {
            let mut model = AuthorsModel::load(&folder)?;
            let record = model.about.provenance.get(stage.name).cloned().unwrap_or_default();
            require_unchanged(&folder, &record["settings"], &stage.settings)?;
            let About { base, settings, license, .. } = &mut model.about;
            let now =
                (self.base.name.clone(), self.settings_for_use(), self.config.license.clone().or(license.clone()));
            if (base.clone(), settings.clone(), license.clone()) != now && self.ranks.is_leader() {
                (*base, *settings, *license) = now;
                model.save(&folder)?;
            }
            Ok(Some(model))
        })
    }

    /// Even if their own weights have drifted, all ranks go on with the leader's.
    fn keep(&self, stage: &str, model: AuthorsModel) -> Result<AuthorsModel, TextError> {
        let folder = self.folder.join(stage);
        self.ranks.leader_first(|| match self.ranks.is_leader() {
            true => Ok(model.save(&folder).map(|()| model)?),
            false => AuthorsModel::load(&folder),
        })
    }

    fn train<O: Objective>(
        &self,
        stage: &Stage,
        objective: &O,
        module: O::Module,
        validation_set: Vec<O::Example>,
        as_model: &dyn Fn(O::Module) -> AuthorsModel,
    ) -> Result<AuthorsModel, TextError> {
        let (config, folder) = (&self.config, self.folder.join(stage.name));
        let checkpoints = Checkpoints {
            folder: folder.join("checkpoints"),
            seconds: config.checkpoint_seconds,
            steps: config.checkpoint_steps,
            kept: config.checkpoints_kept,
        };
        let saved = self.ranks.leader_first(|| checkpoints.newest())?;
        saved.as_ref().map_or(Ok(()), |saved| require_unchanged(&folder, &saved.state.settings, &stage.settings))?;
        self.record()?;
        let callbacks = Callbacks {
            stage: stage.name,
            examples: stage.examples,
            settings: &stage.settings,
            checkpoints,
            run_folder: &self.folder,
            log_every: stage.log_every,
            validation: stage.validation,
            validation_set,
            accepts: false,
            save_model: &|module, folder| as_model(module).save(folder),
            progress: self.progress,
        };
        let trainer =
            Trainer::new(objective, module, stage.optimisation.clone(), self.seed_of(stage.name))?.among(self.ranks);
        let Trained { module, steps, validated, rank_checksums } =
            memory::guard(stage.name, &self.compute.device, stage.bytes / 4, || callbacks.train(trainer, saved))?;
        let record = json!({
            "steps": steps, "loss": validated.map(|each| each.loss), "playlike": env!("CARGO_PKG_VERSION"),
            "device": self.compute.kind.to_string(), "precision": config.precision, "rank_checksums": rank_checksums,
            "settings": stage.settings,
        });
        let mut model = as_model(module);
        model.about.provenance.insert(stage.name.into(), record);
        Ok(model)
    }
}
