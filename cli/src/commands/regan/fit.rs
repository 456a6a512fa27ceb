use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, value_parser};
use playlike_core::progress::Progress;
use playlike_core::seed::Seed;
use playlike_eval::Statistic;
use playlike_regan::fit::{self, Method};
use playlike_regan::{Assessment, Band, CAUTION, Calibration, Form, Link, Parameters, Recipe, Spread, Turn, Variant};
use playlike_train::outputs::FileKind;
use serde::Serialize;
use serde_json::json;

use super::turns::TurnOptions;
use crate::commands::Output;
use crate::outputs::ForceOption;
use crate::tables::{projections, table};

const REFERENCE_TURNS: usize = 5000;

#[derive(Args)]
pub struct Fit {
    /// moments2, moments3_ev, moments3_swing, mle2, mle3, mle3_eps, depth_weighted or percentile. Several are compared
    #[arg(long, value_name = "M", value_delimiter = ',', default_value = "moments2")]
    method: Vec<Method>,
    /// Count a move that heave puts ahead of the best as its equal, and not as the new favourite
    #[arg(long)]
    literal: bool,
    /// Use the log-linear form in place of Regan's main equation
    #[arg(long)]
    log_linear: bool,
    /// Also score each game by a fit to the others, in so many folds
    #[arg(long, value_name = "FOLDS", num_args = 0..=1, default_missing_value = "5", value_parser = value_parser!(u8).range(2..))]
    cross_validate: Option<u8>,
    /// Fit each band of ratings, and draw a calibration through them
    #[arg(long, conflicts_with = "cross_validate")]
    by_rating: bool,
    /// The fewest turns that a band needs
    #[arg(long, value_name = "N", default_value_t = 1000, requires = "by_rating")]
    min_turns: usize,
    /// Where to write the calibration
    #[arg(long, value_name = "CALIBRATION", requires = "by_rating")]
    out: Option<PathBuf>,
    #[command(flatten)]
    force: ForceOption,
    #[command(flatten)]
    turns: TurnOptions,
}

#[derive(Serialize)]
struct Fitted {
    method: Method,
    #[serde(flatten)]
    fit: fit::Fit,
    #[serde(flatten)]
    assessment: Assessment,
    cross_validated: Option<Assessment>,
}

impl Fit {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        if self.by_rating && self.method.len() > 1 {
            bail!("a calibration has one `--method`; give one");
        }
        let (games, mut analysis) = self.turns.open(progress)?;
        if let Some(out) = &self.out {
            games.require_apart_from(out)?;
            self.force.check(out, FileKind::CALIBRATION, [&self.turns.analysis])?;
        }
        let sample = self.turns.sample(&games, &mut analysis, progress)?;
        let form = Form {
            variant: if self.literal { Variant::Literal } else { Variant::Shift },
            link: if self.log_linear { Link::LogLinear } else { Link::Power },
        };
        if !self.by_rating {
            return self.compare(&sample.turns()?, form);
        }
        let recipe = Recipe {
            method: self.method[0],
            form,
            band_width: self.turns.band_width,
            fewest_turns: self.min_turns,
            reference_turns: REFERENCE_TURNS,
            seed: Seed(0),
        };
        let calibration = recipe.calibrate(&sample.turns()?, &analysis, self.turns.exclusions(), progress)?;
        self.out.as_deref().map_or(Ok(()), |out| calibration.save(out))?;
        describe_calibration(&calibration, self.out.as_deref())
    }

    /// One method's failure does not cost the others' results.
    fn compare(&self, turns: &[&Turn], form: Form) -> Result<Output> {
        let (mut fits, mut failures) = (Vec::new(), Vec::new());
        for &method in &self.method {
            let fitted = method.fit(turns, form).and_then(|fit| {
                let held_out = self.cross_validate.map(|folds| method.cross_validate(turns, form, folds.into()));
                Ok(Fitted {
                    method,
                    fit,
                    assessment: fit.sums(turns).assessment(),
                    cross_validated: held_out.transpose()?,
                })
            });
            match fitted {
                Ok(fitted) => fits.push(fitted),
                Err(problem) => failures.push(problem.to_string()),
            }
        }
        let Some(first) = fits.first() else { bail!(failures.join("\n")) };
        let text =
            Vec::from_iter(fits.iter().map(describe_fit).chain(failures.clone()).chain([CAUTION.into()])).join("\n\n");
        let output = Output::new(first, text)?.with(json!({ "fits": fits, "failures": failures, "caution": CAUTION }));
        Ok(Output { failed: !failures.is_empty(), ..output })
    }
}

fn describe_fit(Fitted { method, fit, assessment, cross_validated }: &Fitted) -> String {
    let figures = |&Assessment { top1, perplexity, worst_nll, ref statistics, .. }: &Assessment| {
        let top1 = 100.0 * top1;
        format!("top-1 {top1:.2}%, perplexity {perplexity:.3}, worst nll {worst_nll:.1}\n\n{}", projections(statistics))
    };
    let Parameters { s, c, h, eps } = fit.parameters;
    let peak = match fit.form.variant {
        Variant::DepthWeighted { peak_depth, .. } => format!(", peak depth {peak_depth}"),
        _ => String::new(),
    };
    let held_out = cross_validated.as_ref().map(|found| format!("\n\nCross-validated by game: {}", figures(found)));
    format!(
        "{method} on {} turns: s = {s:.4}, c = {c:.4}, h = {h:.3}, eps = {eps:.4}{peak}\n{}{}",
        assessment.turns,
        figures(assessment),
        held_out.unwrap_or_default()
    )
}

fn describe_calibration(calibration: &Calibration, out: Option<&Path>) -> Result<Output> {
    let Calibration { bands, spread, scale, analysis, ipr_calibration, .. } = calibration;
    let line = |&Band { lowest, rating, turns, parameters: Parameters { s, c, h, .. }, ae, .. }: &Band| {
        let figures = [s, c, h, ae].map(|figure| format!("{figure:.4}"));
        [lowest.to_string(), format!("{rating:.0}"), turns.to_string()].into_iter().chain(figures).collect()
    };
    let spreads = Statistic::TESTED.map(|each| Some(format!("{each} {:.2}", Spread::pooled(spread, each)?)));
    let text = [
        Some(format!("For {scale}, by {analysis}\n")),
        Some(table(["from", "mean rating", "turns", "s", "c", "h", "AE"], bands.iter().map(line))),
        Some(format!("\nIPR = {:.0} - {:.0} AE", ipr_calibration.line.intercept, ipr_calibration.line.slope)),
        spreads
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .map(|all| format!("The spread of z on held-out games: {}", all.join(", "))),
        Some(out.map_or("`--out` would keep this calibration".into(), |out| {
            format!("The calibration is in {}", out.display())
        })),
    ];
    let path = out.map(Path::to_string_lossy);
    let json = json!({ "bands": bands, "line": ipr_calibration.line, "spread": spread, "scale": scale, "path": path });
    Output::new(json, Vec::from_iter(text.into_iter().flatten()).join("\n"))
}
