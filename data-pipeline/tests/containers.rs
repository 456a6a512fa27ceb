//! The shapes in which people hold games: JSON, tables, archives, folders and other encodings.

use std::fs;
use std::io::{Cursor, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use playlike_chess::{Clock, Rating};
use playlike_core::Shard;
use playlike_core::progress::Silent;
use playlike_core::stored::Checksum;
use playlike_data::{
    DataError, Filter, Game, Games, Overview, Preparation, Selection, SkipCause, Speed, Summary, TextEncoding,
};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

const MOVES: &str = "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5 1-0";
const IMAGE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
const APPLE_DOUBLE: &[u8] = b"\0\x05\x16\x07\0\x02\0\0Mac OS X";

fn reported(name: &str) -> PathBuf {
    Path::new("../tests/data/reported").join(name)
}

fn sample(name: &str) -> String {
    fs::read_to_string(reported(name)).unwrap()
}

/// Six lines, and a blank one.
fn game(number: usize) -> String {
    format!("[White \"w{number}\"]\n[Black \"b\"]\n[WhiteElo \"1500\"]\n[BlackElo \"1600\"]\n\n{MOVES}\n\n")
}

fn quoted(cell: &str) -> String {
    format!("\"{}\"", cell.replace('"', "\"\""))
}

fn lichess_games() -> Vec<Value> {
    sample("lichess-export.ndjson").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 0).unwrap()
}

type Members<'a> = [(&'a str, Vec<u8>)];

fn zip_with(options: SimpleFileOptions, members: &Members) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn zip(members: &Members) -> Vec<u8> {
    zip_with(SimpleFileOptions::default().compression_method(CompressionMethod::Deflated), members)
}

/// Overwrites a field of the last member's entry in the directory.
fn with_field(mut zip: Vec<u8>, offset: usize, value: &[u8]) -> Vec<u8> {
    let at = zip.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap() + offset;
    zip[at..at + value.len()].copy_from_slice(value);
    zip
}

fn tar(members: &Members) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    tar.into_inner().unwrap()
}

