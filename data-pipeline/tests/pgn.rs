//! Reading PGN: awkward files, archives, and the filters.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use playlike_chess::Rating;
use playlike_core::progress::Silent;
use playlike_core::seed::Seed;
use playlike_data::batches::{Balance, Conditioning, SplitFilter, Stream};
use playlike_data::dataset::Dataset;
use playlike_data::{DataError, Filter, Game, Games, PlyFilter, Selection, SkipCause, Speed};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shakmaty::fen::Fen;
use shakmaty::{Color, EnPassantMode, Position};
use tempfile::{TempDir, tempdir};

fn awkward(name: &str) -> PathBuf {
    Path::new("../tests/data/awkward").join(name)
}

fn prepare(path: &Path, filter: Filter, speeds: &[Speed]) -> Result<(Dataset, TempDir), DataError> {
    let folder = tempdir().unwrap();
    let selection = Selection { filter: Some(filter), speeds: speeds.into(), ..Selection::default() };
    Ok((Games::open(&[path.into()], &selection)?.prepare(&folder.path().join("dataset"), &Silent)?, folder))
}

fn read(path: &Path, filter: Filter) -> Result<Vec<Game>, DataError> {
    let mut games = Vec::new();
    let mut keep = |game| {
        games.push(game);
        Ok(())
    };
    Games::open(&[path.into()], &Selection { filter: Some(filter), ..Selection::default() })?
        .for_each(&Silent, &mut keep)?;
    Ok(games)
}

fn read_bytes(bytes: &[u8], filter: Filter) -> Result<Vec<Game>, DataError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    read(file.path(), filter)
}

fn clean_text() -> String {
    fs::read_to_string(awkward("clean.pgn")).unwrap()
}

/// As Lichess has it: after a skippable frame that gives its size.
fn pzstd_frame(text: &[u8]) -> Vec<u8> {
    let frame = zstd::encode_all(text, 0).unwrap();
    [&[0x50, 0x2a, 0x4d, 0x18, 4, 0, 0, 0], &(frame.len() as u32).to_le_bytes()[..], &frame].concat()
}

#[test]
fn awkward_files_give_the_expected_games_and_causes() {
    let causes = [
        ("illegal-move", SkipCause::IllegalMove),
        ("null-move", SkipCause::NullMove),
        ("cut-mid-game", SkipCause::CutShort),
        ("unclosed-comment", SkipCause::UnclosedComment),
        ("duplicate-game", SkipCause::Duplicate),
        ("variant", SkipCause::Variant),
        ("rating-unknown", SkipCause::NoRating),
        ("bot", SkipCause::Bot),
        ("tags-without-moves", SkipCause::NoMoves),
        ("set-up-position", SkipCause::SetUpPosition),
    ];
    let clean_moves = read(&awkward("clean.pgn"), Filter::Default).unwrap().remove(0).moves;
    for line in fs::read_to_string(awkward("expected.tsv")).unwrap().lines().skip(1) {
        let [file, kept, positions, _] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let prepared = prepare(&awkward(file), Filter::Default, &[]);
        if kept == "0" {
            assert!(matches!(prepared, Err(DataError::NoGames(_))), "{file}");
            continue;
        }
        let (dataset, _folder) = prepared.unwrap();
        let summary = dataset.summary();
        assert_eq!(
            (summary.games_kept, summary.positions),
            (kept.parse().unwrap(), positions.parse().unwrap()),
            "{file}"
        );
        let expected = causes.iter().filter(|(name, _)| file == format!("{name}.pgn")).map(|&(_, cause)| (cause, 1));
        assert_eq!(summary.skipped, expected.collect(), "{file}");
        let stored = read(dataset.folder(), Filter::Default).unwrap();
        let others = stored.iter().filter(|game| game.moves != clean_moves).count();
        assert_eq!(others, usize::from(file == "german-piece-letters.pgn"), "{file}");
        let mut as_read = read(&awkward(file), Filter::Default).unwrap();
        as_read.iter_mut().for_each(|game| game.link = None);
        assert_eq!(stored, as_read, "{file}");
    }
}

