use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use playlike_core::output::names_a_folder;
use playlike_core::progress::{Progress, Unit};
use playlike_data::{Window, name_key};
use playlike_model::{EngineFit, Memory, PlayerFile, PrototypeShare};
use playlike_regan::analysis::LiveEngine;
use playlike_train::config::Assignment;
use playlike_train::outputs::FileKind;
use playlike_train::personalise::{AdaptOptions, InitKind, Personaliser};
use serde_json::json;

use super::Output;
use crate::analysis::EngineOptions;
use crate::games::{GamesOptions, PlayerOption};
use crate::names::read_names;
use crate::outputs::ForceOption;
use crate::playing::ModelOptions;

const PROTOTYPES_SHOWN: usize = 3;

#[derive(Args)]
pub struct Adapt {
    #[command(flatten)]
    games: GamesOptions,
    #[command(flatten)]
    player: PlayerOption,
    /// A file with one name on each line
    #[arg(long, value_name = "FILE", requires = "out", conflicts_with = "player")]
    players: Option<PathBuf>,
    /// The player file, or with --players a folder for them [default: NAME.safetensors]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
    /// How many positions to learn from [default: all, up to 20000]
    #[arg(long, value_name = "M")]
    positions: Option<NonZeroUsize>,
    /// Which end of the history they come from [default: recent]
    #[arg(long)]
    window: Option<WindowName>,
    /// Leave out the games of the last N positions, to test on with `eval --last N`
    #[arg(long, value_name = "N", default_value_t = 0)]
    hold_out: usize,
    /// Where the embedding starts [default: prototype, if the model has a matcher]
    #[arg(long)]
    init: Option<InitName>,
    /// Fit without the prior that is learned from the prototypes
    #[arg(long)]
    no_prior: bool,
    /// Keep no memory of the player's own moves, only an embedding
    #[arg(long)]
    no_memory: bool,
    /// Skip fitting how often they err by the built-in search, which only `uci` uses. It then goes by their rating
    #[arg(long, conflicts_with = "engine")]
    no_search: bool,
    /// Change a setting that the model came with, as in --set adapt.top_k=4
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Assignment>,
    #[command(flatten)]
    force: ForceOption,
    #[command(flatten)]
    engine: EngineOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum WindowName {
    Recent,
    First,
}

#[derive(Clone, Copy, ValueEnum)]
enum InitName {
    Prototype,
    Strength,
}

impl Adapt {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let names = self.players.as_deref().map(|file| read_names(file, self.games.encoding)).transpose()?;
        // Before any download, which a wrong path or model would waste.
        match &names {
            Some(names) => self.check_path_for(&names[0])?,
            None if self.is_out_a_file() => self.check_path_for("")?,
            None => {}
        }
        let model = self.model.load_for(None)?;
        let personaliser = Personaliser::new(&*model, &self.model.name_for(None)?, &self.options())?;
        let engine = self.engine.start_for(None)?.map(LiveEngine::cached);
        let games = self.games.open(progress)?;
        self.out.iter().try_for_each(|out| games.require_apart_from(out))?;
        let mut histories = match &names {
            Some(names) => games.histories(names, progress)?,
            None => vec![self.player.history(&self.games, &games, progress)?],
        };
        let mut people = HashSet::new();
        histories.retain(|history| people.insert(name_key(history.name())));
        // A file is named as the games spell its player.
        histories.iter().try_for_each(|history| self.check_path_for(history.name()))?;
        histories.iter_mut().try_for_each(|history| Personaliser::hold_out(history, self.hold_out))?;
        let task = progress.start("adapting", Unit::Items("players"), 0, Some(histories.len() as u64));
        let (mut entries, mut text) = (Vec::new(), String::new());
        for group in histories.chunks(personaliser.group_size()) {
            for (mut learned, history) in personaliser.adapt(group)?.into_iter().zip(group) {
                if !self.no_search {
                    personaliser.weigh(&mut learned, history, engine.as_ref(), progress)?;
                }
                let (player, path) = (&learned.about, self.path_for(&learned.about.name));
                learned.save(&path)?;
                text += &describe(player, &path);
                entries.push(json!({
                    "name": player.name, "positions": player.positions, "games": player.games.len(),
                    "rating": player.rating, "prototypes": player.prototypes, "path": path.to_string_lossy(),
                    "remembered": learned.memory.as_ref().map_or(0, Memory::positions),
                    "engine": player.engine.as_ref().map(|fit| json!({ "name": fit.name, "depth": fit.depth })),
                }));
                task.advance(1);
            }
        }
        Output::new(if self.players.is_some() { json!({ "players": entries }) } else { entries.swap_remove(0) }, text)
    }

    fn options(&self) -> AdaptOptions {
        let window = self.window.map(|window| match window {
            WindowName::First => Window::First,
            WindowName::Recent => Window::Recent,
        });
        let init = self.init.map(|init| match init {
            InitName::Prototype => InitKind::Prototype,
            InitName::Strength => InitKind::Strength,
        });
        let &Self { positions, no_prior, no_memory, .. } = self;
        AdaptOptions { positions, window, init, no_prior, no_memory, set: self.set.clone() }
    }

    fn is_out_a_file(&self) -> bool {
        self.players.is_none() && self.out.as_ref().is_some_and(|out| !out.is_dir() && !names_a_folder(out))
    }

    fn path_for(&self, name: &str) -> PathBuf {
        let out = self.out.clone().unwrap_or_default();
        if self.is_out_a_file() { out } else { out.join(PlayerFile::file_name(name)) }
    }

    fn check_path_for(&self, name: &str) -> Result<()> {
        self.force.check(&self.path_for(name), FileKind::PLAYER, self.players.iter().chain(&self.model.model))
    }
}

fn describe(player: &PlayerFile, path: &Path) -> String {
    let share = |share: &PrototypeShare| format!("{} ({:.0}%)", share.name, 100.0 * share.weight);
    let nearest = Vec::from_iter(player.prototypes.iter().take(PROTOTYPES_SHOWN).map(share));
    let likeness = if nearest.is_empty() { String::new() } else { format!("  most like {}\n", nearest.join(", ")) };
    let with = |fit: &EngineFit| format!("  with the values of {} at depth {}\n", fit.name, fit.depth);
    let engine = player.engine.as_ref().map(with).unwrap_or_default();
    format!(
        "{}: learned from {} positions of {} games, rated {}\n{likeness}{engine}  saved as {}\n",
        player.name,
        player.positions,
        player.games.len(),
        player.rating.0,
        path.display()
    )
}
