//! The file of an analysis under contention, damage and age.
#![cfg(unix)]

use std::path::{Path, PathBuf};
use std::sync::Barrier;
use std::{fs, thread};

use playlike_chess::shakmaty::Position;
use playlike_chess::{Decision, GameId, Line, Rating};
use playlike_core::Shard;
use playlike_core::progress::Silent;
use playlike_core::seed::Seed;
use playlike_regan::ReganError;
use playlike_regan::analysis::{Analysis, Engine, Wishes};
use rand::RngExt;
use tempfile::{TempDir, tempdir};

/// The best move's value in each record of the stored analyses.
const STORED_VALUES: [i16; 8] = [-486, 858, -642, 493, -506, 137, 847, 847];

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn stored(version: u32) -> Vec<u8> {
    fs::read(in_crate(&format!("../../tests/data/formats/v{version}/analysis.jsonl"))).unwrap()
}

fn file_with(bytes: &[u8]) -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.jsonl");
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

fn wishes() -> Wishes {
    let engine = Engine { program: Some(in_crate("tests/engine.sh")), ..Engine::default() };
    Wishes { engine, ..Wishes::default() }
}

/// Starts no engine, if the file is begun.
fn refusal(path: &Path) -> String {
    Analysis::open(path, &Wishes::default()).err().map_or("it was accepted".into(), |error| error.to_string())
}

fn decision(text: &str) -> Decision {
    let line = Line::read(text).unwrap();
    let (situation, played) = (line.situation(Rating(1500), Rating(1500)), line.end().legal_moves()[0]);
    Decision { situation, played, think_time: None, outcome: None, game: GameId(0), ply: 20 }
}

/// Positions that the stand-in engine knows, which differ in their halfmove clocks.
fn endings(numbers: std::ops::Range<usize>) -> Vec<Decision> {
    numbers.map(|number| decision(&format!("7k/8/8/8/8/8/8/K7 w - - {number} 90"))).collect()
}

fn stored_decisions() -> Vec<Decision> {
    let text = String::from_utf8(stored(1)).unwrap();
    text.lines().skip(1).map(|line| decision(line.split('"').nth(3).unwrap().trim_start_matches("fen "))).collect()
}

/// Each best move's value, and how many searches that took.
fn analyse(path: &Path, decisions: &[Decision]) -> Result<(Vec<i16>, usize), ReganError> {
    let mut analysis = Analysis::open(path, &wishes())?;
    let turns = analysis.turns(decisions, &Silent)?;
    Ok((turns.into_iter().map(|turn| turn.unwrap().values.last()[0]).collect(), analysis.searched()))
}

fn lines_of(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

fn three_records() -> Vec<u8> {
    let (_folder, path) = file_with(b"");
    analyse(&path, &endings(0..3)).unwrap();
    fs::read(path).unwrap()
}

/// Whether each of four that start together succeeded. The others must say that the file is busy.
fn together(work: impl Fn(usize) -> Result<(), ReganError> + Sync) -> [bool; 4] {
    let (start, work) = (&Barrier::new(4), &work);
    let outcomes = thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|number| scope.spawn(move || (start.wait(), work(number)).1));
        threads.map(|thread| thread.join().unwrap())
    });
    outcomes
        .map(|outcome| outcome.inspect_err(|error| assert!(matches!(error, ReganError::Busy(_)), "{error}")).is_ok())
}

