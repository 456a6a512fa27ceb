//! Reading files of games, with an account of each game. While one round of games is handed on, the
//! next is parsed and the one after it cut, so that no core waits for another.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use playlike_core::progress::{Progress, Task};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::containers::{Remarks, Texts, unpack};
use super::duplicates::Duplicates;
use super::open::{self, Tallied};
use super::parse::{Kept, Others, Parsed, Parser};
use super::split::{GameText, take_games};
use crate::census::Census;
use crate::summary::Doubt;
use crate::{DataError, Game, Rules, SkipCause, Summary, TextEncoding};

/// Text for each thread to parse in a round. So much stays in its cache.
const BYTES_PER_THREAD: usize = 128 << 10;

/// A file that has been read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    pub path: String,
    pub bytes: u64,
    pub sha256: String,
    /// Kept or not.
    pub games: u64,
    /// For a truncated archive: where to go on in the whole one.
    pub cut_at: Option<Bookmark>,
    /// What a file without games holds, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    why_empty: Option<String>,
}

impl SourceFile {
    /// Whether `path` ends in the same file name.
    pub fn is_named_as(&self, path: impl AsRef<Path>) -> bool {
        Path::new(&self.path).file_name() == path.as_ref().file_name()
    }
}

/// A place in a file, by which the file can also be told from another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bookmark {
    /// The games before it, kept or not.
    games: u64,
    /// Of their text.
    hash: u64,
}

impl Bookmark {
    fn pass(&mut self, game: &GameText) {
        self.games += 1;
        self.hash = self.hash.rotate_left(1).wrapping_add(xxh3_64(&game.text.as_bytes()[..game.end]));
    }
}

/// How far a file has been read.
struct Position {
    place: Bookmark,
    /// The last game of a truncated archive is seldom whole, but one that was kept is.
    last_kept: Bookmark,
}

/// Takes a kept game, with the account and the place just after it.
pub type Keep<'a> = dyn FnMut(Game, &Summary, Bookmark) -> Result<(), DataError> + 'a;

pub struct Reader<'a> {
    parser: Parser<'a>,
    encoding: Option<TextEncoding>,
    pub seen: Duplicates,
    pub summary: Summary,
    /// Who plays in the games that are passed over, when only some players are wanted.
    pub others: Census,
    /// The games of a file that are parsed and counted, by number. The rest are only cut out.
    pub stretch: Range<usize>,
}

impl<'a> Reader<'a> {
    /// `players` are the spelling keys of those whose games are wanted; `None` for everyone's.
    pub fn new(rules: &'a Rules, players: Option<&'a HashSet<String>>, encoding: Option<TextEncoding>) -> Self {
        Self {
            parser: Parser { rules, players },
            seen: Duplicates::default(),
            encoding,
            summary: Summary::default(),
            others: Census::default(),
            stretch: 0..usize::MAX,
        }
    }

    /// Kept or not.
    pub fn count_games(&self, path: &Path, task: &dyn Task) -> Result<usize, DataError> {
        let mut count = 0;
        unpack(&mut Tallied::open(path, task)?, path, self.encoding, &mut |_, games| {
            count += games.map(|game| game.map(|_| 1)).sum::<Result<usize, _>>()?;
            Ok(())
        })?;
        Ok(count)
    }

    /// Hands each kept game of `files` to `keep`, in file order.
    pub fn read(
        &mut self,
        files: &[PathBuf],
        progress: &dyn Progress,
        keep: &mut dyn FnMut(Game) -> Result<(), DataError>,
    ) -> Result<(), DataError> {
        let task = open::reading_task(files, progress);
        let read = |file: &PathBuf| self.read_file(file, Bookmark::default(), &*task, &mut |game, _, _| keep(game));
        require_games(&files.iter().map(read).collect::<Result<Vec<_>, _>>()?)
    }

