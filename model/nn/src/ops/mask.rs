//! Dropout without a stored mask.

/// Decides each element's fate from a hash of its index. The backward pass can ask again, and the
/// answer is the same on any number of threads.
#[derive(Clone, Copy, Debug)]
pub struct DropMask {
    rate: f64,
    pub(super) threshold: u32,
    scale: f32,
    pub(super) key: [u32; 2],
}

impl DropMask {
    /// Of the hash's three rounds.
    pub(super) const MULTIPLIERS: [u32; 3] = [0x9e37_79b1, 0x7feb_352d, 0x846c_a68b];

    /// `rate` must be below 1.
    pub fn new(rate: f64, key: [u32; 2]) -> Self {
        let threshold = (rate * f64::from(u32::MAX)) as u32;
        Self { rate, threshold, scale: (1.0 / (1.0 - rate)) as f32, key }
    }

    pub fn rate(self) -> f64 {
        self.rate
    }

    /// What the survivors are multiplied by, which keeps the mean as it was.
    pub(super) fn scale(self) -> f32 {
        self.scale
    }

    /// Zero, or the scale.
    #[inline(always)]
    pub fn factor(self, index: usize) -> f32 {
        // Rounds of shift and multiply, all in 32 bits so that it vectorises.
        let mut hash = (index as u32).wrapping_add(self.key[0]).wrapping_mul(Self::MULTIPLIERS[0]);
        hash = (hash ^ (hash >> 16) ^ self.key[1]).wrapping_mul(Self::MULTIPLIERS[1]);
        hash = (hash ^ (hash >> 15)).wrapping_mul(Self::MULTIPLIERS[2]);
        if hash >= self.threshold { self.scale } else { 0.0 }
    }
}
