//! The think-time head's inputs. Each is about 1 in size, and 0 where it is unknown.
//!
//! Stored models depend on every value and on their order.

use playlike_chess::shakmaty::{Move, Position, Role};
use playlike_chess::{CONDITION_FEATURES, MoveTraits, PositionFeatures, Prediction, Situation, condition_features};

use super::pace::{Pace, allowance, excess};

const OF_POLICY: usize = 7;
const OF_A_SIDE: usize = 7;
const OF_MOVE: usize = 16 + 6;
pub const THINK_FEATURES: usize =
    CONDITION_FEATURES + PositionFeatures::OF_CONTEXT + OF_POLICY + 2 * OF_A_SIDE + 1 + Pace::COUNT + OF_MOVE;

/// For each of some legal `moves`.
pub fn think_features(
    situation: &Situation,
    prediction: &Prediction,
    moves: &[Move],
    pace: Option<&Pace>,
) -> Vec<[f32; THINK_FEATURES]> {
    let (features, legal) = (PositionFeatures::of(situation), situation.position.legal_moves());
    let shared = [
        &condition_features(situation)[..],
        &features.context,
        &of_policy(situation, prediction),
        &earlier_times(situation, 2),
        &earlier_times(situation, 1),
        &[pace.is_some().into()],
        &pace.map(|pace| pace.0).unwrap_or_default(),
    ]
    .concat();
    let of_move = |&played: &Move| {
        let place = legal.iter().position(|&each| each == played).expect("the move is legal");
        let (MoveTraits(traits), probability) =
            (MoveTraits::of(&features.moves[place]), prediction.probability_of(played) as f32);
        let amounts = [
            3.0 * probability - 1.0,
            (probability + 1e-3).ln() / 2.0 + 1.0,
            played.is_capture().into(),
            played.is_castle().into(),
            (played.role() == Role::Pawn).into(),
            (played.role() == Role::King).into(),
        ];
        let all = shared.iter().copied().chain((0..16).map(|bit| f32::from(traits >> bit & 1))).chain(amounts);
        Vec::from_iter(all).try_into().expect("THINK_FEATURES counts them")
    };
    moves.iter().map(of_move).collect()
}

/// How hard the choice is, and what is at stake.
fn of_policy(situation: &Situation, prediction: &Prediction) -> [f32; OF_POLICY] {
    let entropy: f64 = prediction.moves.iter().map(|&(_, share)| -share * share.max(1e-12).ln()).sum();
    let lead = 2.0 * prediction.score as f32 - 1.0;
    [
        entropy as f32 - 1.5,
        prediction.moves.first().map_or(0.0, |&(_, share)| 3.0 * share as f32 - 1.5),
        2.0 * lead,
        3.0 * lead.abs() - 1.0,
        situation.position.is_check().into(),
        situation.past.move_before(1).is_some_and(Move::is_capture).into(),
        situation.clock.map_or(0.0, |clock| allowance(clock, situation.conditions.increment()) - 1.5),
    ]
}

/// How one side has used its time in this game. Its latest move was `latest` plies ago.
fn earlier_times(Situation { past, conditions, .. }: &Situation, latest: usize) -> [f32; OF_A_SIDE] {
    let Some(control) = conditions.time_control else { return Default::default() };
    let timed = |ago: usize| {
        let before = past.clock_before(ago + 2)?;
        Some(excess(control.time_spent(before, past.clock_before(ago)?)?, before, conditions.increment()))
    };
    let latest_first = Vec::from_iter((latest..=past.moves().len()).step_by(2).filter_map(timed));
    let fading_mean = |rate: f32, value: fn(f32) -> f32| {
        let weights = || std::iter::successors(Some(1.0), |weight| Some(weight * rate)).take(latest_first.len());
        weights().zip(&latest_first).map(|(weight, &each)| weight * value(each)).sum::<f32>()
            / (weights().sum::<f32>() + 0.5)
    };
    let nth = |place: usize| latest_first.get(place).copied().unwrap_or(0.0);
    [
        (latest_first.len().min(40) as f32).ln_1p() / 2.0,
        nth(0),
        nth(1),
        fading_mean(0.7, |each| each),
        fading_mean(0.9, |each| each),
        fading_mean(1.0, |each| each),
        fading_mean(0.95, |each| each * each).sqrt(),
    ]
}
