//! Matrix products in 16-bit integers, of which AVX2 does twice as many as of f32 in one instruction.
//!
//! The depth is cut into blocks. Within one, each row of the left factor and each column of the right is
//! scaled to a Euclidean length that just fits an i16. By Cauchy-Schwarz no sum then overflows an i32, and
//! rounding moves a vector by about 0.02% of its length, a fifth of what bf16 does.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use playlike_nn::ops::cpu::simd::{dot, prefetch, vectorised};
use rayon::prelude::*;

/// A tile's sums fill twelve of the sixteen registers.
const ROWS: usize = 6;
const COLUMNS: usize = 16;
/// A panel of this depth stays in the first-level cache.
const MOST_DEPTH: usize = 640;
const MOST_TILES_PER_TASK: usize = 22;
const PANELS_PER_TASK: usize = 9;
/// Rounding can add half the square root of the depth.
const LENGTH: f32 = 32_750.0;

/// Two neighbours in depth, which one instruction multiplies and adds.
type Pair = [i16; 2];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([Pair; COLUMNS]);

/// Vectors side by side in groups, each group a `Row` for every pair of its depth.
struct Quantised<Row, const GROUP: usize> {
    /// `[groups, pairs]`.
    rows: Vec<Row>,
    /// `[groups, blocks]`: what one unit of each vector is worth.
    steps: Vec<[f32; GROUP]>,
    depth: usize,
}

/// Of even lengths, but for the last.
fn blocks(depth: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let length = depth.div_ceil(depth.div_ceil(MOST_DEPTH)).next_multiple_of(2);
    (0..depth).step_by(length).map(move |first| first..depth.min(first + length))
}

impl<Row: Pod + Send, const GROUP: usize> Quantised<Row, GROUP> {
    /// From `[vectors, depth]`.
    fn of(values: &[f32], depth: usize) -> Self {
        let (groups, pairs, block_count) =
            ((values.len() / depth).div_ceil(GROUP), depth.div_ceil(2), blocks(depth).len());
        let (mut rows, mut steps) = (bytemuck::zeroed_vec(groups * pairs), vec![[0.0; GROUP]; groups * block_count]);
        let parts =
            rows.par_chunks_mut(pairs).zip(steps.par_chunks_mut(block_count)).zip(values.par_chunks(GROUP * depth));
        parts.with_min_len(4).for_each(|((rows, steps), vectors): ((&mut [Row], _), _)| {
            let rows: &mut [[Pair; GROUP]] = bytemuck::cast_slice_mut::<Row, Pair>(rows).as_chunks_mut().0;
            let mut units = [0; MOST_DEPTH];
            vectorised!(for (lane, vector) in vectors.chunks_exact(depth).enumerate() {
                for (block, steps) in blocks(depth).zip(steps.iter_mut()) {
                    let units = &mut units[..block.len().next_multiple_of(2)];
                    steps[lane] = quantise(&vector[block.clone()], units);
                    rows[block.start / 2..]
                        .iter_mut()
                        .zip(units.as_chunks().0)
                        .for_each(|(row, pair)| row[lane] = *pair);
                }
            });
        });
        Self { rows, steps, depth }
    }

    /// One group's part in the block of this `number`.
    #[inline(always)]
    fn block(&self, group: usize, number: usize, block: &Range<usize>, block_count: usize) -> (&[Row], &[f32; GROUP]) {
        let rows = &self.rows[group * self.depth.div_ceil(2)..][block.start / 2..block.end.div_ceil(2)];
        (rows, &self.steps[group * block_count + number])
    }
}

/// Gives what a unit is worth, which is no number if a value is none.
#[inline(always)]
fn quantise(values: &[f32], units: &mut [i16]) -> f32 {
    // Adding this leaves a small integer in the low bits of the mantissa, rounded to nearest.
    const ROUNDER: f32 = 12_582_912.0;
    // The floor stands in for squares that were too small to be added up.
    let step = (dot(values, values) + 1e-30).sqrt() / LENGTH;
    let scale = step.recip();
    units[values.len()..].fill(0);
    units.iter_mut().zip(values).for_each(|(unit, value)| *unit = (value * scale + ROUNDER).to_bits() as i16);
    step
}

