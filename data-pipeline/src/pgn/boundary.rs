//! Where one game ends and the next begins.
//!
//! A game begins at a tag that follows moves or repeats the first or `White`, or, since tags are optional,
//! at moves that cannot belong to the game before. Titles and other prose begin nothing.

use shakmaty::Chess;

use super::lexer::Lexer;
use super::notation::{Word, looks_like_move, parse_result};
use super::tag_pair::name_and_value;
use super::token::{Gap, Kind, offset_in};

/// Where the first game of a file begins.
pub fn first_start(text: &str) -> Option<usize> {
    let starts = Lexer::new(text).without_comments().find(|token| match token.kind {
        Kind::Tag | Kind::BrokenTag => true,
        Kind::Word if token.gap > Gap::Spaces => {
            Moves::at(&text[offset_in(text, token.text)..]).is_some_and(|moves| moves.open_a_game())
        }
        _ => false,
    });
    starts.map(|token| offset_in(text, token.text))
}

#[derive(Default)]
pub struct Extent {
    /// Just after the game's result.
    pub end: Option<usize>,
    /// Never 0.
    pub next_game: Option<usize>,
}

/// Of the game that `text` begins with.
pub fn extent(text: &str) -> Extent {
    let (mut tags, mut end) = (TagSection::default(), None);
    let (mut in_moves, mut depth, mut after_result) = (false, 0_usize, false);
    // A comment does not hide the gap before it.
    let mut gap = Gap::Spaces;
    for token in Lexer::new(text) {
        let at = offset_in(text, token.text);
        gap = gap.max(token.gap);
        let mut next_game = None;
        match token.kind {
            Kind::Comment => continue,
            Kind::Tag | Kind::BrokenTag if in_moves => next_game = Some(at),
            Kind::Tag | Kind::BrokenTag => next_game = tags.add(token.text, at, gap),
            Kind::UnclosedComment => (in_moves, after_result) = (true, true),
            Kind::OpenVariation => (depth, after_result) = (depth + 1, false),
            Kind::CloseVariation => (depth, after_result) = (depth.saturating_sub(1), false),
            Kind::Word => {
                let moves = || Moves::at(&text[at..]);
                let is_over = after_result || end.is_some();
                let begins_game = match (in_moves, is_over, gap) {
                    (false, ..) => false,
                    (true, false, Gap::BlankLine) => depth == 0 && moves().is_some_and(|moves| moves.start_afresh()),
                    (true, false, _) => false,
                    (true, true, Gap::BlankLine) => moves().is_some(),
                    (true, true, Gap::NewLine) if tags.is_empty() => moves().is_some_and(|moves| moves.open_a_game()),
                    (true, true, _) => moves().is_some_and(|moves| moves.number == Some(1)),
                };
                next_game = begins_game.then_some(at);
                after_result = parse_result(token.text).is_some();
                end = end.or((after_result && depth == 0).then_some(at + token.text.len()));
                in_moves = in_moves || after_result || looks_like_move(token.text);
            }
        }
        if next_game.is_some() {
            return Extent { end, next_game };
        }
        tags.is_damaged |= token.kind != Kind::Tag;
        gap = Gap::Spaces;
    }
    Extent { end, next_game: None }
}

/// The tags since the last moves. They are those of two games if the first has no moves.
#[derive(Default)]
struct TagSection<'a> {
    first_name: Option<&'a str>,
    /// Its value, and where it is.
    white: Option<(&'a str, usize)>,
    /// Where the first tag after the latest blank line is.
    paragraph: usize,
    /// Whether anything but whole tags has come. Then less evidence must do, or the next game is lost too.
    is_damaged: bool,
}

impl<'a> TagSection<'a> {
    fn is_empty(&self) -> bool {
        self.first_name.is_none()
    }

    /// Where the next game begins, if this tag shows it. Some programs put blank lines among a game's
    /// tags, and some write a tag twice, so neither alone does.
    fn add(&mut self, tag: &'a str, at: usize, gap: Gap) -> Option<usize> {
        let (name, value) = name_and_value(tag);
        if self.first_name == Some(name) || self.is_damaged && (gap == Gap::BlankLine || name == "Event") {
            return Some(at);
        }
        self.first_name.get_or_insert(name);
        self.paragraph = if gap == Gap::BlankLine { at } else { self.paragraph };
        match (name == "White").then(|| self.white.replace((value, at)))?? {
            (_, earlier) if earlier < self.paragraph => Some(self.paragraph),
            (other, _) => (other != value).then_some(at),
        }
    }
}

/// The start of some moves.
struct Moves<'a> {
    number: Option<u32>,
    first: &'a str,
}

impl<'a> Moves<'a> {
    /// `None` unless `text` begins with a move, or with a number and a move.
    fn at(text: &'a str) -> Option<Self> {
        // Bounded, as this may be asked at every word.
        let mut words = Lexer::new(&text[..text.floor_char_boundary(256)]).without_comments();
        let word = words.next()?.text;
        let moves = match Word::parse(word) {
            Some(Word::Number { number, .. }) => {
                Self { number: Some(number), first: words.find(|word| word.text != ")")?.text }
            }
            _ => Self { number: None, first: word },
        };
        looks_like_move(moves.first).then_some(moves)
    }

    fn open_a_game(&self) -> bool {
        self.number.map_or_else(|| self.begin_legally(), |number| number == 1)
    }

    fn start_afresh(&self) -> bool {
        self.number == Some(1) && self.begin_legally()
    }

    fn begin_legally(&self) -> bool {
        matches!(Word::parse(self.first), Some(Word::Move(written)) if written.to_move(&Chess::default()).is_some())
    }
}
