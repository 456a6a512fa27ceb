//! Whether people play better after a win.

use playlike_data::PlayedAt;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::figure::spelt;
use super::{Curve, Diagnostic, Estimate, Figure, View};
use crate::screening::outliers;
use crate::turn::{by_player, player_games};

const FEWEST_TURNS: usize = 10;

pub(super) fn form(view: &View) -> Diagnostic {
    let (mut games, mut after_a_win) = (Vec::new(), Vec::new());
    let places =
        std::collections::HashMap::<_, _>::from_iter(view.study.sample.games.iter().map(|game| game.id).zip(0_usize..));
    for turns in by_player(&view.kept) {
        let mut own = player_games(&turns);
        own.sort_by_key(|turns| {
            (turns[0].source.as_ref().map_or(PlayedAt::default(), |game| game.played_at), places[&turns[0].game])
        });
        for pair in own.windows(2).filter(|pair| pair[1].len() >= FEWEST_TURNS) {
            after_a_win.push(pair[0][0].score() == Some(1.0));
            games.push(pair[1].clone());
        }
    }
    let outliers = outliers(&games).unwrap_or_default();
    let group = |won: bool| {
        Estimate::mean(outliers.iter().zip(&after_a_win).filter(|(_, each)| **each == won).map(|(game, _)| game.roi))
    };
    let [winners, rest] = [true, false].map(group);
    let ours = winners.zip(rest).and_then(welch).map_or("Too few players have several games here.".into(), |(t, p)| {
        format!(
            "{} after a win, and {} otherwise: Welch's t is {t:.2}, and p is {p:.2}.",
            spelt(winners, 2, ""),
            spelt(rest, 2, "")
        )
    });
    let figure =
        Figure::new("Mean Raw Outlier Index", "the game before", 2, [Curve::in_order("index", [winners, rest])]);
    Diagnostic {
        id: "form",
        title: "Form",
        definition: "The Raw Outlier Index of each game that a player played after a win, against their other games. The \
                     game before is the latest earlier one that was read.",
        regan: "No significant difference: there is no “hot hand”.",
        ours,
        figures: vec![figure.over(["won", "drawn or lost"])],
    }
}

/// Welch's t, and its two-sided p.
fn welch((one, other): (Estimate, Estimate)) -> Option<(f64, f64)> {
    let parts = |each: Estimate| Some((each.error?.powi(2), each.count? as f64 - 1.0));
    let ((variance, freedom), (other_variance, other_freedom)) = (parts(one)?, parts(other)?);
    let total = Some(variance + other_variance).filter(|&total| total > 0.0)?;
    let freedom = total.powi(2) / (variance.powi(2) / freedom + other_variance.powi(2) / other_freedom);
    let t = (one.value - other.value) / total.sqrt();
    Some((t, 2.0 * StudentsT::new(0.0, 1.0, freedom).ok()?.sf(t.abs())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn welch_s_test_agrees_with_scipy() {
        let [one, other] =
            [&[1.0, 2.0, 4.0, 7.0][..], &[5.0, 6.0, 9.0, 9.5, 14.0]].map(|group| Estimate::mean(group.to_vec()));
        let (t, p) = one.zip(other).and_then(welch).unwrap();
        assert!((t + 2.5253432).abs() < 1e-6 && (p - 0.0395339).abs() < 1e-6, "{t} {p}");
    }
}
