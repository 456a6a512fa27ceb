//! A temporary folder to run `playlike` in, with `tiny.toml` in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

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

    /// With the nine networks, and without Maia-2200.
    pub fn with_maia1() -> Self {
        Self::new().after_fetching("weights/maia1")
    }

    pub fn with_maia2200() -> Self {
        Self::with_maia1().after_fetching("weights/maia2200")
    }

    fn after_fetching(self, from: &str) -> Self {
        assert!(self.command("fetch maia1 --from").arg(reference(from)).output().unwrap().status.success());
        self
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

    /// A folder of the repository, with all that is in it.
    pub fn copy_folder(&self, from: &Path, name: &str) {
        fs::create_dir_all(self.path(name)).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let copy = if entry.path().is_dir() { Self::copy_folder } else { Self::copy };
            copy(self, &entry.path(), &format!("{name}/{}", entry.file_name().display()));
        }
    }

    /// In order.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// Arguments are split at spaces; `~` stands for a space within one.
    pub fn command(&self, line: &str) -> Command {
        self.command_under("", line)
    }

    /// As the arguments of a `launcher`, such as `mpirun -n 2`.
    pub fn command_under(&self, launcher: &str, line: &str) -> Command {
        let words = |text: &str| Vec::from_iter(text.split_whitespace().map(|word| word.replace('~', " ")));
        let words = [words(launcher), vec![env!("CARGO_BIN_EXE_playlike").into()], words(line)].concat();
        let mut command = Command::new(&words[0]);
        command.current_dir(self.0.path()).args(&words[1..]).env("PLAYLIKE_HOME", self.path("home"));
        command
    }

    /// Returns once `run` has logged that step of `stage`. Stderr is kept for `wait_with_output`.
    pub fn start_until(&self, mut command: Command, run: &str, stage: &str, step: u64) -> Child {
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until(&mut child, || self.metrics(run).iter().any(|line| line["stage"] == stage && line["step"] == step));
        child
    }

    /// The models bit for bit, the log and the results.
    #[track_caller]
    pub fn assert_same_run(&self, one: &str, other: &str) {
        let models = ["population", "enrich", "matcher"].map(|stage| format!("{stage}/model.safetensors"));
        for file in models.iter().map(String::as_str).chain(["results.csv", "scores.json"]) {
            assert!(self.read(&format!("{one}/{file}")) == self.read(&format!("{other}/{file}")), "{file} differs");
        }
        assert_eq!(self.metrics(one), self.metrics(other));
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

    /// The whole lines of a run's `metrics.jsonl`, less the speeds and times.
    pub fn metrics(&self, run: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.path(run).join("metrics.jsonl")).unwrap_or_default();
        let mut lines: Vec<Value> = text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let is_timed = |key: &str| ["examples_per_second", "seconds", "time"].contains(&key);
        lines.iter_mut().for_each(|line| line.as_object_mut().unwrap().retain(|key, _| !is_timed(key)));
        lines
    }

    /// `tiny.toml` on the files of [`Self::take_games_of`].
    pub fn write_config_for_files(&self, name: &str) {
        let tiny = include_str!("tiny.toml");
        let simulation = &tiny[tiny.find("[data.simulate]").unwrap()..tiny.find("[prototypes]").unwrap()];
        let files = "population = 'population.pgn'\nprototypes = 'prototypes.pgn'\ntest = 'test.pgn'\n";
        self.write(name, &tiny.replace(simulation, files));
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

#[track_caller]
pub fn wait_until(child: &mut Child, mut has_happened: impl FnMut() -> bool) {
    while !has_happened() {
        assert!(child.try_wait().unwrap().is_none() || has_happened(), "the command ended too soon");
        sleep(Duration::from_millis(1));
    }
}

#[cfg(unix)]
pub fn signal(process: u32, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap().success());
}
