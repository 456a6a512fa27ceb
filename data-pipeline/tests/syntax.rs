//! What counts as a game, what counts as a fault, and that a fault costs one game only.

use playlike_chess::Rating;
use playlike_data::Selection;
use playlike_data::SkipCause::{self, *};
use playlike_data::pgn::parse_games;

const TAGS: &str = "[Event \"Club\"]\n[White \"Ann\"]\n[Black \"Bob\"]\n[WhiteElo \"1500\"]\n[BlackElo \"1600\"]\n\n";
const MOVES: &str = "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5 1-0";

/// Each game's plies, or its cause.
fn outcomes(text: &str, selection: &Selection) -> Vec<Result<usize, SkipCause>> {
    let games = parse_games(text, &selection.rules()).unwrap().into_iter();
    games.map(|game| game.map(|game| game.moves.len()).map_err(|(cause, _)| cause)).collect()
}

/// The outcomes of `middle`, which must not harm the sound games on either side.
#[track_caller]
fn between_sound_games(middle: &str) -> Vec<Result<usize, SkipCause>> {
    let all = outcomes(&format!("{TAGS}{MOVES}\n\n{middle}{TAGS}{MOVES}\n"), &Selection::default());
    let [Ok(12), middle_outcomes @ .., Ok(12)] = &all[..] else { panic!("{all:?} for {middle:.200}") };
    middle_outcomes.into()
}

fn changed(from: &str, to: &str) -> String {
    let game = format!("{TAGS}{MOVES}\n\n");
    assert!(game.contains(from), "{from}");
    game.replacen(from, to, 1)
}

#[test]
fn odd_but_sound_games_are_read_whole() {
    let changes = [
        ("3. Bb5", "{ as in\n\n[Event \"Other\"]\n[White \"X\"]\n\n1. d4 d5 0-1\n} 3. Bb5"),
        ("3. Bb5", "{ a { is no syntax here; nor is ( or 1-0 } 3. Bb5"),
        ("3. Bb5", "; neither { nor [Event \"x\"] nor 1-0\n3. Bb5"),
        ("3. Bb5", "\n% 3. Bc4 {\n3. Bb5"),
        ("3. Bb5", "3. Bb5 (3. Bc4 1-0) (3. d4 (3. c3 -- *) { ) })"),
        ("1. e4", "1. e4 (\n\n1. d4)\n\n1..."),
        ("1. e4", "{ Notes }\n\n1. e4"),
        ("1-0", "1-0 { White won } 1-0\nPlayed in the rain.\n\n2. Round"),
        ("[Black", "{ a comment }\n[Round \"1\"]\n[Round \"1\"]\n\n[Black"),
        ("1-0", ""),
        ("1-0", "1-0.</pre>\n6. Re1 was the best.\n\n[Black resigns]"),
        ("3. Bb5", "3. Bb5 )"),
        ("3. Bb5", "{ nested { comments } end } 3. Bb5"),
        ("Re1", "Re1N [#]\n[#]\n"),
        ("\"]\n\n", "\"]\n[White \"Ann\"]\n\n[Black \"Bob\"]\n\n"),
    ];
    for (from, to) in changes {
        let game = changed(from, to).replace("[BlackElo", "[PlyCount \"12\"]\n[BlackElo");
        assert_eq!(between_sound_games(&game), [Ok(12)], "{to}");
    }
}

#[test]
fn each_fault_has_its_cause_and_costs_one_game() {
    let changes = [
        ("3. Bb5 a6", "{ 3. Bb5 a6 { note }", UnclosedComment),
        ("b5 1-0", "{ [%clk 0:01:00] 6... b5 { [%clk 0:01:00] } 1-0", UnclosedComment),
        ("3. Bb5", "3. Bb5 {", UnclosedComment),
        ("3. Bb5", "3. Bb5 (", UnclosedVariation),
        ("6. Re1 b5", "% 6. Re1 b5\n", UnknownToken),
        ("2. Nf3", "2. N f3", UnknownToken),
        ("2. Nf3 Nc6 ", "", MoveNumber),
        ("6. Re1 b5", "6. 6... b4", MoveNumber),
        ("Re1 b5", "Re1 * b5", AfterResult),
        ("Re1 b5", "Re1* see note b5", AfterResult),
        ("Re1 b5", "Re1 { oops b5 $1 { fine }", UnclosedComment),
        ("6. Re1", "\n[Better was 6. d3]\n6. Re1", UnknownToken),
        ("Re1", "Rxe1", IllegalMove),
        ("Re1", "Re1 { [%clk soon] }", BadClock),
        ("\"Ann\"]", "\"Ann", BadTag),
        ("[Black \"", "[WhiteElo \"900\"]\n[Black \"", BadTag),
        ("[Black \"", "[BlackType \"program\"]\n[Black \"", Bot),
        (MOVES, "Forfeit 1-0", UnknownToken),
        (MOVES, "*", NoMoves),
        (" 1-0", "", CutShort),
    ];
    for (from, to, cause) in changes {
        assert_eq!(between_sound_games(&changed(from, to)), [Err(cause)], "{to}");
    }
}

