//! A convolution's weight as a matrix of 3x3 filters, read a panel of columns at a time.

use bytemuck::Zeroable;

use super::panels::{Line, PANEL};
use super::simd::prefetch;

pub trait Filters: Sync {
    /// Rows and columns.
    fn shape(&self) -> [usize; 2];

    fn taps(&self, panel: usize, row: usize) -> [Line; 9];
}

/// A view of a `[C out, C in, 3, 3]` weight.
pub struct Weight<'a> {
    values: &'a [f32],
    shape: [usize; 2],
    steps: [usize; 2],
}

impl<'a> Weight<'a> {
    /// With a row for each input.
    pub fn new(values: &'a [f32], inputs: usize) -> Self {
        Self { values, shape: [inputs, values.len() / (9 * inputs)], steps: [9, 9 * inputs] }
    }

    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.steps.reverse();
        self
    }
}

impl Filters for Weight<'_> {
    fn shape(&self) -> [usize; 2] {
        self.shape
    }

    #[inline(always)]
    fn taps(&self, panel: usize, row: usize) -> [Line; 9] {
        let mut taps = [Line::zeroed(); 9];
        for (lane, column) in (panel * PANEL..self.shape[1]).take(PANEL).enumerate() {
            let filter = &self.values[row * self.steps[0] + column * self.steps[1]..][..9];
            taps.iter_mut().zip(filter).for_each(|(tap, &value)| tap.0[lane] = value);
        }
        taps
    }
}

/// A copy in the order that it is read.
pub struct PackedFilters {
    /// `[panels, rows]`.
    taps: Vec<[Line; 9]>,
    shape: [usize; 2],
}

impl PackedFilters {
    pub fn of(filters: &impl Filters) -> Self {
        let shape @ [rows, columns] = filters.shape();
        let taps = (0..columns.div_ceil(PANEL) * rows).map(|at| filters.taps(at / rows, at % rows));
        Self { taps: taps.collect(), shape }
    }
}

impl Filters for PackedFilters {
    fn shape(&self) -> [usize; 2] {
        self.shape
    }

    #[inline(always)]
    fn taps(&self, panel: usize, row: usize) -> [Line; 9] {
        let taps = &self.taps[panel * self.shape[0] + row];
        for line in taps {
            prefetch(std::ptr::from_ref(line).wrapping_add(8 * 9));
        }
        *taps
    }
}
