//! The 3x3 convolution by Winograd's method.
//!
//! Boards are transformed a slab at a time into [`Spectra`], and each frequency is multiplied by the
//! transformed filters. The backward pass is the same chain transposed, and transforms the input
//! again instead of keeping it.

use std::sync::OnceLock;

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::batch_norm::{activate, affine_of};
use super::call::{Buffer, Call};
use super::filters::{PackedFilters, Weight};
use super::panels::{Left, Write};
use super::simd::{add_scaled, par_chunks_of_new, vectorised};
use super::spectra::{Spectra, TILES, Threads};
use super::winograd;
use crate::ops::{Activation, Statistics};
use crate::tensors::to_host;

pub fn conv3x3(x: Tensor<3>, weight: Tensor<4>) -> Tensor<3> {
    let ([boards, _, inputs], [outputs, ..]) = (x.dims(), weight.dims());
    let (call, [x, weight]) = Call::begin([x.into(), weight.into()]);
    let plan = Plan::new(boards, inputs, outputs);
    let y = plan.forward(&x, Kept::Spectra(&Spectra::of_filters(&Weight::new(&weight, inputs))), |_, _| ());
    call.finish(Buffer::new(y, [boards, 64, outputs]), move |dy, [wants_x, wants_weight]| {
        plan.backward(wants_weight.then_some(&x), wants_x.then_some(&weight), dy)
    })
}

/// A convolution that no longer learns, with its batch norm folded in.
pub struct FoldedConv {
    filters: PackedFilters,
    /// Made when there are first enough boards to pay for reading them.
    spectra: OnceLock<Spectra>,
    bias: Vec<f32>,
}

impl FoldedConv {
    pub fn new(weight: Tensor<4>, gamma: Tensor<1>, beta: Tensor<1>, statistics: Statistics) -> Self {
        let [_, inputs, ..] = weight.dims();
        let [gamma, mut bias, mean, variance] = [gamma, beta, statistics.mean, statistics.variance].map(to_host);
        let (_, scale) = affine_of(&gamma, &variance);
        let mut weight = to_host(weight);
        for (output, filters) in weight.chunks_mut(9 * inputs).enumerate() {
            filters.iter_mut().for_each(|tap| *tap *= scale[output]);
            bias[output] -= mean[output] * scale[output];
        }
        Self::of(&weight, inputs, bias)
    }

    pub fn with_bias(weight: Tensor<4>, bias: Tensor<1>) -> Self {
        let [_, inputs, ..] = weight.dims();
        Self::of(&to_host(weight), inputs, to_host(bias))
    }

    fn of(weight: &[f32], inputs: usize, bias: Vec<f32>) -> Self {
        Self { filters: PackedFilters::of(&Weight::new(weight, inputs)), spectra: OnceLock::new(), bias }
    }

    /// `activation(norm(conv(x)) + skip)`, outside any autodiff graph.
    pub fn forward(&self, x: Tensor<3>, skip: Option<Tensor<3>>, activation: Activation) -> Tensor<3> {
        let ([boards, _, inputs], outputs) = (x.dims(), self.bias.len());
        let (x, skip) = (Buffer::of(x), skip.map(Buffer::of));
        let plan = Plan::new(boards, inputs, outputs);
        let filters = match plan.within_slab {
            Threads::All if boards <= 2 => Kept::Taps(&self.filters),
            _ => Kept::Spectra(self.spectra()),
        };
        let y = plan.forward(&x, filters, |board, offset| {
            vectorised!({
                for square in board.chunks_exact_mut(outputs) {
                    add_scaled(square, 1.0, &self.bias);
                }
                if let Some(skip) = &skip {
                    add_scaled(board, 1.0, &skip[offset..]);
                }
                activate(board, offset, activation);
            });
        });
        Buffer::new(y, [boards, 64, outputs]).into_tensor()
    }

    /// Not by `get_or_init` alone: transforming is parallel, and a waiting thread may come here again.
    fn spectra(&self) -> &Spectra {
        self.spectra.get().unwrap_or_else(|| {
            let spectra = Spectra::of_filters(&self.filters);
            self.spectra.get_or_init(|| spectra)
        })
    }
}

