//! Datasets that are interrupted, added to, or damaged.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use playlike_core::Shard;
use playlike_core::progress::Silent;
use playlike_data::dataset::Dataset;
use playlike_data::{DataError, Filter, Games, Overview, Preparation, PreparedDataset, Selection};
use tempfile::{TempDir, tempdir};
use walkdir::WalkDir;

/// Every hundredth is skipped, and every 75th repeats the first.
fn games(numbers: std::ops::Range<usize>) -> String {
    let game = |number: usize| {
        let (number, rating) =
            (if number.is_multiple_of(75) { 0 } else { number }, if number % 100 == 1 { "?" } else { "1500" });
        format!(
            "[White \"Regular{}\"]\n[Black \"guest{number}\"]\n[WhiteElo \"{rating}\"]\n[BlackElo \"1600\"]\n\n\
             1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5 1-0\n\n",
            number % 3
        )
    };
    numbers.map(game).collect()
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempdir().unwrap());
        folder.write("january", games(0..700));
        folder.write("february", games(700..2400));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// In shards of 512 games.
    fn prepare(&self, files: &[&str], out: &str, append: bool) -> Result<PreparedDataset, DataError> {
        self.prepare_as(Preparation { append, ..Preparation::default() }, files, out)
    }

    fn prepare_as(&self, preparation: Preparation, files: &[&str], out: &str) -> Result<PreparedDataset, DataError> {
        let games = Games::open(&Vec::from_iter(files.iter().map(|file| self.path(file))), &Selection::default())?;
        Preparation { blocks_per_shard: NonZeroUsize::MIN, ..preparation }.run(&games, &self.path(out), &Silent)
    }

    /// Fails near the end of February, by damage that a reader meets only after 5 MiB more.
    fn interrupt(&self, files: &[&str], out: &str, append: bool) {
        let text = games(700..1900) + &format!("[White \"late\"] 1. e4 *\n{}\n", " ".repeat(1 << 20)).repeat(8);
        let whole = fs::read(self.path("february")).unwrap();
        self.write("february", [zstd::encode_all(text.as_bytes(), 0).unwrap(), b"not a frame".into()].concat());
        assert!(matches!(self.prepare(files, out, append), Err(DataError::Unreadable { .. })));
        self.write("february", whole);
    }

    fn contents(&self, name: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let files = WalkDir::new(self.path(name))
            .into_iter()
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| path.is_file());
        files.map(|path| (path.strip_prefix(self.path(name)).unwrap().into(), fs::read(path).unwrap())).collect()
    }
}

fn error_of<T>(outcome: Result<T, DataError>) -> String {
    outcome.err().expect("an error").to_string()
}

#[test]
fn an_interrupted_dataset_is_finished_byte_for_byte_without_redoing_its_shards() {
    let (folder, both) = (Folder::new(), ["january", "february"]);
    folder.prepare(&both, "unbroken", false).unwrap();
    folder.interrupt(&both, "resumed", false);
    assert!(error_of(Games::open(&[folder.path("resumed")], &Selection::default())).contains("is not finished"));

    folder.write("march", games(3000..5000));
    for others in [&["january", "march"][..], &["january"]] {
        let error = error_of(folder.prepare(others, "resumed", false));
        assert!(error.contains("was interrupted in") && error.contains("february"), "{error}");
    }

    // What a killed process leaves beyond its last record, and a second name for a finished shard.
    folder.write("resumed/games/.tmpAbC123", "half a shard");
    folder.write("resumed/players/00009.parquet", "unrecorded");
    fs::hard_link(folder.path("resumed/games/00002.parquet"), folder.path("third")).unwrap();
    folder.prepare(&both, "resumed", false).unwrap();
    assert!(folder.contents("resumed") == folder.contents("unbroken"));
    folder.write("third", "the same file");
    assert_eq!(fs::read(folder.path("resumed/games/00002.parquet")).unwrap(), b"the same file");
}

#[test]
fn merged_shards_are_the_unsharded_dataset_even_if_one_never_ran() {
    let (folder, both) = (Folder::new(), ["january", "february"]);
    let (whole, files) = (folder.prepare(&both, "whole", false).unwrap().dataset, |name: &str| {
        ["games", "players"].map(|part| folder.contents(&format!("{name}/{part}")))
    });
    for count in [2, 3, 7] {
        let out = format!("of-{count}");
        for shard in Shard::new(0, count).unwrap().all().filter(|shard| shard.index() != 2) {
            let part = folder.prepare_as(Preparation { shard, ..Preparation::default() }, &both, &out).unwrap().dataset;
            assert!(part.summary().games_read < whole.summary().games_read && !folder.path(&out).exists());
        }
        let merged = folder.prepare(&both, &out, false).unwrap().dataset;
        assert!(merged.checksum() == whole.checksum() && files(&out) == files("whole"));
        assert_eq!(merged.summary().skipped, whole.summary().skipped);
        assert!(
            merged.source_files().eq(whole.source_files()) && Shard::parts_of(&folder.path(&out)).unwrap().is_empty()
        );
    }

    let first = Preparation { shard: Shard::new(0, 2).unwrap(), ..Preparation::default() };
    folder.prepare_as(first, &both, "mixed").unwrap();
    assert!(matches!(folder.prepare(&["february", "january"], "mixed", false), Err(DataError::OtherPart(_))));
    // The part has half of January, where it should now have all of it.
    folder.prepare_as(first, &["january"], "grown").unwrap();
    assert!(matches!(folder.prepare(&both, "grown", false), Err(DataError::OtherPart(_))));
}

