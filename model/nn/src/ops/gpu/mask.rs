//! [`DropMask`]'s hash in a kernel, so that a GPU drops the elements that the CPU would.

use cubecl::prelude::*;

use crate::ops::DropMask;

const FIRST: u32 = DropMask::MULTIPLIERS[0];
const SECOND: u32 = DropMask::MULTIPLIERS[1];
const THIRD: u32 = DropMask::MULTIPLIERS[2];

/// A threshold of zero keeps everything, so one kernel serves with dropout and without.
#[derive(CubeLaunch, CubeType)]
pub struct Mask {
    threshold: u32,
    scale: f32,
    offset: u32,
    pattern: u32,
}

pub fn mask_arg(mask: Option<DropMask>) -> MaskLaunch {
    let mask = mask.unwrap_or(DropMask::new(0.0, [0, 0]));
    MaskLaunch::new(mask.threshold, mask.scale(), mask.key[0], mask.key[1])
}

/// Zero or the scale, for the element at `index`.
#[cube]
pub fn factor(mask: &Mask, index: usize) -> f32 {
    let mut hash = (index as u32 + mask.offset) * FIRST;
    hash = (hash ^ (hash >> 16) ^ mask.pattern) * SECOND;
    hash = (hash ^ (hash >> 15)) * THIRD;
    select(hash >= mask.threshold, mask.scale, 0.0f32)
}

/// The vector at `index`, after dropout.
#[cube]
pub fn dropped<N: Size>(values: Vector<f32, N>, mask: &Mask, index: usize) -> Vector<f32, N> {
    let mut result = values;
    if mask.threshold != 0 {
        #[unroll]
        for lane in 0..N::value() {
            result.insert(lane, values.extract(lane) * factor(mask, index * N::value() + lane));
        }
    }
    result
}
