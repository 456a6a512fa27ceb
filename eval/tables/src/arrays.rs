//! Positions as the arrays that a network of Maia-2's kind takes, and its logits as predictions again.
//!
//! Boards and moves are mirrored so that the mover plays White.

use playlike_chess::shakmaty::Position;
use playlike_chess::{Clock, Decision, MoveIndex, Planes, Prediction, Situation};
use playlike_core::arrays::{NamedArray, Values};
use rayon::prelude::*;

use crate::{Rows, TableError};

const PLANE_VALUES: usize = Planes::COUNT * 64;
/// Fewer positions are not worth another thread.
const LEAST_FOR_A_THREAD: usize = 256;

fn column<T, V>(name: &'static str, rows: &[T], value: impl Fn(&T) -> V) -> NamedArray
where
    Values: From<Vec<V>>,
{
    NamedArray { name, shape: vec![rows.len()], values: Vec::from_iter(rows.iter().map(value)).into() }
}

fn seconds(clock: Option<Clock>) -> f32 {
    clock.map_or(f32::NAN, |clock| clock.seconds() as f32)
}

pub fn situation_arrays(situations: &[&Situation]) -> Vec<NamedArray> {
    let count = situations.len();
    let (mut planes, mut legal) = (vec![0.0_f32; count * PLANE_VALUES], vec![false; count * MoveIndex::COUNT]);
    let rows = (situations, planes.par_chunks_mut(PLANE_VALUES), legal.par_chunks_mut(MoveIndex::COUNT));
    rows.into_par_iter().with_min_len(LEAST_FOR_A_THREAD).for_each(|(Situation { position, .. }, planes, legal)| {
        Planes::new(position).ones().for_each(|(plane, square)| planes[64 * plane + square] = 1.0);
        position.legal_moves().iter().for_each(|&each| legal[MoveIndex::encode(each, position.turn()).index()] = true);
    });
    vec![
        NamedArray { name: "planes", shape: vec![count, Planes::COUNT, 8, 8], values: planes.into() },
        NamedArray { name: "legal", shape: vec![count, MoveIndex::COUNT], values: legal.into() },
        column("rating", situations, |each| i64::from(each.rating.0)),
        column("opponent_rating", situations, |each| i64::from(each.opponent_rating.0)),
        column("clock", situations, |each| seconds(each.clock)),
        column("opponent_clock", situations, |each| seconds(each.opponent_clock)),
    ]
}

/// As [`situation_arrays`], with the labels.
pub fn decision_arrays(decisions: &[Decision]) -> Vec<NamedArray> {
    let mut arrays = situation_arrays(&Vec::from_iter(decisions.iter().map(|each| &each.situation)));
    arrays.extend([
        column("move", decisions, |each| each.move_index().index() as i64),
        column("outcome", decisions, |each| each.outcome.map_or(f32::NAN, f32::from)),
        column("think_seconds", decisions, |each| seconds(each.think_time)),
        column("game_id", decisions, |each| each.game.0),
        column("ply", decisions, |each| i64::from(each.ply)),
    ]);
    arrays
}

/// From the columns `logits`, over all moves of the vocabulary, and perhaps `result`, from -1 to 1.
pub fn predictions_of_logits(rows: &Rows, situations: &[Situation]) -> Result<Vec<Prediction>, TableError> {
    let (logits, results) = (rows.lists_of_numbers("logits")?, rows.numbers("result")?);
    rows.map(|row| {
        let (logits, position) = (logits.numbers(row), &situations[row].position);
        if logits.len() != MoveIndex::COUNT {
            return Err(format!("it has {} logits; give one for each of the {} moves", logits.len(), MoveIndex::COUNT));
        }
        let with_logit = |legal| (legal, logits[MoveIndex::encode(legal, position.turn()).index()]);
        let score = results.at(row).map_or(f64::NAN, |result| ((result + 1.0) / 2.0).clamp(0.0, 1.0));
        let prediction = Prediction::from_logits(position.legal_moves().into_iter().map(with_logit).collect(), score);
        match prediction.moves.iter().all(|(_, probability)| probability.is_finite()) {
            true => Ok(prediction),
            false => Err("the logits of its legal moves are not all numbers; check the network".into()),
        }
    })
}
