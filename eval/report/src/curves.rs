//! Training curves from `metrics.jsonl`: of one run, or of several laid over each other.

use maud::{Markup, html};
use serde::Deserialize;

use crate::metric::counted;
use crate::page::Section;
use crate::plot::{Across, Look, Marks, Plot, Point, Series, Shape, legend};

const MOST_POINTS: usize = 200;
const MOST_MARKERS: usize = 30;
const SPLITS: [(Split, &str, Look); 2] = [
    (Split::Train, "training", Look::solid(0x9FB3C8, Shape::Square)),
    (Split::Validation, "validation", Look::solid(0x243B53, Shape::Circle)),
];
/// Okabe and Ito's. More runs than these could not be told apart.
const RUNS: [Look; 8] = [
    Look::solid(0x0072B2, Shape::Circle),
    Look::solid(0xD55E00, Shape::Square),
    Look::solid(0x009E73, Shape::Triangle),
    Look::solid(0xCC79A7, Shape::Diamond),
    Look::solid(0xE69F00, Shape::Circle),
    Look::solid(0x56B4E9, Shape::Square),
    Look::solid(0x000000, Shape::Triangle),
    Look::solid(0x999999, Shape::Diamond),
];

#[derive(Deserialize)]
struct Reading {
    stage: String,
    split: Split,
    step: u64,
    examples: Option<u64>,
    loss: Option<f64>,
    policy: Option<f64>,
    top1: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Split {
    Train,
    Validation,
}

type Figure = fn(&Reading) -> Option<f64>;

const STEP: Figure = |reading| Some(reading.step as f64);
const TOP1: Figure = |reading| Some(100.0 * reading.top1?);

/// Each stage's readings, in the order of their first.
fn stages_of(metrics_jsonl: &str) -> Vec<Vec<Reading>> {
    // An interruption may have cut the last line short.
    let readings = metrics_jsonl.lines().filter_map(|line| serde_json::from_str::<Reading>(line).ok());
    let mut stages: Vec<Vec<Reading>> = Vec::new();
    for reading in readings {
        match stages.iter_mut().find(|stage| stage[0].stage == reading.stage) {
            Some(stage) => stage.push(reading),
            None => stages.push(vec![reading]),
        }
    }
    stages
}

pub fn section(metrics_jsonl: &str) -> Section {
    let plot = |title, stage: &[Reading], figure| {
        Plot::new(
            title,
            Across::Numbers("step"),
            SPLITS.map(|(split, _, look)| series(stage, split, look, [STEP, figure])),
        )
    };
    let stages = stages_of(metrics_jsonl);
    let body = (!stages.is_empty()).then(|| {
        html! {
            (legend(SPLITS.map(|(_, name, look)| look.beside(name))))
            @for stage in &stages {
                @let steps = stage.iter().map(|reading| reading.step).max().unwrap_or(0);
                h3 { (stage[0].stage) ", " (counted(steps as usize, "step")) }
                div.columns {
                    (plot("Loss", stage, |reading| reading.loss).html())
                    @if stage.iter().any(|reading| reading.top1.is_some()) {
                        (plot("Top-1 accuracy, %", stage, TOP1).html())
                    }
                }
            }
        }
    });
    Section::or_absent("training", "Training", body, "This run has no training log.")
}

/// From each run's name and log. The first few are drawn.
pub fn overlaid(runs: &[(String, &str)]) -> Section {
    let logs = Vec::from_iter(runs.iter().take(RUNS.len()).map(|(_, log)| stages_of(log)));
    let mut names = Vec::new();
    for stage in logs.iter().flatten() {
        if !names.contains(&&stage[0].stage) {
            names.push(&stage[0].stage);
        }
    }
    let body = (!names.is_empty()).then(|| {
        html! {
            p {
                "The cross-entropy leaves out the auxiliary losses, whose weights may differ between the runs. "
                "Where runs share a stage, their curves hide each other."
                @if runs.len() > RUNS.len() { " Of the " (runs.len()) " runs, the first " (RUNS.len()) " are drawn." }
            }
            (legend(runs.iter().zip(RUNS).map(|((name, _), look)| look.beside(name))))
            @for name in names {
                h3 { (name) }
                (stage_overlaid(&Vec::from_iter(logs.iter().zip(RUNS).filter_map(|(stages, look)| {
                    Some((&stages.iter().find(|stage| stage[0].stage == *name)?[..], look))
                }))))
            }
        }
    });
    Section::or_absent("training", "Training", body, "No run has a training log.")
}

fn stage_overlaid(runs: &[(&[Reading], Look)]) -> Markup {
    let all = || runs.iter().flat_map(|(stage, _)| *stage);
    // Runs with other batch sizes are alike in examples, not in steps. Old logs have only the steps.
    let (across, x): (_, Figure) = match all().all(|reading| reading.examples.is_some()) {
        true => ("examples seen", |reading| Some(reading.examples? as f64)),
        false => ("step", STEP),
    };
    let plot = |title, split, y| {
        Plot::new(title, Across::Numbers(across), runs.iter().map(|&(stage, look)| series(stage, split, look, [x, y])))
    };
    let cross_entropy: Figure = |reading| reading.policy.or(reading.loss);
    html! {
        div.columns.narrow {
            (plot("Training cross-entropy", Split::Train, cross_entropy).html())
            (plot("Validation cross-entropy", Split::Validation, cross_entropy).html())
            @if all().any(|reading| reading.top1.is_some()) {
                (plot("Validation top-1 accuracy, %", Split::Validation, TOP1).html())
            }
        }
    }
}

fn series(stage: &[Reading], split: Split, look: Look, [x, y]: [Figure; 2]) -> Series {
    let readings = stage.iter().filter(|reading| reading.split == split);
    let points = thinned(&Vec::from_iter(readings.filter_map(|reading| Some(Point::at(x(reading)?, y(reading)?)))));
    let has_markers = points.len() <= if split == Split::Validation { MOST_MARKERS } else { 1 };
    Series { look, marks: if has_markers { Marks::LineAndMarkers } else { Marks::Line }, points }
}

/// Means of neighbours, which keep a spike that taking every nth point would miss.
fn thinned(points: &[Point]) -> Vec<Point> {
    let mean = |run: &[Point], value: fn(&Point) -> f64| run.iter().map(value).sum::<f64>() / run.len() as f64;
    let runs = points.chunks(points.len().div_ceil(MOST_POINTS).max(1));
    runs.map(|run| Point::at(mean(run, |point| point.x), mean(run, |point| point.y))).collect()
}
