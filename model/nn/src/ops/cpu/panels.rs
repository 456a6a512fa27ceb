//! Matrix products on operands that are already laid out for the processor.
//!
//! A general product first copies its operands into such a layout. For Winograd's many small
//! products, and for one position against a frozen network's weights, that copy costs as much as
//! the arithmetic. Here the transforms write the layout directly, and weights are packed once.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use pulp::{Simd, WithSimd};

use super::simd::{prefetch, prefetch_near};

/// Columns in a panel.
pub const PANEL: usize = 16;

/// One row of a panel, and one cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [f32; PANEL]);

impl Line {
    /// The first [`PANEL`] values, or all of them and then zeros.
    #[inline(always)]
    pub fn load(values: &[f32]) -> Self {
        values.first_chunk().copied().map_or_else(
            || {
                let mut line = Self::zeroed();
                line.0[..values.len()].copy_from_slice(values);
                line
            },
            Self,
        )
    }

    /// The inverse of [`Self::load`].
    #[inline(always)]
    pub fn store(self, values: &mut [f32]) {
        match values.first_chunk_mut() {
            Some(whole) => *whole = self.0,
            None => values.copy_from_slice(&self.0[..values.len()]),
        }
    }
}

/// A matrix cut into panels of columns, each of which has its rows one after the other.
#[derive(Clone, Copy)]
pub struct Panels<'a> {
    pub lines: &'a [Line],
    /// Lines from the start of one panel to the next.
    pub stride: usize,
    pub rows: usize,
    pub columns: usize,
}

impl<'a> Panels<'a> {
    /// Without the panels before `first`.
    pub fn skip_panels(self, first: usize) -> Self {
        Self { lines: &self.lines[first * self.stride..], columns: self.columns - first * PANEL, ..self }
    }

    /// Only these rows.
    pub fn with_rows(self, rows: Range<usize>) -> Self {
        Self { lines: &self.lines[rows.start..], rows: rows.len(), ..self }
    }

    /// Only these columns, which begin at the edge of a panel.
    pub fn with_columns(self, columns: Range<usize>) -> Self {
        Self { columns: columns.len(), ..self.skip_panels(columns.start / PANEL) }
    }

    #[inline(always)]
    pub fn panel(self, number: usize) -> &'a [Line] {
        &self.lines[number * self.stride..][..self.rows]
    }
}

/// The left factor of a product.
#[derive(Clone, Copy)]
pub enum Left<'a> {
    Plain(Panels<'a>),
    Transposed(Panels<'a>),
}

/// The most panels that a [`Product`] works on together.
pub const GROUP: usize = 3;
/// Up to so many rows, reading the right factor takes longer than the arithmetic.
const FEW_ROWS: usize = 12;
/// Lines in a page of memory, at whose end the processor's own prefetching stops.
const AHEAD: usize = 64;

/// `target += left × right` or `target = left × right`.
pub struct Product<'a, 'b> {
    pub left: Left<'a>,
    pub right: Panels<'a>,
    /// One panel for each of the right factor's first ones.
    pub target: &'a mut [&'b mut [Line]],
    pub write: Write,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Replace,
    Add,
}

impl Product<'_, '_> {
    pub fn run(self) {
        super::simd::arch().dispatch(self);
    }
}

impl WithSimd for Product<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let mut panel = 0;
        while panel < self.target.len() {
            // As many sums at once as each instruction set has registers for.
            panel += match (S::F32_LANES, self.target.len() - panel) {
                (16, 1) => self.by_tiles::<S, 8, 1, 1>(simd, panel),
                (16, 2 | 4) => self.by_tiles::<S, 8, 2, 1>(simd, panel),
                (16, _) => self.by_tiles::<S, 8, GROUP, 1>(simd, panel),
                (8, _) => self.by_tiles::<S, 6, 1, 2>(simd, panel),
                (4, _) => self.by_tiles::<S, 4, 1, 4>(simd, panel),
                _ => self.by_tiles::<S, 2, 1, PANEL>(simd, panel),
            };
        }
    }
}

