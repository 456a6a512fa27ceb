//! What ties the parameters to ratings, for one engine, depth and pool of players.

use std::fmt;
use std::path::Path;

use playlike_core::output::write_output;
use playlike_core::stored::Format;
use playlike_data::{Site, Speed, read_text};
use playlike_eval::Statistic;
use serde::{Deserialize, Serialize};

use crate::analysis::{Analysis, Settings};
use crate::fit::{Fit, Method};
use crate::regression::Line;
use crate::{Exclusions, Form, IprCalibration, Parameters, ReganError, Scaling, Spread, Turn, built_in};

const FORMAT: Format = Format { name: "playlike-calibration", version: 1 };

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    pub analysis: Settings,
    pub scaling: Scaling,
    pub exclusions: Exclusions,
    pub scale: Scale,
    pub method: Method,
    pub form: Form,
    pub bands: Vec<Band>,
    /// Through the bands' `parameters`.
    pub(crate) testing: Trend,
    /// Through their `predicting`.
    pub(crate) predicting: Trend,
    /// Of z on games that were held out, by band.
    pub spread: Vec<Spread>,
    #[serde(rename = "yardstick")]
    pub ipr_calibration: IprCalibration,
    /// If it serves another version of its engine: that one's name, and what an IPR's range gains each way.
    #[serde(skip)]
    pub(crate) stands_in_for: Option<(String, f64)>,
}

/// A pool of players whose ratings can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Scale {
    pub site: Site,
    pub speed: Option<Speed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Band {
    pub lowest: u16,
    /// The mean over its turns.
    pub rating: f64,
    pub games: usize,
    pub turns: usize,
    /// By the calibration's method.
    #[serde(flatten)]
    pub parameters: Parameters,
    /// By likelihood, with heave and a floor.
    pub predicting: Parameters,
    /// The scaled difference that its `moments2` fit projects on the reference turns.
    pub ae: f64,
}

/// The parameters as functions of rating.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Trend {
    ln_s: Line,
    ln_c: Line,
    h: Line,
    eps: Line,
}

impl Trend {
    /// From each band's rating, parameters and number of turns.
    pub fn through(bands: &[(f64, Parameters, usize)]) -> Self {
        let line = |value: fn(&Parameters) -> f64| {
            Line::through(bands.iter().map(|(rating, parameters, turns)| [*rating, value(parameters), *turns as f64]))
        };
        let (ln_s, ln_c) = (line(|each| each.s.ln()), line(|each| each.c.ln()));
        Self { ln_s, ln_c, h: line(|each| each.h), eps: line(|each| each.eps) }
    }

    pub fn at(&self, rating: f64) -> Parameters {
        Parameters {
            s: self.ln_s.at(rating).exp(),
            c: self.ln_c.at(rating).exp(),
            h: self.h.at(rating),
            eps: self.eps.at(rating).clamp(0.0, 1.0),
        }
    }

    fn is_sane(&self) -> bool {
        let is_sane =
            |Parameters { s, c, h, eps }| s.is_normal() && c.is_normal() && h.is_finite() && (0.0..=1.0).contains(&eps);
        is_sane(self.at(0.0)) && is_sane(self.at(5000.0))
    }
}

impl Calibration {
    /// If no file is given, the built-in one that is nearest to `engine`.
    pub fn load(path: Option<&Path>, engine: &str) -> Result<Self, ReganError> {
        let text = path.map(read_text).transpose()?;
        let path = path.unwrap_or(Path::new("the built-in calibration"));
        let found: Self =
            FORMAT.parse_editable(text.as_deref().unwrap_or(built_in::nearest(engine).json).as_bytes(), path)?;
        match !found.bands.is_empty()
            && found.testing.is_sane()
            && found.predicting.is_sane()
            && found.ipr_calibration.is_sane()
        {
            true => Ok(found),
            false => Err(FORMAT.unreadable(path, "its bands or lines are missing or out of range").into()),
        }
    }