fn folder_of(files: &Members) -> TempDir {
    let folder = tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn games_in(games: &Games) -> Result<Vec<Game>, DataError> {
    let mut kept = Vec::new();
    games.for_each(&Silent, &mut |game| {
        kept.push(game);
        Ok(())
    })?;
    Ok(kept)
}

struct Reading {
    games: Vec<Game>,
    summary: Summary,
}

impl Reading {
    fn of(paths: &[PathBuf], selection: &Selection) -> Result<Self, DataError> {
        let games = Games::open(paths, selection)?;
        Ok(Self { games: games_in(&games)?, summary: Overview::of(&games, 0, &Silent)?.summary })
    }

    /// In a file called `games`.
    fn of_bytes(bytes: impl Into<Vec<u8>>, selection: &Selection) -> Result<Self, DataError> {
        Self::of(&[folder_of(&[("games", bytes.into())]).path().join("games")], selection)
    }

    fn whites(&self) -> String {
        Vec::from_iter(self.games.iter().map(|game| &*game.players.white)).join(" ")
    }

    #[track_caller]
    fn assert_notes(&self, parts: &[&str]) {
        let notes = self.summary.notes();
        let fits = notes.len() == parts.len() && notes.iter().zip(parts).all(|(note, part)| note.contains(part));
        assert!(fits, "{notes:#?}");
    }

    fn first_skipped(&self, cause: SkipCause) -> String {
        self.summary.examples_of(cause).next().unwrap().to_string()
    }
}

#[track_caller]
fn read(bytes: impl Into<Vec<u8>>) -> Reading {
    Reading::of_bytes(bytes, &Selection::default()).unwrap()
}

#[track_caller]
fn assert_refused(bytes: impl Into<Vec<u8>>, part: &str) {
    let error = Reading::of_bytes(bytes, &Selection::default()).err().expect(part).to_string();
    assert!(error.contains(part), "{error}");
}

fn encoded_as(label: &str) -> Selection {
    Selection { encoding: Some(label.parse().unwrap()), ..Selection::default() }
}

#[test]
fn each_sample_gives_the_games_of_its_twin() {
    let samples = [
        ("chesscom-month.json", "utf-8", 75),
        ("lichess-export.ndjson", "utf-8", 54),
        ("csv-of-pgn.csv", "utf-8", 111),
        ("zip-archive.zip", "utf-8", 118),
        ("zstd-long.pgn.zst", "utf-8", 126),
        ("folder-mixed", "utf-8", 175),
        ("latin1-names.pgn", "windows-1252", 122),
        ("cp1251-names.pgn", "windows-1251", 138),
    ];
    for (name, label, positions) in samples {
        let twin = reported(&format!("twins/{}.pgn", name.split('.').next().unwrap()));
        let mut twin = Reading::of(&[twin], &Selection::default()).unwrap();
        let mut reading = Reading::of(&[reported(name)], &encoded_as(label)).unwrap();
        [&mut twin, &mut reading].into_iter().for_each(|each| each.games.sort_by_key(|game| game.id.0));
        // The twins' addresses are made up.
        twin.games.iter_mut().chain(&mut reading.games).for_each(|game| game.link = None);
        assert_eq!((reading.games, reading.summary.positions), (twin.games, positions), "{name}");
    }
}

#[test]
fn json_is_read_in_any_layout() {
    let month: Value = serde_json::from_str(&sample("chesscom-month.json")).unwrap();
    let entries = month["games"].as_array().unwrap();
    let each = |write: fn(&Value) -> String| entries.iter().map(write).collect::<String>();
    let layouts = [
        format!("\u{feff}{month:#}").replace('\n', "\r\n"),
        month["games"].to_string(),
        each(|entry| format!("\u{feff}{}", json!({ "games": [entry] }))) + "{\"games\":[]}",
        each(|entry| format!("{entry}\n")),
        each(|entry| format!("{}\n", entry["pgn"])),
        json!({ "count": 3, "months": { "2024-03": month } }).to_string(),
        // Longer than what is held at once.
        json!({ "before": vec!["x".repeat(1 << 20); 5], "games": entries }).to_string(),
    ];
    let twin = read(sample("twins/chesscom-month.pgn")).games;
    for (number, layout) in layouts.into_iter().enumerate() {
        let reading = read(layout);
        assert_eq!((&reading.games, reading.summary.games_read), (&twin, 3), "layout {number}");
        reading.assert_notes(&[]);
    }
}

#[test]
fn pgn_that_begins_like_json_or_a_table_is_pgn() {
    let starts = [
        "{}\n",
        "{\"Immortal\": 1851, London}\n",
        "[1]\n",
        "\"Best\" games\n",
        "Smith, John\nJones, Mary\n",
        "; a; b\n; c; d\n",
        "Played in London, 1. e4 e5 1-0\n",
    ];
    for start in starts {
        assert_eq!(read(format!("{start}{}{}", game(1), game(2))).whites(), "w1 w2", "{start}");
    }
    let on_lines = (game(1) + &game(2)).replace("\"b\"", "\"b, c\"").replace('\n', " ").replace("1-0 ", "1-0\n");
    assert_eq!(read(format!("Smith, John\n{on_lines}")).whites(), "w1 w2");
}

#[test]
fn every_entry_of_chesscom_is_counted_and_a_broken_one_costs_no_other() {
    let entry = |pgn: Value, rules| json!({ "pgn": pgn, "rules": rules, "white": { "username": "a" } });
    let entries = [
        entry(game(1).replace("6. Re1", "{ 6. Re1").into(), "chess"),
        entry(game(2).into(), "chess"),
        entry(game(3).into(), "kingofthehill"),
        entry(Value::Null, "bughouse"),
        entry(Value::Null, "chess"),
    ];
    let reading = read(format!("\n{}", json!({ "games": entries })));
    assert_eq!(reading.whites(), "w2");
    let skipped = [(SkipCause::Variant, 2), (SkipCause::NoMoves, 1), (SkipCause::UnclosedComment, 1)];
    assert_eq!(reading.summary.skipped, skipped.into());
    assert!(reading.first_skipped(SkipCause::Variant).ends_with("games:2, record 3: `[Variant \"kingofthehill\"]`"));
}

#[test]
fn the_fields_of_lichess_mean_what_its_tags_do() {
    let changed = |changes: Value, selection: &Selection| {
        let mut entry = lichess_games().remove(0);
        entry.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        Reading::of_bytes(json!([entry]).to_string(), selection).map(|mut reading| reading.games.remove(0))
    };
    let assuming = Selection { assume_rating: Some(Rating(1500)), ..Selection::default() };
    let kept = |changes| changed(changes, &assuming).unwrap();
    let against =
        |white| json!({ "players": { "white": white, "black": { "user": { "name": "b" }, "rating": 1600 } } });

    assert_eq!(kept(json!({ "pgn": game(7) })), read(game(7)).games[0]);
    assert_eq!(kept(json!({ "createdAt": "2024-03-06 18:51:11+00:00" })), kept(json!({})));
    assert_eq!(kept(json!({ "clock": null, "daysPerTurn": 3 })).speed, Some(Speed::Correspondence));
    assert_eq!(kept(json!({ "status": "started" })).result, None);
    assert_eq!(kept(json!({ "import": { "date": "1851.06.21" } })).played_at.date, 18510621);
    assert_eq!(kept(json!({ "clocks": [3049, 3050] })).clocks[..3], [Some(Clock(30_000)), Some(Clock(31_000)), None]);
    assert_eq!(kept(against(json!({}))).players.white, "Anonymous");
    for name in ["a\"] [WhiteElo \"9", "b\\", "c {d; 1. e4"] {
        let game = kept(against(json!({ "name": name, "rating": 1700 })));
        assert_eq!((&*game.players.white, game.ratings.white), (name, Rating(1700)));
    }

    let paper = Selection { filter: Some(Filter::Paper), ..assuming.clone() };
    assert!(changed(json!({}), &paper).is_ok());
    let skipped = [
        (against(json!({ "aiLevel": 3 })), SkipCause::Bot),
        (against(json!({ "user": { "name": "maia1", "title": "BOT" }, "rating": 1500 })), SkipCause::Bot),
        (json!({ "variant": "atomic" }), SkipCause::Variant),
        (
            json!({ "variant": "fromPosition", "initialFen": "4k3/8/8/8/8/8/8/4K2R w K - 0 1" }),
            SkipCause::SetUpPosition,
        ),
        (json!({ "rated": false }), SkipCause::NotRated),
        (json!({ "moves": null }), SkipCause::NoMoves),
        (json!({ "moves": "e4 [White \"x\"] e5" }), SkipCause::UnknownToken),
    ];
    for (changes, expected) in skipped {
        let error = changed(changes, &paper).unwrap_err();
        assert!(matches!(error, DataError::NothingKept { read: 1, cause, .. } if cause == expected), "{error}");
    }
}

#[test]
fn truncated_json_gives_its_whole_games_and_a_note() {
    for whole in
        [sample("chesscom-month.json"), sample("lichess-export.ndjson"), format!("{:#}", json!(lichess_games()))]
    {
        let games = read(&*whole).games;
        for missing in (2..600).step_by(13) {
            let reading = read(&whole[..whole.len() - missing]);
            assert!(reading.games.len() >= 2 && games.starts_with(&reading.games), "{missing}");
            reading.assert_notes(&["the file is truncated here"]);
        }
    }
}

#[test]
fn json_and_tables_without_games_are_refused_with_the_cause() {
    for json in ["{\"games\":[]}", "[]", "{\"code\":0,\"message\":\"User not found\"}", "{\"pgn\":\"games.pgn\"}"] {
        assert_refused(json, "games holds no games: JSON without games");
    }
    for table in ["id,white,moves\n1,a,e4 e5 Nf3\n2,b,d4 d5\n", "eco\tname\tpgn\nC20\tOpen game\t1. e4 e5\n"] {
        assert_refused(table, "games holds no games: a table (CSV or TSV) without a column of PGN");
    }
    assert_refused(
        sample("lichess-export.ndjson").replacen("\"winner\":\"black\",", "?", 1),
        "games:2: not valid JSON",
    );
}

#[test]
fn tables_are_read_as_programs_save_them() {
    let [first, second] = [1, 2].map(|number| quoted(&game(number)));
    let [flat_first, flat_second] = [1, 2].map(|number| game(number).replace('\n', " "));
    let tables = [
        format!("\u{feff}sep=;\nNr;Partie;Notiz\n1;{first};a, b\n2;{second};\"c\nd\"\n;;\n").replace('\n', "\r\n"),
        format!("{first};1,5\n{second};2,5"),
        format!("game\n{first}\n\ngame\n{second}\n"),
        format!("pgn\tid\n{flat_first}\t1\n{flat_second}\t2\n"),
        format!("\"id\",\"text\"\n1,{first}\n2,{second}\n").replace("\"\"", "\\\""),
        format!(",White,Black,white_elo,black_elo,AN\n0,w1,b,1500,1600,{MOVES}\n1,w2,b,1500,1600,{MOVES}\n"),
    ];
    for table in tables {
        let reading = read(&*table);
        assert_eq!((&reading.games, reading.summary.games_read), (&read(game(1) + &game(2)).games, 2), "{table}");
        reading.assert_notes(&[]);
    }
}

#[test]
fn every_row_is_counted_and_a_fault_has_the_files_line() {
    let [sound, faulty] = [game(1), game(2).replace("Ba4", "Ba8")].map(|game| quoted(&game));
    let reading = read(format!("note,pgn\nnone,\n\n\"two\nlines\",{faulty}\n,{sound}\n,{}", &sound[..120]));
    assert_eq!((&*reading.whites(), reading.summary.games_read), ("w1", 4));
    assert!(reading.first_skipped(SkipCause::NoMoves).contains("games:2: "));
    assert!(reading.first_skipped(SkipCause::IllegalMove).ends_with("games:10: `Ba8`"));
    reading.assert_notes(&["the file is truncated here"]);
}

/// Games 1 to 6 in every shape, one faulty game, and seven files without games.
fn mixed_files() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("1.pgn", game(1).into()),
        ("2/a.gz", gzip(game(2))),
        ("2/b.json.zst", zstd(json!({ "games": [{ "pgn": game(3) }] }).to_string())),
        ("4.csv", format!("id,pgn\n1,{}\n", quoted(&game(4))).into()),
        ("5.zip", zip(&[("inner", game(5).into())])),
        ("6.txt", format!("From the club:\n\n{}{}", game(6), game(7).replace("Ba4", "Ba8")).into()),
        ("README.md", format!("For example:\n\n{}", game(8)).into()),
        ("__MACOSX/._1.pgn", APPLE_DOUBLE.into()),
        ("analysis.jsonl", "{\"engine\":\"x\",\"depth\":9}\n{\"key\":\"e2e4\",\"depths\":[[[\"b1b7\",512]]]}\n".into()),
        ("board.png", IMAGE.into()),
        ("notes.txt", "1. e4 is best by test.\nsplit('[Event \"?\"]') finds it, as in\n1. e4 *".into()),
        ("report.html", format!("<!DOCTYPE html><pre>{}</pre>", game(9)).into()),
        ("results.csv", "player,accuracy\nw1,0.5\n".into()),
    ]
}

