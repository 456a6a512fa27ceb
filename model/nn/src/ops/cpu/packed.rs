//! Row-major matrices copied into [`Panels`], and their products on every core.

use std::ops::Range;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::panels::{GROUP, Left, Line, PANEL, Panels, Product, Write};
use super::simd::{par_chunks_of_new, vectorised};

/// So many rows of the left factor stay in a core's cache while the right one goes by.
const ROWS_PER_TASK: usize = 96;
/// So many rows of a panel stay in the first-level cache.
const DEPTH: usize = 256;
/// Below this many lines, waking a second thread costs more than it saves.
const LINES_PER_TASK: usize = 4096;

pub struct Packed {
    /// `[panels, stride]`.
    lines: Vec<Line>,
    stride: usize,
    rows: usize,
    columns: usize,
}

impl Packed {
    /// `fill` is given some panels, and the number of the first.
    fn new(rows: usize, columns: usize, fill: impl Fn(usize, &mut [Line], usize) + Sync) -> Self {
        // Odd, so that the panels do not all compete for the same cache lines.
        let stride = rows | 1;
        let panels_per_task = LINES_PER_TASK.div_ceil(stride).max(4);
        let (lines, _) =
            par_chunks_of_new(columns.div_ceil(PANEL) * stride, panels_per_task * stride, |task, lines| {
                vectorised!(fill(task * panels_per_task, lines, stride));
            });
        Self { lines, stride, rows, columns }
    }

    pub fn of(values: &[f32], columns: usize) -> Self {
        Self::new(
            values.len() / columns,
            columns,
            #[inline(always)]
            |first, lines, stride| {
                for (row, values) in values.chunks_exact(columns).enumerate() {
                    for (panel, values) in lines.chunks_exact_mut(stride).zip(values[first * PANEL..].chunks(PANEL)) {
                        panel[row] = Line::load(values);
                    }
                }
            },
        )
    }

    /// The transpose of a matrix with this many `columns`.
    pub fn of_transposed(values: &[f32], columns: usize) -> Self {
        Self::new(columns, values.len() / columns, |first, lines, stride| {
            for (panel, rows) in lines.chunks_exact_mut(stride).zip(values.chunks(PANEL * columns).skip(first)) {
                for (start, lines) in (0..).step_by(DEPTH).zip(panel.chunks_mut(DEPTH)) {
                    for (lane, row) in (0..PANEL).zip(rows.chunks_exact(columns)) {
                        lines.iter_mut().zip(&row[start..]).for_each(|(line, &value)| line.0[lane] = value);
                    }
                }
            }
        })
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    /// The inverse of [`Self::of`].
    pub fn unpacked(&self) -> Vec<f32> {
        let mut values = vec![0.0; self.rows * self.columns];
        unpack(&self.lines, self.stride, &mut values, self.columns);
        values
    }

    fn panels(&self) -> Panels<'_> {
        Panels { lines: &self.lines, stride: self.stride, rows: self.rows, columns: self.columns }
    }

    /// `x × self`, with `bias` added to each row.
    pub fn after(&self, x: &[f32], bias: Option<&[f32]>) -> Vec<f32> {
        Self::sum_of_products(&[(x, self)], bias)
    }

    /// As [`Self::after`], summed over products of one shape. The first should be the deepest.
    pub fn sum_of_products(terms: &[(&[f32], &Self)], bias: Option<&[f32]>) -> Vec<f32> {
        let (x, &Self { rows: depth, columns, .. }) = terms[0];
        let rows = x.len() / depth;
        let rows_per_task = rows.div_ceil(rows.div_ceil(ROWS_PER_TASK));
        // With too few rows to go round, the threads divide the panels instead.
        let panels_per_task = match rows < 8 * ROWS_PER_TASK {
            true => LINES_PER_TASK.div_ceil(depth).next_multiple_of(GROUP),
            false => columns.div_ceil(PANEL),
        };
        let (y, _) = par_chunks_of_new(rows * columns, rows_per_task * columns, |task, y| {
            let (first, count) = (task * rows_per_task, y.len() / columns);
            let own_rows = |&(x, by): &(&[f32], &Self)| Self::of(&x[first * by.rows..][..count * by.rows], by.rows);
            let lefts = Vec::from_iter(terms.iter().map(own_rows));
            let (mut sums, stride) = (lefts[0].starting_sums(columns, bias), lefts[0].stride);
            sums.par_chunks_mut(panels_per_task * stride).enumerate().for_each(|(task, sums)| {
                let target = &mut Vec::from_iter(sums.chunks_mut(stride));
                for (x, (_, by)) in lefts.iter().zip(terms) {
                    let right = by.panels().skip_panels(task * panels_per_task);
                    for depth in blocks(by.rows, DEPTH) {
                        let left = Left::Plain(x.panels().with_columns(depth.clone()));
                        Product { left, right: right.with_rows(depth), target, write: Write::Add }.run();
                    }
                }
            });
            unpack(&sums, stride, y, columns);
        });
        y
    }

    /// Panels for this matrix's product with one of so many `columns`, with `bias` in every row.
    fn starting_sums(&self, columns: usize, bias: Option<&[f32]>) -> Vec<Line> {
        let mut sums = Vec::with_capacity(columns.div_ceil(PANEL) * self.stride);
        for first in (0..columns).step_by(PANEL) {
            let start = bias.map_or(Line::zeroed(), |bias| Line::load(&bias[first..]));
            sums.extend(std::iter::repeat_n(start, self.stride));
        }
        sums
    }

    /// `selfᵀ × right`, for matrices of many rows.
    pub fn transposed_times(&self, right: &Self) -> Vec<f32> {
        let rows_per_task = (self.columns / (8 * PANEL)).clamp(1, ROWS_PER_TASK / PANEL) * PANEL;
        let (product, _) = par_chunks_of_new(self.columns * right.columns, rows_per_task * right.columns, |task, y| {
            let (columns, stride) = (y.len() / right.columns, rows_per_task | 1);
            let mut sums: Vec<Line> = bytemuck::zeroed_vec(right.columns.div_ceil(PANEL) * stride);
            let left = self.panels().with_columns(task * rows_per_task..task * rows_per_task + columns);
            for depth in blocks(self.rows, DEPTH) {
                let (left, right) = (left.with_rows(depth.clone()), right.panels().with_rows(depth));
                let target = &mut Vec::from_iter(sums.chunks_mut(stride));
                Product { left: Left::Transposed(left), right, target, write: Write::Add }.run();
            }
            unpack(&sums, stride, y, right.columns);
        });
        product
    }
}

fn blocks(length: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length).step_by(most).map(move |first| first..length.min(first + most))
}

fn unpack(lines: &[Line], stride: usize, values: &mut [f32], columns: usize) {
    vectorised!(for (row, values) in values.chunks_exact_mut(columns).enumerate() {
        for (panel, values) in lines.chunks_exact(stride).zip(values.chunks_mut(PANEL)) {
            panel[row].store(values);
        }
    });
}
