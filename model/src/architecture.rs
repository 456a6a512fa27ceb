//! The sizes of the networks. The defaults are those of the released Maia-2.

use std::num::NonZeroU16;

use playlike_encoding::{MoveIndex, Planes, SideInfo};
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

    /// The multiplications of one position's forward pass, with each convolution done directly.
    pub fn multiplications(&self) -> u128 {
        let tokens = self.tower.output_channels;
        let TransformerSizes { width, blocks, heads, head_width, .. } = self.transformer;
        let inner = blocks.wide() * heads.wide() * head_width.wide();
        let per_token = 64 * width.wide() + self.transformer.matrix_entries(0) + 2 * tokens.wide() * inner;
        let outputs = (MoveIndex::COUNT + SideInfo::COUNT) as u128 + self.value_hidden.wide();
        self.tower_multiplications()
            + tokens.wide() * per_token
            + 2 * self.embedding.wide() * inner
            + width.wide() * outputs
    }

    /// How many of [`Self::multiplications`] are the tower's.
    pub fn tower_multiplications(&self) -> u128 {
        let TowerSizes { channels, blocks, output_channels, .. } = self.tower;
        64 * 9
            * channels.wide()
            * (Planes::COUNT as u128 + 2 * blocks.wide() * channels.wide() + output_channels.wide())
    }

    /// At least this many numbers are kept from one position's forward pass for its backward pass.
    pub fn activations(&self) -> u128 {
        let TowerSizes { channels, blocks, output_channels, .. } = self.tower;
        2 * 64 * channels.wide() * (2 * blocks.wide() + 1) + output_channels.wide() * self.transformer.activations()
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

    /// As [`Architecture::activations`], for one set of moves.
    pub fn activations(&self, feature_width: usize) -> u128 {
        self.moves.wide() * (2 * feature_width as u128 + self.transformer.activations())
    }
}

impl TransformerSizes {
    pub(crate) fn hidden_width(&self) -> Size {
        self.feed_forward.unwrap_or(self.width)
    }

    /// For one token.
    fn activations(&self) -> u128 {
        let inner = self.heads.wide() * self.head_width.wide();
        self.blocks.wide() * (4 * self.width.wide() + 4 * inner + 2 * self.hidden_width().wide())
    }

    fn matrix_entries(&self, skill_width: u128) -> u128 {
        let attention = self.heads.wide() * self.head_width.wide() * (4 * self.width.wide() + skill_width);
        self.blocks.wide() * (attention + 2 * self.width.wide() * self.hidden_width().wide())
    }
}

pub(crate) fn within_limit(parameters: u128) -> Result<(), String> {
    match parameters <= MAX_PARAMETERS {
        true => Ok(()),
        false => {
            Err(format!("these sizes make over {parameters} parameters, and the limit is {MAX_PARAMETERS}; lower them"))
        }
    }
}
