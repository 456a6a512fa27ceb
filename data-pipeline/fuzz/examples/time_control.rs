//! The sites agree on whether a time control is readable, and on its speed to within their limits.
#![cfg_attr(fuzzing, no_main)]

use libfuzzer_sys::fuzz_target;
use playlike_data::pgn::parse_speed;
use playlike_data::{Site, Speed};

fuzz_target!(|text: &str| {
    use Speed::*;
    let lichess = parse_speed(text, Site::Lichess);
    // Elsewhere the numbers may be minutes.
    assert!(parse_speed(text, Site::Other).is_none_or(|speed| lichess.is_some_and(|lichess| speed >= lichess)));
    assert_eq!(parse_speed(&format!(" {} ", text.to_ascii_uppercase()), Site::Lichess), lichess);
    assert!(matches!(
        (lichess, parse_speed(text, Site::ChessCom)),
        (None, None)
            | (Some(Ultrabullet | Bullet), Some(Bullet))
            | (Some(Blitz | Rapid), Some(Blitz))
            | (Some(Rapid | Classical | Correspondence), Some(Rapid))
            | (Some(Correspondence), Some(Correspondence))
    ));
    assert!(lichess.is_none() || text.contains(|character: char| character.is_ascii_digit() || character == '-'));
});

#[cfg(not(fuzzing))]
fn main() {}
