//! A grid's choices in the order of their validation, which no test player has a part in.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::sample::Sample;

#[derive(Clone, Debug, PartialEq)]
pub struct StageValidation {
    pub stage: String,
    pub steps: u64,
    /// Of the model that the stage kept.
    pub cross_entropy: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ranking {
    pub stage: String,
    /// The best first.
    pub choices: Vec<RankedChoice>,
    /// Whether no key of the grid changes what is validated on.
    pub is_like_for_like: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RankedChoice {
    pub values: Map<String, Value>,
    /// The mean over seeds.
    pub cross_entropy: f64,
    pub cross_entropy_sd: Option<f64>,
    /// The fewest that any seed did in each stage, which an early or an accepted stop cuts short.
    pub steps: BTreeMap<String, u64>,
}

impl RankedChoice {
    pub fn steps_shown(&self) -> String {
        Vec::from_iter(self.steps.iter().map(|(stage, steps)| format!("{stage} {steps}"))).join(", ")
    }
}

/// Parts of the keys that change the validation examples, or what is asked of them.
const OF_VALIDATION: [&str; 9] = [
    "data.",
    "prototypes.",
    "test.",
    ".validation.size",
    ".mask_illegal",
    "model.tokens",
    ".positions",
    "matcher.moves",
    ".init_from",
];

/// Its values, and the validations of each of its seeds.
type Choice<'a> = (&'a Map<String, Value>, Vec<&'a [StageValidation]>);

impl Ranking {
    /// By the first stage in which they differ.
    pub(crate) fn of(choices: &[Choice]) -> Option<Self> {
        let by_stage = |StageValidation { stage, .. }: &StageValidation| {
            let ranked = |(values, seeds): &Choice| {
                let own = seeds.iter().copied().flatten().filter(|each| each.stage == *stage);
                let sample = Sample(own.map(|each| each.cross_entropy).collect());
                let mut steps = BTreeMap::new();
                for each in seeds.iter().copied().flatten() {
                    steps
                        .entry(each.stage.clone())
                        .and_modify(|fewest| *fewest = each.steps.min(*fewest))
                        .or_insert(each.steps);
                }
                Some(RankedChoice {
                    steps,
                    values: (*values).clone(),
                    cross_entropy: sample.mean()?,
                    cross_entropy_sd: sample.standard_deviation(),
                })
            };
            let mut ranked = choices.iter().map(ranked).collect::<Option<Vec<_>>>()?;
            ranked.sort_by(|a, b| a.cross_entropy.total_cmp(&b.cross_entropy));
            let is_like_for_like =
                ranked[0].values.keys().all(|key| OF_VALIDATION.iter().all(|part| !key.contains(part)));
            let differ = ranked[0].cross_entropy != ranked.last()?.cross_entropy;
            differ.then(|| Self { stage: stage.clone(), choices: ranked, is_like_for_like })
        };
        choices.first()?.1.first()?.iter().find_map(by_stage)
    }

    /// What the figures are.
    pub fn describe(&self) -> String {
        let mut text =
            format!("Ranked by the cross-entropy of the {} stage on its validation games, lowest first.", self.stage);
        if !self.is_like_for_like {
            text += " The grid's keys may change what is validated on, and the figures then cannot be compared.";
        }
        text
    }
}
