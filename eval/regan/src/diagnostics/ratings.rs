//! What changes with rating, and what needs a calibration.

use playlike_eval::Statistic;
use rayon::prelude::*;
use statrs::statistics::Statistics;

use super::figure::spelt;
use super::{Curve, Diagnostic, Estimate, Figure, Look, View};
use crate::fit::Method;
use crate::regression::Line;
use crate::spread::GAMES_IN_A_SET;
use crate::turn::{by_player, mean_rating, player_games};
use crate::{Calibration, Form, Parameters, Spread, Sums, Turn};

const FORCING_RATING: f64 = 2500.0;
const FEWEST_TURNS_OF_A_PLAYER: usize = 200;
const MOST_PLAYERS: usize = 100;

pub(super) fn skill(view: &View) -> Diagnostic {
    let bands = view.bands(&view.kept);
    let curve = |name: &dyn ToString, estimate: &dyn Fn(&[&Turn]) -> Option<Estimate>| {
        Curve::new(
            name.to_string(),
            bands.iter().filter_map(|(_, turns)| Some((mean_rating(turns).round(), estimate(turns)?))),
        )
    };
    let actual =
        |each: Statistic| curve(&each, &|turns| Estimate::mean(turns.iter().map(|turn| 100.0 * turn.actual(each))));
    let fitted = |name: &str, value: fn(Parameters) -> f64| {
        curve(&name, &|turns| {
            Some(Estimate::exact(value(Method::Moments2.fit(turns, Form::default()).ok()?.parameters)))
        })
    };
    let [mm, asd] = [Statistic::Mm, Statistic::Asd].map(|each| {
        1e4 * Line::through(view.kept.iter().map(|turn| [turn.rating.0.into(), turn.actual(each), 1.0])).slope
    });
    Diagnostic {
        id: "skill",
        title: "Skill curves",
        definition: "The statistics and the two fitted parameters of each band of ratings that has 200 turns.",
        regan: "Move match rises and scaled difference falls with rating; s falls and c rises.",
        ours: match bands.len() {
            0 | 1 => "These games do not fill two bands.".into(),
            _ => format!(
                "Per 100 points of rating, move match changes by {mm:+.2} points, and scaled difference by {asd:+.2} centipawns."
            ),
        },
        figures: vec![
            Figure::new("Agreement with the engine, %", "rating", 1, [actual(Statistic::Mm), actual(Statistic::Ev)]),
            Figure::new("Scaled difference, centipawns", "rating", 1, [actual(Statistic::Asd)]),
            Figure::new(
                "Parameters, by moments2",
                "rating",
                3,
                [fitted("s", |each| each.s), fitted("c", |each| each.c)],
            ),
        ],
    }
}

fn calibrated(view: &View, measure: fn(&View, &Calibration) -> (String, Vec<Figure>)) -> (String, Vec<Figure>) {
    view.study
        .calibration
        .as_ref()
        .map_or_else(|why| (format!("Not measured: {why}."), Vec::new()), |its| measure(view, its))
}

pub(super) fn forcing(view: &View) -> Diagnostic {
    let (ours, figures) = calibrated(view, |view, calibration| {
        let index = |turns: &[&Turn]| {
            let each = |turn| 100.0 * calibration.at(FORCING_RATING).sums(&[turn]).projection(Statistic::Mm).projected;
            Estimate::mean(turns.iter().copied().map(each))
        };
        let curve = |name, sets: Vec<Vec<&Turn>>| {
            let point = |turns: &Vec<&Turn>| Some((calibration.ipr_calibration.rate(turns).ipr.round(), index(turns)?));
            let mut points: Vec<_> = sets.par_iter().filter_map(point).collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            Curve::new(name, points)
        };
        let mut players = by_player(&view.kept);
        players.sort_by_key(|turns| std::cmp::Reverse(turns.len()));
        let players = players.into_iter().take(MOST_PLAYERS).filter(|turns| turns.len() >= FEWEST_TURNS_OF_A_PLAYER);
        let (engines, humans) = players.partition(|turns| view.study.computers.place_of(turns[0].player()).is_some());
        let bands = view.bands(&view.kept).into_iter().map(|(_, turns)| turns).collect();
        let curves = [curve("bands of ratings", bands), curve("players", humans), curve("engines", engines)];
        let figure = Figure::new("Forcing index, %", "IPR", 1, curves).shown_as(Look::Points);
        (format!("Over all these turns it is {}.", spelt(index(&view.kept), 1, "%")), vec![figure])
    });
    Diagnostic {
        id: "forcing",
        title: "Forcing index",
        definition: "The move match that a player rated 2500 is projected to have on a set of turns: how far the positions \
                     dictate the moves. It is plotted against the set's own IPR.",
        regan: "Humans, even with an engine's help, play more forcing chess than engines alone.",
        ours,
        figures,
    }
}

