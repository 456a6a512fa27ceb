//! The two metrics, and how numbers are written.

use playlike_eval::{Interval, Intervals, Metrics};

/// Stands where a figure is missing or is not finite.
pub const NO_FIGURE: &str = "–";

#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    Top1,
    Perplexity,
}

impl Metric {
    pub const BOTH: [Self; 2] = [Self::Top1, Self::Perplexity];

    pub fn title(self) -> &'static str {
        self.either("Top-1 accuracy, % (higher is better)", "Perplexity (lower is better)")
    }

    pub fn either<T>(self, top1: T, perplexity: T) -> T {
        if self == Self::Top1 { top1 } else { perplexity }
    }

    /// From the stored unit to the one shown: accuracy is in percent.
    pub fn shown(self, value: f64) -> f64 {
        self.either(100.0 * value, value)
    }

    pub fn of(self, metrics: Metrics) -> f64 {
        self.shown(self.either(metrics.top1, metrics.perplexity))
    }

    pub fn interval(self, intervals: &Intervals) -> Interval {
        let Interval { estimate, low, high } = self.either(intervals.top1, intervals.perplexity);
        Interval { estimate: self.shown(estimate), low: self.shown(low), high: self.shown(high) }
    }

    pub fn digits(self) -> usize {
        self.either(2, 3)
    }
}

pub fn fixed(value: f64, digits: usize) -> String {
    if !value.is_finite() {
        return NO_FIGURE.into();
    }
    let size = value.abs();
    let text = if size < 1e7 { format!("{size:.digits$}") } else { format!("{size:.1e}") };
    let rounds_to_zero = text.chars().all(|digit| matches!(digit, '0' | '.'));
    if value < 0.0 && !rounds_to_zero { format!("−{text}") } else { text }
}

pub fn signed(value: f64, digits: usize) -> String {
    let text = fixed(value, digits);
    if text.starts_with(|first: char| first.is_ascii_digit()) { format!("+{text}") } else { text }
}

pub fn percent(fraction: f64) -> String {
    if fraction.is_finite() { fixed(100.0 * fraction, 2) + "%" } else { NO_FIGURE.into() }
}

pub fn bounds(Interval { low, high, .. }: Interval, digits: usize) -> String {
    format!("[{}, {}]", signed(low, digits), signed(high, digits))
}

/// With commas between the thousands.
pub fn grouped(count: impl ToString) -> String {
    let mut text = count.to_string();
    for place in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_signed_and_never_nan() {
        assert_eq!([0, 800, 2000, 225_280, 1_000_000].map(grouped), ["0", "800", "2,000", "225,280", "1,000,000"]);
        let values = [1.234, -1.236, -0.001, 3e200, f64::NAN, f64::NEG_INFINITY];
        assert_eq!(values.map(|value| signed(value, 2)), ["+1.23", "−1.24", "+0.00", "+3.0e200", "–", "–"]);
    }
}
