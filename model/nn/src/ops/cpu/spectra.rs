//! Boards and filters in Winograd's domain, where a convolution is 36 matrix products.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use bytemuck::Zeroable;
use pulp::Simd;
use rayon::prelude::*;

use super::filters::Filters;
use super::panels::{Left, Line, PANEL, Panels, Product, Write};
use super::simd::{add_scaled, par_chunks_of_new, prefetch, vectorised, with_vectors};
use super::winograd::{self, Transform, transform};

pub const FREQUENCIES: usize = 36;
/// An 8x8 board is exactly four 4x4 tiles.
pub const TILES: usize = 4;

/// Whether a step is worth sharing among threads, or is already one thread's part of a larger one.
#[derive(Clone, Copy)]
pub enum Threads {
    All,
    One,
}

impl Threads {
    fn for_each<T: Send>(self, tasks: impl Iterator<Item = T>, work: impl Fn(T) + Sync + Send) {
        match self {
            Self::All => tasks.collect::<Vec<_>>().into_par_iter().for_each(work),
            Self::One => tasks.for_each(work),
        }
    }
}

/// For each frequency, a `[rows, channels]` matrix. Stored as `[panels, 36, rows]` lines.
pub struct Spectra {
    lines: Vec<Line>,
    rows: usize,
    channels: usize,
    /// From one frequency to the next. Odd, so that the 36 places that a transform touches do not
    /// all compete for the same cache lines.
    stride: usize,
}

fn spare_lines() -> MutexGuard<'static, Vec<Vec<Line>>> {
    static SPARE: Mutex<Vec<Vec<Line>>> = Mutex::new(Vec::new());
    SPARE.lock().expect("nothing panics under this lock")
}

impl Spectra {
    /// Zeros.
    pub fn new(rows: usize, channels: usize) -> Self {
        let stride = rows | 1;
        let (lines, _) = par_chunks_of_new(channels.div_ceil(PANEL) * FREQUENCIES * stride, 1 << 14, |_, _| ());
        Self { lines, rows, channels, stride }
    }

    /// Room for boards' spectra, with whatever an earlier use left in it.
    pub fn scratch(rows: usize, channels: usize) -> Self {
        let (stride, mut lines) = (rows | 1, spare_lines().pop().unwrap_or_default());
        lines.resize(lines.len().max(channels.div_ceil(PANEL) * FREQUENCIES * stride), Line::zeroed());
        Self { lines, rows, channels, stride }
    }

    /// Keeps the memory for the next [`Self::scratch`]. Clearing new memory costs as much as a transform.
    pub fn recycle(self) {
        spare_lines().push(self.lines);
    }

    /// The lines in use.
    fn used(&self) -> Range<usize> {
        0..self.channels.div_ceil(PANEL) * FREQUENCIES * self.stride
    }

    pub fn of_filters(filters: &impl Filters) -> Self {
        let [rows, channels] = filters.shape();
        let mut spectra = Self::new(rows, channels);
        let panels = spectra.lines.par_chunks_mut(FREQUENCIES * spectra.stride).enumerate();
        panels.for_each(|(panel, lines)| transform_panel(filters, panel, 0..rows, lines));
        spectra
    }

    /// The adjoint of [`Self::of_filters`], as a `[C out, C in, 3, 3]` weight, for spectra with a row for each input.
    pub fn to_filters(&self) -> Vec<f32> {
        let Self { rows: inputs, channels: outputs, stride, .. } = *self;
        let (weight, _) = par_chunks_of_new(outputs * inputs * 9, PANEL * inputs * 9, |panel, filters| {
            let lines = &self.lines[panel * FREQUENCIES * stride..];
            with_vectors!(|simd| for input in 0..inputs {
                let mut taps = [Line::zeroed(); 9];
                for part in 0..parts_used(simd, outputs, panel) {
                    transform::<winograd::FilterAdjoint, 3, 6, _>(
                        simd,
                        #[inline(always)]
                        |y, x| vectors(simd, &lines[(6 * y + x) * stride + input])[part],
                        #[inline(always)]
                        |y, x, lanes| vectors_mut(simd, &mut taps[3 * y + x])[part] = lanes,
                    );
                }
                for (lane, filters) in (0..PANEL).zip(filters.chunks_exact_mut(inputs * 9)) {
                    filters[9 * input..].iter_mut().zip(&taps).for_each(|(value, tap)| *value = tap.0[lane]);
                }
            });
        });
        weight
    }

