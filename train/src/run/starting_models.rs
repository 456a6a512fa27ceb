//! The checks on each `init_from`, made before any work so that a bad one does not show hours in.

use std::collections::BTreeSet;

use burn::tensor::Device;
use playlike_data::players::Roster;
use playlike_model::{Architecture, ChessModel};
use playlike_nn::Initialiser;
use serde::Deserialize;
use serde_json::json;

use super::Stage;
use super::players::Players;
use crate::TrainError;
use crate::config::{Config, Layers};
use crate::models::load_network;

/// The key in a model's provenance for everyone who was a prototype of it or of its ancestors.
const ENRICHED_ON: &str = "enriched_on";

const HEADS_FROM: &str = "episodes.heads_from";

fn enriched_on(model: &ChessModel) -> BTreeSet<String> {
    let earlier = model.provenance.get(ENRICHED_ON).and_then(|names| BTreeSet::deserialize(names).ok());
    earlier.into_iter().flatten().chain(model.prototypes.iter().map(|prototype| prototype.name.clone())).collect()
}

/// Call before a stage replaces the model's prototypes, whose games stay in its weights.
pub fn remember_prototypes(model: &mut ChessModel) {
    model.provenance.insert(ENRICHED_ON.into(), json!(enriched_on(model)));
}

/// The heads bring what they learned from the lender's prototypes.
pub fn borrow_heads(model: &mut ChessModel, lender: ChessModel) {
    model.provenance.insert(ENRICHED_ON.into(), json!(&enriched_on(model) | &enriched_on(&lender)));
    model.heads = lender.heads;
}

#[derive(Default)]
pub struct StartingModels {
    /// Each name, after the key whose model has learned from that player.
    known_players: Vec<(String, String)>,
    /// The prototypes of `matcher.init_from`, whose games the matcher will need.
    to_be_matched: Vec<String>,
    /// Of `population.init_from`.
    sizes: Option<Architecture>,
}

impl StartingModels {
    pub fn inspect(layers: &Layers, config: &Config) -> Result<Self, TrainError> {
        let mut found = Self::default();
        if let Some(sizes) = &config.model {
            sizes
                .open_backbone(&mut Initialiser::new(0, &Device::flex()))
                .map_err(|problem| layers.error("model.tower.kind", problem))?;
        }
        for stage in Stage::ALL {
            let Some(path) = stage.init_from(config) else { continue };
            let key = format!("{stage}.init_from");
            let model = load_network(path, &Device::flex()).map_err(|problem| layers.error(&key, problem))?;
            found.known_players.extend(enriched_on(&model).into_iter().map(|name| (key.clone(), name)));
            if stage == Stage::Population {
                found.sizes = Some(model.architecture().clone());
            }
            if stage == Stage::Matcher {
                if model.prototypes.is_empty() {
                    return Err(layers.error(&key, "this model has no prototypes; give an enriched one").into());
                }
                found.to_be_matched = model.prototypes.into_iter().map(|prototype| prototype.name).collect();
            }
        }
        if let Some(path) = config.episodes.heads_from.as_deref().filter(|_| config.episodes.enabled) {
            let model = load_network(path, &Device::flex()).map_err(|problem| layers.error(HEADS_FROM, problem))?;
            if model.heads.is_none() {
                return Err(layers
                    .error(HEADS_FROM, "this model has had no `episodes` stage; give one that has")
                    .into());
            }
            found.known_players.extend(enriched_on(&model).into_iter().map(|name| (HEADS_FROM.into(), name)));
        }
        Ok(found)
    }

    /// So that the resolved config has the sizes that are trained.
    pub fn put_sizes_into(&self, config: &mut Config) {
        if config.model.as_ref().zip(self.sizes.as_ref()).is_some_and(|(given, used)| given != used) {
            tracing::warn!("population: the sizes of the model in `init_from` are used, not those in `[model]`");
        }
        config.model = self.sizes.clone().or(config.model.take());
    }

    pub fn check_against(&self, layers: &Layers, players: &Players) -> Result<(), TrainError> {
        let tested = Roster::new(&players.kept_out);
        if let Some((key, name)) = self.known_players.iter().find(|(_, name)| tested.place_of(name).is_some()) {
            let problem = format!("this model was trained on {name:?}, who is a test player; test on someone else");
            return Err(layers.error(key, problem).into());
        }
        let chosen = Roster::new(players.prototypes.iter().map(|prototype| &prototype.name));
        self.to_be_matched.iter().find(|name| chosen.place_of(name).is_none()).map_or(Ok(()), |name| {
            Err(layers
                .error(
                    "matcher.init_from",
                    format!("its prototype {name:?} is not in this run; add them to `prototypes.names`"),
                )
                .into())
        })
    }
}
