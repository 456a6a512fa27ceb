//! A sweep's results, and their files in the run folder.

use std::time::Duration;

use playlike_core::output::write_output;
use playlike_engine::MetricsLog;
use playlike_eval::{Findings, Method, REPORT_FILE, Results};
use playlike_nn::Weights;
use playlike_regan::Judge;
use playlike_regan::analysis::{Analysis, Engine, Wishes};
use serde_json::json;

use super::baselines;
use super::going_on::set_aside;
use super::reuse::{derived_folder, link_or_copy};
use super::sweep::{PLAYERS_FOLDER, Sweep};
use super::{Finished, Run};
use crate::TrainError;
use crate::config::ReganConfig;

impl<'a> Run<'a> {
    /// `None` if the sweep has no use for an engine's analysis.
    pub(super) fn judge(&self) -> Result<Option<Judge<'a>>, TrainError> {
        let ReganConfig { analysis, engine, depth, timeout, calibration, .. } = &self.config.regan;
        let rows = self.config.sweep.rows();
        let (predicts, is_needed) = (rows.contains(&Method::ReganRating), rows.iter().any(|row| row.needs_an_engine()));
        let own = self.data_folder.path.join("analysis.jsonl");
        let Some(path) = analysis.clone().or(is_needed.then(|| own.clone())) else { return Ok(None) };
        // Opening makes the file.
        let path = if self.data_folder.is_temporary && !path.exists() { own } else { path };
        let engine = Engine { program: engine.clone(), timeout: Duration::from_secs(timeout.get()) };
        let analysis = Analysis::open_shard(&path, self.job, &Wishes { engine, depth: *depth, ..Wishes::default() })?;
        Ok(Some(Judge::new(analysis, calibration.as_deref(), predicts, self.progress)?))
    }

    /// The folder's results if they are of these models and settings, and else those of a new sweep.
    /// A shard gets those of its own players, and leaves the folder's as they are.
    pub(super) fn results_of(
        &self,
        population: Option<&Finished>,
        enriched: Option<&Finished>,
        judge: Option<&Judge>,
    ) -> Result<Results, TrainError> {
        let Self { config, players, folder, .. } = self;
        let matcher = enriched.and_then(|stage| stage.frozen.model().matcher.as_ref());
        let record =
            enriched.filter(|_| matcher.is_some()).and_then(|stage| stage.frozen.model().provenance.get("matcher"));
        let matcher_top1 = record.and_then(|record| record["top1"].as_f64());
        let [population, enriched] = [population, enriched].map(|stage| stage.map(|stage| &stage.frozen));
        let trained = enriched.or(population).map(|frozen| frozen.model().architecture());
        let baselines = baselines::open(&self.layers, config, trained, &self.compute.device)?;
        let mut settings = json!({
            "seed": config.seed,
            "population": population.map(|frozen| frozen.model().checksum()),
            "enriched": enriched.map(|frozen| frozen.model().checksum()),
            "matcher": matcher.map(|matcher| Weights::of(matcher).checksum()),
            "episodes": enriched.and_then(|frozen| frozen.model().heads.as_ref()).map(|heads| Weights::of(heads).checksum()),
            "maia1-blend": baselines.contains_key(&Method::Maia1Blend).then(|| json!(trained.or(config.model.as_ref()).map(|each| &each.maia1))),
            "maia1": baselines.contains_key(&Method::Maia1),
            "regan": judge.map(|judge| json!({ "judge": judge.settings(), "fit": config.regan.fit })),
            "games": players.test_games.checksum(),
            "test": { "names": players.test, "positions": config.test.positions, "min_clock": config.test.min_clock },
            "adapt": config.adapt,
            "unfrozen": config.unfrozen,
            "sweep": config.sweep,
        });
        if let Some(maia3) = baselines.get(&Method::Maia3) {
            settings["maia3"] = maia3.adaptable()?.checksum().into();
        }
        let earlier = Results::is_at(folder).then(|| Results::load(folder)).transpose()?;
        if let Some(earlier) = earlier.filter(|earlier| earlier.settings == settings) {
            return self.with_report(earlier);
        }

        for (method, networks) in [(Method::Maia1, "maia1"), (Method::Maia1Blend, "maia1"), (Method::Maia3, "maia3")] {
            if config.sweep.methods.contains(&method) && !baselines.contains_key(&method) {
                tracing::info!("the sweep has no `{method}` row; `playlike fetch {networks}` would add it");
            }
        }
        self.record()?;
        let unfinished = derived_folder(folder, "sweep", &settings.to_string());
        let sweep = Sweep { run: self, population, enriched, baselines, judge, folder: unfinished };
        let mut results_by_player = sweep.test_players(self.shard)?;
        let mut findings =
            Findings { matcher_top1, simulated: config.data.simulate.is_some(), settings, ..Findings::default() };
        if self.shard.is_whole() {
            sweep.score_other_players(&mut results_by_player)?;
            findings.identification = sweep.identification()?;
            (findings.prototypes, findings.embeddings) = (sweep.prototypes()?, sweep.embeddings(&results_by_player));
        }
        let mut results = Results::new(Findings {
            players: results_by_player.into_iter().map(|each| each.scores).collect(),
            ..findings
        });
        if !self.shard.is_whole() {
            return Ok(results);
        }
        results.report = Some(folder.join(REPORT_FILE));
        self.set_results_aside()?;
        if sweep.folder.join(PLAYERS_FOLDER).exists() {
            set_aside(&folder.join(PLAYERS_FOLDER))?;
            // Linked, since an interruption here must find them again beside the saved scores.
            link_or_copy(&sweep.folder.join(PLAYERS_FOLDER), &folder.join(PLAYERS_FOLDER))?;
        }
        results.save(folder)?;
        fs_err::remove_dir_all(&sweep.folder)?;
        self.with_report(results)
    }

    /// With the player files that were kept beside them.
    pub(super) fn set_results_aside(&self) -> Result<(), TrainError> {
        if Results::is_at(&self.folder) && Results::load(&self.folder)?.settings["sweep"]["keep_players"] == true {
            set_aside(&self.folder.join(PLAYERS_FOLDER))?;
        }
        Ok(Results::set_aside(&self.folder)?)
    }

    fn with_report(&self, mut results: Results) -> Result<Results, TrainError> {
        let metrics = MetricsLog::text_of(&self.folder)?;
        let page = playlike_report::run_report(self.layers.stem(), &results, &metrics, &self.config.to_toml());
        write_output(results.report.insert(self.folder.join(REPORT_FILE)), page.as_bytes())?;
        Ok(results)
    }
}
