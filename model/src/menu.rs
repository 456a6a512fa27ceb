//! A situation's legal moves, with all that is known of them before anything is learned.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use playlike_chess::{Facts, MoveIndex, Situation};

use crate::inputs::{self, floats, row_numbers};
use crate::maia1::Opinions;
use crate::{Architecture, Tokenisation};

#[derive(Debug)]
pub struct Menu {
    /// Each move's place among the policy's logits.
    classes: Vec<usize>,
    /// Each move's origin and target.
    squares: Vec<[u8; 2]>,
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
            squares: moves.iter().map(|each| each.squares).collect(),
            facts,
            context: context.into_iter().chain(opinions.into_iter().flat_map(|each| each.context(&blend))).collect(),
            base_logits: blend,
            base_value: opinions.map_or(0.0, |each| each.outlook.lead),
        }
    }
}

/// Some menus on the device, in the parts that an architecture reads.
#[derive(Clone)]
pub(crate) struct MenuBatch {
    pub moves: Option<MoveBatch>,
    /// Maia-1's `[B, classes]` logits and `[B]` value.
    pub base: Option<(Tensor<2>, Tensor<1>)>,
}

/// Each position is padded to L moves.
#[derive(Clone)]
pub(crate) struct MoveBatch {
    /// `[B, L]`.
    pub squares: Vec<[u8; 2]>,
    /// `[B, L, facts]`.
    pub facts: Tensor<3>,
    /// `[B, context]`.
    pub context: Tensor<2>,
}

impl MenuBatch {
    pub fn new(menus: &[Arc<Menu>], architecture: &Architecture, device: &Device) -> Self {
        let slots = Self::slots(menus.iter().map(|menu| &**menu), device);
        let by_squares = architecture.tokens == Tokenisation::Squares;
        Self {
            moves: by_squares.then(|| MoveBatch::new(menus, slots, architecture, device)),
            base: architecture
                .is_on_maia1()
                .then(|| base_outputs(menus, if by_squares { slots } else { MoveIndex::COUNT }, device)),
        }
    }

    pub fn slots<'a>(menus: impl Iterator<Item = &'a Menu>, device: &Device) -> usize {
        inputs::move_slots(menus.map(|menu| menu.classes.len()), device)
    }

    pub fn select(&self, rows: &[usize], device: &Device) -> Self {
        let numbers = || row_numbers(rows, device);
        let of_moves = |MoveBatch { squares, facts, context }: &MoveBatch| {
            let slots = facts.dims()[1];
            MoveBatch {
                squares: rows.iter().flat_map(|row| &squares[row * slots..][..slots]).copied().collect(),
                facts: facts.clone().select(0, numbers()),
                context: context.clone().select(0, numbers()),
            }
        };
        Self {
            moves: self.moves.as_ref().map(of_moves),
            base: self.base.clone().map(|(logits, value)| (logits.select(0, numbers()), value.select(0, numbers()))),
        }
    }
}

impl MoveBatch {
    fn new(menus: &[Arc<Menu>], slots: usize, architecture: &Architecture, device: &Device) -> Self {
        let width = architecture.facts_of_a_move();
        let facts = inputs::rectangular(menus.iter().map(|menu| &menu.facts), slots * width);
        let context = inputs::rectangular(menus.iter().map(|menu| &menu.context), architecture.facts_of_context());
        Self {
            squares: inputs::rectangular(menus.iter().map(|menu| &menu.squares), slots),
            facts: floats(facts, [menus.len(), slots, width], device),
            context: floats(context, [menus.len(), architecture.facts_of_context()], device),
        }
    }
}

fn base_outputs(menus: &[Arc<Menu>], classes: usize, device: &Device) -> (Tensor<2>, Tensor<1>) {
    let mut logits = vec![0.0; menus.len() * classes];
    for (row, menu) in logits.chunks_mut(classes).zip(menus) {
        menu.classes.iter().zip(&menu.base_logits).for_each(|(&class, &logit)| row[class] = logit);
    }
    let values = menus.iter().map(|menu| menu.base_value).collect();
    (floats(logits, [menus.len(), classes], device), floats(values, [menus.len()], device))
}
