//! Each fused kernel against Burn's stock operations: the output and every gradient, on sizes that do and do
//! not fill whole vectors, tasks and slabs. A build with `wgpu` holds the GPU's kernels to the same cases.

use burn::tensor::{Device, Tensor};
use playlike_nn::ops::{Activation, AdamStep, DropMask, Moments, Statistics, Target, cpu, stock};
use playlike_nn::tensors::{floats, indices, to_host};
use rand::seq::{IndexedRandom, index};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Makes an operation's inputs, the same ones each time, and remembers them.
struct Inputs {
    device: Device,
    rng: ChaCha8Rng,
    leaves: Vec<Tensor<1>>,
}

impl Inputs {
    fn new() -> Self {
        Self::on(Device::flex())
    }

    fn on(device: Device) -> Self {
        Self { device, rng: ChaCha8Rng::seed_from_u64(7), leaves: Vec::new() }
    }

    fn constant<const D: usize>(&mut self, shape: [usize; D]) -> Tensor<D> {
        let values = (0..shape.iter().product()).map(|_| self.rng.random_range(-2.0..2.0)).collect();
        floats(values, shape, &self.device)
    }

    fn tracked<const D: usize>(&mut self, shape: [usize; D]) -> Tensor<D> {
        let leaf = Tensor::from_inner(self.constant([shape.iter().product()])).require_grad();
        self.leaves.push(leaf.clone());
        leaf.reshape(shape)
    }
}

/// The output, then the gradient of each input.
fn results<const D: usize>(operation: impl Fn(&mut Inputs) -> Tensor<D>) -> Vec<Vec<f32>> {
    results_on(Device::flex(), operation)
}

fn results_on<const D: usize>(device: Device, operation: impl Fn(&mut Inputs) -> Tensor<D>) -> Vec<Vec<f32>> {
    let mut inputs = Inputs::on(device);
    let output = operation(&mut inputs);
    let gradients = (output.clone() * inputs.constant(output.dims())).sum().backward();
    let gradients = inputs.leaves.iter().map(|leaf| to_host(leaf.grad(&gradients).unwrap()));
    [to_host(output)].into_iter().chain(gradients).collect()
}

fn assert_close(case: &str, fused: &[Vec<f32>], stock: &[Vec<f32>]) {
    assert_eq!(fused.len(), stock.len());
    for (number, (fused, stock)) in fused.iter().zip(stock).enumerate() {
        assert_eq!(fused.len(), stock.len());
        let tolerance = 2e-5 * stock.iter().fold(0.0_f32, |largest, value| largest.max(value.abs())) + 1e-9;
        for (fused, stock) in fused.iter().zip(stock) {
            assert!((fused - stock).abs() <= tolerance, "{case}, result {number}: {fused} against {stock}");
        }
    }
}

/// The GPU's kernels, with the CPU's signatures.
#[cfg(feature = "wgpu")]
mod gpu {
    use burn::tensor::{DType, Device, DeviceKind, Tensor};
    pub use playlike_nn::ops::gpu::*;
    // A GPU leaves this to a library.
    pub use playlike_nn::ops::stock::linear;
    use playlike_nn::ops::{Implementation, gpu};

    pub fn device() -> Device {
        Device::wgpu(DeviceKind::DefaultDevice)
    }

    pub fn conv3x3(x: Tensor<3>, weight: Tensor<4>) -> Tensor<3> {
        gpu::conv3x3(x, weight, Implementation::ImplicitGemm).unwrap()
    }

    pub fn layer_norm<const D: usize>(x: Tensor<D>, gamma: Tensor<1>, beta: Tensor<1>) -> Tensor<D> {
        gpu::layer_norm(x, gamma, beta, DType::F32)
    }
}

