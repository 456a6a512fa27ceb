//! The three ways in which kernels divide their work: by element, by column and by row.

use cubecl::calculate_cube_count_elemwise;
use cubecl::client::Client;
use cubecl::prelude::*;

use super::array::Array;

/// Units in a cube.
const UNITS: usize = 128;
/// So many such cubes fill the largest GPUs.
pub const MOST_CUBES: usize = 1024;

pub struct Grid {
    pub client: Client,
    pub count: CubeCount,
    pub dim: CubeDim,
}

/// `launch!(kernel, grid, arguments...)`.
macro_rules! launch {
    ($kernel:ident, $grid:expr $(, $argument:expr)* $(,)?) => {{
        let grid: &$crate::ops::gpu::grid::Grid = &$grid;
        $kernel::launch(&grid.client, grid.count.clone(), grid.dim $(, $argument)*)
    }};
}
pub(super) use launch;

impl Grid {
    /// At least this many units, numbered by `ABSOLUTE_POS`.
    pub fn flat(on: &Array, units: usize) -> Self {
        Self::cubes(on, units, CubeDim::new_1d(UNITS as u32))
    }

    /// A few neighbouring units for each row. See [`own_row`].
    pub fn by_row(on: &Array, rows: usize, width: usize) -> Self {
        let lanes = width.next_power_of_two().min(32);
        Self::cubes(on, rows * lanes, CubeDim::new_2d(lanes as u32, (UNITS / lanes) as u32))
    }

    fn cubes(on: &Array, units: usize, dim: CubeDim) -> Self {
        Self { client: on.client().clone(), count: calculate_cube_count_elemwise(on.client(), units, dim), dim }
    }
}

/// A matrix whose units each keep to one column, and step through some of its rows.
pub struct Columns {
    pub grid: Grid,
    pub vector: usize,
    /// How many cubes share a column. Each gives a part of a sum.
    pub parts: usize,
    rows: usize,
    width: usize,
}

impl Columns {
    /// For `x` as rows of `width` elements, with enough cubes to fill the device.
    pub fn of(x: &Array, width: usize) -> Self {
        Self::new(x, x.len() / width, width, x.vector_size(width), 32, MOST_CUBES)
    }

    /// For a few rows, with one cube for each column. The cubes are narrow, so that there are still many.
    pub fn whole(on: &Array, rows: usize, width: usize) -> Self {
        Self::whole_in_vectors(on, rows, width, on.vector_size(width))
    }

    pub fn whole_in_vectors(on: &Array, rows: usize, width: usize, vector: usize) -> Self {
        Self::new(on, rows, width, vector, 4, 1)
    }

    fn new(on: &Array, rows: usize, width: usize, vector: usize, most_across: usize, most_cubes: usize) -> Self {
        const LEAST_ROWS_PER_UNIT: usize = 8;
        let across = (width / vector).next_power_of_two().min(most_across);
        let (down, tiles) = (UNITS / across, (width / vector).div_ceil(across));
        let parts = rows.div_ceil(down * LEAST_ROWS_PER_UNIT).min(most_cubes.div_ceil(tiles));
        let (count, dim) =
            (CubeCount::Static(tiles as u32, parts as u32, 1), CubeDim::new_2d(across as u32, down as u32));
        Self { grid: Grid { client: on.client().clone(), count, dim }, vector, parts, rows, width: width / vector }
    }

    pub fn matrix(&self) -> MatrixLaunch {
        MatrixLaunch::new(self.rows, self.width)
    }
}

#[derive(CubeLaunch, CubeType)]
pub struct Matrix {
    pub rows: usize,
    pub width: usize,
}

/// Under [`Columns`], a unit's column. Those past the edge take the last, and have no [`own_rows`].
#[cube]
pub fn own_column(matrix: &Matrix) -> usize {
    (ABSOLUTE_POS_X as usize).min(matrix.width - 1)
}

/// The start, end and step of a unit's rows.
#[cube]
pub fn own_rows(matrix: &Matrix) -> (usize, usize, usize) {
    let end = select((ABSOLUTE_POS_X as usize) < matrix.width, matrix.rows, 0usize);
    (ABSOLUTE_POS_Y as usize, end, (CUBE_COUNT_Y * CUBE_DIM_Y) as usize)
}

/// Whether this unit is the one of its cube that writes its column's sums.
#[cube]
pub fn leads_column(matrix: &Matrix) -> bool {
    UNIT_POS_Y == 0 && (ABSOLUTE_POS_X as usize) < matrix.width
}

/// Shared memory for sums within a cube. A kernel takes just one: CubeCL numbers several in no fixed order, and
/// its cache would then not know the kernel's text again.
#[cube]
pub fn scratch<T: CubePrimitive>() -> Shared<[T]> {
    Shared::<[T]>::new_slice(UNITS)
}

/// The sum of `value` over the cube's units in a column, for the one that [`leads_column`]. All must call it.
#[cube]
pub fn column_total<N: Size>(shared: &mut Shared<[Vector<f32, N>]>, value: Vector<f32, N>) -> Vector<f32, N> {
    shared[UNIT_POS as usize] = value;
    sync_cube();
    let mut total = Vector::<f32, N>::new(0.0);
    if UNIT_POS_Y == 0 {
        for row in 0..CUBE_DIM_Y {
            total += shared[(row * CUBE_DIM_X + UNIT_POS_X) as usize];
        }
    }
    sync_cube();
    total
}

/// Under [`Grid::by_row`], a unit's row, and whether there is one. Those past the end take the last row and
/// write nothing, since every unit must reach the barriers.
#[cube]
pub fn own_row(matrix: &Matrix) -> (usize, bool) {
    let row = CUBE_POS * CUBE_DIM_Y as usize + UNIT_POS_Y as usize;
    (row.min(matrix.rows - 1), row < matrix.rows)
}

/// The sum of `value` over the units of a row, or its maximum. All must call it.
#[cube]
pub fn across_row(shared: &mut Shared<[f32]>, value: f32, #[comptime] maximum: bool) -> f32 {
    shared[UNIT_POS as usize] = value;
    sync_cube();
    let first = UNIT_POS_Y * CUBE_DIM_X;
    let mut result = shared[first as usize];
    for lane in 1..CUBE_DIM_X {
        let other = shared[(first + lane) as usize];
        if maximum {
            result = result.max(other);
        } else {
            result += other;
        }
    }
    sync_cube();
    result
}

/// Stored values, in f32.
#[cube]
pub fn load<T: Float, N: Size>(values: &[Vector<T, N>], index: usize) -> Vector<f32, N> {
    Vector::cast_from(values[index])
}

#[cube]
pub fn sum_of_lanes<N: Size>(vector: Vector<f32, N>) -> f32 {
    let mut sum = 0.0f32;
    #[unroll]
    for lane in 0..N::value() {
        sum += vector.extract(lane);
    }
    sum
}
