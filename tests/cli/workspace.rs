//! A temporary folder to run `playlike` in, with `tiny.toml` in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Workspace(TempDir);

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn reference(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("PLAYLIKE_REFERENCE_DATA").expect("PLAYLIKE_REFERENCE_DATA")).join(path)
}

impl Workspace {
    pub fn new() -> Self {
        let workspace = Self(TempDir::new().unwrap());
        workspace.write("tiny.toml", include_str!("tiny.toml"));
        workspace
    }

    pub fn with_maia1() -> Self {
        let workspace = Self::new();
        assert!(
            workspace.command("fetch maia1 --from").arg(reference("weights/maia1")).output().unwrap().status.success()
        );
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn copy(&self, from: &Path, name: &str) {
        fs::copy(from, self.path(name)).unwrap();
    }

    /// Arguments are split at spaces; `~` stands for a space within one.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_playlike"));
        command.current_dir(self.0.path()).args(line.split_whitespace().map(|argument| argument.replace('~', " ")));
        command.env("PLAYLIKE_HOME", self.path("home"));
        command
    }

    /// Stdout and stderr of a command that must exit with `status`.
    #[track_caller]
    pub fn expect(&self, status: i32, line: &str) -> (String, String) {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "playlike {line}\n{stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.expect(0, &format!("{line} --json")).0).unwrap()
    }

    #[track_caller]
    pub fn assert_fails(&self, line: &str, message: &str) {
        let (stdout, stderr) = self.expect(1, line);
        assert!(stdout.is_empty() && stderr.contains(message) && !stderr.contains("panicked"), "{stderr}");
    }

    /// The whole lines of a run's `metrics.jsonl`, less the speeds.
    pub fn metrics(&self, run: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.path(run).join("metrics.jsonl")).unwrap_or_default();
        let mut lines: Vec<Value> = text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        lines.iter_mut().for_each(|line| drop(line.as_object_mut().unwrap().remove("examples_per_second")));
        lines
    }

    /// Copies a run's simulated PGN files here.
    pub fn take_games_of(&self, run: &str) {
        let mut folders = fs::read_dir(self.path(run).join("data")).unwrap().map(|entry| entry.unwrap().path());
        let simulated = folders.find(|folder| folder.join("test.pgn").exists()).unwrap();
        for file in ["population.pgn", "prototypes.pgn", "test.pgn"] {
            self.copy(&simulated.join(file), file);
        }
    }
}

pub fn row<'a>(results: &'a Value, method: &str, budget: u64) -> &'a Value {
    let rows = results["rows"].as_array().unwrap();
    rows.iter().find(|row| row["method"] == method && row["budget"] == budget).unwrap()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}
