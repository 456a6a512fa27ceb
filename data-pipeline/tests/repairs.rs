//! Harmless slips are repaired, and no repair ever makes up a move.

use playlike_chess::Clock;
use playlike_core::seed::Seed;
use playlike_data::pgn::parse_games;
use playlike_data::{Game, Rules, SkipCause, Speed};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shakmaty::san::{San, SanPlus};
use shakmaty::{Chess, Move, Position};

const TAGS: &str = "[White \"Ann\"]\n[Black \"Bob\"]\n[WhiteElo \"1500\"]\n[BlackElo \"1600\"]\n[Result \"1-0\"]\n";
const MOVES: &str = "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5 7. Bb3 d6 1-0\n";

fn read(tags: &str, moves: &str) -> Result<Game, SkipCause> {
    let mut games = parse_games(&format!("{TAGS}{tags}\n\n{moves}"), &Rules::default()).unwrap();
    assert_eq!(games.len(), 1, "{moves}");
    games.remove(0).map_err(|(cause, _)| cause)
}

fn changed(from: &str, to: &str) -> String {
    assert!(MOVES.contains(from), "{from}");
    MOVES.replacen(from, to, 1)
}

fn with_letters(letters: [&str; 3]) -> String {
    let piece = |character| "NBR".find(character).map_or(String::from(character), |place| letters[place].into());
    MOVES.chars().map(piece).collect()
}

#[test]
fn each_harmless_slip_gives_the_clean_game() {
    let endings = "1 - 0|1:0|1—0|1.0-0.0|{1-0}|(1-0)|{ Black resigns }|Black resigns|resigns 1-0|8. Z0 1-0|8. -- -- 1-0|\
                   8. Ke4 1-0|8. Ke4 Kd5 1-0|";
    let slips = [
        ("d6 1-0", "d61-0"),
        ("5. ", "\n2. "),
        ("7. ", "\n2. "),
        ("5. ", "55. "),
        ("3. Bb5", "3. Bb5 (3. Bc4) 2..."),
        ("3. Bb5", "3. Bb5 (3. Bc4))"),
        ("3. Bb5", "3. Bb5 { good }}"),
        ("3. Bb5", "3. Bb5 {Engine: 3. d4 {+0.3} exd4 }"),
    ];
    let languages =
        [["S", "L", "T"], ["C", "F", "T"], ["C", "A", "T"], ["P", "L", "T"], ["К", "С", "Л"], ["n", "b", "r"]];
    let texts = (endings.split('|').map(|ending| changed("1-0", ending)))
        .chain(slips.map(|(from, to)| changed(from, to)))
        .chain(languages.map(with_letters))
        .chain([
            MOVES.replace(". ", ") "),
            MOVES.to_uppercase(),
            with_letters(["S", "L", "T"]).replace("1-0", "1 - 0"),
        ]);
    let clean = read("", MOVES).unwrap();
    texts.for_each(|text| assert_eq!(read("", &text).as_ref(), Ok(&clean), "{text}"));
}

#[test]
fn a_slip_that_may_hide_a_lost_move_costs_the_game() {
    let slips = [
        ("2. Nf3", "2. Sf3", SkipCause::UnknownToken),
        ("7. Bb3", "8. Bb3", SkipCause::MoveNumber),
        ("7. Bb3", "7. 3.", SkipCause::MoveNumber),
        ("d6 1-0", "d6 ) 1-0", SkipCause::UnknownToken),
        ("d6 1-0", "d6 8. Qh8 1-0", SkipCause::IllegalMove),
        ("Re1 b5", "Re1 --", SkipCause::NullMove),
        ("d6 1-0\n", "d6", SkipCause::CutShort),
        ("d6 1-0", "d6 8.", SkipCause::CutShort),
        ("Be7", "Be7 Black resigns", SkipCause::UnknownToken),
    ];
    for (from, to, cause) in slips {
        assert_eq!(read("", &changed(from, to)).err(), Some(cause), "{to}");
    }
    assert_eq!(read("[PlyCount \"40\"]", &changed(" 1-0", "")).err(), Some(SkipCause::CutShort));
    // `S` is a knight in German and a bishop in Czech, and here either can go to both squares.
    let either = "1. e3 a6 2. Se2 a5 3. a3 a4 4. h3 b6 5. h4 b5 6. Dd1 1-0";
    assert!(read("", &either.replace("Dd1", "g3 c6 7. Sg1")).is_ok());
    assert!(read("", "1. e3 a6 2. Se2 a5 3. a3 a4 4. h3 e6 5. h4 Se7 6. g3 1-0").is_err());
}

