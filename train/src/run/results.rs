//! A sweep's results, and their files in the run folder.

use playlike_encoding::stored::write_whole;
use playlike_eval::{Findings, Method, REPORT_FILE, Results};
use playlike_model::{Maia1, Weights};
use serde_json::json;

use super::sweep::Sweep;
use super::{Finished, METRICS, Run};
use crate::TrainError;

impl Run<'_> {
    /// The folder's results if they are of these models and settings, and else those of a new sweep.
    pub(super) fn results_of(
        &self,
        population: Option<&Finished>,
        enriched: Option<&Finished>,
    ) -> Result<Results, TrainError> {
        let Self { config, players, folder, .. } = self;
        let matcher = enriched.and_then(|stage| stage.frozen.model().matcher.as_ref());
        let matcher_top1 = enriched.and_then(|stage| stage.report.top1).filter(|_| matcher.is_some());
        let [population, enriched] = [population, enriched].map(|stage| stage.map(|stage| &stage.frozen));
        let methods = &config.sweep.methods;
        // If it is the only method, its absence is an error.
        let with_maia1 =
            methods.contains(&Method::Maia1) && (Maia1::is_installed() || population.or(enriched).is_none());
        let settings = json!({
            "seed": config.seed,
            "population": population.map(|frozen| frozen.model().checksum()),
            "enriched": enriched.map(|frozen| frozen.model().checksum()),
            "matcher": matcher.map(|matcher| Weights::of(matcher).checksum()),
            "maia1": with_maia1,
            "games": players.test_games.checksum(),
            "test": { "names": players.test, "positions": config.test.positions },
            "adapt": config.adapt,
            "unfrozen": config.unfrozen,
            "sweep": config.sweep,
        });
        let earlier = Results::is_at(folder).then(|| Results::load(folder)).transpose()?;
        if let Some(earlier) = earlier.filter(|earlier| earlier.settings == settings) {
            return self.with_report(earlier);
        }

        if methods.contains(&Method::Maia1) && !with_maia1 {
            tracing::info!("the sweep has no `maia1` row; `playlike fetch maia1` would add it");
        }
        self.record_config()?;
        let maia1 = with_maia1.then(|| Maia1::installed(&self.compute.device)).transpose()?;
        let sweep = Sweep { run: self, population, enriched, maia1 };
        let ((players, embeddings), prototypes) = (sweep.test_players()?, sweep.prototypes()?);
        let simulated = config.data.simulate.is_some();
        let mut results = Results::new(Findings { players, prototypes, embeddings, matcher_top1, simulated, settings });
        results.report = Some(folder.join(REPORT_FILE));
        if Results::is_at(folder) {
            tracing::info!("the results of the earlier settings are kept in {}, under a number", folder.display());
            Results::set_aside(folder)?;
        }
        results.save(folder)?;
        self.with_report(results)
    }

    fn with_report(&self, mut results: Results) -> Result<Results, TrainError> {
        let metrics = self.folder.join(METRICS);
        let metrics = metrics.exists().then(|| fs_err::read_to_string(metrics)).transpose()?.unwrap_or_default();
        let page = playlike_report::run_report(self.layers.stem(), &results, &metrics, &self.config.to_toml());
        write_whole(results.report.insert(self.folder.join(REPORT_FILE)), page.as_bytes())?;
        Ok(results)
    }
}
