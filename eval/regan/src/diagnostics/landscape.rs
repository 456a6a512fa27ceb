//! What a search for the parameters has to find its way through.

use playlike_eval::Statistic;

use super::{Curve, Diagnostic, Estimate, Figure, View};
use crate::fit::Fit;
use crate::{Assessment, Parameters, Turn};

const MOST_TURNS: usize = 3000;

pub(super) fn landscape(view: &View) -> Diagnostic {
    let turns = Vec::from_iter(view.kept.iter().copied().step_by(view.kept.len().div_ceil(MOST_TURNS).max(1)));
    let (ours, figures) = view
        .fit
        .map_or(("The model could not be fitted to these turns.".into(), Vec::new()), |fit| around(fit, &turns));
    Diagnostic {
        id: "landscape",
        title: "Fit landscape",
        definition: "The mean negative log-likelihood (nll) and the two residuals of the moment fit, on a grid of s and c around that fit. \
                     Then that along heave, with s and c held. At most 3,000 turns are used.",
        regan: "Smooth with two parameters, and chaotic with three or four.",
        ours,
        figures,
    }
}

fn around(fit: Fit, turns: &[&Turn]) -> (String, Vec<Figure>) {
    let (Parameters { s, c, .. }, assess) =
        (fit.parameters, |parameters| Fit { parameters, ..fit }.sums(turns).assessment());
    let row = |c: f64| {
        let sensitivities = (-4..=4).map(|step| (1e3 * s * 1.2_f64.powi(step)).round().max(1.0) / 1e3);
        (c, Vec::from_iter(sensitivities.map(|s| (s, assess(Parameters::new(s, c))))))
    };
    let grid = [0.8, 1.0, 1.25].map(|factor| row(factor * c));
    let figure = |title, digits, value: &dyn Fn(&Assessment) -> f64| {
        let curve = |(c, row): &(f64, Vec<(f64, Assessment)>)| {
            Curve::new(format!("c = {c:.3}"), row.iter().map(|(s, found)| (*s, Estimate::exact(value(found)))))
        };
        Figure::new(title, "s", digits, grid.iter().map(curve))
    };
    let residual =
        |found: &Assessment, each| 100.0 * (found.statistics[&each].projected - found.statistics[&each].actual);
    let heaves = (-10..=75).map(|fiftieths| f64::from(fiftieths) / 50.0);
    let along = Curve::new("nll", heaves.map(|h| (h, Estimate::exact(assess(Parameters { h, ..fit.parameters }).nll))));
    let minima =
        along.points.windows(3).filter(|three| three[1].1.value < three[0].1.value.min(three[2].1.value)).count();
    let figures = vec![
        figure("Mean NLL", 4, &|found| found.nll),
        figure("Move match, projected minus actual, points", 2, &|found| residual(found, Statistic::Mm)),
        figure("Scaled difference, projected minus actual, centipawns", 2, &|found| residual(found, Statistic::Asd)),
        Figure::new("Mean NLL along heave", "h", 4, [along]),
    ];
    (
        format!(
            "The fit is at s = {s:.3} and c = {c:.3}. In steps of 0.02 along heave, the number of local minima is {minima}."
        ),
        figures,
    )
}
