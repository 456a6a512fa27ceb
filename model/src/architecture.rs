//! The sizes of the networks. The defaults are those of the released Maia-2.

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

    fn of(size: usize) -> Self {
        Self::new(size).expect("the default sizes are in range")
    }

    pub fn get(self) -> usize {
        self.0.get().into()
    }

    fn wide(self) -> u128 {
        self.0.get().into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Architecture {
    /// Width of a rating's or a player's embedding: the paper's d.
    pub embedding: Size,
    pub tokens: Tokenisation,
    /// Width of the value head's hidden layer.
    pub value_hidden: Size,
    pub tower: TowerSizes,
    pub transformer: TransformerSizes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tokenisation {
    /// Each of the tower's output channels is a token.
    Channels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TowerKind {
    Resnet,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TowerSizes {
    pub kind: TowerKind,
    pub channels: Size,
    pub blocks: Size,
    pub output_channels: Size,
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

impl Default for Architecture {
    fn default() -> Self {
        Self {
            embedding: Size::of(128),
            tokens: Tokenisation::Channels,
            value_hidden: Size::of(128),
            tower: TowerSizes::default(),
            transformer: TransformerSizes::default(),
        }
    }
}

impl Default for TowerSizes {
    fn default() -> Self {
        Self { kind: TowerKind::Resnet, channels: Size::of(256), blocks: Size::of(5), output_channels: Size::of(8) }
    }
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

impl Architecture {
    /// Refuses sizes that could not be built, before any memory is taken.
    pub fn check(&self) -> Result<(), String> {
        let TowerSizes { channels, blocks, output_channels, .. } = self.tower;
        let tower = 9 * channels.wide() * (2 * blocks.wide() * channels.wide() + output_channels.wide());
        let heads = self.transformer.width.wide() * (self.value_hidden.wide() + output_channels.wide());
        within_limit(tower + heads + self.transformer.matrix_entries(2 * self.embedding.wide()))
    }

    /// How many numbers the tower gives for a position.
    pub fn feature_width(&self) -> usize {
        64 * self.tower.output_channels.get()
    }
}

impl MatcherArchitecture {
    pub fn check(&self) -> Result<(), String> {
        within_limit(self.transformer.matrix_entries(0))
    }
}

impl TransformerSizes {
    pub(crate) fn hidden_width(&self) -> Size {
        self.feed_forward.unwrap_or(self.width)
    }

    fn matrix_entries(&self, skill_width: u128) -> u128 {
        let attention = self.heads.wide() * self.head_width.wide() * (4 * self.width.wide() + skill_width);
        self.blocks.wide() * (attention + 2 * self.width.wide() * self.hidden_width().wide())
    }
}

fn within_limit(parameters: u128) -> Result<(), String> {
    match parameters <= MAX_PARAMETERS {
        true => Ok(()),
        false => {
            Err(format!("these sizes make over {parameters} parameters, and the limit is {MAX_PARAMETERS}; lower them"))
        }
    }
}
