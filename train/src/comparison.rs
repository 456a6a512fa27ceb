//! Some runs side by side: what `playlike compare` does.

use std::path::{Path, PathBuf};

use playlike_core::text::read_text;
use playlike_engine::config::differences;
use playlike_engine::{EngineError, MetricsLog};
use playlike_eval::{ComparedRuns, Results, SettingValues, compare};
use serde_json::Value;

use crate::{Stage, TrainError};

/// Also gives each run's training log. A run that has not been swept has no rows.
pub fn compare_runs(folders: &[PathBuf]) -> Result<(ComparedRuns, Vec<String>), TrainError> {
    let runs = Vec::from_iter(folders.iter().map(|folder| folder.display().to_string()));
    let logs = folders.iter().map(|folder| MetricsLog::text_of(folder)).collect::<Result<Vec<_>, _>>()?;
    let mut swept = Vec::new();
    for ((folder, name), log) in folders.iter().zip(&runs).zip(&logs) {
        match Results::is_at(folder) {
            true => swept.push((name.clone(), Results::load(folder)?)),
            false if log.is_empty() => return Err(TrainError::NothingToCompare(folder.clone())),
            false => tracing::info!("{name} has no finished sweep, so only its settings and curves are compared"),
        }
    }
    let rows = if swept.len() > 1 { compare(&swept)? } else { Vec::new() };
    let configs = folders.iter().map(|folder| config_of(folder)).collect::<Result<Option<Vec<_>>, _>>()?;
    if configs.is_none() {
        tracing::warn!("a run has no config.resolved.toml, so the settings are not compared");
    }
    let differing = differences(&Vec::from_iter(configs.iter().flatten())).into_iter().filter(|(key, _)| key != "out");
    let settings = differing
        .map(|(key, values)| SettingValues { key, values: values.into_iter().map(|value| value.cloned()).collect() });
    let simulated = swept.iter().any(|(_, results)| results.simulated);
    Ok((ComparedRuns { rows, runs, settings: settings.collect(), simulated, report: None }, logs))
}

fn config_of(run: &Path) -> Result<Option<Value>, TrainError> {
    let path = run.join("config.resolved.toml");
    let Some(text) = path.is_file().then(|| read_text(&path)).transpose()? else { return Ok(None) };
    let unreadable = |error: toml::de::Error| EngineError::Config {
        place: path.display().to_string(),
        problem: format!("this is not TOML ({}); mend it, or delete it", error.message()),
    };
    let mut config: Value = toml::from_str(&text).map_err(unreadable)?;
    for stage in Stage::ALL {
        let own = config.get_mut(stage.to_string()).and_then(Value::as_object_mut);
        let Some((own, done)) = own.zip(stage.steps_done_in(run)?) else { continue };
        match own.get("steps").and_then(Value::as_u64) {
            Some(planned) if planned == done => continue,
            Some(planned) => {
                tracing::warn!("{}: the {stage} model has had {done} of its {planned} steps", run.display())
            }
            None => {}
        }
        // No setting tells where a stage ended that was accepted, or that ran out of patience.
        own.insert("steps_done".into(), done.into());
    }
    Ok(Some(config))
}
