//! Drawing text from a model, one token at a time.

use playlike_core::seed::Seed;
use playlike_core::softmax;
use rand::seq::IndexedRandom;

use crate::{Cache, Llama};

#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// At 0, the likeliest token is always taken.
    pub temperature: f64,
    /// Only the likeliest tokens are drawn from, until they hold this share of the probability.
    pub top_p: f64,
    pub seed: Seed,
}

impl Sampling {
    /// `None` if the logits are no numbers.
    fn draw(&self, logits: &[f32], seed: Seed) -> Option<u32> {
        let mut ranked = Vec::from_iter(0..logits.len());
        ranked.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
        // Relative to the highest, so that a tiny temperature cannot overflow.
        let temperature = self.temperature.max(f64::MIN_POSITIVE);
        let tempered = ranked.iter().map(|&token| f64::from(logits[token] - logits[ranked[0]]) / temperature);
        let (mut nucleus, mut held) = (Vec::new(), 0.0);
        for (&token, probability) in ranked.iter().zip(softmax(&Vec::from_iter(tempered))) {
            nucleus.push((token as u32, probability));
            held += probability;
            if held >= self.top_p {
                break;
            }
        }
        nucleus.choose_weighted(&mut seed.rng(), |&(_, probability)| probability).ok().map(|&(token, _)| token)
    }
}

impl Llama {
    /// The tokens that follow the text in `cache`, up to one that ends it.
    pub fn generate(&self, mut cache: Cache, sampling: Sampling) -> impl Iterator<Item = u32> {
        (0..).map_while(move |number| {
            let token = self.step(&mut cache, |logits| sampling.draw(logits, sampling.seed.nth(number)))?;
            (!self.config.eos.contains(&token)).then_some(token)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_follow_the_tempered_nucleus() {
        let logits = [0.1_f32, 0.6, 0.3].map(f32::ln);
        let shares = |temperature, top_p| {
            let mut shares = [0.0_f64; 3];
            for number in 0..2000 {
                let token = Sampling { temperature, top_p, seed: Seed(0) }.draw(&logits, Seed(number)).unwrap();
                shares[token as usize] += 1.0 / 2000.0;
            }
            shares
        };
        for (found, expected) in [
            (shares(1.0, 1.0), [0.1, 0.6, 0.3]),
            (shares(1.0, 0.8), [0.0, 0.667, 0.333]),
            (shares(0.5, 1.0), [0.022, 0.783, 0.196]),
            (shares(0.0, 1.0), [0.0, 1.0, 0.0]),
        ] {
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.03), "{found:?}");
        }
    }
}
