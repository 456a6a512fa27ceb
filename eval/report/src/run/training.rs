//! Each stage's training curves, from `metrics.jsonl`.

use maud::html;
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

#[derive(Deserialize)]
struct Reading {
    stage: String,
    split: Split,
    step: u64,
    loss: Option<f64>,
    top1: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Split {
    Train,
    Validation,
}

pub fn section(metrics_jsonl: &str) -> Section {
    // An interruption may have cut the last line short.
    let readings = metrics_jsonl.lines().filter_map(|line| serde_json::from_str::<Reading>(line).ok());
    let mut stages: Vec<Vec<Reading>> = Vec::new();
    for reading in readings {
        match stages.iter_mut().find(|stage| stage[0].stage == reading.stage) {
            Some(stage) => stage.push(reading),
            None => stages.push(vec![reading]),
        }
    }
    let body = (!stages.is_empty()).then(|| {
        html! {
            (legend(SPLITS.map(|(_, name, look)| look.beside(name))))
            @for stage in &stages {
                @let steps = stage.iter().map(|reading| reading.step).max().unwrap_or(0);
                h3 { (stage[0].stage) ", " (counted(steps as usize, "step")) }
                div.columns {
                    (plot("Loss", stage, |reading| reading.loss).html())
                    @if stage.iter().any(|reading| reading.top1.is_some()) {
                        (plot("Top-1 accuracy, %", stage, |reading| Some(100.0 * reading.top1?)).html())
                    }
                }
            }
        }
    });
    Section::or_absent("training", "Training", body, "This run has no training log.")
}

fn plot(title: &str, stage: &[Reading], figure: fn(&Reading) -> Option<f64>) -> Plot {
    let series = SPLITS.map(|(split, _, look)| {
        let readings = stage.iter().filter(|reading| reading.split == split);
        let points = readings.filter_map(|reading| Some(Point::at(reading.step as f64, figure(reading)?)));
        let points = thinned(&Vec::from_iter(points));
        let has_markers = split == Split::Validation && points.len() <= MOST_MARKERS;
        Series { look, marks: if has_markers { Marks::LineAndMarkers } else { Marks::Line }, points }
    });
    Plot::new(title, Across::Numbers("step"), series)
}

/// Means of neighbours, which keep a spike that taking every nth point would miss.
fn thinned(points: &[Point]) -> Vec<Point> {
    let mean = |run: &[Point], value: fn(&Point) -> f64| run.iter().map(value).sum::<f64>() / run.len() as f64;
    let runs = points.chunks(points.len().div_ceil(MOST_POINTS).max(1));
    runs.map(|run| Point::at(mean(run, |point| point.x), mean(run, |point| point.y))).collect()
}
