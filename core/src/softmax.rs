//! The softmax of a few numbers on the host.

/// `logits` minus the log of the sum of their exponentials.
pub fn log_softmax(logits: &[f64]) -> Vec<f64> {
    let (highest, total) = highest_and_total(logits);
    logits.iter().map(|logit| logit - highest - total.ln()).collect()
}

pub fn softmax(logits: &[f64]) -> Vec<f64> {
    let (highest, total) = highest_and_total(logits);
    logits.iter().map(|logit| (logit - highest).exp() / total).collect()
}

/// The exponentials are taken relative to the highest logit, so that none overflows.
fn highest_and_total(logits: &[f64]) -> (f64, f64) {
    let highest = logits.iter().copied().fold(f64::MIN, f64::max);
    (highest, logits.iter().map(|logit| (logit - highest).exp()).sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_logits_do_not_overflow() {
        let logits = [1000.0, 1000.0 + 3.0_f64.ln(), f64::NEG_INFINITY];
        let (plain, logs) = (softmax(&logits), log_softmax(&logits));
        for ((probability, log), expected) in plain.into_iter().zip(logs).zip([0.25, 0.75, 0.0]) {
            assert!((probability - expected).abs() < 1e-12 && (log.exp() - expected).abs() < 1e-12);
        }
    }
}