#[test]
fn of_commands_that_start_together_each_that_succeeds_has_its_work_in_the_file() {
    let own = |number: usize| endings(5 * number..5 * number + 10);
    for _ in 0..30 {
        let folder = tempdir().unwrap();
        let path = folder.path().join("a.jsonl");
        let succeeded = together(|number| analyse(&path, &own(number)).map(drop));
        assert!(succeeded.contains(&true));
        for number in (0..4).filter(|&number| succeeded[number]) {
            assert_eq!(analyse(&path, &own(number)).unwrap(), (vec![30; 10], 0));
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn commands_that_merge_shards_together_lose_no_record() {
    for _ in 0..10 {
        let folder = tempdir().unwrap();
        let path = folder.path().join("a.jsonl");
        for shard in Shard::new(0, 3).unwrap().all() {
            let mut part = Analysis::open_shard(&path, shard, &wishes()).unwrap();
            part.fill(&endings(shard.range_of(9)), &Silent).unwrap();
        }
        together(|_| analyse(&path, &endings(0..9)).map(|(_, searched)| assert_eq!(searched, 0)));
        assert_eq!((lines_of(&fs::read(&path).unwrap()).len(), folder.path().read_dir().unwrap().count()), (10, 1));
    }
}

#[test]
fn a_shard_at_work_is_neither_merged_nor_doubled() {
    let ((_folder, path), shard) = (file_with(b""), Shard::new(0, 2).unwrap());
    let mut part = Analysis::open_shard(&path, shard, &wishes()).unwrap();
    assert!(matches!(Analysis::open_shard(&path, shard, &wishes()), Err(ReganError::Busy(_))));
    part.fill(&endings(0..2), &Silent).unwrap();
    assert!(refusal(&path).contains("another playlike is writing to"));
    drop(part);
    assert_eq!(analyse(&path, &endings(0..2)).unwrap().1, 0);
}

#[test]
fn one_that_opened_a_new_file_respects_what_another_has_since_put_there() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.jsonl");
    let [idle, mut alike, mut shallow] =
        [6, 6, 2].map(|depth| Analysis::open(&path, &Wishes { depth: Some(depth), ..wishes() }).unwrap());
    assert!(!path.exists());
    analyse(&path, &endings(0..2)).unwrap();
    drop(idle);
    alike.fill(&endings(1..3), &Silent).unwrap();
    assert!(matches!(shallow.fill(&endings(3..4), &Silent), Err(ReganError::OtherAnalysis { .. })));
    assert_eq!((analyse(&path, &endings(0..3)).unwrap().1, lines_of(&fs::read(path).unwrap()).len()), (0, 4));
}

#[test]
fn a_file_of_each_version_gives_its_old_values_and_can_be_extended() {
    for bytes in [stored(1), stored(2), [stored(2), stored(1)].concat()] {
        let (_folder, path) = file_with(&bytes);
        assert_eq!(analyse(&path, &endings(0..2)).unwrap(), (vec![30, 30], 2));
        assert_eq!(analyse(&path, &stored_decisions()).unwrap(), (STORED_VALUES.into(), 0));
        assert_eq!(analyse(&path, &endings(0..2)).unwrap(), (vec![30, 30], 0));
        assert!(fs::read(path).unwrap().starts_with(&bytes));
    }
}

/// Flipping each of `bits` must give an error that names the line, and leave the file as it is.
fn assert_flips_are_noticed(sound: &[u8], bits: impl Iterator<Item = usize>) {
    let (_folder, path) = file_with(sound);
    for bit in bits {
        let mut damaged = sound.to_vec();
        damaged[bit / 8] ^= 1 << (bit % 8);
        fs::write(&path, &damaged).unwrap();
        let (error, line) = (refusal(&path), lines_of(&sound[..=bit / 8]).len());
        assert!(error.contains(&format!("a.jsonl:{line}")) && error.contains("damaged"), "bit {bit}: {error}");
        assert!(fs::read(&path).unwrap() == damaged);
    }
}

#[test]
fn any_flipped_bit_is_noticed() {
    let small = three_records();
    assert_flips_are_noticed(&small, 0..8 * small.len());
    let (real, mut rng) = (stored(2), Seed(14).rng());
    assert_flips_are_noticed(&real, (0..2000).map(|_| rng.random_range(0..8 * real.len())));
}

#[test]
fn what_is_added_to_a_file_of_version_1_is_checked() {
    let (_folder, path) = file_with(&stored(1));
    analyse(&path, &endings(0..1)).unwrap();
    let extended = fs::read(path).unwrap();
    assert_flips_are_noticed(&extended, 8 * stored(1).len()..8 * extended.len());
}

#[test]
fn a_record_without_its_checksum_is_refused_in_version_2() {
    let (_folder, path) = file_with(&[&stored(2), lines_of(&stored(1))[1]].concat());
    assert!(refusal(&path).contains("a.jsonl:10: this record is damaged (it has no checksum)"));
}

#[test]
fn the_remedies_for_damage_keep_the_sound_records() {
    let text = String::from_utf8(three_records()).unwrap();
    let (_folder, path) =
        file_with(text.replacen("\"depth\":6", "\"depth\":4", 1).replacen(",30]", ",31]", 1).as_bytes());
    let damaged = fs::read(&path).unwrap();
    let mut lines = lines_of(&damaged);

    assert!(refusal(&path).contains("put in its place the first line of another analysis"));
    let other = stored(2);
    lines[0] = lines_of(&other)[0];
    fs::write(&path, lines.concat()).unwrap();

    assert!(refusal(&path).contains("a.jsonl:2: this record is damaged (its checksum is wrong); delete the line"));
    lines.remove(1);
    fs::write(&path, lines.concat()).unwrap();
    assert_eq!(analyse(&path, &endings(0..3)).unwrap(), (vec![30; 3], 1));
}

#[test]
fn a_last_line_that_is_torn_anywhere_is_searched_again() {
    let whole = three_records();
    let last = lines_of(&whole)[3].len();
    for lost in (1..25).chain([last / 2, last - 1]) {
        let (_folder, path) = file_with(&whole[..whole.len() - lost]);
        assert_eq!(analyse(&path, &endings(0..3)).unwrap(), (vec![30; 3], 1), "{lost}");
        assert!(fs::read(path).unwrap() == whole);
    }
}

#[test]
fn line_endings_and_a_mark_from_an_editor_on_windows_are_no_damage() {
    let text = format!("\u{feff}{}\r\n", String::from_utf8(stored(2)).unwrap().replace('\n', "\r\n"));
    let (_folder, path) = file_with(text.as_bytes());
    assert_eq!(analyse(&path, &stored_decisions()).unwrap(), (STORED_VALUES.into(), 0));
}

#[test]
fn a_file_of_another_kind_is_left_alone() {
    let others = [
        "[Event \"?\"]\n\n1. e4 *\n",
        "no line break",
        "\n",
        "{\"step\":1}\n",
        "{\"format\":\"playlike-run\",\"format_version\":1}\n",
    ];
    for other in others {
        let (folder, path) = file_with(other.as_bytes());
        assert!(refusal(&path).contains("a.jsonl is not a playlike-analysis file"), "{other}");
        assert!(Analysis::open_shard(&path, Shard::new(0, 2).unwrap(), &wishes()).is_err());
        assert!(refusal(folder.path()).contains("it is a folder"));

        // Nor if it takes the name only after the analysis was opened.
        fs::remove_file(&path).unwrap();
        let mut analysis = Analysis::open(&path, &wishes()).unwrap();
        fs::write(&path, other).unwrap();
        assert!(analysis.fill(&endings(0..1), &Silent).is_err());
        assert_eq!((fs::read_to_string(&path).unwrap(), folder.path().read_dir().unwrap().count()), (other.into(), 1));
    }
}

#[test]
fn a_link_is_written_through_and_a_bad_path_is_found_at_once() {
    let (folder, path) = file_with(b"");
    let link = folder.path().join("link");
    std::os::unix::fs::symlink(&path, &link).unwrap();
    analyse(&link, &endings(0..1)).unwrap();
    assert!(link.is_symlink() && analyse(&path, &endings(0..1)).unwrap().1 == 0);
    assert!(Analysis::open(&path.join("under a file"), &wishes()).is_err());
}
