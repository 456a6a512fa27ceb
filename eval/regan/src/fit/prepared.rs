//! Turns with all that does not depend on `s` and `c` worked out, for a search to go over many times.

use rayon::prelude::*;

use crate::model::Choice;
use crate::projection::STRETCH;
use crate::{Form, Parameters, Turn};

pub struct PreparedTurns<'a> {
    pub form: Form,
    pub h: f64,
    turns: Vec<(&'a Turn, Vec<f64>)>,
}

impl<'a> PreparedTurns<'a> {
    pub fn new(turns: &[&'a Turn], form: Form, h: f64) -> Self {
        let prepare = |&turn: &&'a Turn| (turn, form.log_gaps(&turn.values, h));
        Self { form, h, turns: turns.par_iter().with_min_len(STRETCH).map(prepare).collect() }
    }

    pub fn len(&self) -> usize {
        self.turns.len()
    }

    /// The means of `terms`, which sees each turn with its `ln x`, over every `stride`-th turn.
    pub fn means<const N: usize>(
        &self,
        parameters: Parameters,
        stride: usize,
        terms: impl Fn(&Turn, &[f64], &Choice) -> [f64; N] + Sync,
    ) -> [f64; N] {
        let add = |sums: [f64; N], terms: [f64; N]| std::array::from_fn(|place| sums[place] + terms[place]);
        let of_stretch = |turns: &[(&Turn, Vec<f64>)]| {
            let mut choice = Choice::default();
            turns.iter().step_by(stride).fold([0.0; N], |sums, (turn, log_gaps)| {
                choice.work_out(self.form, log_gaps, turn.values.moves(), parameters);
                add(sums, terms(turn, log_gaps, &choice))
            })
        };
        let stretches: Vec<_> = self.turns.par_chunks(STRETCH * stride).map(of_stretch).collect();
        stretches.into_iter().fold([0.0; N], add).map(|sum| sum / self.len().div_ceil(stride) as f64)
    }

    /// The mean of `-ln p(move played)`.
    pub fn nll(&self, parameters: Parameters) -> f64 {
        self.means(parameters, 1, |turn, _, choice| [-choice.floored(turn.played, parameters.eps)])[0]
    }
}
