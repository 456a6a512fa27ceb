//! How the size of mistakes depends on what the position is worth.

use std::collections::BTreeSet;

use playlike_eval::Statistic;

use super::figure::{percent, spelt};
use super::{Curve, Diagnostic, Estimate, Figure, View};
use crate::Turn;

/// In centipawns.
const WIDEST_LEAD: i16 = 500;
/// In rating points: what makes players unequal.
const UNEQUAL: i32 = 100;

fn loss(turn: &Turn) -> f64 {
    f64::from(turn.values.loss_at_depth(turn.played, turn.values.depth())) / 100.0
}

fn by_value(name: &str, turns: &[&Turn], is_in: impl Fn(&Turn) -> bool, error: fn(&Turn) -> f64) -> Curve {
    let turns = turns.iter().filter(|turn| turn.value().abs() <= WIDEST_LEAD && is_in(turn));
    Curve::binned(name, 0.25, turns.map(|turn| ((f64::from(turn.value()) / 25.0).round() as i32, error(turn))))
}

pub(super) fn curve(view: &View) -> Diagnostic {
    let (all, scaled) = (&view.all, (|turn| turn.actual(Statistic::Asd)) as fn(&Turn) -> f64);
    let lead = |turn: &Turn| {
        turn.source.as_ref().map_or(0, |game| i32::from(turn.rating.0) - i32::from(game.ratings[!turn.mover()].0))
    };
    let is_computer = |turn: &Turn| view.study.computers.place_of(turn.player()).is_some();
    let figure = |title, curves: Vec<Curve>| Figure::new(title, "value of the position, pawns", 3, curves);
    let mut figures = vec![
        figure(
            "Mean error, pawns",
            vec![by_value("raw loss", all, |_| true, loss), by_value("scaled", all, |_| true, scaled)],
        ),
        figure(
            "Mean raw loss, by the gap in rating",
            vec![
                by_value("100 or more below", all, |turn| lead(turn) <= -UNEQUAL, loss),
                by_value("near the opponent", all, |turn| lead(turn).abs() < UNEQUAL, loss),
                by_value("100 or more above", all, |turn| lead(turn) >= UNEQUAL, loss),
            ],
        ),
    ];
    let has_computers = all.iter().any(|turn| is_computer(turn));
    figures.extend(has_computers.then(|| {
        let curves =
            vec![by_value("humans", all, |turn| !is_computer(turn), loss), by_value("engines", all, is_computer, loss)];
        figure("Mean raw loss of humans and engines", curves)
    }));
    let mean = |error: fn(&Turn) -> f64, leads: std::ops::RangeInclusive<i16>| {
        spelt(
            Estimate::mean(all.iter().filter(|turn| leads.contains(&turn.value().abs())).map(|turn| error(turn))),
            2,
            "",
        )
    };
    Diagnostic {
        id: "error-curve",
        title: "Eval–error curve",
        definition: "The mean loss of the move played, raw and scaled, by the value of the position for the mover. Decided \
                     turns are included.",
        regan: "Raw loss grows with either side's lead, and less so for engines. Scaling levels it.",
        ours: format!(
            "Raw loss is {} within half a pawn of equality, and {} at a lead of 2 to 5. Scaled, they are {} and {}.{}",
            mean(loss, 0..=50),
            mean(loss, 200..=500),
            mean(scaled, 0..=50),
            mean(scaled, 200..=500),
            if has_computers { "" } else { " No player was named as an engine with --computer." }
        ),
        figures,
    }
}

pub(super) fn firewall(view: &View) -> Diagnostic {
    const BINS: [&str; 7] = ["−30", "−20", "−10", "0", "+10", "+20", "+30"];
    let bin = |turn: &Turn| 3 + i32::from(turn.value().signum()) * ((i32::from(turn.value().abs()) + 9) / 10);
    let near = Vec::from_iter(view.kept.iter().filter(|turn| (0..7).contains(&bin(turn))));
    let deepest = view.kept.first().map_or(1, |turn| turn.values.depth());
    let at_depth = |depth: usize| {
        let cases = near.iter().map(|turn| (bin(turn), percent(turn.values.is_blunder_at_depth(turn.played, depth))));
        Curve::binned(format!("depth {depth}"), 1.0, cases)
    };
    let [below, zero, above] = [2.0, 3.0, 4.0].map(|bin| spelt(at_depth(deepest).at(bin), 1, "%"));
    let depths = BTreeSet::from([2, 3, 4].map(|quarters| (deepest * quarters).div_ceil(4)));
    Diagnostic {
        id: "firewall",
        title: "Firewall at zero",
        definition: "The share of moves that lose 1.5 pawns or more, in positions worth exactly 0 and in bins of 10 \
                     centipawns on each side. A bin is named by its outer end.",
        regan: "Blunders peak at exactly 0, and are rarer just above it than just below.",
        ours: format!("At the last depth, {below} just below 0, {zero} at 0, and {above} just above."),
        figures: vec![Figure::new("Blunders, %", "value, centipawns", 1, depths.into_iter().map(at_depth)).over(BINS)],
    }
}
