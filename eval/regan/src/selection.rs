//! From games to the turns that count.

use std::collections::{BTreeMap, HashMap};
use std::num::{NonZeroU16, NonZeroUsize};
use std::sync::Arc;

use playlike_chess::shakmaty::Color;
use playlike_chess::{Decision, GameId};
use playlike_core::Shard;
use playlike_core::progress::Progress;
use playlike_data::{Game, Games, History, Site};
use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::Analysis;
use crate::turn::band_of;
use crate::{Exclusions, ReganError, Rule, Turn};

/// Games are replayed so many at a time, since their positions take far more memory than their moves.
const GAMES_AT_ONCE: usize = 4096;

/// Whose turns to take from some games.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// One person's names. An empty list means whoever is in every game, and `None` both sides.
    pub player: Option<Vec<String>>,
    pub site: Option<Site>,
    /// Only the latest so many of the turns that are kept.
    pub last: Option<NonZeroUsize>,
    /// Only about so many turns of each band of so many rating points, from games drawn at random.
    pub per_band: Option<(NonZeroUsize, NonZeroU16)>,
    pub shard: Shard,
    pub exclusions: Exclusions,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Counts {
    pub turns: u64,
    pub kept: u64,
    /// Each turn counts under the first rule that applies.
    pub excluded: BTreeMap<Rule, u64>,
}

impl Counts {
    fn add(&mut self, rule: Option<Rule>) {
        self.turns += 1;
        *rule.map_or(&mut self.kept, |rule| self.excluded.entry(rule).or_default()) += 1;
    }

    /// As in `176 opening, 5 forced`.
    pub fn causes(&self) -> String {
        let causes = self.excluded.iter().map(|(rule, count)| format!("{count} {rule}"));
        if self.excluded.is_empty() { "none".into() } else { Vec::from_iter(causes).join(", ") }
    }
}

#[derive(Default)]
pub struct Sample {
    /// In the order of the files, or for one player, of dates.
    pub games: Vec<Arc<Game>>,
    pub kept: Vec<Turn>,
    /// Those that only the rule on decided games excludes.
    pub decided: Vec<Turn>,
    pub counts: Counts,
}

impl Sample {
    /// Fails if there are none.
    pub fn turns(&self) -> Result<Vec<&Turn>, ReganError> {
        match self.counts.kept {
            0 => Err(ReganError::NoTurns { turns: self.counts.turns, causes: self.counts.causes() }),
            _ => Ok(self.kept.iter().collect()),
        }
    }
}

/// A game, and the side whose turns count. `None` for both.
type Part = (Arc<Game>, Option<Color>);

fn decisions_of((game, side): &Part) -> impl Iterator<Item = Decision> {
    let is_own = move |ply: &usize| side.is_none_or(|side| side.is_white() == ply.is_multiple_of(2));
    game.decisions((0..game.moves.len()).filter(is_own))
}

impl Selection {
    /// Analyses what `analysis` lacks.
    pub fn sample(
        &self,
        games: &Games,
        analysis: &mut Analysis,
        progress: &dyn Progress,
    ) -> Result<Sample, ReganError> {
        let mut sample = Sample::default();
        let keep =
            |turn, rule: Option<Rule>| if rule.is_none() { sample.kept.push(turn) } else { sample.decided.push(turn) };
        let parts = self.parts(games, progress)?;
        sample.counts = self.visit(&parts, analysis, progress, keep)?;
        if self.last.is_some() {
            // They were visited newest first, and among games of one day only the order tells which is the latest.
            sample.kept.reverse();
            sample.decided.reverse();
        }
        sample.games = parts.into_iter().map(|(game, _)| game).collect();
        Ok(sample)
    }

    /// As [`Self::sample`], in memory that does not grow with the turns. With `all`, excluded turns are analysed too.
    pub fn analyse(
        &self,
        games: &Games,
        all: bool,
        analysis: &mut Analysis,
        progress: &dyn Progress,
    ) -> Result<Counts, ReganError> {
        let parts = self.parts(games, progress)?;
        for parts in parts.chunks(GAMES_AT_ONCE).filter(|_| all) {
            analysis.fill(&Vec::from_iter(parts.iter().flat_map(decisions_of)), progress)?;
        }
        self.visit(&parts, analysis, progress, |_, _| {})
    }

