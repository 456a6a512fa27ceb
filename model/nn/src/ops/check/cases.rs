//! Each operation's trials. They take sizes that fill whole vectors and sizes that do not, since those are
//! separate kernels, and enough rows that sums are made in several parts.

#[cfg(feature = "cuda")]
use burn::tensor::DType;
use burn::tensor::Tensor;

use super::trial::{Side, Trial};
use crate::ops::{Activation, AdamStep, DropMask, Moments, Operation, Statistics, Target, gpu, stock};
use crate::tensors::indices;

type Difference = Result<f32, String>;

/// Runs the block with `$ops` as the GPU's module, and as the stock one.
macro_rules! compare {
    ($trial:expr, |$ops:ident, $side:ident| $body:block) => {
        $trial.compare(
            |$side: &mut Side| {
                use gpu as $ops;
                $body;
                Ok(())
            },
            |$side: &mut Side| {
                use stock as $ops;
                $body
            },
        )
    };
}

pub fn largest_difference(operation: Operation, trial: &Trial) -> Difference {
    let case = match operation {
        Operation::Convolution => convolution,
        #[cfg(feature = "cuda")]
        Operation::Linear => linear,
        Operation::BatchNorm => batch_norm,
        Operation::LayerNorm => layer_norm,
        Operation::Gelu => gelu,
        Operation::Dropout => dropout,
        Operation::Attention => attention,
        Operation::Lookup => lookup,
        Operation::MovePolicy => move_policy,
        Operation::CrossEntropy => cross_entropy,
        Operation::BinaryCrossEntropy => binary_cross_entropy,
        Operation::GradientNorm => gradient_norm,
        Operation::Adamw => adamw,
        other => return Err(format!("{other} has no trial")),
    };
    case(trial)
}

/// Two widths, for the two sizes of vector.
const WIDTHS: [usize; 2] = [48, 5];

fn mask() -> Option<DropMask> {
    Some(DropMask::new(0.25, [0xdead_beef, 0x1234_5678]))
}

/// A library may refuse awkward sizes, as it may in a run, where those sizes alone then fall back. But it has to
/// take the first case. `fast` gives its refusal as an error.
fn compare_library<Case: Copy, const D: usize>(
    trial: &Trial,
    cases: &[Case],
    fast: impl Fn(&mut Side, Case) -> Result<Tensor<D>, String>,
    stock: impl Fn(&mut Side, Case) -> Tensor<D>,
) -> Difference {
    let mut largest = 0.0_f32;
    for (number, &case) in cases.iter().enumerate() {
        let mut is_refused = false;
        let difference = trial.compare(
            |side| fast(side, case).map(|y| side.differentiate(y)).inspect_err(|_| is_refused = true),
            |side| {
                let y = stock(side, case);
                side.differentiate(y);
            },
        );
        if number == 0 || !is_refused {
            largest = largest.max(difference?);
        }
    }
    Ok(largest)
}

fn convolution(trial: &Trial) -> Difference {
    let inputs = |side: &mut Side, [boards, inputs, outputs]: [usize; 3]| {
        (side.activation([boards, 64, inputs]), side.weight([outputs, inputs, 3, 3]))
    };
    let fast = |side: &mut Side, sizes| {
        let (x, weight) = inputs(side, sizes);
        gpu::conv3x3(x, weight, trial.implementation)
    };
    compare_library(trial, &[[3, 32, 16], [2, 18, 8]], fast, |side, sizes| {
        let (x, weight) = inputs(side, sizes);
        stock::conv3x3(x, weight)
    })
}

#[cfg(feature = "cuda")]
fn linear(trial: &Trial) -> Difference {
    let cases =
        [([1100, 24, 16], true, trial.dtype), ([40, 32, 48], false, trial.dtype), ([1030, 7, 5], true, DType::F32)];
    let inputs = |side: &mut Side, [rows, inputs, outputs]: [usize; 3], has_bias: bool| {
        (side.activation([rows, inputs]), side.weight([inputs, outputs]), has_bias.then(|| side.weight([outputs])))
    };
    let fast = |side: &mut Side, (sizes, has_bias, result)| {
        let (x, weight, bias) = inputs(side, sizes, has_bias);
        crate::ops::cuda::linear(x, weight, bias, result)
    };
    compare_library(trial, &cases, fast, |side, (sizes, has_bias, _)| {
        let (x, weight, bias) = inputs(side, sizes, has_bias);
        stock::linear(x, weight, bias)
    })
}

