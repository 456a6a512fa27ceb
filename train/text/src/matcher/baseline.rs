//! The simplest matcher: the prototype whose mean counts of tokens point most nearly the same way as a chunk's.

use super::features::{Counter, commonest};
use super::standardiser::{Standardiser, mean};

/// Whatever the matcher itself counts.
const COUNTED: usize = 2000;

pub struct NearestCounts {
    counter: Counter,
    standardiser: Standardiser,
    /// Of length 1.
    centroids: Vec<Vec<f32>>,
}

impl NearestCounts {
    /// From each prototype's chunks.
    pub fn of(chunks: &[Vec<&[u32]>]) -> Self {
        let counter = Counter::new(&commonest(chunks.iter().flatten().copied(), COUNTED));
        let roots = |chunks: &Vec<&[u32]>| Vec::from_iter(chunks.iter().map(|chunk| counter.roots(chunk, chunk.len())));
        let rows = Vec::from_iter(chunks.iter().map(roots));
        let standardiser = Standardiser::of(rows.iter().flatten());
        let centroid = |rows: &Vec<Vec<f32>>| {
            let centroid = standardiser.applied(mean(rows.iter()));
            let length = centroid.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
            centroid.into_iter().map(|value| value / length).collect()
        };
        Self { centroids: rows.iter().map(centroid).collect(), counter, standardiser }
    }

    /// `[I]`.
    pub fn likeness(&self, chunk: &[u32]) -> Vec<f32> {
        let row = self.standardiser.applied(self.counter.roots(chunk, chunk.len()));
        self.centroids.iter().map(|centroid| centroid.iter().zip(&row).map(|(a, b)| a * b).sum()).collect()
    }
}