    /// The games before `from` are only cut out and compared with it.
    pub fn read_file(
        &mut self,
        path: &Path,
        from: Bookmark,
        task: &dyn Task,
        keep: &mut Keep,
    ) -> Result<SourceFile, DataError> {
        let mut file = Tallied::open(path, task)?;
        let mut position = Position { place: Bookmark::default(), last_kept: from };
        let Remarks { early_ends, passed_over } = unpack(&mut file, path, self.encoding, &mut |name, games| {
            while position.place.games < from.games
                && let Some(game) = games.next()
            {
                position.place.pass(&game?);
            }
            if position.place.games == from.games && position.place != from {
                return Err(DataError::NotAtBookmark(path.into()));
            }
            self.read_games(games, name, &mut position, keep)
        })?;
        let Position { place, last_kept } = position;
        if place.games < from.games {
            return Err(DataError::NotAtBookmark(path.into()));
        }

        let (path, (bytes, sha256)) = (path.display().to_string(), file.finish());
        let cut_at = (!early_ends.is_empty()).then_some(last_kept);
        let why_empty = passed_over.why_empty(&path).filter(|_| place.games == 0);
        // Of several shards in one file, only the last speaks for the whole.
        if self.stretch.end as u64 >= place.games {
            self.summary.early_ends.extend(early_ends);
            self.summary.passed_over.merge(&passed_over);
        }
        Ok(SourceFile { path, bytes, sha256, games: place.games, cut_at, why_empty })
    }

    /// Those of a file, or of one member of an archive.
    fn read_games(
        &mut self,
        games: &mut Texts,
        path: &Path,
        Position { place, last_kept }: &mut Position,
        keep: &mut Keep,
    ) -> Result<(), DataError> {
        let (parser, round) = (self.parser, BYTES_PER_THREAD * rayon::current_num_threads());
        let (mut texts, mut parsed) = (take_games(&mut *games, round)?, Vec::new());
        let stretch = self.stretch.clone();
        while !texts.is_empty() || !parsed.is_empty() {
            let first = place.games as usize + parsed.len();
            let parse = |(number, text)| (stretch.contains(&(first + number)).then(|| parser.parse(&text)), text);
            let (mut next_texts, mut next_parsed) = (Ok(Vec::new()), Vec::new());
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next_texts = take_games(&mut *games, round));
                scope.spawn(|_| next_parsed = texts.into_par_iter().enumerate().map(parse).collect());
                parsed.into_iter().try_for_each(|(parsed, text)| {
                    place.pass(&text);
                    let Some(parsed) = parsed else { return Ok(()) };
                    let Some(game) = self.account(parsed, &text, path)? else { return Ok(()) };
                    *last_kept = *place;
                    keep(game, &self.summary, *place)
                })
            })?;
            (texts, parsed) = (next_texts?, next_parsed);
        }
        Ok(())
    }

    /// Counts the game, and gives it back if it is to be kept.
    fn account(&mut self, parsed: Parsed, text: &GameText, path: &Path) -> Result<Option<Game>, DataError> {
        if let Some(at) = text.stray_text() {
            self.summary.doubt(Doubt::StrayText, || text.place_at(at, path));
        }
        let (cause, at) = match parsed {
            Parsed::Kept(kept)
                if !self.parser.rules.drops_duplicates() || self.seen.insert(kept.game.id, kept.fingerprint) =>
            {
                let Kept { game, positions, fide_ids, repairs, doubts, .. } = *kept;
                self.summary.keep(&game, positions);
                self.summary.spellings.add(&game.players, fide_ids);
                repairs.into_iter().for_each(|repair| self.summary.repair(repair, || text.place_at(0..text.end, path)));
                doubts.into_iter().for_each(|(doubt, at)| self.summary.doubt(doubt, || text.place_at(at, path)));
                return Ok(Some(game));
            }
            Parsed::Kept(_) => (SkipCause::Duplicate, 0..text.text.len()),
            Parsed::Skipped { cause, at } => (cause, at),
            Parsed::Others(None) => return Ok(None),
            Parsed::Others(Some(Others { players, fide_ids, garbled_name })) => {
                self.summary.spellings.add(&players, fide_ids);
                garbled_name
                    .into_iter()
                    .for_each(|at| self.summary.doubt(Doubt::GarbledName, || text.place_at(at, path)));
                return self.others.add_names(players).map(|()| None);
            }
        };
        self.summary.skip(cause, || text.place_at(at, path));
        Ok(None)
    }
}

/// Fails if none of the files holds a game. If only some do not, the summary has a note of them.
pub fn require_games(files: &[SourceFile]) -> Result<(), DataError> {
    match files.first().cloned() {
        Some(SourceFile { path, why_empty, .. }) if files.iter().all(|file| file.games == 0) => Err(match why_empty {
            Some(why) => DataError::OtherContent { path, why },
            None => DataError::NoGames(path),
        }),
        _ => Ok(()),
    }
}
