//! Noticing that a stage in the run folder was made with other settings than today's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

use crate::EngineError;

/// Keys that may change in mid-run: after running out of memory, say, or moving the files.
const FREE_TO_CHANGE: [&str; 3] = ["micro_batch_size", "log_every", "init_from"];
const CHANGES_SHOWN: usize = 4;

pub fn require_unchanged(folder: &Path, recorded: &Value, current: &Value) -> Result<(), EngineError> {
    let [recorded, current] = [recorded, current].map(|settings| {
        let mut leaves = BTreeMap::new();
        flatten("", settings, &mut leaves);
        leaves
    });
    let keys: BTreeSet<&String> = recorded.keys().chain(current.keys()).collect();
    let changes = keys.into_iter().filter(|&key| recorded.get(key) != current.get(key)).map(|key| {
        let [old, new] =
            [&recorded, &current].map(|side| side.get(key).map_or("unset".into(), |value| value.to_string()));
        // Checksums and lists of names say nothing when cut short.
        if old.len().max(new.len()) > 40 {
            format!("`{key}` differs")
        } else {
            format!("`{key}` was {old}, and is now {new}")
        }
    });
    let changes: Vec<String> = changes.take(CHANGES_SHOWN).collect();
    match changes.is_empty() {
        true => Ok(()),
        false => Err(EngineError::SettingsChanged { folder: folder.into(), changes: changes.join("; ") }),
    }
}

fn flatten<'a>(path: &str, value: &'a Value, leaves: &mut BTreeMap<String, &'a Value>) {
    match value {
        Value::Null => {}
        Value::Object(table) => {
            for (key, value) in table.iter().filter(|(key, _)| !FREE_TO_CHANGE.contains(&key.as_str())) {
                flatten(format!("{path}.{key}").trim_start_matches('.'), value, leaves);
            }
        }
        leaf => drop(leaves.insert(path.into(), leaf)),
    }
}