const NOTES_OF_MIXED_FILES: [&str; 6] = [
    "results.csv): a table",
    "analysis.jsonl): JSON without games",
    "report.html): a web page",
    "passed over 2 files",
    "README.md): a README",
    "._1.pgn): macOS",
];

#[test]
fn an_archive_is_read_like_the_folder_that_it_was_made_of() {
    let (files, options) = (mixed_files(), SimpleFileOptions::default());
    let archives = [
        zip(&files),
        zip_with(options.compression_method(CompressionMethod::Stored).large_file(true), &files),
        gzip(zip_with(options.compression_method(CompressionMethod::Bzip2), &files)),
        [tar(&files[..3]), tar(&files[3..])].concat(),
        gzip(tar(&files)),
    ];
    let folder = Reading::of(&[folder_of(&files).path().into()], &Selection::default()).unwrap();
    for reading in archives.map(read).into_iter().chain([folder]) {
        assert_eq!((&*reading.whites(), reading.summary.games_read), ("w1 w2 w3 w4 w5 w6", 7));
        assert!(reading.first_skipped(SkipCause::IllegalMove).ends_with("/6.txt:15: `Ba8`"));
        reading.assert_notes(&NOTES_OF_MIXED_FILES);
    }
}

#[test]
#[cfg(unix)]
fn every_shape_may_come_through_a_pipe() {
    use std::os::fd::AsRawFd;

    for bytes in [zip(&mixed_files()), gzip(tar(&mixed_files())), sample("lichess-export.ndjson").into()] {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(&bytes).unwrap();
        drop(writer);
        let games = Games::open(&[format!("/dev/fd/{}", reader.as_raw_fd()).into()], &Selection::default()).unwrap();
        assert_eq!(games_in(&games).unwrap(), read(bytes).games);
    }
}

