//! The sizes of the networks. The defaults are those of the released Maia-2.

mod cost;

use playlike_chess::shakmaty::{Chess, Position};
use playlike_chess::{CONDITION_FEATURES, MoveIndex, PositionFeatures, RatingBins, Situation, condition_features};
use playlike_nn::ops::Target;
use playlike_nn::{Initialiser, Size, TransformerSizes};
use serde::{Deserialize, Serialize};

use crate::ModelError;
use crate::backbone::maia1::Maia1Settings;
use crate::backbone::maia3::Maia3Settings;
use crate::backbone::{BackboneConfig, BackboneSpec, Tower, TowerSizes};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Architecture {
    /// Width of a rating's or a player's embedding: the paper's d.
    pub embedding: Size,
    #[serde(skip_serializing_if = "RatingBins::is_default")]
    pub rating_bins: RatingBins,
    pub tokens: Tokenisation,
    /// Width of the value head's hidden layer.
    pub value_hidden: Size,
    /// Width of the hidden layers of the from-square by to-square policy.
    pub policy_hidden: Size,
    /// Whether the network reads the site, the speed, the time control and both clocks.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub conditions: bool,
    /// Whether the value head gives the chances of a win, a draw and a loss, in place of one number.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wdl: bool,
    pub tower: TowerSizes,
    pub maia1: Maia1Settings,
    // Left out where unused, since a run compares its settings with those that its stages were made with.
    #[serde(skip_serializing_if = "Maia3Settings::is_default")]
    pub maia3: Maia3Settings,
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

impl Default for Architecture {
    fn default() -> Self {
        Self {
            embedding: Size::of(128),
            rating_bins: RatingBins::default(),
            tokens: Tokenisation::Channels,
            value_hidden: Size::of(128),
            policy_hidden: Size::of(64),
            conditions: false,
            wdl: false,
            tower: TowerSizes::default(),
            maia1: Maia1Settings::default(),
            maia3: Maia3Settings::default(),
            transformer: TransformerSizes::default(),
        }
    }
}

impl Architecture {
    fn backbone_config(&self) -> BackboneConfig<'_> {
        let Self { tower, maia1, maia3, .. } = self;
        BackboneConfig { tower, maia1, maia3, by_squares: self.tokens == Tokenisation::Squares }
    }

    /// Fails if it needs weights that cannot be loaded.
    pub fn open_backbone(&self, init: &mut Initialiser) -> Result<Tower, ModelError> {
        (self.tower.kind.0.open)(&self.backbone_config(), init)
    }

    pub fn backbone(&self) -> BackboneSpec {
        (self.tower.kind.0.spec)(&self.backbone_config())
    }

    /// The paper's architecture does. The others also read the moves so far and the two ratings.
    pub fn reads_only_the_board(&self) -> bool {
        self.backbone().reads_only_the_board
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

    /// Of the backbone's output.
    pub(crate) fn channels(&self) -> usize {
        self.backbone().channels
    }

    /// How many tokens there are, and how many features each is made from.
    pub(crate) fn patches(&self) -> (usize, usize) {
        match self.tokens {
            Tokenisation::Channels => (self.channels(), 64),
            Tokenisation::Squares => (64, self.channels()),
        }
    }

    pub(crate) fn features_of_a_move(&self) -> usize {
        PositionFeatures::OF_MOVE + self.backbone().move_features
    }

    pub(crate) fn features_of_context(&self) -> usize {
        self.own_context_features() + self.backbone().context_features
    }

    /// The length of [`Self::context`].
    pub(crate) fn own_context_features(&self) -> usize {
        PositionFeatures::OF_CONTEXT + if self.conditions { CONDITION_FEATURES } else { 0 }
    }

    /// The context features that come before the backbone's.
    pub(crate) fn context(&self, situation: &Situation, features: &PositionFeatures) -> Vec<f32> {
        let conditions = self.conditions.then(|| condition_features(situation));
        features.context.into_iter().chain(conditions.into_iter().flatten()).collect()
    }

    /// How many numbers the tower gives for a position.
    pub fn feature_width(&self) -> usize {
        64 * self.channels()
    }

    /// How many numbers the matcher is shown of a move: both of its [`crate::MoveVectors`].
    pub fn matcher_input_width(&self) -> usize {
        2 * match self.tokens {
            Tokenisation::Squares => self.embedding.get(),
            Tokenisation::Channels if self.reads_only_the_board() => self.feature_width(),
            Tokenisation::Channels => self.channels(),
        }
    }
}
