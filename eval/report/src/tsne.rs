//! Exact t-SNE (van der Maaten and Hinton, 2008).
//!
//! The same results must give the same page. `bhtsne` builds its tree with an unseeded generator and
//! sums in parallel, and it brings an FFT library with it. At a thousand or two points, the exact
//! method on one thread is quick enough.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const PERPLEXITY: f32 = 30.0;
const STEPS: usize = 400;
const EARLY_STEPS: usize = 100;
const EARLY_EXAGGERATION: f32 = 12.0;
const BISECTIONS: usize = 40;

/// A place in the plane for each of `points`, whose values must be finite.
pub fn tsne(points: &[&[f32]]) -> Vec<[f32; 2]> {
    let count = points.len();
    if count < 2 {
        return vec![[0.0; 2]; count];
    }
    let affinities = joint_affinities(points);
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let [mut places, mut velocities] = [(); 2].map(|()| [(); 2].map(|()| vec![0.0_f32; count]));

    for step in 0..STEPS {
        // Where there are no clusters, exaggeration draws every point to one place, which nothing could leave.
        if step == 0 || step == EARLY_STEPS {
            places.iter_mut().flatten().for_each(|place| *place += rng.random_range(-1e-2..1e-2));
        }
        let (exaggeration, momentum) = if step < EARLY_STEPS { (EARLY_EXAGGERATION, 0.5) } else { (1.0, 0.8) };
        // A point's affinities add up to about 1 / count, so this rate is stable at any size.
        let rate = count as f32 / exaggeration;
        let forces = forces(&places, &affinities, exaggeration);
        for ((places, velocities), forces) in places.iter_mut().zip(&mut velocities).zip(forces) {
            for ((place, velocity), force) in places.iter_mut().zip(velocities).zip(forces) {
                *velocity = momentum * *velocity + rate * force;
                *place += *velocity;
            }
        }
    }
    let [xs, ys] = places;
    xs.into_iter().zip(ys).map(|(x, y)| [x, y]).collect()
}

/// The symmetric matrix P, row by row.
fn joint_affinities(points: &[&[f32]]) -> Vec<Vec<f32>> {
    let perplexity = PERPLEXITY.min((points.len() - 1) as f32 / 3.0).max(1.5);
    let given = Vec::from_iter((0..points.len()).map(|own| neighbour_weights(points, own, perplexity)));
    let share = 0.5 / points.len() as f32;
    let row = |(own, weights): (usize, &Vec<f32>)| {
        // Products of the smallest weights would be subnormal, and those are very slow.
        let joint = |(weight, other): (&f32, &Vec<f32>)| (share * (weight + other[own])).max(1e-12);
        weights.iter().zip(&given).map(joint).collect()
    };
    given.iter().enumerate().map(row).collect()
}

/// A Gaussian around one point over all the others, as wide as gives it `perplexity`.
fn neighbour_weights(points: &[&[f32]], own: usize, perplexity: f32) -> Vec<f32> {
    let squared_distance =
        |other: &&[f32]| points[own].iter().zip(*other).map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2)).sum();
    let mut distances: Vec<f64> = points.iter().map(squared_distance).collect();
    distances.remove(own);
    // From 0 to 1, so that one range of widths serves embeddings of any scale.
    let nearest = distances.iter().copied().fold(f64::INFINITY, f64::min);
    let span = (distances.iter().copied().fold(0.0, f64::max) - nearest).max(f64::MIN_POSITIVE);
    let gaps = Vec::from_iter(distances.iter().map(|distance| ((distance - nearest) / span) as f32));

    let (mut low, mut high) = (-5.0_f32, 25.0);
    let mut weights = Vec::new();
    for _ in 0..BISECTIONS {
        let middle = (low + high) / 2.0;
        let precision = middle.exp();
        weights = gaps.iter().map(|gap| (-(precision * gap).min(50.0)).exp()).collect();
        let total: f32 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        let mean_gap: f32 = weights.iter().zip(&gaps).map(|(weight, gap)| weight * gap).sum();
        match total.ln() + precision * mean_gap - perplexity.ln() {
            excess_entropy if excess_entropy.abs() < 1e-2 => break,
            excess_entropy if excess_entropy > 0.0 => low = middle,
            _ => high = middle,
        }
    }
    weights.insert(own, 0.0);
    weights
}

/// A quarter of the negative gradient of KL(P, Q), along x and along y.
fn forces([xs, ys]: &[Vec<f32>; 2], affinities: &[Vec<f32>], exaggeration: f32) -> [Vec<f32>; 2] {
    let count = xs.len();
    let [mut pull_x, mut pull_y, mut push_x, mut push_y, mut closeness] = [(); 5].map(|()| vec![0.0_f32; count]);
    for ((affinities, x), y) in affinities.iter().zip(xs).zip(ys) {
        // One point acts on all the others: with no sum across the inner loop, it vectorises.
        let (affinities, ys) = (&affinities[..count], &ys[..count]);
        for other in 0..count {
            let (dx, dy) = (x - xs[other], y - ys[other]);
            let kernel = 1.0 / (1.0 + dx * dx + dy * dy);
            let (pull, push) = (affinities[other] * kernel, kernel * kernel);
            pull_x[other] += pull * dx;
            pull_y[other] += pull * dy;
            push_x[other] += push * dx;
            push_y[other] += push * dy;
            closeness[other] += kernel;
        }
    }
    let total = closeness.iter().map(|with_itself| with_itself - 1.0).sum::<f32>().max(1e-6);
    [(pull_x, push_x), (pull_y, push_y)].map(|(pulls, pushes)| {
        pulls.iter().zip(pushes).map(|(pull, push)| exaggeration * pull - push / total).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map_of(points: &[Vec<f32>]) -> Vec<[f32; 2]> {
        tsne(&Vec::from_iter(points.iter().map(Vec::as_slice)))
    }

    #[test]
    fn clusters_stay_apart_at_any_scale_and_the_map_repeats() {
        for scale in [1e-6, 1.0, 1e30] {
            let mut rng = ChaCha8Rng::seed_from_u64(1);
            let mut value = |is_own_axis| scale * (rng.random_range(0.0..1.0) + if is_own_axis { 2.0 } else { 0.0 });
            let points = Vec::from_iter((0..30).map(|point| (0..8).map(|axis| value(axis == point % 3)).collect()));
            let map = map_of(&points);
            assert_eq!(map, map_of(&points));
            for (own, [x, y]) in map.iter().enumerate() {
                let distance = |other: usize| (x - map[other][0]).hypot(y - map[other][1]);
                let mut nearest = Vec::from_iter(0..30);
                nearest.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
                assert!(nearest[..5].iter().all(|other| other % 3 == own % 3), "at {scale}: {map:?}");
            }
        }
    }

    #[test]
    fn a_cloud_without_clusters_is_spread_out() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let map = map_of(&Vec::from_iter((0..80).map(|_| (0..48).map(|_| rng.random_range(0.0..1.0)).collect())));
        for axis in 0..2 {
            assert!(map.iter().any(|place| (place[axis] - map[0][axis]).abs() > 1.0), "{map:?}");
        }
    }

    #[test]
    fn few_or_identical_points_get_finite_places() {
        for (count, spacing) in [(0, 1.0), (1, 1.0), (2, 1.0), (3, 1.0), (2, 0.0), (12, 0.0)] {
            let map = map_of(&Vec::from_iter((0..count).map(|point| vec![spacing * point as f32; 4])));
            assert!(map.len() == count && map.as_flattened().iter().all(|value| value.is_finite()), "{map:?}");
        }
    }
}