#[test]
fn a_truncated_zip_or_tar_gives_its_whole_games_and_one_note() {
    let members = [("a.pgn", game(0).into()), ("b.pgn", (1..40).map(game).collect::<String>().into())];
    let stored = zip_with(SimpleFileOptions::default().compression_method(CompressionMethod::Stored), &members);
    for whole in [zip(&members), stored, tar(&members)] {
        let games = read(&*whole).games;
        let first_member_end = whole.windows(5).position(|bytes| bytes == b"b.pgn").unwrap() + 5;
        let last_byte = whole.iter().rposition(|&byte| byte != 0).unwrap();
        for length in (first_member_end..last_byte).step_by(29) {
            let reading = read(&whole[..length]);
            assert!(games.starts_with(&reading.games), "{length}");
            let notes = reading.summary.notes();
            assert_eq!(notes.iter().filter(|note| note.contains("archive is truncated")).count(), 1, "{notes:?}");
        }
    }
}

#[test]
fn a_zip_that_cannot_be_read_is_refused_with_the_cause() {
    let sound = zip(&[("a.pgn", game(1).into())]);
    assert_refused(with_field(sound.clone(), 8, &[1]), "games is a zip that needs a password");
    assert_refused(with_field(sound.clone(), 10, &[14]), "needs another compression method");
    assert_refused(with_field(sound.clone(), 16, b"oops"), "games/a.pgn:8: cannot read on");
    assert_refused([sound, zip(&[("b.pgn", game(2).into())])].concat(), "as when files are joined");
    assert_refused(zip(&[("board.png", IMAGE.into())]), "games/board.png): no PGN game");
    assert_refused(zip(&[]), "holds no PGN game");
}

