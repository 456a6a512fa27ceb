//! Reading a game that the standard's rules refuse. A reading is taken only if the whole game then replays
//! legally, and no other reading gives other moves.

use std::collections::BTreeSet;

use shakmaty::{Move, Outcome, Position, Role, Square};

use super::alphabet::Alphabet;
use super::draft::{Draft, Ply};
use super::movetext::MainLine;
use super::notation::{Word, Written};
use super::tags::Tags;
use crate::Repair;
use crate::game::mover_at;

/// Where arbiters put the kings, to tell a sensor board the result.
const CENTRE: [Square; 4] = [Square::D4, Square::E4, Square::D5, Square::E5];

/// `None` if there is no such reading, or if it needs no repair.
pub fn mend(movetext: &str, tags: &Tags) -> Option<(MainLine, BTreeSet<Repair>)> {
    let mut draft = Draft::of(movetext)?;
    if draft.result.is_none() && is_whole_by_its_tag(&draft, movetext, tags) {
        draft.result = Some(Outcome::Unknown);
        draft.repairs.insert(Repair::Result);
    }
    let alphabets = match draft.plies.iter().filter(|ply| Word::parse(ply.word).is_none()).count() {
        0 => vec![Alphabet::Standard],
        // Among English letters, one odd one is a slip of the finger, and a guess at it may well be legal.
        1 if draft.plies.iter().any(|ply| ply.word.contains(['Q', 'R', 'B', 'N'])) => return None,
        _ => {
            draft.repairs.insert(Repair::PieceLetters);
            Alphabet::all_but_standard().collect()
        }
    };
    let mut readings = alphabets.into_iter().filter_map(|alphabet| replay(&draft, alphabet, tags));
    let line = readings.next().filter(|line| readings.all(|other| other.moves == line.moves))?;
    draft.repairs.extend((line.moves.len() < draft.plies.len()).then_some(Repair::LastMove));
    (!draft.repairs.is_empty()).then_some((line, draft.repairs))
}

/// A file that was cut off seldom stops at the end of a line, and one that does has cut no move in two.
fn is_whole_by_its_tag(draft: &Draft, movetext: &str, tags: &Tags) -> bool {
    let ends_a_line = movetext[movetext.trim_end().len()..].contains('\n');
    let lacks_plies = draft.is_numbered || tags.ply_count().is_some_and(|plies| plies > draft.plies.len());
    tags.result().is_some() && ends_a_line && !lacks_plies
}

fn replay(draft: &Draft, alphabet: Alphabet, tags: &Tags) -> Option<MainLine> {
    let mut line = MainLine::default();
    for (number, ply) in draft.plies.iter().enumerate() {
        match the_one_move(ply, alphabet, &line) {
            Some(played) => line.play(played).ok()?,
            None if draft.result.is_some() && is_no_part_of_game(&draft.plies[number..], alphabet, &line, tags) => {
                break;
            }
            None => return None,
        }
        ply.comments.iter().try_for_each(|comment| line.read_comment(comment)).ok()?;
    }
    draft.result.into_iter().for_each(|outcome| line.end(outcome));
    Some(line)
}

fn the_one_move(ply: &Ply, alphabet: Alphabet, line: &MainLine) -> Option<Move> {
    let mut legal = alphabet.readings(ply.word).into_iter().filter_map(|word| match Word::parse(&word)? {
        Word::Move(written) => written.to_move(&line.position),
        _ => None,
    });
    legal.next().filter(|&first| legal.all(|other| other == first))
}

/// Whether the last one or two plies are passes, or kings being put in the centre.
fn is_no_part_of_game(last: &[Ply], alphabet: Alphabet, line: &MainLine, tags: &Tags) -> bool {
    let kings_target = |ply: &Ply| {
        alphabet.readings(ply.word).iter().find_map(|word| match Word::parse(word)? {
            Word::Move(Written::Plain { role: Some(Role::King), to, .. }) => CENTRE.contains(&to).then_some(to),
            _ => None,
        })
    };
    let is_pass = |ply: &Ply| Word::parse(ply.word) == Some(Word::NullMove);
    // A real move may be illegal through an earlier misprint, so something else must show that it is none.
    let is_signal = |to: Square| {
        tags.is_from_sensor_board()
            || line.is_last_move_timed() && last[0].comments.is_empty()
            || was_never_near(line, to)
    };
    last.len() <= 2
        && last.iter().all(|ply| is_pass(ply) || kings_target(ply).is_some())
        && kings_target(&last[0]).is_none_or(is_signal)
}

/// Whether the mover's king has always been over two steps from `target`.
fn was_never_near(line: &MainLine, target: Square) -> bool {
    let (side, moves) = (line.position.turn(), line.moves.iter().enumerate());
    let kings_moves = moves.filter(|&(ply, played)| mover_at(ply) == side && played.role() == Role::King);
    let mut squares = kings_moves.filter_map(|(_, played)| played.from()).chain(line.position.board().king_of(side));
    squares.all(|square| square.distance(target) > 2)
}
