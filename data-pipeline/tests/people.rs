//! One person under several spellings, two people under one, and one game in several exports.

use std::fs;
use std::path::PathBuf;

use playlike_core::progress::Silent;
use playlike_data::players::Roster;
use playlike_data::{DataError, Games, Overview, Preparation, Selection, SkipCause};
use tempfile::{TempDir, tempdir};

const MOVES: &str = "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5 1-0";

fn game(white: &str, black: &str, tags: &str) -> String {
    format!("[White \"{white}\"]\n[Black \"{black}\"]\n[WhiteElo \"1500\"]\n[BlackElo \"1600\"]\n{tags}\n\n{MOVES}\n\n")
}

/// A game for each name and FIDE id, against a guest of its own.
fn games_of(sides: &[(&str, u32)]) -> String {
    let game = |(number, (name, id)): (usize, &(&str, u32))| {
        game(name, &format!("guest{number}"), &format!("[WhiteFideId \"{id}\"]"))
    };
    sides.iter().enumerate().map(game).collect()
}

/// As PGN, and as the dataset that it makes, to which each part is appended in turn.
fn both_ways(parts: &[&str]) -> ([Games; 2], TempDir) {
    let (folder, open) = (tempdir().unwrap(), |paths: &[PathBuf]| Games::open(paths, &Selection::default()).unwrap());
    let files = Vec::from_iter((0..parts.len()).map(|number| folder.path().join(format!("{number}.pgn"))));
    for (file, text) in files.iter().zip(parts) {
        fs::write(file, text).unwrap();
        let appending = Preparation { append: true, ..Preparation::default() };
        appending.run(&open(std::slice::from_ref(file)), &folder.path().join("dataset"), &Silent).unwrap();
    }
    ([open(&files), open(&[folder.path().join("dataset")])], folder)
}

fn count(games: &Games, names: &[&str]) -> Result<usize, DataError> {
    Ok(games.history(&Vec::from_iter(names.iter().map(|&name| name.into())), &Silent)?.games().count())
}

#[test]
fn spellings_are_merged_whichever_game_shows_that_they_belong_together() {
    let first = games_of(&[("Edith Harlow", 0), ("Harlow,E.", 990001), ("Harlow, Edith", 0)]);
    let later = games_of(&[("harlow ,  EDITH", 990001), ("Edith Harlow", 990001)]).replace("guest", "visitor");
    let (both, _folder) = both_ways(&[&first, &later]);
    for games in &both {
        for names in [&["Harlow, Edith"][..], &["harlow,edith"], &["Harlow, E"], &["Edith Harlow", "Harlow,E."], &[]] {
            assert_eq!(count(games, names).unwrap(), 5, "{names:?}");
        }
        let overview = Overview::of(games, 1, &Silent).unwrap();
        assert_eq!(
            (overview.players, &*overview.top_players[0].name, overview.top_players[0].games),
            (6, "Edith Harlow", 5)
        );
        assert_eq!(
            overview.summary.merged_spellings(),
            [["Edith Harlow", "Harlow,E.", "Harlow, Edith", "harlow ,  EDITH"]]
        );
    }
    let [_, Games::Dataset(dataset)] = &both else { panic!("the second is a dataset") };
    let held_out = Roster::with_spellings(&["Harlow, Edith".into()], [dataset]);
    assert!(both[1].collect(&Silent, &|game| !held_out.plays_in(game)).unwrap().is_empty());
}

#[test]
fn nobody_is_merged_on_a_guess() {
    let sides =
        [("Wang, Yu", 8600001), ("Wang,Yu", 8600002), ("Yu Wang", 0), ("Wang, Y", 0), ("Müller", 0), ("Muller", 0)];
    let placeholders = [("Ames, A", 99999999), ("Bose, B", 99999999)];
    let (both, _folder) = both_ways(&[&games_of(&[&sides[..], &placeholders].concat())]);
    for games in &both {
        sides.iter().chain(&placeholders).for_each(|(name, _)| assert_eq!(count(games, &[name]).unwrap(), 1, "{name}"));
        assert_eq!(count(games, &["Müller", "Muller"]).unwrap(), 2);
        assert!(matches!(count(games, &[]), Err(DataError::WhichPlayer { .. })));
    }
}

#[test]
fn names_that_do_not_decode_are_never_one_player() {
    let (both, _folder) = both_ways(&[&games_of(&[("M\u{fffd}ller", 0), ("M\u{fffd}ller", 0)])]);
    for games in &both {
        let overview = Overview::of(games, 1, &Silent).unwrap();
        assert!(overview.players == 4 && overview.summary.notes()[0].contains("`--encoding"));
        for name in ["Müller", "M\u{fffd}ller"] {
            assert!(count(games, &[name]).unwrap_err().to_string().contains("`--encoding"));
        }
    }
}

#[test]
fn a_game_is_kept_once_however_it_was_exported_and_a_rematch_twice() {
    let original = game("Harlow, Edith", "Okafor, Ben", "[UTCDate \"2024.03.04\"]\n[UTCTime \"23:55:11\"]");
    let cases = [
        ("Harlow, Edith", "[Date \"2024.03.04\"]", 1),
        ("Harlow, Edith", "[Date \"2024.03.05\"]\n[EndTime \"0:04:11 GMT+0000\"]", 1),
        ("Harlow,E", "[Date \"2024.??.??\"]", 1),
        ("Edith Harlow", "", 1),
        ("Harlow, Edith", "[UTCDate \"2024.03.04\"]\n[UTCTime \"23:59:00\"]", 0),
        ("Harlow, Edith", "[Date \"2024.03.09\"]", 0),
        ("Harlow, Frank", "[Date \"2024.03.04\"]", 0),
    ];
    for (name, tags, duplicates) in cases {
        let other = game(name, "Okafor, Ben", tags);
        for parts in [[&*original, &other], [&other, &original]] {
            for games in &both_ways(&parts).0 {
                let skipped = Overview::of(games, 0, &Silent).unwrap().summary.skipped;
                assert_eq!(skipped.get(&SkipCause::Duplicate).copied().unwrap_or(0), duplicates, "{name} {tags}");
            }
        }
    }
}

#[test]
fn a_long_game_is_known_by_any_word_of_each_name_and_in_any_time_zone() {
    let rest =
        "7. Bb3 d6 8. c3 O-O 9. h3 Nb8 10. d4 Nbd7 11. c4 c6 12. cxb5 axb5 13. Nc3 Bb7 14. Bg5 b4 15. Nb1 h6 1-0";
    let long = |name, time| game(name, "Okafor, Ben", &format!("[Date \"2024.03.04\"]\n{time}")).replace("1-0", rest);
    let original = long("Harlow, Edith", "[UTCTime \"18:00:00\"]");
    for (name, kept) in [("Harlow Edith", 1), ("Harlów, E", 1), ("WFM Edith Harlow", 1), ("Lindqvist, Maja", 2)] {
        for games in &both_ways(&[&original, &long(name, "[Time \"19:00:00\"]")]).0 {
            assert_eq!(Overview::of(games, 0, &Silent).unwrap().summary.games_kept, kept, "{name}");
        }
    }
}