/// The right factor of products.
pub struct Int16Matrix {
    panels: Quantised<Line, COLUMNS>,
    columns: usize,
}

impl Int16Matrix {
    /// The transpose of a matrix with this many columns.
    pub fn of_transposed(values: &[f32], depth: usize) -> Self {
        Self { panels: Quantised::of(values, depth), columns: values.len() / depth }
    }

    /// `[depth, columns]`.
    pub fn unpacked(&self) -> Vec<f32> {
        let depth = self.panels.depth;
        let (mut values, block_count) = (vec![0.0; depth * self.columns], blocks(depth).len());
        for (number, block) in blocks(depth).enumerate() {
            for panel in 0..self.columns.div_ceil(COLUMNS) {
                let (lines, steps) = self.panels.block(panel, number, &block, block_count);
                for (place, row) in block.clone().enumerate() {
                    let row = &mut values[row * self.columns..][panel * COLUMNS..self.columns];
                    for ((value, pair), step) in row.iter_mut().zip(lines[place / 2].0).zip(steps) {
                        *value = f32::from(pair[place % 2]) * step;
                    }
                }
            }
        }
        values
    }

    /// `y += x × self`. The sums are exact, so the result does not depend on how the work is divided.
    pub fn add_product(&self, x: &[f32], y: &mut [f32]) {
        let depth = self.panels.depth;
        let tiles = (x.len() / depth).div_ceil(ROWS);
        let (left, rows_per_task) =
            (Quantised::of(x, depth), ROWS * tiles.div_ceil(tiles.div_ceil(MOST_TILES_PER_TASK)));
        let mut tasks = Vec::new();
        for (first_row, y) in (0..).step_by(rows_per_task).zip(y.chunks_mut(rows_per_task * self.columns)) {
            let mut rows =
                Vec::from_iter(y.chunks_mut(self.columns).map(|row| row.chunks_mut(PANELS_PER_TASK * COLUMNS)));
            for first_panel in (0..self.columns.div_ceil(COLUMNS)).step_by(PANELS_PER_TASK) {
                tasks.push((first_row / ROWS, first_panel, Vec::from_iter(rows.iter_mut().filter_map(Iterator::next))));
            }
        }
        tasks.into_par_iter().for_each(|(tile, panel, mut y)| vectorised!(self.add_part(&left, tile, panel, &mut y)));
    }