    pub fn frequency(&self, at: usize) -> Panels<'_> {
        let stride = FREQUENCIES * self.stride;
        Panels { lines: &self.lines[at * self.stride..], stride, rows: self.rows, columns: self.channels }
    }

    pub fn add(&mut self, other: &Self) {
        let (sums, terms) = (bytemuck::cast_slice_mut(&mut self.lines), bytemuck::cast_slice(&other.lines));
        vectorised!(add_scaled(sums, 1.0, terms));
    }

    /// Writes `left × right` at every frequency.
    pub fn multiply<'a>(&mut self, write: Write, left: impl Fn(usize) -> Left<'a> + Sync, right: &Self, on: Threads) {
        if let Left::Plain(left) = left(0) {
            self.rows = left.rows;
        }
        // A frequency's panels are worked on together, while its left factor is in cache.
        let used = self.used();
        on.for_each(by_frequency(&mut self.lines[used], self.stride).into_iter().enumerate(), |(at, mut target)| {
            Product { left: left(at), right: right.frequency(at), target: &mut target, write }.run();
        });
    }

    /// Writes `left × filters` at every frequency, with the same result as [`Self::multiply`]. The filters
    /// are transformed a block at a time, in cache. With few rows that beats reading their spectra, which
    /// are four times as large, from memory.
    pub fn multiply_untransformed(&mut self, left: &Self, filters: &impl Filters) {
        const DEPTH: usize = 4 * PANEL;
        const WIDE: usize = 2;
        let (used, stride) = (self.used(), self.stride);
        self.rows = left.rows;
        self.lines[used].par_chunks_mut(WIDE * FREQUENCIES * stride).enumerate().for_each(|(task, lines)| {
            let panels = lines.len() / (FREQUENCIES * stride);
            let (mut block, mut targets) = (Self::scratch(DEPTH, panels * PANEL), by_frequency(lines, stride));
            for first in (0..left.channels).step_by(DEPTH) {
                let (rows, used) = (first..left.channels.min(first + DEPTH), block.used());
                for (panel, lines) in block.lines[used].chunks_mut(FREQUENCIES * block.stride).enumerate() {
                    transform_panel(filters, task * WIDE + panel, rows.clone(), lines);
                }
                let write = if first == 0 { Write::Replace } else { Write::Add };
                for (at, target) in targets.iter_mut().enumerate() {
                    let left = left.frequency(at).with_columns(rows.clone());
                    Product { left: Left::Plain(left), right: block.frequency(at), target, write }.run();
                }
            }
            block.recycle();
        });
    }

    /// Transforms the `SIDE` x `SIDE` tiles of `[boards, 64, channels]`, a row for each.
    pub fn fill_from<M: Transform<6, SIDE>, const SIDE: usize>(&mut self, boards: &[f32], on: Threads) {
        let Self { channels, stride, .. } = *self;
        self.rows = boards.len() / (64 * channels) * TILES;
        let used = self.used();
        on.for_each(self.lines[used].chunks_mut(FREQUENCIES * stride).enumerate(), |(panel, lines)| {
            let mut framed = Framed::zeros();
            with_vectors!(|simd| for (number, board) in boards.chunks_exact(64 * channels).enumerate() {
                for (square, values) in board.chunks_exact(channels).enumerate() {
                    *framed.square(square) = Line::load(&values[panel * PANEL..]);
                    prefetch(values.as_ptr().wrapping_add(64 * channels + panel * PANEL));
                }
                for tile in 0..TILES {
                    let (window, lines) = (framed.window::<SIDE>(tile), &mut lines[number * TILES + tile..]);
                    for part in 0..parts_used(simd, channels, panel) {
                        transform::<M, 6, SIDE, _>(
                            simd,
                            #[inline(always)]
                            |y, x| vectors(simd, &window[FRAME * y + x])[part],
                            #[inline(always)]
                            |y, x, lanes| {
                                prefetch(lines.as_ptr().wrapping_add((6 * y + x) * stride + TILES));
                                vectors_mut(simd, &mut lines[(6 * y + x) * stride])[part] = lanes;
                            },
                        );
                    }
                }
            });
        });
    }

    /// Transforms back to `SIDE` x `SIDE` tiles, which add up where they overlap. `finish` is given
    /// each board, and its offset in `boards`, while it is in cache.
    pub fn restore_to<M: Transform<SIDE, 6>, const SIDE: usize>(
        &self,
        boards: &mut [f32],
        on: Threads,
        finish: impl Fn(&mut [f32], usize) + Sync,
    ) {
        let Self { channels, stride, .. } = *self;
        on.for_each(boards.chunks_mut(64 * channels).enumerate(), |(number, board)| {
            let mut framed = Framed::zeros();
            with_vectors!(|simd| for (panel, lines) in
                self.lines[self.used()].chunks_exact(FREQUENCIES * stride).enumerate()
            {
                let overlap = SIDE > 4;
                if overlap {
                    framed.0.fill(Line::zeroed());
                }
                for tile in 0..TILES {
                    let (window, lines) = (framed.window::<SIDE>(tile), &lines[number * TILES + tile..]);
                    for part in 0..parts_used(simd, channels, panel) {
                        transform::<M, SIDE, 6, _>(
                            simd,
                            #[inline(always)]
                            |y, x| {
                                prefetch(lines.as_ptr().wrapping_add((FREQUENCIES + 6 * y + x) * stride));
                                vectors(simd, &lines[(6 * y + x) * stride])[part]
                            },
                            #[inline(always)]
                            |y, x, mut lanes| {
                                let square = &mut vectors_mut(simd, &mut window[FRAME * y + x])[part];
                                if overlap {
                                    lanes = simd.add_f32s(lanes, *square);
                                }
                                *square = lanes;
                            },
                        );
                    }
                }
                for (square, values) in board.chunks_exact_mut(channels).enumerate() {
                    framed.square(square).store(&mut values[panel * PANEL..]);
                }
            });
            finish(board, number * 64 * channels);
        });
    }
}

