//! Players: fitting one, their embedding, and telling who they are.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use playlike_chess::Rating;
use playlike_data::Window;
use playlike_model::FittedPlayer;
use playlike_nn::Embedding;
use playlike_train::identify::Candidates;
use playlike_train::outputs::FileKind;
use playlike_train::personalise::{AdaptOptions, InitKind, ModelIdentity};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::games::GivenGames;
use super::runs::assignments;
use super::{Failure, FailureKind, Watch, parse};
use crate::model::Fit;
use crate::{Model, Player};

/// Far beyond any fitted embedding, and far from overflowing a network.
const LARGEST_VALUE: f32 = 1e4;

pub fn adapt(model: &Model, request: &str, watch: &Watch) -> Result<Player, Failure> {
    #[derive(Deserialize)]
    struct Request {
        games: GivenGames,
        player: Vec<String>,
        positions: Option<NonZeroUsize>,
        hold_out: usize,
        window: Option<Window>,
        init: Option<InitKind>,
        prior: bool,
        memory: bool,
        search: bool,
        set: Map<String, Value>,
    }
    let Request { games, player, positions, hold_out, window, init, prior, memory, search, set } = parse(request)?;
    let options =
        AdaptOptions { positions, window, init, no_prior: !prior, no_memory: !memory, set: assignments(set)? };
    Ok(model.fit(&games.open()?, &player, &Fit { options, hold_out, search }, watch)?)
}

pub fn about(Player(player): &Player) -> Value {
    let FittedPlayer { about, .. } = player;
    let games = Vec::from_iter(about.games.iter().map(ToString::to_string));
    json!({ "name": about.name, "rating": about.rating, "positions": about.positions, "games": games, "prototypes": about.prototypes })
}

pub fn save(player: &Player, path: &Path, force: bool) -> Result<(), Failure> {
    FileKind::PLAYER.require_room_at(path, force)?;
    Ok(player.save(path)?)
}

pub fn embedding(Player(player): &Player) -> Vec<f32> {
    player.embedding.0.clone()
}

pub fn with_embedding(Player(player): &Player, values: Vec<f32>) -> Result<Player, Failure> {
    let (width, given) = (player.embedding.0.len(), values.len());
    let problem = match values.iter().find(|value| !(-LARGEST_VALUE..=LARGEST_VALUE).contains(*value)) {
        _ if given != width => format!("this model's embeddings have {width} numbers, and this has {given}"),
        Some(value) => format!("the embedding has {value}; give numbers from -{LARGEST_VALUE} to {LARGEST_VALUE}"),
        None => return Ok(Player(FittedPlayer { embedding: Embedding(values), ..player.clone() })),
    };
    Err(Failure::new(FailureKind::Data, problem))
}

/// Someone of whom only the rating is known.
pub fn new_player(model: &Model, name: &str, rating: i64) -> Result<Player, Failure> {
    let rating = u16::try_from(rating).ok().map(Rating).filter(|rating| (Rating(1)..=Rating::MAX).contains(rating));
    let rating = rating.ok_or_else(|| Failure::of_settings(format!("`rating` must be from 1 to {}", Rating::MAX.0)))?;
    let adaptable = model.model.adaptable()?;
    let about = ModelIdentity::new(adaptable.checksum(), &model.name_or_path).player_file(name, rating);
    Ok(Player(FittedPlayer { about, embedding: adaptable.rating_embedding(rating), memory: None }))
}

pub fn prototypes(model: &Model) -> Result<Value, Failure> {
    let all = model.model.adaptable()?.prototypes().into_iter();
    Ok(all
        .map(|(each, embedding)| json!({ "name": each.name, "rating": each.rating, "embedding": embedding.0 }))
        .collect())
}

pub fn identify(model: &Model, request: &str, watch: &Watch) -> Result<Value, Failure> {
    #[derive(Deserialize)]
    struct Request {
        games: GivenGames,
        player: Vec<String>,
        among: Vec<PathBuf>,
        last: NonZeroUsize,
        openings: bool,
    }
    let Request { games, player, among, last, openings } = parse(request)?;
    let _turn = model.adapting.lock();
    let candidates = Candidates::open(&among, |player_file| model.version_of_file(player_file).map_err(Failure::from))?;
    let mut history = games.open()?.history(&player, watch)?;
    let (positions, matches) = candidates.rank(&mut history, last.get(), openings, watch)?;
    Ok(json!({ "positions": positions, "candidates": matches }))
}