#[test]
fn months_added_later_give_the_same_games_and_players_as_all_at_once() {
    let folder = Folder::new();
    let at_once = folder.prepare(&["january", "february"], "at-once", false).unwrap().dataset;
    let january = folder.prepare(&["january"], "added", false).unwrap().dataset;
    assert!(error_of(folder.prepare(&["february"], "added", false)).contains("`--append`"));

    folder.interrupt(&["february"], "added", true);
    assert_eq!(Dataset::open(&folder.path("added")).unwrap().checksum(), january.checksum());
    let PreparedDataset { dataset, added } = folder.prepare(&["january", "february"], "added", true).unwrap();
    assert_eq!((added.games_read, dataset.summary()), (1700, at_once.summary()));
    assert_eq!(dataset.history("regular1").unwrap().into_games(), at_once.history("REGULAR1").unwrap().into_games());

    let players = |games: Games| Overview::of(&games, 5, &Silent).map(|all| (all.players, all.top_players)).unwrap();
    let from_pgn =
        players(Games::open(&[folder.path("january"), folder.path("february")], &Selection::default()).unwrap());
    assert_eq!((from_pgn.0, &*from_pgn.1[0].name), (3 + at_once.summary().games_kept, "Regular1"));
    assert_eq!(players(Games::Dataset(dataset)), from_pgn);
}

#[test]
fn adding_nothing_or_the_wrong_thing_leaves_a_dataset_as_it_was() {
    let folder = Folder::new();
    folder.prepare(&["january"], "dataset", false).unwrap();
    folder.write("dataset/games/2023.parquet", "the user's own");
    let before = folder.contents("dataset");
    fs::copy(folder.path("january"), folder.path("renamed")).unwrap();
    assert_eq!(folder.prepare(&["renamed"], "dataset", false).unwrap().added.games_read, 0);

    folder.write("unrated", games(1..2));
    assert!(error_of(folder.prepare(&["unrated"], "dataset", true)).contains("`--assume-rating"));
    assert!(error_of(folder.prepare(&["dataset"], "dataset", true)).contains("only PGN"));
    let paper =
        Games::open(&[folder.path("february")], &Selection { filter: Some(Filter::Paper), ..Selection::default() });
    let appending = Preparation { append: true, ..Preparation::default() };
    assert!(error_of(appending.run(&paper.unwrap(), &folder.path("dataset"), &Silent)).contains("was prepared with"));
    assert!(folder.contents("dataset") == before);

    let lock = fs::File::create(folder.path("dataset/.dataset.playlike-lock")).unwrap();
    lock.lock().unwrap();
    assert!(error_of(folder.prepare(&["february"], "dataset", true)).contains("another playlike"));
    drop(lock);

    folder.write("dataset/players/00001.parquet", "");
    assert!(error_of(folder.prepare(&["january"], "dataset", false)).contains("00001.parquet is not"));
}

#[test]
fn the_whole_of_a_truncated_archive_adds_only_the_rest() {
    let folder = Folder::new();
    let archive = zstd::encode_all(games(0..2400).as_bytes(), 0).unwrap();
    folder.write("month.zst", &archive[..archive.len() * 2 / 3]);
    let part = folder.prepare(&["month.zst"], "dataset", false).unwrap().added;
    assert!(part.games_kept > 500 && part.notes().len() == 1);

    folder.write("month.zst", &archive);
    let whole = folder.prepare(&["month.zst"], "whole", false).unwrap().added;
    let PreparedDataset { dataset, added } = folder.prepare(&["month.zst"], "dataset", true).unwrap();
    assert!(dataset.summary().games_kept == whole.games_kept && dataset.summary().notes().is_empty());
    assert!(part.games_read + added.games_read <= whole.games_read + 2, "only the cut game is read twice");
}

#[test]
fn one_players_games_are_read_without_the_other_shards() {
    let folder = Folder::new();
    let dataset = folder.prepare(&["january", "february"], "dataset", false).unwrap().dataset;
    for shard in [0, 2, 3, 4] {
        fs::remove_file(folder.path(&format!("dataset/games/{shard:05}.parquet"))).unwrap();
    }
    assert_eq!(dataset.history("guest702").unwrap().positions(), 1);
    let error = error_of(dataset.history("Regulr2"));
    assert!(
        error.contains("nearest names are [\"Regular2\"") && error.contains("frequent \"Regular1\" (792)"),
        "{error}"
    );
}

#[test]
fn any_flipped_bit_or_swapped_file_is_an_error_that_names_the_file() {
    let folder = Folder::new();
    folder.write("few", games(2..40));
    folder.prepare(&["few"], "dataset", false).unwrap();
    folder.prepare(&["january"], "other", false).unwrap();
    let read = |folder: &Path| Dataset::open(folder)?.history("regular0");
    for name in ["games/00000.parquet", "players/00000.parquet"] {
        let path = folder.path("dataset").join(name);
        let whole = fs::read(&path).unwrap();
        let flipped = (0..whole.len()).step_by(37).map(|at| {
            let mut bytes = whole.clone();
            bytes[at] ^= 1 << (at % 8);
            bytes
        });
        let others = [Vec::new(), whole[..whole.len() / 2].into(), fs::read(folder.path("other").join(name)).unwrap()];
        for bytes in flipped.chain(others) {
            fs::write(&path, bytes).unwrap();
            assert!(error_of(read(&folder.path("dataset"))).starts_with(path.to_str().unwrap()));
        }
        fs::write(&path, whole).unwrap();
    }
    let manifest = fs::read_to_string(folder.path("dataset/manifest.json")).unwrap();
    for damaged in
        [&manifest[..100], "{\"name\": \"a web app\"}", &manifest.replace("\"games\": 38", "\"games\": 3800000000")]
    {
        folder.write("dataset/manifest.json", damaged);
        assert!(error_of(read(&folder.path("dataset"))).contains("manifest.json is not a playlike-dataset file"));
    }
}