impl Product<'_, '_> {
    /// Works out `WIDE` panels from `panel` on, and gives that number. A line is `VECTORS` vectors,
    /// and a tile at most `MOST` rows.
    #[inline(always)]
    fn by_tiles<S: Simd, const MOST: usize, const WIDE: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        panel: usize,
    ) -> usize {
        let (rows, run) = match self.left {
            Left::Plain(left) => (left.rows, left.rows),
            // Its rows are the lanes of a panel, and a tile cannot reach into the next.
            Left::Transposed(left) => (left.columns, PANEL),
        };
        // While these panels are reused from cache, each tile fetches its share of the next ones.
        let upcoming = panel + WIDE..(panel + 2 * WIDE).min(self.right.columns.div_ceil(PANEL));
        let (share, upcoming) = (self.right.rows.div_ceil(rows), upcoming.filter(|_| rows > FEW_ROWS));
        let mut row = 0;
        while row < rows {
            let first = row;
            row += match (rows - row).min(run - row % run) {
                // Two rows have too few sums to hide the latency of each, so 8 is split evenly.
                8 if MOST == 6 => self.tile::<S, 4, WIDE, VECTORS>(simd, row, panel),
                left if left >= MOST => self.tile::<S, MOST, WIDE, VECTORS>(simd, row, panel),
                4.. => self.tile::<S, 4, WIDE, VECTORS>(simd, row, panel),
                2.. => self.tile::<S, 2, WIDE, VECTORS>(simd, row, panel),
                _ => self.tile::<S, 1, WIDE, VECTORS>(simd, row, panel),
            };
            for next in upcoming.clone() {
                self.right.panel(next).iter().take(row * share).skip(first * share).for_each(|line| prefetch(line));
            }
        }
        WIDE
    }

    /// Works out `ROWS` rows from `first` on, and gives that number.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn tile<S: Simd, const ROWS: usize, const WIDE: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        first: usize,
        panel: usize,
    ) -> usize {
        let mut sums = [[[simd.splat_f32s(0.0); VECTORS]; ROWS]; WIDE];
        let mut right: [&[Line]; WIDE] = [&[]; WIDE];
        for wide in 0..WIDE {
            right[wide] = self.right.panel(panel + wide);
            let target = &self.target[panel + wide][first..][..ROWS];
            for row in 0..ROWS {
                if self.write == Write::Add {
                    // For the next tile, which cannot begin without its sums.
                    prefetch_near(target.as_ptr().wrapping_add(ROWS + row));
                    sums[wide][row] = bytemuck::cast(target[row]);
                } else {
                    prefetch(&target[row]);
                }
            }
        }
        macro_rules! add {
            ($right:ident[$depth:expr], |$row:ident| $left:expr) => {{
                let mut lines = [[simd.splat_f32s(0.0); VECTORS]; WIDE];
                for wide in 0..WIDE {
                    lines[wide] = bytemuck::cast($right[wide][$depth]);
                }
                for $row in 0..ROWS {
                    let left = simd.splat_f32s($left);
                    for wide in 0..WIDE {
                        for vector in 0..VECTORS {
                            let sum = &mut sums[wide][$row][vector];
                            *sum = simd.mul_add_e_f32s(left, lines[wide][vector], *sum);
                        }
                    }
                }
            }};
        }
        match self.left {
            Left::Plain(left) => {
                let whole = left.columns / PANEL;
                let mut parts: [&[[Line; PANEL]]; WIDE] = [&[]; WIDE];
                for wide in 0..WIDE {
                    parts[wide] = &right[wide].as_chunks().0[..whole];
                }
                // With few rows the panel streams from memory, and one stream alone is read too slowly.
                let streams = WIDE == 1 && first == 0 && left.rows <= FEW_ROWS && left.columns > AHEAD;
                for number in 0..whole {
                    let lines = &left.lines[number * left.stride + first..][..ROWS];
                    // The left factor's next panel is too far away for the processor to guess.
                    (0..ROWS).for_each(|row| prefetch_near(lines.as_ptr().wrapping_add(left.stride + row)));
                    if streams {
                        (0..PANEL).for_each(|lane| prefetch(parts[0][number].as_ptr().wrapping_add(AHEAD + lane)));
                    }
                    let mut part = [&parts[0][number]; WIDE];
                    for wide in 0..WIDE {
                        part[wide] = &parts[wide][number];
                    }
                    for lane in 0..PANEL {
                        add!(part[lane], |row| lines[row].0[lane]);
                    }
                }
                for depth in whole * PANEL..left.columns {
                    let lines = &left.panel(whole)[first..][..ROWS];
                    add!(right[depth], |row| lines[row].0[depth % PANEL]);
                }
            }
            Left::Transposed(left) => {
                let (lines, lane) = (left.panel(first / PANEL), (first % PANEL).min(PANEL - ROWS));
                for wide in 0..WIDE {
                    right[wide] = &right[wide][..lines.len()];
                }
                for depth in 0..lines.len() {
                    add!(right[depth], |row| lines[depth].0[lane + row]);
                }
            }
        }
        for wide in 0..WIDE {
            let target = &mut self.target[panel + wide][first..][..ROWS];
            for row in 0..ROWS {
                target[row] = bytemuck::cast(sums[wide][row]);
            }
        }
        ROWS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f32) -> Vec<Line> {
        let line = |at: usize| Line(std::array::from_fn(|lane| entry(at % rows, at / rows * PANEL + lane)));
        (0..rows * columns.div_ceil(PANEL)).map(line).collect()
    }

    /// The portable vectors stand in for the instruction sets that this machine lacks.
    #[test]
    fn every_vector_width_gives_the_product_for_every_remainder() {
        let widths: [fn(Product); 5] = [
            |product| product.run(),
            |product| product.with_simd(pulp::Scalar),
            |product| product.with_simd(pulp::Scalar128b),
            |product| product.with_simd(pulp::Scalar256b),
            |product| product.with_simd(pulp::Scalar512b),
        ];
        // Small integers, whose sums are exact.
        let a = |row: usize, column: usize| ((7 * row + 3 * column) % 11) as f32 - 5.0;
        let b = |row: usize, column: usize| ((5 * row + column) % 13) as f32 - 6.0;
        let sizes = [(1, PANEL), (16, 4 * PANEL), (37, 5 * PANEL)];
        for (rows, (depth, columns)) in (1..36).flat_map(|rows| sizes.map(|size| (rows, size))) {
            let (plain, transposed) = (lines(rows, depth, a), lines(depth, rows, |row, column| a(column, row)));
            let lefts = [
                Left::Plain(Panels { lines: &plain, stride: rows, rows, columns: depth }),
                Left::Transposed(Panels { lines: &transposed, stride: depth, rows: depth, columns: rows }),
            ];
            let right = Panels { lines: &lines(depth, columns, b), stride: depth, rows: depth, columns };
            for (run, left) in widths.into_iter().flat_map(|run| lefts.map(|left| (run, left))) {
                for (write, start) in [(Write::Replace, 0.0), (Write::Add, 1.0)] {
                    let mut target = lines(rows, columns, |_, _| 1.0);
                    run(Product { left, right, target: &mut Vec::from_iter(target.chunks_mut(rows)), write });
                    let sum = |row, column| start + (0..depth).map(|k| a(row, k) * b(k, column)).sum::<f32>();
                    let expected = lines(rows, columns, sum);
                    assert!(target.iter().zip(&expected).all(|(a, b)| a.0 == b.0), "{rows} by {depth}");
                }
            }
        }
    }
}
