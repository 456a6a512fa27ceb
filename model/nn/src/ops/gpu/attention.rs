//! Attention that never stores its weights, as in FlashAttention, for short sequences.
//!
//! A unit holds one token's head in registers and goes through the other tokens, whose rows its neighbours
//! are reading too. A wide head's result is divided among several units, so that the registers suffice.

use burn::tensor::{DType, Tensor};
use cubecl::prelude::*;

use super::call::{Call, Input};
use super::grid::{Grid, launch, load, sum_of_lanes};
use super::mask::{Mask, factor, mask_arg};
use super::sums::{column_sums, token_sums};
use crate::ops::DropMask;

/// The most elements of a head's result that one unit works out.
const WIDEST_PIECE: usize = 32;

/// Whether a head of this width is whole vectors, and fits in registers.
pub fn suits_head(width: usize) -> bool {
    width <= 64 && width.is_multiple_of(8)
}

pub fn attention(qkv: Tensor<3>, shift: Option<Tensor<2>>, heads: usize, mask: Option<DropMask>) -> Tensor<3> {
    let shape @ [batch, tokens, thrice] = qkv.dims();
    let (inner, shifts, qkv) = (thrice / 3, shift.as_ref().map_or(0, |shift| shift.dims()[0]), Input::from(qkv));
    let shift = shift.map_or(qkv.clone(), Input::from);
    let (call, [qkv, shift]) = Call::begin([qkv, shift]);
    // With no rows of shifts, the kernels are given something small that they do not read.
    let shift = if shifts == 0 { qkv.empty([inner], DType::F32) } else { shift };

    let (vector, scale) = (qkv.vector_size(inner / heads), ((inner / heads) as f32).sqrt().recip());
    let width = inner / heads / vector;
    let piece = (1..=width).rfind(|&piece| width.is_multiple_of(piece) && piece * vector <= WIDEST_PIECE).unwrap_or(1);
    let units = batch * heads * tokens * (width / piece);
    let (grid, element) = (Grid::flat(&qkv, units), qkv.element());
    macro_rules! run {
        ($kernel:ident $(, $array:expr)*) => {
            launch!(
                $kernel, grid, vector, qkv.arg(), shift.arg(), $($array.arg(),)*
                LayerLaunch::new(units, tokens, heads, shifts, scale), mask_arg(mask), width, piece, element,
            )
        };
    }

    // For each query, the logarithm of its softmax's denominator.
    let (y, log_totals) =
        (qkv.empty([batch, tokens, inner], qkv.dtype()), qkv.empty([batch, heads, tokens], DType::F32));
    run!(attention_forward, y, log_totals);
    call.finish(y.clone(), move |dy, [_, wants_shift]| {
        let (d_qkv, expected) = (qkv.empty_like(), log_totals.empty_like());
        run!(attention_to_queries, y, dy, log_totals, expected, d_qkv);
        run!(attention_to_keys, dy, log_totals, expected, d_qkv);
        let of_shift = || {
            let sums = token_sums(&d_qkv, shape, inner, DType::F32);
            if shifts == batch { sums } else { column_sums(&sums, inner, 1.0) }
        };
        let d_shift = (shifts > 0 && wants_shift).then(of_shift);
        [Some(d_qkv), d_shift]
    })
}

#[derive(CubeLaunch, CubeType)]
struct Layer {
    units: usize,
    tokens: usize,
    heads: usize,
    /// Rows of shifts: none, one, or one for each sequence.
    shifts: usize,
    scale: f32,
}

/// Where a unit works. Offsets are of its head, in vectors.
#[derive(CubeType)]
struct Place {
    token: usize,
    /// Of the unit's piece, within the head.
    piece: usize,
    inner: usize,
    /// Of the sequence's first query, in `[B, T, 3 inner]`.
    in_qkv: usize,
    /// Of its first output, in `[B, T, inner]`.
    in_y: usize,
    /// Of its first query, in `[B, heads, T]`.
    in_totals: usize,
    in_shift: usize,
}

