//! `metrics.jsonl`: one JSON object a line, for all the stages of a run.

use std::io::{self, Write};
use std::path::Path;

use fs_err::{File, OpenOptions};
use playlike_encoding::stored::write_whole;
use serde_json::{Value, json};

const FORMAT_VERSION: u32 = 1;

pub struct MetricsLog {
    file: File,
    stage: String,
}

impl MetricsLog {
    /// Drops the stage's lines after `resumed_step`, as those steps are about to be done again,
    /// and any line that an interruption cut short.
    pub fn open(path: &Path, stage: &str, resumed_step: Option<u64>) -> io::Result<Self> {
        if path.exists() {
            let stands = |line: &&str| {
                serde_json::from_str::<Value>(line)
                    .is_ok_and(|line| line["stage"] != stage || line["step"].as_u64() <= resumed_step)
            };
            let kept: String =
                fs_err::read_to_string(path)?.lines().filter(stands).flat_map(|line| [line, "\n"]).collect();
            write_whole(path, kept.as_bytes())?;
        }
        Ok(Self { file: OpenOptions::new().create(true).append(true).open(path)?, stage: stage.into() })
    }

    /// Takes over the lines of a stage that another run trained.
    pub fn copy_stage(from: &Path, to: &Path, stage: &str) -> io::Result<()> {
        let mut log = Self::open(to, stage, None)?;
        let lines = from.exists().then(|| fs_err::read_to_string(from)).transpose()?.unwrap_or_default();
        let belongs = |line: &&str| serde_json::from_str::<Value>(line).is_ok_and(|line| line["stage"] == stage);
        log.file.write_all(String::from_iter(lines.lines().filter(belongs).flat_map(|line| [line, "\n"])).as_bytes())
    }

    pub fn write(&mut self, split: &str, step: u64, figures: &[(&str, f64)]) -> io::Result<()> {
        let mut line = json!({ "format_version": FORMAT_VERSION, "stage": self.stage, "split": split, "step": step });
        figures.iter().for_each(|&(name, value)| line[name] = value.into());
        self.file.write_all(format!("{line}\n").as_bytes())
    }
}