fn batch_norm(trial: &Trial) -> Difference {
    let forms = [
        (false, false, Activation::Relu(mask())),
        (false, true, Activation::Relu(None)),
        (true, false, Activation::Identity),
    ];
    compare!(trial, |ops, side| {
        for (channels, (is_fixed, has_skip, activation)) in
            WIDTHS.into_iter().flat_map(|width| forms.map(|form| (width, form)))
        {
            let shape = [5, 64, channels];
            let running = Statistics { mean: side.constant([channels]), variance: side.positive(channels) };
            let (x, gamma, beta) = (side.activation(shape), side.weight([channels]), side.weight([channels]));
            let (fixed, skip) = (is_fixed.then(|| running.clone()), has_skip.then(|| side.activation(shape)));
            let (y, seen) = ops::batch_norm(x, gamma, beta, fixed, skip, activation);
            let moved = ops::moving_average(running, seen, 0.5, 1.5);
            side.differentiate(y);
            side.report(moved.mean);
            side.report(moved.variance);
        }
    })
}

fn layer_norm(trial: &Trial) -> Difference {
    const SHAPES: [[usize; 2]; 2] = [[70, 264], [300, 5]];
    let inputs = |side: &mut Side, shape @ [_, width]: [usize; 2]| {
        (side.weight(shape), side.weight([width]), side.weight([width]))
    };
    let fast = |side: &mut Side| {
        for shape in SHAPES {
            let (x, gamma, beta) = inputs(side, shape);
            side.differentiate(gpu::layer_norm(x, gamma, beta, trial.dtype));
        }
        Ok(())
    };
    trial.compare(fast, |side| {
        for shape in SHAPES {
            let (x, gamma, beta) = inputs(side, shape);
            side.differentiate(stock::layer_norm(x, gamma, beta));
        }
    })
}

fn gelu(trial: &Trial) -> Difference {
    compare!(trial, |ops, side| {
        for (width, mask) in WIDTHS.into_iter().flat_map(|width| [(width, mask()), (width, None)]) {
            let y = ops::gelu(side.activation([31, width]), mask);
            side.differentiate(y);
        }
    })
}

fn dropout(trial: &Trial) -> Difference {
    compare!(trial, |ops, side| {
        for width in WIDTHS {
            let y = mask().into_iter().fold(side.activation([31, width]), ops::dropout);
            side.differentiate(y);
            for mask in [mask(), None] {
                let y = ops::residual(side.weight([31, width]), side.activation([31, width]), mask);
                side.differentiate(y);
            }
        }
    })
}

fn attention(trial: &Trial) -> Difference {
    // The widest head is worked out in pieces.
    let cases = [(64, 3, mask()), (16, 1, mask()), (16, 0, None)];
    compare!(trial, |ops, side| {
        for (width, shifts, mask) in cases {
            let (batch, tokens, heads) = (3, 7, 2);
            let qkv = side.activation([batch, tokens, 3 * heads * width]);
            let y = ops::attention(qkv, (shifts > 0).then(|| side.weight([shifts, heads * width])), heads, mask);
            side.differentiate(y);
        }
    })
}

fn lookup(trial: &Trial) -> Difference {
    compare!(trial, |ops, side| {
        for width in WIDTHS {
            let rows = indices((0..90).map(|row| [row % 7, row * row % 5]), &side.device);
            let y = ops::lookup(side.weight([8, width]), rows);
            side.differentiate(y);
            let y = ops::add_positions(side.weight([9, 3, width]), side.weight([1, 3, width]));
            side.differentiate(y);
        }
    })
}

fn move_policy(trial: &Trial) -> Difference {
    let (boards, slots) = (3, 21);
    let squares = Vec::from_iter(
        (0..boards * slots).map(|place| [place * place % 64, 63 - place / 2].map(|square| square as u8)),
    );
    compare!(trial, |ops, side| {
        for width in WIDTHS {
            let ends = [(); 2].map(|()| side.activation([boards, 64, width]));
            let y = ops::join_squares(
                ends,
                &squares,
                side.activation([boards, slots, width]),
                side.activation([boards, width]),
            );
            side.differentiate(y);
            let y = ops::dot_rows(side.weight([boards, slots, width]), side.weight([boards, width]));
            side.differentiate(y);
        }
    })
}

