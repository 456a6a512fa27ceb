//! Whether a method is right as often as it expects to be.

use maud::{Markup, html};
use playlike_eval::{Calibration, Method};

use super::Sweep;
use crate::methods::{self, featured, legend_of, look};
use crate::metric::{fixed, signed};
use crate::page::Section;
use crate::plot::{Across, Guide, Look, Marks, Plot, Point, Series};
use crate::table::{Table, line, text};

/// The hit rate of a smaller bin is mostly noise.
const FEWEST_POSITIONS: u64 = 20;

pub(super) fn section(sweep: &Sweep) -> Section {
    let body = sweep.at_each_budget(|budget| at(sweep, budget)).map(|budgets| {
        html! {
            p {
                "Positions are put in ten bins by the probability of the likeliest move. On the diagonal, that move is "
                "played as often as the method says; below it, the method is too sure. The error is the mean distance "
                "from the diagonal, and the excess is the mean probability minus the accuracy, both in points. "
                "Bins of under " (FEWEST_POSITIONS) " positions are not drawn."
            }
            (budgets)
        }
    });
    Section::or_absent("calibration", "Calibration", body, "These results hold no calibration bins.")
}

fn at(sweep: &Sweep, budget: usize) -> Option<Markup> {
    let pooled = |&method: &Method| {
        let scores = sweep.results.scores.iter().filter_map(|player| player.scores.get(&(budget, method)));
        let calibration: Calibration = scores.map(|scores| scores.calibration).sum();
        Some((method, calibration, calibration.error()?))
    };
    let calibrations = Vec::from_iter(sweep.methods.iter().filter_map(pooled));
    let lines = calibrations.iter().map(|(method, calibration, error)| {
        line(methods::label(*method), [fixed(100.0 * error, 2), signed(100.0 * excess(calibration), 2)].map(text))
    });
    let table =
        Table { header: ["method", "error", "excess"].map(text).into(), lines: lines.collect(), ..Table::default() };

    let featured = featured(&sweep.methods);
    let drawn = calibrations.iter().filter(|(method, ..)| featured.contains(method));
    let plot = plot(drawn.map(|&(method, calibration, _)| (look(method), calibration)));
    (!calibrations.is_empty()).then(|| html! { (legend_of(&featured)) div.columns { (plot.html()) (table.html()) } })
}

pub fn plot(calibrations: impl Iterator<Item = (Look, Calibration)>) -> Plot {
    let series = calibrations.map(|(look, calibration)| {
        let bins = calibration.bins.iter().filter(|bin| bin.positions >= FEWEST_POSITIONS);
        let points = bins.map(|bin| Point::at(100.0 * bin.mean_probability(), 100.0 * bin.hit_rate()));
        Series { look, marks: Marks::LineAndMarkers, points: points.collect() }
    });
    let plot = Plot::new("How often the likeliest move was played, %", Across::Numbers("its probability, %"), series);
    Plot { guide: Some(Guide::Diagonal), ..plot }
}

fn excess(calibration: &Calibration) -> f64 {
    let positions: u64 = calibration.bins.iter().map(|bin| bin.positions).sum();
    calibration.bins.iter().map(|bin| bin.expected_hits - bin.hits as f64).sum::<f64>() / positions as f64
}
