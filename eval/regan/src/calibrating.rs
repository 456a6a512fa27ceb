//! Making a calibration: a fit for each band of ratings, and lines through them.

use std::num::NonZeroU16;

use playlike_core::progress::{Progress, Unit};
use playlike_core::seed::Seed;

use crate::analysis::Analysis;
use crate::calibration::Trend;
use crate::fit::Method;
use crate::regression::Line;
use crate::turn::{band_of, count_games, grouped, mean_rating, player_games};
use crate::{
    Band, Calibration, Exclusions, Form, IprCalibration, IprLine, Parameters, Reference, ReganError, Scale, Spread,
    Sums, Turn,
};

const FEWEST_BANDS: usize = 3;
const FOLDS: usize = 5;
/// The fit for prediction takes a thousand passes, and gains nothing from more turns than this.
const MOST_TURNS_FOR_LIKELIHOOD: usize = 5000;

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub method: Method,
    pub form: Form,
    /// In rating points.
    pub band_width: NonZeroU16,
    /// Of a band.
    pub fewest_turns: usize,
    pub reference_turns: usize,
    pub seed: Seed,
}

impl Recipe {
    /// `turns` are those that `exclusions` keep, from `analysis`.
    pub fn calibrate(
        &self,
        turns: &[&Turn],
        analysis: &Analysis,
        exclusions: Exclusions,
        progress: &dyn Progress,
    ) -> Result<Calibration, ReganError> {
        let cannot = |why: &str| ReganError::CannotCalibrate(why.into());
        if self.method == Method::DepthWeighted {
            return Err(cannot("the peak depth has no line over ratings; use another `--method`"));
        }
        let commonest = grouped(turns, Scale::of).into_iter().max_by_key(|(_, turns)| turns.len());
        let Some((Some(scale), of_scale)) = commonest else { return Err(cannot("there are no games")) };
        if of_scale.len() < turns.len() {
            let left_out = turns.len() - of_scale.len();
            tracing::warn!(
                "only {scale} are used: the other {left_out} turns have ratings on other scales; `--site` and `--speed` choose"
            );
        }
        let reference = Reference::drawn(&of_scale, self.reference_turns, self.seed.named("reference"));
        let mut groups = grouped(&of_scale, |turn| band_of(turn.rating, self.band_width));
        groups.retain(|_, turns| turns.len() >= self.fewest_turns);

        let task = progress.start("fitting", Unit::Items("bands"), 0, Some(groups.len() as u64));
        let (mut bands, mut consistencies) = (Vec::new(), 0.0);
        for (&lowest, turns) in &groups {
            match self.fit_band(lowest, turns, &reference, analysis) {
                Ok((band, c)) => consistencies += c * bands.push_mut(band).turns as f64,
                Err(problem) => tracing::warn!("the band from {lowest} is left out: {problem}"),
            }
            task.advance(1);
        }
        if bands.len() < FEWEST_BANDS {
            return Err(cannot(&format!(
                "it takes {FEWEST_BANDS} bands of {} rating points with {} turns each, and these games fill {}; \
                 bring more games, or change `--band-width` or `--min-turns`",
                self.band_width,
                self.fewest_turns,
                bands.len()
            )));
        }
        let errors = Line::through(bands.iter().map(|band| [band.rating, band.ae, band.turns as f64]));
        if errors.slope >= 0.0 {
            return Err(cannot(
                "higher ratings do not err less in these games; bring more, over a wider range of ratings",
            ));
        }
        let line = IprLine { intercept: -errors.intercept / errors.slope, slope: -1.0 / errors.slope };
        let usual_c = consistencies / bands.iter().map(|band| band.turns as f64).sum::<f64>();
        let trend = |of: fn(&Band) -> Parameters| {
            Trend::through(&Vec::from_iter(bands.iter().map(|band| (band.rating, of(band), band.turns))))
        };
        groups.retain(|lowest, _| bands.iter().any(|band| band.lowest == *lowest));
        Ok(Calibration {
            analysis: analysis.settings(),
            scaling: analysis.scaling(),
            exclusions,
            scale,
            method: self.method,
            form: self.form,
            testing: trend(|band| band.parameters),
            predicting: trend(|band| band.predicting),
            spread: self.held_out_spread(&Vec::from_iter(groups)),
            ipr_calibration: IprCalibration { line, usual_c, scaling: analysis.scaling(), reference },
            stands_in_for: None,
            bands,
        })
    }

    /// Also gives the band's `c` by `moments2`.
    fn fit_band(
        &self,
        lowest: u16,
        turns: &[&Turn],
        reference: &Reference,
        analysis: &Analysis,
    ) -> Result<(Band, f64), ReganError> {
        let plain = Method::Moments2.fit(turns, Form::default())?.parameters;
        let some = Vec::from_iter(turns.iter().copied().step_by(turns.len().div_ceil(MOST_TURNS_FOR_LIKELIHOOD)));
        let band = Band {
            lowest,
            rating: mean_rating(turns),
            games: count_games(turns),
            turns: turns.len(),
            parameters: self.method.fit(turns, self.form)?.parameters,
            predicting: Method::Mle3Eps.fit(&some, Form::default())?.parameters,
            ae: reference.average_error(plain, analysis.scaling()),
        };
        Ok((band, plain.c))
    }

    /// Each game is projected by lines that were drawn without it.
    fn held_out_spread(&self, bands: &[(u16, Vec<&Turn>)]) -> Vec<Spread> {
        let without = |fold: usize| {
            let fit = |(_, turns): &(u16, Vec<&Turn>)| {
                let rest = Vec::from_iter(turns.iter().copied().filter(|turn| turn.fold(FOLDS) != fold));
                Some((mean_rating(&rest), self.method.fit(&rest, self.form).ok()?.parameters, rest.len()))
            };
            Some(Vec::from_iter(bands.iter().filter_map(fit)))
                .filter(|fits| fits.len() > 1)
                .map(|fits| Trend::through(&fits))
        };
        let Some(trends) = (0..FOLDS).map(without).collect::<Option<Vec<Trend>>>() else { return Vec::new() };
        let spread = |(lowest, turns): &(u16, Vec<&Turn>)| {
            let held_out = |turn: &Turn| trends[turn.fold(FOLDS)].at(turn.rating.0.into());
            let games =
                Vec::from_iter(player_games(turns).iter().map(|turns| Sums::of_each(turns, self.form, held_out)));
            Spread::of(*lowest, &games, self.seed.named("spread").nth((*lowest).into()))
        };
        bands.iter().filter_map(spread).collect()
    }
}