pub(super) fn spread(view: &View) -> Diagnostic {
    let (ours, figures) = calibrated(view, |view, calibration| {
        let sums = |turns: &[&Turn]| {
            Sums::of_each(turns, calibration.form, |turn| calibration.at(turn.rating.0.into()).parameters)
        };
        let of_band = |(lowest, turns): (u16, Vec<&Turn>)| {
            let games = Vec::from_iter(player_games(&turns).iter().map(|turns| sums(turns)));
            Some((
                mean_rating(&turns).round(),
                Spread::of(lowest, &games, view.study.seed.named("spread").nth(lowest.into()))?,
            ))
        };
        let (ratings, bands): (Vec<f64>, Vec<Spread>) = view.bands(&view.kept).into_iter().filter_map(of_band).unzip();
        let by_rating = Statistic::TESTED.map(|each| {
            let point = |band: &Spread| {
                Some(Estimate { count: Some(band.player_games), ..Estimate::exact(*band.deviations.get(&each)?) })
            };
            Curve::new(each, ratings.iter().zip(&bands).filter_map(|(&rating, band)| Some((rating, point(band)?))))
        });
        let of_player = |turns: &Vec<&Turn>| {
            Vec::from_iter(player_games(turns).chunks_exact(GAMES_IN_A_SET).map(|set| sums(&set.concat())))
        };
        let sets = Vec::from_iter(by_player(&view.kept).iter().flat_map(of_player));
        let scores = |each| sets.iter().filter_map(move |set| set.projection(each).z);
        let column = |name, value: &dyn Fn(Statistic) -> Option<Estimate>| {
            Curve::in_order(name, Statistic::TESTED.map(|each| value(each).filter(|found| found.value.is_finite())))
        };
        let columns = [
            column("Regan's k", &|each| Some(Estimate::exact(each.adjustment()))),
            column("k in use", &|each| Some(Estimate::exact(calibration.adjustment(each)))),
            column("spread, any players", &|each| Spread::pooled(&bands, each).map(Estimate::exact)),
            column("spread, one player", &|each| {
                Some(Estimate { count: Some(sets.len()), ..Estimate::exact(scores(each).std_dev()) })
            }),
            column("mean z, one player", &|each| Estimate::mean(scores(each))),
        ];
        let [mm, ev, asd] =
            Statistic::TESTED.map(|each| spelt(Spread::pooled(&bands, each).map(Estimate::exact), 2, ""));
        let figures = vec![
            Figure::new("Standard deviation of z", "rating", 2, by_rating),
            Figure::new("Over all bands", "statistic", 2, columns).over(Statistic::TESTED).shown_as(Look::Table),
        ];
        (format!("{mm} for move match, {ev} for equal top value, and {asd} for scaled difference."), figures)
    });
    Diagnostic {
        id: "spread",
        title: "Spread of z",
        definition: "The standard deviation of z over sets of nine games, at the calibration's parameters: 1,000 sets of any \
                     players of a band, and then sets of one player. It tells only on games that the calibration has not seen.",
        regan: "1.15 for move match and equal top value, and 1.4 for scaled difference.",
        ours,
        figures,
    }
}
