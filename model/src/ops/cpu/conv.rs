//! The 3x3 convolution by Winograd's method: an 8x8 board is exactly four tiles.
//!
//! Boards are transformed a slab at a time into *spectra*, `[36, tiles, channels]`. Each of the 36
//! frequencies is then one matrix product with the transformed filters. The backward pass is the
//! same chain transposed, and transforms the input again instead of keeping it.

use std::array;

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::call::{Buffer, Call};
use super::matmul::{Matrix, Write, matmul};
use super::simd::vectorised;
use super::winograd::{self, LANES, Lanes, Transform, transform};

const FREQUENCIES: usize = 36;
const TILES: usize = 4;
/// Enough rows for the products to run at full speed, and few enough to stay in cache.
const BOARDS_PER_SLAB: usize = 48;

pub fn conv3x3(x: Tensor<3>, weight: Tensor<4>) -> Tensor<3> {
    let ([boards, _, inputs], [outputs, ..]) = (x.dims(), weight.dims());
    let (call, [x, weight]) = Call::begin([x.into(), weight.into()]);
    let sizes = Sizes { inputs, outputs, boards_per_slab: boards.div_ceil(boards.div_ceil(BOARDS_PER_SLAB)) };
    let y = sizes.forward(&x, &sizes.transform_filters(&weight));
    call.finish(Buffer::new(y, [boards, 64, outputs]), move |dy, [wants_x, wants_weight]| {
        sizes.backward(wants_weight.then_some(&x), wants_x.then_some(&weight), dy)
    })
}

#[derive(Clone, Copy)]
struct Sizes {
    inputs: usize,
    outputs: usize,
    boards_per_slab: usize,
}

/// Channels rounded up to whole vectors.
fn padded(channels: usize) -> usize {
    channels.next_multiple_of(LANES)
}

impl Sizes {
    fn forward(self, x: &[f32], filters: &Spectra) -> Vec<f32> {
        let mut y = vec![0.0; x.len() / self.inputs * self.outputs];
        let (mut of_x, mut of_y) = (self.slab(self.inputs), self.slab(self.outputs));
        for (x, y) in x.chunks(self.slab_length(self.inputs)).zip(y.chunks_mut(self.slab_length(self.outputs))) {
            let tiles = of_x.fill_from::<winograd::Input, 6>(x);
            of_y.multiply(Write::Replace, |at| (of_x.frequency(at).rows(0, tiles), filters.frequency(at)));
            of_y.restore_to::<winograd::Output, 4>(y);
        }
        y
    }

    /// The gradient of `x` if `weight` is given, and that of the weight if `x` is.
    fn backward(self, x: Option<&Buffer>, weight: Option<&Buffer>, dy: &[f32]) -> [Option<Vec<f32>>; 2] {
        let mut to_x =
            weight.map(|weight| (self.transform_filters(weight), vec![0.0; dy.len() / self.outputs * self.inputs]));
        let mut to_weight = x.map(|x| (x, Spectra::new(self.inputs, self.outputs)));
        let (mut of_x, mut of_dy) = (self.slab(self.inputs), self.slab(self.outputs));
        for (slab, dy) in dy.chunks(self.slab_length(self.outputs)).enumerate() {
            let start = slab * self.slab_length(self.inputs);
            let span = start..start + dy.len() / self.outputs * self.inputs;
            let tiles = of_dy.fill_from::<winograd::OutputAdjoint, 4>(dy);
            let of_dy = |at| of_dy.frequency(at).rows(0, tiles);
            if let Some((x, of_filters)) = &mut to_weight {
                of_x.fill_from::<winograd::Input, 6>(&x[span.clone()]);
                of_filters.multiply(Write::Add, |at| (of_x.frequency(at).rows(0, tiles).transposed(), of_dy(at)));
            }
            if let Some((filters, dx)) = &mut to_x {
                of_x.multiply(Write::Replace, |at| (of_dy(at), filters.frequency(at).transposed()));
                of_x.restore_to::<winograd::InputAdjoint, 6>(&mut dx[span]);
            }
        }
        [to_x.map(|(_, dx)| dx), to_weight.map(|(_, of_filters)| self.restore_filters(&of_filters))]
    }

