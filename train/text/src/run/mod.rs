//! A run: one config, one folder, and every stage that is not done in it yet.

mod memo;
mod stages;
mod sweep;
mod test_author;

use std::path::{Path, PathBuf};

use playlike_core::Shard;
use playlike_core::progress::Progress;
use playlike_core::seed::Seed;
use playlike_core::stored::{Format, write_whole};
use playlike_engine::RunLock;
use playlike_engine::config::Layers;
use playlike_engine::device::Compute;
use playlike_engine::ranks::Ranks;
use playlike_llama::{Adapter, Llama, LlamaConfig, Tokenizer, write_tiny_llama};
use playlike_text_eval::{Method, Results};
use serde::Deserialize;
use serde_json::json;

use self::test_author::TestAuthor;
use crate::base::{Hub, Pretrained};
use crate::corpus::{self, Corpus};
use crate::matcher::{Encoder, MatcherData};
use crate::{Config, TextError};

pub const RECORD_FILE: &str = "run.json";
pub const RECORD_FORMAT: Format = Format { name: "playlike-text-run", version: 1 };
/// In order. Each has a model's folder of its name.
pub const STAGES: [&str; 2] = ["enrich", "matcher"];
/// As `base`, a random model that the run makes for itself, in a folder of this name.
pub const TINY: &str = "tiny";

pub struct Run<'a> {
    config: Config,
    layers: &'a Layers,
    folder: PathBuf,
    base: Pretrained<'a>,
    corpus: Corpus,
    ranks: Ranks,
    compute: &'a Compute,
    hub: &'a dyn Hub,
    progress: &'a dyn Progress,
    _lock: RunLock,
}

impl<'a> Run<'a> {
    /// Reads the books and brings the models, so that nothing is found missing hours in.
    pub fn open(
        layers: &'a Layers,
        out: Option<&Path>,
        compute: &'a Compute,
        hub: &'a dyn Hub,
        progress: &'a dyn Progress,
    ) -> Result<Self, TextError> {
        let (config, ranks) = (Config::resolve(layers)?, Ranks::current());
        compute.require(config.precision.precision())?;
        let (authors, folder) = (corpus::read(layers, &config)?, config.run_folder(layers, out));
        let _lock = RunLock::take(&folder, Shard::default())?;
        let (base, sizes) = ranks.leader_first(|| {
            let tiny = folder.join(TINY);
            if config.base == TINY && !tiny.join(playlike_llama::WEIGHTS_FILE).exists() {
                write_tiny_llama(&tiny, Seed(0))?;
            }
            let base = Pretrained::find(
                if config.base == TINY { tiny.to_str().unwrap_or_default() } else { &config.base },
                hub,
            )?;
            let sizes = base.complete(LlamaConfig::read)?;
            Encoder::fetch(&config.matcher.features, hub).map(|_| (base, sizes))
        })?;
        let corpus =
            Corpus::new(authors, &Tokenizer::read(&base.folder, sizes.vocabulary)?, config.data.validation_share)?;
        let run = Self { config, layers, folder, base, corpus, ranks, compute, hub, progress, _lock };
        run.require_sense(&sizes)?;
        Ok(run)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn require_sense(&self, sizes: &LlamaConfig) -> Result<(), TextError> {
        let Self { config: config @ Config { data, enrich, matcher, sweep, .. }, layers, corpus, .. } = self;
        let prefix = if sweep.methods.contains(&Method::Prefix) { config.largest_budget() } else { 0 };
        let read_by_encoder = matcher.features.encoder_tokens.min(matcher.features.passage).get();
        for (key, tokens) in [
            ("data.window", data.window),
            ("sweep.budgets", prefix + data.window),
            ("matcher.features.encoder_tokens", read_by_encoder),
        ] {
            sizes.require_room_for(tokens).map_err(|error| layers.error(key, error))?;
        }
        let ranks = self.ranks.part.count();
        for (key, size) in [("enrich.batch_size", enrich.batch_size), ("matcher.batch_size", matcher.batch_size)] {
            if size.get() < ranks {
                return Err(layers
                    .error(key, format!("is divided between the ranks, so it must be at least {ranks}"))
                    .into());
            }
        }
        let Some(prototype) = MatcherData::without_a_chunk(corpus, matcher) else { return Ok(()) };
        let (name, tokens) = (&corpus.prototypes[prototype].name, matcher.passages * matcher.features.passage.get());
        let problem = format!(
            "{name:?} has no book but their last with {tokens} tokens to train on; add text, remove them, or lower `matcher.passages`"
        );
        Err(layers.error("data.prototypes", problem).into())
    }

    /// Trains whatever is not done, and sweeps. Only the leader gets the results. One model is in memory at a time.
    pub fn complete(&self) -> Result<Option<Results>, TextError> {
        let authors = TestAuthor::all(&self.corpus.test, &self.config)
            .map_err(|problem| self.layers.error("data.test", problem))?;
        let base = self.load(None)?;
        let enriched = self.enriched(&base)?;
        self.record()?;
        let on_base = self.sweep(&base, None, &authors)?;
        drop(base);

        let llama = self.load(Some(&enriched.adapter))?;
        let encoder = Encoder::open(&llama, &self.config.matcher.features, self.config.precision, self.hub)?;
        let model = self.with_matcher(enriched, &encoder)?;
        let mut scores = self.sweep(&llama, Some((&model, &encoder)), &authors)?;
        if !self.ranks.is_leader() {
            return Ok(None);
        }
        scores.iter_mut().zip(on_base).for_each(|(author, more)| author.scores.extend(more.scores));
        let accuracy =
            model.about.provenance.get(STAGES[1]).and_then(|record| Deserialize::deserialize(&record["accuracy"]).ok());
        let Config { base, data, .. } = &self.config;
        let results =
            Results::new(base.clone(), data.simulate.is_some(), data.window, accuracy.unwrap_or_default(), scores);
        results.save(&self.folder)?;
        Ok(Some(results))
    }

    fn load(&self, adapter: Option<&Adapter>) -> Result<Llama, TextError> {
        Ok(Llama::load(&self.base.folder, adapter, self.config.precision, &self.compute.device)?)
    }

    /// Called once work is about to start, so that a refused config replaces nothing.
    fn record(&self) -> Result<(), TextError> {
        if !self.ranks.is_leader() {
            return Ok(());
        }
        let (version, device) = (env!("CARGO_PKG_VERSION"), self.compute.to_string());
        let header = format!("# Resolved by playlike {version}, for {device}.\n");
        write_whole(&self.folder.join("config.resolved.toml"), (header + &self.config.to_toml()).as_bytes())?;
        let books = self.corpus.prototypes_checksum();
        let record = json!({ "version": version, "device": device, "ranks": self.ranks.part.count(), "books": books });
        Ok(RECORD_FORMAT.write(&self.folder.join(RECORD_FILE), &record)?)
    }
}
