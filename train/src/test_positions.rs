//! Which moves of some games are scored. `eval` and Python's `positions` both ask here, and so agree.

use std::collections::HashMap;
use std::io;
use std::num::NonZeroUsize;

use playlike_chess::shakmaty::Position;
use playlike_chess::{Attributed, Decision};
use playlike_core::progress::{Progress, Unit};
use playlike_data::{DataError, Games, History, Window};

use crate::TrainError;

const DECISIONS_AT_ONCE: usize = 4096;

type Visit<'a> = &'a mut dyn FnMut(&Attributed) -> Result<(), TrainError>;

pub struct TestPositions<'a> {
    pub games: &'a Games,
    /// `None` for the moves of everyone in the games.
    pub player: Option<History>,
    /// By date. `None` for all.
    pub last: Option<NonZeroUsize>,
}

impl TestPositions<'_> {
    /// Shows them to `visit`, a bounded number at a time.
    pub fn for_each(self, progress: &dyn Progress, visit: Visit) -> Result<(), TrainError> {
        match (self.player, self.last.map(NonZeroUsize::get)) {
            (None, None) => visit_all(self.games, progress, visit),
            (None, Some(last)) => visit_last(&latest_games(self.games, last, progress)?, last, progress, visit),
            (Some(history), last) => visit_last(&history, last.unwrap_or(history.positions()), progress, visit),
        }
    }
}

fn visit_all(games: &Games, progress: &dyn Progress, visit: Visit) -> Result<(), TrainError> {
    let mut waiting = Attributed::default();
    let outcome = games.for_each(progress, &mut |game| {
        for decision in game.decisions(games.rules().filter.scored_plies(&game, None)) {
            waiting.players.push(game.players[decision.situation.position.turn()].clone());
            waiting.decisions.push(decision);
        }
        if waiting.decisions.len() >= DECISIONS_AT_ONCE {
            visit(&std::mem::take(&mut waiting)).map_err(io::Error::other)?;
        }
        Ok(())
    });
    match outcome {
        Err(DataError::Io(error)) => Err(error.downcast().unwrap_or_else(TrainError::Io)),
        outcome => outcome.map_err(TrainError::Data).and_then(|()| visit(&waiting)),
    }
}

fn visit_last(history: &History, positions: usize, progress: &dyn Progress, visit: Visit) -> Result<(), TrainError> {
    history.warn_of_undated_games();
    let decisions = history.decisions(Window::Recent, positions);
    if decisions.is_empty() {
        return Err(DataError::TooFewPositions { player: history.name().into(), available: 0, needed: 1 }.into());
    }
    if decisions.len() < positions {
        tracing::warn!("there are only {} of the {positions} positions asked for", decisions.len());
    }
    let sides = HashMap::<_, _>::from_iter(history.games().map(|game| (game.id, &game.players)));
    let mover = |each: &Decision| match history.name() {
        "" => sides[&each.game][each.situation.position.turn()].clone(),
        own => own.into(),
    };
    let task = progress.start("positions", Unit::Items("positions"), 0, Some(decisions.len() as u64));
    for decisions in decisions.chunks(DECISIONS_AT_ONCE) {
        visit(&Attributed { players: decisions.iter().map(mover).collect(), decisions: decisions.into() })?;
        task.advance(decisions.len() as u64);
    }
    Ok(())
}

/// The games that hold everyone's last `positions` positions, found in bounded memory.
fn latest_games(games: &Games, positions: usize, progress: &dyn Progress) -> Result<History, DataError> {
    let latest = |held| History::of_everyone(held, games.rules().filter).split_off_last(positions);
    let mut held = Vec::new();
    games.for_each(progress, &mut |game| {
        held.push(game);
        // Every game has a position, so at most half of these can be needed.
        if held.len() / 2 >= positions.max(DECISIONS_AT_ONCE) {
            held = latest(std::mem::take(&mut held)).into_games();
        }
        Ok(())
    })?;
    Ok(latest(held))
}
