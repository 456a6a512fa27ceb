use std::fmt;

use serde::{Deserialize, Serialize};

/// A way of predicting an unseen player's moves: one line of the paper's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Regan's model, at the parameters of the mover's rating.
    ReganRating,
    /// Regan's model, fitted to the player.
    Regan,
    /// The Maia-1 network nearest to the player's rating. The paper's "Maia".
    Maia1,
    /// The Maia-1 ensemble of `[model.maia1]`, untrained.
    Maia1Blend,
    /// The Maia-3 network of `sweep.maia3`, at the game's two ratings.
    Maia3,
    /// The population model at the game's two ratings. The paper's "Maia-2".
    Population,
    /// An embedding fitted on the population model, with no enrichment: "Maia-2-Strength".
    PopulationStrength,
    /// The enriched model with the embedding of the player's rating, unfitted: "Strength-Init".
    StrengthInit,
    /// `StrengthInit`, without being shown the clocks.
    NoClock,
    /// `StrengthInit`, and a plain book of the player's moves in the very same positions.
    Book,
    /// The enriched model with the matcher's weighted mean of prototypes, unfitted: "Prototype-Init".
    PrototypeInit,
    /// The same, with the prototypes weighted by the likelihood of the history under each.
    LikelihoodInit,
    /// Fitted from the rating's embedding: "Maia4All-Strength".
    Strength,
    /// Fitted from that mean of prototypes: "Maia4All-Prototype".
    Prototype,
    /// As `Prototype`, fitted under a prior learned from the prototypes' embeddings.
    PrototypePrior,
    /// `Prototype`, and a memory of the player's own earlier moves.
    PrototypeMemory,
    /// The prior, and the memory of fixed rules even if the model has a trained one.
    PrototypePriorKnn,
    /// Both the prior and the memory.
    PrototypePriorMemory,
    /// As `Prototype`, with the shared weights fitted too: "Optimized" in Table 4.
    PrototypeUnfrozen,
    /// The embedding of the nearest-rated other test player: that of `PrototypePrior` if it was
    /// run, else that of `Prototype`. What it gains is not personal.
    OtherPlayer,
    /// That player's embedding, memory and pace.
    OtherPlayerMemory,
    /// `PrototypePriorMemory`, and the built-in search's values with weights fitted to the player.
    Search,
    /// `PrototypePriorMemory`, and an engine's values with the weights of the player's rating.
    EngineRating,
    /// The same, with weights fitted to the player.
    Engine,
}

impl Method {
    /// If not, its scores are the same at every budget.
    pub fn reads_the_history(self) -> bool {
        !matches!(self, Self::ReganRating | Self::Maia1 | Self::Maia1Blend | Self::Maia3 | Self::Population)
    }

    /// Such rows are listed last, so that the first release's default rows keep their places in results.
    pub(crate) fn is_listed_last(self) -> bool {
        matches!(self, Self::Maia1Blend | Self::Book | Self::Search | Self::EngineRating | Self::Engine)
    }

    /// Whether it needs a chess engine's analysis.
    pub fn needs_an_engine(self) -> bool {
        matches!(self, Self::ReganRating | Self::Regan | Self::EngineRating | Self::Engine)
    }

    /// What it is compared with beside every row's baselines: the simpler methods that could explain its gain.
    pub fn own_baselines(self) -> &'static [Self] {
        match self {
            Self::Search | Self::EngineRating => &[Self::PrototypePriorMemory],
            Self::Engine => &[Self::PrototypePriorMemory, Self::EngineRating],
            _ => &[],
        }
    }

    /// Whether it plays as another test player.
    pub fn borrows(self) -> bool {
        matches!(self, Self::OtherPlayer | Self::OtherPlayerMemory)
    }

    /// What to compare with `OtherPlayer`, which borrows an embedding and no memory.
    pub fn without_memory(self) -> Self {
        match self {
            Self::PrototypeMemory => Self::Prototype,
            Self::PrototypePriorKnn | Self::PrototypePriorMemory => Self::PrototypePrior,
            Self::Search | Self::EngineRating | Self::Engine => Self::PrototypePrior,
            other => other,
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
