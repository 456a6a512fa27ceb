//! A network that no longer changes: its backbone runs once for each position.

mod adapting;
mod likelihood;
mod matcher_input;
mod resident;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard};

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use lru::LruCache;
use playlike_chess::{Clock, Conditions, Planes, Situation, Timing};
use playlike_nn::{Embedding, ForwardContext, PackedWeights, ops, tensors};

pub use self::matcher_input::{MatcherInput, MoveVectors};
pub use self::resident::MoveTable;
use crate::backbone::CacheKey;
use crate::network::Outputs;
use crate::{Architecture, ChessModel, EncodedBatch, Features, Network, PlayingAs, inputs};

/// A cache entry's key, links and allocation headers.
const ENTRY_OVERHEAD_BYTES: usize = size_of::<CacheKey>() + 96;
const TYPICAL_LEGAL_MOVES: usize = 36;

/// The CPU is no faster with more, and would need more memory.
fn boards_per_pass(device: &Device) -> usize {
    if *device == Device::flex() { 128 } else { 256 }
}

pub struct Frozen {
    model: ChessModel,
    packed_weights: Option<Arc<PackedWeights>>,
    cache: Mutex<Cache>,
    /// For situations that do not say.
    usual: Conditions,
    clock: Option<Clock>,
}

struct Cache {
    recent: LruCache<CacheKey, Features>,
    computed: usize,
}

impl Frozen {
    /// The least recently used features are dropped to stay within `cache_bytes`.
    pub fn new(mut model: ChessModel, cache_bytes: usize) -> Self {
        model.network = model.network.valid();
        let recent = LruCache::sparse(Self::capacity_for(model.architecture(), cache_bytes));
        let usual = model.usual_conditions();
        let packed_weights = PackedWeights::on(&model.network.device());
        model.network =
            packed_weights.iter().fold(model.network, |network, packed_weights| packed_weights.take_weights(network));
        Self { model, packed_weights, cache: Mutex::new(Cache { recent, computed: 0 }), usual, clock: None }
    }

    /// With a time control and a clock for the situations that have none.
    pub fn with_timing(self, Timing { time_control, clock }: Timing) -> Self {
        Self { usual: Conditions { time_control, ..self.usual }, clock, ..self }
    }

    fn completed<'a>(&self, situation: &'a Situation) -> Cow<'a, Situation> {
        situation.completed(self.usual, self.clock)
    }

    fn capacity_for(architecture: &Architecture, bytes: usize) -> NonZeroUsize {
        let of_a_move = if architecture.reads_only_the_board() { 0 } else { architecture.features_of_a_move() + 4 };
        let floats = architecture.feature_width() + TYPICAL_LEGAL_MOVES * of_a_move;
        NonZeroUsize::new(bytes / (floats * size_of::<f32>() + ENTRY_OVERHEAD_BYTES)).unwrap_or(NonZeroUsize::MIN)
    }

    pub fn model(&self) -> &ChessModel {
        &self.model
    }

    /// Inference with this model's network, and with no other.
    pub fn context(&self) -> ForwardContext {
        ForwardContext::frozen(self.packed_weights.clone())
    }

    /// The same network and cache, with all else of `model`, which must have that network.
    pub fn with_parts_of(mut self, model: ChessModel) -> Self {
        self.model = ChessModel { network: self.model.network, ..model };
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

    pub fn features_of<'a>(&self, situations: impl Iterator<Item = &'a Situation>) -> Vec<Features> {
        self.features(&Vec::from_iter(situations.map(|each| self.model.network.cache_key(&self.completed(each)))))
    }

    /// For a network that reads only the board.
    pub(crate) fn features_of_boards(&self, boards: &[Planes]) -> Vec<Features> {
        self.features(&Vec::from_iter(boards.iter().copied().map(CacheKey::Board)))
    }

    fn features(&self, keys: &[CacheKey]) -> Vec<Features> {
        let cached: Vec<Option<Features>> = {
            let mut cache = self.cache();
            keys.iter().map(|key| cache.recent.get(key).cloned()).collect()
        };
        let mut distinct = HashSet::new();
        let missing = keys.iter().zip(&cached).filter(|&(key, found)| found.is_none() && distinct.insert(key));
        let missing: Vec<&CacheKey> = missing.map(|(key, _)| key).collect();

        let (mut computed, device) = (HashMap::new(), self.model.network.device());
        for keys in missing.chunks(boards_per_pass(&device)) {
            let output = ops::chain(&device, || self.encode(&tensors::padded(keys, &device)).scatter());
            let mut cache = self.cache();
            cache.computed += keys.len();
            for (&key, features) in keys.iter().zip(output) {
                cache.recent.put(key.clone(), features.clone());
                computed.insert(key, features);
            }
        }
        keys.iter().zip(cached).map(|(key, found)| found.unwrap_or_else(|| computed[key].clone())).collect()
    }

    /// One network's keys are all of one kind.
    fn encode(&self, keys: &[&CacheKey]) -> EncodedBatch {
        let (network, mut boards, mut situations) = (&self.model.network, Vec::new(), Vec::new());
        for key in keys {
            match key {
                CacheKey::Board(board) => boards.push(board),
                CacheKey::Situation(situation) => situations.push(situation),
            }
        }
        if boards.is_empty() {
            return network.encode(&situations, &self.context());
        }
        EncodedBatch::of_squares(
            network.features(inputs::planes(boards.into_iter(), &network.device()), &self.context()),
        )
    }

    /// Plays as `player`, or with `None` as the population at each situation's two ratings.
    pub fn predictor<'a>(&'a self, player: Option<&'a Embedding>) -> PlayingAs<'a> {
        PlayingAs(self, player)
    }

    /// Runs a pass's worth of situations at a time. `read` gives something for each of them.
    pub(crate) fn forward<T: Send>(
        &self,
        situations: &[&Situation],
        player: Option<&Embedding>,
        read: impl Fn(&[&Situation], Outputs, &[Features]) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let (network, device) = (&self.model.network, self.model.network.device());
        let in_one_pass = |situations: &[&Situation]| {
            let padded = tensors::padded(situations, &device);
            let features = self.features_of(padded.iter().copied());
            let encoded = EncodedBatch::gather(features.iter(), &device);
            read(situations, network.forward(&encoded, self.skill(&padded, player), &self.context()), &features)
        };
        situations.chunks(boards_per_pass(&device)).flat_map(|part| ops::chain(&device, || in_one_pass(part))).collect()
    }

    fn skill(&self, situations: &[&Situation], player: Option<&Embedding>) -> Tensor<2> {
        let (network, device) = (&self.model.network, self.model.network.device());
        match player {
            Some(Embedding(values)) => {
                Network::skill_of_players(tensors::floats(values.clone(), [1, values.len()], &device))
            }
            None => {
                let bin = |rating| network.architecture().rating_bins.index_of(rating);
                let bins = situations.iter().map(|each| [each.rating, each.opponent_rating].map(bin));
                network.skill_of_rows(tensors::indices(bins, &device))
            }
        }
    }
}