#[test]
fn a_fault_is_reported_on_its_own_line_with_any_line_ends() {
    for line_end in ["\n", "\r\n", "\r"] {
        let text = clean_text().replace(" 5. Nc3", "\n5. Sc3").replace('\n', line_end);
        let error = read_bytes(text.as_bytes(), Filter::Default).unwrap_err().to_string();
        assert!(error.contains("can be used (3 read)") && error.ends_with(":13: `Sc3`)"), "{error}");
    }
}

#[test]
fn archives_of_several_members_read_like_plain_text() {
    let (text, clean) = (clean_text(), read(&awkward("clean.pgn"), Filter::Default).unwrap());
    let halves = [&text.as_bytes()[..1000], &text.as_bytes()[1000..]];
    let gzip = halves.map(|half| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(half).unwrap();
        encoder.finish().unwrap()
    });
    let bzip2 = halves.map(|half| {
        let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(half).unwrap();
        encoder.finish().unwrap()
    });
    let zstd = halves.map(pzstd_frame);
    for [first, second] in [gzip, bzip2, zstd] {
        assert_eq!(read_bytes(&[&first[..], &second].concat(), Filter::Default).unwrap(), clean);
        assert_eq!(
            read_bytes(&[&first[..], &second[..20]].concat(), Filter::Default).unwrap(),
            clean[..1],
            "cut short"
        );
    }
}

#[test]
fn odd_layouts_lose_no_tag_and_no_game() {
    let clean = read(&awkward("clean.pgn"), Filter::Maia2).unwrap();
    let layouts = [
        ("1-0\n\n[", "1-0["),
        ("\n", " "),
        ("\"]\n[Result", "\"] ; a note\n[Result"),
        ("\n[Site", "\n% escaped\n[Site"),
    ];
    for (from, to) in layouts {
        assert_eq!(read_bytes(clean_text().replace(from, to).as_bytes(), Filter::Maia2).unwrap(), clean, "{to:?}");
    }
}

#[test]
fn the_clocks_of_daily_games_drop_no_position() {
    let text = clean_text().replace("180+0", "1/86400").replace("0:02:", "0:00:");
    let game = read_bytes(text.replace(":4", ":1").as_bytes(), Filter::Default).unwrap().remove(0);
    assert_eq!(PlyFilter::from(Filter::Default).scored_plies(&game, None).count(), 18);
}

#[test]
fn a_truncated_archive_keeps_its_whole_games_and_says_so() {
    // Frames of 500 bytes, so that several are decoded at once and most cut through a game.
    let frames = Vec::from_iter(clean_text().as_bytes().chunks(500).map(pzstd_frame));
    let clean = read(&awkward("clean.pgn"), Filter::Default).unwrap();
    assert_eq!(read_bytes(&frames.concat(), Filter::Default).unwrap(), clean);
    let ordinary_end = [frames[..3].concat(), zstd::encode_all(&clean_text().as_bytes()[1500..], 0).unwrap()];
    assert_eq!(read_bytes(&ordinary_end.concat(), Filter::Default).unwrap(), clean);

    let file = tempfile::NamedTempFile::new().unwrap();
    for into_the_fifth in [1, 11, 12, 40] {
        fs::write(&file, [&frames[..4].concat(), &frames[4][..into_the_fifth]].concat()).unwrap();
        let (dataset, _folder) = prepare(file.path(), Filter::Default, &[]).unwrap();
        let (summary, notes) = (dataset.summary(), dataset.summary().notes());
        assert_eq!((summary.games_kept, summary.skipped.clone()), (2, [(SkipCause::CutShort, 1)].into()));
        assert!(notes.len() == 1 && notes[0].contains(":34: the archive is truncated"), "{into_the_fifth} {notes:?}");
    }
}

