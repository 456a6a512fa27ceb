//! Rotary position embeddings: the rate at which each pair of a head's dimensions turns.

use std::f64::consts::TAU;

use crate::LlamaError;
use crate::document::Document;

#[derive(Clone, Debug)]
pub struct Rope {
    /// In radians a position. Pair i is dimensions i and i + width / 2.
    frequencies: Vec<f64>,
}

impl Rope {
    pub fn plain(theta: f64, head_width: usize) -> Self {
        Self {
            frequencies: (0..head_width / 2).map(|pair| theta.powf(-2.0 * pair as f64 / head_width as f64)).collect(),
        }
    }

    /// From `rope_parameters`, or the older `rope_theta` with `rope_scaling`.
    pub fn of(config: &Document, head_width: usize) -> Result<Self, LlamaError> {
        let table = if config.keys.contains_key("rope_scaling") { "rope_scaling" } else { "rope_parameters" };
        let (scaling, newer) = (config.table(table)?, config.table("rope_parameters")?);
        [config, &scaling].into_iter().try_for_each(|each| each.only("partial_rotary_factor", 1.0))?;
        let theta = newer.positive("rope_theta", Some(config.positive("rope_theta", Some(10_000.0))?))?;
        let plain = Self::plain(theta, head_width);

        let kind = if scaling.keys.contains_key("rope_type") { "rope_type" } else { "type" };
        match scaling.optional::<String>(kind)?.as_deref() {
            None | Some("default") => Ok(plain),
            Some("llama3") => plain.stretched(&scaling),
            Some(_) => Err(scaling.refusal(kind, "\"default\" and \"llama3\"")),
        }
    }

    /// Llama 3 slows the pairs that turn few times in its original context, and leaves the quick ones.
    fn stretched(mut self, scaling: &Document) -> Result<Self, LlamaError> {
        let number = |key| scaling.positive(key, None);
        let (low, high) = (number("low_freq_factor")?, number("high_freq_factor")?);
        scaling.ensure(low < high, "`low_freq_factor` is not below `high_freq_factor`")?;
        let (factor, context) = (number("factor")?, number("original_max_position_embeddings")?);
        for frequency in &mut self.frequencies {
            let kept = ((context * *frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
            *frequency *= kept + (1.0 - kept) / factor;
        }
        Ok(self)
    }

    /// Rounded, since the last digits of a power differ between systems.
    pub fn summary(&self) -> String {
        format!("{:.5e}", self.frequencies.iter().map(|frequency| frequency.ln()).sum::<f64>())
    }

    /// `[positions, width]`: each pair's cosine, and then each one's sine.
    pub fn turns(&self, positions: usize) -> Vec<f32> {
        let angles = |position: usize| self.frequencies.iter().map(move |frequency| frequency * position as f64);
        (0..positions)
            .flat_map(|at| angles(at).map(f64::cos).chain(angles(at).map(f64::sin)))
            .map(|x| x as f32)
            .collect()
    }
}