    fn slab(self, channels: usize) -> Spectra {
        Spectra::new(TILES * self.boards_per_slab, channels)
    }

    fn slab_length(self, channels: usize) -> usize {
        self.boards_per_slab * 64 * channels
    }

    /// `[C out, C in, 3, 3]` to spectra with a row for each input channel.
    fn transform_filters(self, weight: &[f32]) -> Spectra {
        let mut filters = Spectra::new(self.inputs, self.outputs);
        filters.rows_by(1).into_par_iter().enumerate().for_each(|(input, mut spectrum)| {
            vectorised!(for (vector, first) in (0..self.outputs).step_by(LANES).enumerate() {
                let mut taps = [[0.0; LANES]; 9];
                for (lane, output) in (first..self.outputs).take(LANES).enumerate() {
                    let filter = &weight[(output * self.inputs + input) * 9..][..9];
                    taps.iter_mut().zip(filter).for_each(|(tap, &value)| tap[lane] = value);
                }
                transform::<winograd::Filter, 6, 3>(
                    #[inline(always)]
                    |row, column| taps[3 * row + column],
                    #[inline(always)]
                    |row, column, lanes| spectrum[6 * row + column][vector] = lanes,
                );
            });
        });
        filters
    }

    /// The adjoint of [`Self::transform_filters`].
    fn restore_filters(self, of_filters: &Spectra) -> Vec<f32> {
        let mut weight = vec![0.0; self.outputs * self.inputs * 9];
        let vectors = self.outputs.div_ceil(LANES);
        weight.par_chunks_mut(LANES * self.inputs * 9).enumerate().for_each(|(vector, filters)| {
            vectorised!(for input in 0..self.inputs {
                transform::<winograd::FilterAdjoint, 3, 6>(
                    #[inline(always)]
                    |row, column| of_filters.vectors(6 * row + column)[input * vectors + vector],
                    #[inline(always)]
                    |row, column, lanes| {
                        for (filter, value) in filters.chunks_exact_mut(self.inputs * 9).zip(lanes) {
                            filter[9 * input + 3 * row + column] = value;
                        }
                    },
                );
            });
        });
        weight
    }
}

/// For each frequency, a `[rows, channels]` matrix whose rows are padded to whole vectors.
struct Spectra {
    values: Vec<f32>,
    rows: usize,
    channels: usize,
    /// From one frequency to the next. An odd number of cache lines, so that the 36 places that a
    /// transform touches do not all compete for the same lines.
    stride: usize,
}

impl Spectra {
    fn new(rows: usize, channels: usize) -> Self {
        let stride = ((rows * padded(channels)).div_ceil(16) | 1) * 16;
        Self { values: vec![0.0; FREQUENCIES * stride], rows, channels, stride }
    }

