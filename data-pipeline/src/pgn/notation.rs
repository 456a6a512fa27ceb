//! The words of movetext: moves in short, long, UCI or figurine notation, numbers, marks and results.

use shakmaty::uci::UciMove;
use shakmaty::{CastlingSide, Chess, Color, File, KnownOutcome, Move, Outcome, Position, Rank, Role, Square};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    Move(Written),
    NullMove,
    Number {
        number: u32,
        /// Whether it has the three dots that announce a move of Black's.
        for_black: bool,
    },
    /// An annotator's mark, which says nothing of the moves.
    Mark,
}

/// A move as it is written, before the position is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Written {
    Castle(CastlingSide),
    Plain {
        role: Option<Role>,
        file: Option<File>,
        rank: Option<Rank>,
        takes: bool,
        to: Square,
        promotion: Option<Role>,
    },
}

#[inline]
pub fn parse_result(word: &str) -> Option<Outcome> {
    let winner = match word.strip_suffix('.').unwrap_or(word) {
        "*" => return Some(Outcome::Unknown),
        "1-0" | "1–0" | "1:0" => Some(Color::White),
        "0-1" | "0–1" | "0:1" => Some(Color::Black),
        "1/2-1/2" | "1/2–1/2" | "1/2" | "½-½" | "½–½" | "½:½" => None,
        _ => return None,
    };
    Some(Outcome::Known(KnownOutcome::from_winner(winner)))
}

pub fn ends_in_result(text: &str) -> bool {
    text.trim_end().rsplit([' ', '\n', '}', ')']).next().and_then(parse_result).is_some()
}

/// Whether `word` is a move, be it with another language's piece letter.
pub fn looks_like_move(word: &str) -> bool {
    let is_move = |word| matches!(Word::parse(word), Some(Word::Move(_)));
    is_move(word) || word.strip_prefix(char::is_uppercase).is_some_and(is_move)
}

impl Word {
    /// `None` unless all of `word` is understood.
    #[inline]
    pub fn parse(word: &str) -> Option<Self> {
        match word.is_ascii() {
            true => Self::parse_ascii(word.as_bytes()),
            false => Self::parse_ascii(&word.chars().map(plain).collect::<Option<Vec<u8>>>()?),
        }
    }

    #[inline]
    fn parse_ascii(word: &[u8]) -> Option<Self> {
        let is_mark = |byte: &u8| matches!(byte, b'+' | b'#' | b'!' | b'?' | b'=' | b'-' | b'/' | b'.' | b',' | b'~');
        let (bare, marks) = word.split_at(word.iter().rposition(|byte| !is_mark(byte)).map_or(0, |last| last + 1));
        let castle = |side| Some(Self::Move(Written::Castle(side)));
        match bare {
            b"Z0" | b"0000" | b"@@@@" => Some(Self::NullMove),
            b"" if marks == b"--" => Some(Self::NullMove),
            b"" | b"e.p" | b"ep" | b"[#]" | [b'$', _, ..] => Some(Self::Mark),
            b"O-O" | b"0-0" | b"o-o" | b"OO" => castle(CastlingSide::KingSide),
            b"O-O-O" | b"0-0-0" | b"o-o-o" | b"OOO" => castle(CastlingSide::QueenSide),
            [b'0'..=b'9', ..] => {
                let add =
                    |number: u32, &byte| Some(number.saturating_mul(10).saturating_add(char::from(byte).to_digit(10)?));
                Some(Self::Number { number: bare.iter().try_fold(0, add)?, for_black: marks == b"..." })
            }
            _ => Written::parse(bare).map(Self::Move),
        }
    }
}

/// A typographer's character as a typist's.
fn plain(character: char) -> Option<u8> {
    Some(match character {
        '♔'..='♟' => b"KQRBNP"[(character as usize - '♔' as usize) % 6],
        '×' => b'x',
        '–' | '—' | '‑' | '−' => b'-',
        '…' => b'.',
        '†' | '‡' | '‼' | '⁇' | '⁉' | '⁈' | '±' | '∓' | '⩲' | '⩱' | '∞' | '□' | '↑' | '→' | '⇆' => {
            b'!'
        }
        _ => u8::try_from(character).ok()?,
    })
}

/// Takes the last byte off `text`, if it has a meaning.
#[inline(always)]
fn take_last<T>(text: &mut &[u8], meaning: impl Fn(char) -> Option<T>) -> Option<T> {
    let (&last, rest) = text.split_last()?;
    meaning(last.into()).inspect(|_| *text = rest)
}

