//! From one game's text to a [`Game`], or to the reason why not.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::Path;

use shakmaty::{ByColor, Position};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Fault;
use super::duplicates::Fingerprint;
use super::mending::mend;
use super::movetext::{MainLine, first_time};
use super::split::{GameText, Splitter};
use super::tags::{Dating, Tags};
use super::time_control::{FirstPeriod, Reading};
use super::times::Clocks;
use super::token::offset_in;
use crate::game::game_id;
use crate::names::{is_garbled, spelling_key};
use crate::summary::Doubt;
use crate::{DataError, Game, Repair, Rules, SkipCause, Speed};

/// Ranges are of the game's text.
pub(super) enum Parsed {
    Kept(Box<Kept>),
    Skipped {
        cause: SkipCause,
        at: Range<usize>,
    },
    /// A game between players that nobody asked for, with who they are if its tags are sound.
    Others(Option<Others>),
}

pub(super) struct Kept {
    pub game: Game,
    /// Scored ones, of both sides.
    pub positions: usize,
    pub fide_ids: ByColor<Option<u32>>,
    pub fingerprint: Fingerprint,
    pub repairs: BTreeSet<Repair>,
    pub doubts: Vec<(Doubt, Range<usize>)>,
}

pub(super) struct Others {
    pub players: ByColor<String>,
    pub fide_ids: ByColor<Option<u32>>,
    /// Such a name may be one that was asked for.
    pub garbled_name: Option<Range<usize>>,
}

#[derive(Clone, Copy)]
pub(super) struct Parser<'a> {
    pub rules: &'a Rules,
    /// Spelling keys of the players whose games are wanted; `None` for everyone's.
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
        let is_wanted =
            |wanted: &HashSet<String>| tags.sides.iter().any(|side| wanted.contains(&spelling_key(side.name())));
        if !self.players.is_none_or(is_wanted) {
            let garbled_name = tags.garbled_name().map(|tag| range_in(text, tag));
            return Ok(Parsed::Others(Some(Others {
                players: tags.players(),
                fide_ids: tags.fide_ids(),
                garbled_name,
            })));
        }
        if *too_long || movetext.is_empty() {
            return Err(whole(if *too_long { SkipCause::TooLong } else { SkipCause::NoMoves }));
        }
        self.read_game(text, &tags, movetext).map(|kept| Parsed::Kept(kept.into()))
    }

    fn read_game<'t>(&self, text: &'t str, tags: &Tags<'t>, movetext: &'t str) -> Result<Kept, Fault<'t>> {
        let whole = |cause| Fault { cause, at: text };
        let by_tag = |cause| Fault { cause, at: tags.evidence(cause).unwrap_or(text) };
        let site = tags.site();
        let time_control = tags.read_time_control(site, || first_time(movetext));
        let speed = time_control.control().map(|control| control.speed(site));
        let speed = self.rules.check_tags(tags, speed).map_err(by_tag)?;
        let elos = tags.sides.as_ref().map(|side| side.elo());
        let given = ByColor::new_with(|side| elos[side].or_else(|| tags.sides[side].rating_elsewhere()));
        let ByColor { white: Some(white), black: Some(black) } = given.map(|given| given.or(self.rules.assume_rating))
        else {
            return Err(by_tag(SkipCause::NoRating));
        };

        let (line, mut repairs) = self.read_moves(text, tags, movetext)?;
        let (clocks, clocks_are_worked_out, clocks_are_doubtful) =
            match line.times.into_clocks(line.moves.len(), time_control.control()) {
                Clocks::AsWritten(clocks) => (clocks, false, false),
                Clocks::WorkedOut(clocks) => (clocks, true, false),
                Clocks::Doubtful(clocks) => (clocks, false, true),
            };
        let Dating { played_at, as_tagged, unclear, was_imported } = tags.dating();
        let id = game_id(&tags.sides.as_ref().map(|side| side.name_as_written()), as_tagged, &line.moves);
        let result = match (tags.result(), line.result) {
            (Some(tag), Some(ending)) if tag != ending => None,
            (tag, ending) => tag.or(ending),
        };
        let (players, ratings) = (tags.players(), ByColor { white, black });
        let control =
            time_control.control().filter(|_| speed != Some(Speed::Correspondence)).and_then(FirstPeriod::timed);
        let (moves, link) = (line.moves, tags.link().map(Box::from));
        let mut game =
            Game { id, players, ratings, played_at, site, speed, time_control: control, result, moves, clocks, link };
        let positions = self.rules.check_moves(&game).map_err(whole)?;
        let fingerprint = Fingerprint::new(&game, played_at == as_tagged && played_at.time > 0);
        keep_garbled_apart(&mut game);

        let worked_out = [
            (Repair::Rating, given != elos),
            (Repair::Clocks, clocks_are_worked_out),
            (Repair::TimeControl, matches!(time_control, Reading::InMinutes(_))),
            (Repair::Date, was_imported),
        ];
        repairs.extend(worked_out.into_iter().filter_map(|(repair, is_made)| is_made.then_some(repair)));
        let doubts = [
            (Doubt::UnclearDate, unclear),
            (Doubt::AssumedRating, given.iter().any(Option::is_none).then(|| by_tag(SkipCause::NoRating).at)),
            (Doubt::GarbledName, tags.garbled_name()),
            (
                Doubt::UnclearTimeControl,
                tags.time_control.text.filter(|_| matches!(time_control, Reading::Doubtful(_))),
            ),
            (Doubt::UnclearClocks, clocks_are_doubtful.then_some(movetext)),
        ];
        let doubts = doubts.into_iter().filter_map(|(doubt, tag)| Some((doubt, range_in(text, tag?)))).collect();
        Ok(Kept { game, positions, fide_ids: tags.fide_ids(), fingerprint, repairs, doubts })
    }

    /// If no repair holds, the fault is the first that the standard's rules find.
    fn read_moves<'t>(
        &self,
        text: &'t str,
        tags: &Tags,
        movetext: &'t str,
    ) -> Result<(MainLine, BTreeSet<Repair>), Fault<'t>> {
        let (line, repairs) = match MainLine::parse(movetext) {
            Ok(line) if line.is_terminated => (line, BTreeSet::new()),
            Err(fault) if fault.cause == SkipCause::TooLong => return Err(fault),
            strict => mend(movetext, tags).map_or_else(|| strict.map(|line| (line, BTreeSet::new())), Ok)?,
        };
        if line.moves.is_empty() {
            return Err(Fault { cause: SkipCause::NoMoves, at: text });
        }
        let is_whole = line.is_terminated || tags.ply_count() == Some(line.moves.len()) || line.position.is_game_over();
        if !is_whole && !self.rules.keep_unterminated {
            let end = movetext.trim_end();
            let last_line = end.rfind('\n').map_or(0, |at| at + 1);
            let at = &end[end.ceil_char_boundary(end.len().saturating_sub(40)).max(last_line)..];
            return Err(Fault { cause: SkipCause::CutShort, at });
        }
        Ok((line, repairs))
    }
}

/// What told two such names apart is lost, so each gets a mark that no other game's has.
fn keep_garbled_apart(game: &mut Game) {
    for (side, name) in game.players.iter_mut().enumerate().filter(|(_, name)| is_garbled(name)) {
        *name += &format!(" #{:016x}", xxh3_64_with_seed(&[side as u8], game.id.0));
    }
}

fn mentions_any(text: &str, keys: &HashSet<String>) -> bool {
    let text = spelling_key(text);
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
