//! What `playlike inspect` tells of some games.

use playlike_chess::RatingBin;
use playlike_core::progress::Progress;
use serde::Serialize;

use crate::census::Census;
use crate::players::{Leaders, PlayerSummary};
use crate::{DataError, Games, Summary};

/// The paper's budgets, in positions to adapt on.
const BUDGETS: [u64; 4] = [800, 2000, 8000, 20_000];

pub struct Overview {
    pub summary: Summary,
    pub players: u64,
    /// By their mean rating.
    pub players_by_bin: [u64; RatingBin::COUNT],
    /// Those with the most games.
    pub top_players: Vec<PlayerSummary>,
    pub budgets: [Budget; BUDGETS.len()],
}

#[derive(Serialize)]
pub struct Budget {
    pub positions: u64,
    /// Who have that many positions.
    pub players: u64,
    /// Who have [`Overview::TEST_POSITIONS`] more besides.
    pub test_players: u64,
}

impl Overview {
    /// The paper's, and a config's by default.
    pub const TEST_POSITIONS: u64 = 2048;

    /// A dataset's games are not read: its manifest and its index of players say it all.
    pub fn of(games: &Games, top: usize, progress: &dyn Progress) -> Result<Self, DataError> {
        let mut budgets = BUDGETS.map(|positions| Budget { positions, players: 0, test_players: 0 });
        let (mut players_by_bin, mut leaders) = ([0; RatingBin::COUNT], Leaders::new(top));
        let mut count = |player: &PlayerSummary| {
            if player.is_one_person() {
                players_by_bin[player.rating.bin().index()] += 1;
                leaders.offer(player.games, player);
                for budget in &mut budgets {
                    budget.players += u64::from(player.positions >= budget.positions);
                    budget.test_players += u64::from(player.positions >= budget.positions + Self::TEST_POSITIONS);
                }
            }
        };
        let summary = match games {
            Games::Dataset(dataset) => {
                dataset.for_each_player(&mut count)?;
                dataset.summary().clone()
            }
            Games::Pgn { rules, .. } => {
                let mut census = Census::default();
                let summary = games.read_pgn(None, progress, &mut |game| census.add_game(&game, rules.filter))?.summary;
                summary.require_kept(&games.to_string())?;
                summary.people().add_up(|visit| census.for_each(visit), &mut count)?;
                summary
            }
        };
        let players = players_by_bin.iter().sum();
        Ok(Self { summary, players, players_by_bin, top_players: leaders.finish(), budgets })
    }
}