/// Runs the expression with `$ops` as each module, and the CPU's on 1 and on 3 threads.
macro_rules! assert_agree {
    ($case:expr, |$ops:ident, $inputs:ident| $operation:expr) => {{
        let on_threads = |threads| {
            use cpu as $ops;
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| results(|$inputs| $operation))
        };
        let expected = {
            use stock as $ops;
            results(|$inputs| $operation)
        };
        let fused = on_threads(1);
        assert_close(&format!("{:?}", $case), &fused, &expected);
        assert!(fused == on_threads(3), "{:?} depends on the number of threads", $case);
        #[cfg(feature = "wgpu")]
        {
            use gpu as $ops;
            let fused = results_on(gpu::device(), |$inputs| $operation);
            assert_close(&format!("{:?} on wgpu", $case), &fused, &expected);
        }
    }};
}

fn mask() -> DropMask {
    DropMask::new(0.3, [11, 22])
}

#[test]
fn operations_over_squares() {
    for case @ (boards, moves, width) in [(1, 1, 1), (3, 70, 5), (40, 31, 48)] {
        let squares =
            Vec::from_iter((0..boards * moves).map(|place| [place * place % 64, place % 61].map(|at| at as u8)));
        assert_agree!(case, |ops, new| {
            let ends = [(); 2].map(|()| new.tracked([boards, 64, width]));
            ops::join_squares(ends, &squares, new.tracked([boards, moves, width]), new.tracked([boards, width]))
        });
        assert_agree!(case, |ops, new| ops::dot_rows(
            new.tracked([boards, moves, width]),
            new.tracked([boards, width])
        ));

        let mut new = Inputs::new();
        let ([x, skip], gates) =
            ([(); 2].map(|()| new.constant([boards, 64, width])), new.constant([boards, 2 * width]));
        let fused =
            [to_host(cpu::excite(x.clone(), gates.clone(), skip.clone())), to_host(cpu::mean_of_squares(x.clone()))];
        assert_close(
            "excite",
            &fused,
            &[to_host(stock::excite(x.clone(), gates, skip)), to_host(stock::mean_of_squares(x))],
        );
    }
}

#[test]
fn convolution() {
    for case @ (boards, inputs, outputs) in
        [(1, 1, 1), (3, 18, 12), (2, 32, 8), (101, 9, 16), (1, 70, 67), (53, 66, 72)]
    {
        assert_agree!(case, |ops, new| ops::conv3x3(
            new.tracked([boards, 64, inputs]),
            new.tracked([outputs, inputs, 3, 3])
        ));
    }
    assert_agree!("constant input", |ops, new| ops::conv3x3(new.constant([2, 64, 5]), new.tracked([7, 5, 3, 3])));
    assert_agree!("constant weight", |ops, new| ops::conv3x3(new.tracked([2, 64, 5]), new.constant([7, 5, 3, 3])));
}

#[test]
fn batch_norm_with_skip_relu_and_dropout() {
    for shape @ [_, _, channels] in [[1, 64, 3], [9, 64, 44], [40, 64, 136]] {
        for activation in [Activation::Identity, Activation::Relu(None), Activation::Relu(Some(mask()))] {
            for (fixed, skip) in [(false, false), (false, true), (true, false), (true, true)] {
                assert_agree!((shape, activation, fixed, skip), |ops, new| {
                    let fixed = fixed.then(|| Statistics {
                        mean: new.constant([channels]),
                        variance: new.constant([channels]) + 2.1,
                    });
                    let (x, gamma, beta) = (new.tracked(shape) + 3.0, new.tracked([channels]), new.tracked([channels]));
                    let (y, used) =
                        ops::batch_norm(x, gamma, beta, fixed, skip.then(|| new.tracked(shape)), activation);
                    y + (used.mean + used.variance).unsqueeze()
                });
            }
        }
    }
}

#[test]
fn linear_layer() {
    for case @ (rows, inputs, outputs) in [(1, 1, 1), (5, 20, 33), (301, 70, 130), (3, 1100, 270), (420, 17, 9)] {
        for bias in [false, true] {
            assert_agree!((case, bias), |ops, new| {
                let x = new.tracked([2, inputs, rows]).swap_dims(1, 2);
                ops::linear(x, new.tracked([inputs, outputs]), bias.then(|| new.tracked([outputs])))
            });
        }
    }
}