#[test]
fn damaged_and_foreign_archives_are_refused_by_name() {
    let mut frames = Vec::from_iter(clean_text().as_bytes().chunks(500).map(pzstd_frame));
    frames[2][12] ^= 1;
    let cases = [
        (frames.concat(), "may be damaged"),
        (b"PK\x03\x04[Event \"stored\"]".into(), "is a damaged archive (its end is missing)"),
        (b"\xfd7zXZ\0".into(), "`xz -dc FILE`"),
    ];
    for (bytes, message) in cases {
        let error = read_bytes(&bytes, Filter::Default).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn endless_text_without_a_game_is_refused() {
    let megabyte = zstd::encode_all(&[b'x'; 1 << 20][..], 0).unwrap();
    let terabyte = [zstd::encode_all(clean_text().as_bytes(), 0).unwrap(), megabyte.repeat(1 << 20)].concat();
    let error = read_bytes(&terabyte, Filter::Default).unwrap_err().to_string();
    assert!(error.contains(":39: no game begins in the next 256 MiB"), "{error}");
}

#[test]
fn each_doubt_gets_one_note() {
    let text = clean_text()
        .replacen("180+0", "600+0", 1)
        .replace("https://lichess.org/sample02", "Chess.com")
        .replacen("2023.01.01", "01/02/2023", 1)
        .replacen("1250", "?", 1)
        .replace("white2", "M\u{fffd}ller");
    // As PowerShell appends to a file.
    let in_utf16: Vec<u8> = clean_text().encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (folder, selection) =
        (tempdir().unwrap(), Selection { assume_rating: Some(Rating(1777)), ..Selection::default() });
    fs::write(folder.path().join("games.pgn"), [text.as_bytes(), b"\n", &in_utf16].concat()).unwrap();
    let games = Games::open(&[folder.path().into()], &selection).unwrap();
    let dataset = games.prepare(&folder.path().join("dataset"), &Silent).unwrap();
    let expected = [
        "games.pgn:6: `[UTCDate \"01/02/2023\"]`",
        "a rating comes from `--assume-rating` (at",
        "games.pgn:16: `[White \"M\u{fffd}ller\"]`",
        "games.pgn:40: `[\0E\0v",
        "speeds (blitz 2, rapid 1) and sites (lichess 2, chess.com 1)",
    ];
    let notes = dataset.summary().notes();
    assert!(notes.len() == 5 && notes.iter().zip(expected).all(|(note, part)| note.contains(part)), "{notes:?}");
    let first = dataset.history("white1").unwrap().into_games().remove(0);
    assert_eq!(
        (first.ratings.white, first.ratings.black, first.played_at.date),
        (Rating(1777), Rating(1950), 20230000)
    );
}

#[test]
fn an_unknown_player_gets_suggestions_whatever_is_wrong_with_other_games() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, clean_text().replace("sample02\"", "sample02").replace("white3", "Carlsen,M")).unwrap();
    let games = Games::open(&[file.path().into()], &Selection::default()).unwrap();
    let error = |name: &str| games.histories(&[name.into()], &Silent).unwrap_err().to_string();
    assert!(
        error("Magnus Carlsen").contains("nearest names are [\"Carlsen,M\"], and the most frequent \"black1\" (1)")
    );
    assert!(error("white2").contains("`bad-tag`"));
}

#[test]
fn the_filters_differ_over_time_trouble() {
    // White's clocks after plies 10 and 14.
    let text = clean_text().replace("0:02:49", "0:00:30").replace("0:02:45", "0:00:29.9");
    let dropped = |filter: Filter| {
        let game = read_bytes(text.as_bytes(), filter).unwrap().remove(0);
        let scored: Vec<usize> = PlyFilter::from(filter).scored_plies(&game, None).collect();
        Vec::from_iter((10..game.moves.len()).filter(|ply| !scored.contains(ply)))
    };
    assert_eq!(dropped(Filter::Default), [10, 14]);
    assert_eq!(dropped(Filter::Maia2), [10, 14]);
    assert_eq!(dropped(Filter::Paper), [14, 15]);
}

