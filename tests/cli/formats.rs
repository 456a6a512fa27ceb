//! What earlier versions stored still opens, and gives what it gave then.

use std::fs;

use crate::workspace::{Workspace, in_repository, number};

const PLAYER: &str = "dataset --player simulated-player-01";

/// A file of each format, a command that reads it, and a figure of that command's JSON.
const USES: [(&str, &str, &str, f64); 7] = [
    ("dataset/manifest.json", "inspect dataset", "/positions", 2459.0),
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

fn with_version_1() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_folder(&in_repository("tests/data/formats/v1"), ".");
    workspace
}

#[test]
fn every_file_of_version_1_gives_its_old_result() {
    let workspace = with_version_1();
    for (file, command, key, expected) in USES {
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
    for (file, command, ..) in USES {
        let workspace = with_version_1();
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