#[test]
fn a_convolution_with_its_norm_folded_in() {
    for case @ (boards, inputs, outputs) in [(1, 18, 5), (1, 70, 67), (2, 70, 67), (41, 20, 33), (53, 66, 72)] {
        for (skip, activation) in [(false, Activation::Identity), (true, Activation::Relu(None))] {
            let new = &mut Inputs::new();
            let (x, weight) = (new.constant([boards, 64, inputs]), new.constant([outputs, inputs, 3, 3]));
            let [gamma, beta, mean, variance] = [(); 4].map(|()| new.constant([outputs]));
            let statistics = Statistics { mean, variance: variance + 2.1 };
            let skip = skip.then(|| new.constant([boards, 64, outputs]));
            let folded = cpu::FoldedConv::new(weight.clone(), gamma.clone(), beta.clone(), statistics.clone());
            let fused = folded.forward(x.clone(), skip.clone(), activation);
            let (plain, _) =
                stock::batch_norm(stock::conv3x3(x, weight), gamma, beta, Some(statistics), skip, activation);
            assert_close(&format!("{case:?}"), &[to_host(fused)], &[to_host(plain)]);
        }
    }
}

#[test]
fn a_linear_layer_with_packed_weights() {
    for case @ (rows, inputs, outputs) in [(1, 1, 1), (8, 1100, 270), (801, 70, 33)] {
        let parts = |new: &mut Inputs| {
            (new.tracked([rows, inputs]), new.constant([inputs, outputs]), Some(new.constant([outputs])))
        };
        let packed = results(|new| {
            let (x, weight, bias) = parts(new);
            let packed = std::sync::Arc::new(cpu::PackedLinear::new(weight.clone()));
            assert_eq!(to_host(packed.weight()), to_host(weight));
            packed.forward(x, bias)
        });
        let plain = results(|new| {
            let (x, weight, bias) = parts(new);
            stock::linear(x, weight, bias)
        });
        assert_close(&format!("{case:?}"), &packed, &plain);
    }
}

#[test]
fn a_lookup_by_one_hot_rows_is_an_indexed_one() {
    let rows = || indices([[0, 4], [4, 4], [2, 0]].into_iter(), &Device::flex());
    let indexed = results(|new| burn::tensor::module::embedding(new.tracked([5, 3]), rows()));
    assert_close("lookup", &results(|new| stock::lookup(new.tracked([5, 3]), rows())), &indexed);
}

#[cfg(feature = "wgpu")]
#[test]
fn embeddings_on_a_gpu() {
    for case @ (batch, rows, width) in [(1, 1, 1), (3000, 11, 48), (70, 300, 7)] {
        let places = |device: &Device| indices((0..batch).map(|at| [at % rows, at * at % rows]), device);
        let lookups = [
            results_on(gpu::device(), |new| gpu::lookup(new.tracked([rows, width]), places(&gpu::device()))),
            results(|new| stock::lookup(new.tracked([rows, width]), places(&Device::flex()))),
        ];
        assert_close(&format!("{case:?}"), &lookups[0], &lookups[1]);
        let inputs = |new: &mut Inputs| [batch, 1].map(|count| new.tracked([count, 3, width]));
        let with = |add: fn(_, _) -> Tensor<3>| move |new: &mut Inputs| inputs(new).into_iter().reduce(add).unwrap();
        let sums = [results_on(gpu::device(), with(gpu::add_positions)), results(with(stock::add_positions))];
        assert_close(&format!("{case:?}"), &sums[0], &sums[1]);
    }
}