    #[inline(always)]
    fn add_part(
        &self,
        left: &Quantised<[Pair; ROWS], ROWS>,
        first_tile: usize,
        first_panel: usize,
        y: &mut [&mut [f32]],
    ) {
        let (block_count, tiles, panels) =
            (blocks(left.depth).len(), y.len().div_ceil(ROWS), y[0].len().div_ceil(COLUMNS));
        for (number, block) in blocks(left.depth).enumerate() {
            for panel in 0..panels {
                let (lines, column_steps) = self.panels.block(first_panel + panel, number, &block, block_count);
                let (upcoming, share) =
                    (lines.as_ptr().wrapping_add(left.depth.div_ceil(2)), lines.len().div_ceil(tiles));
                for (tile, y) in y.chunks_mut(ROWS).enumerate() {
                    // While this panel is reused from cache, each tile fetches its share of the next.
                    (tile * share..(tile + 1) * share).for_each(|line| prefetch(upcoming.wrapping_add(line)));
                    y.iter().for_each(|row| prefetch(row.as_ptr().wrapping_add(panel * COLUMNS + COLUMNS - 1)));
                    let (pairs, row_steps) = left.block(first_tile + tile, number, &block, block_count);
                    for ((row, sums), row_step) in y.iter_mut().zip(&tile_sums(pairs, lines)).zip(row_steps) {
                        add_sums(&mut row[panel * COLUMNS..], sums, *row_step, column_steps);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn add_sums(y: &mut [f32], sums: &[i32; COLUMNS], row_step: f32, column_steps: &[f32; COLUMNS]) {
    // Worked out apart from `y`, since the compiler cannot rule out that it overlaps the steps.
    let mut terms = [0.0; COLUMNS];
    terms.iter_mut().zip(sums).zip(column_steps).for_each(|((term, &sum), step)| *term = sum as f32 * row_step * step);
    match y.first_chunk_mut::<COLUMNS>() {
        Some(whole) => *whole = std::array::from_fn(|column| whole[column] + terms[column]),
        None => y.iter_mut().zip(terms).for_each(|(y, term)| *y += term),
    }
}

#[inline(always)]
#[allow(unsafe_code)]
fn tile_sums(left: &[[Pair; ROWS]], right: &[Line]) -> [[i32; COLUMNS]; ROWS] {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has the one feature that the function is compiled for.
        return unsafe { tile_sums_by_avx2(left, right) };
    }
    plain_tile_sums(left, right)
}

fn plain_tile_sums(left: &[[Pair; ROWS]], right: &[Line]) -> [[i32; COLUMNS]; ROWS] {
    let mut sums = [[0_i32; COLUMNS]; ROWS];
    for (pairs, Line(line)) in left.iter().zip(right) {
        for (sums, a) in sums.iter_mut().zip(pairs) {
            for (sum, b) in sums.iter_mut().zip(line) {
                // Only values that are no numbers can overflow, and their step spoils the result anyway.
                let product = |half: usize| i32::from(a[half]) * i32::from(b[half]);
                *sum = sum.wrapping_add(product(0)).wrapping_add(product(1));
            }
        }
    }
    sums
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline(never)]
#[allow(clippy::needless_range_loop)]
fn tile_sums_by_avx2(left: &[[Pair; ROWS]], right: &[Line]) -> [[i32; COLUMNS]; ROWS] {
    use std::arch::x86_64::{__m256i, _mm256_add_epi32, _mm256_madd_epi16, _mm256_set1_epi32, _mm256_setzero_si256};

    let mut sums = [[_mm256_setzero_si256(); 2]; ROWS];
    for (pairs, &line) in left.iter().zip(right) {
        let line: [__m256i; 2] = bytemuck::cast(line);
        for row in 0..ROWS {
            let pair = _mm256_set1_epi32(bytemuck::cast(pairs[row]));
            for half in 0..2 {
                sums[row][half] = _mm256_add_epi32(sums[row][half], _mm256_madd_epi16(pair, line[half]));
            }
        }
    }
    bytemuck::cast(sums)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::testing::values;

    fn product(x: &[f32], columns: &[f32], depth: usize) -> Vec<f32> {
        let mut y = vec![0.0; (x.len() / depth) * (columns.len() / depth)];
        Int16Matrix::of_transposed(columns, depth).add_product(x, &mut y);
        y
    }

    #[test]
    fn the_largest_sums_do_not_overflow_and_extreme_values_stay_what_they_are() {
        let mut lone = vec![0.0; MOST_DEPTH];
        lone[7] = -3.0;
        for vector in [lone, vec![1.5; MOST_DEPTH], values(MOST_DEPTH, 1)] {
            let square = dot(&vector, &vector);
            assert!((product(&vector, &vector, MOST_DEPTH)[0] / square - 1.0).abs() < 1e-3);
        }
        assert_eq!(product(&[0.0, 0.0], &[1.0, 2.0], 2), [0.0]);
        assert!(product(&[1e-25, 0.0], &[1.0, 2.0], 2)[0].abs() < 1e-19);
        assert!(!product(&[f32::NAN, 1.0, f32::INFINITY, 1.0], &[1.0, 2.0], 2).iter().any(|y| y.is_finite()));
    }

    #[test]
    fn every_processor_gets_the_same_sums() {
        let (left, right) =
            (Quantised::<_, ROWS>::of(&values(600, 1), 100), Quantised::<_, COLUMNS>::of(&values(1600, 2), 100));
        assert_eq!(tile_sums(&left.rows, &right.rows), plain_tile_sums(&left.rows, &right.rows));
    }
}
