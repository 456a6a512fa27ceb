use std::fmt;

use serde::{Deserialize, Serialize};

/// A way of predicting an unseen player's moves: one line of the paper's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// The population model at the game's two ratings. The paper's "Maia-2".
    Population,
    /// An embedding fitted on the population model, with no enrichment: "Maia-2-Strength".
    PopulationStrength,
    /// The enriched model with the embedding of the player's rating, unfitted: "Strength-Init".
    StrengthInit,
    /// The enriched model with the matcher's blend of prototypes, unfitted: "Prototype-Init".
    PrototypeInit,
    /// Fitted from the rating's embedding: "Maia4All-Strength".
    Strength,
    /// Fitted from the blend of prototypes: "Maia4All-Prototype".
    Prototype,
    /// As `Prototype`, with the shared weights fitted too: "Optimized" in Table 4.
    PrototypeUnfrozen,
    /// The `Prototype` embedding of the nearest-rated other test player. What it gains is not
    /// personal.
    OtherPlayer,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
