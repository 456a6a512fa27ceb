//! A network that no longer changes: its tower runs once for each position.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard};

use burn::module::Module;
use burn::tensor::Device;
use lru::LruCache;
use playlike_encoding::shakmaty::Position;
use playlike_encoding::{MoveIndex, Planes, Prediction, Predictor, Rating, Situation};

use crate::inputs::{self, to_host};
use crate::prepared::Prepared;
use crate::{Model, Network, Pass, ops};

const BOARDS_PER_PASS: usize = 256;
/// A cache entry's key, links and allocation headers.
const ENTRY_OVERHEAD_BYTES: usize = size_of::<Planes>() + 96;

/// The tower's `[64, C]` output for one position.
pub type Features = Arc<[f32]>;

/// The tower's view of one move.
#[derive(Clone, Debug)]
pub struct MoveFeatures {
    pub before: Features,
    pub after: Features,
}

/// All that a network knows of a player: E numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Embedding(pub Vec<f32>);

pub struct Frozen {
    model: Model,
    prepared: Option<Arc<Prepared>>,
    cache: Mutex<Cache>,
}

struct Cache {
    recent: LruCache<Planes, Features>,
    computed: usize,
}

impl Frozen {
    /// The least recently used features are dropped to stay within `cache_bytes`.
    pub fn new(mut model: Model, cache_bytes: usize) -> Self {
        model.network = model.network.valid();
        let entry_bytes = model.architecture.feature_width() * size_of::<f32>() + ENTRY_OVERHEAD_BYTES;
        let capacity = NonZeroUsize::new(cache_bytes / entry_bytes).unwrap_or(NonZeroUsize::MIN);
        let prepared = (model.network.device() == Device::flex()).then(Arc::default);
        Self { model, prepared, cache: Mutex::new(Cache { recent: LruCache::sparse(capacity), computed: 0 }) }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Inference with this model's network, and with no other.
    pub fn pass(&self) -> Pass {
        Pass::frozen(self.prepared.clone())
    }

    /// The same network and cache, with a matcher beside them.
    pub fn with_matcher(mut self, matcher: Option<crate::Matcher>) -> Self {
        self.model.matcher = matcher;
        self
    }

    /// How many positions the cache can hold.
    pub fn capacity(&self) -> usize {
        self.cache().recent.cap().get()
    }

    /// How many positions have gone through the tower so far.
    pub fn positions_computed(&self) -> usize {
        self.cache().computed
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().expect("the cache's users do not panic")
    }

    pub fn features(&self, boards: &[Planes]) -> Vec<Features> {
        let cached: Vec<Option<Features>> = {
            let mut cache = self.cache();
            boards.iter().map(|board| cache.recent.get(board).cloned()).collect()
        };
        let mut distinct = HashSet::new();
        let missing = boards.iter().zip(&cached).filter(|&(board, found)| found.is_none() && distinct.insert(board));
        let missing: Vec<Planes> = missing.map(|(board, _)| *board).collect();

        let mut computed = HashMap::new();
        for boards in missing.chunks(BOARDS_PER_PASS) {
            let output = self.run_tower(boards);
            let mut cache = self.cache();
            cache.computed += boards.len();
            for (board, features) in boards.iter().zip(output.chunks(self.model.architecture.feature_width())) {
                let features = Features::from(features);
                cache.recent.put(*board, features.clone());
                computed.insert(board, features);
            }
        }
        boards.iter().zip(cached).map(|(board, found)| found.unwrap_or_else(|| computed[board].clone())).collect()
    }

    fn run_tower(&self, boards: &[Planes]) -> Vec<f32> {
        let (network, device) = (&self.model.network, self.model.network.device());
        let planes = inputs::planes(inputs::padded(boards, &device).iter(), &device);
        ops::chain(&device, || to_host(network.features(planes, &self.pass())))
    }

    pub fn features_of<'a>(&self, situations: impl Iterator<Item = &'a Situation>) -> Vec<Features> {
        self.features(&situations.map(|situation| Planes::new(&situation.position)).collect::<Vec<_>>())
    }

    /// For the boards of [`Planes::around`].
    pub fn move_features(&self, moves: &[[Planes; 2]]) -> Vec<MoveFeatures> {
        let features = self.features(moves.as_flattened());
        features.chunks(2).map(|pair| MoveFeatures { before: pair[0].clone(), after: pair[1].clone() }).collect()
    }

    /// The population embedding of a rating's bin (Maia4All, equation 9).
    pub fn rating_embedding(&self, rating: Rating) -> Embedding {
        self.model.rating_embeddings().swap_remove(rating.bin().index())
    }

    /// Plays as `player`, or with `None` as the population at each situation's two ratings.
    pub fn predictor<'a>(&'a self, player: Option<&'a Embedding>) -> impl Predictor + 'a {
        PlayingAs { frozen: self, player }
    }
}

struct PlayingAs<'a> {
    frozen: &'a Frozen,
    player: Option<&'a Embedding>,
}

impl Predictor for PlayingAs<'_> {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        let device = self.frozen.model.network.device();
        let in_one_pass = |situations: &[&Situation]| {
            let mut predictions =
                ops::chain(&device, || self.predict_in_one_pass(&inputs::padded(situations, &device)));
            predictions.truncate(situations.len());
            predictions
        };
        situations.chunks(BOARDS_PER_PASS).flat_map(in_one_pass).collect()
    }
}

impl PlayingAs<'_> {
    fn predict_in_one_pass(&self, situations: &[&Situation]) -> Vec<Prediction> {
        let (network, pass) = (&self.frozen.model.network, self.frozen.pass());
        let device = network.device();
        let skill = match self.player {
            Some(Embedding(values)) => {
                Network::skill_of_players(inputs::floats(values.clone(), [1, values.len()], &device))
            }
            None => {
                let bins = situations.iter().map(|each| [each.rating, each.opponent_rating].map(|r| r.bin().index()));
                network.skill_of_ratings(inputs::indices(bins, &device))
            }
        };
        let features = self.frozen.features_of(situations.iter().copied());
        let summary = network.summary(inputs::features(features.iter(), &device), skill, &pass);
        let logits = to_host(network.heads.policy(summary.clone(), &pass));
        let values = to_host(network.heads.value(summary, &pass));

        let prediction = |((situation, logits), value): ((&&Situation, &[f32]), f32)| {
            let mover = situation.position.turn();
            let mut legal: Vec<_> =
                situation.position.legal_moves().into_iter().map(|m| (MoveIndex::encode(m, mover), m)).collect();
            legal.sort_by_key(|&(index, _)| index);
            let moves = legal.into_iter().map(|(index, legal)| (legal, logits[index.index()].into())).collect();
            Prediction::from_logits(moves, (f64::from(value) / 2.0 + 0.5).clamp(0.0, 1.0))
        };
        situations.iter().zip(logits.chunks(MoveIndex::COUNT)).zip(values).map(prediction).collect()
    }
}
