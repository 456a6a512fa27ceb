//! How the way of running the engine changes the statistics of the very same moves.

use std::collections::HashMap;
use std::path::Path;

use playlike_chess::GameId;
use playlike_core::progress::Progress;
use playlike_eval::Statistic;

use super::figure::spelt;
use super::{Curve, Diagnostic, Estimate, Figure, View};
use crate::analysis::{Analysis, Mode, Wishes};
use crate::turn::grouped;
use crate::{ReganError, Sample, Turn};

/// Some of a sample's turns, analysed again in another mode.
pub struct Reanalysis(HashMap<(GameId, u16), Turn>);

impl Reanalysis {
    /// Of so many `games`, drawn at random, with the engine and depth of `main`. The file at `path` keeps it.
    pub fn of(
        sample: &Sample,
        games: usize,
        (main, wishes): (&Analysis, &Wishes),
        (mode, path): (Mode, &Path),
        progress: &dyn Progress,
    ) -> Result<Self, ReganError> {
        let settings = main.settings();
        let mut analysis =
            Analysis::open(path, &Wishes { mode: Some(mode), depth: Some(settings.depth), ..wishes.clone() })?;
        crate::analysis::Settings { mode, ..settings }.require_same(&analysis.settings(), path)?;
        let turns = grouped(&sample.turns()?, |turn| turn.game).into_values().take(games).flatten();
        let decisions = Vec::from_iter(turns.filter_map(|turn| turn.decision()));
        let turns = analysis.turns(&decisions, progress)?.into_iter().flatten();
        Ok(Self(turns.map(|turn| ((turn.game, turn.ply), turn)).collect()))
    }
}

/// What these games show, and a figure.
fn compare(view: &View, other: &Result<Reanalysis, String>) -> (String, Vec<Figure>) {
    let Reanalysis(other) = match other {
        Ok(other) => other,
        Err(why) => return (format!("Not measured: {why}."), Vec::new()),
    };
    let pairs = Vec::from_iter(view.kept.iter().filter_map(|&main| Some((main, other.get(&(main.game, main.ply))?))));
    let difference =
        |each| Estimate::mean(pairs.iter().map(|(main, other)| 100.0 * (other.actual(each) - main.actual(each))));
    let differences = Statistic::TESTED.map(difference);
    let [mm, ev, _] = differences.map(|difference| spelt(difference, 2, ""));
    let figure = Figure::new(
        "The difference, in points or centipawns",
        "statistic",
        2,
        [Curve::in_order("difference", differences)],
    );
    (
        format!("On {} turns, move match changes by {mm} points, and equal top value by {ev}.", pairs.len()),
        vec![figure.over(Statistic::TESTED)],
    )
}

pub(super) fn single_pv(view: &View) -> Diagnostic {
    let (ours, figures) = compare(view, &view.study.single_pv);
    Diagnostic {
        id: "single-pv",
        title: "Single-PV bias",
        definition: "Each statistic when the engine looks only for the best move, minus that when it values them all.",
        regan: "Move match and equal top value are 2 to 3 points higher. So a test must use Multi-PV data alone.",
        ours,
        figures,
    }
}

pub(super) fn retained_hash(view: &View) -> Diagnostic {
    let (ours, figures) = compare(view, &view.study.retained_hash);
    Diagnostic {
        id: "hash",
        title: "Hash bias",
        definition: "Each statistic when the engine keeps its hash table through a game, minus that when it is cleared.",
        regan: "0.25 to 0.35 points higher.",
        ours,
        figures,
    }
}
