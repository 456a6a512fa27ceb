//! A language model outside a run: adapting it to one author, scoring text, and generating more.

use std::path::{Path, PathBuf};

use playlike_books::Book;
use playlike_core::progress::{Progress, Unit};
use playlike_core::stored::Checksum;
use playlike_engine::EngineError;
use playlike_engine::config::{Assignment, Layers};
use playlike_engine::device::Compute;
use playlike_llama::{Adapter, Authors, CONFIG_FILE, Llama, LlamaConfig, Sampling};
use serde::Serialize;
use serde_json::json;

use crate::author_file::{Fitted, Match};
use crate::base::{Hub, Pretrained};
use crate::conditioning::Conditioning;
use crate::fit::fit_token;
use crate::matcher::Encoder;
use crate::model::adapter_checksum;
use crate::run::{RECORD_FILE, STAGES};
use crate::score::window_losses;
use crate::{AuthorFile, AuthorsModel, Config, DEFAULT_MODEL, TextError, built_in};

/// Keys that someone may try to `--set` in place of an option.
const ONLY_FOR_RUNS: [&str; 12] = [
    "base",
    "out",
    "license",
    "data.dir",
    "data.encoding",
    "data.prototypes",
    "data.test",
    "data.hold_out",
    "data.validation_share",
    "data.simulate",
    "matcher",
    "sweep",
];

#[derive(Clone, Debug)]
pub struct ModelChoice {
    /// The built-in model, a run or one of its stages, or a plain language model's name or folder.
    pub model: String,
    /// A folder of `peft`'s, for a plain language model.
    pub adapter: Option<PathBuf>,
    /// Where an enriched model's base is now.
    pub base: Option<String>,
    /// Laid over the settings that the model was trained with.
    pub assignments: Vec<Assignment>,
}

impl ModelChoice {
    /// `None` for a plain language model.
    fn enriched(&self) -> Result<Option<AuthorsModel>, TextError> {
        if self.model.eq_ignore_ascii_case(DEFAULT_MODEL) {
            return built_in::load().map(Some);
        }
        let folder = Path::new(&self.model);
        let mut places = [folder.into()].into_iter().chain(STAGES.iter().rev().map(|stage| folder.join(stage)));
        match places.find(|place: &PathBuf| place.join(AuthorsModel::FILE).is_file()) {
            Some(place) => AuthorsModel::load(&place).map(Some),
            None if folder.join(RECORD_FILE).is_file() && !folder.join(CONFIG_FILE).is_file() => {
                Err(TextError::Unfinished(folder.into()))
            }
            None => Ok(None),
        }
    }

    pub fn require_enriched(&self) -> Result<AuthorsModel, TextError> {
        self.enriched()?.ok_or_else(|| TextError::NotEnriched { model: self.model.clone(), option: "exporting" })
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Evaluation {
    pub tokens: usize,
    /// In nats a token.
    pub loss: f64,
    pub perplexity: f64,
    pub window: usize,
}

pub struct Writer<'a> {
    pub(crate) llama: Llama,
    pub(crate) config: Config,
    enriched: Option<AuthorsModel>,
    name: String,
    /// Of all that a token's meaning depends on.
    checksum: String,
    hub: &'a dyn Hub,
}

impl<'a> Writer<'a> {
    pub fn open(choice: &ModelChoice, compute: &Compute, hub: &'a dyn Hub) -> Result<Self, TextError> {
        let (enriched, name) = (choice.enriched()?, choice.model.clone());
        match (&enriched, &choice.adapter, &choice.base) {
            (Some(_), Some(_), _) => return Err(TextError::TwoAdapters { model: name }),
            (None, _, Some(_)) => return Err(TextError::NotEnriched { model: name, option: "`--base`" }),
            _ => {}
        }
        let config = settings(enriched.as_ref(), &choice.assignments)?;
        compute.require(config.precision.precision())?;
        let given = choice.adapter.as_deref().map(Adapter::read).transpose()?;
        let adapter = enriched.as_ref().map(|model| &model.adapter).or(given.as_ref());

        let base = choice.base.as_ref().or(enriched.as_ref().map(|model| &model.about.base)).unwrap_or(&name);
        if enriched.is_some() && Path::new(base).is_absolute() && !Path::new(base).is_dir() {
            return Err(TextError::BaseMoved(base.into()));
        }
        let base = Pretrained::find(base, hub)?;
        base.complete(LlamaConfig::read)?;
        let llama = Llama::load(&base.folder, adapter, config.precision, &compute.device)?;
        if enriched.as_ref().is_some_and(|model| model.about.base_fingerprint != llama.fingerprint) {
            return Err(TextError::OtherBase { found: base.name });
        }
        let checksum = Checksum::of_text(&json!([llama.fingerprint, adapter.map(adapter_checksum)]).to_string());
        Ok(Self { llama, config, enriched, name, checksum, hub })
    }

    /// Each book's tokens, without the first `skip` of them all, and up to `most`. Some are left.
    pub fn tokens(&self, books: &[Book], skip: usize, most: Option<usize>) -> Result<Vec<Vec<u32>>, TextError> {
        let (wanted, mut texts, mut seen) = (skip..skip.saturating_add(most.unwrap_or(usize::MAX)), Vec::new(), 0);
        for book in books {
            if seen >= wanted.end {
                break;
            }
            let tokens = self.llama.tokenizer.encode(&book.text)?;
            let [first, end] = [wanted.start, wanted.end].map(|place| place.saturating_sub(seen).min(tokens.len()));
            texts.extend((first < end).then(|| tokens[first..end].to_vec()));
            seen += tokens.len();
        }
        if texts.is_empty() {
            Err(TextError::TooShort { found: seen, needed: skip.saturating_add(1) })
        } else {
            Ok(texts)
        }
    }

