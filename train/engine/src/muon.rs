//! Muon (Jordan et al., 2024): momentum, with each step of a matrix made nearly orthogonal. A step then moves in
//! all of the gradient's directions alike, and a small network learns more from each position.

use burn::tensor::{Shape, Tensor};
use playlike_nn::ops::Moments;

const MOMENTUM: f64 = 0.95;
/// Of a polynomial that takes every singular value close to 1 in a few rounds.
const COEFFICIENTS: [f64; 3] = [3.4445, -4.7750, 2.0315];
const ROUNDS: usize = 5;
/// The root mean square of AdamW's steps, over the learning rate. Matching it lets both share one rate (Liu et al., 2025).
const ADAMW_STEP: f64 = 0.2;
/// A narrower matrix is a head or a table, whose outputs differ in kind.
const NARROWEST: usize = 8;

/// The rows and columns of a parameter that Muon suits. A convolution has a row for each filter.
pub fn as_matrix(shape: &Shape) -> Option<[usize; 2]> {
    let matrix = [shape[0], shape.num_elements() / shape[0]];
    matrix.iter().all(|&side| side >= NARROWEST).then_some(matrix)
}

/// The flat parameter and its moments after one step. The second moment is not used.
pub fn step(
    parameter: Tensor<1>,
    gradient: Tensor<1>,
    [rows, columns]: [usize; 2],
    moments: Moments,
    [rate, weight_decay]: [f64; 2],
) -> (Tensor<1>, Moments) {
    let first = moments.first * MOMENTUM + gradient.clone();
    let direction = (gradient + first.clone() * MOMENTUM).reshape([rows, columns]);
    let direction = if rows > columns { orthogonal(direction.transpose()).transpose() } else { orthogonal(direction) };
    let size = rate * ADAMW_STEP * (rows.max(columns) as f64).sqrt();
    (parameter * (1.0 - rate * weight_decay) - direction.flatten(0, 1) * size, Moments { first, ..moments })
}

/// Newton-Schulz iteration, for a matrix with no more rows than columns.
fn orthogonal(x: Tensor<2>) -> Tensor<2> {
    let [linear, cubic, quintic] = COEFFICIENTS;
    let norm = x.clone().square().sum().sqrt() + 1e-12;
    (0..ROUNDS).fold(x / norm.unsqueeze(), |x, _| {
        let gram = x.clone().matmul(x.clone().transpose());
        (gram.clone() * cubic + gram.clone().matmul(gram) * quintic).matmul(x.clone()) + x * linear
    })
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use playlike_nn::tensors::{floats, to_host};

    use super::*;

    #[test]
    fn weak_and_strong_directions_get_steps_of_one_size() {
        let device = Device::flex();
        for shape @ [rows, columns] in [[8, 20], [20, 8]] {
            // Its singular values run from 1 to 64, and its singular vectors are the axes.
            let entry = |at: usize| if at / columns == at % columns { (1 + at / columns).pow(2) as f32 } else { 0.0 };
            let gradient: Tensor<1> = floats((0..rows * columns).map(entry).collect(), [rows * columns], &device);
            let moments = Moments { first: gradient.zeros_like(), second: gradient.zeros_like() };
            let (moved, _) = step(gradient.zeros_like(), gradient, shape, moments, [1.0, 0.0]);
            for (at, moved) in to_host(moved).into_iter().enumerate() {
                let size = -moved / (0.2 * 20_f32.sqrt());
                assert!(if entry(at) > 0.0 { (0.65..1.25).contains(&size) } else { size == 0.0 }, "{at}: {size}");
            }
        }
    }
}
