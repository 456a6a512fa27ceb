//! Many people's signatures, indexed for ranking.
//!
//! This is query likelihood, as in text retrieval. In each family, a candidate is a distribution over patterns,
//! mixed with that of all candidates. So a shared pattern counts for more, the rarer it is among them.

use super::signature::{FAMILIES, HASH_BITS, Signature};

/// The odds that a pattern comes from the candidate's own distribution, and not from everyone's.
const OWN_ODDS: f32 = 10.0;
/// Less than one rare pattern weighs. Without it, one faint match would stand out as far as a whole repertoire.
const LEAST_SPREAD: f64 = 1.0;

pub struct Gallery {
    candidates: usize,
    /// Sorted by pattern.
    postings: Vec<Posting>,
}

struct Posting {
    pattern: u64,
    candidate: u32,
    /// The log of how much likelier the candidate makes the pattern than one who never showed it.
    weight: f32,
}

fn family_of(pattern: u64) -> usize {
    (pattern >> HASH_BITS) as usize
}

impl Gallery {
    pub fn new(signatures: &[Signature]) -> Self {
        let mut postings = Vec::new();
        for (candidate, Signature(counts)) in (0..).zip(signatures) {
            let mut totals = [0.0; FAMILIES.len()];
            counts.iter().for_each(|(&pattern, count)| totals[family_of(pattern)] += count);
            let share = |(&pattern, count): (&u64, &f32)| Posting {
                pattern,
                candidate,
                weight: count / totals[family_of(pattern)],
            };
            postings.extend(counts.iter().map(share));
        }
        postings.sort_unstable_by_key(|each| (each.pattern, each.candidate));
        for alike in postings.chunk_by_mut(|a, b| a.pattern == b.pattern) {
            let usual = alike.iter().map(|each| each.weight).sum::<f32>() / signatures.len() as f32;
            alike.iter_mut().for_each(|each| each.weight = (OWN_ODDS * each.weight / usual).ln_1p());
        }
        Self { candidates: signatures.len(), postings }
    }

    /// A logit for each candidate.
    pub fn logits(&self, Signature(counts): &Signature) -> Vec<f64> {
        let mut by_family = FAMILIES.map(|_| vec![0.0; self.candidates]);
        for (&pattern, count) in counts {
            let first = self.postings.partition_point(|each| each.pattern < pattern);
            for each in self.postings[first..].iter().take_while(|each| each.pattern == pattern) {
                // A root, since a person's games are not independent draws.
                by_family[family_of(pattern)][each.candidate as usize] += f64::from(count.sqrt() * each.weight);
            }
        }
        let (mut logits, count) = (vec![0.0; self.candidates], self.candidates as f64);
        for (scores, family) in by_family.iter().zip(FAMILIES) {
            let mean = scores.iter().sum::<f64>() / count;
            let spread = (scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>() / count).sqrt();
            let weight = family.weight / spread.max(LEAST_SPREAD);
            logits.iter_mut().zip(scores).for_each(|(logit, score)| *logit += weight * (score - mean));
        }
        logits
    }
}