impl Written {
    /// Read from the end, where the one sure part is: the target square.
    #[inline]
    fn parse(mut text: &[u8]) -> Option<Self> {
        let one_of = |signs: &'static [u8]| move |sign| signs.contains(&(sign as u8)).then_some(sign);
        let mut promotion = None;
        if !text.last()?.is_ascii_digit() {
            match text.strip_suffix(b"e.p").or(text.strip_suffix(b"ep")) {
                Some(capture) => text = capture,
                None => {
                    take_last(&mut text, one_of(b")"));
                    promotion = Some(take_last(&mut text, Role::from_char)?);
                    take_last(&mut text, one_of(b"=/("));
                }
            }
        }
        let (to_rank, to_file) = (take_last(&mut text, Rank::from_char)?, take_last(&mut text, File::from_char)?);
        let takes = take_last(&mut text, one_of(b"x:-")).is_some_and(|sign| sign != '-');
        let (rank, file) = (take_last(&mut text, Rank::from_char), take_last(&mut text, File::from_char));
        let role = take_last(&mut text, |letter| Role::from_char(letter).filter(|_| letter.is_ascii_uppercase()));
        let to = Square::from_coords(to_file, to_rank);
        // Where nothing can promote, an `N` marks a novelty.
        let may_promote = matches!(to_rank, Rank::First | Rank::Eighth) && matches!(role, None | Some(Role::Pawn));
        let promotion = promotion.filter(|&piece| may_promote || piece != Role::Knight);
        text.is_empty().then_some(Self::Plain { role, file, rank, takes, to, promotion })
    }

    /// The one legal move that this can mean. People leave out an `x`, but one that takes nothing
    /// shows that the position is not the writer's.
    #[inline]
    pub fn to_move(self, position: &Chess) -> Option<Move> {
        let (role, file, rank, takes, to, promotion) = match self {
            Self::Castle(side) => return position.castling_moves(side).first().copied(),
            Self::Plain { role, file, rank, takes, to, promotion } => (role, file, rank, takes, to, promotion),
        };
        let played = if let (Some(file), Some(rank)) = (file, rank) {
            let played =
                UciMove::Normal { from: Square::from_coords(file, rank), to, promotion }.to_move(position).ok();
            played.filter(|played| role.is_none_or(|role| role == played.role()))?
        } else {
            let role = role.unwrap_or(Role::Pawn);
            let file = file.or((role == Role::Pawn).then_some(to.file()));
            let fits = |candidate: &&Move| {
                let starts_right = |from: Square| {
                    file.is_none_or(|file| file == from.file()) && rank.is_none_or(|rank| rank == from.rank())
                };
                candidate.from().is_some_and(starts_right) && candidate.promotion() == promotion
            };
            let candidates = position.san_candidates(role, to);
            let mut fitting = candidates.iter().filter(fits);
            *fitting.next().filter(|_| fitting.next().is_none())?
        };
        (!takes || played.is_capture()).then_some(played)
    }
}

#[cfg(test)]
mod tests {
    use shakmaty::CastlingMode;
    use shakmaty::fen::Fen;

    use super::*;

    fn read(word: &str) -> Option<String> {
        let fen: Fen = "r3k3/1P6/8/3pP3/8/2n5/8/RN2KN1R w KQq d6 0 1".parse().unwrap();
        let Word::Move(written) = Word::parse(word)? else { return None };
        let position = fen.into_position(CastlingMode::Standard).unwrap();
        written.to_move(&position).map(|played| UciMove::from_standard(played).to_string())
    }

    #[test]
    fn a_move_is_read_in_every_notation() {
        let cases = [
            ("b1c3", "Nxc3 Nc3 N:c3 Nbxc3 N1xc3 Nb1xc3 b1c3 ♘×c3 ♞xc3!? Nxc3± Nxc3N Nxc3+-"),
            ("b7a8n", "bxa8=N bxa8N ba8n bxa8(N) bxa8/N b7xa8=N b7a8n bxa8=♘"),
            ("e5d6", "exd6 exd6e.p. exd6ep e5xd6 Pexd6 ed6"),
            ("h1h8", "Rh8+ Rh8++ Rh8# Rh1-h8 Rh1–h8†"),
        ];
        for (uci, spellings) in cases {
            spellings.split(' ').for_each(|word| assert_eq!(read(word).as_deref(), Some(uci), "{word}"));
        }
    }

    #[test]
    fn nothing_is_guessed() {
        for word in "Nd2 Nxg3 Bb1c3 d6 b8 b8=K Sxc3 nxc3 N e6e7 Nc3x e6Ng3 Rxh8 N@f3 O-O-O".split(' ') {
            assert_eq!(read(word), None, "{word}");
        }
    }
}
