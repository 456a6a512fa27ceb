//! Laying the defaults, a file and `--set` over each other, and tracing a key back to its source.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use crate::EngineError;

/// What a kind of run lays its configs over.
#[derive(Clone, Copy, Debug)]
pub struct Defaults {
    pub toml: &'static str,
    /// Other names for keys, each with the one that is stored and shown.
    pub aliases: &'static [(&'static str, &'static str)],
}

/// One `--set KEY=VALUE`. The value is read as TOML, or else taken as a string.
#[derive(Clone, Debug)]
pub struct Assignment {
    key: String,
    value: Value,
    is_from_grid: bool,
}

impl Assignment {
    pub fn new(key: &str, value: impl Into<Value>) -> Self {
        Self { key: key.into(), value: value.into(), is_from_grid: false }
    }
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('=').filter(|(key, _)| key.split('.').all(|part| !part.trim().is_empty()));
        let (key, value) = parts.ok_or("write it as KEY=VALUE, such as population.learning_rate=3e-4")?;
        let value = value.trim();
        let value = match value.parse() {
            // No setting is a date, but folders are named like them.
            Ok(Value::Datetime(_)) | Err(_) => value.into(),
            Ok(parsed) => parsed,
        };
        Ok(Self::new(key.trim(), value))
    }
}

#[derive(Clone, Debug)]
pub struct Layers {
    /// What errors call the file.
    name: String,
    text: String,
    assignments: Vec<Assignment>,
}

impl Layers {
    pub fn new(name: &str, text: String, assignments: &[Assignment]) -> Self {
        Self { name: name.into(), text, assignments: assignments.into() }
    }

    pub fn from_file(path: &Path, assignments: &[Assignment]) -> Result<Self, EngineError> {
        let name = path.display().to_string();
        match playlike_core::text::read_text(path) {
            Ok(text) => Ok(Self::new(&name, text, assignments)),
            Err(cause) => Err(EngineError::Config {
                place: name,
                problem: format!("cannot read it ({cause}); give a TOML file, such as one of those in configs/"),
            }),
        }
    }

    pub fn at_grid_point(&self, values: &[(String, Value)], seed: u64) -> Self {
        let all = values.iter().cloned().chain([("seed".into(), Value::Integer(seed as i64))]);
        let mut layers = self.clone();
        layers.assignments.extend(all.map(|(key, value)| Assignment { key, value, is_from_grid: true }));
        layers
    }

    /// The file's name without folder or ending.
    pub fn stem(&self) -> &str {
        Path::new(&self.name).file_stem().and_then(|stem| stem.to_str()).unwrap_or("run")
    }

    pub fn deserialize<T: DeserializeOwned>(&self, defaults: Defaults) -> Result<T, EngineError> {
        let file: Table = self.text.parse().map_err(|error: toml::de::Error| EngineError::Config {
            place: self.place(error.span().map(|span| span.start)),
            problem: format!("this is not TOML: {}", error.message()),
        })?;
        let mut merged: Table = defaults.toml.parse().expect("the defaults are TOML");
        merge(&mut merged, file, defaults);
        for Assignment { key, value, .. } in &self.assignments {
            let nest = |inner: Value, part: &str| Value::Table(Table::from_iter([(part.into(), inner)]));
            if let Value::Table(table) = key.rsplit('.').fold(value.clone(), nest) {
                merge(&mut merged, table, defaults);
            }
        }
        serde_path_to_error::deserialize(Value::Table(merged))
            .map_err(|error| self.error(&error.path().to_string(), with_remedy(error.inner().message())))
    }

    /// An error at the place where `key`, or else the nearest table above it, was last given.
    pub fn error(&self, key: &str, problem: impl Display) -> EngineError {
        let path: Vec<&str> = key.split('[').next().unwrap_or(key).split('.').collect();
        let overlaps = |assignment: &&Assignment| assignment.key.split('.').zip(&path).all(|(a, b)| a == *b);
        let place = match self.assignments.iter().rfind(overlaps) {
            Some(Assignment { key, value, is_from_grid: true }) => {
                format!("{}, `sweep.grid` at {key} = {value}", self.name)
            }
            Some(Assignment { key, .. }) => format!("--set {key}"),
            None => self.place(DeTable::parse(&self.text).ok().and_then(|file| offset_of(file.get_ref(), &path))),
        };
        EngineError::Config { place, problem: format!("`{key}`: {problem}") }
    }

    fn place(&self, offset: Option<usize>) -> String {
        let line = |offset| 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        offset.map_or(self.name.clone(), |offset| format!("{}:{}", self.name, line(offset)))
    }
}

/// Tables merge key by key; any other value replaces what was there.
fn merge(below: &mut Table, above: Table, defaults: Defaults) {
    // Both give a stage's length, and `steps` would win even from a lower layer.
    if above.contains_key("epochs") {
        below.remove("steps");
    }
    for (key, value) in above {
        let alias = defaults.aliases.iter().find(|&&(alias, stored)| alias == key && below.contains_key(stored));
        let key = alias.map_or(key, |&(_, stored)| stored.into());
        match (below.get_mut(&key), value) {
            (Some(Value::Table(below)), Value::Table(above)) => merge(below, above, defaults),
            (_, value) => drop(below.insert(key, value)),
        }
    }
}

fn offset_of(table: &DeTable, path: &[&str]) -> Option<usize> {
    let (first, rest) = path.split_first()?;
    let (key, value) = table.iter().find(|(key, _)| key.get_ref() == first)?;
    let deeper = match value.get_ref() {
        DeValue::Table(inner) => offset_of(inner, rest),
        _ => None,
    };
    deeper.or(Some(key.span().start))
}

/// serde says "unknown field `postions`, expected one of `positions`, ..." and names Rust types.
fn with_remedy(message: &str) -> String {
    if message.starts_with("unknown ") {
        let mut quoted = message.split('`').skip(1).step_by(2);
        let given = quoted.next().unwrap_or_default();
        let nearest =
            quoted.map(|known| (strsim::jaro_winkler(given, known), known)).max_by(|a, b| a.0.total_cmp(&b.0));
        let guess =
            nearest.filter(|&(likeness, _)| likeness > 0.8).map(|(_, known)| format!("did you mean `{known}`? "));
        return guess.unwrap_or_default()
            + &message.replace("unknown field", "unknown key").replace("unknown variant", "unknown value");
    }
    let plain_words = [
        ("a nonzero u16", "a whole number from 1 to 65535"),
        ("a nonzero usize", "a whole number above 0"),
        ("a nonzero u64", "a whole number above 0"),
        ("expected u16", "expected a whole number, such as 1500"),
        ("expected usize", "expected a whole number, 0 or above"),
        ("expected u64", "expected a whole number, 0 or above"),
        ("expected f64", "expected a number"),
        ("a sequence", "a list such as [800, 2000] or [\"a\", \"b\"]"),
        ("path string", "a path in quotes"),
        ("missing field", "add the key"),
    ];
    plain_words.iter().fold(message.into(), |message: String, (theirs, ours)| message.replace(theirs, ours))
}
