//! What earlier versions stored still opens, and gives what it gave then.

use std::fs;

use crate::workspace::{Workspace, in_repository, number};

const PLAYER: &str = "dataset --player simulated-player-01";

/// A file, a command that reads it, and a figure of that command's JSON.
type Use = (&'static str, &'static str, &'static str, f64);

const VERSION_1: [Use; 8] = [
    ("dataset/manifest.json", "inspect dataset", "/positions", 2459.0),
    ("predictions.parquet", "eval PLAYER --last 10 --external predictions.parquet", "/perplexity", 103.83257),
    ("model/config.json", "identify PLAYER --model model", "/candidates/0/probability", 0.6421696),
    ("model/model.safetensors", "identify PLAYER --model model", "/candidates/1/probability", 0.3578304),
    ("player.safetensors", "eval PLAYER --last 10 --model model --as player.safetensors", "/perplexity", 44.42115),
    ("run/population/checkpoints/step-00000002.safetensors", "train population run.toml --out run", "/loss", 4.61904),
    ("analysis.jsonl", "regan analyse PLAYER --last-move 10 --analysis analysis.jsonl", "/excluded/decided", 7.0),
    (
        "calibration.json",
        "regan test PLAYER --last-move 10 --analysis analysis.jsonl --calibration calibration.json",
        "/asd/projected",
        0.589219,
    ),
];

const AS_PLAYER: &str = "eval PLAYER --last 10 --model model --as player.safetensors";

const VERSION_2: [Use; 7] = [
    ("dataset/manifest.json", "inspect dataset", "/with_clocks", 32.0),
    ("model/config.json", AS_PLAYER, "/result_cross_entropy", 0.76144),
    ("model/model.safetensors", AS_PLAYER, "/think_time/cross_entropy", 3.266847),
    ("player.safetensors", AS_PLAYER, "/perplexity", 25.1277),
    ("player.safetensors", AS_PLAYER, "/think_time/correlation", 0.872984),
    (
        "weighed.safetensors",
        "eval PLAYER --last 10 --model model --as weighed.safetensors --drawn --no-engine",
        "/perplexity",
        44.78855,
    ),
    (
        "gallery.safetensors",
        "identify PLAYER --last 20 --among gallery.safetensors",
        "/candidates/0/probability",
        0.990148,
    ),
];

/// Each with the files of its version in a folder of its own.
fn uses() -> impl Iterator<Item = (Workspace, Use)> {
    let of = |version, uses: &'static [Use]| uses.iter().map(move |&each| (with_version(version), each));
    of(1, &VERSION_1).chain(of(2, &VERSION_2))
}

pub fn with_version(version: u32) -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_folder(&in_repository(&format!("tests/data/formats/v{version}")), ".");
    workspace
}

#[test]
fn every_stored_file_gives_its_old_result() {
    for (workspace, (file, command, key, expected)) in uses() {
        let (json, log) = workspace.expect(0, &(command.replace("PLAYER", PLAYER) + " --json"));
        let found = number(serde_json::from_str::<serde_json::Value>(&json).unwrap().pointer(key).unwrap());
        assert!((found / expected - 1.0).abs() < 1e-4, "{file}: {found} against {expected}");
        // Doing the work afresh would give the same figure.
        assert!(
            log.contains("resuming after step 2") == file.starts_with("run/") && !log.contains("analysing"),
            "{log}"
        );
    }
}

#[test]
fn a_file_of_a_newer_version_is_refused_by_name_and_left_alone() {
    for (workspace, (file, command, ..)) in uses() {
        let mut bytes = workspace.read(file);
        let label = bytes.windows(14).position(|text| text == b"format_version").unwrap();
        *bytes[label..].iter_mut().find(|byte| byte.is_ascii_digit()).unwrap() = b'9';
        fs::write(workspace.path(file), &bytes).unwrap();
        let (_, log) = workspace.expect(1, &command.replace("PLAYER", PLAYER));
        let name = file.rsplit('/').next().unwrap();
        assert!(
            log.contains(&format!("{name} is a playlike-")) && log.contains("of version 9, and this playlike"),
            "{log}"
        );
        assert!(workspace.read(file) == bytes);
    }
}