#[cube]
fn own_place(layer: &Layer, #[comptime] width: usize, #[comptime] piece: usize) -> Place {
    let pieces = comptime!(width / piece);
    let of_all_heads = ABSOLUTE_POS / layer.tokens / pieces;
    let (sequence, head, inner) = (of_all_heads / layer.heads, of_all_heads % layer.heads, layer.heads * width);
    Place {
        token: ABSOLUTE_POS % layer.tokens,
        piece: ABSOLUTE_POS / layer.tokens % pieces * piece,
        inner,
        in_qkv: sequence * layer.tokens * 3 * inner + head * width,
        in_y: sequence * layer.tokens * inner + head * width,
        in_totals: of_all_heads * layer.tokens,
        in_shift: select(layer.shifts > 1, sequence, 0usize) * inner + head * width,
    }
}

/// Where a token's query starts. Its key is `inner` further on, and its value as far again.
#[cube]
fn query_of(place: &Place, token: usize) -> usize {
    place.in_qkv + token * 3 * place.inner
}

#[cube]
fn row<T: Float, N: Size>(values: &[Vector<T, N>], first: usize, #[comptime] length: usize) -> Array<Vector<f32, N>> {
    let mut registers = Array::<Vector<f32, N>>::new(length);
    #[unroll]
    for index in 0..length {
        registers[index] = load::<T, N>(values, first + index);
    }
    registers
}

#[cube]
fn zeros<N: Size>(#[comptime] length: usize) -> Array<Vector<f32, N>> {
    let mut registers = Array::<Vector<f32, N>>::new(length);
    #[unroll]
    for index in 0..length {
        registers[index] = Vector::new(0.0f32);
    }
    registers
}

#[cube]
fn dot<T: Float, N: Size>(held: &Array<Vector<f32, N>>, values: &[Vector<T, N>], first: usize) -> f32 {
    let mut sum = Vector::<f32, N>::new(0.0);
    #[unroll]
    for index in 0..held.len() {
        sum += held[index] * load::<T, N>(values, first + index);
    }
    sum_of_lanes::<N>(sum)
}

/// `sums = keep * sums + weight * values`.
#[cube]
fn accumulate<T: Float, N: Size>(
    sums: &mut Array<Vector<f32, N>>,
    keep: f32,
    weight: f32,
    values: &[Vector<T, N>],
    first: usize,
) {
    #[unroll]
    for index in 0..sums.len() {
        sums[index] = sums[index] * Vector::new(keep) + load::<T, N>(values, first + index) * Vector::new(weight);
    }
}

#[cube]
fn store<T: Float, N: Size>(held: &Array<Vector<f32, N>>, scale: f32, values: &mut [Vector<T, N>], first: usize) {
    #[unroll]
    for index in 0..held.len() {
        values[first + index] = Vector::cast_from(held[index] * Vector::new(scale));
    }
}

#[cube]
fn shifted_query<T: Float, N: Size>(
    qkv: &[Vector<T, N>],
    shift: &[Vector<f32, N>],
    layer: &Layer,
    place: &Place,
    #[comptime] width: usize,
) -> Array<Vector<f32, N>> {
    let mut query = row::<T, N>(qkv, query_of(place, place.token), width);
    if layer.shifts > 0 {
        accumulate::<f32, N>(&mut query, 1.0f32, 1.0f32, shift, place.in_shift);
    }
    query
}

#[cube(launch)]
fn attention_forward<T: Float, N: Size>(
    qkv: &[Vector<T, N>],
    shift: &[Vector<f32, N>],
    y: &mut [Vector<T, N>],
    log_totals: &mut [f32],
    layer: &Layer,
    mask: &Mask,
    #[comptime] width: usize,
    #[comptime] piece: usize,
    #[define(T)] _element: ElemType,
) {
    if ABSOLUTE_POS < layer.units {
        let place = own_place(layer, width, piece);
        let (query, own) = (shifted_query::<T, N>(qkv, shift, layer, &place, width), place.in_totals + place.token);
        // The softmax in one pass: the sums are scaled down whenever a higher score turns up.
        let mut sums = zeros::<N>(piece);
        let mut highest = f32::min_value();
        let mut total = 0.0f32;
        for other in 0..layer.tokens {
            let key = query_of(&place, other) + place.inner;
            let score = dot::<T, N>(&query, qkv, key) * layer.scale;
            let higher = highest.max(score);
            let (keep, weight) = ((highest - higher).exp(), (score - higher).exp());
            highest = higher;
            total = total * keep + weight;
            let kept = weight * factor(mask, own * layer.tokens + other);
            accumulate::<T, N>(&mut sums, keep, kept, qkv, key + place.inner + place.piece);
        }
        store::<T, N>(&sums, 1.0 / total, y, place.in_y + place.token * place.inner + place.piece);
        if place.piece == 0 {
            log_totals[own] = highest + total.ln();
        }
    }
}