    fn frequency(&self, at: usize) -> Matrix<'_> {
        Matrix::strided(&self.values[at * self.stride..], self.rows, self.channels, padded(self.channels))
    }

    #[inline(always)]
    fn vectors(&self, frequency: usize) -> &[Lanes] {
        self.values[frequency * self.stride..].as_chunks().0
    }

    /// Groups of `count` rows, each at every frequency, for threads to write to.
    fn rows_by(&mut self, count: usize) -> Vec<[&mut [Lanes]; FREQUENCIES]> {
        let length = count * self.channels.div_ceil(LANES);
        let frequencies = self.values.chunks_mut(self.stride);
        let mut groups: Vec<_> = frequencies.map(|matrix| matrix.as_chunks_mut().0.chunks_mut(length)).collect();
        let next = |_| array::from_fn(|at| groups[at].next().expect("every frequency has every row"));
        (0..self.rows / count).map(next).collect()
    }

    fn multiply<'a>(&mut self, write: Write, factors: impl Fn(usize) -> (Matrix<'a>, Matrix<'a>) + Sync) {
        let row_stride = padded(self.channels);
        self.values.par_chunks_mut(self.stride).enumerate().for_each(|(at, target)| {
            let (left, right) = factors(at);
            matmul(target, row_stride, write, left, right);
        });
    }

    /// Transforms the `SIDE` x `SIDE` tiles of `[boards, 64, channels]`, and says how many there are.
    fn fill_from<M: Transform<6, SIDE>, const SIDE: usize>(&mut self, boards: &[f32]) -> usize {
        let channels = self.channels;
        let vectors = channels.div_ceil(LANES);
        self.rows_by(TILES).into_par_iter().zip(boards.par_chunks(64 * channels)).for_each(|(mut spectra, board)| {
            vectorised!({
                let mut framed = Framed::default();
                for vector in 0..vectors {
                    framed.load(board, channels, vector * LANES);
                    for tile in 0..TILES {
                        transform::<M, 6, SIDE>(
                            #[inline(always)]
                            |row, column| framed.0[Framed::place::<SIDE>(tile, row, column)],
                            #[inline(always)]
                            |row, column, lanes| spectra[6 * row + column][tile * vectors + vector] = lanes,
                        );
                    }
                }
            });
        });
        boards.len() / (64 * channels) * TILES
    }

    /// Transforms back to `SIDE` x `SIDE` tiles, which add up where they overlap.
    fn restore_to<M: Transform<SIDE, 6>, const SIDE: usize>(&self, boards: &mut [f32]) {
        let channels = self.channels;
        let vectors = channels.div_ceil(LANES);
        boards.par_chunks_mut(64 * channels).enumerate().for_each(|(number, board)| {
            let spectra: [_; FREQUENCIES] = array::from_fn(|at| &self.vectors(at)[number * TILES * vectors..]);
            vectorised!(for vector in 0..vectors {
                let mut framed = Framed::default();
                for tile in 0..TILES {
                    transform::<M, SIDE, 6>(
                        #[inline(always)]
                        |row, column| spectra[6 * row + column][tile * vectors + vector],
                        #[inline(always)]
                        |row, column, lanes| {
                            let square = &mut framed.0[Framed::place::<SIDE>(tile, row, column)];
                            for lane in 0..LANES {
                                square[lane] += lanes[lane];
                            }
                        },
                    );
                }
                framed.store(board, channels, vector * LANES);
            });
        });
    }
}

/// One vector of channels of a board, inside a frame of zeros: 10x10 squares.
struct Framed([Lanes; 100]);

impl Default for Framed {
    #[inline(always)]
    fn default() -> Self {
        Self([[0.0; LANES]; 100])
    }
}

impl Framed {
    /// A tile of side 6 reaches one square further each way than a tile of side 4.
    #[inline(always)]
    fn place<const SIDE: usize>(tile: usize, row: usize, column: usize) -> usize {
        let inset = (6 - SIDE) / 2;
        10 * (4 * (tile / 2) + row + inset) + 4 * (tile % 2) + column + inset
    }

    #[inline(always)]
    fn square(&mut self, square: usize) -> &mut Lanes {
        &mut self.0[11 + 10 * (square / 8) + square % 8]
    }

    #[inline(always)]
    fn load(&mut self, board: &[f32], channels: usize, first: usize) {
        for (square, values) in board.chunks_exact(channels).enumerate() {
            match values[first..].first_chunk() {
                Some(&whole) => *self.square(square) = whole,
                None => self.square(square)[..channels - first].copy_from_slice(&values[first..]),
            }
        }
    }

    #[inline(always)]
    fn store(&mut self, board: &mut [f32], channels: usize, first: usize) {
        for (square, values) in board.chunks_exact_mut(channels).enumerate() {
            match values[first..].first_chunk_mut() {
                Some(whole) => *whole = *self.square(square),
                None => values[first..].copy_from_slice(&self.square(square)[..channels - first]),
            }
        }
    }
}
