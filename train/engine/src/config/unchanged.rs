//! Noticing that a stage in the run folder was made with other settings than today's.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value;

/// Keys that may change in mid-run: after running out of memory, say, or moving the files.
const FREE_TO_CHANGE: [&str; 3] = ["micro_batch_size", "log_every", "init_from"];
/// The keys of a stage that only say when it ends.
const OF_LENGTH: [&str; 3] = ["steps", "epochs", "validation.patience"];
const CHANGES_SHOWN: usize = 4;

/// Each dotted key in which some of `settings` differ, with its value in each of them.
pub fn differences<'a>(settings: &[&'a Value]) -> Vec<(String, Vec<Option<&'a Value>>)> {
    let leaves_of = |&settings: &&'a Value| {
        let mut leaves = BTreeMap::new();
        flatten("", settings, &mut leaves);
        leaves
    };
    let leaves = Vec::from_iter(settings.iter().map(leaves_of));
    let keys = BTreeSet::from_iter(leaves.iter().flat_map(BTreeMap::keys));
    let values = |key: &String| (key.clone(), Vec::from_iter(leaves.iter().map(|each| each.get(key).copied())));
    keys.into_iter().map(values).filter(|(_, values)| values.iter().any(|value| *value != values[0])).collect()
}

fn flatten<'a>(path: &str, value: &'a Value, leaves: &mut BTreeMap<String, &'a Value>) {
    match value {
        Value::Null => {}
        Value::Object(table) => {
            for (key, value) in table {
                flatten(format!("{path}.{key}").trim_start_matches('.'), value, leaves);
            }
        }
        leaf => drop(leaves.insert(path.into(), leaf)),
    }
}

/// The keys that a stage's result depends on and that have changed, each with its old and its new value.
#[derive(Debug)]
pub struct Changes(Vec<(String, [String; 2])>);

impl Changes {
    pub fn between(recorded: &Value, current: &Value) -> Self {
        let shown = |value: Option<&Value>| value.map_or("unset".into(), Value::to_string);
        let mut changed = differences(&[recorded, current]);
        changed.retain(|(key, _)| !key.split('.').any(|part| FREE_TO_CHANGE.contains(&part)));
        Self(changed.into_iter().map(|(key, values)| (key, [shown(values[0]), shown(values[1])])).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the stage can go on from its checkpoint all the same.
    pub fn are_only_of_length(&self, stage: &str) -> bool {
        self.0.iter().all(|(key, _)| OF_LENGTH.iter().any(|own| *key == format!("{stage}.{own}")))
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |(key, [old, new]): &(String, [String; 2])| match old.len().max(new.len()) {
            // Checksums and lists of names say nothing when cut short.
            41.. => format!("`{key}` differs"),
            _ => format!("`{key}` was {old}, and is now {new}"),
        };
        f.write_str(&Vec::from_iter(self.0.iter().take(CHANGES_SHOWN).map(describe)).join("; "))
    }
}