#[test]
fn adamw_and_the_gradients_norm() {
    for length in [1, 40_003] {
        assert_agree!(length, |ops, new| {
            let [parameter, gradient, first, second] = [(); 4].map(|()| new.constant([length]));
            let (moments, scale) = (Moments { first, second: second + 2.0 }, new.constant([1]));
            let (parameter, moments) = ops::adamw(parameter, gradient, scale, moments, AdamStep::new(3, 0.1, 0.2));
            Tensor::cat(vec![parameter, moments.first, moments.second, new.tracked([1])], 0)
        });
        assert_agree!(length, |ops, new| {
            let gradients = Vec::from_iter((0..13).map(|number| new.constant([1 + length * number / 12])));
            new.tracked([1]) * ops::sum_of_squares(&gradients)
        });
    }
}

#[test]
fn layer_norm() {
    for shape @ [_, width] in [[1, 5], [700, 52]] {
        assert_agree!(shape, |ops, new| ops::layer_norm(
            new.tracked(shape) + 1.0,
            new.tracked([width]),
            new.tracked([width])
        ));
    }
}

#[test]
fn gelu_dropout_and_the_residual_sum() {
    for case @ (shape, scale, mask) in
        [([301, 67], 1.0, None), ([301, 67], 30.0, Some(mask())), ([300, 64], 1.0, Some(mask()))]
    {
        assert_agree!(case, |ops, new| ops::gelu(new.tracked(shape) * scale, mask));
        assert_agree!(case, |ops, new| ops::residual(new.tracked(shape), new.tracked(shape), mask));
    }
    assert_agree!("dropout", |ops, new| ops::dropout(new.tracked([301, 67]), mask()));
}

#[test]
fn attention() {
    for case @ (batch, tokens, heads, width) in [(1, 2, 1, 1), (3, 8, 4, 16), (2, 37, 3, 5), (2, 8, 2, 64)] {
        for (shifts, mask) in [(None, None), (Some(1), Some(mask())), (Some(batch), None)] {
            assert_agree!((case, shifts, mask), |ops, new| {
                let qkv = new.tracked([batch, tokens, 3 * heads * width]);
                ops::attention(qkv, shifts.map(|rows| new.tracked([rows, heads * width])), heads, mask)
            });
        }
    }
}

#[test]
fn cross_entropies() {
    let (rows, classes) = (40, 1880);
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let subsets: Vec<Vec<usize>> = (0..rows).map(|row| index::sample(&mut rng, classes, 1 + row).into_vec()).collect();
    for masked in [false, true] {
        let target = |among: &Vec<usize>| Target {
            chosen: *among.choose(&mut rng).unwrap(),
            among: masked.then(|| among.clone()),
        };
        let targets: Vec<Target> = subsets.iter().map(target).collect();
        assert_agree!(masked, |ops, new| {
            let (loss, hits) = ops::cross_entropy(new.tracked([rows, classes]) * 10.0, &targets);
            Tensor::cat(vec![loss, hits], 0)
        });
        assert_agree!(masked, |ops, new| ops::negative_log_likelihoods(new.tracked([rows, classes]) * 10.0, &targets));
    }
    assert_agree!("binary", |ops, new| ops::binary_cross_entropy(new.tracked([rows, classes]) * 5.0, &subsets));
}

#[test]
fn dropout_drops_its_share_and_keys_are_independent() {
    let count = 100_000;
    let dropped = |key| Vec::from_iter((0..count).map(|index| DropMask::new(0.3, key).factor(index) == 0.0));
    let share = |flags: &mut dyn Iterator<Item = bool>| flags.filter(|&flag| flag).count() as f64 / count as f64;
    let (first, second) = (dropped([5, 1]), dropped([5, 2]));
    assert!((share(&mut first.iter().copied()) - 0.3).abs() < 0.01);
    assert!((share(&mut first.iter().zip(&second).map(|(a, b)| *a && *b)) - 0.09).abs() < 0.01);
    assert!((share(&mut first.windows(2).map(|pair| pair[0] && pair[1])) - 0.09).abs() < 0.01);
}