#[test]
fn clocks_and_speeds_are_read_as_they_were_meant() {
    let timed = |time: fn(usize) -> String| {
        let words = MOVES.split(' ').filter(|word| word.starts_with(char::is_alphabetic));
        String::from_iter(words.enumerate().map(|(ply, word)| format!("{word} {{{}}} ", time(ply / 2 + 1)))) + "1-0"
    };
    type Case = (&'static str, fn(usize) -> String, Option<Speed>, Option<u32>);
    // With White's clock after move 7.
    let cases: [Case; 11] = [
        ("300+2", |_| "[%emt 0:00:12]".into(), Some(Speed::Blitz), Some(230)),
        ("300", |_| "[%timestamp 100]".into(), Some(Speed::Blitz), Some(230)),
        ("300", |_| "0:00:10".into(), Some(Speed::Blitz), Some(230)),
        ("300", |number| format!("4:{:02}", 60 - 5 * number), Some(Speed::Blitz), Some(265)),
        ("5400+30", |number| format!("[%clk 1:{:02}]", 30 - number), Some(Speed::Classical), Some(4980)),
        ("90+30", |number| format!("[%clk 1:{:02}]", 30 - number), Some(Speed::Classical), Some(4980)),
        ("120+1", |number| format!("[%clk 1:{:02}]", 60 - number), Some(Speed::Bullet), Some(113)),
        ("60", |number| format!("[%clk 0:{:02}:00]", 60 - number), Some(Speed::Classical), Some(3180)),
        ("60", |number| format!("[%clk 0:00:{:02}]", 60 - number), Some(Speed::Bullet), Some(53)),
        ("?", |_| "[%emt 0:00:12]".into(), None, None),
        ("300", |_| "[%emt 0:01:00]".into(), Some(Speed::Blitz), None),
    ];
    for (control, time, speed, seconds) in cases {
        let game = read(&format!("[TimeControl \"{control}\"]"), &timed(time)).unwrap();
        assert_eq!((game.speed, game.clock(12)), (speed, seconds.map(|it| Clock(1000 * it))), "{control} {}", time(1));
    }
}

#[test]
fn bots_and_variants_are_told_from_people_and_chess() {
    let outcome = |tags: &str| {
        let text = format!("{tags}\n[WhiteElo \"1500\"]\n[BlackElo \"1600\"]\n\n{MOVES}");
        parse_games(&text, &Rules::default()).unwrap().remove(0).err().map(|(cause, _)| cause)
    };
    let cases = [
        (Some(SkipCause::Bot), r#"[Event "vs Computer"]|[Black "Stockfish 16"]|[White "lichess AI level 8"]"#),
        (Some(SkipCause::Bot), r#"[BlackType "computer"]|[Black "Komodo Dragon 3"]|[Black "Stockfish dev-20240101"]"#),
        (Some(SkipCause::Bot), r#"[White "BOT maia1"]|[White "GriffyJr(C)"]|[Site "Chess.com"][White "Komodo15"]"#),
        (Some(SkipCause::Bot), r#"[Link "https://www.chess.com/game/computer/7"]|[Site "Chess.com"][White "Ada-BOT"]"#),
        (
            Some(SkipCause::Variant),
            r#"[Event "FICS unrated wild/fr game"]|[Event "ICC w17 3 0"]|[Event "Live Chess - Crazyhouse"]"#,
        ),
        (None, r#"[White "stockfish99"]|[White "Fritz, Alexander"]|[Site "lichess.org"][Black "not-a-BOT"]"#),
        (
            None,
            r#"[Event "Wild Card Open - Round 2"]|[Event "Losers bracket"]|[Event "Rated Atomic club game"][Variant "Standard"]"#,
        ),
    ];
    for (cause, all) in cases {
        all.split('|').for_each(|tags| assert_eq!(outcome(tags), cause, "{tags}"));
    }
}

/// A random game's moves, and its tokens: with some variations and comments, and one slip of each harmless kind.
fn slipshod_game(rng: &mut ChaCha8Rng) -> (Vec<Move>, Vec<String>) {
    let (mut position, mut moves, mut tokens) = (Chess::default(), Vec::new(), Vec::<String>::new());
    let (is_german, bracket, renumbers) = (rng.random_ratio(1, 4), *[".", ".", ")"].choose(rng).unwrap(), rng.random());
    let spell = |position: &Chess, played| {
        let san = SanPlus::from_move(position.clone(), played).to_string();
        if is_german { san.replace('Q', "D").replace('R', "T").replace('B', "L").replace('N', "S") } else { san }
    };
    for ply in 0..rng.random_range(12..50) {
        let legal = position.legal_moves();
        let Some(&played) = legal.choose(rng) else { break };
        let number = ply / 2 + 1;
        if ply % 2 == 0 {
            tokens.push(format!("{}{bracket}", if renumbers && ply % 16 == 0 { ply / 16 + 1 } else { number }));
        }
        tokens.push(spell(&position, played));
        let other = [format!("{number}{}", [".", "..."][ply % 2]), spell(&position, *legal.choose(rng).unwrap())];
        let asides: &[&str] = match rng.random_range(0..20) {
            0 => &["(", &other[0], &other[1], ")"],
            1 => &["{", "or", &other[1], "}"],
            2 => &["{", &other[1], "{", "+0.3", "}", "}"],
            _ => &[],
        };
        tokens.extend(asides.iter().map(|&token| token.into()));
        position.play_unchecked(played);
        moves.push(played);
    }
    tokens.extend(["1-0", "1 - 0", "{1-0}", "resigns", ""].choose(rng).unwrap().split_whitespace().map(String::from));
    (moves, tokens)
}

fn damaged(token: &str, rng: &mut ChaCha8Rng) -> String {
    let (mut characters, junk) =
        (Vec::from_iter(token.chars()), Vec::from_iter("abcdefghx12345678 09KQRBNSDLTn.-=+(){}$*".chars()));
    let (at, other) = (rng.random_range(0..characters.len()), *junk.choose(rng).unwrap());
    match rng.random_range(0..6) {
        0 => characters.clear(),
        1 => characters.truncate(at),
        2 => drop(characters.remove(at)),
        3 => characters.insert(at, other),
        4 => characters[at] = other,
        _ => return (*["--", "Ke4", "0-0", "1-0", "7", "7.", "Sf3", ")", "}", "mate"].choose(rng).unwrap()).into(),
    }
    String::from_iter(characters)
}

/// Whether the main line's words, taken by shakmaty alone, are `moves`. Then the damage has written another
/// legal game, which no reader could know. At most the last two words are no part of it.
fn is_written_out(tokens: &[String], moves: &[Move]) -> bool {
    let text = tokens.join(" ").replace('D', "Q").replace('T', "R").replace('L', "B").replace('S', "N");
    let (mut depth, mut position, mut rest) = (0, Chess::default(), moves);
    for word in text.replace('(', " ( ").replace('{', " { ").replace('}', " } ").split_whitespace() {
        depth += i32::from(matches!(word, "(" | "{")) - i32::from(matches!(word, ")" | "}"));
        let Some((&next, later)) = rest.split_first().filter(|_| depth == 0) else { continue };
        let letters =
            |text: &str| text.replace('0', "O").replace(|mark: char| !mark.is_alphanumeric() || mark == 'x', "");
        let (word, own) = (letters(word), letters(&San::from_move(&position, next).to_string()));
        if word.contains(&next.to().to_string()) || word == own {
            position.play_unchecked(next);
            rest = later;
        }
    }
    depth == 0 && rest.is_empty()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_repair_yields_moves_that_the_true_game_does_not_begin_with(seed: u64) {
        let rng = &mut Seed(seed).rng();
        let (moves, tokens) = slipshod_game(rng);
        let games_in = |tokens: &[String]| parse_games(&format!("{TAGS}\n{}\n", tokens.join(" ")), &Rules::default()).unwrap();
        for place in 0..tokens.len() {
            for replacement in [String::new(), damaged(&tokens[place], rng), damaged(&tokens[place], rng)] {
                let mut tokens = tokens.clone();
                tokens[place] = replacement;
                for game in games_in(&tokens).into_iter().flatten().filter(|game| !moves.starts_with(&game.moves)) {
                    prop_assert!(is_written_out(&tokens, &game.moves), "{place}: {}", tokens.join(" "));
                }
            }
        }
    }
}
