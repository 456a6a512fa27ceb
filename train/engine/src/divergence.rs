//! Telling a run that has diverged. Its loss need not overflow: Adam's steps are bounded, so it often stays finite.

/// A cross-entropy, in nats, that no working model has: a uniform guess among 100,000 classes costs 11.5.
pub const HOPELESS: f64 = 20.0;
/// A few steps may be this much worse than that, and training still recover.
pub const WORST_SPIKE: f64 = 100.0;

/// What is wrong with some [`super::StepMetrics`], if their cross-entropy is above `most` or one is no number.
pub fn symptom(figures: &[(&str, f64)], most: f64) -> Option<String> {
    if !figures.iter().all(|(_, value)| value.is_finite()) {
        return Some("its loss is not a number".into());
    }
    let cross_entropy = cross_entropy(figures)?;
    (cross_entropy > most).then(|| format!("its cross-entropy is {cross_entropy:.1}, far worse than a guess"))
}

/// Without the loss's other terms, whose weights are of the user's choosing.
pub fn cross_entropy(figures: &[(&str, f64)]) -> Option<f64> {
    figures.iter().find(|&&(name, _)| name == "policy").or(figures.first()).map(|&(_, value)| value)
}
