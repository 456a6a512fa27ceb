//! Loops that the compiler can vectorise, for the widest vectors that the running machine has.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::LazyLock;

use bytemuck::Pod;
use rayon::prelude::*;

/// About how many numbers make a task that is worth handing to another thread.
const TASK_SIZE: usize = 16 << 10;
const LANES: usize = 16;

/// Compiles the block once for each instruction set, and runs the best. Only code that is inlined
/// into the block benefits, hence the many `#[inline(always)]`.
#[macro_export]
macro_rules! vectorised {
    ($body:expr) => {
        $crate::ops::cpu::simd::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub use vectorised;

/// As [`vectorised`], for a block that spells its vectors out with a [`pulp::Simd`].
macro_rules! with_vectors {
    (|$simd:ident| $body:expr) => {
        match $crate::ops::cpu::simd::arch() {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4($simd) => $crate::ops::cpu::simd::on(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3($simd) => $crate::ops::cpu::simd::on(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon($simd) => $crate::ops::cpu::simd::on(
                $simd,
                #[inline(always)]
                || $body,
            ),
            _ => {
                let $simd = pulp::Scalar128b;
                $body
            }
        }
    };
}
pub(super) use with_vectors;

#[inline(always)]
pub fn on(simd: impl pulp::Simd, body: impl FnOnce()) {
    simd.vectorize(body);
}

/// Asks for a cache line that will soon be needed, where the processor could not foresee it.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    prefetch_to::<false, T>(address);
}

/// As [`prefetch`], into the first-level cache, for a line that is needed within a few hundred cycles.
#[inline(always)]
pub fn prefetch_near<T>(address: *const T) {
    prefetch_to::<true, T>(address);
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
#[allow(unsafe_code)]
fn prefetch_to<const NEAR: bool, T>(address: *const T) {
    // SAFETY: every x86-64 processor has SSE, and a prefetch of any address is harmless.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        if NEAR { _mm_prefetch::<_MM_HINT_T0>(address.cast()) } else { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
    }
}

/// The bound matters: it makes the closure a plain `FnOnce`. Any other kind is called through a
/// shim that is not inlined, and silently runs on the baseline instructions.
#[inline(always)]
pub fn dispatch(body: impl FnOnce()) {
    arch().dispatch(body);
}

/// The widest vectors that the machine has, unless `PLAYLIKE_NO_AVX512` is set.
#[inline(always)]
pub fn arch() -> pulp::Arch {
    static CHOSEN: LazyLock<pulp::Arch> = LazyLock::new(|| match pulp::Arch::new() {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(widest) if std::env::var_os("PLAYLIKE_NO_AVX512").is_some() => pulp::Arch::V3(*widest),
        widest => widest,
    });
    *CHOSEN
}

/// The name of the instruction set that [`vectorised`] picks on this machine.
pub fn vector_instructions() -> &'static str {
    match arch() {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V3(_) => "AVX2 and FMA",
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(_) => "AVX-512",
        #[cfg(target_arch = "aarch64")]
        pulp::Arch::Neon(_) => "NEON",
        pulp::Arch::Scalar => "baseline",
        _ => "wider vector",
    }
}

/// How many rows of this width go in a task.
pub fn rows_per_task(width: usize) -> usize {
    TASK_SIZE.div_ceil(width)
}

/// A new `[rows, width]` matrix, filled in parallel. `fill` gets each task's rows, and the range
/// of elements that they cover.
pub fn par_fill(rows: usize, width: usize, fill: impl Fn(&mut [f32], Range<usize>) + Sync) -> Vec<f32> {
    par_fill_and_sum(rows, width, 0, |values, range, _| fill(values, range)).0
}

/// As [`par_fill`], while each task adds into `totals` numbers of its own; gives their sums too.
pub fn par_fill_and_sum(
    rows: usize,
    width: usize,
    totals: usize,
    fill: impl Fn(&mut [f32], Range<usize>, &mut [f32]) + Sync,
) -> (Vec<f32>, Vec<f32>) {
    let task = rows_per_task(width) * width;
    let (values, partial) = par_chunks_of_new(rows * width, task, |number, values| {
        let mut sums = vec![0.0; totals];
        fill(values, number * task..number * task + values.len(), &mut sums);
        sums
    });
    (values, add_up(partial, totals))
}

/// A new buffer, of which `fill` gets each chunk, zeroed, with its number. Also gives `fill`'s results.
///
/// Zeroing the whole buffer first would be one more trip through memory, on a single thread.
#[allow(unsafe_code)]
pub fn par_chunks_of_new<V: Pod + Send, T: Send>(
    length: usize,
    chunk: usize,
    fill: impl Fn(usize, &mut [V]) -> T + Sync,
) -> (Vec<V>, Vec<T>) {
    let mut values = Vec::with_capacity(length);
    let chunks = values.spare_capacity_mut()[..length].par_chunks_mut(chunk).enumerate();
    let results = chunks.map(|(number, chunk)| {
        chunk.par_chunks_mut((1 << 20) / size_of::<V>()).for_each(|part| part.fill(MaybeUninit::new(V::zeroed())));
        // SAFETY: every element was written just above.
        fill(number, unsafe { chunk.assume_init_mut() })
    });
    let results = results.collect();
    // SAFETY: the chunks cover the first `length` elements, and a panic would not have come here.
    unsafe { values.set_len(length) };
    (values, results)
}

/// Sums `totals` numbers over the rows of a matrix, in parallel.
pub fn par_sum(rows: usize, width: usize, totals: usize, add: impl Fn(Range<usize>, &mut [f32]) + Sync) -> Vec<f32> {
    let task = rows_per_task(width) * width;
    let partial = (0..(rows * width).div_ceil(task)).into_par_iter().map(|number| {
        let mut sums = vec![0.0; totals];
        add(number * task..(rows * width).min((number + 1) * task), &mut sums);
        sums
    });
    add_up(partial.collect(), totals)
}

fn add_up(partial: Vec<Vec<f32>>, totals: usize) -> Vec<f32> {
    let mut sums = vec![0.0_f64; totals];
    for part in &partial {
        sums.iter_mut().zip(part).for_each(|(sum, &part)| *sum += f64::from(part));
    }
    sums.into_iter().map(|sum| sum as f32).collect()
}

/// The sum of `term(a[i], b[i])`. Floats do not associate, so the lanes must be spelt out.
#[inline(always)]
pub fn sum_of(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..8 {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let mut sum = ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        sum += term(a, b);
    }
    sum
}

#[inline(always)]
pub fn sum(values: &[f32]) -> f32 {
    sum_of(values, values, |value, _| value)
}

#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    sum_of(a, b, |a, b| a * b)
}

/// `target += factor * source`.
#[inline(always)]
pub fn add_scaled(target: &mut [f32], factor: f32, source: &[f32]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

/// `sum += a * b`.
#[inline(always)]
pub fn add_product(sum: &mut [f32], a: &[f32], b: &[f32]) {
    for ((sum, a), b) in sum.iter_mut().zip(a).zip(b) {
        *sum += a * b;
    }
}

/// Replaces logits by probabilities, and gives the logarithm of the sum of their exponentials.
#[inline(always)]
pub fn softmax(values: &mut [f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let larger = |a: f32, b: f32| if b > a { b } else { a };
    let mut lanes = [f32::MIN; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = larger(lanes[lane], chunk[lane]);
        }
    }
    let highest = lanes.iter().chain(rest).copied().fold(f32::MIN, larger);
    for value in values.iter_mut() {
        *value = exp_of_negative(*value - highest);
    }
    let total = sum(values);
    let scale = total.recip();
    for value in values.iter_mut() {
        *value *= scale;
    }
    highest + total.ln()
}

/// Coefficients run from the highest power down.
#[inline(always)]
pub fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut value = coefficients[0];
    for coefficient in &coefficients[1..] {
        value = value * x + coefficient;
    }
    value
}

/// `exp(x)` for `x <= 0`, to 2e-7 of its value; a NaN stays one. The standard library's is a call,
/// which stops a loop from vectorising. It levels off at `exp(-50)`, so that products of the
/// result do not become subnormal numbers, which many processors are very slow with.
#[inline(always)]
pub fn exp_of_negative(x: f32) -> f32 {
    // Adding this leaves a small integer in the low bits of the mantissa, rounded to nearest.
    const ROUNDER: f32 = 12_582_912.0;
    // ln 2 in two parts, the first of which multiplies exactly.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let x = if x < -50.0 { -50.0 } else { x };
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let halvings = shifted - ROUNDER;
    let rest = x - halvings * LN_2[0] - halvings * LN_2[1];
    let taylor = [1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    polynomial(rest, taylor) * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}