#[test]
fn two_stray_braces_do_not_hide_a_game_between_them() {
    let games = changed("1-0", "{ oops 1-0") + &changed("1-0", "good } 1-0");
    assert_eq!(between_sound_games(&games), [Err(UnclosedComment), Err(UnknownToken)]);
}

#[test]
fn a_game_cut_at_any_byte_is_never_kept_and_costs_no_other() {
    let game = changed("Be7", "Be7 { [%clk 0:02:59] } (5... Nxe4 6. d4)");
    for length in 1..game.trim_end().len() {
        for joint in ["", "\n", "\n\n"] {
            let outcomes = between_sound_games(&format!("{}{joint}", &game[..length]));
            assert!(matches!(outcomes[..], [] | [Err(CutShort | NoMoves)]), "{outcomes:?} for {:?}", &game[..length]);
        }
    }
}

#[test]
fn games_without_tags_are_counted_and_can_be_used() {
    let bare = "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7 Re1";
    let unterminated = MOVES.replace(" 1-0", "");
    let text = format!("My games\n{bare} *\n{bare} *\n{MOVES} {MOVES}\n{TAGS}{MOVES}\n\n{unterminated}\n\n{MOVES}");
    let none = Err(NoRating);
    assert_eq!(outcomes(&text, &Selection::default()), [none, none, none, none, Ok(12), none, none]);
    let assuming = Selection { assume_rating: Some(Rating(1500)), ..Selection::default() };
    assert_eq!(outcomes(&text, &assuming), [Ok(11), Ok(11), Ok(12), Ok(12), Ok(12), Err(CutShort), Ok(12)]);
    assert_eq!(outcomes(&text, &Selection { keep_unterminated: true, ..assuming })[5], Ok(12));
}

#[test]
fn up_to_each_limit_a_game_is_read_and_past_it_skipped() {
    let comment = |bytes: usize| format!("{{{}}}", "x".repeat(bytes - 2));
    let nested = |depth| format!("{}{}", "(".repeat(depth), ")".repeat(depth));
    let shuffling = |rounds| "Nc3 Nb8 Nb1 Nc6 ".repeat(rounds);
    type OfSize<'a> = &'a dyn Fn(usize) -> String;
    let limits: [(OfSize, usize, usize); 6] = [
        (&|bytes| changed("1-0", &(comment(bytes) + "1-0")), 1 << 20, 12),
        (&|more| changed("1-0", &(comment(1_000_000).repeat(more + 1) + "1-0")), 3, 12),
        (&|depth| changed("1-0", &(nested(depth) + "1-0")), 1000, 12),
        (&|rounds| changed("1-0", &(shuffling(rounds) + "1-0")), 4997, 20_000),
        (&|bytes| changed("Club", &"x".repeat(bytes - 10)), 1 + (64 << 10), 12),
        (&|characters| changed("Ann", &"é".repeat(characters)), 255, 12),
    ];
    for (game, most, plies) in limits {
        assert_eq!(between_sound_games(&game(most)), [Ok(plies)], "{most}");
        assert_eq!(between_sound_games(&game(most + 1)), [Err(TooLong)], "{most}");
    }
    for (from, before, after) in [("1-0", "{", "} 1-0"), ("1-0", "{", ""), ("1-0", "", ""), ("Ann", "", "")] {
        let huge = format!("{before}{}{after}", "x".repeat(12 << 20));
        assert_eq!(between_sound_games(&changed(from, &huge)), [Err(TooLong)], "{from} {before}");
    }
    assert_eq!(between_sound_games(&"prose\n".repeat(2 << 20)), []);
}

#[test]
fn a_line_may_hold_any_number_of_games() {
    let line = format!("{TAGS}{MOVES} ").replace('\n', " ").repeat(50_000);
    assert!(line.len() > 6 << 20 && outcomes(&line, &Selection::default()) == [Ok(12); 50_000]);
}
