//! The sizes of the networks. The defaults are those of the released Maia-2.

mod cost;

use playlike_chess::shakmaty::{Chess, Position};
use playlike_chess::{LeelaPlanes, MoveIndex, Planes, PositionFeatures};
use playlike_nn::ops::Target;
use playlike_nn::{Size, TransformerSizes};
use serde::{Deserialize, Serialize};

use crate::maia1::{BANDS, Base, EnsembleOutputs};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Architecture {
    /// Width of a rating's or a player's embedding: the paper's d.
    pub embedding: Size,
    pub tokens: Tokenisation,
    /// Width of the value head's hidden layer.
    pub value_hidden: Size,
    /// Width of the hidden layers of the from-square by to-square policy.
    pub policy_hidden: Size,
    pub tower: TowerSizes,
    pub maia1: Maia1Use,
    pub transformer: TransformerSizes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tokenisation {
    /// Each of the tower's output channels is a token.
    Channels,
    /// Each square is a token, and moves are scored one by one, from their two squares.
    Squares,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TowerKind {
    Resnet,
    /// The frozen Maia-1 networks, whose sizes are their own.
    Maia1,
}

/// How a tower of that kind uses the Maia-1 networks. Each is named by the lowest rating of its band.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Maia1Use {
    /// Those that are blended, in ascending order.
    pub networks: Vec<u16>,
    /// The one whose tower gives the tokens.
    pub features: u16,
    /// The standard deviation, in rating points, of the blend's weights.
    pub blend_width: f64,
    /// How many of the likeliest moves are played, and judged by the last network's value head.
    pub look_ahead: usize,
}

impl Default for Maia1Use {
    fn default() -> Self {
        Self { networks: BANDS.into(), features: 1700, blend_width: 150.0, look_ahead: 4 }
    }
}

impl Maia1Use {
    /// Whether the networks' own work is the same.
    pub(crate) fn asks_the_same_as(&self, other: &Self) -> bool {
        (&self.networks, self.features, self.look_ahead) == (&other.networks, other.features, other.look_ahead)
    }

    fn check(&self) -> Result<(), String> {
        let Self { networks, features, blend_width, .. } = self;
        if !networks.iter().all(|band| BANDS.contains(band)) || !networks.is_sorted_by(|a, b| a < b) {
            return Err(format!("`maia1.networks` must be some of {BANDS:?}, in that order"));
        }
        if !networks.contains(features) {
            return Err("`maia1.features` must be one of `maia1.networks`".into());
        }
        (1.0..=1e6).contains(blend_width).then_some(()).ok_or("`maia1.blend_width` must be from 1 to 1e6".into())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TowerSizes {
    pub kind: TowerKind,
    pub channels: Size,
    pub blocks: Size,
    pub output_channels: Size,
}

impl Default for Architecture {
    fn default() -> Self {
        Self {
            embedding: Size::of(128),
            tokens: Tokenisation::Channels,
            value_hidden: Size::of(128),
            policy_hidden: Size::of(64),
            tower: TowerSizes::default(),
            maia1: Maia1Use::default(),
            transformer: TransformerSizes::default(),
        }
    }
}

impl Default for TowerSizes {
    fn default() -> Self {
        Self { kind: TowerKind::Resnet, channels: Size::of(256), blocks: Size::of(5), output_channels: Size::of(8) }
    }
}

impl Architecture {
    pub fn is_on_maia1(&self) -> bool {
        self.tower.kind == TowerKind::Maia1
    }

    /// The paper's architecture does. The others also read the moves so far and the two ratings.
    pub fn reads_only_the_board(&self) -> bool {
        self.tokens == Tokenisation::Channels && !self.is_on_maia1()
    }

    /// The place among the policy's logits of each of [`Position::legal_moves`].
    pub fn classes(&self, position: &Chess) -> Vec<usize> {
        let legal = position.legal_moves().into_iter();
        match self.tokens {
            Tokenisation::Channels => legal.map(|each| MoveIndex::encode(each, position.turn()).index()).collect(),
            Tokenisation::Squares => (0..legal.len()).collect(),
        }
    }

    /// A legal move as a choice among the legal ones.
    pub fn target(&self, position: &Chess, played: MoveIndex) -> Target {
        let place = position.legal_moves().iter().position(|&each| MoveIndex::encode(each, position.turn()) == played);
        let classes = self.classes(position);
        Target { chosen: classes[place.expect("the move is legal")], among: Some(classes) }
    }

    /// Of the tower's output.
    pub(crate) fn channels(&self) -> usize {
        if self.is_on_maia1() { Base::CHANNELS } else { self.tower.output_channels.get() }
    }

    pub(crate) fn planes(&self) -> usize {
        match self.tokens {
            _ if self.is_on_maia1() => LeelaPlanes::COUNT,
            Tokenisation::Channels => Planes::COUNT,
            Tokenisation::Squares => PositionFeatures::PLANES,
        }
    }

    /// How many tokens there are, and how many features each is made from.
    pub(crate) fn patches(&self) -> (usize, usize) {
        match self.tokens {
            Tokenisation::Channels => (self.channels(), 64),
            Tokenisation::Squares => (64, self.channels()),
        }
    }

    pub(crate) fn features_of_a_move(&self) -> usize {
        PositionFeatures::OF_MOVE
            + if self.is_on_maia1() { EnsembleOutputs::features_of_a_move(&self.maia1) } else { 0 }
    }

    pub(crate) fn features_of_context(&self) -> usize {
        PositionFeatures::OF_CONTEXT + if self.is_on_maia1() { EnsembleOutputs::OF_CONTEXT } else { 0 }
    }

    /// How many numbers the tower gives for a position.
    pub fn feature_width(&self) -> usize {
        64 * self.channels()
    }

    /// How many numbers the matcher is shown of a move: both of its [`crate::MoveVectors`].
    pub fn matcher_input_width(&self) -> usize {
        2 * match self.tokens {
            Tokenisation::Squares => self.embedding.get(),
            Tokenisation::Channels if self.is_on_maia1() => self.channels(),
            Tokenisation::Channels => self.feature_width(),
        }
    }
}
