//! An axis with chosen ticks, which is never empty and never of zero length.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use crate::metric::fixed;

const MOST_NUMBER_TICKS: usize = 7;
const MOST_CATEGORY_TICKS: usize = 8;
/// About how many letters fit along a plot.
const LETTERS_ACROSS: usize = 52;

#[derive(Clone)]
pub struct Axis {
    range: Range<f64>,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// `values` must be finite, and there must be one. plotters' own ticks can lose the last to rounding.
    pub fn around(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let size = low.abs().max(high.abs()).max(1e-3);
        let margin = if high - low > 1e-6 * size { 0.06 * (high - low) } else { 0.05 * size };
        let range = low - margin..high + margin;

        let least_step = (range.end - range.start) / MOST_NUMBER_TICKS as f64;
        let power = 10_f64.powf(least_step.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|round| round * power >= least_step).unwrap_or(10.0) * power;
        let (unit, suffix) = match step {
            1e9.. => (1.0, ""),
            1e6.. => (1e6, "M"),
            1e4.. => (1e3, "k"),
            _ => (1.0, ""),
        };
        let digits = (-step.log10() - 1e-6).ceil().max(0.0) as usize;
        let tick = |number: i64| {
            let place = number as f64 * step;
            (place, fixed(place / unit, digits) + if number == 0 { "" } else { suffix })
        };
        let numbers = (range.start / step).ceil() as i64..=(range.end / step).floor() as i64;
        Self { range, ticks: numbers.map(tick).collect() }
    }

    pub fn of_categories(names: &[String]) -> Self {
        let step = names.len().div_ceil(MOST_CATEGORY_TICKS).max(1);
        let letters = LETTERS_ACROSS / names.len().div_ceil(step).max(1);
        let ticks =
            names.iter().enumerate().step_by(step).map(|(place, name)| (place as f64, shortened(name, letters)));
        Self { range: -0.5..names.len().max(1) as f64 - 0.5, ticks: ticks.collect() }
    }

    pub fn longest_label(&self) -> usize {
        self.ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0)
    }
}

/// Keeps both ends, as paths and numbered names differ at their last letters.
pub fn shortened(name: &str, letters: usize) -> String {
    let name = Vec::from_iter(name.chars());
    if name.len() <= letters {
        return name.into_iter().collect();
    }
    let (head, tail) = ((letters - 1) / 2, letters / 2);
    name[..head].iter().chain(&['…']).chain(&name[name.len() - tail..]).collect()
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(value, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let is_for_minor_lines = hint.weight().allow_light_points();
        if is_for_minor_lines { Vec::new() } else { self.ticks.iter().map(|&(place, _)| place).collect() }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks.iter().find(|(place, _)| place == value).map(|(_, label)| label.clone()).unwrap_or_default()
    }
}
