//! The checks and curiosities of Regan's talk, measured on any games.

mod biases;
mod choices;
mod depth_table;
mod errors;
mod figure;
mod form;
mod landscape;
mod ratings;
mod score_curve;

use std::num::NonZeroU16;

use playlike_core::seed::Seed;
use playlike_data::players::Roster;
use serde::Serialize;

pub use self::biases::Reanalysis;
pub use self::depth_table::{Example, Place};
pub use self::figure::{Curve, Diagnostic, Estimate, Figure, Look};
use crate::fit::{Fit, Method};
use crate::turn::{band_of, count_games, grouped};
use crate::{Calibration, Form, ReganError, Sample, Turn};

/// Fewer turns than this show only noise.
const FEWEST_TURNS_OF_A_BAND: usize = 200;

/// All that the diagnostics look at. What may be missing comes with the reason.
pub struct Study<'a> {
    pub sample: &'a Sample,
    pub calibration: Result<&'a Calibration, String>,
    pub single_pv: Result<Reanalysis, String>,
    pub retained_hash: Result<Reanalysis, String>,
    /// The turn of the depth table, if not the worst trap that someone fell into.
    pub example: Option<Place>,
    /// The players who are engines.
    pub computers: Roster,
    pub band_width: NonZeroU16,
    /// Whether to repeat the diagnostics for each band.
    pub by_rating: bool,
    pub seed: Seed,
}

#[derive(Serialize)]
pub struct Diagnosis {
    pub games: usize,
    pub turns: usize,
    pub players: usize,
    #[serde(skip)]
    pub example: Example,
    pub diagnostics: Vec<Diagnostic>,
    /// Each band's name, and those of the diagnostics that it can be given.
    pub bands: Vec<(String, Vec<Diagnostic>)>,
}

/// Some of a study's turns.
struct View<'a> {
    study: &'a Study<'a>,
    kept: Vec<&'a Turn>,
    /// With the decided ones.
    all: Vec<&'a Turn>,
    /// By `moments2`, or failing that by likelihood.
    fit: Option<Fit>,
}

impl<'a> View<'a> {
    fn new(study: &'a Study, is_in: impl Fn(&&Turn) -> bool + Copy) -> Self {
        let kept = Vec::from_iter(study.sample.kept.iter().filter(is_in));
        let all = kept.iter().copied().chain(study.sample.decided.iter().filter(is_in)).collect();
        let fit =
            [Method::Moments2, Method::Mle2].into_iter().find_map(|method| method.fit(&kept, Form::default()).ok());
        Self { study, kept, all, fit }
    }

    /// Each band with enough of `turns`, by its lowest rating.
    fn bands(&self, turns: &[&'a Turn]) -> Vec<(u16, Vec<&'a Turn>)> {
        let bands = grouped(turns, |turn| band_of(turn.rating, self.study.band_width));
        bands.into_iter().filter(|(_, turns)| turns.len() >= FEWEST_TURNS_OF_A_BAND).collect()
    }

    /// Those that do not compare bands themselves.
    fn within_a_band(&self) -> Vec<Diagnostic> {
        vec![
            errors::curve(self),
            choices::ties(self),
            choices::sensitivity(self),
            choices::esp(self),
            choices::swing(self),
            choices::ranks(self),
            biases::single_pv(self),
            biases::retained_hash(self),
            form::form(self),
            errors::firewall(self),
            score_curve::score_curve(self),
            landscape::landscape(self),
        ]
    }
}

impl Study<'_> {
    pub fn diagnose(&self) -> Result<Diagnosis, ReganError> {
        self.sample.turns()?;
        let view = View::new(self, |_| true);
        let (example, table) = depth_table::depth_table(&view)?;
        let mut diagnostics = vec![table, ratings::skill(&view)];
        diagnostics.extend(view.within_a_band());
        diagnostics.extend([ratings::forcing(&view), ratings::spread(&view)]);
        let of_band = |(lowest, _): (u16, _)| {
            let view = View::new(self, |turn| band_of(turn.rating, self.band_width) == lowest);
            (format!("Rated {lowest} to {}", lowest.saturating_add(self.band_width.get() - 1)), view.within_a_band())
        };
        Ok(Diagnosis {
            games: count_games(&view.kept),
            turns: view.kept.len(),
            players: crate::turn::by_player(&view.kept).len(),
            example,
            diagnostics,
            bands: view.bands(&view.kept).into_iter().filter(|_| self.by_rating).map(of_band).collect(),
        })
    }
}
