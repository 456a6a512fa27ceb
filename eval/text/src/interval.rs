//! The mean of some authors' paired differences, with Student's 95% interval.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::scores::mean;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
    pub authors: usize,
    /// For how many of them the loss is lower than the baseline's.
    pub better: usize,
}

impl Difference {
    /// `None` for fewer than two authors.
    pub fn of(differences: &[f64]) -> Option<Self> {
        let (estimate, count) = (mean(differences)?, differences.len() as f64);
        let variance = differences.iter().map(|each| (each - estimate).powi(2)).sum::<f64>() / (count - 1.0);
        let reach = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.975) * (variance / count).sqrt();
        let better = differences.iter().filter(|&&each| each < 0.0).count();
        Some(Self { estimate, low: estimate - reach, high: estimate + reach, authors: differences.len(), better })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Student's own sleep data, whose paired interval R gives as -2.4598858 to -0.7001142.
    #[test]
    fn the_interval_is_that_of_a_paired_t_test() {
        let found = Difference::of(&[-1.2, -2.4, -1.3, -1.3, 0.0, -1.0, -1.8, -0.8, -4.6, -1.4]).unwrap();
        assert!((found.low + 2.459_885_8).abs() < 1e-6 && (found.high + 0.700_114_2).abs() < 1e-6, "{found:?}");
        assert_eq!((found.authors, found.better), (10, 9));
        assert_eq!([Difference::of(&[]), Difference::of(&[1.0])], [None, None]);
    }
}
