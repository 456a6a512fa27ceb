//! From one game's text to a [`Game`], or to the reason why not.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use shakmaty::{ByColor, Position};

use super::Fault;
use super::lexer::offset_in;
use super::movetext::MainLine;
use super::split::{GameText, Splitter};
use super::tags::Tags;
use crate::game::{game_id, name_key};
use crate::summary::Doubt;
use crate::{DataError, Game, Rules, SkipCause};

/// Ranges are of the game's text.
pub(super) enum Parsed {
    Kept(Kept),
    Skipped {
        cause: SkipCause,
        at: Range<usize>,
    },
    /// A game between players that nobody asked for, with their names if its tags are sound.
    Others(Option<ByColor<String>>),
}

pub(super) struct Kept {
    pub game: Game,
    /// Scored ones, of both sides.
    pub positions: usize,
    pub doubts: Vec<(Doubt, Range<usize>)>,
}

#[derive(Clone, Copy)]
pub(super) struct Parser<'a> {
    pub rules: &'a Rules,
    /// Name keys of the players whose games are wanted; `None` for everyone's.
    pub players: Option<&'a HashSet<String>>,
}

impl Parser<'_> {
    pub fn parse(&self, text: &GameText) -> Parsed {
        self.try_parse(text)
            .unwrap_or_else(|Fault { cause, at }| Parsed::Skipped { cause, at: range_in(&text.text, at) })
    }

    fn try_parse<'t>(&self, GameText { text, too_long, .. }: &'t GameText) -> Result<Parsed, Fault<'t>> {
        let whole = |cause| Fault { cause, at: text };
        let (tags, movetext) = match Tags::parse(text) {
            Ok(parts) => parts,
            Err(_) if self.players.is_some_and(|wanted| !mentions_any(text, wanted)) => {
                return Ok(Parsed::Others(None));
            }
            Err(fault) => return Err(if *too_long { whole(SkipCause::TooLong) } else { fault }),
        };
        let players = tags.players();
        if self.players.is_some_and(|wanted| !players.iter().any(|name| wanted.contains(&name_key(name)))) {
            return Ok(Parsed::Others(Some(players)));
        }
        if *too_long || movetext.is_empty() {
            return Err(whole(if *too_long { SkipCause::TooLong } else { SkipCause::NoMoves }));
        }
        let by_tag = |cause| Fault { cause, at: tags.evidence(cause).unwrap_or(text) };
        let speed = self.rules.check_tags(&tags).map_err(by_tag)?;
        let given = tags.ratings();
        let ByColor { white: Some(white), black: Some(black) } = given.map(|given| given.or(self.rules.assume_rating))
        else {
            return Err(by_tag(SkipCause::NoRating));
        };

        let line = MainLine::parse(movetext)?;
        if line.moves.is_empty() {
            return Err(whole(SkipCause::NoMoves));
        }
        let is_whole = line.is_terminated || tags.ply_count() == Some(line.moves.len()) || line.position.is_game_over();
        if !is_whole && !self.rules.keep_unterminated {
            let end = movetext.trim_end();
            let last_line = end.rfind('\n').map_or(0, |at| at + 1);
            let at = &end[end.ceil_char_boundary(end.len().saturating_sub(40)).max(last_line)..];
            return Err(Fault { cause: SkipCause::CutShort, at });
        }

        let (played_at, unclear_date) = tags.played_at();
        let game = Game {
            id: game_id(&players, played_at, &line.moves),
            players,
            ratings: ByColor { white, black },
            played_at,
            site: tags.site(),
            speed,
            result: match (tags.result(), line.result) {
                (Some(tag), Some(ending)) if tag != ending => None,
                (tag, ending) => tag.or(ending),
            },
            moves: line.moves,
            clocks: line.clocks,
        };
        let positions = self.rules.check_moves(&game).map_err(whole)?;
        let assumed_rating = given.iter().any(Option::is_none).then(|| by_tag(SkipCause::NoRating).at);
        let doubts = [
            (Doubt::UnclearDate, unclear_date),
            (Doubt::AssumedRating, assumed_rating),
            (Doubt::GarbledName, tags.garbled_name()),
        ];
        let doubts = doubts.into_iter().filter_map(|(doubt, tag)| Some((doubt, range_in(text, tag?)))).collect();
        Ok(Parsed::Kept(Kept { game, positions, doubts }))
    }
}

fn mentions_any(text: &str, keys: &HashSet<String>) -> bool {
    let text = text.to_lowercase();
    keys.iter().any(|key| text.contains(key))
}

fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = offset_in(text, part);
    start..start + part.len()
}

/// A game, or the cause for skipping it and the line that shows it.
pub type Outcome = Result<Game, (SkipCause, u64)>;

/// The games of a text in memory. Duplicates are not looked for.
pub fn parse_games(text: &str, rules: &Rules) -> Result<Vec<Outcome>, DataError> {
    let (name, parser) = (Path::new("text"), Parser { rules, players: None });
    let texts = Splitter::new(text.as_bytes(), name).take(usize::MAX)?;
    let outcome = |text: &GameText| match parser.parse(text) {
        Parsed::Kept(kept) => Some(Ok(kept.game)),
        Parsed::Skipped { cause, at } => Some(Err((cause, text.place_at(at, name).line))),
        Parsed::Others(_) => None,
    };
    Ok(texts.iter().filter_map(outcome).collect())
}
