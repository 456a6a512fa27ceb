//! The transforms of Winograd's F(4x4, 3x3) (Lavin and Gray, 2016).
//!
//! A 4x4 tile of output is `Aᵀ [(G w Gᵀ) ⊙ (Bᵀ x B)] A`, for a 3x3 filter `w` and the 6x6 input
//! `x` around the tile: 36 products where the plain convolution needs 144. The three matrices
//! evaluate and interpolate polynomials at [`POINTS`] and at infinity.

use pulp::Simd;

/// These lose about a fifth as much to rounding as the textbook's 0, ±1, ±2.
const POINTS: [f64; 5] = [0.0, 0.625, -0.625, 1.5, -1.5];

/// A constant `[OUT, IN]` matrix, so that the compiler can drop its zeros.
pub trait Transform<const OUT: usize, const IN: usize> {
    const MATRIX: [[f32; IN]; OUT];
}

macro_rules! transforms {
    ($($name:ident, $adjoint:ident: [$out:literal, $in:literal] = $matrix:expr;)*) => {$(
        pub struct $name;
        impl Transform<$out, $in> for $name {
            const MATRIX: [[f32; $in]; $out] = $matrix;
        }
        /// The transpose, which carries gradients back.
        pub struct $adjoint;
        impl Transform<$in, $out> for $adjoint {
            const MATRIX: [[f32; $out]; $in] = transpose($name::MATRIX);
        }
    )*};
}

transforms! {
    Input, InputAdjoint: [6, 6] = interpolation();
    Filter, FilterAdjoint: [6, 3] = evaluation(true);
    Output, OutputAdjoint: [4, 6] = transpose(evaluation(false));
}

/// Row `j` holds the powers of point `j`, and if `normalised` is divided by that point's distances
/// from the others. Infinity picks the leading coefficient.
const fn evaluation<const N: usize>(normalised: bool) -> [[f32; N]; 6] {
    let mut matrix = [[0.0; N]; 6];
    matrix[5][N - 1] = 1.0;
    let mut row = 0;
    while row < 5 {
        let (mut value, mut other, mut power) = (1.0, 0, 0);
        while normalised && other < 5 {
            value /= if other == row { 1.0 } else { POINTS[row] - POINTS[other] };
            other += 1;
        }
        while power < N {
            matrix[row][power] = value as f32;
            value *= POINTS[row];
            power += 1;
        }
        row += 1;
    }
    matrix
}

/// Row `j` holds the coefficients of the product of `x - p` over every point `p` but the `j`th.
const fn interpolation() -> [[f32; 6]; 6] {
    let mut matrix = [[1.0, 0.0, 0.0, 0.0, 0.0, 0.0]; 6];
    let mut entry = 0;
    while entry < 6 * 5 {
        let (row, point) = (entry / 5, entry % 5);
        let mut power = 6;
        while point != row && power > 0 {
            power -= 1;
            let lower = if power > 0 { matrix[row][power - 1] } else { 0.0 };
            matrix[row][power] = lower - POINTS[point] as f32 * matrix[row][power];
        }
        entry += 1;
    }
    matrix
}

const fn transpose<const R: usize, const C: usize>(matrix: [[f32; C]; R]) -> [[f32; R]; C] {
    let mut transposed = [[0.0; R]; C];
    let mut entry = 0;
    while entry < R * C {
        transposed[entry % C][entry / C] = matrix[entry / C][entry % C];
        entry += 1;
    }
    transposed
}

/// `M tile Mᵀ`, for each lane of the vectors.
#[inline(always)]
pub fn transform<M: Transform<OUT, IN>, const OUT: usize, const IN: usize, S: Simd>(
    simd: S,
    tile: impl Fn(usize, usize) -> S::f32s,
    mut store: impl FnMut(usize, usize, S::f32s),
) {
    let zero = simd.splat_f32s(0.0);
    let mut half = [[zero; OUT]; IN];
    for (row, half) in half.iter_mut().enumerate() {
        let mut vector = [zero; IN];
        for (column, lanes) in vector.iter_mut().enumerate() {
            *lanes = tile(row, column);
        }
        *half = multiply::<M, OUT, IN, S>(simd, vector);
    }
    for column in 0..OUT {
        let mut vector = [zero; IN];
        for (lanes, half) in vector.iter_mut().zip(&half) {
            *lanes = half[column];
        }
        for (row, &lanes) in multiply::<M, OUT, IN, S>(simd, vector).iter().enumerate() {
            store(row, column, lanes);
        }
    }
}

#[inline(always)]
fn multiply<M: Transform<OUT, IN>, const OUT: usize, const IN: usize, S: Simd>(
    simd: S,
    vector: [S::f32s; IN],
) -> [S::f32s; OUT] {
    // Adding to -0.0 changes nothing, so the compiler drops each first addition.
    let mut product = [simd.splat_f32s(-0.0); OUT];
    // Unrolled by hand: only then are the coefficients constants, and their zeros free.
    macro_rules! each {
        ($index:ident < $limit:expr, $body:block) => { each!(@ $index, $limit, $body, 0 1 2 3 4 5) };
        (@ $index:ident, $limit:expr, $body:block, $($n:literal)*) => {$(
            let $index = std::convert::identity::<usize>($n);
            if $index < $limit $body
        )*};
    }
    each!(row < OUT, {
        each!(column < IN, {
            let coefficient = M::MATRIX[row][column];
            if coefficient != 0.0 {
                product[row] = simd.mul_add_e_f32s(simd.splat_f32s(coefficient), vector[column], product[row]);
            }
        });
    });
    product
}
