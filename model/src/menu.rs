//! A situation's legal moves, with all that is known of them before anything is learned.

use burn::tensor::{Device, Tensor};
use playlike_encoding::{Facts, Situation};

use crate::Architecture;
use crate::inputs::{self, floats};
use crate::maia1::Opinions;

#[derive(Debug)]
pub struct Menu {
    /// Each move's place among the policy's logits.
    classes: Vec<usize>,
    origins: Vec<u8>,
    targets: Vec<u8>,
    /// `[L, facts]`.
    facts: Vec<f32>,
    context: Vec<f32>,
    /// What the network's own logits and value are added to: Maia-1's, or zeros.
    base_logits: Vec<f32>,
    base_value: f32,
}

impl Menu {
    pub(crate) fn new(situation: &Situation, opinions: Option<&Opinions>, architecture: &Architecture) -> Self {
        let Facts { context, moves } = Facts::of(situation);
        let blend = opinions.map_or(vec![0.0; moves.len()], |each| each.blend(situation.rating, &architecture.maia1));
        let mut facts = Vec::with_capacity(moves.len() * architecture.facts_of_a_move());
        for (place, each) in moves.iter().enumerate() {
            facts.extend(each.values);
            facts.extend(opinions.into_iter().flat_map(|opinions| opinions.of_move(place, &blend)));
        }
        Self {
            classes: architecture.classes(&situation.position),
            origins: moves.iter().map(|each| each.squares[0]).collect(),
            targets: moves.iter().map(|each| each.squares[1]).collect(),
            facts,
            context: context.into_iter().chain(opinions.into_iter().flat_map(|each| each.context(&blend))).collect(),
            base_logits: blend,
            base_value: opinions.map_or(0.0, |each| each.outlook.lead),
        }
    }
}

/// Some menus on the device, each padded to L moves.
pub(crate) struct MenuBatch {
    /// `[B, L]`.
    pub origins: Vec<u8>,
    pub targets: Vec<u8>,
    /// `[B, L, facts]`.
    pub facts: Tensor<3>,
    /// `[B, context]`.
    pub context: Tensor<2>,
}

impl MenuBatch {
    pub fn new(menus: &[&Menu], architecture: &Architecture, device: &Device) -> Self {
        let slots = inputs::move_slots(menus.iter().map(|menu| menu.classes.len()), device);
        let width = architecture.facts_of_a_move();
        let facts = inputs::rectangular(menus.iter().map(|menu| &menu.facts), slots * width);
        let context = inputs::rectangular(menus.iter().map(|menu| &menu.context), architecture.facts_of_context());
        Self {
            origins: inputs::rectangular(menus.iter().map(|menu| &menu.origins), slots),
            targets: inputs::rectangular(menus.iter().map(|menu| &menu.targets), slots),
            facts: floats(facts, [menus.len(), slots, width], device),
            context: floats(context, [menus.len(), architecture.facts_of_context()], device),
        }
    }
}

/// `[B, classes]` and `[B]`.
pub(crate) fn base_outputs(menus: &[&Menu], classes: usize, device: &Device) -> (Tensor<2>, Tensor<1>) {
    let mut logits = vec![0.0; menus.len() * classes];
    for (row, menu) in logits.chunks_mut(classes).zip(menus) {
        menu.classes.iter().zip(&menu.base_logits).for_each(|(&class, &logit)| row[class] = logit);
    }
    let values = menus.iter().map(|menu| menu.base_value).collect();
    (floats(logits, [menus.len(), classes], device), floats(values, [menus.len()], device))
}