/// The form that filters are in.
#[derive(Clone, Copy)]
enum Kept<'a> {
    Spectra(&'a Spectra),
    Taps(&'a PackedFilters),
}

/// How the boards are divided: into runs that go in parallel, and each run into slabs.
#[derive(Clone, Copy)]
struct Plan {
    inputs: usize,
    outputs: usize,
    boards_per_run: usize,
    boards_per_slab: usize,
    within_slab: Threads,
}

impl Plan {
    fn new(boards: usize, inputs: usize, outputs: usize) -> Self {
        let evenly = |total: usize, most: usize| total.div_ceil(total.div_ceil(most));
        let (boards_per_run, most_per_slab, within_slab) = match inputs * outputs <= 64 * 64 {
            // Filters and a short slab fit one core's cache, so each core keeps to boards of its own.
            true => (evenly(boards, 32), 8, Threads::One),
            // The filters come from memory for each slab, which needs many rows to pay for that.
            false => (boards, 48, Threads::All),
        };
        Self { inputs, outputs, boards_per_run, boards_per_slab: evenly(boards_per_run, most_per_slab), within_slab }
    }

    fn forward(self, x: &[f32], filters: Kept, finish: impl Fn(&mut [f32], usize) + Sync) -> Vec<f32> {
        let Self { inputs, outputs, within_slab: on, .. } = self;
        let (y, _) = par_chunks_of_new(x.len() / inputs * outputs, self.run(outputs), |run, y| {
            let (mut of_x, mut of_y) = (self.spectra(inputs), self.spectra(outputs));
            let slabs = x[run * self.run(inputs)..].chunks(self.slab(inputs)).zip(y.chunks_mut(self.slab(outputs)));
            for (slab, (x, y)) in slabs.enumerate() {
                of_x.fill_from::<winograd::Input, 6>(&x[..y.len() / outputs * inputs], on);
                match filters {
                    Kept::Spectra(filters) => {
                        of_y.multiply(Write::Replace, |at| Left::Plain(of_x.frequency(at)), filters, on)
                    }
                    Kept::Taps(filters) => of_y.multiply_untransformed(&of_x, filters),
                }
                let start = run * self.run(outputs) + slab * self.slab(outputs);
                of_y.restore_to::<winograd::Output, 4>(y, on, |board, offset| finish(board, start + offset));
            }
            [of_x, of_y].into_iter().for_each(Spectra::recycle);
        });
        y
    }

    /// The gradient of `x` if `weight` is given, and that of the weight if `x` is.
    fn backward(self, x: Option<&Buffer>, weight: Option<&Buffer>, dy: &[f32]) -> [Option<Vec<f32>>; 2] {
        let Self { inputs, outputs, .. } = self;
        let filters = weight.map(|weight| Spectra::of_filters(&Weight::new(weight, inputs).transposed()));
        let runs: Vec<&[f32]> = dy.chunks(self.run(outputs)).collect();
        let x_of = |run: usize| x.map(|x| &x[run * self.run(inputs)..]);
        let (dx, of_filters) = match &filters {
            Some(filters) => {
                let run_back = |run, dx: &mut [f32]| self.run_back(runs[run], x_of(run), Some((filters, dx)));
                let (dx, of_filters) = par_chunks_of_new(dy.len() / outputs * inputs, self.run(inputs), run_back);
                (Some(dx), of_filters)
            }
            None => (None, runs.par_iter().enumerate().map(|(run, dy)| self.run_back(dy, x_of(run), None)).collect()),
        };
        let of_filters = of_filters.into_iter().flatten().reduce(|mut sum, more| {
            sum.add(&more);
            sum
        });
        [dx, of_filters.map(|of_filters| of_filters.to_filters())]
    }

    /// Fills in one run's `dx` if it is wanted, and gives its part of the filters' gradient if `x` is given.
    fn run_back(self, dy: &[f32], x: Option<&[f32]>, mut to_x: Option<(&Spectra, &mut [f32])>) -> Option<Spectra> {
        let Self { inputs, outputs, within_slab: on, .. } = self;
        let mut to_filters = x.map(|x| (x, Spectra::new(inputs, outputs)));
        let (mut of_x, mut of_dy) = (self.spectra(inputs), self.spectra(outputs));
        for (slab, dy) in dy.chunks(self.slab(outputs)).enumerate() {
            let start = slab * self.slab(inputs);
            let span = start..start + dy.len() / outputs * inputs;
            of_dy.fill_from::<winograd::OutputAdjoint, 4>(dy, on);
            if let Some((x, of_filters)) = &mut to_filters {
                of_x.fill_from::<winograd::Input, 6>(&x[span.clone()], on);
                of_filters.multiply(Write::Add, |at| Left::Transposed(of_x.frequency(at)), &of_dy, on);
            }
            if let Some((filters, dx)) = &mut to_x {
                of_x.multiply(Write::Replace, |at| Left::Plain(of_dy.frequency(at)), filters, on);
                of_x.restore_to::<winograd::InputAdjoint, 6>(&mut dx[span], on, |_, _| ());
            }
        }
        [of_x, of_dy].into_iter().for_each(Spectra::recycle);
        to_filters.map(|(_, of_filters)| of_filters)
    }

    fn spectra(self, channels: usize) -> Spectra {
        Spectra::scratch(TILES * self.boards_per_slab, channels)
    }

    /// How many numbers a run has.
    fn run(self, channels: usize) -> usize {
        self.boards_per_run * 64 * channels
    }

    fn slab(self, channels: usize) -> usize {
        self.boards_per_slab * 64 * channels
    }
}