#[test]
fn what_is_past_a_limit_is_refused() {
    // Frames of zstd, which stand for 64 GiB.
    let endless =
        |start: &str, part: &str| [zstd(start), zstd(part.repeat((1 << 20) / part.len())).repeat(1 << 16)].concat();
    let nested = |bytes| zip(&[("inner.zip", bytes)]);
    let sound = zip(&[("a.pgn", game(1).into())]);
    assert_refused(nested(nested(sound.clone())), "inner.zip/inner.zip: archives or compression are nested");
    assert_refused(gzip(gzip(gzip(game(1)))), "nested more than 2 deep");
    assert_refused(with_field(sound, 24, &(2_u32 << 30).to_le_bytes()), "over 100 times its size");
    let padding = zstd(vec![0; 64 << 20]).repeat(17);
    assert_refused([zstd(tar(&[("a.pgn", game(1).into())])), padding].concat(), "over 100 times its size");
    assert_refused(endless("{\"games\":[{\"pgn\":\"", "x"), "games:1: a JSON value is over 4 MiB");
    assert_refused(endless("", "["), "nested more than 32 deep");
    assert_refused(endless("{\"games\":[", " "), "over 64 MiB of JSON hold no game");
    assert_refused(endless(&format!("id,pgn\n1,{}\n2,\"", quoted(&game(1))), "x"), "games:10: a row is over 4 MiB");
}

#[test]
fn an_archive_is_prepared_alike_in_shards_after_an_interruption_or_at_once() {
    let entries = Vec::from_iter((700..1500).map(|number| json!({ "pgn": game(number) })));
    let members = |last: String| {
        let first = (0..700).map(game).collect::<String>();
        zip(&[("a.png", IMAGE.into()), ("b.pgn", first.into()), ("c.json", format!("{}{last}", json!(entries)).into())])
    };
    let folder = folder_of(&[("games.zip", members(String::new()))]);
    let file = folder.path().join("games.zip");
    let prepare = |out: &str, shard| {
        let games = Games::open(std::slice::from_ref(&file), &Selection::default())?;
        let preparation = Preparation { blocks_per_shard: NonZeroUsize::MIN, shard, append: false };
        preparation.run(&games, &folder.path().join(out), &Silent).map(|prepared| prepared.dataset)
    };
    let at_once = prepare("at-once", Shard::default()).unwrap();
    let manifest = fs::read_to_string(at_once.folder().join("manifest.json")).unwrap();
    assert!(manifest.contains(&Checksum::of_file(&file).unwrap()));
    assert_eq!((at_once.summary().games_kept, at_once.summary().notes().len()), (1500, 1));

    for shard in Shard::new(0, 3).unwrap().all() {
        assert_eq!(prepare("sharded", shard).unwrap().summary().games_kept, 500);
    }
    fs::write(&file, members("oops".into())).unwrap();
    assert!(matches!(prepare("resumed", Shard::default()), Err(DataError::InvalidJson { .. })));
    fs::write(&file, zip(&[("other.pgn", (1..1500).map(game).collect::<String>().into())])).unwrap();
    assert!(matches!(prepare("resumed", Shard::default()), Err(DataError::OtherGames { .. })));
    fs::write(&file, members(String::new())).unwrap();
    for out in ["sharded", "resumed"] {
        let dataset = prepare(out, Shard::default()).unwrap();
        assert_eq!((dataset.checksum(), dataset.summary()), (at_once.checksum(), at_once.summary()), "{out}");
    }
}

