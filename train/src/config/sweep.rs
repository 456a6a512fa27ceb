//! What a sweep scores, and the grid of settings that it is repeated over.

use std::collections::BTreeSet;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use playlike_chess::Timing;
use playlike_eval::Method;
use playlike_regan::fit;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

/// Each is a whole run.
const MOST_RUNS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SweepConfig {
    /// How many positions to adapt on: the paper's M.
    pub budgets: Vec<NonZeroUsize>,
    pub methods: Vec<Method>,
    /// The network of the `maia3` row, which giving this adds: a released one's name, or a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maia3: Option<PathBuf>,
    /// Adds the `engine` row, and the same model without an engine.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub engine: bool,
    /// Whether each test player's file is kept, at each budget.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_players: bool,
    /// For a network that reads clocks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    /// The most validation positions that each prototype is scored on, for the paper's Figure 3.
    pub prototype_positions: usize,
    /// Whether to score the people of `test.held_out`, in place of the test players.
    pub on_held_out: bool,
    /// Empty for the config's one `seed`.
    pub seeds: Vec<u64>,
    /// Config keys, each with a list of values.
    pub grid: Table,
}

/// The engine's analysis, for Regan's methods and for judging all others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReganConfig {
    /// In the run's `data` folder, if a method needs it and it is not given.
    pub analysis: Option<PathBuf>,
    pub engine: Option<PathBuf>,
    pub depth: Option<usize>,
    /// Seconds for one position.
    pub timeout: NonZeroU64,
    pub calibration: Option<PathBuf>,
    /// How each player's parameters are found.
    pub fit: fit::Method,
}

/// A config key, and the values to try.
type Axis = (String, Vec<Value>);

impl SweepConfig {
    /// The methods in the order of a table. A fitted `regan` says little without the rating's beside it.
    pub(crate) fn rows(&self) -> BTreeSet<Method> {
        self.methods
            .iter()
            .copied()
            .chain(self.methods.contains(&Method::Regan).then_some(Method::ReganRating))
            .chain(self.maia3.as_ref().map(|_| Method::Maia3))
            .chain([Method::PrototypePriorMemory, Method::Engine].into_iter().filter(|_| self.engine))
            .collect()
    }

    pub(crate) fn axes(&self) -> Result<Vec<Axis>, String> {
        let mut axes = Vec::new();
        collect_axes("", &self.grid, &mut axes)?;
        let runs = axes.iter().fold(self.seeds.len().max(1), |runs, (_, values)| runs.saturating_mul(values.len()));
        if runs > MOST_RUNS {
            return Err(format!(
                "with the seeds this makes {runs} runs, and the limit is {MOST_RUNS}; try fewer values"
            ));
        }
        if let Some(key) = repeated(&Vec::from_iter(axes.iter().map(|(key, _)| key))) {
            return Err(format!("has `{key}` twice; remove one"));
        }
        let twice = axes.iter().find_map(|(key, values)| Some((key, repeated(values)?)));
        twice.map_or(Ok(()), |(key, value)| Err(format!("`{key}` has {value} twice; remove one")))?;
        Ok(axes)
    }
}

fn repeated<T: PartialEq>(items: &[T]) -> Option<&T> {
    items.iter().enumerate().find(|&(place, item)| items[..place].contains(item)).map(|(_, item)| item)
}

/// TOML reads `adapt.top_k` as a table in a table, and `"adapt.top_k"` as one key. Both mean the same here.
fn collect_axes(prefix: &str, table: &Table, axes: &mut Vec<Axis>) -> Result<(), String> {
    for (key, value) in table {
        let key = format!("{prefix}{key}");
        match value {
            _ if key == "seed" => return Err("list seeds in `sweep.seeds`".into()),
            _ if ["out", "sweep.seeds"].contains(&&*key) || key.starts_with("sweep.grid") => {
                return Err(format!("`{key}` is the same for the whole grid; remove it"));
            }
            Value::Table(inner) => collect_axes(&format!("{key}."), inner, axes)?,
            Value::Array(values) if !values.is_empty() => axes.push((key, values.clone())),
            _ => return Err(format!("`{key}` needs a list of the values to try, such as [1, 2]")),
        }
    }
    Ok(())
}