    /// As [`Self::load`], and fails unless it was made as `analysis` is read.
    pub fn load_for(path: Option<&Path>, analysis: &Analysis, exclusions: &Exclusions) -> Result<Self, ReganError> {
        let settings = analysis.settings();
        Self::load(path, &settings.engine)?.suiting(path, &settings, analysis.scaling(), exclusions)
    }

    /// As [`Self::load_for`], but a built-in one also serves any other version of Stockfish. That will do for an IPR
    /// with a wider range, and not for a z-score.
    pub fn load_near(
        path: Option<&Path>,
        settings: &Settings,
        scaling: Scaling,
        exclusions: &Exclusions,
    ) -> Result<Self, ReganError> {
        let (mut found, mut settings) = (Self::load(path, &settings.engine)?, settings.clone());
        if let Some(allowance) = built_in::allowance(&settings.engine)
            && path.is_none()
            && settings.engine != found.analysis.engine
        {
            found.stands_in_for = Some((settings.engine, allowance));
            settings.engine = found.analysis.engine.clone();
        }
        found.suiting(path, &settings, scaling, exclusions)
    }

    /// The check of [`Self::load_for`]. `path` names it in the error.
    pub(crate) fn suiting(
        self,
        path: Option<&Path>,
        settings: &Settings,
        scaling: Scaling,
        exclusions: &Exclusions,
    ) -> Result<Self, ReganError> {
        // To cut games short changes which turns count, but not what a turn's values mean.
        let describe = |settings: &Settings, scaling: Scaling, exclusions: &Exclusions| {
            format!("{settings} and `{} --scaling {}`", Exclusions { last_move: None, ..*exclusions }, scaling.0)
        };
        let has = describe(&self.analysis, self.scaling, &self.exclusions);
        match describe(settings, scaling, exclusions) {
            asked if asked == has => Ok(self),
            found => {
                let calibration = path.map_or("the built-in calibration".into(), |path| path.display().to_string());
                Err(ReganError::OtherCalibration { calibration, has, found })
            }
        }
    }

    pub fn save(&self, path: &Path) -> Result<(), ReganError> {
        Ok(write_output(path, (FORMAT.to_sealed_json(self) + "\n").as_bytes())?)
    }

    /// For projections.
    pub fn at(&self, rating: f64) -> Fit {
        Fit { parameters: self.testing.at(rating), form: self.form }
    }

    /// Whether the rating lies beyond the bands that the lines were drawn through.
    pub fn extrapolates(&self, rating: f64) -> bool {
        self.bands.iter().all(|band| rating < band.lowest.into())
            || self.bands.iter().all(|band| rating > 2.0 * band.rating - f64::from(band.lowest))
    }

    /// Regan's adjustment of z, or the spread that was measured here if that is wider.
    pub fn adjustment(&self, statistic: Statistic) -> f64 {
        Spread::pooled(&self.spread, statistic).unwrap_or(0.0).max(statistic.adjustment())
    }

    pub(crate) fn note_on_engine(&self) -> Option<String> {
        self.stands_in_for.as_ref().map(|(engine, allowance)| {
            format!(
                "There is no calibration for {engine}, so that of {} is used, and each range is {allowance:.0} points \
                 wider each way.",
                self.analysis.engine
            )
        })
    }

    /// What to say if some of `turns` were played where ratings mean something else.
    pub fn note_on_scale(&self, turns: &[&Turn]) -> Option<String> {
        let others = turns.iter().filter(|turn| Scale::of(turn).is_some_and(|scale| scale != self.scale)).count();
        (others > 0).then(|| {
            format!(
                "The calibration is on the ratings of {}, and {others} of these {} turns are from another site or \
                 speed, where the same rating means other play.",
                self.scale,
                turns.len()
            )
        })
    }
}

impl Scale {
    pub(crate) fn of(turn: &Turn) -> Option<Self> {
        turn.source.as_ref().map(|game| Self { site: game.site, speed: game.speed })
    }
}

impl fmt::Display for Scale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let speed = self.speed.map(|speed| format!("{speed} ")).unwrap_or_default();
        match self.site {
            Site::Other => write!(f, "{speed}games from no known site"),
            site => write!(f, "{speed}games on {site}"),
        }
    }
}
