//! The settings of each stage.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use playlike_data::Window;
use playlike_data::batches::Balance;
use playlike_engine::settings::Validation;
use playlike_engine::with_optimiser_keys;
use playlike_model::{MatcherKind, MemoryConfig};
use playlike_nn::{Dropout, MatcherArchitecture, Size, TransformerSizes};
use playlike_recipe::{FitMethod, LearnedPrior};
use serde::{Deserialize, Serialize};

with_optimiser_keys! {
    PopulationConfig {
        /// A model to start from, in place of random weights. Its sizes replace `[model]`.
        pub init_from: Option<PathBuf>,
        pub log_every: NonZeroU64,
        pub balance: Option<Balance>,
        /// AdamW, if not given.
        pub optimiser: Option<NetworkOptimiser>,
        /// The share of the targets that comes from the Maia-1 ensemble, in positions of the kind that it knows.
        pub distil: Option<f64>,
        /// Whether the tower stays as `init_from` has it.
        pub freeze_tower: bool,
        pub dropout: Dropout,
        pub loss: LossWeights,
        pub validation: Validation,
    }
}

with_optimiser_keys! {
    EnrichConfig {
        /// A model to start from, in place of this run's population model.
        pub init_from: Option<PathBuf>,
        /// For the prototypes' embeddings, if not `learning_rate`. Each is in few of a batch's
        /// positions, and has far to go, so a short run needs more here.
        pub embedding_learning_rate: Option<f64>,
        /// The share of each batch that comes from the population's games. It keeps the ratings' embeddings
        /// in use, and a few prototypes' quirks out of the shared weights. The paper has none.
        pub population_share: f64,
        /// AdamW, if not given.
        pub optimiser: Option<NetworkOptimiser>,
        /// The share of the targets that comes from the Maia-1 ensemble, in the population's positions that it knows.
        pub distil: Option<f64>,
        pub freeze_tower: bool,
        pub log_every: NonZeroU64,
        pub dropout: Dropout,
        pub loss: LossWeights,
        pub validation: Validation,
    }
}

with_optimiser_keys! {
    /// An example is a set of `moves` moves by one prototype.
    MatcherConfig {
        /// An enriched model to use, in place of this run's. A matcher that it has is trained on.
        pub init_from: Option<PathBuf>,
        /// How many of each prototype's latest moves the sets are drawn from.
        pub positions: NonZeroUsize,
        pub moves: Size,
        pub dropout: f64,
        pub log_every: NonZeroU64,
        pub transformer: TransformerSizes,
        pub validation: Validation,
    }
}

with_optimiser_keys! {
    /// An example is an episode: some games of one prototype to remember, and `queries` of their later positions.
    EpisodesConfig {
        /// Whether a run has this stage.
        pub enabled: bool,
        /// A model whose memory network and think-time head to start from. Its other weights are not used.
        pub heads_from: Option<PathBuf>,
        /// How many of each prototype's latest positions the episodes are drawn from.
        pub positions: NonZeroUsize,
        pub queries: NonZeroUsize,
        pub log_every: NonZeroU64,
        pub validation: Validation,
    }
}

with_optimiser_keys! {
    /// Of the optimiser's keys, Newton's method reads only `steps`, as a limit, and `micro_batch_size`.
    AdaptConfig {
        pub optimiser: FitMethod,
        /// For Newton's method: the precision of a Gaussian prior around the start.
        pub prior: f64,
        pub window: Window,
        /// The paper's network, if not given.
        pub matcher: Option<MatcherKind>,
        /// How many prototypes the start is the weighted mean of.
        pub top_k: NonZeroUsize,
        /// Divides the matcher's logits before the softmax that weights them.
        pub temperature: f64,
        pub learned_prior: LearnedPrior,
        pub memory: Memory,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NetworkOptimiser {
    AdamW,
    /// For the layers' matrices, with AdamW for the rest.
    Muon,
}

/// A memory of the player's own moves. See [`MemoryConfig`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    /// As for [`LearnedPrior`].
    pub enabled: bool,
    #[serde(rename = "reach")]
    pub bandwidth: f64,
    #[serde(rename = "doubt")]
    pub pseudo_count: f64,
    pub book_prior: f64,
    /// Whether a model's trained memory network is used, where it has one. The settings above are then idle.
    pub learned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    Knn,
    /// Where the model has a memory network, and otherwise as `Knn`.
    Learned,
}

impl AdaptConfig {
    pub fn matcher(&self) -> MatcherKind {
        self.matcher.unwrap_or(MatcherKind::Network)
    }
}

impl Memory {
    pub fn kind(self) -> MemoryKind {
        if self.learned { MemoryKind::Learned } else { MemoryKind::Knn }
    }

    pub fn kind_if_enabled(self) -> Option<MemoryKind> {
        self.enabled.then(|| self.kind())
    }

    pub fn config(self) -> MemoryConfig {
        MemoryConfig { bandwidth: self.bandwidth, pseudo_count: self.pseudo_count, book_prior: Some(self.book_prior) }
    }
}

with_optimiser_keys! {
    /// `learning_rate` is that of the shared weights.
    UnfrozenConfig {
        pub embedding_learning_rate: f64,
        /// The sweep's budgets at which this costly method runs, if not all.
        pub budgets: Option<Vec<NonZeroUsize>>,
    }
}

/// The policy's cross-entropy has weight 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LossWeights {
    pub side_info: f64,
    pub value: f64,
    /// Whether the policy's softmax runs over legal moves only. Maia-2's does not, and so spends
    /// its first hours on learning the rules.
    pub mask_illegal: bool,
    /// The share of each target that is spread evenly over the legal moves. Validation goes without.
    pub label_smoothing: Option<f64>,
}

impl MatcherConfig {
    pub fn architecture(&self) -> MatcherArchitecture {
        MatcherArchitecture { moves: self.moves, transformer: self.transformer.clone() }
    }
}

impl UnfrozenConfig {
    pub fn runs_at(&self, budget: usize) -> bool {
        self.budgets.as_ref().is_none_or(|budgets| budgets.iter().any(|each| each.get() == budget))
    }
}