#[test]
fn the_papers_filter_wants_rated_blitz_with_clocks() {
    for (from, to, cause) in
        [("Rated", "Casual", "not-rated"), ("180+0", "600+0", "speed"), ("%clk", "%emt", "no-clocks")]
    {
        let text = clean_text().replace(from, to);
        assert_eq!(read_bytes(text.as_bytes(), Filter::Default).unwrap().len(), 3);
        let error = read_bytes(text.as_bytes(), Filter::Paper).unwrap_err().to_string();
        assert!(error.contains(&format!("`{cause}`")), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_to_one_games_moves_costs_no_other(at in 0_usize..700, length in 0_usize..30, junk in r#"[\[\]{}()%;$."\\ \na-hNO0-9½é*-]{0,12}"#) {
        let mut text = clean_text();
        let start = text.match_indices("1. e4 ").nth(1).unwrap().0 + 6 + at.min(650);
        text.replace_range(start..start + length, &junk);
        let (games, clean) = (read_bytes(text.as_bytes(), Filter::Default).unwrap(), read(&awkward("clean.pgn"), Filter::Default).unwrap());
        prop_assert_eq!([games.first(), games.last()], [clean.first(), clean.last()]);
    }
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn the_maia2_filter_keeps_the_packages_positions_row_by_row() {
    let golden =
        PathBuf::from(env::var_os("PLAYLIKE_REFERENCE_DATA").expect("PLAYLIKE_REFERENCE_DATA")).join("golden/filter");
    for (speed, games, balanced) in [(Speed::Blitz, 193, 10_020), (Speed::Rapid, 70, 3756)] {
        let (dataset, _folder) = prepare(&golden.join("games.pgn"), Filter::Maia2, &[speed]).unwrap();
        assert_eq!((dataset.summary().games_read, dataset.summary().games_kept), (438, games));

        let mut rows = Vec::new();
        for game in read(dataset.folder(), Filter::Maia2).unwrap() {
            for decision in game.decisions(PlyFilter::from(Filter::Maia2).scored_plies(&game, None)) {
                let situation = &decision.situation;
                let mut setup = situation.position.to_setup(EnPassantMode::Legal);
                if setup.turn == Color::Black {
                    setup.mirror();
                }
                let (fen, played) = (Fen::try_from_setup(setup).unwrap(), decision.move_index().uci(Color::White));
                let [own, other] = [situation.rating, situation.opponent_rating].map(|rating| rating.bin().index());
                rows.push(format!("{}\t{fen}\t{played}\t{own}\t{other}\t{}", decision.ply, decision.outcome.unwrap()));
            }
        }
        let expected = fs::read_to_string(golden.join(format!("kept_{speed}.tsv"))).unwrap();
        let expected: Vec<&str> = expected.lines().skip(1).map(|line| line.split_once('\t').unwrap().1).collect();
        assert_eq!(rows.len(), expected.len());
        rows.iter().zip(expected).for_each(|(ours, theirs)| assert_eq!(ours, theirs));

        let stream = Stream {
            part: Default::default(),
            dataset,
            split_filter: SplitFilter {
                rating_bins: Default::default(),
                conditioning: Conditioning::Population,
                test_players: Default::default(),
                validation_share: 0.0,
                openings: false,
            },
            balance: Some(Balance { chunk: 20_000.try_into().unwrap(), games_per_pair: 20.try_into().unwrap() }),
            shuffle_games: 20_000.try_into().unwrap(),
            seed: Seed(0),
        };
        assert_eq!(stream.epoch_size().unwrap(), balanced);
    }
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn real_games_take_at_most_four_bytes_a_position_and_six_with_clocks() {
    let shared = PathBuf::from(env::var_os("PLAYLIKE_REFERENCE_DATA").expect("PLAYLIKE_REFERENCE_DATA"));
    for (file, most) in [("games/population.pgn.zst", 4), ("golden/filter/games.pgn", 6)] {
        let (dataset, _folder) = prepare(&shared.join(file), Filter::Default, &[]).unwrap();
        let positions = dataset.summary().positions;
        let bytes = Games::Dataset(dataset).size();
        assert!(bytes <= most * positions, "{file}: {bytes} bytes for {positions} positions");
    }
}