/// Also writes what each query's weights expect of their gradients, which is `dy · y`.
#[cube(launch)]
fn attention_to_queries<T: Float, N: Size>(
    qkv: &[Vector<T, N>],
    shift: &[Vector<f32, N>],
    y: &[Vector<T, N>],
    dy: &[Vector<T, N>],
    log_totals: &[f32],
    expectations: &mut [f32],
    d_qkv: &mut [Vector<T, N>],
    layer: &Layer,
    mask: &Mask,
    #[comptime] width: usize,
    #[comptime] piece: usize,
    #[define(T)] _element: ElemType,
) {
    if ABSOLUTE_POS < layer.units {
        let place = own_place(layer, width, piece);
        let (query, own) = (shifted_query::<T, N>(qkv, shift, layer, &place, width), place.in_totals + place.token);
        let output = place.in_y + place.token * place.inner;
        let gradient = row::<T, N>(dy, output, width);
        let (expected, log_total) = (dot::<T, N>(&gradient, y, output), log_totals[own]);
        let mut sums = zeros::<N>(piece);
        for other in 0..layer.tokens {
            let key = query_of(&place, other) + place.inner;
            let weight = (dot::<T, N>(&query, qkv, key) * layer.scale - log_total).exp();
            let of_weight = dot::<T, N>(&gradient, qkv, key + place.inner) * factor(mask, own * layer.tokens + other);
            accumulate::<T, N>(&mut sums, 1.0f32, weight * (of_weight - expected), qkv, key + place.piece);
        }
        store::<T, N>(&sums, layer.scale, d_qkv, query_of(&place, place.token) + place.piece);
        if place.piece == 0 {
            expectations[own] = expected;
        }
    }
}

/// To the keys and the values. The shift is the same for every query, so its terms are taken out of the loop.
#[cube(launch)]
fn attention_to_keys<T: Float, N: Size>(
    qkv: &[Vector<T, N>],
    shift: &[Vector<f32, N>],
    dy: &[Vector<T, N>],
    log_totals: &[f32],
    expectations: &[f32],
    d_qkv: &mut [Vector<T, N>],
    layer: &Layer,
    mask: &Mask,
    #[comptime] width: usize,
    #[comptime] piece: usize,
    #[define(T)] _element: ElemType,
) {
    if ABSOLUTE_POS < layer.units {
        let place = own_place(layer, width, piece);
        let own = query_of(&place, place.token) + place.inner;
        let (key, value) = (row::<T, N>(qkv, own, width), row::<T, N>(qkv, own + place.inner, width));
        let mut of_shift = 0.0f32;
        if layer.shifts > 0 {
            of_shift = dot::<f32, N>(&key, shift, place.in_shift);
        }
        let mut d_key = zeros::<N>(piece);
        let mut d_value = zeros::<N>(piece);
        let mut of_scores = 0.0f32;
        for other in 0..layer.tokens {
            let (query, output) = (query_of(&place, other), place.in_y + other * place.inner);
            let asker = place.in_totals + other;
            let weight = ((dot::<T, N>(&key, qkv, query) + of_shift) * layer.scale - log_totals[asker]).exp();
            let kept = factor(mask, asker * layer.tokens + place.token);
            let of_score = weight * (dot::<T, N>(&value, dy, output) * kept - expectations[asker]);
            accumulate::<T, N>(&mut d_key, 1.0f32, of_score, qkv, query + place.piece);
            accumulate::<T, N>(&mut d_value, 1.0f32, weight * kept, dy, output + place.piece);
            of_scores += of_score;
        }
        if layer.shifts > 0 {
            accumulate::<f32, N>(&mut d_key, 1.0f32, of_scores, shift, place.in_shift + place.piece);
        }
        store::<T, N>(&d_key, layer.scale, d_qkv, own + place.piece);
        store::<T, N>(&d_value, 1.0f32, d_qkv, own + place.inner + place.piece);
    }
}