/// Some columns of each row, among them `row % width`.
fn subsets(rows: usize, width: usize) -> Vec<Vec<usize>> {
    let subset =
        |row: usize| (0..width).filter(|column| column % (2 + row % 5) == row % width % (2 + row % 5)).collect();
    (0..rows).map(subset).collect()
}

fn cross_entropy(trial: &Trial) -> Difference {
    let (rows, classes) = (40, 70);
    // Every third row has no choice, and so is a hit. The others' classes are too many to hope for one.
    let target = |(row, among): (usize, Vec<usize>)| Target {
        chosen: row % classes,
        among: [None, Some(among), Some(vec![row % classes])][row % 3].clone(),
    };
    let targets = Vec::from_iter(subsets(rows, classes).into_iter().enumerate().map(target));
    compare!(trial, |ops, side| {
        let (loss, hits) = ops::cross_entropy(side.weight([rows, classes]), &targets);
        side.differentiate(loss);
        side.report(hits);
        let negative_log_likelihoods = ops::negative_log_likelihoods(side.weight([rows, classes]), &targets);
        side.differentiate(negative_log_likelihoods);
    })
}

fn binary_cross_entropy(trial: &Trial) -> Difference {
    let ones = subsets(40, 70);
    compare!(trial, |ops, side| {
        let loss = ops::binary_cross_entropy(side.weight([40, 70]), &ones);
        side.differentiate(loss);
    })
}

fn gradient_norm(trial: &Trial) -> Difference {
    compare!(trial, |ops, side| {
        let tensors = [1, 5, 300, 48, 7000, 64, 2, 900].map(|length| side.constant([length]));
        side.report(ops::sum_of_squares(&tensors));
        side.report(ops::sum_of_squares(&tensors[..2]));
    })
}

fn adamw(trial: &Trial) -> Difference {
    compare!(trial, |ops, side| {
        let [parameter, gradient, first] = [(); 3].map(|()| side.constant([300]));
        let (moments, scale) = (Moments { first, second: side.positive(300) }, side.positive(1));
        // Shared moments must be left as they were.
        side.report(moments.first.clone());
        let (parameter, moments) = ops::adamw(parameter, gradient, scale, moments, AdamStep::new(300, 0.5, 0.2));
        [parameter, moments.first, moments.second].into_iter().for_each(|result| side.report(result));
    })
}

/// A chain that passes between CubeCL's stream and the libraries' at every link, once ordered by events and once
/// by waiting for the device. A link that started early would read memory that is not yet written.
///
/// Each link begins with a long sum by a single unit. That keeps the device behind the host, as a real step does.
#[cfg(feature = "cuda")]
pub fn ordering(trial: &Trial) -> Result<String, String> {
    use crate::ops::Implementation::{Events, Synchronize};
    use crate::ops::cuda::stream::copy_by;
    use crate::ops::gpu::array::Array;
    use crate::ops::gpu::sums::token_sums;

    const LINKS: usize = 8;
    const LENGTH: usize = 1 << 16;
    let fast = |side: &mut Side| {
        for ordering in [Events, Synchronize] {
            let terms = Array::of(side.positive(LENGTH));
            let link = |x: Tensor<1>, _| {
                let sum = token_sums(&terms, [1, LENGTH, 1], 1, DType::F32).reshaped([1]).into_tensor();
                copy_by(ordering, &Array::of(x + sum)).map(Array::into_tensor)
            };
            let end = (0..LINKS).try_fold(side.constant([LENGTH]), link)?;
            side.report(end);
        }
        Ok(())
    };
    let stock = |side: &mut Side| {
        for _ in 0..2 {
            let end = side.positive(LENGTH).sum() * LINKS as f32 + side.constant([LENGTH]);
            side.report(end);
        }
    };
    trial.compare(fast, stock).map(|_| "gives what waiting for the device gives".into())
}
