//! Giving each feature a mean of 0 and a variance of 1.

/// A feature that hardly varies is not blown up.
const LEAST_DEVIATION: f32 = 1e-3;

#[derive(Clone, Debug)]
pub struct Standardiser {
    pub means: Vec<f32>,
    pub scales: Vec<f32>,
}

impl Standardiser {
    pub fn of<'a>(rows: impl Iterator<Item = &'a Vec<f32>> + Clone) -> Self {
        let means = mean(rows.clone());
        let squares =
            rows.map(|row| Vec::from_iter(row.iter().zip(&means).map(|(value, mean)| (value - mean).powi(2))));
        Self {
            scales: mean(squares).into_iter().map(|variance| variance.sqrt().max(LEAST_DEVIATION).recip()).collect(),
            means,
        }
    }

    /// Each feature's deviation becomes its weight.
    pub fn weighted(mut self, weights: &[f32]) -> Self {
        self.scales.iter_mut().zip(weights).for_each(|(scale, weight)| *scale *= weight);
        self
    }

    pub fn applied(&self, mut row: Vec<f32>) -> Vec<f32> {
        row.iter_mut()
            .zip(&self.means)
            .zip(&self.scales)
            .for_each(|((value, mean), scale)| *value = (*value - mean) * scale);
        row
    }
}

/// Empty if there are no rows.
pub fn mean(rows: impl Iterator<Item = impl AsRef<[f32]>>) -> Vec<f32> {
    let (mut sums, mut count) = (Vec::new(), 0.0);
    for row in rows {
        sums.resize(row.as_ref().len(), 0.0);
        sums.iter_mut().zip(row.as_ref()).for_each(|(sum, &value)| *sum += f64::from(value));
        count += 1.0;
    }
    sums.into_iter().map(|sum| (sum / count) as f32).collect()
}
