//! What kind of move it is, in a player's words: the yes-or-no part of [`MoveFeatures`], by name.

use crate::MoveFeatures;

/// Its value is its place among a move's features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveTrait {
    Promotes = 11,
    Checks = 15,
    WinsExchange = 19,
    LosesExchange = 20,
    /// No move ends with more material, once the captures have died down.
    KeepsMostMaterial = 21,
    /// Another move ends with two pawns more.
    DropsMaterial = 22,
    RescuesPiece = 24,
    LandsAttacked = 25,
    LandsDefended = 26,
    AttacksBiggerPiece = 27,
    TakesLastMoved = 28,
    AttacksLastMoved = 29,
    MovesPieceAgain = 31,
    GoesBack = 32,
    LeavesPieceHanging = 35,
    Threatens = 37,
}

/// A set of them, in 16 bits. Player files store it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MoveTraits(pub u16);

impl MoveTrait {
    const ALL: [Self; 16] = {
        use MoveTrait::*;
        [
            Promotes,
            Checks,
            WinsExchange,
            LosesExchange,
            KeepsMostMaterial,
            DropsMaterial,
            RescuesPiece,
            LandsAttacked,
            LandsDefended,
            AttacksBiggerPiece,
            TakesLastMoved,
            AttacksLastMoved,
            MovesPieceAgain,
            GoesBack,
            LeavesPieceHanging,
            Threatens,
        ]
    };
}

impl MoveTraits {
    pub fn of(features: &MoveFeatures) -> Self {
        Self::matching(|each| features.values[each as usize] > 0.0)
    }

    fn matching(holds: impl Fn(MoveTrait) -> bool) -> Self {
        Self(MoveTrait::ALL.into_iter().rfold(0, |bits, each| bits << 1 | u16::from(holds(each))))
    }

    /// Without any but these.
    #[inline]
    pub fn among(self, wanted: &[MoveTrait]) -> Self {
        Self(self.0 & Self::matching(|each| wanted.contains(&each)).0)
    }

    pub fn has(self, wanted: MoveTrait) -> bool {
        self.among(&[wanted]).0 != 0
    }
}