/// `[panels, 36, stride]` lines as each frequency's panels.
fn by_frequency(lines: &mut [Line], stride: usize) -> Vec<Vec<&mut [Line]>> {
    let mut panels: Vec<_> = lines.chunks_mut(FREQUENCIES * stride).map(|panel| panel.chunks_mut(stride)).collect();
    (0..FREQUENCIES).map(|_| panels.iter_mut().flat_map(Iterator::next).collect()).collect()
}

/// Writes some rows of one panel of filters as `[36, stride]` lines.
fn transform_panel(filters: &impl Filters, panel: usize, rows: Range<usize>, lines: &mut [Line]) {
    let ([_, channels], stride) = (filters.shape(), lines.len() / FREQUENCIES);
    with_vectors!(|simd| for (place, row) in rows.enumerate() {
        let taps = filters.taps(panel, row);
        for part in 0..parts_used(simd, channels, panel) {
            transform::<winograd::Filter, 6, 3, _>(
                simd,
                #[inline(always)]
                |y, x| vectors(simd, &taps[3 * y + x])[part],
                #[inline(always)]
                |y, x, lanes| vectors_mut(simd, &mut lines[(6 * y + x) * stride + place])[part] = lanes,
            );
        }
    });
}

#[inline(always)]
fn vectors<S: Simd>(_: S, line: &Line) -> &[S::f32s] {
    S::as_simd_f32s(&line.0).0
}

#[inline(always)]
fn vectors_mut<S: Simd>(_: S, line: &mut Line) -> &mut [S::f32s] {
    S::as_mut_simd_f32s(&mut line.0).0
}

/// How many of a line's vectors hold any of the channels.
#[inline(always)]
fn parts_used<S: Simd>(_: S, channels: usize, panel: usize) -> usize {
    (channels - panel * PANEL).min(PANEL).div_ceil(S::F32_LANES)
}

/// The side of a board with a square of padding all round.
const FRAME: usize = 10;
/// From the first square of a 6x6 tile to its last.
const WINDOW: usize = 5 * FRAME + 6;

/// One panel of channels of a board, inside its frame. A further row keeps every window in bounds.
struct Framed([Line; FRAME * (FRAME + 2)]);

impl Framed {
    #[inline(always)]
    fn zeros() -> Self {
        Self([Line::zeroed(); _])
    }

    /// A tile of side 6 reaches one square further each way than a tile of side 4.
    #[inline(always)]
    fn window<const SIDE: usize>(&mut self, tile: usize) -> &mut [Line; WINDOW] {
        let inset = (6 - SIDE) / 2;
        let corner = FRAME * (4 * (tile / 2) + inset) + 4 * (tile % 2) + inset;
        self.0[corner..].first_chunk_mut().expect("a board has four tiles")
    }

    #[inline(always)]
    fn square(&mut self, square: usize) -> &mut Line {
        &mut self.0[FRAME * (1 + square / 8) + 1 + square % 8]
    }
}
