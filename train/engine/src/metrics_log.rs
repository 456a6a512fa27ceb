//! A run's figures over time: in `metrics.jsonl`, one JSON object a line for all stages, and for TensorBoard.

use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use fs_err::{File, OpenOptions};
use playlike_core::stored::write_whole;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::tensorboard::{EventFile, now};

const FILE: &str = "metrics.jsonl";
const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    Train,
    Validation,
}

#[derive(Serialize, Deserialize)]
struct Line {
    format_version: u32,
    stage: String,
    split: Split,
    step: u64,
    /// Trained on so far. The first release wrote neither this nor the next two.
    #[serde(skip_serializing_if = "Option::is_none")]
    examples: Option<u64>,
    /// That the stage has taken, without those between a stop and its resumption.
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<f64>,
    #[serde(flatten)]
    figures: Map<String, Value>,
}

impl Line {
    fn text(&self) -> String {
        serde_json::to_string(self).expect("its keys are strings") + "\n"
    }
}

pub struct MetricsLog {
    file: File,
    events: EventFile,
    stage: String,
    opened: Instant,
    seconds_before: f64,
}

impl MetricsLog {
    /// Empty if the run has logged nothing.
    pub fn text_of(run: &Path) -> io::Result<String> {
        let path = run.join(FILE);
        Ok(path
            .exists()
            .then(|| fs_err::read(path))
            .transpose()?
            .map_or(String::new(), |bytes| String::from_utf8_lossy(&bytes).into()))
    }

    /// Less any that an interruption cut short.
    fn lines_of(run: &Path) -> io::Result<Vec<Line>> {
        Ok(Self::text_of(run)?.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }

    /// Drops what is about to be done again: the stage's steps after `resumed_step`, and that one's validation.
    pub fn open(run: &Path, stage: &str, resumed_step: u64) -> io::Result<Self> {
        let mut lines = Self::lines_of(run)?;
        lines.retain(|line| {
            line.stage != stage || line.step + u64::from(line.split == Split::Validation) <= resumed_step
        });
        write_whole(&run.join(FILE), String::from_iter(lines.iter().map(Line::text)).as_bytes())?;
        let mut log = Self {
            file: OpenOptions::new().append(true).open(run.join(FILE))?,
            events: EventFile::create(&run.join("tensorboard").join(stage), resumed_step)?,
            stage: stage.into(),
            opened: Instant::now(),
            seconds_before: lines.iter().rfind(|line| line.stage == stage).and_then(|line| line.seconds).unwrap_or(0.0),
        };
        // TensorBoard can only forget whole steps.
        let mut forgotten = lines.iter().filter(|line| line.stage == stage && line.step == resumed_step);
        forgotten.try_for_each(|line| log.plot(line))?;
        Ok(log)
    }

    /// Of the stage's validation that had this whole `loss`: that loss without its auxiliary terms.
    pub fn cross_entropy_at(run: &Path, stage: &str, loss: f64) -> io::Result<Option<f64>> {
        let is_it = |line: &Line| {
            line.stage == stage
                && line.split == Split::Validation
                && line.figures.get("loss").is_some_and(|its| *its == loss)
        };
        let line = Self::lines_of(run)?.into_iter().find(is_it);
        Ok(line.map(|line| line.figures.get("policy").and_then(Value::as_f64).unwrap_or(loss)))
    }

    /// Takes over the lines of a stage that another run trained.
    pub fn copy_stage(from: &Path, to: &Path, stage: &str) -> io::Result<()> {
        let mut log = Self::open(to, stage, 0)?;
        Self::lines_of(from)?.iter().filter(|line| line.stage == stage).try_for_each(|line| log.add(line))
    }

    pub fn write(&mut self, split: Split, step: u64, examples: u64, figures: &[(&str, f64)]) -> io::Result<()> {
        let figures = figures.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let [seconds, time] = [self.seconds_before + self.opened.elapsed().as_secs_f64(), now()]
            .map(|seconds| Some((1000.0 * seconds).round() / 1000.0));
        let (format_version, stage, examples) = (FORMAT_VERSION, self.stage.clone(), Some(examples));
        self.add(&Line { format_version, stage, split, step, examples, seconds, time, figures })
    }

    fn add(&mut self, line: &Line) -> io::Result<()> {
        self.file.write_all(line.text().as_bytes())?;
        self.plot(line)
    }

    fn plot(&mut self, Line { split, step, figures, .. }: &Line) -> io::Result<()> {
        let split = if *split == Split::Train { "train" } else { "validation" };
        self.events
            .add(*step, figures.iter().filter_map(|(name, value)| Some((format!("{split}/{name}"), value.as_f64()?))))
    }
}