    pub fn adapt(&self, sample: &[u32], progress: &dyn Progress) -> Result<AuthorFile, TextError> {
        let Self { llama, config, enriched, .. } = self;
        llama.config.require_room_for(config.data.window.min(sample.len()))?;
        let features = enriched.as_ref().and_then(|model| Some(&model.matcher.as_ref()?.spec.features));
        let encoder =
            features.map(|features| Encoder::open(llama, features, config.precision, self.hub)).transpose()?;
        let start = enriched.as_ref().map(|model| model.start(encoder.as_ref(), sample, &config.adapt)).transpose()?;
        let (start, prototypes) = start.map(|start| (start.token, start.prototypes)).unzip();
        let total = config.adapt.steps.is_none().then_some((config.adapt.epochs * sample.len() as f64) as u64);
        let task = progress.start("adapting", Unit::Items("tokens"), 0, total);
        let token = fit_token(llama, &self.conditioning(config.steering), sample, start, config, &|tokens| {
            task.advance(tokens)
        })?;
        let prototypes = prototypes.into_iter().flatten().map(|(name, weight)| Match { name, weight }).collect();
        let fitted = Fitted {
            model: self.name.clone(),
            model_checksum: self.checksum.clone(),
            steering: config.steering,
            tokens: sample.len(),
            prototypes,
        };
        Ok(AuthorFile { fitted, token })
    }

    fn conditioning(&self, steering: f64) -> Conditioning {
        Conditioning::new(&self.llama, self.enriched.as_ref().map(AuthorsModel::mean_token), steering)
    }

    /// The author in a file. Without one, an enriched model gets its mean prototype.
    pub fn author(&self, file: Option<&Path>) -> Result<Option<Authors>, TextError> {
        let of = |token, steering| self.conditioning(steering).author(&token, &self.llama.device);
        let Some(path) = file else { return Ok(self.enriched.as_ref().map(|model| of(model.mean_token(), 0.0))) };
        let AuthorFile { fitted, token } = AuthorFile::read(path)?;
        match fitted.model_checksum == self.checksum && token.0.len() == self.llama.config.width {
            true => Ok(Some(of(token, fitted.steering))),
            false => Err(TextError::OtherModel { path: path.into(), model: fitted.model }),
        }
    }

    /// Each text is cut into windows, which do not see each other.
    pub fn evaluate(
        &self,
        texts: &[Vec<u32>],
        author: Option<Authors>,
        progress: &dyn Progress,
    ) -> Result<Evaluation, TextError> {
        let window = self.config.data.window;
        let windows = Vec::from_iter(texts.iter().flat_map(|text| text.chunks(window)));
        self.llama.config.require_room_for(windows.iter().map(|each| each.len()).max().unwrap_or(0))?;
        let tokens = texts.iter().map(Vec::len).sum();
        let task = progress.start("scoring", Unit::Items("tokens"), 0, Some(tokens as u64));
        let context = self.llama.read(author, &[]);
        let losses = window_losses(&self.llama, &context, &windows, |done| task.advance(done))?;
        let loss = losses.iter().flatten().map(|&loss| f64::from(loss)).sum::<f64>() / tokens as f64;
        Ok(Evaluation { tokens, loss, perplexity: loss.exp(), window })
    }

    /// What follows `prompt`, and the number of its tokens, which is at most `most`.
    pub fn generate(
        &self,
        prompt: &str,
        author: Option<Authors>,
        most: usize,
        sampling: Sampling,
        progress: &dyn Progress,
    ) -> Result<(String, usize), TextError> {
        let tokenizer = &self.llama.tokenizer;
        let mut ids = tokenizer.encode(prompt)?;
        self.llama.config.require_room_for(ids.len().saturating_add(most))?;
        let (given, before) = (ids.len(), tokenizer.decode(&ids)?);
        let task = progress.start("writing", Unit::Items("tokens"), 0, Some(most as u64));
        let cache = self.llama.read(author, &ids);
        ids.extend(self.llama.generate(cache, sampling).take(most).inspect(|_| task.advance(1)));
        // Decoded together, since some tokenizers drop the space that a text begins with.
        let text = tokenizer.decode(&ids)?;
        Ok((text.strip_prefix(&before).unwrap_or(&text).into(), ids.len() - given))
    }
}

fn settings(model: Option<&AuthorsModel>, assignments: &[Assignment]) -> Result<Config, EngineError> {
    let place = AuthorsModel::FILE;
    let recorded = model.map(|model| toml::to_string(&model.about.settings)).transpose();
    let recorded = recorded.map_err(|error| EngineError::Config { place: place.into(), problem: error.to_string() })?;
    let [before, after] =
        [&[], assignments].map(|assignments| Layers::new(place, recorded.clone().unwrap_or_default(), assignments));
    let config = Config::resolve(&after)?;
    let (unset, set) = (json!(Config::resolve(&before)?), json!(config));
    let is_set = |key: &&str| {
        let pointer = format!("/{}", key.replace('.', "/"));
        unset.pointer(&pointer) != set.pointer(&pointer)
    };
    match ONLY_FOR_RUNS.into_iter().find(is_set) {
        Some(key) => Err(after.error(key, "applies only to `text run`; `--help` lists this command's options")),
        None => Ok(config),
    }
}
