//! A line of a list of positions: a FEN, or an EPD record with its operations, and perhaps moves and a comment.

use shakmaty::san::San;
use shakmaty::uci::UciMove;

/// The standard's. Those of perft suites, `D1` and so on, and the numbered `c0` and `v0`, are known too.
const OPCODES: [&str; 17] =
    ["acd", "acn", "acs", "am", "bm", "cc", "ce", "dm", "eco", "id", "nic", "noop", "pm", "pv", "rc", "sm", "sv"];

pub struct Record<'a> {
    /// Or `startpos`.
    pub fen: String,
    pub moves: Vec<&'a str>,
}

impl<'a> Record<'a> {
    /// Gives the first word that has no place, if there is one.
    pub fn parse(line: &'a str) -> Result<Self, &'a str> {
        let mut clauses = clauses(line);
        let first = &mut clauses[0];
        let most_fields = if first.first() == Some(&"startpos") { 1 } else { 4 };
        let is_field = |&(place, word): &(usize, &&str)| match place < most_fields {
            true => !word.eq_ignore_ascii_case("moves"),
            false => place < 6 && word.parse::<u32>().is_ok(),
        };
        let count = first.iter().enumerate().take_while(is_field).count();
        let mut fields = Vec::from_iter(first.drain(..count));

        let (mut moves, mut counters, is_closed) = (Vec::new(), [None; 2], clauses.len() > 1);
        for (number, clause) in clauses.iter().enumerate() {
            match clause[..] {
                [] => {}
                [opcode, ..] if ["moves", "move"].contains(&&*opcode.to_ascii_lowercase()) => {
                    moves.extend(&clause[1..])
                }
                [opcode, count] if opcode.eq_ignore_ascii_case("hmvc") => counters[0] = Some(count),
                [opcode, count] if opcode.eq_ignore_ascii_case("fmvn") => counters[1] = Some(count),
                // Columns of a table, which may or may not be the counters.
                [number] if fields.len() == 4 && number.parse::<u32>().is_ok() => return Err(number),
                // An operation that has swallowed one of these lacks its `;`.
                _ if let Some(lost) = clause.iter().find(|word| ["hmvc", "fmvn"].contains(word)) => return Err(lost),
                [_, .., "moves", _] | [_, _, "moves", ..] if number == 0 => return Err("moves"),
                [opcode, ..] if clause.iter().all(|word| is_move(word) || word.ends_with('.')) => return Err(opcode),
                // After a `;` comes any program's operation, or a remark.
                [opcode, ..] if number > 0 || is_opcode(opcode) => {}
                [opcode, ..] if is_closed && opcode.starts_with(char::is_alphabetic) && !is_move(opcode) => {}
                [opcode, ..] => return Err(opcode),
            }
        }
        if fields.len() >= 4 && counters != [None; 2] {
            let [halfmoves, fullmoves] =
                [(4, "0"), (5, "1")].map(|(place, usual)| fields.get(place).copied().unwrap_or(usual));
            fields.splice(4.., [counters[0].unwrap_or(halfmoves), counters[1].unwrap_or(fullmoves)]);
        }
        Ok(Self { fen: fields.join(" "), moves })
    }
}

fn is_opcode(word: &str) -> bool {
    OPCODES.contains(&word) || word.strip_prefix(['c', 'v', 'D']).is_some_and(|number| number.parse::<u8>().is_ok())
}

fn is_move(word: &str) -> bool {
    word.parse::<UciMove>().is_ok() || word.trim_end_matches(['+', '#', '!', '?']).parse::<San>().is_ok()
}

/// The words between semicolons, up to a comment. A quoted string is one word. Never empty.
fn clauses(line: &str) -> Vec<Vec<&str>> {
    let (mut clauses, mut words, mut rest) = (Vec::new(), Vec::new(), line.trim_start());
    while !rest.is_empty() && !["#", "//", "%"].iter().any(|comment| rest.starts_with(comment)) {
        if rest.starts_with('{') {
            rest = rest.split_once('}').map_or("", |(_, after)| after.trim_start());
            continue;
        }
        let length = match rest.strip_prefix('"') {
            Some(string) => string.find('"').map(|end| end + 2),
            None => rest.find(|end: char| end.is_whitespace() || end == ';'),
        };
        let (word, after) = rest.split_at(length.unwrap_or(rest.len()).max(1));
        if word == ";" {
            clauses.push(std::mem::take(&mut words));
        } else {
            words.push(word);
        }
        rest = after.trim_start();
    }
    clauses.push(words);
    clauses
}
