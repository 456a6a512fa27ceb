//! Whatever stands between two sound games, both are read, and line ends make no difference.
#![cfg_attr(fuzzing, no_main)]

use libfuzzer_sys::fuzz_target;
use playlike_chess::Rating;
use playlike_data::Selection;
use playlike_data::pgn::parse_games;

const GAME: &str = "[Event \"Club\"]\n[White \"Ann\"]\n[Black \"Bob\"]\n\n\
                    1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5 1-0\n\n";

fuzz_target!(|bytes: &[u8]| {
    let rules = Selection { assume_rating: Some(Rating(1500)), ..Selection::default() }.rules();
    let read = |text: &str| parse_games(text, &rules).unwrap();
    let middle = String::from_utf8_lossy(bytes).replace('\r', "");

    let alone = read(&middle);
    let lines = 1..=middle.split('\n').count() as u64;
    assert!(alone.iter().all(|game| game.as_ref().err().is_none_or(|(_, line)| lines.contains(line))));
    assert_eq!(read(&middle.replace('\n', "\r\n")), alone);

    // Whole tags that no moves follow may well be the next game's, and the result rules that out.
    let (sound, all) = (read(GAME), read(&format!("{GAME}{middle}\n*\n\n{GAME}")));
    assert_eq!([all.first(), all.last()], [sound.first(); 2]);
    assert!(all.len() >= 2);
});

#[cfg(not(fuzzing))]
fn main() {}
