//! Lines of a list of positions, as people and programs write them.

use playlike_chess::Line;

const ENDING: &str = "8/8/4k3/8/8/4K3/4P3/8 w - -";

fn read(rest: &str) -> Result<String, String> {
    let line = Line::read(&format!("{ENDING}{rest}")).map_err(|error| error.to_string())?;
    Ok(line.fen().replace(ENDING, ""))
}

#[test]
fn counters_come_from_the_fen_or_from_epds_operations() {
    let cases = [
        (" 0 1", "| 0 1;| bm Kd4| bm Kd4; id \"a; hmvc 9\"| # mine| ;D1 20 ;D2 400| c1 \"x\";| Anything goes;"),
        (" 7 40", " 7 40| 7 40 // mine| 7 40; a remark| HMVC 7; fmvn 40| bm Kd4; fmvn 40; hmvc 7;| 7 40 bm Kd4;"),
    ];
    for (counters, endings) in cases {
        endings.split('|').for_each(|ending| assert_eq!(read(ending).as_deref(), Ok(counters), "{ending}"));
    }
}

#[test]
fn moves_are_played_in_either_notation_whatever_follows() {
    for moves in
        ["e3d4 e6d6", "e3d4 e6d6;", "Kd4 Kd6 # mine", "Kd4 {good} Kd6", "1. Kd4! Kd6; id \"a\";", "1.Kd4 1...E6D6"]
    {
        assert_eq!(read(&format!(" 0 1 moves {moves}")).unwrap(), "8/8/3k4/8/3K4/8/4P3/8 w - - 2 2", "{moves}");
    }
    let castled = Line::read("startpos moves e4 e5 Nf3 Nf6 Bc4 Bc5 0-0 O-O;").unwrap();
    assert!(castled.fen().starts_with("rnbq1rk1/") && castled.fen().ends_with("RNBQ1RK1 w - - 6 5"));
}

#[test]
fn nothing_that_may_be_a_move_is_passed_over() {
    for rest in [
        " 0 1 e3d4",
        " 0 1 e3d4 e6d6;",
        " Kd4 Kd6;",
        " moves Kd4; Kd6",
        " 0 1 mvoes e3d4",
        " bm Kd4 hmvc 7;",
        " moves Ke5",
    ] {
        assert!(read(rest).is_err(), "{rest}");
    }
}
