//! Which of the engine's first few moves people choose.

use playlike_eval::Statistic;

use super::figure::{percent, spelt};
use super::{Curve, Diagnostic, Estimate, Figure, View};
use crate::Turn;
use crate::projection::RANKS;
use crate::turn::mean_rating;

const WIDEST_GAP: i32 = 10;
const WIDEST_SWING: f64 = 5.0;

/// In centipawns, between the move at `first` and the next.
fn gap(turn: &Turn, first: usize) -> Option<i32> {
    let values = turn.values.last();
    Some(i32::from(*values.get(first)?) - i32::from(*values.get(first + 1)?))
}

/// Whether the move at `first` was played, if it or the next was.
fn chose_first(turn: &Turn, first: usize) -> Option<bool> {
    (turn.played == first || turn.played == first + 1).then_some(turn.played == first)
}

pub(super) fn ties(view: &View) -> Diagnostic {
    let share = |turns: &[&Turn]| Estimate::share(turns.iter().map(|turn| turn.values.delta.get(1) == Some(&0.0)));
    let bands = view.bands(&view.kept);
    let by_rating = bands.iter().filter_map(|(_, turns)| Some((mean_rating(turns).round(), share(turns)?)));
    Diagnostic {
        id: "ties",
        title: "Ties",
        definition: "The share of turns in which the engine gives its first two moves the same value.",
        regan: "8 to 10% of turns.",
        ours: format!("{} of turns.", spelt(share(&view.kept), 1, "%")),
        figures: vec![Figure::new("Turns with a tie, %", "rating", 1, [Curve::new("ties", by_rating)])],
    }
}

pub(super) fn sensitivity(view: &View) -> Diagnostic {
    let case = |turn: &&Turn| {
        Some((gap(turn, 0).filter(|gap| (0..=WIDEST_GAP).contains(gap))?, percent(chose_first(turn, 0)?)))
    };
    let curve = Curve::binned("first move", 1.0, view.kept.iter().filter_map(case));
    let [one, two, three] = [1.0, 2.0, 3.0].map(|gap| spelt(curve.at(gap), 1, "%"));
    Diagnostic {
        id: "sensitivity",
        title: "Sensitivity",
        definition: "Of the turns in which one of the engine's first two moves was played, the share of the first, by the \
                     gap between their values.",
        regan: "53 to 55% at a gap of 1 centipawn, 58 to 59% at 2, and 60 to 61% at 3.",
        ours: format!("{one} at a gap of 1 centipawn, {two} at 2, and {three} at 3."),
        figures: vec![Figure::new("The first move was played, %", "gap, centipawns", 1, [curve])],
    }
}

pub(super) fn esp(view: &View) -> Diagnostic {
    let of_turn = |turn: &&Turn| {
        let tied = (0..RANKS - 1).filter(|&first| gap(turn, first) == Some(0));
        Vec::from_iter(tied.filter_map(|first| Some((first as i32 + 1, percent(chose_first(turn, first)?)))))
    };
    let cases = Vec::from_iter(view.kept.iter().flat_map(of_turn));
    let (any, curve) = (Estimate::mean(cases.iter().map(|&(_, case)| case)), Curve::binned("listed first", 1.0, cases));
    Diagnostic {
        id: "esp",
        title: "The “ESP test”",
        definition: "Two neighbours in the engine's list have the same value, and one of them was played. Nothing in the \
                     values says which is listed first, so it should be played half the time.",
        regan: "55 to 59%. Engines sort stably, so the move listed first tends to have looked better at lower depths.",
        ours: format!(
            "{} for the first two moves, and {} for any pair in the first ten.",
            spelt(curve.at(1.0), 1, "%"),
            spelt(any, 1, "%")
        ),
        figures: vec![Figure::new("The one listed first was played, %", "rank of the first of the pair", 1, [curve])],
    }
}

pub(super) fn swing(view: &View) -> Diagnostic {
    let case = |turn: &&Turn| {
        let total = turn.values.depth() as f64 * turn.values.swing[0];
        (total.clamp(0.0, WIDEST_SWING) as i32, 100.0 * turn.actual(Statistic::Mm))
    };
    let curve = Curve::binned("move match", 1.0, view.kept.iter().map(case));
    let [low, high] = [0.0, 4.0].map(|bin| spelt(curve.at(bin), 1, "%"));
    Diagnostic {
        id: "swing",
        title: "Swing",
        definition: "Move match, by how far the best move trailed at lower depths, summed over them. A bin is named by its \
                     lower end, and the last has all above it. A shallow analysis has fewer depths to sum.",
        regan: "Players rated 2700 and over find the move 70% of the time at a swing of 0 to 1, and 30% at 4 to 5.",
        ours: format!("{low} at a swing of 0 to 1, and {high} at 4 to 5."),
        figures: vec![Figure::new("Move match, %", "swing of the best move", 1, [curve])],
    }
}

pub(super) fn ranks(view: &View) -> Diagnostic {
    let ranks = view.fit.map(|fit| fit.sums(&view.kept).ranks).into_iter().flatten();
    let ranks = Vec::from_iter(ranks.map(|rank| rank.projection(Statistic::Mm, 1.0)));
    let actual = (0..RANKS).filter_map(|rank| {
        Some(((rank + 1) as f64, Estimate::share(view.kept.iter().map(|turn| turn.played == rank))?))
    });
    let projected = (1..).zip(&ranks).map(|(rank, its)| {
        (f64::from(rank), Estimate { error: Some(100.0 * its.sigma), ..Estimate::exact(100.0 * its.projected) })
    });
    let farthest = ranks.iter().skip(1).map(|its| 100.0 * (its.actual - its.projected).abs()).reduce(f64::max);
    Diagnostic {
        id: "ranks",
        title: "Rank frequencies",
        definition: "How often each of the engine's first ten moves was played, against what the two-parameter model \
                     projects. Of these, only the first is fitted.",
        regan: "They agree without being fitted.",
        ours: farthest.map_or("The model could not be fitted to these turns.".into(), |points| {
            format!("Moves 2 to 10 are all within {points:.1} points of their projection.")
        }),
        figures: vec![Figure::new(
            "Share of turns, %",
            "the move's rank",
            2,
            [Curve::new("actual", actual), Curve::new("projected", projected)],
        )],
    }
}
