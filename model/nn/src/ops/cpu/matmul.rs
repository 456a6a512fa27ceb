//! Bounds-checked matrix products on strided views of slices, as attention needs.

use gemm::Parallelism;

use super::simd::{add_scaled, dot};

/// Up to so many multiplications, the `gemm` crate takes longer to set out than plain loops take to finish.
const FEW_MULTIPLICATIONS: usize = 4096;

#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> Matrix<'a> {
    /// Row-major, with `row_stride` numbers from the start of one row to the next.
    pub fn strided(values: &'a [f32], rows: usize, columns: usize, row_stride: usize) -> Self {
        assert!(rows > 0 && columns > 0 && (rows - 1) * row_stride + columns <= values.len());
        Self { values, rows, columns, row_stride, column_stride: 1 }
    }

    pub fn dense(values: &'a [f32], columns: usize) -> Self {
        Self::strided(values, values.len() / columns, columns, columns)
    }

    pub fn shape(self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    /// Of a matrix that has not been transposed.
    #[inline(always)]
    pub fn row(self, number: usize) -> &'a [f32] {
        assert_eq!(self.column_stride, 1);
        &self.values[number * self.row_stride..][..self.columns]
    }

    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
            ..self
        }
    }
}

/// Writes `left × right` to the row-major `target`, on the calling thread.
#[inline(always)]
pub fn matmul(target: &mut [f32], target_stride: usize, left: Matrix, right: Matrix) {
    const LANES: usize = 16;
    let (depth, is_small) = (left.columns, left.rows * left.columns * right.columns <= FEW_MULTIPLICATIONS);
    if is_small && right.column_stride == 1 && right.columns.is_multiple_of(LANES) {
        for row in 0..left.rows {
            for (part, target) in
                target[row * target_stride..][..right.columns].as_chunks_mut().0.iter_mut().enumerate()
            {
                let mut sums = [0.0; LANES];
                for inner in 0..depth {
                    let factor = left.values[row * left.row_stride + inner * left.column_stride];
                    add_scaled(&mut sums, factor, &right.values[inner * right.row_stride + part * LANES..][..LANES]);
                }
                *target = sums;
            }
        }
    } else if is_small && left.column_stride == 1 && right.row_stride == 1 && depth.is_multiple_of(LANES) {
        for row in 0..left.rows {
            let values = &left.values[row * left.row_stride..][..depth];
            for (column, target) in target[row * target_stride..][..right.columns].iter_mut().enumerate() {
                *target = dot(values, &right.values[column * right.column_stride..][..depth]);
            }
        }
    } else {
        by_gemm(target, target_stride, left, right);
    }
}

#[allow(unsafe_code)]
fn by_gemm(target: &mut [f32], target_stride: usize, left: Matrix, right: Matrix) {
    assert_eq!(left.columns, right.rows);
    assert!(right.columns <= target_stride && (left.rows - 1) * target_stride + right.columns <= target.len());
    // SAFETY: a `Matrix` lies within its slice by construction, and the assertions show the same
    // of the target, whose rows do not overlap. It is borrowed mutably, so it aliases neither input.
    unsafe {
        gemm::gemm(
            left.rows,
            right.columns,
            left.columns,
            target.as_mut_ptr(),
            1,
            target_stride as isize,
            false,
            left.values.as_ptr(),
            left.column_stride as isize,
            left.row_stride as isize,
            right.values.as_ptr(),
            right.column_stride as isize,
            right.row_stride as isize,
            1.0,
            1.0,
            false,
            false,
            false,
            Parallelism::None,
        );
    }
}
