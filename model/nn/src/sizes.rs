//! The sizes of layers, what they cost, and the limit on that.

use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};

/// Forty times the released Maia-2. Past this, a size is a slip of the finger.
const MAX_PARAMETERS: u128 = 1_000_000_000;

/// A dimension of a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Size(NonZeroU16);

impl Size {
    pub fn new(size: usize) -> Option<Self> {
        NonZeroU16::new(size.try_into().ok()?).map(Self)
    }

    pub fn of(size: usize) -> Self {
        Self::new(size).expect("a size that is written in the code is in range")
    }

    pub fn get(self) -> usize {
        self.0.get().into()
    }

    pub fn wide(self) -> u128 {
        self.0.get().into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TransformerSizes {
    pub width: Size,
    pub blocks: Size,
    pub heads: Size,
    pub head_width: Size,
    /// The hidden width of the feed-forward layers, if it is not `width`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feed_forward: Option<Size>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MatcherArchitecture {
    /// How many moves attend to each other. Longer histories are averaged over sets of this size.
    pub moves: Size,
    pub transformer: TransformerSizes,
}

impl Default for TransformerSizes {
    fn default() -> Self {
        Self {
            width: Size::of(1024),
            blocks: Size::of(2),
            heads: Size::of(16),
            head_width: Size::of(64),
            feed_forward: None,
        }
    }
}

impl MatcherArchitecture {
    pub fn check(&self) -> Result<(), String> {
        within_limit(self.transformer.matrix_entries(0))
    }

    /// At least this many numbers are kept from one set's forward pass for its backward pass.
    pub fn activations(&self, feature_width: usize) -> u128 {
        self.moves.wide() * (feature_width as u128 + self.transformer.activations())
    }
}

impl TransformerSizes {
    pub fn hidden_width(&self) -> Size {
        self.feed_forward.unwrap_or(self.width)
    }

    /// For one token.
    pub fn activations(&self) -> u128 {
        let inner = self.heads.wide() * self.head_width.wide();
        self.blocks.wide() * (4 * self.width.wide() + 4 * inner + 2 * self.hidden_width().wide())
    }

    pub fn matrix_entries(&self, skill_width: u128) -> u128 {
        let attention = self.heads.wide() * self.head_width.wide() * (4 * self.width.wide() + skill_width);
        self.blocks.wide() * (attention + 2 * self.width.wide() * self.hidden_width().wide())
    }
}

pub fn within_limit(parameters: u128) -> Result<(), String> {
    match parameters <= MAX_PARAMETERS {
        true => Ok(()),
        false => {
            Err(format!("these sizes make over {parameters} parameters, and the limit is {MAX_PARAMETERS}; lower them"))
        }
    }
}
