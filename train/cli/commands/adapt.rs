use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::error::ErrorKind;
use clap::{Args, ValueEnum};
use playlike_data::progress::{Progress, Unit};
use playlike_data::{Window, name_key, read_text};
use playlike_model::{Frozen, PlayerFile};
use playlike_train::config::{Assignment, Config};
use playlike_train::personalise::{Init, Personaliser};
use playlike_train::stages::Adapter;
use serde_json::json;

use super::Output;
use crate::games::GamesOptions;
use crate::options::{ModelOptions, require_apart};

#[derive(Args)]
pub struct Adapt {
    #[command(flatten)]
    games: GamesOptions,
    /// Whose moves to learn from; letter case is ignored [default: the NAME of lichess:NAME or chesscom:NAME]
    #[arg(long, value_name = "NAME", conflicts_with = "players")]
    player: Option<String>,
    /// A file with one name on each line
    #[arg(long, value_name = "FILE", requires = "out")]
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
    /// Change a setting that the model came with, as in --set adapt.top_k=4
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Assignment>,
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
        let names = match (&self.players, self.player.as_deref().or(self.games.account_name())) {
            (Some(file), _) => read_names(file)?,
            (None, Some(name)) => vec![name.into()],
            (None, None) => {
                let problem = "give --player NAME or --players FILE, to say whose moves to learn from\n";
                clap::Error::raw(ErrorKind::MissingRequiredArgument, problem).exit()
            }
        };
        self.out.iter().try_for_each(|out| require_apart(out, self.players.iter().chain([&self.model.model])))?;
        // Before any download, which a wrong model would waste.
        let model = self.model.load()?;
        let games = self.games.open(progress)?;
        self.out.iter().try_for_each(|out| games.require_apart_from(out))?;
        let mut config = Config::for_model(&model, &self.set)?;
        config.adapt.window = match self.window {
            Some(WindowName::First) => Window::First,
            Some(WindowName::Recent) => Window::Recent,
            None => config.adapt.window,
        };
        let init = self.init.map(|init| match init {
            InitName::Prototype => Init::Prototype,
            InitName::Strength => Init::Strength,
        });
        let frozen = Frozen::new(model, config.cache_bytes());
        let personaliser = Personaliser::new(Adapter::new(&frozen, &config), init)?;

        let mut histories = games.histories(&names, progress)?;
        histories.iter_mut().try_for_each(|history| Personaliser::hold_out(history, self.hold_out))?;
        let task = progress.start("adapting", Unit::Items("players"), 0, Some(histories.len() as u64));
        let (mut entries, mut text) = (Vec::new(), String::new());
        for group in histories.chunks(personaliser.group_size(self.positions)) {
            for (player, embedding) in personaliser.adapt(group, self.positions)? {
                let path = self.path_for(&player.name);
                player.save(&embedding, &path)?;
                text += &describe(&player, &path);
                entries.push(json!({
                    "name": player.name, "positions": player.positions, "games": player.games.len(),
                    "rating": player.rating, "prototypes": player.prototypes, "path": path.to_string_lossy(),
                }));
                task.advance(1);
            }
        }
        Output::new(if self.players.is_some() { json!({ "players": entries }) } else { entries.swap_remove(0) }, text)
    }

    fn path_for(&self, name: &str) -> PathBuf {
        match &self.out {
            Some(file) if self.players.is_none() && !file.is_dir() => file.clone(),
            folder => folder.clone().unwrap_or_default().join(PlayerFile::file_name(name)),
        }
    }
}

fn read_names(path: &Path) -> Result<Vec<String>> {
    let (text, mut seen) = (read_text(path)?, HashSet::new());
    let lines = text.split(['\n', '\r']).map(str::trim);
    let names: Vec<String> =
        lines.filter(|name| !name.is_empty() && seen.insert(name_key(name))).map(String::from).collect();
    ensure!(!names.is_empty(), "{} names nobody; put one player's name on each line", path.display());
    Ok(names)
}

fn describe(player: &PlayerFile, path: &Path) -> String {
    let shares = player.prototypes.iter().map(|share| format!("{} ({:.0}%)", share.name, 100.0 * share.weight));
    let start =
        shares.reduce(|list, more| format!("{list}, {more}")).unwrap_or(format!("the rating, {}", player.rating.0));
    format!(
        "{}: learned from {} positions of {} games, starting from {start}\n  saved as {}\n",
        player.name,
        player.positions,
        player.games.len(),
        path.display()
    )
}