#[test]
#[cfg(unix)]
fn nothing_else_in_a_folder_stops_it() {
    use std::os::unix::fs::symlink;

    let folder =
        folder_of(&[("a.pgn", game(1).into()), ("b.pgn.xz", b"\xfd7zXZ\0".into()), ("._a.pgn", game(2).into())]);
    let path = |name: &str| folder.path().join(name);
    fs::write(path("model.pt"), zip(&[("data/0", IMAGE.into()), ("data/1", IMAGE.into())])).unwrap();
    Games::open(&[path("a.pgn")], &Selection::default()).unwrap().prepare(&path("dataset"), &Silent).unwrap();
    for (target, link) in [("gone.pgn", "dangling.pgn"), (".", "loop"), ("itself", "itself"), ("/dev/null", "null.pgn")]
    {
        symlink(target, path(link)).unwrap();
    }
    let reading = Reading::of(&[folder.path().into()], &Selection::default()).unwrap();
    assert_eq!((&*reading.whites(), reading.summary.games_read), ("w1", 1));
    reading.assert_notes(&[
        "`xz -dc FILE`",
        "passed over 3 files",
        "dataset): a dataset",
        "model.pt): no PGN game",
        "null.pgn): not an",
        "macOS",
    ]);

    fs::remove_file(path("a.pgn")).unwrap();
    let error = Games::open(&[folder.path().into()], &Selection::default()).err().unwrap().to_string();
    assert!(error.contains("holds no file of games") && error.contains("`xz -dc FILE`"), "{error}");
}

#[test]
fn files_without_games_from_a_shell_pattern_do_not_stop_the_rest() {
    let files = [("._a.pgn", APPLE_DOUBLE.into()), ("a.pgn", game(1).into()), ("results.csv", "a,b\n1,2\n".into())];
    let folder = folder_of(&files);
    let reading = Reading::of(&files.map(|(name, _)| folder.path().join(name)), &Selection::default()).unwrap();
    assert_eq!(reading.whites(), "w1");
    reading.assert_notes(&["results.csv): a table", "._a.pgn): macOS"]);
}

#[test]
fn an_encoding_reaches_members_and_yields_to_a_byte_order_mark() {
    let text = game(1).replace("w1", "Köhler");
    let latin = Vec::from_iter(text.chars().map(|letter| letter as u8));
    for bytes in [zip(&[("a.pgn", latin)]), format!("\u{feff}{text}").into()] {
        assert_eq!(Reading::of_bytes(bytes, &encoded_as("Latin1")).unwrap().whites(), "Köhler");
    }
    assert!("klingon".parse::<TextEncoding>().unwrap_err().contains("such as windows-1252"));
    assert_eq!(json!(serde_json::from_value::<TextEncoding>(json!("cp1251")).unwrap()), "windows-1251");
}

#[test]
fn an_encoding_tells_games_and_shards_apart_only_when_it_is_given() {
    let file = reported("cp1251-names.pgn");
    let open = |selection| Games::open(std::slice::from_ref(&file), &selection).unwrap();
    let (plain, cyrillic) = (open(Selection::default()), open(encoded_as("windows-1251")));
    let without = Checksum::of_text(&format!("{}{}", plain.rules(), Checksum::of_file(&file).unwrap()));
    assert!(plain.checksum().unwrap() == without && cyrillic.checksum().unwrap() != without);

    let (folder, shard) = (tempdir().unwrap(), Shard::new(0, 2).unwrap());
    let prepare =
        |games| Preparation { shard, ..Preparation::default() }.run(games, &folder.path().join("out"), &Silent);
    prepare(&cyrillic).unwrap();
    assert!(matches!(prepare(&plain), Err(DataError::OtherPart(_))));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_to_a_zip_never_makes_up_a_game(at: Index, byte: u8) {
        let mut bytes = zip(&mixed_files()[..6]);
        let games = read(&*bytes).games;
        *at.get_mut(&mut bytes) = byte;
        if let Ok(reading) = Reading::of_bytes(bytes, &Selection::default()) {
            prop_assert!(reading.games.iter().all(|game| games.contains(game)));
            prop_assert!(reading.games == games || !reading.summary.notes().is_empty());
        }
    }
}