    fn parts(&self, games: &Games, progress: &dyn Progress) -> Result<Vec<Part>, ReganError> {
        let is_wanted = |game: &Game| self.site.is_none_or(|site| site == game.site);
        let history = self.player.as_ref().map(|names| games.history(names, progress)).transpose()?;
        let player = history.as_ref().map(|history| history.name().to_owned());
        let mut all =
            history.map_or_else(|| games.collect(progress, &is_wanted), |history| Ok(history.into_games()))?;
        all.retain(is_wanted);
        if all.is_empty() && self.site.is_some() {
            return Err(ReganError::NoGamesOfSite);
        }
        if self.last.is_some() {
            let history = History::of_everyone(all, games.rules().filter);
            history.warn_of_undated_games();
            all = history.into_games();
        }
        let part = |game: Game| {
            let side = player.as_ref().and_then(|name| game.side_of(name));
            (Arc::new(game), side)
        };
        let parts = all.into_iter().map(part).collect();
        let mut parts = match self.per_band {
            Some((turns, width)) => self.drawn(parts, turns.get(), width),
            None => parts,
        };
        parts.retain(|(game, _)| self.shard.owns(game.id.0));
        Ok(parts)
    }

    /// A game's id is a hash, so their order is a random one that is the same every time.
    fn drawn(&self, mut parts: Vec<Part>, wanted: usize, width: NonZeroU16) -> Vec<Part> {
        parts.sort_by_key(|(game, _)| game.id);
        let mut taken = HashMap::<u16, usize>::new();
        let mut draw = |(game, side): Part| {
            let turns = (game.moves.len() / 2).saturating_sub(self.exclusions.opening.into());
            let mut has_room = |each: Color| {
                let taken = taken.entry(band_of(game.ratings[each], width)).or_default();
                side.is_none_or(|side| side == each) && *taken < wanted && {
                    *taken += turns;
                    true
                }
            };
            match Color::ALL.map(&mut has_room) {
                [false, false] => None,
                [true, true] => Some((game, None)),
                [first, _] => Some((game, Some(Color::ALL[usize::from(!first)]))),
            }
        };
        parts.into_iter().filter_map(&mut draw).collect()
    }

    /// Shows `visit` each turn that has values, with the rule that excludes it. With `last`, the latest come first.
    fn visit(
        &self,
        parts: &[Part],
        analysis: &mut Analysis,
        progress: &dyn Progress,
        mut visit: impl FnMut(Turn, Option<Rule>),
    ) -> Result<Counts, ReganError> {
        let (mut counts, wanted) = (Counts::default(), self.last.map_or(u64::MAX, |last| last.get() as u64));
        let mut rest = Vec::from_iter(parts);
        if self.last.is_none() {
            rest.reverse();
        }
        while !rest.is_empty() && counts.kept < wanted {
            // A side has about 25 turns a game that count, so this seldom analyses many in vain.
            let games = ((wanted - counts.kept) / 50).clamp(1, GAMES_AT_ONCE as u64) as usize;
            let batch = Vec::from_iter(rest.drain(rest.len().saturating_sub(games)..).rev());
            let sources: HashMap<GameId, _> = batch.iter().map(|(game, _)| (game.id, game)).collect();
            let of_game = |part: &&Part| {
                let mut turns = Vec::from_iter(decisions_of(part).map(|each| (self.exclusions.on_sight(&each), each)));
                if self.last.is_some() {
                    turns.reverse();
                }
                turns
            };
            let (rules, mut decisions): (Vec<_>, Vec<_>) = batch.par_iter().flat_map_iter(of_game).unzip();
            let mut rules_left = rules.iter();
            decisions.retain(|_| rules_left.next().is_some_and(Option::is_none));

            let mut turns = analysis.turns(&decisions, progress)?.into_iter();
            for on_sight in rules {
                if counts.kept == wanted {
                    break;
                }
                let turn = on_sight.is_none().then(|| turns.next()).flatten().flatten();
                let decided = |turn| self.exclusions.is_decided(turn).then_some(Rule::Decided);
                let rule = on_sight.or(turn.as_ref().map_or(Some(Rule::Failed), decided));
                counts.add(rule);
                if let Some(turn) = turn {
                    visit(Turn { source: Some(sources[&turn.game].clone()), ..turn }, rule);
                }
            }
        }
        Ok(counts)
    }
}
