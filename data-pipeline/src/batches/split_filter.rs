//! Whose moves a stage may learn from. Every training path asks here, which is what keeps test
//! players out of all of them.

use playlike_chess::RatingBins;
use shakmaty::Color;

use crate::players::Roster;
use crate::{Game, PlayedAt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    Training,
    Validation,
}

#[derive(Clone, Debug)]
pub enum Conditioning {
    /// Everyone, each known only by their rating bin.
    Population,
    /// These players, each known by their place in the roster, and each from their own date on.
    Prototypes { roster: Roster, since: Vec<PlayedAt> },
}

#[derive(Clone, Debug)]
pub struct SplitFilter {
    pub conditioning: Conditioning,
    /// Of the network that learns.
    pub rating_bins: RatingBins,
    /// No game of theirs is used, not even for their opponent's moves.
    pub test_players: Roster,
    pub validation_share: f64,
    /// Whether the first ten plies are learned too. Validation never includes them.
    pub openings: bool,
}

impl SplitFilter {
    pub fn admits(&self, game: &Game, split: Split) -> bool {
        game.is_validation(self.validation_share) == (split == Split::Validation) && !self.test_players.plays_in(game)
    }

    /// The embedding rows for the mover's and the opponent's slot, if `side`'s moves are wanted.
    pub(super) fn slots(&self, game: &Game, side: Color) -> Option<[u32; 2]> {
        match &self.conditioning {
            Conditioning::Population => {
                Some([side, !side].map(|side| self.rating_bins.index_of(game.ratings[side]) as u32))
            }
            Conditioning::Prototypes { roster, since } => {
                let place = roster.place_of(&game.players[side])?;
                (game.played_at >= since[place]).then_some([(self.rating_bins.count() + place) as u32; 2])
            }
        }
    }
}
