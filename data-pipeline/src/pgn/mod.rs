//! Reading PGN: files are opened and decoded, cut into games by lines, and the games parsed in
//! parallel. Cutting first means that a broken game can never swallow the next one.

mod movetext;
mod open;
mod recent;
mod split;
mod tags;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use shakmaty::ByColor;

use self::recent::RecentGames;
use self::split::{GameText, Splitter};
pub(crate) use self::tags::Tags;
use crate::game::{game_id, name_key};
use crate::progress::{Progress, Task, Unit};
use crate::summary::SkipExample;
use crate::{DataError, Game, Rules, SkipCause, Summary};

/// Text for each thread to parse while the next piece is read. So much stays in its cache.
const BYTES_PER_THREAD: usize = 128 << 10;
/// What fits a hash table of 2^26 slots, which takes 0.6 GB.
const GAMES_REMEMBERED: usize = 58_000_000;
/// Names remembered as suggestions for a misspelt one.
const MAX_NAMES_SEEN: usize = 100_000;

/// A file that a dataset was made from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    pub path: String,
    pub sha256: String,
}

/// Why a game is skipped, and the part of its text that shows it.
struct Fault<'a> {
    cause: SkipCause,
    at: &'a str,
}

enum Parsed<'a> {
    Kept(Game),
    Skipped(Fault<'a>),
    /// A game between players that nobody asked for.
    Others(ByColor<String>),
}

pub(crate) struct Reader<'a> {
    rules: &'a Rules,
    /// Name keys of the players whose games are wanted; `None` for everyone's.
    players: Option<&'a HashSet<String>>,
    seen: RecentGames,
    pub summary: Summary,
    pub sources: Vec<SourceFile>,
    /// Games by player, counted when only some players are wanted.
    pub other_players: HashMap<String, u64>,
}

impl<'a> Reader<'a> {
    pub fn new(rules: &'a Rules, players: Option<&'a HashSet<String>>) -> Self {
        Self {
            rules,
            players,
            seen: RecentGames::new(GAMES_REMEMBERED),
            summary: Summary::default(),
            sources: Vec::new(),
            other_players: HashMap::new(),
        }
    }

    /// Hands each kept game of `files` to `keep`, in file order.
    pub fn read(
        &mut self,
        files: &[PathBuf],
        progress: &dyn Progress,
        keep: &mut dyn FnMut(Game) -> Result<(), DataError>,
    ) -> Result<(), DataError> {
        let size = files.iter().map(|file| open::size(file)).sum();
        let task = progress.start("reading games", Unit::Bytes, 0, size);
        let mut without_games = Vec::new();
        for file in files {
            if !self.read_file(file, &*task, keep)? {
                without_games.push(DataError::NoGames(file.display().to_string()));
            }
        }
        if without_games.len() == files.len() {
            return Err(without_games.swap_remove(0));
        }
        without_games.iter().for_each(|problem| tracing::warn!("{problem}"));
        Ok(())
    }

    /// Says whether the file held any game.
    fn read_file(
        &mut self,
        path: &Path,
        task: &dyn Task,
        keep: &mut dyn FnMut(Game) -> Result<(), DataError>,
    ) -> Result<bool, DataError> {
        let mut file = open::Tallied::open(path, task)?;
        let mut splitter = Splitter::new(open::text(&mut file)?, path);
        let round = BYTES_PER_THREAD * rayon::current_num_threads();
        let mut texts = splitter.take(round)?;
        let has_games = !texts.is_empty();
        while !texts.is_empty() {
            let (next, parsed) = rayon::join(
                || splitter.take(round),
                || texts.par_iter().map(|text| self.parse(text)).collect::<Vec<_>>(),
            );
            for (text, parsed) in texts.iter().zip(parsed) {
                self.account(path, text, parsed).map_or(Ok(()), &mut *keep)?;
            }
            texts = next?;
        }
        drop(splitter);
        self.sources.push(SourceFile { path: path.display().to_string(), sha256: file.checksum() });
        Ok(has_games)
    }

    fn parse<'t>(&self, text: &'t GameText) -> Parsed<'t> {
        self.try_parse(text).unwrap_or_else(Parsed::Skipped)
    }

    fn try_parse<'t>(&self, text: &'t GameText) -> Result<Parsed<'t>, Fault<'t>> {
        let whole = |cause| Fault { cause, at: &text.text };
        let (tags, movetext) = Tags::parse(&text.text)?;
        let players = tags.players();
        if self.players.is_some_and(|wanted| !players.iter().any(|name| wanted.contains(&name_key(name)))) {
            return Ok(Parsed::Others(players));
        }
        if text.too_long {
            return Err(whole(SkipCause::TooLong));
        }
        let speed = self.rules.check_tags(&tags).map_err(whole)?;
        let ratings = tags.ratings().ok_or(whole(SkipCause::NoRating))?;
        let line = movetext::main_line(movetext)?;
        let played_at = tags.played_at();
        let game = Game {
            id: game_id(&players, played_at, &line.moves),
            players,
            ratings,
            played_at,
            speed,
            result: tags.result().or(line.result),
            moves: line.moves,
            clocks: line.clocks,
        };
        self.rules.check_moves(&game).map_err(whole)?;
        Ok(Parsed::Kept(game))
    }

    /// Counts the game, and gives it back if it is to be kept.
    fn account(&mut self, path: &Path, text: &GameText, parsed: Parsed) -> Option<Game> {
        let Fault { cause, at } = match parsed {
            Parsed::Kept(game) if !self.rules.drops_duplicates() || self.seen.insert(game.id) => {
                self.summary.keep(self.rules.filter.scored_plies(&game, None).count());
                return Some(game);
            }
            Parsed::Kept(_) => Fault { cause: SkipCause::Duplicate, at: &text.text },
            Parsed::Skipped(fault) => fault,
            Parsed::Others(players) => {
                if self.other_players.len() < MAX_NAMES_SEEN {
                    players.into_iter().for_each(|name| *self.other_players.entry(name).or_default() += 1);
                }
                return None;
            }
        };
        self.summary.skip(cause, || SkipExample {
            cause,
            file: path.display().to_string(),
            line: text.line_of(at),
            text: at.lines().next().unwrap_or_default().chars().take(60).collect(),
        });
        None
    }
}
